//! Roots.

use super::{Avx512, Expr, power_of_two};

pub fn rsqrt(x: Expr<'_>) -> Expr<'_> {
    if !x.body.features.has_avx512() {
        return 1.0 / x.sqrt();
    }
    // Each of Newton's steps doubles the right bits. For zero and infinity, whose estimates are
    // exact, the error is a NaN that the minimum drops.
    (0..x.by_precision(1, 2)).fold(Avx512::InverseRoot.apply([x]), |estimate, _| {
        let error = x.constant(1.0).min((x * estimate).mad(-estimate, 1.0));
        (estimate * 0.5).mad(error, estimate)
    })
}

pub fn cbrt(x: Expr<'_>) -> Expr<'_> {
    let tiny = x.abs().lt(power_of_two(-60));
    let size = x.abs().unless(tiny, x.abs() * power_of_two(54));
    // A third of the bits, with the bias restored, is within 3.2% of the root.
    let below = i64::from(x.width()) - 32;
    let restore = (x.bias() as f64 * 2.0 / 3.0 - 0.0331) * power_of_two(x.mantissa_bits() - below);
    let third = (size.bits() >> below).to_int(32).unsigned() / 3 + restore as i64;
    let mut root = (third.to_int(x.width()) << below).as_float();
    // Halley's steps triple the right bits, and Newton's last one rounds little.
    for _ in 0..x.by_precision(1, 2) {
        let ratio = root * root * (root / size);
        root = root * ((ratio + 2.0) / ratio.mad(2.0, 1.0));
    }
    root = (size / (root * root) - root).mad(1.0 / 3.0, root);
    root.unless(tiny, root * power_of_two(-18)).copysign(x).unless(x.eq(0.0) | x.is_infinite(), x)
}

pub fn hypot([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    // The normal powers of two nearest to the larger and to its reciprocal.
    let exponent = x.constant(f64::INFINITY).bits();
    let larger = (x.abs().max(y.abs()).bits() & exponent).as_float();
    let unit = larger.clamp(x.smallest_normal(), power_of_two(x.bias() - 1));
    let inverse = (x.constant(power_of_two(x.bias())).bits() - unit.bits()).as_float();
    let (a, b) = (x * inverse, y * inverse);
    (a.mad(a, b * b).sqrt() * unit).unless(x.is_infinite() | y.is_infinite(), f64::INFINITY)
}
