//! Sine, cosine and tangent.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, PI};

use super::coefficients::{PI_FUSED, PI_SHORT, SIN, TAN};
use super::{Expr, Whole, power_of_two};
use crate::lower::library::call::promote;
use crate::lower::library::libm::{self, Function};

/// `x - n scale π`, with all its bits right while `x` is moderate.
fn reduce<'a>(x: Expr<'a>, n: Expr<'a>, scale: f64) -> Expr<'a> {
    if x.body.cpu.has_fma { PI_FUSED } else { PI_SHORT }.subtract(x, n, scale)
}

/// `moderate`, or what the C library gives for an angle that is too large for [`reduce`].
fn or_huge<'a>(moderate: Expr<'a>, function: Function, x: Expr<'a>) -> Expr<'a> {
    let limit = power_of_two(x.by_precision(if x.body.cpu.has_fma { 17 } else { 12 }, 23));
    x.body.rarely(x.abs().gt(limit), moderate, || libm::call(function, [x]))
}

pub fn moderate_sin(x: Expr<'_>) -> Expr<'_> {
    let n = Whole::nearest(x.abs(), FRAC_1_PI);
    let r = reduce(x.abs(), n.value, 1.0);
    SIN.odd(r, r * r).flip_by(n.parity() ^ x.bits())
}

/// cos x = (-1)ⁿ sin(x - (n - ½) π).
pub fn moderate_cos(x: Expr<'_>) -> Expr<'_> {
    let n = Whole::nearest(x.mad(FRAC_1_PI, 0.5), 1.0);
    let r = reduce(x, n.value - 0.5, 1.0);
    SIN.odd(r, r * r)
        .flip_by(n.parity())
        .unless(x.abs().lt(power_of_two(-x.by_precision(12, 27))), 1.0)
}

pub fn moderate_tan(x: Expr<'_>) -> Expr<'_> {
    let n = Whole::nearest(x.abs(), FRAC_2_PI);
    let r = reduce(x.abs(), n.value, 0.5);
    let tangent = TAN.odd(r, r * r);
    tangent.unless(n.parity().ne(0), -1.0 / tangent).flip_by(x)
}

pub fn sin(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_sin(x), Function::Sin, x)
}

pub fn cos(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_cos(x), Function::Cos, x)
}

pub fn tan(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_tan(x), Function::Tan, x)
}

/// sin(π r) for an `r` up to ½, negated where the whole number `n` is odd. A zero is positive.
fn half_turns<'a>(r: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let (angle, half) = (r * PI, n * 0.5);
    let sine = SIN.odd(angle, angle * angle).unless(r.abs().eq(0.5), r * 2.0);
    sine.unless(half.rint().ne(half), -sine) + 0.0
}

pub fn sinpi(x: Expr<'_>) -> Expr<'_> {
    let n = x.abs().rint();
    half_turns(x.abs() - n, n).flip_by(x)
}

pub fn cospi(x: Expr<'_>) -> Expr<'_> {
    let n = x.rint();
    half_turns(0.5 - (x - n).abs(), n)
}

pub fn sincos([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    [sin(promote(x)), cos(promote(x))]
}
