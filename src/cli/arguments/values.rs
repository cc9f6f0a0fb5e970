//! Counts, sizes and shapes, which every option spells alike.

use anyhow::{Context, Result};

/// Adapts a parser for clap, which would show only the outermost cause.
#[cfg(feature = "llvm")]
pub fn for_clap<T>(parse: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|error| format!("{error:#}"))
}

/// Reads a decimal or hexadecimal integer.
pub fn integer(word: &str) -> Option<i128> {
    let word = word.trim().to_ascii_lowercase();
    match word.split_once("0x") {
        Some((sign @ ("" | "+" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        _ => word.parse().ok(),
    }
}

pub fn count<T: TryFrom<u64>>(word: &str) -> Result<T> {
    let value = integer(word).filter(|&value| value >= 0);
    let value = value.with_context(|| format!("`{word}` is no count, such as 16 or 0x10"))?;
    let fitted = u64::try_from(value).ok().and_then(|value| value.try_into().ok());
    fitted.with_context(|| format!("`{word}` is too large"))
}

#[cfg(feature = "llvm")]
pub fn positive(word: &str) -> Result<u32> {
    Some(count(word)?).filter(|&value| value > 0).context("it must be at least 1")
}

/// Both sides of a `KEY=VALUE` that looks like the `example`.
pub fn assignment<'a>(text: &'a str, example: &str) -> Result<(&'a str, &'a str)> {
    let sides = text.split_once('=').filter(|(key, value)| !key.is_empty() && !value.is_empty());
    sides.with_context(|| format!("expected an = with something on both sides, as in {example}"))
}

/// Lengths, as in `480x640`. `0x10` is one length, in hexadecimal.
#[cfg(feature = "llvm")]
pub fn shape(text: &str) -> Result<Vec<u64>> {
    count(text)
        .map(|length| vec![length])
        .or_else(|_| text.split(['x', 'X', '×', ',']).map(count).collect())
}

/// One to three lengths, x first.
#[cfg(feature = "llvm")]
#[derive(Clone)]
pub struct Size(pub Vec<u64>);

#[cfg(feature = "llvm")]
impl std::str::FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const EXPECTED: &str = "expected one to three counts, with commas between";
        let lengths = text.split(',').map(count).collect::<Result<Vec<_>>>().context(EXPECTED)?;
        anyhow::ensure!(lengths.len() <= 3, EXPECTED);
        Ok(Self(lengths))
    }
}

/// A version of SPIR-V.
#[cfg(feature = "llvm")]
pub fn version(text: &str) -> Result<(u8, u8), &'static str> {
    let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok());
    minor.map(|minor| (1, minor)).ok_or("expected a version such as 1.4")
}
