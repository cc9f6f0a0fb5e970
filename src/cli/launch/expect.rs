//! Compares a launch's results with known answers.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use spirl::Scalar;
use spirl::roundtrip::Tolerance;

use super::inputs::Inputs;
use crate::arguments::spelling::{self, ArgumentPlace};
use crate::arguments::tolerance::ToleranceOptions;
use crate::arguments::values::for_clap;
use crate::array::Array;

#[derive(clap::Args)]
pub struct ExpectOptions {
    /// Fail unless a buffer or image holds this array after the run
    #[arg(long, value_name = "INDEX|SET.BINDING=FILE", value_parser = for_clap(spelling::place_and_file))]
    expect: Vec<(ArgumentPlace, PathBuf)>,
    #[command(flatten)]
    pub tolerance: ToleranceOptions,
}

/// Answers that have been read, and found to fit their arguments.
pub struct Answers {
    /// Each with its argument and the name of its file.
    arrays: Vec<(ArgumentPlace, String, Array)>,
    tolerance: Tolerance,
}

impl ExpectOptions {
    pub fn load(&self, inputs: &Inputs) -> Result<Answers> {
        let load = |(slot, path): &(ArgumentPlace, PathBuf)| {
            let (answer, name) = (Array::load(path)?, path.display().to_string());
            let fitted = inputs.result(*slot).and_then(|result| check_form(&result, &answer));
            fitted.with_context(|| format!("cannot compare {slot} with {name}"))?;
            Ok((*slot, name, answer))
        };
        let arrays = self.expect.iter().map(load).collect::<Result<_>>()?;
        Ok(Answers { arrays, tolerance: self.tolerance.tolerance() })
    }
}

impl Answers {
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        for (slot, name, answer) in &self.arrays {
            let mismatch = first_mismatch(&self.tolerance, &inputs.result(*slot)?, answer);
            if let Some((place, [found, expected])) = mismatch {
                bail!("{slot} differs at {place}: it is {found}, and {name} has {expected}");
            }
        }
        Ok(())
    }
}

/// The place and both values. Records are compared by their numbers, and not by their padding.
fn first_mismatch(
    tolerance: &Tolerance,
    result: &Array,
    answer: &Array,
) -> Option<(String, [String; 2])> {
    let arrays = [&*result.data, &*answer.data];
    let fields = if answer.data.is_empty() { Vec::new() } else { answer.item.numbers() };
    if answer.scalar().is_some() || fields.is_empty() {
        let ty = answer.scalar().unwrap_or(Scalar::Unsigned(8));
        return tolerance.first_mismatch(ty, arrays).map(|it| (it.place, it.values));
    }
    let starts = (0..answer.data.len()).step_by(answer.item.bytes() as usize);
    for (record, start) in starts.enumerate() {
        for &(offset, ty) in &fields {
            let field =
                arrays.map(|array| &array[start + offset as usize..][..ty.bits() as usize / 8]);
            if let Some(mismatch) = tolerance.first_mismatch(ty, field) {
                return Some((format!("byte {offset} of record {record}"), mismatch.values));
            }
        }
    }
    None
}

/// Checks that two arrays can be compared. The sign of integers does not matter, and a result of bytes
/// can be compared with any type.
fn check_form(result: &Array, answer: &Array) -> Result<()> {
    if let Some((found, expected)) = result.scalar().zip(answer.scalar()) {
        let is_raw = found == Scalar::Unsigned(8);
        ensure!(is_raw || found.is_like(expected), "it holds {found}, and the file {expected}");
    }
    let (found, expected) = (result.data.len(), answer.data.len());
    ensure!(found == expected, "it has {found} bytes, and the file {expected}");
    Ok(())
}
