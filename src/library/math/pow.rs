//! Powers, as `2^(y log₂ x)` with the exponent in nearly twice the precision.

use super::coefficients::{EXP2_PRECISE, LOG2_RATIO, TWO_LOG2_E};
use super::{Expr, Whole, exp, log};

/// log₂ x as the sum of two floats. The first is right for every `x`.
fn precise_log2(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let (e, m) = log::split(x);
    // m = (1 + s) / (1 - s), whose logarithm is an odd series that converges fast.
    let (f, inverse) = (m - 1.0, 1.0 / (m + 1.0));
    let s = f * inverse;
    let (product, error) = s.two_product(f);
    let s_low = (s.mad(-2.0, f) - product - error) * inverse;

    let slope = TWO_LOG2_E.values(x);
    let (first, first_low) = s.two_product(x.constant(slope[0]));
    let (square, square_low) = s.two_product(s);
    let (cube, cube_low) = s.two_product(square);
    let mut shift = s_low.mad(square, s_low);
    if x.width() == 64 {
        // A double's exponents are large enough to magnify the cube's rounding errors too.
        shift = s.mad(square_low, cube_low).mad(1.0 / 3.0, shift);
    }
    let rest = cube.mad(LOG2_RATIO.at(square), shift.mad(slope[0], s.mad(slope[1], first_low)));

    let sum = e + first;
    let high = sum + rest;
    (high, (sum - high + rest) + (e - sum + first))
}

/// `x^(y + y_low)`, which is NaN for a negative `x` and where `y log x` is `0 ∞`.
fn power<'a>(x: Expr<'a>, y: Expr<'a>, y_low: Option<Expr<'a>>) -> Expr<'a> {
    let (high, low) = precise_log2(x);
    let (product, error) = y.two_product(high);
    let error = y.mad(low, y_low.map_or(error, |y_low| y_low.mad(high, error)));
    let exponent = exp::saturate(product, 1.0);
    let n = Whole::nearest(exponent, 1.0);
    let r = exponent - n.value + exponent.eq(product).select(error, 0.0);
    n.scale(EXP2_PRECISE.at(r).mad(r, 1.0))
}

pub fn powr([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    power(x, y, None)
}

/// The square is a case of its own, so that nothing else is left where the exponent is that constant.
pub fn pow([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let size = power(x.abs(), y, None);
    let signed_or_special = || {
        let (whole, half) = (y.trunc().eq(y), y * 0.5);
        let size = size.unless(x.abs().eq(1.0) & y.is_infinite(), 1.0);
        size.unless(whole & half.trunc().ne(half), size.copysign(x))
            .unless(x.lt(0.0) & x.is_finite() & !whole, f64::NAN)
            .unless(x.eq(1.0) | y.eq(0.0), 1.0)
    };
    x.body.rarely(!x.gt(0.0) | size.is_nan(), size, signed_or_special).unless(y.eq(2.0), x * x)
}

pub fn pown<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let y = n.to(x.ty());
    let lost = x.by_precision(Some((n.to_float(64) - y.to_float(64)).to(x.ty())), None);
    let size = power(x.abs(), y, lost);
    size.unless((n & 1).ne(0), size.copysign(x)).unless(n.eq(0), 1.0).unless(n.eq(2), x * x)
}

pub fn rootn<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let (y, odd) = (1.0 / n.to(x.ty()), (n & 1).ne(0));
    let (one, error) = y.two_product(n.to(x.ty()));
    let size = power(x.abs(), y, Some((1.0 - one - error) * y));
    size.unless(odd, size.copysign(x)).unless(n.eq(0) | (x.lt(0.0) & !odd), f64::NAN)
}
