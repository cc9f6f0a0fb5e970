//! The report for scripts.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Diff, Evidence};

impl Diff {
    /// What `spirl diff --json` prints.
    pub fn to_json(&self) -> Value {
        let entry_points = self.findings().zip(self.evidence.chunks(1));
        let entry_points = entry_points.map(|((name, verdict, reason), evidence)| {
            json!({
                "name": name,
                "verdict": verdict.to_string(),
                "reason": reason,
                "evidence": totals(evidence),
            })
        });
        json!({
            "verdict": self.verdict().to_string(),
            "reason": self.reason(),
            "interface": self.changes,
            "notes": self.notes,
            "evidence": totals(&self.evidence),
            "entry_points": entry_points.collect::<Vec<_>>(),
        })
    }
}

/// What some entry points rest on, together.
fn totals(all: &[Evidence]) -> Value {
    let sum = |of: fn(&Evidence) -> u32| all.iter().map(|it| u64::from(of(it))).sum::<u64>();
    let mut discarded = BTreeMap::<_, u64>::new();
    for (why, &count) in all.iter().flat_map(|it| &it.discarded) {
        *discarded.entry(why.to_string()).or_default() += u64::from(count);
    }
    let errors = all.iter().filter_map(|it| Some(it.rounding.as_ref()?.error));
    json!({
        "runs": sum(|it| it.runs),
        "discarded": discarded,
        "blocks": sum(|it| it.blocks),
        "covered": sum(|it| it.covered),
        "missed": all.iter().flat_map(|it| &it.missed).collect::<Vec<_>>(),
        "largest_error": errors.reduce(f64::max),
    })
}
