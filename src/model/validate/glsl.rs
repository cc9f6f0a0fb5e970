//! The types of the instructions of GLSL.std.450.

use spirv::GlslStd450Op;

use super::pattern::Component::{Float, FloatOf, Int, IntOf, Like};
use super::pattern::Count::{Any, As, Exactly};
use super::pattern::Pattern::{Pair, PointerTo, Value};
use super::pattern::*;

const VEC2: Pattern = Value(FloatOf(32), Exactly(2));
const VEC4: Pattern = Value(FloatOf(32), Exactly(4));
const IVEC2: Pattern = Value(IntOf(32), Exactly(2));
const F64: Pattern = Value(FloatOf(64), ONE);

/// The shapes of matrices are checked with those of the core instructions.
#[rustfmt::skip]
pub(super) fn signature(op: GlslStd450Op) -> Patterns {
    use GlslStd450Op::*;
    match op {
        Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Radians | Degrees | Sin | Cos | Tan | Asin
        | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 | Sqrt
        | InverseSqrt | FMin | FMax | FClamp | FMix | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect
        | NMin | NMax | NClamp => &[FLOATS, R, R, R],
        SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | IMix => &[INTS, R, R, R],
        FindILsb | FindSMsb | FindUMsb => &[INTS, INTS_AS_R],
        Determinant => &[FLOAT, MATRIX],
        MatrixInverse => &[MATRIX, R],
        Modf => &[FLOATS, R, PointerTo(&R)],
        ModfStruct => &[Pair(&A, &A), FLOATS],
        Frexp => &[FLOATS, R, PointerTo(&INTS_AS_R)],
        FrexpStruct => &[Pair(&A, &Value(Int, As(1))), FLOATS],
        Ldexp => &[FLOATS, R, INTS_AS_R],
        PackSnorm4x8 | PackUnorm4x8 => &[I32, VEC4],
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => &[I32, VEC2],
        PackDouble2x32 => &[F64, IVEC2],
        UnpackSnorm4x8 | UnpackUnorm4x8 => &[VEC4, I32],
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => &[VEC2, I32],
        UnpackDouble2x32 => &[IVEC2, F64],
        Length | Distance => &[FLOAT, Value(Like(0), Any), A],
        Cross => &[Value(Float, Exactly(3)), R, R],
        Refract => &[FLOATS, R, R, FLOAT],
        InterpolateAtCentroid | InterpolateAtSample => &[FLOATS, PointerTo(&R), INT],
        InterpolateAtOffset => &[FLOATS, PointerTo(&R), Value(Float, Exactly(2))],
    }
}
