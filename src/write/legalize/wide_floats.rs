//! Conversions between floats and integers of more than 64 bits.

use super::{Legalizer, intrinsics, width};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Type, Value};

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    use Opcode::{SIToFP, UIToFP};
    let is_wanted = |_, cast: Value<'_>| cast.converts_wide_integer();
    it.rewrite(is_wanted, |cast| {
        let (b, value, to) = (&it.builder, cast.operand(0), cast.ty());
        match cast.opcode() {
            Some(UIToFP) => to_float(it, value, to),
            Some(SIToFP) => {
                let is_negative = b.icmp(IntPredicate::SLT, value, value.ty().zero());
                let magnitude = to_float(it, b.negate_if(is_negative, value), to)?;
                Ok(b.select(is_negative, b.fneg(magnitude), magnitude))
            }
            _ => Ok(to_integer(it, value, to)),
        }
    })
}

/// Converts the highest 64 bits, and scales them. Their lowest also says whether any below is set, so
/// they round as the whole would.
fn to_float<'c>(it: &Legalizer<'_, 'c>, value: Value<'c>, to: Type<'c>) -> Result<Value<'c>> {
    let (b, ty, long) = (&it.builder, value.ty(), it.context.int(64));
    let zeros = intrinsics::apply(it, b, "ctlz", &[value])?;
    let spare = it.context.i32(width(value) as i32 - 64);
    let dropped =
        intrinsics::apply(it, b, "usub.sat", &[spare, b.resize(zeros, spare.ty(), false)])?;
    let shift = b.resize(dropped, ty, false);
    let highest = b.lshr(value, shift);
    let is_inexact = b.icmp(IntPredicate::NE, b.shl(highest, shift), value);
    let highest = b.or(b.resize(highest, long, false), b.resize(is_inexact, long, false));
    intrinsics::apply(it, b, "ldexp", &[b.cast(Opcode::UIToFP, highest, to), dropped])
}

/// Shifts the significand to where the exponent puts it.
fn to_integer<'c>(it: &Legalizer<'_, 'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let (b, long) = (&it.builder, it.context.int(64));
    let (fraction_bits, bias) = if width(value) == 64 { (52, 1023) } else { (23, 127) };
    let float = b.cast(Opcode::FPExt, value, it.context.float(width(value).max(32)));
    let bits = b.resize(b.bitcast(float, it.context.int(width(float))), long, true);
    let number = |number: u64| long.const_int(number);
    let exponent = b.and(b.lshr(bits, number(fraction_bits)), number(2 * bias + 1));
    let significand =
        b.or(b.and(bits, number((1 << fraction_bits) - 1)), number(1 << fraction_bits));

    let whole_from = number(bias + fraction_bits);
    let right = b.sub(whole_from, exponent);
    let right = b.select(b.icmp(IntPredicate::ULT, right, number(64)), right, number(63));
    let small = b.resize(b.lshr(significand, right), to, false);
    let large =
        b.shl(b.resize(significand, to, false), b.resize(b.sub(exponent, whole_from), to, false));
    let magnitude = b.select(b.icmp(IntPredicate::UGE, exponent, whole_from), large, small);
    b.negate_if(b.icmp(IntPredicate::SLT, bits, long.zero()), magnitude)
}
