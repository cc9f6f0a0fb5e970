//! `spirl diff`.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use spirl::Module;
use spirl::roundtrip::{self, DiffOptions, Input, Outcome};
use spirl::runtime::{Options, Program, Runtime};

use super::roundtrip::report::{Requirement, Verdict};
use crate::arguments::module::SpecOptions;
use crate::arguments::range::RangeOptions;
use crate::arguments::spelling::Spelling;
use crate::arguments::tolerance::ToleranceOptions;
use crate::arguments::values::{Size, count, for_clap};
use crate::launch::Resources;
use crate::launch::inputs::Inputs;
use crate::{input, output, text};

const HELP: &str = "\
Both modules run, checked, on seeded inputs; whatever is given as for `spirl run` takes their place.
The status is 1 if the interfaces or the results differ.

Examples:
  spirv-opt -O scale.spv -o optimised.spv
  spirl diff scale.spv optimised.spv --ulp 4
  spirl diff scale.spv optimised.spv --groups 1 --bind 0.0=counting.npy --bind 0.1=zeros:f32:4";

/// Tell whether two modules mean the same
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Diff {
    /// The original; inputs on which it faults do not count
    #[arg(value_name = "A.spv")]
    first: PathBuf,
    /// The module to compare with it
    #[arg(value_name = "B.spv")]
    second: PathBuf,
    /// Compare only this entry point
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    comparison: ComparisonOptions,
    /// Fail also if no entry point could be run
    #[arg(long, value_name = "VERDICT")]
    require: Option<Requirement>,
    /// B was made from A as it is specialised, so leave specialisation constants out
    #[arg(long)]
    specialized: bool,
    #[command(flatten)]
    range: RangeOptions,
    /// The work-items in a group
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "range")]
    local: Option<Size>,
    /// A kernel's next argument, or the next input or output of a vertex or fragment shader
    #[arg(long = "arg", value_name = "ARGUMENT", value_parser = for_clap(Spelling::parse), allow_negative_numbers = true)]
    arguments: Vec<Spelling>,
    #[command(flatten)]
    resources: Resources,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// What `diff` and `roundtrip` share.
#[derive(clap::Args)]
pub struct ComparisonOptions {
    /// Choose other inputs
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = count::<u64>)]
    seed: u64,
    #[command(flatten)]
    tolerance: ToleranceOptions,
    /// Count a changed name or attribute, or a dropped resource, as a difference
    #[arg(long)]
    strict_interface: bool,
    #[command(flatten)]
    pub spec: SpecOptions,
}

impl ComparisonOptions {
    /// As they are written on a command line.
    pub fn words(&self) -> Vec<String> {
        let mut words = vec![format!("--seed={}", self.seed)];
        if self.strict_interface {
            words.push("--strict-interface".into());
        }
        [words, self.tolerance.words(), self.spec.words()].concat()
    }
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let comparison = &self.comparison;
        let first = comparison.spec.load(&self.first)?;
        let specialization = comparison.spec.specialization();
        let second = comparison.spec.load_with(&self.second, &Default::default())?;
        let second = second
            .specialize(&specialization.for_module(&second))
            .with_context(|| input::name(&self.second))?;

        let mut options = DiffOptions::default();
        options.entry = self.entry.as_deref();
        (options.seed, options.tolerance) = (comparison.seed, comparison.tolerance.tolerance());
        options.strict_interface = comparison.strict_interface;
        (options.specialization, options.is_specialized) = (specialization, self.specialized);
        options.grid = self.range.grid(self.local.as_ref());
        options.inputs = self.inputs(&first)?;
        let diff = first.diff(&second, &options)?;

        let (verdict, reason) = judge(&diff);
        let report =
            if self.json { json(&diff, verdict, &reason) } else { self.text(&diff, verdict) };
        output::print(report)?;
        match verdict {
            Verdict::Differs => bail!("the modules differ: {reason}"),
            Verdict::InterfaceOnly if self.require.is_some() => {
                bail!("no results were compared: {reason}")
            }
            _ => Ok(()),
        }
    }

    fn inputs(&self, module: &Module) -> Result<Vec<Option<Input>>> {
        let given = self.resources.given(self.arguments.clone());
        if given.is_empty() {
            return Ok(Vec::new());
        }
        let program = Program::new(&Runtime::new(Options::default())?, module.clone())?;
        let kernel = program.kernel(self.entry.as_deref())?;
        Inputs::load_some(&kernel, &given)?.copies(&kernel)
    }

    fn text(&self, diff: &roundtrip::Diff, verdict: Verdict) -> String {
        let mut lines: Vec<_> = diff.notes.iter().map(|note| format!("note: {note}")).collect();
        lines.extend(diff.changes.iter().map(|change| format!("interface: {change}")));
        for (name, outcome) in &diff.entry_points {
            lines.push(format!("{name}: {outcome}"));
            if matches!(outcome, Outcome::Differs(_)) {
                let mut words = vec!["spirl".to_owned()];
                words
                    .extend(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
                if self.entry.is_none() {
                    words.push(format!("--entry={name}"));
                }
                lines.push(format!("  to repeat: {}", text::shell_line(&words)));
            }
        }
        lines.push(verdict.to_string());
        text::lines(lines)
    }
}

fn judge(diff: &roundtrip::Diff) -> (Verdict, String) {
    let not_run = diff.entry_points.iter().filter(|it| matches!(it.1, Outcome::NotRun(_)));
    let reasons: Vec<_> = not_run.map(|(name, outcome)| format!("{name}: {outcome}")).collect();
    match diff.first_difference() {
        Some(difference) => (Verdict::Differs, difference),
        None if diff.has_evidence() => (Verdict::Same, reasons.join("; ")),
        None if reasons.is_empty() => (Verdict::InterfaceOnly, "there is no entry point".into()),
        None => (Verdict::InterfaceOnly, reasons.join("; ")),
    }
}

fn json(diff: &roundtrip::Diff, verdict: Verdict, reason: &str) -> String {
    let entry_point = |(name, outcome): &(String, Outcome)| {
        let verdict = match outcome {
            Outcome::Same(_) => Verdict::Same,
            Outcome::Differs(_) => Verdict::Differs,
            _ => Verdict::InterfaceOnly,
        };
        serde_json::json!({"name": name, "verdict": verdict.to_string(), "reason": outcome.to_string()})
    };
    let report = serde_json::json!({
        "verdict": verdict.to_string(),
        "reason": reason,
        "interface": diff.changes,
        "notes": diff.notes,
        "entry_points": diff.entry_points.iter().map(entry_point).collect::<Vec<_>>(),
    });
    text::json(&report)
}
