//! How a sampler is spelt.

use std::fmt;
use std::str::FromStr;

use strum::VariantNames;

use super::{Addressing, Border, Comparison, Filter, Lod, Sampler};
use crate::{Error, Result};

const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const MODES: &[(&str, Addressing)] = &[
    ("clamp-to-edge", Addressing::ClampToEdge),
    ("clamp", Addressing::Clamp),
    ("repeat", Addressing::Repeat),
    ("mirror", Addressing::Mirror),
];
const BORDERS: &[(&str, Border)] =
    &[("transparent", Border::Transparent), ("black", Border::Black), ("white", Border::White)];

const FORM: &str = "a sampler is nearest|linear,clamp-to-edge|clamp|repeat|mirror[,normalized], and a shader's \
    may add min=, mip=, y=, z=, border=, compare=, bias=, min-lod= and max-lod=";

/// Words with commas between them, in any order, as in `linear,repeat,normalized`.
impl FromStr for Sampler {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut sampler, mut mip_filter) =
            (Sampler::new(Filter::Nearest, Addressing::ClampToEdge, false), None);
        for word in text.split(',').map(str::trim) {
            match word.split_once('=') {
                None if word == "normalized" => sampler.normalized = true,
                None if let Ok(filter) = named(FILTERS, word) => sampler.filter = filter,
                None if let Ok(mode) = named(MODES, word) => sampler.addressing = mode,
                Some(("min", value)) => sampler.min_filter = Some(named(FILTERS, value)?),
                Some(("mip", value)) => mip_filter = Some(named(FILTERS, value)?),
                Some(("y", value)) => sampler.later_addressing[0] = Some(named(MODES, value)?),
                Some(("z", value)) => sampler.later_addressing[1] = Some(named(MODES, value)?),
                Some(("border", value)) => sampler.border = named(BORDERS, value)?,
                Some(("compare", value)) => {
                    sampler.comparison =
                        value.parse().map_err(|_| none_of(value, Comparison::VARIANTS))?;
                }
                Some(("bias", value)) => sampler.bias = level(value)?,
                Some(("min-lod", value)) => sampler.min_lod = level(value)?,
                Some(("max-lod", value)) => sampler.max_lod = level(value)?,
                _ => return Err(Error::usage(FORM)),
            }
        }
        sampler.mip_filter = mip_filter.unwrap_or(sampler.filter);
        Ok(sampler)
    }
}

/// The words that give it.
impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn name<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
            table.iter().find(|row| row.1 == value).unwrap_or(&table[0]).0
        }
        let sampler = *self;
        let plain = Sampler::new(sampler.filter, sampler.addressing, sampler.normalized);
        let mut words =
            vec![name(FILTERS, sampler.filter).to_owned(), name(MODES, sampler.addressing).into()];
        words.extend(sampler.normalized.then(|| "normalized".into()));
        words.extend(sampler.min_filter.map(|it| format!("min={}", name(FILTERS, it))));
        for (axis, mode) in ["y", "z"].into_iter().zip(sampler.later_addressing) {
            words.extend(mode.map(|it| format!("{axis}={}", name(MODES, it))));
        }
        let others = [
            (
                sampler.mip_filter != sampler.filter,
                format!("mip={}", name(FILTERS, sampler.mip_filter)),
            ),
            (sampler.border != plain.border, format!("border={}", name(BORDERS, sampler.border))),
            (
                sampler.comparison != plain.comparison,
                format!("compare={}", Comparison::VARIANTS[sampler.comparison as usize]),
            ),
            (sampler.bias != plain.bias, format!("bias={}", sampler.bias.get())),
            (sampler.min_lod != plain.min_lod, format!("min-lod={}", sampler.min_lod.get())),
            (sampler.max_lod != plain.max_lod, format!("max-lod={}", sampler.max_lod.get())),
        ];
        words.extend(others.into_iter().filter(|it| it.0).map(|it| it.1));
        f.write_str(&words.join(","))
    }
}

fn named<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T> {
    let found = table.iter().find(|row| row.0 == word).map(|row| row.1);
    found.ok_or_else(|| none_of(word, &table.iter().map(|row| row.0).collect::<Vec<_>>()))
}

fn none_of(word: &str, names: &[&str]) -> Error {
    Error::usage(format_args!("`{word}` is not one of {}", names.join(", ")))
}

fn level(word: &str) -> Result<Lod> {
    Lod::new(
        word.parse().map_err(|_| Error::usage(format_args!("`{word}` is no level of detail")))?,
    )
}
