//! Operands that SPIR-V takes only at some types: indices, addresses as integers, a switch's selector,
//! the integer side of a conversion, and pointers that are compared. After this step an integer of an
//! odd width meets only other integers.

use super::{Legalizer, width};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::write::address::{Step, steps};
use crate::write::target::is_legal_width;

fn is_odd(ty: Type<'_>) -> bool {
    ty.scalar().is_int() && !ty.bits().is_some_and(is_legal_width)
}

pub(super) fn resize<'c>(it: &Legalizer<'_, 'c>) -> Result<()> {
    use Opcode::*;
    let is_wanted = |opcode, old: Value<'c>| match opcode {
        GetElementPtr => {
            !it.memory_types.is_storable(old.source_type())
                || old.operands().any(|it| is_odd(it.ty()))
        }
        ExtractElement | InsertElement => is_odd(old.operand(old.operand_count() - 1).ty()),
        IntToPtr => old.operand(0).ty() != it.size_type(),
        ICmp => old.operand(0).ty().is_pointer(),
        Switch => is_odd(old.operand(0).ty()),
        UIToFP | SIToFP => is_odd(old.operand(0).ty()) && (2..64).contains(&width(old.operand(0))),
        FPToUI | FPToSI => is_odd(old.ty()) && width(old) < 64,
        _ => old.takes_address() && (opcode != PtrToInt || old.ty() != it.size_type()),
    };
    it.rewrite(is_wanted, |old| {
        let (b, first) = (&it.builder, old.operand(0));
        let address = |pointer| b.cast(PtrToInt, pointer, it.size_type());
        Ok(match old.opcode().expect("it is an instruction") {
            GetElementPtr => chain(it, old),
            ExtractElement | InsertElement => {
                let last = old.operand_count() - 1;
                old.set_operand(last, b.resize(old.operand(last), it.context.int(32), false));
                old
            }
            IntToPtr => b.cast(IntToPtr, b.resize(first, it.size_type(), false), old.ty()),
            ICmp => b.icmp(old.int_predicate(), address(first), address(old.operand(1))),
            Switch => switch(it, old),
            opcode @ (UIToFP | SIToFP) => {
                b.cast(opcode, b.resize(first, roomy(it, first.ty()), opcode == SIToFP), old.ty())
            }
            opcode @ (FPToUI | FPToSI) => {
                b.resize(b.cast(opcode, first, roomy(it, old.ty())), old.ty(), false)
            }
            _ => b.resize(address(first), old.ty(), false),
        })
    })
}

/// `i32` or `i64`, for an integer of up to 64 bits or a vector of them.
fn roomy<'c>(it: &Legalizer<'_, 'c>, ty: Type<'c>) -> Type<'c> {
    it.context.int(if ty.bits() <= Some(32) { 32 } else { 64 }).shaped_like(ty)
}

fn chain<'c>(it: &Legalizer<'_, 'c>, old: Value<'c>) -> Value<'c> {
    if !it.memory_types.is_storable(old.source_type()) {
        return it.builder.offset(old.operand(0), byte_offset(it, old));
    }
    for (at, index) in (0..).zip(old.operands()).filter(|(_, index)| is_odd(index.ty())) {
        old.set_operand(at, it.builder.resize(index, it.size_type(), true));
    }
    old
}

/// How far a `getelementptr` moves its pointer.
pub(super) fn byte_offset<'c>(it: &Legalizer<'_, 'c>, chain: Value<'c>) -> Value<'c> {
    let (b, size_type) = (&it.builder, it.size_type());
    let mut offset = size_type.zero();
    for step in steps(chain, it.module.layout()).0 {
        let moved = match step {
            Step::Member(bytes) => size_type.const_int(bytes),
            Step::Elements(count, size) => {
                b.mul(b.resize(count, size_type, true), size_type.const_int(size))
            }
        };
        offset = if offset.is_zero() { moved } else { b.add(offset, moved) };
    }
    offset
}

fn switch<'c>(it: &Legalizer<'_, 'c>, old: Value<'c>) -> Value<'c> {
    let (b, selector) = (&it.builder, old.operand(0));
    let mut cases: Vec<_> = old.cases().collect();
    let new_selector = if width(selector) <= 64 {
        let ty = roomy(it, selector.ty());
        cases.iter_mut().for_each(|(value, _)| *value = b.resize(*value, ty, false));
        b.resize(selector, ty, false)
    } else {
        // It selects by the number of the case that is equal.
        let mut found = it.context.i32(0);
        for (number, (value, _)) in (1..).zip(&mut cases) {
            let is_equal = b.icmp(IntPredicate::EQ, selector, *value);
            *value = it.context.i32(number);
            found = b.select(is_equal, *value, found);
        }
        found
    };
    let default = old.successors().next().expect("a switch has a default");
    let new = b.switch(new_selector, default, &cases);
    new.copy_metadata(old, "llvm.loop", it.module);
    new
}
