//! Verdicts, and the forms that they are reported in.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use spirl::roundtrip::Verdict;
use strum::VariantArray;

use crate::input;
use crate::text::{self, xml};

const NOT_VALIDATED: &str = "spirv-val is not installed, so only spirl has validated the results";

/// Of the JSON report. The first had no number, and its `same` did not say that all code had run.
const VERSION: u64 = 2;

// The verdicts that give the status 0.
#[derive(clap::Args)]
pub struct Acceptance {
    /// Let these verdicts pass too: rounding, partly, interface-only, unsupported
    #[arg(long, value_name = "VERDICTS", value_delimiter = ',', value_parser = acceptable)]
    accept: Vec<Verdict>,
    /// Let no other verdict pass, which is the default
    #[arg(long, value_name = "VERDICT", value_parser = ["same"], conflicts_with = "accept")]
    require: Option<String>,
}

fn acceptable(word: &str) -> Result<Verdict, &'static str> {
    let verdict = word.trim().parse().ok().filter(|&it| it < Verdict::Differs);
    verdict.ok_or("expected same, rounding, partly, interface-only or unsupported")
}

impl Acceptance {
    pub fn accepts(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Same || self.accept.contains(&verdict)
    }
}

pub struct Finding {
    pub file: String,
    pub verdict: Verdict,
    pub reason: String,
    /// As `spirl diff --json` gives it, or null if nothing was compared.
    pub evidence: Value,
    /// Whether it makes the status 1.
    pub fails: bool,
}

impl Finding {
    /// The coverage and the runs, in words.
    fn summary(&self) -> Option<String> {
        let number = |key| self.evidence[key].as_u64();
        let discarded = self.evidence["discarded"].as_object()?.iter();
        let discarded: String =
            discarded.map(|(why, count)| format!(", {count} thrown away as {why}")).collect();
        Some(format!(
            "{} of {} blocks in {} runs{discarded}",
            number("covered")?,
            number("blocks")?,
            number("runs")?
        ))
    }
}

/// The verdicts of an earlier run, by file.
pub struct Baseline(HashMap<String, Verdict>);

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = input::read(path)?;
        let problem =
            || format!("{} is no report from `spirl roundtrip --json`", input::name(path));
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let report: Value = serde_json::from_slice(text).with_context(problem)?;
        let version = report["version"].as_u64().unwrap_or(1);
        ensure!(version <= VERSION, "{} is from a later version of spirl", input::name(path));
        let row = |it: &Value| {
            let verdict: Verdict = it["verdict"].as_str()?.parse().ok()?;
            Some((
                key(it["file"].as_str()?),
                if version == 1 { verdict.max(Verdict::Partly) } else { verdict },
            ))
        };
        let rows = report["modules"].as_array().and_then(|rows| rows.iter().map(row).collect());
        rows.map(Self).with_context(problem)
    }

    pub fn verdict(&self, file: &str) -> Option<Verdict> {
        self.0.get(&key(file)).copied()
    }
}

/// The same for each way to write one path.
fn key(file: &str) -> String {
    std::path::absolute(file).map_or_else(|_| file.into(), |path| path.display().to_string())
}

pub fn text(findings: &[Finding], validated: bool) -> String {
    let line = |finding: &Finding| {
        let Finding { file, verdict, reason, .. } = finding;
        let colon = if reason.is_empty() { "" } else { ": " };
        let summary = finding.summary().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("{verdict:<14} {file}{summary}{colon}{reason}")
    };
    let count = |&verdict: &Verdict| {
        let count = findings.iter().filter(|finding| finding.verdict == verdict).count();
        (count != 0).then(|| format!("{count} {verdict}"))
    };
    let mut lines: Vec<_> = findings.iter().map(line).collect();
    if !validated {
        lines.push(format!("note: {NOT_VALIDATED}"));
    }
    lines.push(Verdict::VARIANTS.iter().filter_map(count).collect::<Vec<_>>().join(", "));
    text::lines(lines)
}

pub fn json(findings: &[Finding], validated: bool) -> String {
    let module = |it: &Finding| json!({"file": it.file, "verdict": it.verdict.to_string(), "reason": it.reason, "evidence": it.evidence});
    let notes = if validated { vec![] } else { vec![NOT_VALIDATED] };
    let modules: Vec<_> = findings.iter().map(module).collect();
    text::indented_json(&json!({"version": VERSION, "modules": modules, "notes": notes}))
}

/// What does not fail and is not the same counts as skipped.
pub fn junit(findings: &[Finding]) -> String {
    let is_skipped = |finding: &&Finding| !finding.fails && finding.verdict != Verdict::Same;
    let case = |finding: &Finding| {
        let (name, message) =
            (xml(&finding.file), xml(&format!("{}: {}", finding.verdict, finding.reason)));
        let body = if finding.fails {
            format!(r#"<failure type="{}" message="{message}"/>"#, finding.verdict)
        } else if is_skipped(&finding) {
            format!(r#"<skipped message="{message}"/>"#)
        } else {
            String::new()
        };
        let summary = finding
            .summary()
            .map(|it| format!("<system-out>{}</system-out>", xml(&it)))
            .unwrap_or_default();
        format!("  <testcase classname=\"roundtrip\" name=\"{name}\">{body}{summary}</testcase>\n")
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
        <testsuite name=\"spirl roundtrip\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n\
        {}</testsuite>\n",
        findings.len(),
        findings.iter().filter(|finding| finding.fails).count(),
        findings.iter().filter(is_skipped).count(),
        findings.iter().map(case).collect::<String>(),
    )
}
