//! Cheaper forms, within Vulkan's limits, for shaders and for OpenCL's `native_` functions.
//!
//! They may treat denormals as zero, and their error grows with the argument.

use std::f64::consts::{LOG2_10, LOG2_E};

use super::coefficients::EXP2_FRACTION;
pub use super::trig::{moderate_cos as cos, moderate_sin as sin, moderate_tan as tan};
use super::{Avx512, Expr, Whole};

pub fn exp2(x: Expr<'_>) -> Expr<'_> {
    if x.body.features.has_avx512() {
        let r = Avx512::Fraction.apply([x]);
        let fraction = EXP2_FRACTION.at(r).mad(r, 1.0).unless(x.lt((1 - x.bias()) as f64), 0.0);
        return Avx512::Scale.apply([fraction, x]);
    }
    // The two ends give the exponent fields of zero and of infinity.
    let x = x.clamp(-x.bias() as f64, (x.bias() + 1) as f64);
    let (n, r) = (Whole::nearest(x.floor(), 1.0), x - x.floor());
    EXP2_FRACTION.at(r).mad(r, 1.0) * n.power(0)
}

pub fn exp(x: Expr<'_>) -> Expr<'_> {
    exp2(x * LOG2_E)
}

pub fn exp10(x: Expr<'_>) -> Expr<'_> {
    exp2(x * LOG2_10)
}

/// Shaders square negative numbers with it, though the result is undefined.
pub fn pow([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    exp2(y * super::log2(x)).unless(y.eq(2.0), x * x)
}
