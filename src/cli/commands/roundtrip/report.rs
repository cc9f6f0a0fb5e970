//! Verdicts, and the forms that they are reported in.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::input;
use crate::text::{self, xml};

const NOT_VALIDATED: &str = "spirv-val is not installed, so only spirl has validated the results";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Same,
    InterfaceOnly,
    Unsupported,
    Differs,
    Failed,
}

const NAMES: [(Verdict, &str); 5] = [
    (Verdict::Same, "same"),
    (Verdict::InterfaceOnly, "interface-only"),
    (Verdict::Unsupported, "unsupported"),
    (Verdict::Differs, "differs"),
    (Verdict::Failed, "failed"),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Requirement {
    Same,
}

impl Verdict {
    /// To differ and to fail are equally bad.
    pub fn is_worse_than(self, other: Self) -> bool {
        self.min(Self::Differs) > other
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

impl FromStr for Verdict {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0).ok_or(())
    }
}

pub struct Finding {
    pub file: String,
    pub verdict: Verdict,
    pub reason: String,
    /// Whether it makes the status 1.
    pub fails: bool,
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
        let row =
            |it: &Value| Some((key(it["file"].as_str()?), it["verdict"].as_str()?.parse().ok()?));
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
    let line = |Finding { file, verdict, reason, .. }: &Finding| {
        let colon = if reason.is_empty() { "" } else { ": " };
        format!("{verdict:<14} {file}{colon}{reason}")
    };
    let count = |&(verdict, name): &(Verdict, &str)| {
        let count = findings.iter().filter(|finding| finding.verdict == verdict).count();
        (count != 0).then(|| format!("{count} {name}"))
    };
    let mut lines: Vec<_> = findings.iter().map(line).collect();
    if !validated {
        lines.push(format!("note: {NOT_VALIDATED}"));
    }
    lines.push(NAMES.iter().filter_map(count).collect::<Vec<_>>().join(", "));
    text::lines(lines)
}

pub fn json(findings: &[Finding], validated: bool) -> String {
    let module = |it: &Finding| json!({"file": it.file, "verdict": it.verdict.to_string(), "reason": it.reason});
    let notes = if validated { vec![] } else { vec![NOT_VALIDATED] };
    let modules: Vec<_> = findings.iter().map(module).collect();
    text::indented_json(&json!({"modules": modules, "notes": notes}))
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
        format!("  <testcase classname=\"roundtrip\" name=\"{name}\">{body}</testcase>\n")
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
