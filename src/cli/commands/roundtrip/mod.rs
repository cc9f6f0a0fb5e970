//! `spirl roundtrip`, whose last stage is `spirl diff`.
//!
//! Every stage of a module's trip is a process of its own, so that none can take the others down.

mod child;
pub mod report;
mod trip;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use spirl::roundtrip::Verdict;

use super::back_end::Way;
use super::diff::ComparisonOptions;
use crate::batch::{self, Found};
use crate::{Usage, input, output};
use report::{Acceptance, Baseline, Finding};
use trip::{Route, Trip, Via};

const HELP: &str = "\
The verdicts are:
  same            all results agree, and every reachable block of both modules ran
  rounding        the same, but for errors that reordered or fused arithmetic explains
  partly          nothing differed, but some code never ran
  interface-only  the interfaces agree, and no run counted
  unsupported     spirl cannot take the original
  differs         the interfaces or the results do not agree
  failed          no valid module came back, or one with a new import
The status is 0 if every verdict is `same`, or one that --accept names.

Examples:
  spirl roundtrip saxpy.spv sum.spv --junit report.xml
  spirl roundtrip saxpy.cl -O
  spirl roundtrip life.spv scale.spv --via 'spirv-opt -O {in} -o {out}' --accept rounding";

/// Send modules through LLVM IR and back, or through another tool, and tell whether they still mean the same
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Roundtrip {
    /// Modules, and folders to search for them
    #[arg(value_name = "FILE|DIR", required = true)]
    inputs: Vec<PathBuf>,
    /// The tool under test, which reads {in} and writes {out}; no shell is involved
    #[arg(long, value_name = "COMMAND", conflicts_with = "way")]
    via: Option<Via>,
    #[command(flatten)]
    way: Way,
    /// Keep the module that comes back, if it is valid; for several, this is a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    comparison: ComparisonOptions,
    /// The time that each stage may take for one module
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    acceptance: Acceptance,
    /// Take only every Nth module from the Ith on, so that N machines can share the work
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Fail only on a verdict that is worse than in this earlier output of --json
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the report as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Save what is needed to repeat each failure in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(own, all)| own.trim().parse().ok().zip(all.trim().parse().ok()));
    numbers
        .filter(|&(own, all)| (1..=all).contains(&own))
        .ok_or("expected I/N with I from 1 to N, as in 2/8")
}

impl Roundtrip {
    pub fn run(self) -> Result<()> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let (own, all) = self.shard.unwrap_or((1, 1));
        let modules: Vec<_> = self.modules()?.into_iter().skip(own - 1).step_by(all).collect();
        let route = Route::new(
            self.via.as_ref(),
            &self.way,
            &self.comparison,
            self.timeout,
            self.keep.is_some(),
        )?;
        // The bar hides itself unless standard error is a terminal.
        let (progress, findings) = (ProgressBar::new(modules.len() as u64), Mutex::new(Vec::new()));
        batch::in_parallel(modules.iter().enumerate(), |(index, module)| {
            let finding = self.send(&route, module, baseline.as_ref());
            findings.lock().unwrap_or_else(PoisonError::into_inner).push((index, finding));
            progress.inc(1);
        })?;
        progress.finish_and_clear();
        let mut findings = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        findings.sort_by_key(|finding| finding.0);
        let findings = findings.into_iter().map(|it| it.1).collect::<Result<Vec<_>>>()?;

        let write = if self.json { report::json } else { report::text };
        // The trips may have taken hours, so one report that cannot be written does not stop the other.
        let junit = self.junit.as_ref();
        let saved = junit.map(|path| output::write(path, report::junit(&findings).as_bytes()));
        output::print(write(&findings, route.validates))?;
        saved.transpose()?;
        let failures: Vec<_> = findings.iter().filter(|finding| finding.fails).collect();
        let Some(first) = failures.first() else { return Ok(()) };
        let (count, total, Finding { file, verdict, .. }) = (failures.len(), findings.len(), first);
        bail!("{count} of {total} did not pass, first {file} ({verdict})")
    }

    /// Each with a relative path that no other has.
    fn modules(&self) -> Result<Vec<Found>> {
        if self.inputs.iter().chain(&self.output).any(|path| input::is_standard(path)) {
            return Err(Usage("a round trip reads and writes files, not -".into()).into());
        }
        for input in &self.inputs {
            fs::metadata(input).with_context(|| format!("cannot read {}", input.display()))?;
        }
        let (mut found, unreadable) = batch::find(&self.inputs)?;
        if let Some(error) = unreadable.into_iter().next() {
            return Err(error);
        }
        let mut taken = HashSet::new();
        for (index, module) in found.iter_mut().enumerate() {
            while !taken.insert(module.relative.clone()) {
                module.relative = Path::new(&index.to_string()).join(&module.relative);
            }
        }
        let real = |path: &Path| fs::canonicalize(path).ok();
        let inputs: HashSet<_> = found.iter().filter_map(|module| real(&module.input)).collect();
        let mut outputs = found.iter().filter_map(|module| real(&self.output_of(module)?));
        if let Some(output) = outputs.find(|output| inputs.contains(output)) {
            return Err(Usage(format!("-o would replace the input {}", output.display())).into());
        }
        if found.is_empty() { bail!("found no SPIR-V module") } else { Ok(found) }
    }

    fn output_of(&self, module: &Found) -> Option<PathBuf> {
        let output = self.output.as_ref()?;
        let is_one = matches!(&self.inputs[..], [only] if !only.is_dir()) && !output.is_dir();
        Some(if is_one { output.clone() } else { output.join(&module.relative) })
    }

    /// Sends one module on its trip. An `Err` is a failure of this machine or of the options, and says
    /// nothing of the module.
    fn send(&self, route: &Route, module: &Found, baseline: Option<&Baseline>) -> Result<Finding> {
        let mut trip = Trip::new(route, &module.input)?;
        let (verdict, reason) = trip.make()?;
        let file = module.input.display().to_string();
        let fails = !self.acceptance.accepts(verdict)
            && match baseline.and_then(|baseline| baseline.verdict(&file)) {
                Some(earlier) => verdict.is_worse_than(earlier),
                None => true,
            };
        // What a failed tool leaves may be half a module.
        if let Some(path) = self.output_of(module).filter(|_| verdict != Verdict::Failed)
            && let Some(bytes) = trip.result()
        {
            output::write_in_folder(&path, &bytes)?;
        }
        let is_failure = fails || verdict.is_worse_than(Verdict::Unsupported);
        if let Some(folder) = self.keep.as_ref().filter(|_| is_failure) {
            let folder = folder.join(module.relative.with_added_extension("failure"));
            trip.keep(&folder, &format!("{file}: {verdict}: {reason}"))?;
        }
        Ok(Finding { file, verdict, reason, evidence: trip.comparison["evidence"].take(), fails })
    }
}
