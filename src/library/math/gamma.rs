//! The gamma function and its logarithm. Where the argument is not positive and finite, the C library
//! computes them.

use std::f64::consts::TAU;

use super::coefficients::{LGAMMA, STIRLING};
use super::{Expr, exp, log, powr};
use crate::library::call::promote;
use crate::library::libm::{self, LibmFunction};

/// Stirling's series serves from here on.
const LARGE: i32 = 8;

/// `Γ(x) = e^logarithm · product` for a small `x`, or that with a division where `divides` holds.
struct Reduced<'a> {
    logarithm: Expr<'a>,
    product: Expr<'a>,
    divides: Expr<'a>,
}

/// Moves `x` into [1.25, 2.25) by `Γ(x + 1) = x Γ(x)`. Both zeros of the logarithm keep their precision.
fn reduce(x: Expr<'_>) -> Reduced<'_> {
    let steps = (x - 1.25).floor().unless(x.lt(0.25), -2.0);
    let f = x - (steps + 2.0);
    let factor = |step: i32| (x - f64::from(step)).unless(steps.lt(f64::from(step)), 1.0);
    let falling = (2..LARGE - 1).fold(factor(1), |product, step| product * factor(step));
    let (rising, divides) = (x.unless(x.lt(0.25), x.mad(x, x)), steps.lt(0.0));
    Reduced { logarithm: f * LGAMMA.at(f), product: divides.select(rising, falling), divides }
}

/// What Stirling's formula lacks of the logarithm.
fn stirling_rest(x: Expr<'_>) -> Expr<'_> {
    let inverse = 1.0 / x;
    inverse * STIRLING.at(inverse * inverse)
}

fn is_unusual(x: Expr<'_>) -> Expr<'_> {
    !(x.gt(0.0) & x.is_finite())
}

pub fn tgamma(x: Expr<'_>) -> Expr<'_> {
    let is_large = x.ge(f64::from(LARGE));
    let Reduced { logarithm, product, divides } = reduce(x.min(f64::from(LARGE)));
    let large = x.clamp(f64::from(LARGE), x.by_precision(36.0, 172.0));
    let factor = exp(is_large.select(stirling_rest(large), logarithm));
    // The whole power would overflow before the result does.
    let root = powr([large, large.mad(0.5, -0.25)]);
    let far = root * (root * exp(-large) * (factor * TAU.sqrt()));
    let usual = is_large.select(far, divides.select(factor / product, factor * product));
    x.body.rarely(is_unusual(x), usual, || libm::call(LibmFunction::Tgamma, [x]))
}

/// The logarithm of |Γ(x)|, and the sign of Γ(x), which is 0 at its poles.
pub fn lgamma([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    let (x, ir) = (promote(x), &x.body.ir);
    // A variable that is made in a branch would be one of variable length.
    let here = ir.block();
    if here != here.function().entry_block() {
        ir.at_start(here.function());
    }
    let cell = x.with(ir.alloca(ir.context.int(32)));
    ir.at_end(here);
    let is_large = x.ge(f64::from(LARGE));
    let Reduced { logarithm, product, divides } = reduce(x.min(f64::from(LARGE)));
    let log = log(is_large.select(x, product));
    let far = (x - 0.5).mad(log - 1.0, stirling_rest(x) + (TAU.ln() - 1.0) / 2.0);
    // Adding zero makes the result at 1 and 2 a positive zero.
    let near = logarithm + log.unless(divides, 0.0 - log) + 0.0;
    let usual = x.body.vector(&[is_large.select(far, near), x.constant(1.0)]);
    let both = x.body.rarely(is_unusual(x), usual, || {
        let [logarithm, sign] = libm::lgamma(x, cell);
        x.body.vector(&[logarithm, sign.to(x.ty())])
    });
    [both.at(0), both.at(1).to_int(32)]
}
