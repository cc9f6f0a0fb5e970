//! The instruction set GLSL.std.450.

use std::f64::consts::PI;

use spirv::GlslStd450Op;

use super::call::{Call, Outcome, Refusal, require};
use super::convert::Normalized;
use super::math::{self, relaxed};
use super::{Expr, float, geometry, integer, matrix};

pub fn define(call: Call<'_>, op: GlslStd450Op) -> Outcome<'_> {
    use GlslStd450Op::*;
    match op {
        Round | RoundEven => call.real(Expr::rint),
        Trunc => call.real(Expr::trunc),
        Floor => call.real(Expr::floor),
        Ceil => call.real(Expr::ceil),
        Fract => call.real(|x| x - x.floor()),
        FAbs => call.floats(|[x]| x.abs()),
        SAbs => call.signed(|[x]| x.abs()),
        FSign => call.real(float::sign),
        SSign => call.signed(|[x]| x.clamp(-1, 1)),
        Radians => call.real(|x| x * (PI / 180.0)),
        Degrees => call.real(|x| x * (180.0 / PI)),

        Sin => call.real(relaxed::sin),
        Cos => call.real(relaxed::cos),
        Tan => call.real(relaxed::tan),
        Asin => call.real(math::asin),
        Acos => call.real(math::acos),
        Atan => call.real(math::atan),
        Atan2 => call.reals(math::atan2),
        Sinh => call.real(math::sinh),
        Cosh => call.real(math::cosh),
        Tanh => call.real(math::tanh),
        Asinh => call.real(math::asinh),
        Acosh => call.real(math::acosh),
        Atanh => call.real(math::atanh),
        Pow => call.reals(relaxed::pow),
        Exp => call.real(relaxed::exp),
        Exp2 => call.real(relaxed::exp2),
        Log => call.real(math::log),
        Log2 => call.real(math::log2),
        Sqrt => call.real(Expr::sqrt),
        InverseSqrt => call.real(math::rsqrt),

        Modf => call.with_output(float::modf),
        ModfStruct => call.paired(float::modf),
        Frexp => call.with_output(float::frexp),
        FrexpStruct => call.paired(float::frexp),
        Ldexp => call.real_and_int(float::ldexp),

        // Which operand a NaN gives is undefined. These drop one in `x`, as GPUs do and as
        // shaders expect of `max(x, 0.0)`.
        FMin => call.reals(|[x, y]| y.min(x)),
        FMax => call.reals(|[x, y]| y.max(x)),
        FClamp => call.reals(|[x, low, high]| high.min(low.max(x))),
        NMin => call.reals(|[x, y]| x.fmin(y)),
        NMax => call.reals(|[x, y]| x.fmax(y)),
        NClamp => call.reals(|[x, low, high]| x.fmax(low).fmin(high)),
        UMin => call.unsigned(integer::min),
        SMin => call.signed(integer::min),
        UMax => call.unsigned(integer::max),
        SMax => call.signed(integer::max),
        UClamp => call.unsigned(integer::clamp),
        SClamp => call.signed(integer::clamp),
        FMix => call.reals(|[x, y, t]| y.mad(t, x * (1.0 - t))),
        Step => call.reals(float::step),
        SmoothStep => call.reals(float::smoothstep),
        Fma => call.reals(|[x, y, z]| x.mad(y, z)),

        PackSnorm4x8 => pack(call, |x| Normalized::signed(8).encode(x)),
        PackUnorm4x8 => pack(call, |x| Normalized::unsigned(8).encode(x)),
        PackSnorm2x16 => pack(call, |x| Normalized::signed(16).encode(x)),
        PackUnorm2x16 => pack(call, |x| Normalized::unsigned(16).encode(x)),
        PackHalf2x16 => pack(call, |x| x.to_float(16).bits()),
        UnpackSnorm4x8 => unpack(call, 8, |x| Normalized::signed(8).decode(x)),
        UnpackUnorm4x8 => unpack(call, 8, |x| Normalized::unsigned(8).decode(x)),
        UnpackSnorm2x16 => unpack(call, 16, |x| Normalized::signed(16).decode(x)),
        UnpackUnorm2x16 => unpack(call, 16, |x| Normalized::unsigned(16).decode(x)),
        UnpackHalf2x16 => unpack(call, 16, Expr::as_float),
        PackDouble2x32 | UnpackDouble2x32 => call.take().map(|[x]| x.bitcast(call.result)),

        Length => call.geometric(|[p]| geometry::length(p)),
        Distance => call.geometric(|[p, q]| geometry::length(p - q)),
        Cross => call.geometric(geometry::cross),
        Normalize => call.geometric(geometry::normalize),
        FaceForward => call.geometric(geometry::face_forward),
        Reflect => call.geometric(geometry::reflect),
        Refract => call.geometric(geometry::refract),
        Determinant => matrix::determinant(call),
        MatrixInverse => matrix::inverse(call),

        FindILsb => call.signed(|[x]| x.with_flag("llvm.cttz").unless(x.eq(0), -1)),
        FindSMsb => call.signed(|[x]| integer::highest_bit(x.unless(x.lt(0), !x))),
        FindUMsb => call.signed(|[x]| integer::highest_bit(x)),

        // The first was never specified, and the others need a rasteriser.
        IMix | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            Err(Refusal::Unknown)
        }
    }
}

/// Packs a vector into 32 bits, the first component lowest.
fn pack<'a>(call: Call<'a>, encode: impl Fn(Expr<'a>) -> Expr<'a>) -> Outcome<'a> {
    let [vector] = call.expect(true, 0..1)?.take()?;
    Ok(integer::join(&vector.members().into_iter().map(encode).collect::<Vec<_>>(), 32))
}

fn unpack<'a>(call: Call<'a>, bits: u32, decode: impl Fn(Expr<'a>) -> Expr<'a>) -> Outcome<'a> {
    let [word] = call.take()?;
    require(word.ty() == call.body.context().int(32))?;
    call.gather(call.result, integer::split(word, bits).into_iter().map(decode))
}
