//! How the time to parse and to translate grows, when one feature of a module grows tenfold.

use spirl::{Module, TranslateOptions};
use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op, StorageClass};

use crate::Bench;

const SMALL: u32 = 5000;

/// The ids that every module here has.
const MAIN: u32 = 1;
const VOID: u32 = 2;
const INT: u32 = 3;
const BOOL: u32 = 4;
const POINTER: u32 = 5;
const SIGNATURE: u32 = 6;
const TWO: u32 = 7;

type Shape = fn(&mut Kernel, u32);

const SHAPES: [(&str, Shape); 7] = [
    ("functions", functions),
    ("blocks", blocks),
    ("phis", phis),
    ("cases", cases),
    ("barriers", barriers),
    ("nesting", nesting),
    ("constant", constant),
];

pub fn run(bench: &Bench) {
    for (name, shape) in SHAPES {
        for stage in ["parse", "translate"] {
            let name = format!("growth/{name}/{stage}");
            if !bench.wants(&name) {
                continue;
            }
            let times = [SMALL, 10 * SMALL].map(|size| {
                let (name, bytes) = (format!("{name}/{size}"), Kernel::build(shape, size));
                let module = Module::parse(&bytes).unwrap();
                match stage {
                    "parse" => bench.time(&name, || drop(Module::parse(&bytes).unwrap())),
                    _ => bench.time(&name, || {
                        drop(module.translate(&TranslateOptions::default()).unwrap())
                    }),
                }
            });
            if let [Some(small), Some(large)] = times {
                println!("{name:<32} {:>11.1}x", large.div_duration_f64(small));
            }
        }
    }
}

/// A module in the making, with the entry point open at the end of `code`.
#[derive(Default)]
struct Kernel {
    globals: Vec<u32>,
    code: Vec<u32>,
    last_id: u32,
    /// Of the open function: its parameter, the number that this points at, and a test of that.
    pointer: u32,
    number: u32,
    test: u32,
    block: u32,
}

fn encode(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

impl Kernel {
    fn build(shape: Shape, size: u32) -> Vec<u8> {
        let mut kernel = Self { last_id: TWO, ..Self::default() };
        for (op, operands) in [
            (Op::Capability, &[Capability::Kernel as u32][..]),
            (Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]),
            (Op::EntryPoint, &[ExecutionModel::Kernel as u32, MAIN, 'k' as u32]),
            (Op::TypeVoid, &[VOID]),
            (Op::TypeInt, &[INT, 32, 0]),
            (Op::TypeBool, &[BOOL]),
            (Op::TypePointer, &[POINTER, StorageClass::CrossWorkgroup as u32, INT]),
            (Op::TypeFunction, &[SIGNATURE, VOID, POINTER]),
            (Op::Constant, &[INT, TWO, 2]),
        ] {
            encode(&mut kernel.globals, op, operands);
        }
        kernel.open(MAIN);
        shape(&mut kernel, size);
        kernel.close();
        let header = [spirv::MAGIC_NUMBER, 0x0001_0000, 0, kernel.last_id + 1, 0];
        header
            .into_iter()
            .chain(kernel.globals)
            .chain(kernel.code)
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn ids(&mut self, count: u32) -> Vec<u32> {
        (0..count).map(|_| self.id()).collect()
    }

    fn emit(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands);
    }

    fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    fn global(&mut self, op: Op, before_id: &[u32], after_id: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, &[before_id, &[id], after_id].concat());
        id
    }

    fn label(&mut self, label: u32) {
        self.block = label;
        self.emit(Op::Label, &[label]);
    }

    fn open(&mut self, function: u32) {
        self.emit(Op::Function, &[VOID, function, 0, SIGNATURE]);
        self.pointer = self.value(Op::FunctionParameter, POINTER, &[]);
        let entry = self.id();
        self.label(entry);
        self.number = self.value(Op::Load, INT, &[self.pointer]);
        self.test = self.value(Op::IEqual, BOOL, &[self.number, TWO]);
    }

    fn close(&mut self) {
        self.emit(Op::Store, &[self.pointer, self.number]);
        self.emit(Op::Return, &[]);
        self.emit(Op::FunctionEnd, &[]);
    }
}

/// A chain of calls.
fn functions(kernel: &mut Kernel, size: u32) {
    for callee in kernel.ids(size) {
        kernel.value(Op::FunctionCall, VOID, &[callee, kernel.pointer]);
        kernel.close();
        kernel.open(callee);
    }
}

/// A chain of blocks, each of which can leave for the last.
fn blocks(kernel: &mut Kernel, size: u32) {
    let labels = kernel.ids(size);
    for &label in &labels {
        kernel.emit(Op::BranchConditional, &[kernel.test, label, labels[labels.len() - 1]]);
        kernel.label(label);
    }
}

/// One loop, in which each phi takes the next one's value.
fn phis(kernel: &mut Kernel, size: u32) {
    let (entry, header, exit, phis) = (kernel.block, kernel.id(), kernel.id(), kernel.ids(size));
    kernel.emit(Op::Branch, &[header]);
    kernel.label(header);
    for (&phi, &next) in phis.iter().zip(phis.iter().cycle().skip(1)) {
        kernel.emit(Op::Phi, &[INT, phi, kernel.number, entry, next, header]);
    }
    kernel.emit(Op::BranchConditional, &[kernel.test, header, exit]);
    kernel.label(exit);
}

/// A switch whose cases meet in one phi. An instruction has room for about 32,000 of them.
fn cases(kernel: &mut Kernel, size: u32) {
    let (labels, join) = (kernel.ids(size / 2), kernel.id());
    let cases = (0..).zip(&labels).flat_map(|(value, &label)| [value, label]);
    kernel
        .emit(Op::Switch, &[kernel.number, labels[0]].into_iter().chain(cases).collect::<Vec<_>>());
    for &label in &labels {
        kernel.label(label);
        kernel.emit(Op::Branch, &[join]);
    }
    kernel.label(join);
    let inputs: Vec<_> = labels.iter().flat_map(|&label| [TWO, label]).collect();
    kernel.number = kernel.value(Op::Phi, INT, &inputs);
}

fn barriers(kernel: &mut Kernel, size: u32) {
    for _ in 0..size {
        kernel.emit(Op::ControlBarrier, &[TWO; 3]);
    }
}

/// Loops within loops.
fn nesting(kernel: &mut Kernel, size: u32) {
    let headers = kernel.ids(size);
    for &header in &headers {
        kernel.emit(Op::Branch, &[header]);
        kernel.label(header);
    }
    for &header in headers.iter().rev() {
        let exit = kernel.id();
        kernel.emit(Op::BranchConditional, &[kernel.test, header, exit]);
        kernel.label(exit);
    }
}

/// A table of different numbers.
fn constant(kernel: &mut Kernel, size: u32) {
    let storage = StorageClass::CrossWorkgroup as u32;
    let length = kernel.global(Op::Constant, &[INT], &[size]);
    let array = kernel.global(Op::TypeArray, &[], &[INT, length]);
    let pointer = kernel.global(Op::TypePointer, &[], &[storage, array]);
    let numbers: Vec<_> =
        (0..size).map(|value| kernel.global(Op::Constant, &[INT], &[value])).collect();
    let contents = kernel.global(Op::ConstantComposite, &[array], &numbers);
    let table = kernel.global(Op::Variable, &[pointer], &[storage, contents]);
    let element = kernel.value(Op::AccessChain, POINTER, &[table, kernel.number]);
    kernel.number = kernel.value(Op::Load, INT, &[element]);
}
