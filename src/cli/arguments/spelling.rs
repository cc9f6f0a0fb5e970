//! How arguments and their places are spelt on the command line.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use spirl::runtime::{ImageFormat, Sampler};
use spirl::{Binding, Scalar};

use super::values::{assignment, count, shape};
use crate::array::{Array, is_number, parse_numbers, parse_type};

/// An argument, before any file is read.
#[derive(Clone)]
pub enum Spelling {
    Array(ArraySource),
    Image(Option<ImageFormat>, ArraySource),
    /// A mip chain: all of its levels, or the first, from which the rest are made.
    Mips(Option<ImageFormat>, Vec<ArraySource>),
    Numbers(Scalar, Vec<u8>),
    Local(u64),
    Sampler(Sampler),
}

#[derive(Clone)]
pub enum ArraySource {
    File(PathBuf),
    Zeros(Scalar, Vec<u64>),
    /// The bytes of a row of numbers, and how many such rows there are.
    Rows(Scalar, Vec<u8>, u64),
}

/// Where an argument goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ArgumentPlace {
    Index(usize),
    Binding(Binding),
    /// In an array of descriptors.
    Element(Binding, u32),
    PushConstants,
}

const TYPES: &str = "i8 to u64, f16, f32 and f64";

impl Spelling {
    pub fn parse(text: &str) -> Result<Self> {
        let (prefix, rest) = text.split_once(':').unwrap_or_default();
        Ok(match prefix {
            _ if let Some(ty) = parse_type(prefix) => Self::Numbers(ty, parse_numbers(ty, rest)?),
            "local" => Self::Local(count(rest)?),
            "sampler" => Self::Sampler(rest.parse()?),
            "image" => {
                let (format, buffer) = with_format(rest)?;
                Self::Image(format, source(buffer)?)
            }
            "mips" => {
                let (format, levels) = with_format(rest)?;
                Self::Mips(format, levels.split('+').map(source).collect::<Result<_>>()?)
            }
            _ if Path::new(text).exists() => Self::Array(ArraySource::File(text.into())),
            _ if text.split(',').all(is_number) => {
                bail!("a number needs its type, as in i32:5 or f32:0.5")
            }
            _ if prefix != "zeros" && rest.split(',').all(is_number) => {
                bail!("`{prefix}` is not one of {TYPES}")
            }
            _ => Self::Array(source(text)?),
        })
    }
}

/// `SET.BINDING`.
pub fn binding(text: &str) -> Result<Binding> {
    let (set, binding) = text.split_once('.').context("a binding is SET.BINDING, as in 0.1")?;
    Ok(Binding { set: count(set)?, binding: count(binding)? })
}

/// `SET.BINDING` or `SET.BINDING[INDEX]`.
pub fn descriptor(text: &str) -> Result<ArgumentPlace> {
    Ok(match text.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((array, index)) => ArgumentPlace::Element(binding(array)?, count(index)?),
        None => ArgumentPlace::Binding(binding(text)?),
    })
}

/// `SET.BINDING=ARGUMENT`.
pub fn bind(text: &str) -> Result<(ArgumentPlace, Spelling)> {
    let (place, argument) = assignment(text, "0.1=in.npy")?;
    Ok((descriptor(place)?, Spelling::parse(argument)?))
}

/// `INDEX=FILE` or `SET.BINDING=FILE`.
pub fn place_and_file(text: &str) -> Result<(ArgumentPlace, PathBuf)> {
    let (place, file) = assignment(text, "2=y.npy or 0.1=y.npy")?;
    let slot =
        if place.contains('.') { descriptor(place)? } else { ArgumentPlace::Index(count(place)?) };
    Ok((slot, file.into()))
}

fn source(text: &str) -> Result<ArraySource> {
    let Some(form) = text.strip_prefix("zeros:") else { return Ok(ArraySource::File(text.into())) };
    let (ty, lengths) =
        form.split_once(':').context("zeros need a type and a shape, as in zeros:f32:480x640")?;
    let ty = parse_type(ty).with_context(|| format!("`{ty}` is not one of {TYPES}"))?;
    Ok(ArraySource::Zeros(ty, shape(lengths)?))
}

/// `[FORMAT:]REST`.
fn with_format(text: &str) -> Result<(Option<ImageFormat>, &str)> {
    Ok(match text.split_once(':') {
        Some((format, rest)) if format != "zeros" && !format.contains(['/', '.']) => {
            (Some(format.parse()?), rest)
        }
        _ => (None, text),
    })
}

impl ArgumentPlace {
    /// Whether what is given here serves an element that has nothing of its own.
    pub fn is_array_of(self, element: Self) -> bool {
        matches!(element, Self::Element(binding, _) if self == Self::Binding(binding))
    }
}

impl ArraySource {
    pub fn load(&self) -> Result<Array> {
        match self {
            Self::File(path) => Array::load(path),
            Self::Zeros(ty, shape) => Array::zeros(*ty, shape.clone()),
            Self::Rows(ty, row, count) => Array::rows(*ty, row, *count),
        }
    }
}

impl fmt::Display for ArgumentPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "argument {index}"),
            Self::Binding(binding) => write!(f, "binding {binding}"),
            Self::Element(binding, index) => write!(f, "binding {binding}[{index}]"),
            Self::PushConstants => f.write_str("--push"),
        }
    }
}
