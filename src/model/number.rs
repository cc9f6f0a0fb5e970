//! Converts between numbers and the bits of scalar constants.

use half::{bf16, f16};

/// The low `width` bits of `bits`, for a width of 1 to 64.
pub(crate) fn truncate(bits: u64, width: u32) -> u64 {
    bits & (u64::MAX >> (64 - width))
}

pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The formats that a float type can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    Half,
    Brain,
    Single,
    Double,
}

impl Float {
    pub fn new(width: u32, encoding: Option<spirv::FPEncoding>) -> Self {
        match (width, encoding) {
            (_, Some(_)) => Self::Brain,
            (16, None) => Self::Half,
            (32, None) => Self::Single,
            _ => Self::Double,
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Brain => bf16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// Rounds to nearest, with ties to even.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::Brain => bf16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    pub fn encode_integer(self, value: i128) -> u64 {
        if self == Self::Double {
            return self.encode(value as f64);
        }
        // The way goes through a double, which must not round. So the low 11 bits become one sticky bit:
        // a value just above a tie of the narrower format then stays above it.
        let magnitude = value.unsigned_abs();
        let sticky = if magnitude >> 53 == 0 {
            magnitude
        } else {
            (magnitude | ((magnitude & 0x7ff) + 0x7ff)) & !0x7ff
        };
        self.encode(sticky as f64 * value.signum() as f64)
    }
}

/// Narrows to `f32`, setting the last bit if the result is inexact.
///
/// Rounding that to 16 bits gives the same as rounding `value` directly. The `half` crate rounds to
/// nearest twice, which turns a value just above a tie into the tie, and so rounds it down.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

#[cfg(test)]
mod tests {
    use super::Float;

    #[test]
    fn a_value_just_above_a_tie_rounds_up() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(Float::Half.encode(tie), 0x3c00);
        assert_eq!(Float::Half.encode(tie + 2f64.powi(-50)), 0x3c01);
        assert_eq!(Float::Half.encode(1e300), 0x7c00);
        for value in
            [(1i128 << 60) + (1 << 36), (1 << 60) + (1 << 36) + 1, -(1 << 63), u64::MAX.into(), 0]
        {
            assert_eq!(Float::Single.encode_integer(value), u64::from((value as f32).to_bits()));
        }
    }
}
