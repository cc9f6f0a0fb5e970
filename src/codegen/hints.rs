//! Reads loop hints as users write them.

use crate::llvm::Pragmas;
use crate::{Error, Result};

const KEYS: &str = "vectorize, vectorize_width, vectorize_predicate, interleave_count, unroll, \
    unroll_count, unroll_and_jam, unroll_and_jam_count, distribute, pipeline, \
    pipeline_initiation_interval and align";

/// Adds `KEY` or `KEY=VALUE`.
pub(super) fn add(pragmas: &mut Pragmas, hint: &str) -> Result<()> {
    let (key, value) =
        hint.split_once('=').map_or((hint.trim(), None), |(key, it)| (key.trim(), Some(it.trim())));
    let refuse = |cause: String| Error::usage(format_args!("the loop hint {hint:?}: {cause}"));
    apply(pragmas, key, value).map_err(refuse)?;
    match contradiction(pragmas) {
        Some(pair) => Err(refuse(format!("{pair} contradict each other"))),
        None => Ok(()),
    }
}

fn apply(pragmas: &mut Pragmas, key: &str, value: Option<&str>) -> Result<(), String> {
    match key {
        "unroll" if value == Some("full") => pragmas.unroll_fully = true,
        "unroll" => set(&mut pragmas.unroll, switch(value)?)?,
        "vectorize" => set(&mut pragmas.vectorize, switch(value)?)?,
        "vectorize_predicate" => set(&mut pragmas.vectorize_predicate, switch(value)?)?,
        "unroll_and_jam" => set(&mut pragmas.unroll_and_jam, switch(value)?)?,
        "distribute" => set(&mut pragmas.distribute, switch(value)?)?,
        "pipeline" => set(&mut pragmas.pipeline, switch(value)?)?,
        "interleave_count" => set(&mut pragmas.interleave_count, count(value)?)?,
        "unroll_count" => set(&mut pragmas.unroll_count, count(value)?)?,
        "unroll_and_jam_count" => set(&mut pragmas.unroll_and_jam_count, count(value)?)?,
        "pipeline_initiation_interval" => set(&mut pragmas.initiation_interval, count(value)?)?,
        "align" => match count(value)? {
            bytes @ ..=4096 if bytes.is_power_of_two() => set(&mut pragmas.align, bytes)?,
            _ => return Err("it takes a power of two up to 4096".into()),
        },
        "vectorize_width" => {
            let words: Vec<_> = value.unwrap_or_default().split(',').map(str::trim).collect();
            let (width, kind) = match words[..] {
                [kind @ ("scalable" | "fixed")] => (None, kind),
                [width, kind @ ("scalable" | "fixed")] => (Some(width), kind),
                _ => (Some(value.unwrap_or_default()), "fixed"),
            };
            if width.is_some() {
                set(&mut pragmas.vectorize_width, count(width)?)?;
            }
            set(&mut pragmas.vectorize_scalable, kind == "scalable")?;
        }
        _ => return Err(format!("the keys are {KEYS}")),
    }
    Ok(())
}

fn set<T: PartialEq>(setting: &mut Option<T>, value: T) -> Result<(), String> {
    if setting.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err("it contradicts an earlier hint with that key".into());
    }
    *setting = Some(value);
    Ok(())
}

fn switch(value: Option<&str>) -> Result<bool, String> {
    match value {
        None | Some("enable") => Ok(true),
        Some("disable") => Ok(false),
        _ => Err("it takes enable or disable".into()),
    }
}

fn count(value: Option<&str>) -> Result<u32, String> {
    let count = value.and_then(|text| text.parse::<i32>().ok()).filter(|&it| it > 0);
    count.map(|it| it as u32).ok_or_else(|| "it takes a positive count".into())
}

fn contradiction(it: &Pragmas) -> Option<&'static str> {
    let is_off = |switch| switch == Some(false);
    // The hints that need a loop to be left.
    let after_full = Pragmas {
        unroll_fully: false,
        align: None,
        unroll_and_jam: None,
        unroll_and_jam_count: None,
        ..*it
    };
    let pairs = [
        (
            is_off(it.vectorize) && it.vectorize_scalable.is_some(),
            "vectorize=disable and vectorize_width",
        ),
        (
            is_off(it.vectorize) && it.vectorize_predicate == Some(true),
            "vectorize=disable and vectorize_predicate",
        ),
        (is_off(it.unroll) && it.unroll_count.is_some(), "unroll=disable and unroll_count"),
        (
            is_off(it.unroll_and_jam) && it.unroll_and_jam_count.is_some(),
            "unroll_and_jam=disable and unroll_and_jam_count",
        ),
        (
            is_off(it.pipeline) && it.initiation_interval.is_some(),
            "pipeline=disable and pipeline_initiation_interval",
        ),
        (
            it.unroll_fully && after_full != Pragmas::default(),
            "unroll=full, which leaves no loop, and the other hints for that loop",
        ),
    ];
    pairs.into_iter().find(|pair| pair.0).map(|pair| pair.1)
}
