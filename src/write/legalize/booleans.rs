//! `i1` as a number. SPIR-V's booleans have only logic and equality.

use super::Legalizer;
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Value};

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    use Opcode::*;
    let is_wanted = |opcode, old: Value<'_>| match opcode {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | Trunc => is_boolean(old),
        ZExt | SExt | UIToFP | SIToFP => is_boolean(old.operand(0)),
        ICmp => {
            is_boolean(old.operand(0))
                && !matches!(old.int_predicate(), IntPredicate::EQ | IntPredicate::NE)
        }
        _ => false,
    };
    it.rewrite(is_wanted, |old| {
        let (b, ty, first) = (&it.builder, old.ty(), old.operand(0));
        Ok(match old.opcode().expect("it is an instruction") {
            Add | Sub => b.xor(first, old.operand(1)),
            Mul => b.and(first, old.operand(1)),
            // The only divisor that is defined is `true`, and the only shift is by `false`.
            UDiv | SDiv | Shl | LShr | AShr => first,
            URem | SRem => ty.zero(),
            Trunc => {
                b.icmp(IntPredicate::NE, b.and(first, first.ty().const_int(1)), first.ty().zero())
            }
            ZExt => b.select(first, ty.const_int(1), ty.zero()),
            SExt => b.select(first, ty.all_ones(), ty.zero()),
            UIToFP => b.select(first, ty.const_float(1.0), ty.zero()),
            SIToFP => b.select(first, ty.const_float(-1.0), ty.zero()),
            _ => compare(it, old.int_predicate(), first, old.operand(1)),
        })
    })
}

fn is_boolean(value: Value<'_>) -> bool {
    value.ty().bits() == Some(1)
}

/// With a sign, `true` is −1 and so the smaller.
fn compare<'c>(
    it: &Legalizer<'_, 'c>,
    predicate: IntPredicate,
    x: Value<'c>,
    y: Value<'c>,
) -> Value<'c> {
    use IntPredicate::*;
    let b = &it.builder;
    match predicate {
        ULT | SGT => b.and(b.not(x), y),
        UGT | SLT => b.and(x, b.not(y)),
        ULE | SGE => b.or(b.not(x), y),
        _ => b.or(x, b.not(y)),
    }
}
