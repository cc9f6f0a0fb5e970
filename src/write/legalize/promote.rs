//! Integers of odd widths. The next legal width stands in for each, or past 64 bits the next multiple
//! of a limb. The bits above the old width hold anything, so an operation that reads them first
//! extends its operands.

use super::retype::{Retyper, Rules, retype};
use super::wide::LIMB_BITS;
use super::{Legalizer, width};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, TypeKind, Value};

pub(super) fn promote(it: &Legalizer) -> Result<()> {
    let rules = Rules {
        stand_in: |context, ty| match ty.kind() {
            TypeKind::Int { bits: bits @ 2..=64 } => {
                Some(context.int(bits.next_power_of_two().max(8)))
            }
            TypeKind::Int { bits: bits @ 65.. } => {
                Some(context.int(bits.next_multiple_of(LIMB_BITS)))
            }
            _ => None,
        },
        constant: |b, constant, ty| b.resize(constant, ty, false),
        instruction,
    };
    retype(it, &rules)
}

fn instruction<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Result<Value<'c>> {
    use IntPredicate::{SGE, SGT, SLE, SLT};
    use Opcode::*;
    let b = &r.it.builder;
    let any = |at| r.value(old.operand(at));
    let unsigned = |at| zero_extended(r, old.operand(at));
    let signed = |at| sign_extended(r, old.operand(at));
    Ok(match old.opcode().expect("it is an instruction") {
        opcode @ (Add | Sub | Mul | And | Or | Xor) => b.binary(opcode, any(0), any(1)),
        opcode @ (UDiv | URem | LShr) => b.binary(opcode, unsigned(0), unsigned(1)),
        opcode @ (SDiv | SRem) => b.binary(opcode, signed(0), signed(1)),
        Shl => b.shl(any(0), unsigned(1)),
        AShr => b.ashr(signed(0), unsigned(1)),
        ICmp => match old.int_predicate() {
            predicate @ (SLT | SLE | SGT | SGE) => b.icmp(predicate, signed(0), signed(1)),
            predicate => b.icmp(predicate, unsigned(0), unsigned(1)),
        },
        Trunc => b.resize(any(0), r.ty(old.ty()), false),
        ZExt => b.resize(unsigned(0), r.ty(old.ty()), false),
        SExt => b.resize(signed(0), r.ty(old.ty()), true),
        _ => return Err(super::left_over(old)),
    })
}

fn zero_extended<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Value<'c> {
    let (b, new) = (&r.it.builder, r.value(old));
    if new == old { old } else { b.and(new, b.resize(old.ty().all_ones(), new.ty(), false)) }
}

fn sign_extended<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Value<'c> {
    let (b, new) = (&r.it.builder, r.value(old));
    let spare = new.ty().const_int((width(new) - width(old)).into());
    if new == old { old } else { b.ashr(b.shl(new, spare), spare) }
}
