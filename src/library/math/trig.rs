//! Sine, cosine and tangent.
//!
//! All reduce their angle alike, so that a sine and a cosine of one angle share nearly all the work.

use std::f64::consts::{FRAC_2_PI, PI};

use super::coefficients::{COS, PI_FUSED, PI_SHORT, SIN, TAN};
use super::{Expr, Whole, power_of_two};
use crate::library::call::promote;
use crate::library::libm::{self, LibmFunction};

/// Some quarter turns, and the rest in radians.
#[derive(Clone, Copy)]
struct Angle<'a> {
    quarters: Whole<'a>,
    rest: Expr<'a>,
}

impl<'a> Angle<'a> {
    /// |x| radians. All bits of the rest are right while `x` is moderate.
    fn radians(x: Expr<'a>) -> Self {
        let quarters = Whole::nearest(x.abs(), FRAC_2_PI);
        let pi = if x.body.features.has_fma { PI_FUSED } else { PI_SHORT };
        Self { quarters, rest: pi.subtract(x.abs(), quarters.value, 0.5) }
    }

    /// π |x| radians.
    fn half_turns(x: Expr<'a>) -> Self {
        let within_turn = (x.abs() * 0.5).rint().mad(-2.0, x.abs());
        let quarters = Whole::nearest(within_turn, 2.0);
        Self { quarters, rest: quarters.value.mad(-0.5, within_turn) * PI }
    }

    fn is_steep(self) -> Expr<'a> {
        self.quarters.bit_at_top(0, 0).lt(0)
    }

    /// The sine and the cosine of the rest.
    fn legs(self) -> (Expr<'a>, Expr<'a>) {
        let square = self.rest * self.rest;
        (SIN.odd(self.rest, square), COS.at(square).mad(square, 1.0))
    }

    fn sine(self) -> Expr<'a> {
        let (sine, cosine) = self.legs();
        self.is_steep().select(cosine, sine).flip_by(self.quarters.bit_at_top(0, 1))
    }

    fn cosine(self) -> Expr<'a> {
        let (sine, cosine) = self.legs();
        self.is_steep().select(sine, cosine).flip_by(self.quarters.bit_at_top(1, 1))
    }
}

pub fn moderate_sin(x: Expr<'_>) -> Expr<'_> {
    Angle::radians(x).sine().flip_by(x)
}

pub fn moderate_cos(x: Expr<'_>) -> Expr<'_> {
    Angle::radians(x).cosine()
}

pub fn moderate_tan(x: Expr<'_>) -> Expr<'_> {
    let angle = Angle::radians(x);
    let tangent = TAN.odd(angle.rest, angle.rest * angle.rest);
    tangent.unless(angle.is_steep(), -1.0 / tangent).flip_by(x)
}

/// `moderate`, or what the C library gives for an angle that is too large to reduce here.
fn or_huge<'a>(moderate: Expr<'a>, function: LibmFunction, x: Expr<'a>) -> Expr<'a> {
    let limit = power_of_two(x.by_precision(if x.body.features.has_fma { 17 } else { 12 }, 23));
    x.body.rarely(x.abs().gt(limit), moderate, || libm::call(function, [x]))
}

pub fn sin(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_sin(x), LibmFunction::Sin, x)
}

pub fn cos(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_cos(x), LibmFunction::Cos, x)
}

pub fn tan(x: Expr<'_>) -> Expr<'_> {
    or_huge(moderate_tan(x), LibmFunction::Tan, x)
}

pub fn sincos([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    [sin(promote(x)), cos(promote(x))]
}

/// Adding zero makes a zero positive.
pub fn sinpi(x: Expr<'_>) -> Expr<'_> {
    (Angle::half_turns(x).sine() + 0.0).flip_by(x)
}

pub fn cospi(x: Expr<'_>) -> Expr<'_> {
    Angle::half_turns(x).cosine() + 0.0
}
