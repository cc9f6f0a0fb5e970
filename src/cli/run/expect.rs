//! Compares a launch's results with known answers.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use spirl::Scalar;
use spirl::roundtrip::{Mismatch, Tolerance};

use super::inputs::Inputs;
use super::spelling::{self, Slot, for_clap};
use crate::array::Array;
use crate::tolerance::ToleranceOptions;

#[derive(clap::Args)]
pub struct ExpectOptions {
    /// Fail unless a buffer or image holds this array after the run
    #[arg(long, value_name = "INDEX|SET.BINDING=FILE", value_parser = for_clap(spelling::save))]
    expect: Vec<(Slot, PathBuf)>,
    #[command(flatten)]
    pub tolerance: ToleranceOptions,
}

/// Answers that have been read, and found to fit their arguments.
pub struct Answers(Vec<(Slot, String, Array)>, Tolerance);

impl ExpectOptions {
    pub fn load(&self, inputs: &Inputs) -> Result<Answers> {
        let load = |(slot, path): &(Slot, PathBuf)| {
            let (answer, name) = (Array::load(path)?, path.display().to_string());
            let fitted = inputs.result(*slot).and_then(|result| check_form(&result, &answer));
            fitted.with_context(|| format!("cannot compare {slot} with {name}"))?;
            Ok((*slot, name, answer))
        };
        Ok(Answers(
            self.expect.iter().map(load).collect::<Result<_>>()?,
            self.tolerance.tolerance(),
        ))
    }
}

impl Answers {
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        for (slot, name, answer) in &self.0 {
            let ty = answer.scalar().unwrap_or(Scalar::Unsigned(8));
            let mismatch = self.1.first_mismatch(ty, [&inputs.result(*slot)?.data, &answer.data]);
            if let Some(Mismatch { index, values: [found, expected], .. }) = mismatch {
                bail!("{slot} differs at index {index}: it is {found}, and {name} has {expected}");
            }
        }
        Ok(())
    }
}

/// Integers of one width are alike, and bytes stand for anything.
fn check_form(result: &Array, answer: &Array) -> Result<()> {
    if let Some((found, expected)) = result.scalar().zip(answer.scalar()) {
        let is_alike = found.bits() == expected.bits() && found.is_float() == expected.is_float();
        let is_raw = found == Scalar::Unsigned(8);
        ensure!(is_alike || is_raw, "it holds {found}, and the file {expected}");
    }
    let (found, expected) = (result.data.len(), answer.data.len());
    ensure!(found == expected, "it has {found} bytes, and the file {expected}");
    Ok(())
}
