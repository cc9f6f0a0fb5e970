//! Exponentials, and the hyperbolic functions.

use std::f64::consts::{LOG2_10, LOG2_E};

use super::coefficients::{EXP, EXP2, EXP10, EXPM1, LN_2, LOG10_2};
use super::{Expr, Whole, power_of_two, vanishing};

/// Clamps `x` to where `2^(x log2_base)` has just overflowed or vanished.
pub fn saturate(x: Expr<'_>, log2_base: f64) -> Expr<'_> {
    let bounded = x.min((x.bias() + 3) as f64 / log2_base);
    // AVX-512 scales a zero by any exponent.
    if x.body.features.has_avx512() {
        bounded
    } else {
        bounded.max((vanishing(x) - 1.0) / log2_base)
    }
}

/// `n` and a small `r` with `e^x = 2ⁿ e^r`.
fn reduce(x: Expr<'_>) -> (Whole<'_>, Expr<'_>) {
    let n = Whole::nearest(x, LOG2_E);
    (n, LN_2.subtract(x, n.value, 1.0))
}

/// `n` and `m` with `e^x = 2ⁿ m`, for an `x` that is [`saturate`]d.
pub(super) fn parts(x: Expr<'_>) -> (Whole<'_>, Expr<'_>) {
    let (n, r) = reduce(x);
    (n, EXP.at(r).mad(r, 1.0))
}

pub fn exp(x: Expr<'_>) -> Expr<'_> {
    let (n, fraction) = parts(saturate(x, LOG2_E));
    n.scale(fraction)
}

pub fn exp2(x: Expr<'_>) -> Expr<'_> {
    let x = saturate(x, 1.0);
    let n = Whole::nearest(x, 1.0);
    let r = x - n.value;
    n.scale(EXP2.at(r).mad(r, 1.0))
}

pub fn exp10(x: Expr<'_>) -> Expr<'_> {
    let x = saturate(x, LOG2_10);
    let n = Whole::nearest(x, LOG2_10);
    let r = LOG10_2.subtract(x, n.value, 1.0);
    n.scale(EXP10.at(r).mad(r, 1.0))
}

/// `n` and `e^r - 1` with `e^x = 2ⁿ e^r`.
fn reduce_less_one(x: Expr<'_>) -> (Whole<'_>, Expr<'_>) {
    let (n, r) = reduce(x);
    (n, (r * r).mad(EXPM1.at(r), r))
}

/// `e^x - 1` from its reduction, for a moderate `x`.
fn less_one<'a>((n, small): (Whole<'a>, Expr<'a>)) -> Expr<'a> {
    let power = n.power(0);
    power.mad(small, power - 1.0)
}

/// Beyond this, `e^-x` vanishes beside 1.
const MODERATE: f64 = 40.0;

pub fn expm1(x: Expr<'_>) -> Expr<'_> {
    // Half the result is formed first, as 2ⁿ may overflow where the result does not.
    let (n, small) = reduce_less_one(x.clamp(-MODERATE, x.by_precision(89.0, 710.0)));
    let half = n.power(-1);
    (half.mad(small, half - 0.5) * 2.0).unless(x.abs().lt(power_of_two(-60)), x)
}

/// `e^x / 2` from its reduction.
fn half_exp<'a>((n, small): (Whole<'a>, Expr<'a>)) -> Expr<'a> {
    n.scale(small.mad(0.5, 0.5))
}

pub fn sinh(x: Expr<'_>) -> Expr<'_> {
    let reduced = reduce_less_one(saturate(x.abs(), LOG2_E));
    let e = less_one(reduced);
    ((e + e / (e + 1.0)) * 0.5).unless(x.abs().gt(MODERATE), half_exp(reduced)).copysign(x)
}

pub fn cosh(x: Expr<'_>) -> Expr<'_> {
    let half = half_exp(reduce_less_one(saturate(x.abs(), LOG2_E)));
    half + 0.25 / half
}

pub fn tanh(x: Expr<'_>) -> Expr<'_> {
    let e = less_one(reduce_less_one((x.abs() * 2.0).min(MODERATE)));
    (e / (e + 2.0)).copysign(x)
}
