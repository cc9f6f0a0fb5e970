//! How arguments and their places are spelt on the command line.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use spirl::runtime::{Addressing, Filter, ImageFormat, Sampler};
use spirl::{Binding, Scalar};

use crate::array::{Array, parse_integer, parse_numbers, parse_type};

/// An argument, before any file is read.
#[derive(Clone)]
pub enum Spelling {
    Array(Source),
    Image(Option<ImageFormat>, Source),
    Numbers(Scalar, Vec<u8>),
    Local(u64),
    Sampler(Sampler),
}

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Zeros(Scalar, Vec<u64>),
}

/// Where an argument goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Index(usize),
    Binding(Binding),
    PushConstants,
}

/// Adapts a parser for clap, which would show only the outermost cause.
pub fn for_clap<T>(parse: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|error| format!("{error:#}"))
}

pub fn argument(text: &str) -> Result<Spelling> {
    let (prefix, rest) = text.split_once(':').unwrap_or_default();
    Ok(match (prefix, parse_type(prefix)) {
        (_, Some(ty)) => Spelling::Numbers(ty, parse_numbers(ty, rest)?),
        ("local", _) => Spelling::Local(count(rest)?),
        ("sampler", _) => Spelling::Sampler(sampler(rest)?),
        ("image", _) => match rest.split_once(':') {
            Some((format, buffer)) if format != "zeros" && !format.contains(['/', '.']) => {
                Spelling::Image(Some(format.parse()?), source(buffer)?)
            }
            _ => Spelling::Image(None, source(rest)?),
        },
        _ if text.parse::<f64>().is_ok() => {
            bail!("a number needs its type, as in i32:5 or f32:0.5")
        }
        _ => Spelling::Array(source(text)?),
    })
}

/// `SET.BINDING=ARGUMENT`.
pub fn bind(text: &str) -> Result<(Slot, Spelling)> {
    match assignment(text)? {
        (slot @ Slot::Binding(_), value) => Ok((slot, argument(value)?)),
        _ => bail!("a binding is SET.BINDING, as in 0.1"),
    }
}

/// `INDEX=FILE` or `SET.BINDING=FILE`.
pub fn save(text: &str) -> Result<(Slot, PathBuf)> {
    assignment(text).map(|(slot, path)| (slot, path.into()))
}

fn assignment(text: &str) -> Result<(Slot, &str)> {
    let (slot, value) = text.split_once('=').context("it has no =")?;
    ensure!(!value.is_empty(), "nothing follows the =");
    let slot = match slot.split_once('.') {
        Some((set, binding)) => {
            Slot::Binding(Binding { set: count(set)?, binding: count(binding)? })
        }
        None => Slot::Index(count(slot)?),
    };
    Ok((slot, value))
}

fn count<T: TryFrom<i128>>(word: &str) -> Result<T> {
    parse_integer(word)
        .and_then(|value| value.try_into().ok())
        .with_context(|| format!("`{word}` is no count"))
}

fn source(text: &str) -> Result<Source> {
    let Some(form) = text.strip_prefix("zeros:") else { return Ok(Source::File(text.into())) };
    let (ty, shape) =
        form.split_once(':').context("zeros need a type and a shape, as in zeros:f32:480x640")?;
    let ty = parse_type(ty)
        .with_context(|| format!("`{ty}` is not one of i8 to u64, f16, f32 and f64"))?;
    // Both `0x10` and `4x10` have an x; only the first is hexadecimal.
    let shape = count(shape)
        .map(|length| vec![length])
        .or_else(|_| shape.split(['x', 'X', ',']).map(count).collect());
    Ok(Source::Zeros(ty, shape?))
}

fn sampler(text: &str) -> Result<Sampler> {
    let mut sampler = Sampler::new(Filter::Nearest, Addressing::ClampToEdge, false);
    for word in text.split(',').map(str::trim) {
        match word {
            "nearest" => sampler.filter = Filter::Nearest,
            "linear" => sampler.filter = Filter::Linear,
            "clamp-to-edge" => sampler.addressing = Addressing::ClampToEdge,
            "clamp" => sampler.addressing = Addressing::Clamp,
            "repeat" => sampler.addressing = Addressing::Repeat,
            "mirror" => sampler.addressing = Addressing::Mirror,
            "normalized" => sampler.normalized = true,
            _ => {
                bail!("a sampler is nearest|linear,clamp-to-edge|clamp|repeat|mirror[,normalized]")
            }
        }
    }
    Ok(sampler)
}

impl Source {
    pub fn load(&self) -> Result<Array> {
        match self {
            Self::File(path) => Array::load(path),
            Self::Zeros(ty, shape) => Array::zeros(*ty, shape.clone()),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "argument {index}"),
            Self::Binding(binding) => write!(f, "binding {binding}"),
            Self::PushConstants => f.write_str("--push"),
        }
    }
}
