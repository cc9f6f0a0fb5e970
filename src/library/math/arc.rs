//! The inverse trigonometric functions.

use std::f64::consts::{FRAC_PI_2, PI};

use super::Expr;
use super::coefficients::{ASIN, ATAN};

/// `quarters` right angles less an angle. Rounding π/2 alone would cost most of an ULP, so what that
/// rounding drops is added to the smaller term first.
fn less(quarters: f64, angle: Expr<'_>) -> Expr<'_> {
    let dropped =
        angle.by_precision(FRAC_PI_2 - f64::from(FRAC_PI_2 as f32), 6.123_233_995_736_766e-17);
    quarters * FRAC_PI_2 - (angle - quarters * dropped)
}

/// Whether |x| exceeds ½, and then half of acos |x|, or else asin |x|.
fn arc(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let size = x.abs();
    let far = size.gt(0.5);
    let square = far.select(size.mad(-0.5, 0.5), x * x);
    (far, ASIN.odd(far.select(square.sqrt(), size), square))
}

pub fn asin(x: Expr<'_>) -> Expr<'_> {
    let (far, angle) = arc(x);
    angle.unless(far, less(1.0, angle * 2.0)).copysign(x)
}

pub fn acos(x: Expr<'_>) -> Expr<'_> {
    let (far, angle) = arc(x);
    let from_end = x.lt(0.0).select(less(2.0, angle * 2.0), angle * 2.0);
    far.select(from_end, less(1.0, angle.copysign(x)))
}

/// The arc tangent of a ratio from 0 to 1.
fn shallow(ratio: Expr<'_>) -> Expr<'_> {
    ATAN.odd(ratio, ratio * ratio)
}

pub fn atan(x: Expr<'_>) -> Expr<'_> {
    let (size, steep) = (x.abs(), x.abs().gt(1.0));
    let angle = shallow(size.unless(steep, 1.0 / size));
    angle.unless(steep, less(1.0, angle)).copysign(x)
}

pub fn atan2([y, x]: [Expr<'_>; 2]) -> Expr<'_> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.gt(run);
    let angle = shallow(steep.select(run, rise) / steep.select(rise, run));
    // Two zeros or two infinities have no ratio.
    let angle = angle.unless(rise.eq(run), rise.unless(rise.gt(0.0), PI / 4.0));
    // Each angle is rounded once, from the nearest axis, so that those on an axis are exact.
    let from_x_axis = angle.unless(x.is_sign_negative(), less(2.0, angle));
    steep.select(less(1.0, angle.flip_by(x)), from_x_axis).copysign(y)
}
