//! What can be computed of floats exactly: their fields, classes and roundings.

use spirv::FPRoundingMode;

use super::call::promote;
use super::expr::Operand;
use super::{Expr, convert, libm};

/// 2ⁿ, for a double's normal exponents.
pub const fn power_of_two(n: i64) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}

impl<'a> Expr<'a> {
    /// How many bits of a float's significand are stored.
    pub fn mantissa_bits(self) -> i64 {
        if self.width() == 16 { 10 } else { self.by_precision(23, 52) }
    }

    /// What is added to a float's exponent, which is also the largest one.
    pub fn bias(self) -> i64 {
        if self.width() == 16 { 15 } else { self.by_precision(127, 1023) }
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The choice for this float or double.
    pub fn by_precision<T>(self, single: T, double: T) -> T {
        if self.width() == 64 { double } else { single }
    }

    pub fn is_nan(self) -> Self {
        self.ne(self)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().eq(f64::INFINITY)
    }

    pub fn is_finite(self) -> Self {
        self.abs().lt(f64::INFINITY)
    }

    pub fn is_sign_negative(self) -> Self {
        self.bits().with_sign(true).lt(0)
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.apply("llvm.copysign", [sign])
    }

    /// Negates this where the top bit of `sign`, a float or an integer, is set.
    pub fn flip_by(self, sign: Self) -> Self {
        (self.bits() ^ (sign.bits() & self.constant(-0.0).bits())).as_float()
    }

    pub fn sqrt(self) -> Self {
        self.apply("llvm.sqrt", [])
    }

    /// `self * factor + term`, fused if the CPU can.
    pub fn mad(self, factor: impl Operand<'a>, term: impl Operand<'a>) -> Self {
        let (factor, term) = (factor.like(self), term.like(self));
        if self.body.features.has_fma {
            self.apply("llvm.fma", [factor, term])
        } else {
            self * factor + term
        }
    }

    /// `self * factor` and its rounding error, which is exact or nearly so.
    pub fn two_product(self, factor: Self) -> (Self, Self) {
        let product = self * factor;
        if self.body.features.has_fma {
            return (product, self.mad(factor, -product));
        }
        // Dekker's product. Splitting with a mask cannot overflow.
        let split = |x: Self| {
            let high = (x.bits() & (-1_i64 << x.by_precision(12, 27))).as_float();
            (high, x - high)
        };
        let ((a, b), (c, d)) = (split(self), split(factor));
        (product, a * c - product + a * d + b * c + b * d)
    }

    /// The smaller, or the one that is no NaN.
    pub fn fmin(self, other: Self) -> Self {
        self.min(other).unless(self.is_nan(), other)
    }

    /// The larger, or the one that is no NaN.
    pub fn fmax(self, other: Self) -> Self {
        self.max(other).unless(self.is_nan(), other)
    }

    /// Rounds a float or a double to a whole number.
    pub fn round_to(self, mode: FPRoundingMode) -> Self {
        use FPRoundingMode::*;
        if self.body.features.has_rounding {
            let intrinsic = match mode {
                RTE => "llvm.roundeven",
                RTZ => "llvm.trunc",
                RTP => "llvm.ceil",
                RTN => "llvm.floor",
            };
            return self.apply(intrinsic, []);
        }
        // LLVM would call the C library for each lane. From 2^mantissa up, all floats are whole.
        let (size, whole) = (self.abs(), power_of_two(self.mantissa_bits()));
        let nearest = size.unless(size.lt(whole), size + whole - whole);
        let signed = nearest.copysign(self);
        let rounded = match mode {
            RTE => nearest,
            RTZ => nearest.unless(nearest.gt(size), nearest - 1.0),
            RTP => signed.unless(signed.lt(self), signed + 1.0),
            RTN => signed.unless(signed.gt(self), signed - 1.0),
        };
        rounded.copysign(self)
    }

    pub fn rint(self) -> Self {
        self.round_to(FPRoundingMode::RTE)
    }

    pub fn trunc(self) -> Self {
        self.round_to(FPRoundingMode::RTZ)
    }

    pub fn ceil(self) -> Self {
        self.round_to(FPRoundingMode::RTP)
    }

    pub fn floor(self) -> Self {
        self.round_to(FPRoundingMode::RTN)
    }

    /// Rounds halves away from zero.
    pub fn round(self) -> Self {
        let under_half = 0.5 - power_of_two(-2 - self.mantissa_bits());
        (self + self.constant(under_half).copysign(self)).trunc()
    }

    /// A float made normal, and the power of two that this took, as an integer of its width.
    pub fn normalized(self) -> (Self, Self) {
        let (tiny, shift) = (self.abs().lt(self.smallest_normal()), self.mantissa_bits() + 1);
        (self.unless(tiny, self * power_of_two(shift)), tiny.select(self.bits().constant(shift), 0))
    }
}

/// The fraction in [½, 1) and the exponent.
pub fn frexp([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    let x = promote(x);
    let (normal, shift) = x.normalized();
    let exponent = (normal.abs().bits() >> x.mantissa_bits()) - (x.bias() - 1);
    let fraction = (normal.bits() - (exponent << x.mantissa_bits())).as_float();
    let special = x.eq(0.0) | !x.is_finite();
    [fraction.unless(special, x), (exponent - shift).unless(special, 0).to_int(32)]
}

/// `x 2ⁿ`, rounded once.
pub fn ldexp<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let ([fraction, exponent], bias) = (frexp([x]), x.bias());
    let n = n.to_int(n.width().max(32)).clamp(-4 * bias, 4 * bias).to_int(32);
    let total = (exponent + n).clamp(-bias - x.mantissa_bits() - 2, bias + 2).to_int(x.width());
    let power = |n: Expr<'a>| ((n + bias) << x.mantissa_bits()).as_float();
    fraction * power(total >> 1) * power(total - (total >> 1))
}

pub fn ilogb(x: Expr<'_>) -> Expr<'_> {
    let exponent = frexp([x])[1] - 1;
    exponent.unless(x.eq(0.0), i64::from(i32::MIN)).unless(!x.is_finite(), i64::from(i32::MAX))
}

pub fn logb(x: Expr<'_>) -> Expr<'_> {
    ilogb(x).to(x.ty()).unless(x.eq(0.0), f64::NEG_INFINITY).unless(!x.is_finite(), x.abs())
}

/// The fraction and the whole part, both with the sign of `x`.
pub fn modf([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    let x = promote(x);
    let whole = x.trunc();
    [(x - whole).unless(x.is_infinite(), 0.0).copysign(x), whole]
}

/// The fraction in [0, 1) and the floor.
pub fn fract([x]: [Expr<'_>; 1]) -> [Expr<'_>; 2] {
    let under_one = 1.0 - power_of_two(-1 - x.mantissa_bits());
    let x = promote(x);
    let floor = x.floor();
    let zero = x.constant(0.0).copysign(x);
    [(x - floor).min(under_one).unless(x.is_infinite() | x.eq(0.0), zero), floor]
}

pub fn nextafter([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let outwards = x.lt(y) ^ x.is_sign_negative();
    let next = outwards.select(x.bits() + 1, x.bits() - 1).as_float();
    let smallest = x.bits().constant(1).as_float().copysign(y);
    next.unless(x.eq(0.0), smallest).unless(x.eq(y), y).unless(x.is_nan() | y.is_nan(), f64::NAN)
}

/// A quiet NaN that carries an integer of its width.
pub fn nan([code]: [Expr<'_>; 1]) -> Expr<'_> {
    let code = code.to_int(code.width().next_power_of_two().clamp(16, 64));
    (code | code.as_float().constant(f64::NAN).bits()).as_float().abs()
}

/// The remainder with the sign of the dividend.
pub fn truncated_remainder([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let general = || libm::call(libm::LibmFunction::Fmod, [x, y]);
    if !x.body.features.has_fma {
        return general();
    }
    // A small quotient is right or one too large, and either way the remainder is exact.
    let (dividend, divisor) = (x.abs(), y.abs());
    let quotient = (dividend / divisor).floor();
    let rest = (-quotient).mad(divisor, dividend);
    let small = quotient.lt(power_of_two(x.mantissa_bits())) & y.is_finite();
    x.body.rarely(!small, rest.unless(rest.lt(0.0), rest + divisor).copysign(x), general)
}

/// The remainder of the quotient that is rounded to the nearest integer, or to the even one.
pub fn nearest_remainder([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let general = || libm::call(libm::LibmFunction::Remainder, [x, y]);
    if !x.body.features.has_fma {
        return general();
    }
    // A small quotient is exact if it lies halfway. Near there it may be off by one, and the rest is exact still.
    let (dividend, divisor) = (x.abs(), y.abs());
    let quotient = (dividend / divisor).rint();
    let rest = (-quotient).mad(divisor, dividend);
    let rest = rest.unless((rest.abs() * 2.0).gt(divisor), rest - divisor.copysign(rest));
    let small = quotient.lt(power_of_two(x.mantissa_bits() - 1)) & y.is_finite();
    x.body.rarely(!small, rest.flip_by(x), general)
}

/// That remainder, and the low seven bits of the quotient, of which C promises only three.
pub fn remquo(operands: [Expr<'_>; 2]) -> [Expr<'_>; 2] {
    let [x, y] = operands.map(promote);
    let divisor = y.abs();
    let reduced = truncated_remainder([x.abs(), divisor * 128.0]);
    let rest = nearest_remainder([reduced, divisor]);
    let quotient = (reduced / divisor - rest / divisor).rint();
    let low = quotient.unless(quotient.is_nan(), 0.0).to_int(32) & 127;
    [rest.flip_by(x), low.unless(x.is_sign_negative() ^ y.is_sign_negative(), -low)]
}

/// The remainder with the sign of the divisor.
pub fn modulo([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let rest = truncated_remainder([x, y]);
    rest.unless(rest.ne(0.0) & (x.is_sign_negative() ^ y.is_sign_negative()), rest + y).copysign(y)
}

pub fn sign(x: Expr<'_>) -> Expr<'_> {
    x.constant(1.0).copysign(x).unless(x.eq(0.0), x).unless(x.is_nan(), 0.0)
}

pub fn step([edge, x]: [Expr<'_>; 2]) -> Expr<'_> {
    x.constant(1.0).unless(x.lt(edge), 0.0)
}

pub fn smoothstep([from, to, x]: [Expr<'_>; 3]) -> Expr<'_> {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * t.mad(-2.0, 3.0)
}

/// `x y + z`, rounded once on every CPU.
pub fn fma(operands: [Expr<'_>; 3]) -> Expr<'_> {
    let [x, y, z] = operands;
    if x.width() == 16 {
        let [x, y, z] = operands.map(|each| each.to_float(64));
        return convert::narrow(x * y + z, 16, FPRoundingMode::RTE);
    }
    if x.width() == 64 || x.body.features.has_fma {
        return x.apply("llvm.fma", [y, z]);
    }
    // The product is exact in a double. A sum rounded to odd there rounds rightly once more.
    let (product, term) = (x.to_float(64) * y.to_float(64), z.to_float(64));
    let sum = product + term;
    let from_term = sum - product;
    let error = (product - (sum - from_term)) + (term - from_term);
    let overshot = error.is_sign_negative() ^ sum.is_sign_negative();
    let odd = ((sum.bits() - overshot.to_int(64)) | 1).as_float();
    sum.unless(error.abs().gt(0.0), odd).to_float(32)
}

/// The operand whose magnitude `beats` the other's, or else `tie`.
pub fn by_magnitude<'a>(
    [x, y]: [Expr<'a>; 2],
    beats: fn(Expr<'a>, Expr<'a>) -> Expr<'a>,
    tie: Expr<'a>,
) -> Expr<'a> {
    tie.unless(beats(x.abs(), y.abs()), x).unless(beats(y.abs(), x.abs()), y)
}
