//! Elementary functions of a float or a double, within OpenCL's limits on their whole domain.
//!
//! Each is a reduction of the argument, a polynomial, and selects for the special cases, so that it
//! widens to any number of lanes. None reads a table, as that would be a gather.

mod arc;
mod coefficients;
mod erf;
mod exp;
mod gamma;
mod log;
mod pow;
pub mod relaxed;
mod root;
mod trig;

pub use arc::{acos, asin, atan, atan2};
pub use erf::{erf, erfc};
pub use exp::{cosh, exp, exp2, exp10, expm1, sinh, tanh};
pub use gamma::{lgamma, tgamma};
pub use log::{acosh, asinh, atanh, log, log1p, log2, log10};
pub use pow::{pow, pown, powr, rootn};
pub use root::{cbrt, hypot, rsqrt};
pub use trig::{cos, cospi, sin, sincos, sinpi, tan};

use super::float::power_of_two;
use super::{Avx512, Expr};

/// Constants for each precision, as their bits.
pub struct Table {
    single: &'static [u32],
    double: &'static [u64],
}

impl Table {
    /// The constants for the precision of `x`.
    fn values(&self, x: Expr<'_>) -> Vec<f64> {
        x.by_precision(
            self.single.iter().map(|&bits| f32::from_bits(bits).into()).collect(),
            self.double.iter().map(|&bits| f64::from_bits(bits)).collect(),
        )
    }

    /// The polynomial with these coefficients.
    fn at<'a>(&self, x: Expr<'a>) -> Expr<'a> {
        let horner = |terms: Vec<&f64>, x: Expr<'a>| {
            let terms = terms.into_iter().rev().map(|&term| x.constant(term));
            terms.reduce(|sum, term| sum.mad(x, term)).expect("a polynomial has a term")
        };
        let terms = self.values(x);
        if terms.len() < 8 {
            return horner(terms.iter().collect(), x);
        }
        // Two chains halve the latency. The first term goes in last, for the least rounding error.
        let square = x * x;
        let [odd, even] =
            [1, 2].map(|from| horner(terms[from..].iter().step_by(2).collect(), square));
        even.mad(x, odd).mad(x, terms[0])
    }

    /// `x + x³ P(x²)`, given the square.
    fn odd<'a>(&self, x: Expr<'a>, square: Expr<'a>) -> Expr<'a> {
        (x * square).mad(self.at(square), x)
    }

    /// `x - n c`, where these are the parts of `c / scale`.
    fn subtract<'a>(&self, x: Expr<'a>, n: Expr<'a>, scale: f64) -> Expr<'a> {
        self.values(x).into_iter().fold(x, |rest, part| n.mad(-part * scale, rest))
    }
}

/// A power of two that rounds to zero, even with a factor of 2.
fn vanishing(x: Expr<'_>) -> f64 {
    -(x.bias() + x.mantissa_bits() + 1) as f64
}

/// A small whole number, both as a float and in the low bits of an integer.
#[derive(Clone, Copy)]
struct Whole<'a> {
    value: Expr<'a>,
    /// The number plus twice the exponent's bias, under bits that are to be shifted out.
    bits: Expr<'a>,
}

impl<'a> Whole<'a> {
    /// The one nearest to `x * factor`. Adding a large constant rounds away the fraction.
    fn nearest(x: Expr<'a>, factor: f64) -> Self {
        let shifter = 1.5 * power_of_two(x.mantissa_bits()) + 2.0 * x.bias() as f64;
        let shifted = x.mad(factor, shifter);
        Self { value: shifted - shifter, bits: shifted.bits().unsigned() }
    }

    /// 2 to the power of this number plus `offset`, which must be a normal float.
    fn power(self, offset: i64) -> Expr<'a> {
        ((self.bits + (offset - self.value.bias())) << self.value.mantissa_bits()).as_float()
    }

    /// `x 2ⁿ`, which overflows and underflows as it should.
    fn scale(self, x: Expr<'a>) -> Expr<'a> {
        // A product that underflows takes some CPUs a hundred cycles, even to give zero.
        let x = x.unless(self.value.lt(vanishing(x)), 0.0);
        if x.body.features.has_avx512() {
            return Avx512::Scale.apply([x, self.value]);
        }
        let first = (self.bits >> 1) << x.mantissa_bits();
        let second = (self.bits << x.mantissa_bits()) - first;
        x * first.as_float() * second.as_float()
    }

    /// An integer whose top bit is the one at `place` of this number plus `offset`.
    fn bit_at_top(self, offset: i64, place: u32) -> Expr<'a> {
        let number = self.bits + (offset - 2 * self.value.bias());
        (number << i64::from(number.width() - 1 - place)).with_sign(true)
    }
}
