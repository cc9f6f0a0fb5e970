//! Logarithms, and the inverse hyperbolic functions.

use std::f64::consts::{self, FRAC_1_SQRT_2};

use super::coefficients::{LN_2, LOG, LOG1P, LOG2, LOG10};
use super::{Avx512, Expr, Table, power_of_two};

/// [`split`] for a positive normal `x`.
fn split_normal(x: Expr<'_>) -> [Expr<'_>; 2] {
    let offset = x.bits() - x.constant(FRAC_1_SQRT_2).bits();
    let exponent = offset & (-1_i64 << x.mantissa_bits());
    [(exponent >> x.mantissa_bits()).to_int(32).to(x.ty()), (x.bits() - exponent).as_float()]
}

/// `e` and an `m` in [√½, √2] with `x = 2^e m`. Where `x` is not positive and finite, `e + m` is
/// its logarithm, so that the special cases need no more care.
pub fn split(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    if x.body.features.has_avx512() {
        let (e, m) = (Avx512::Exponent.apply([x]), Avx512::Significand.apply([x]));
        let high = m.gt(consts::SQRT_2);
        return (e.unless(high, e + 1.0), m.unless(high, m * 0.5));
    }
    let [smallest, end] = [x.smallest_normal(), f64::INFINITY].map(|each| x.constant(each).bits());
    let is_special = (x.bits() - smallest).unsigned().ge(end - smallest);
    let both = x.body.rarely(is_special, x.body.vector(&split_normal(x)), || {
        let (normal, shift) = x.normalized();
        let [e, m] = split_normal(normal);
        let e = x.lt(f64::INFINITY).select(e - shift.to_int(32).to(x.ty()), x);
        x.body.vector(&[e.unless(x.le(0.0), f64::NEG_INFINITY).unless(x.lt(0.0), f64::NAN), m])
    });
    (both.at(0), both.at(1))
}

/// The logarithm to the base that `table` is for.
fn logarithm<'a>(x: Expr<'a>, table: &Table, log_of_two: f64) -> Expr<'a> {
    let (e, m) = split(x);
    let f = m - 1.0;
    f.mad(table.at(f), e * log_of_two)
}

pub fn log(x: Expr<'_>) -> Expr<'_> {
    logarithm(x, &LOG, consts::LN_2)
}

pub fn log2(x: Expr<'_>) -> Expr<'_> {
    logarithm(x, &LOG2, 1.0)
}

pub fn log10(x: Expr<'_>) -> Expr<'_> {
    logarithm(x, &LOG10, consts::LOG10_2)
}

pub fn log1p(x: Expr<'_>) -> Expr<'_> {
    let sum = x + 1.0;
    let (e, m) = split(sum);
    // What the sum lost, as a change of the logarithm.
    let lost = e.gt(1.0).select(1.0 - (sum - x), x - (sum - 1.0)) / sum;
    let (f, ln_2) = (m - 1.0, LN_2.values(x));
    let small = (f * f).mad(LOG1P.at(f), e.mad(ln_2[1], lost));
    (e.mad(ln_2[0], f) + small).unless(!e.is_finite(), e + m).unless(x.eq(0.0), x)
}

/// `log(1 + excess)`, or `log 2x` for an `x` so large that its square could overflow.
fn area<'a>(x: Expr<'a>, excess: Expr<'a>) -> Expr<'a> {
    let huge = x.gt(power_of_two(28));
    let logarithm = log1p(excess.unless(huge, x - 1.0));
    logarithm.unless(huge, logarithm + consts::LN_2)
}

pub fn asinh(x: Expr<'_>) -> Expr<'_> {
    area(x.abs(), x.abs() + x * x / (x.mad(x, 1.0).sqrt() + 1.0)).copysign(x)
}

pub fn acosh(x: Expr<'_>) -> Expr<'_> {
    let t = x - 1.0;
    area(x, t + t.mad(t, t * 2.0).sqrt()).unless(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Expr<'_>) -> Expr<'_> {
    let size = x.abs();
    (log1p(size * 2.0 / (1.0 - size)) * 0.5).copysign(x)
}
