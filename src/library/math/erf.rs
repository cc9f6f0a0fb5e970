//! The error function and its complement.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::coefficients::{ERF, ERFC, ERFC_SCALED, EXP2};
use super::{Expr, Whole, exp};

pub fn erf(x: Expr<'_>) -> Expr<'_> {
    let (size, square) = (x.abs(), x * x);
    let near = size * ERF.at(square).mad(square, FRAC_2_SQRT_PI);
    let far =
        if x.width() == 64 { 1.0 - tail(size.min(6.0)) } else { 1.0 - rough_tail(size.min(4.0)) };
    size.gt(1.0).select(far, near).copysign(x)
}

pub fn erfc(x: Expr<'_>) -> Expr<'_> {
    let tail = tail(x.abs().min(x.by_precision(10.25, 27.5)));
    tail.unless(x.lt(0.0), 2.0 - tail).unless(x.eq(0.0), 1.0)
}

/// erfc of a float from 1 to 4, with a small absolute error.
fn rough_tail(x: Expr<'_>) -> Expr<'_> {
    let exponent = ERFC.at(x);
    let n = Whole::nearest(exponent, 1.0);
    let r = exponent - n.value;
    EXP2.at(r).mad(r, 1.0) * n.power(0)
}

/// erfc from 0 to where it vanishes, with a small relative error.
fn tail(x: Expr<'_>) -> Expr<'_> {
    let factor = ERFC_SCALED.at((x - 3.0) / (x + 3.0)) / x.mad(2.0, 1.0);
    // The exponential would magnify the square's rounding error, so that goes into the factor.
    let (square, lost) = x.two_product(x);
    let (n, fraction) = exp::parts(-square);
    n.scale(fraction * factor.mad(-lost, factor))
}
