//! Conversions with rounding and saturation.

use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};

use super::call::{Call, Outcome, Refusal};
use super::float::power_of_two;
use super::{Expr, integer};

/// The width of a result of floats, or of integers.
fn result_width(call: Call<'_>, float: bool) -> Result<u32, Refusal> {
    call.result.bits().filter(|_| call.result.scalar().is_float() == float).ok_or(Refusal::Types)
}

/// Saturation and directed rounding count on an integer's range lying within a float's.
fn refuse_wide(is_needed: bool, bits: u32) -> Result<(), Refusal> {
    if is_needed && bits > 64 {
        Err(Refusal::Feature(format!("{bits} bits, with saturation or rounding,")))
    } else {
        Ok(())
    }
}

pub fn float_to_int(call: Call<'_>, signed: bool) -> Outcome<'_> {
    let bits = result_width(call, false)?;
    refuse_wide(call.builtin.saturate, bits)?;
    call.real(|x| {
        let whole = match call.builtin.rounding {
            None | Some(RTZ) => x,
            Some(mode) => x.round_to(mode),
        };
        if call.builtin.saturate {
            truncate_saturating(whole, bits, signed)
        } else {
            whole.with_sign(signed).to_int(bits).freeze()
        }
    })
}

/// The integer that is nearest to a float's whole part; 0 for a NaN.
fn truncate_saturating(x: Expr<'_>, bits: u32, signed: bool) -> Expr<'_> {
    let value_bits = bits - u32::from(signed);
    let end = power_of_two(value_bits.into());
    let above_start = x.constant(if signed { -end } else { 0.0 }).max(x);
    let fitted = if i64::from(value_bits) <= x.mantissa_bits() {
        above_start.min(end - 1.0).with_sign(signed || bits < 32).to_int(bits.max(32)).to_int(bits)
    } else {
        let largest = (u64::MAX >> (64 - value_bits)) as i64;
        above_start.with_sign(signed).to_int(bits).unless(x.ge(end), largest)
    };
    if signed { fitted.unless(x.is_nan(), 0) } else { fitted }
}

pub fn int_to_float(call: Call<'_>, signed: bool) -> Outcome<'_> {
    let (bits, [x]) = (result_width(call, true)?, call.expect(false, 0..1)?.take()?);
    refuse_wide(call.builtin.rounding.is_some_and(|mode| mode != RTE), x.width())?;
    call.signed(|[x]| match call.builtin.rounding {
        None | Some(RTE) => x.with_sign(signed).to_float(bits),
        Some(mode) => directed(x.with_sign(signed), bits, mode),
    })
}

/// An integer as a float, by dropping the bits that do not fit and stepping outwards if need be.
fn directed(x: Expr<'_>, bits: u32, mode: FPRoundingMode) -> Expr<'_> {
    let x = x.to_int(x.width().max(32));
    let (negative, size) = (x.lt(0), if x.signed { x.abs().unsigned() } else { x });
    let precision = x.to_float(bits).mantissa_bits();
    let capped = if bits == 16 { size.min(65504) } else { size };
    let dropped = (integer::highest_bit(capped) - precision).with_sign(true).max(0);
    let kept = capped >> dropped << dropped;
    let outwards = match mode {
        RTP => !negative,
        RTN => negative,
        RTZ | RTE => x.body.bool(false),
    };
    let rounded = (kept.to_float(bits).bits() + (kept.ne(size) & outwards).to_int(bits)).as_float();
    rounded.unless(negative, -rounded)
}

/// `signs` are those of the operand and of the result; a change of sign always saturates.
pub fn int_to_int(call: Call<'_>, [from, to]: [bool; 2]) -> Outcome<'_> {
    let bits = result_width(call, false)?;
    call.signed(|[x]| {
        if call.builtin.saturate || from != to {
            saturate(x.with_sign(from), bits, to)
        } else {
            x.with_sign(from).to_int(bits)
        }
    })
}

/// The nearest integer of this width and sign.
pub fn saturate(x: Expr<'_>, bits: u32, signed: bool) -> Expr<'_> {
    let (has, keeps) = (x.width() - u32::from(x.signed), bits - u32::from(signed));
    let mut fitted = x;
    if keeps < has {
        let largest = (x.constant(1) << i64::from(keeps)) - 1;
        fitted = fitted.min(largest);
        fitted = if x.signed && signed { fitted.max(!largest) } else { fitted };
    }
    if x.signed && !signed { fitted.max(0) } else { fitted }.to_int(bits).with_sign(signed)
}

pub fn float_to_float(call: Call<'_>) -> Outcome<'_> {
    let (bits, mode) = (result_width(call, true)?, call.builtin.rounding.unwrap_or(RTE));
    call.floats(|[x]| if bits < x.width() { narrow(x, bits, mode) } else { x })
}

/// A float as a narrower one.
pub fn narrow(x: Expr<'_>, bits: u32, mode: FPRoundingMode) -> Expr<'_> {
    if x.width() == 64 && bits == 16 {
        // Few CPUs have this conversion. A float that is rounded to odd rounds as `x` would.
        let cut = narrow(x, 32, RTZ);
        return narrow((cut.bits() | cut.to(x.ty()).ne(x).to_int(32)).as_float(), 16, mode);
    }
    let nearest = x.to_float(bits);
    let (back, code) = (nearest.to(x.ty()), nearest.bits());
    let upwards = x.is_sign_negative().select(code.constant(-1), 1);
    match mode {
        RTE => code,
        RTZ => code.unless(back.abs().gt(x.abs()), code - 1),
        RTP => code.unless(back.lt(x), code + upwards),
        RTN => code.unless(back.gt(x), code - upwards),
    }
    .as_float()
}

/// An integer that stands for a float in [0, 1], or in [-1, 1] if it is signed.
#[derive(Clone, Copy)]
pub struct Normalized {
    pub bits: u32,
    pub signed: bool,
}

impl Normalized {
    pub const fn signed(bits: u32) -> Self {
        Self { bits, signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false }
    }

    fn one(self) -> f64 {
        power_of_two((self.bits - u32::from(self.signed)).into()) - 1.0
    }

    pub fn encode(self, x: Expr<'_>) -> Expr<'_> {
        self.encode_wide(x).to_int(self.bits)
    }

    /// The code as an `i32`.
    pub fn encode_wide(self, x: Expr<'_>) -> Expr<'_> {
        let fitted = if self.signed {
            x.clamp(-1.0, 1.0).unless(x.is_nan(), 0.0)
        } else {
            x.constant(0.0).max(x).min(1.0)
        };
        (fitted * self.one()).rint().to_int(32)
    }

    /// OpenCL's rule, which scales first and so can give the lowest integer.
    pub fn encode_saturating(self, x: Expr<'_>) -> Expr<'_> {
        if self.signed {
            truncate_saturating((x * self.one()).rint(), self.bits, true)
        } else {
            self.encode(x)
        }
    }

    pub fn decode(self, code: Expr<'_>) -> Expr<'_> {
        let x = code.with_sign(self.signed).to_int(32).with_sign(true).to_float(32);
        let scaled = x * (1.0 / self.one());
        if self.signed { scaled.max(-1.0) } else { scaled }
    }
}
