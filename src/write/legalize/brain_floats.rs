//! Arithmetic on `bfloat`, which SPIR-V can at most hold and convert. A `bfloat` is the upper half of a
//! `float`, which has more than twice its precision. So an operation on floats, rounded once more,
//! gives the same result.

use spirv::Capability;

use super::{Legalizer, intrinsics, width};
use crate::Result;
use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Type, Value};

/// The precision of a `float`.
const FLOAT_DIGITS: u32 = 24;

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    use Opcode::*;
    let converts = it.options.allows(Capability::BFloat16TypeKHR);
    let is_wanted = |opcode, old: Value<'_>| match opcode {
        FPExt | FPTrunc if converts => false,
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FPExt | FPToUI | FPToSI => {
            is_brain_float(old.operand(0).ty())
        }
        FPTrunc | UIToFP | SIToFP => is_brain_float(old.ty()),
        _ => false,
    };
    it.rewrite(is_wanted, |old| {
        let (b, first) = (&it.builder, old.operand(0));
        let wide = |at| widen(b, old.operand(at));
        Ok(match old.opcode().expect("it is an instruction") {
            FCmp => b.fcmp(old.float_predicate(), wide(0), wide(1)),
            opcode @ (FPExt | FPToUI | FPToSI) => b.cast(opcode, wide(0), old.ty()),
            FPTrunc if width(first) == 32 => narrow(b, first),
            FPTrunc => narrow(b, double_to_odd(it, first)?),
            UIToFP => narrow(b, integer_to_odd(it, first)?),
            SIToFP => {
                let is_negative = b.icmp(IntPredicate::SLT, first, first.ty().zero());
                let magnitude = integer_to_odd(it, b.negate_if(is_negative, first))?;
                narrow(b, b.select(is_negative, b.fneg(magnitude), magnitude))
            }
            FNeg => narrow(b, b.fneg(wide(0))),
            opcode => narrow(b, b.binary(opcode, wide(0), wide(1))),
        })
    })
}

pub(super) fn is_brain_float(ty: Type<'_>) -> bool {
    ty.scalar().is_brain_float()
}

/// The same number as a `float`.
pub(super) fn widen<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    let like = |scalar: Type<'c>| scalar.shaped_like(value.ty());
    let bits = b.resize(b.bitcast(value, like(b.context.int(16))), like(b.context.int(32)), false);
    b.bitcast(b.shl(bits, bits.ty().const_int(16)), like(b.context.float(32)))
}

/// The nearest `bfloat` to a `float`, and of two the even one.
pub(super) fn narrow<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    let like = |scalar: Type<'c>| scalar.shaped_like(value.ty());
    let bits = b.bitcast(value, like(b.context.int(32)));
    let number = |number| bits.ty().const_int(number);
    let is_odd = b.and(b.lshr(bits, number(16)), number(1));
    let rounded = b.add(bits, b.add(is_odd, number(0x7fff)));
    // A NaN that loses some of its payload becomes quiet, so that it cannot become infinite.
    let is_exact = b.icmp(IntPredicate::EQ, b.and(bits, number(0xffff)), number(0));
    let nan = b.select(is_exact, bits, b.or(bits, number(1 << 22)));
    let upper =
        b.lshr(b.select(b.fcmp(FloatPredicate::UNO, value, value), nan, rounded), number(16));
    b.bitcast(b.resize(upper, like(b.context.int(16)), false), like(b.context.brain_float()))
}

/// A `float` that is *rounded to odd*: toward zero, with the last bit set if that was inexact. It then
/// rounds to a narrower type as the `double` would.
fn double_to_odd<'c>(it: &Legalizer<'_, 'c>, value: Value<'c>) -> Result<Value<'c>> {
    let (b, int) = (&it.builder, it.context.int(32).shaped_like(value.ty()));
    let nearest = b.cast(Opcode::FPTrunc, value, it.context.float(32).shaped_like(int));
    let magnitude = |number| intrinsics::apply(it, b, "fabs", &[number]);
    let (found, exact) =
        (magnitude(b.cast(Opcode::FPExt, nearest, value.ty()))?, magnitude(value)?);
    let holds = |predicate| b.resize(b.fcmp(predicate, found, exact), int, false);
    let toward_zero = b.sub(b.bitcast(nearest, int), holds(FloatPredicate::OGT));
    Ok(b.bitcast(b.or(toward_zero, holds(FloatPredicate::ONE)), nearest.ty()))
}

/// The same for an unsigned integer.
fn integer_to_odd<'c>(it: &Legalizer<'_, 'c>, mut value: Value<'c>) -> Result<Value<'c>> {
    let (b, ty) = (&it.builder, value.ty());
    if width(value) > FLOAT_DIGITS {
        let zeros = intrinsics::apply(it, b, "ctlz", &[b.or(value, ty.const_int(1))])?;
        let dropped = b.lshr(b.lshr(ty.all_ones(), ty.const_int(FLOAT_DIGITS.into())), zeros);
        // This sum carries into the last bit that is kept, if any that is dropped is set.
        let sticky = b.add(b.and(value, dropped), dropped);
        value = b.and(b.or(value, sticky), b.not(dropped));
    }
    Ok(b.cast(Opcode::UIToFP, value, it.context.float(32).shaped_like(ty)))
}
