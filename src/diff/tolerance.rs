//! When two numbers count as the same.

use crate::Scalar;
use crate::model::number::{Float, sign_extend};

/// How far two floats may be apart; meeting one bound is enough. By default they must be equal.
///
/// Any NaN matches any NaN, 0 matches -0, and an infinity matches only itself. Integers must be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// In steps from one float to the next.
    pub ulp: u64,
    /// As a plain distance.
    pub absolute: f64,
    /// As a share of the larger magnitude.
    pub relative: f64,
}

/// Two numbers that do not match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// Their place: `index 3` among numbers of one type, and otherwise `byte 12`.
    pub place: String,
    /// Both, in decimal.
    pub values: [String; 2],
}

impl Tolerance {
    /// Compares two arrays of one type of number, as far as the shorter one goes.
    pub fn first_mismatch(&self, ty: Scalar, arrays: [&[u8]; 2]) -> Option<Mismatch> {
        let [first, second] = arrays.map(|bytes| bytes.chunks_exact(byte_count(ty)).map(read));
        let mut pairs = first.zip(second).enumerate();
        let (index, (a, b)) = pairs.find(|&(_, (a, b))| !self.accepts(ty, [a, b]))?;
        Some(Mismatch {
            place: format!("index {index}"),
            values: [a, b].map(|bits| spell(ty, bits)),
        })
    }

    pub(super) fn accepts(&self, ty: Scalar, bits: [u64; 2]) -> bool {
        let Scalar::Float(width @ (16 | 32 | 64)) = ty else { return bits[0] == bits[1] };
        let [a, b] = bits.map(|bits| Float::new(width, None).decode(bits));
        if !a.is_finite() || !b.is_finite() {
            return a == b || a.is_nan() && b.is_nan();
        }
        let sign = 1 << (width - 1);
        let rank = |bits: u64| i128::from(bits & !sign) * if bits & sign == 0 { 1 } else { -1 };
        rank(bits[0]).abs_diff(rank(bits[1])) <= self.ulp.into()
            || (a - b).abs() <= self.absolute.max(self.relative * a.abs().max(b.abs()))
    }
}

/// A wider integer is taken 64 bits at a time.
pub(super) fn byte_count(ty: Scalar) -> usize {
    ty.bits().div_ceil(8).clamp(1, 8) as usize
}

pub(super) fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// The bits of the nearest number of that type. An integer wraps.
pub(super) fn nearest(ty: Scalar, value: f64) -> u64 {
    match ty {
        Scalar::Float(width) => Float::new(width, None).encode(value),
        Scalar::Unsigned(1) => (value != 0.0).into(),
        _ => value.round() as i128 as u64,
    }
}

pub(super) fn spell(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::Float(64) => format!("{:?}", f64::from_bits(bits)),
        Scalar::Float(width @ (16 | 32)) => {
            format!("{:?}", Float::new(width, None).decode(bits) as f32)
        }
        Scalar::Signed(width @ 1..=64) => sign_extend(bits, width).to_string(),
        _ => bits.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bound_holds_up_to_its_edge() {
        let accepts = |tolerance: Tolerance, a: f32, b: f32| {
            tolerance.accepts(Scalar::Float(32), [a, b].map(|it| it.to_bits().into()))
        };
        let exact = Tolerance::default();
        assert!(accepts(exact, f32::NAN, -f32::NAN) && accepts(exact, 0.0, -0.0));
        assert!(!accepts(exact, 1.0, 1_f32.next_up()) && !accepts(exact, f32::NAN, 1.0));

        let (two, tiny) = (Tolerance { ulp: 2, ..exact }, 0_f32.next_up());
        assert!(accepts(two, tiny, -tiny) && !accepts(two, tiny.next_up(), -tiny));
        assert!(!accepts(two, f32::MAX, f32::INFINITY));

        let (near, alike) =
            (Tolerance { absolute: 0.5, ..exact }, Tolerance { relative: 0.5, ..exact });
        assert!(accepts(near, 8.0, 8.5) && !accepts(near, 8.0, 8.75));
        assert!(accepts(alike, 8.0, 16.0) && !accepts(alike, 8.0, 17.0));
        assert!(!near.accepts(Scalar::Signed(32), [0, 1]));
    }
}
