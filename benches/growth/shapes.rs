//! The features that grow. The work-items of a vector disagree at their branches.

use spirv::{MemorySemantics, Op, StorageClass};

use super::kernel::{INT, Kernel, POINTER, TWO, VOID};

/// An instruction has room for about 32,000 pairs of operands.
const MOST_PAIRS: usize = 30_000;

/// A chain of calls.
pub fn functions(kernel: &mut Kernel, size: u32) {
    for callee in kernel.ids(size) {
        kernel.work();
        kernel.store();
        kernel.value(Op::FunctionCall, VOID, &[callee, kernel.pointer]);
        kernel.load();
        kernel.close();
        kernel.open(callee);
        kernel.load();
    }
}

/// One `if` after another.
pub fn blocks(kernel: &mut Kernel, size: u32) {
    for _ in 0..size {
        kernel.sometimes(kernel.number, |kernel| {
            kernel.work();
            kernel.store();
        });
    }
}

/// A chain of blocks, each of which can return.
pub fn returns(kernel: &mut Kernel, size: u32) {
    for _ in 0..size {
        let (leave, stay) = (kernel.id(), kernel.id());
        kernel.work();
        kernel.branch(kernel.number, [leave, stay]);
        kernel.label(leave);
        kernel.store();
        kernel.emit(Op::Return, &[]);
        kernel.label(stay);
    }
}

/// One loop, in which each phi takes the next one's value, and only the last varies at first.
pub fn phis(kernel: &mut Kernel, size: u32) {
    let (entry, header, exit, phis) = (kernel.block, kernel.id(), kernel.id(), kernel.ids(size));
    kernel.emit(Op::Branch, &[header]);
    kernel.label(header);
    for (&phi, &next) in phis.iter().zip(phis.iter().skip(1).chain([&kernel.number.clone()])) {
        kernel.emit(Op::Phi, &[INT, phi, TWO, entry, next, header]);
    }
    kernel.branch(phis[0], [header, exit]);
    kernel.label(exit);
    kernel.number = phis[0];
}

/// Switches, as few as hold the cases, which meet in one phi each.
pub fn cases(kernel: &mut Kernel, size: u32) {
    for labels in kernel.ids(size).chunks(MOST_PAIRS) {
        let (selector, join) = (kernel.number, kernel.id());
        let cases = (0..).zip(labels).flat_map(|(value, &label)| [value, label]);
        let operands: Vec<_> = [selector, labels[0]].into_iter().chain(cases).collect();
        kernel.emit(Op::Switch, &operands);
        let mut inputs = Vec::new();
        for (index, &label) in (0..).zip(labels) {
            kernel.label(label);
            let index = kernel.constant(index);
            let element = kernel.value(Op::PtrAccessChain, POINTER, &[kernel.pointer, index]);
            kernel.number = kernel.value(Op::Load, INT, &[element]);
            kernel.work();
            inputs.extend([kernel.number, label]);
            kernel.emit(Op::Branch, &[join]);
        }
        kernel.label(join);
        kernel.number = kernel.value(Op::Phi, INT, &inputs);
    }
}

/// Between two barriers, each work-item passes a number on to a neighbour.
fn exchange(kernel: &mut Kernel) {
    let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::CROSS_WORKGROUP_MEMORY;
    let order = kernel.constant(order.bits());
    kernel.work();
    kernel.store();
    kernel.emit(Op::ControlBarrier, &[TWO, TWO, order]);
    let neighbour = kernel.value(Op::PtrAccessChain, POINTER, &[kernel.pointer, TWO]);
    kernel.number = kernel.value(Op::Load, INT, &[neighbour]);
    kernel.emit(Op::ControlBarrier, &[TWO, TWO, order]);
}

pub fn barriers(kernel: &mut Kernel, size: u32) {
    (0..size / 2).for_each(|_| exchange(kernel));
}

/// Barriers that the whole group may skip, so that each can follow every earlier one.
pub fn guarded_barriers(kernel: &mut Kernel, size: u32) {
    let choice = kernel.value(Op::Load, INT, &[kernel.buffer]);
    (0..size / 2).for_each(|_| kernel.sometimes(choice, exchange));
}

/// Loops within loops.
pub fn nesting(kernel: &mut Kernel, size: u32) {
    let headers = kernel.ids(size);
    for &header in &headers {
        kernel.emit(Op::Branch, &[header]);
        kernel.label(header);
        kernel.load();
        kernel.work();
        kernel.store();
    }
    for &header in headers.iter().rev() {
        let exit = kernel.id();
        kernel.branch(kernel.number, [header, exit]);
        kernel.label(exit);
    }
}

/// A table of different numbers, in rows of 1000.
pub fn constant(kernel: &mut Kernel, size: u32) {
    let storage = StorageClass::UniformConstant as u32;
    let [columns, count] = [1000, size / 1000].map(|length| kernel.constant(length));
    let row_type = kernel.global(Op::TypeArray, &[], &[INT, columns]);
    let table_type = kernel.global(Op::TypeArray, &[], &[row_type, count]);
    let [table_pointer, pointer] =
        [table_type, INT].map(|ty| kernel.global(Op::TypePointer, &[], &[storage, ty]));
    let row = |row: u32| {
        let numbers: Vec<_> = (0..1000).map(|at| kernel.constant(1000 * row + at)).collect();
        kernel.global(Op::ConstantComposite, &[row_type], &numbers)
    };
    let rows: Vec<_> = (0..size / 1000).map(row).collect();
    let contents = kernel.global(Op::ConstantComposite, &[table_type], &rows);
    let table = kernel.global(Op::Variable, &[table_pointer], &[storage, contents]);
    let element = kernel.value(Op::AccessChain, pointer, &[table, kernel.number, kernel.number]);
    kernel.number = kernel.value(Op::Load, INT, &[element]);
}
