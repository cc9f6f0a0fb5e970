//! How a sampler is spelt on the command line.

use anyhow::{Context, Result, bail};
use spirl::runtime::{Addressing, Border, Comparison, Filter, Lod, Sampler};
use strum::VariantNames;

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

/// Words with commas between them, in any order.
pub fn parse(text: &str) -> Result<Sampler> {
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
                    value.parse().ok().with_context(|| none_of(value, Comparison::VARIANTS))?;
            }
            Some(("bias", value)) => sampler.bias = level(value)?,
            Some(("min-lod", value)) => sampler.min_lod = level(value)?,
            Some(("max-lod", value)) => sampler.max_lod = level(value)?,
            _ => bail!(FORM),
        }
    }
    sampler.mip_filter = mip_filter.unwrap_or(sampler.filter);
    Ok(sampler)
}

/// The argument that gives this sampler.
pub fn spell(sampler: Sampler) -> String {
    fn name<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
        table.iter().find(|row| row.1 == value).unwrap_or(&table[0]).0
    }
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
    format!("sampler:{}", words.join(","))
}

fn named<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T> {
    let found = table.iter().find(|row| row.0 == word).map(|row| row.1);
    found.with_context(|| none_of(word, &table.iter().map(|row| row.0).collect::<Vec<_>>()))
}

fn none_of(word: &str, names: &[&str]) -> String {
    format!("`{word}` is not one of {}", names.join(", "))
}

fn level(word: &str) -> Result<Lod> {
    Ok(Lod::new(word.parse().ok().with_context(|| format!("`{word}` is no level of detail"))?)?)
}
