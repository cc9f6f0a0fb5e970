//! The types of the instructions of OpenCL.std.

use spirv::{Capability, OpenclStd100Op};

use super::operands::TypeCheck;
use super::pattern::Component::{Float, Int, IntHalf, IntLike, IntOf, Like, Number};
use super::pattern::Count::{Any, As, Between, Exactly, OneOrAs};
use super::pattern::Pattern::{PointerTo, Value};
use super::pattern::*;
use crate::{Error, Result};

const I32S_AS_R: Pattern = Value(IntOf(32), As(0));
/// With these, a vector may have a length that OpenCL C does not.
const ANY_LENGTH: [Capability; 2] = [Capability::VectorAnyINTEL, Capability::LongVectorEXT];

pub(super) fn check(it: &TypeCheck, op: OpenclStd100Op) -> Result<()> {
    use OpenclStd100Op::*;
    it.check(signature(op))?;
    let is_opencl_count = |ty| {
        matches!(it.module.components(ty).1, 1 | 2 | 3 | 4 | 8 | 16)
            || ANY_LENGTH.iter().any(|&capability| it.module.has_capability(capability))
    };
    if let Some(index) = (0..it.values.len()).find(|&index| !is_opencl_count(it.operand(index))) {
        return Err(it.wrong_operand(index, "1, 2, 3, 4, 8 or 16 components"));
    }
    if !is_opencl_count(it.result()) {
        return Err(it.wrong_result("1, 2, 3, 4, 8 or 16 components"));
    }
    match op {
        vloadn | vload_halfn | vloada_halfn => {
            it.check_at(0, &Value(Number, Exactly(it.instruction.word(4))))
        }
        shuffle | shuffle2 if it.module.components(it.operand(0)).1 == 3 => {
            Err(Error::invalid("a vector of 3 components cannot be shuffled"))
        }
        _ => Ok(()),
    }
}

#[rustfmt::skip]
fn signature(op: OpenclStd100Op) -> Patterns {
    use OpenclStd100Op::*;
    match op {
        acos | acosh | acospi | asin | asinh | asinpi | atan | atan2 | atanh | atanpi | atan2pi | cbrt | ceil
        | copysign | cos | cosh | cospi | erfc | erf | exp | exp2 | exp10 | expm1 | fabs | fdim | floor | fma | fmax
        | fmin | fmod | hypot | lgamma | log | log2 | log10 | log1p | logb | mad | maxmag | minmag | nextafter | pow
        | powr | remainder | rint | round | rsqrt | sin | sinh | sinpi | sqrt | tan | tanh | tanpi | tgamma | trunc
        | half_cos | half_divide | half_exp | half_exp2 | half_exp10 | half_log | half_log2 | half_log10 | half_powr
        | half_recip | half_rsqrt | half_sin | half_sqrt | half_tan | native_cos | native_divide | native_exp
        | native_exp2 | native_exp10 | native_log | native_log2 | native_log10 | native_powr | native_recip
        | native_rsqrt | native_sin | native_sqrt | native_tan | fclamp | degrees | fmax_common | fmin_common | mix
        | radians | step | smoothstep | sign => &[FLOATS, R, R, R],
        fract | modf | sincos => &[FLOATS, R, PointerTo(&R)],
        frexp | lgamma_r => &[FLOATS, R, PointerTo(&I32S_AS_R)],
        remquo => &[FLOATS, R, R, PointerTo(&I32S_AS_R)],
        ilogb => &[Value(IntOf(32), Any), FLOATS_AS_R],
        ldexp => &[FLOATS, R, Value(IntOf(32), OneOrAs(0))],
        pown | rootn => &[FLOATS, R, I32S_AS_R],
        nan => &[FLOATS, INTS_AS_R],
        cross => &[Value(Float, Between(3, 4)), R, R],
        distance | length | fast_distance | fast_length => &[FLOAT, Value(Like(0), Any), A],
        normalize | fast_normalize => &[FLOATS, R],
        s_abs | s_abs_diff | s_add_sat | u_add_sat | s_hadd | u_hadd | s_rhadd | u_rhadd | s_clamp | u_clamp | clz
        | ctz | s_mad_hi | u_mad_sat | s_mad_sat | s_max | u_max | s_min | u_min | s_mul_hi | rotate | s_sub_sat
        | u_sub_sat | popcount | u_abs | u_abs_diff | u_mul_hi | u_mad_hi => &[INTS, R, R, R],
        s_mad24 | u_mad24 | s_mul24 | u_mul24 => &[Value(IntOf(32), Any), R, R, R],
        u_upsample | s_upsample => &[INTS, Value(IntHalf(0), As(0)), A],
        // The pointee is not checked, since a producer that guesses pointees may name a whole array.
        vloadn => &[Value(Number, VECTOR), INT, POINTER],
        vstoren => &[VOID, Value(Number, VECTOR), INT, POINTER],
        vload_half => &[FLOAT, INT, POINTER],
        vload_halfn | vloada_halfn => &[FLOATS, INT, POINTER],
        vstore_half | vstore_half_r => &[VOID, FLOAT, INT, POINTER],
        vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => &[VOID, FLOATS, INT, POINTER],
        shuffle => &[Value(Number, VECTOR), Value(Like(0), VECTOR), Value(IntLike(0), As(0))],
        shuffle2 => &[Value(Number, VECTOR), Value(Like(0), VECTOR), A, Value(IntLike(0), As(0))],
        bitselect => &[NUMBERS, R, R, R],
        select => &[NUMBERS, R, R, Value(Int, As(0))],
        printf => &[I32, POINTER],
        prefetch => &[VOID, POINTER, INT],
    }
}
