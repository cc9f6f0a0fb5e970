//! Numbers and their types, as text and as bytes.

use anyhow::{Context, Result, ensure};
use half::f16;
use npyz::{DType, TypeChar, TypeStr};
use spirl::Scalar;

use crate::arguments::values;

/// Reads `i8` to `u64`, `f16`, `f32` or `f64`.
pub fn parse_type(name: &str) -> Option<Scalar> {
    let integers =
        [8, 16, 32, 64].into_iter().flat_map(|bits| [Scalar::Signed(bits), Scalar::Unsigned(bits)]);
    integers
        .chain([16, 32, 64].map(Scalar::Float))
        .find(|ty| ty.to_string().eq_ignore_ascii_case(name))
}

pub fn dtype(scalar: Scalar) -> DType {
    let letter = match scalar {
        Scalar::Float(_) => 'f',
        Scalar::Unsigned(_) => 'u',
        _ => 'i',
    };
    let name = format!("<{letter}{}", scalar.bytes());
    DType::Plain(name.parse().expect("NumPy has every scalar type"))
}

/// The type of an array's numbers. A complex number is two floats, and a bool is a byte.
pub fn scalar(dtype: &DType) -> Option<Scalar> {
    let DType::Plain(ty) = dtype else { return None };
    let bits = u32::try_from(ty.size_field()).ok()?.checked_mul(8)?;
    match ty.type_char() {
        TypeChar::Int | TypeChar::Bool => Some(Scalar::Signed(bits)),
        TypeChar::Uint => Some(Scalar::Unsigned(bits)),
        TypeChar::Float => Some(Scalar::Float(bits)),
        TypeChar::Complex => Some(Scalar::Float(bits / 2)),
        _ => None,
    }
}

/// The type of the numbers in a plain part of an element. Text counts as bytes, and padding as nothing.
pub fn of_part(ty: &TypeStr) -> Option<Scalar> {
    let number = scalar(&DType::Plain(ty.clone())).unwrap_or(Scalar::Unsigned(8));
    (ty.type_char() != TypeChar::RawData).then_some(number)
}

/// The numbers of a plain part at the start of `bytes`.
pub fn spell(ty: &TypeStr, bytes: &[u8]) -> Vec<String> {
    let Some(scalar) = of_part(ty) else { return Vec::new() };
    let spell = |bytes: &[u8]| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let shortest = |float: &dyn std::fmt::Debug| {
            format!("{float:?}").trim_end_matches(".0").to_lowercase()
        };
        match scalar {
            Scalar::Signed(width) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
            Scalar::Unsigned(_) => bits.to_string(),
            Scalar::Float(16) => shortest(&f16::from_bits(bits as u16).to_f32()),
            Scalar::Float(32) => shortest(&f32::from_bits(bits as u32)),
            Scalar::Float(64) => shortest(&f64::from_bits(bits as u64)),
            _ => format!("{bits:#x}"),
        }
    };
    bytes[..ty.num_bytes().unwrap_or(0)].chunks(scalar.bits() as usize / 8).map(spell).collect()
}

/// The bytes of numbers with commas between them.
pub fn parse_numbers(ty: Scalar, text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for word in text.split(',').map(str::trim) {
        let bits = match ty {
            Scalar::Float(width) => float_bits(width, word),
            _ => integer_bits(ty, word),
        };
        let bits = bits.with_context(|| format!("`{word}` is no {ty}"))?;
        bytes.extend(&bits.to_le_bytes()[..ty.bits() as usize / 8]);
    }
    Ok(bytes)
}

/// Whether a word is a number of some type, and so hardly a file's name.
pub fn is_number(word: &str) -> bool {
    integer(word).is_some() || word.parse::<f64>().is_ok()
}

/// `true` and `false` are integers too.
fn integer(word: &str) -> Option<i128> {
    values::integer(word).or_else(|| word.to_ascii_lowercase().parse::<bool>().ok().map(i128::from))
}

fn integer_bits(ty: Scalar, word: &str) -> Result<u64> {
    let value = integer(word).context("it is not an integer")?;
    let half = 1_i128 << (ty.bits() - 1);
    let range = match ty {
        // Hexadecimal spells the bits, so `0xff` is an `i8` too.
        Scalar::Signed(_) if word.contains(['x', 'X']) => -half..=2 * half - 1,
        Scalar::Signed(_) => -half..=half - 1,
        _ => 0..=2 * half - 1,
    };
    ensure!(range.contains(&value), "it is outside {} to {}", range.start(), range.end());
    Ok(value as u64)
}

fn float_bits(width: u32, word: &str) -> Result<u64> {
    let whole = integer(word).filter(|_| word.parse::<f64>().is_err());
    let decimal = whole.map_or_else(|| word.to_owned(), |value| value.to_string());
    let double: f64 = decimal.parse().ok().context("it is not a number")?;
    let (bits, is_infinite) = match width {
        16 => (f16::from_f64(double).to_bits().into(), f16::from_f64(double).is_infinite()),
        32 => {
            decimal.parse::<f32>().map(|single| (single.to_bits().into(), single.is_infinite()))?
        }
        _ => (double.to_bits(), double.is_infinite()),
    };
    ensure!(!is_infinite || word.contains(['i', 'I']), "it is too large");
    Ok(bits)
}
