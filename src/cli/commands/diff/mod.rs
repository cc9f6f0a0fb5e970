//! `spirl diff`.

mod witness;

use std::env;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use spirl::Module;
use spirl::roundtrip::{self, DiffOptions, Evidence, Input, Verdict};
use spirl::runtime::{Options, Program, Runtime};

use super::roundtrip::report::Acceptance;
use crate::arguments::module::SpecOptions;
use crate::arguments::range::RangeOptions;
use crate::arguments::spelling::Spelling;
use crate::arguments::tolerance::ToleranceOptions;
use crate::arguments::values::{Size, count, for_clap};
use crate::launch::Resources;
use crate::launch::inputs::Inputs;
use crate::{input, output, text};

const HELP: &str = "\
Both modules run, checked, on inputs that are searched for until all their code has run; whatever is
given as for `spirl run` takes their place. The verdicts are:
  same            all results agree, and every reachable block of both modules ran
  rounding        the same, but for errors that reordered or fused arithmetic explains
  partly          nothing differed, but some code never ran
  interface-only  the interfaces agree, and no run counted
  differs         the interfaces or the results do not
The status is 0 for `same`, and for those that --accept names.

Examples:
  spirv-opt -O scale.spv -o optimised.spv
  spirl diff scale.spv optimised.spv --accept rounding
  spirl diff scale.spv optimised.spv --groups 1 --bind 0.0=counting.npy --bind 0.1=zeros:f32:4 --accept partly";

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
    #[command(flatten)]
    acceptance: Acceptance,
    /// Save small inputs that show a difference in this folder, and print the commands that run them
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// B was made from A as it is specialised, so leave specialisation constants out
    #[arg(long)]
    specialized: bool,
    #[command(flatten)]
    range: RangeOptions,
    /// The work-items in a group
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "range")]
    local: Option<Size>,
    /// A kernel's next argument, or the next input or output of a pipeline's stage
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
    /// Search this many times as long for inputs
    #[arg(long, value_name = "N")]
    effort: Option<NonZeroU32>,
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
        words.extend(self.effort.map(|effort| format!("--effort={effort}")));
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
        (options.strict_interface, options.effort) =
            (comparison.strict_interface, comparison.effort);
        (options.specialization, options.is_specialized) = (specialization, self.specialized);
        options.grid = self.range.grid(self.local.as_ref());
        options.inputs = self.inputs(&first)?;
        let diff = first.diff(&second, &options)?;

        let commands = self.keep_witnesses(&diff)?;
        output::print(if self.json {
            json(&diff, &commands)
        } else {
            self.text(&diff, &commands)
        })?;
        let (verdict, reason) = (diff.verdict(), diff.reason());
        ensure!(
            self.acceptance.accepts(verdict),
            match verdict {
                Verdict::Differs => format!("the modules differ: {reason}"),
                _ => format!(
                    "the verdict is {verdict}, which --accept {verdict} would let pass: {reason}"
                ),
            }
        );
        Ok(())
    }

    /// For each entry point, the commands that show its difference.
    fn keep_witnesses(&self, diff: &roundtrip::Diff) -> Result<Vec<Vec<String>>> {
        let keep = |(index, ((name, _), evidence)): (usize, (&(String, _), &Evidence))| {
            let Some((folder, witness)) = self.keep.as_ref().zip(evidence.witness.as_ref()) else {
                return Ok(Vec::new());
            };
            let options = [vec![format!("--entry={name}")], self.comparison.spec.words()].concat();
            witness::keep(
                witness,
                &folder.join(index.to_string()),
                [&self.first, &self.second],
                &options,
            )
        };
        diff.entry_points.iter().zip(&diff.evidence).enumerate().map(keep).collect()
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

    fn text(&self, diff: &roundtrip::Diff, commands: &[Vec<String>]) -> String {
        let mut lines: Vec<_> = diff.notes.iter().map(|note| format!("note: {note}")).collect();
        lines.extend(diff.changes.iter().map(|change| format!("interface: {change}")));
        for (((name, verdict, reason), evidence), commands) in
            diff.findings().zip(&diff.evidence).zip(commands)
        {
            lines.push(format!("{name}: {reason}"));
            lines.extend(
                evidence
                    .discarded
                    .iter()
                    .map(|(why, count)| format!("  {count} thrown away: {why}")),
            );
            lines.extend(commands.iter().map(|command| format!("  {command}")));
            if verdict == Verdict::Differs && commands.is_empty() {
                let mut words = vec!["spirl".to_owned()];
                words
                    .extend(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
                if self.entry.is_none() {
                    words.push(format!("--entry={name}"));
                }
                lines.push(format!("  to repeat: {}", text::shell_line(&words)));
            }
        }
        lines.push(diff.verdict().to_string());
        text::lines(lines)
    }
}

fn json(diff: &roundtrip::Diff, commands: &[Vec<String>]) -> String {
    let mut report = diff.to_json();
    for (index, commands) in commands.iter().enumerate() {
        report["entry_points"][index]["commands"] = commands.as_slice().into();
    }
    text::json(&report)
}
