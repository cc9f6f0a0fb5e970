//! What a comparison has found.

use std::collections::BTreeMap;
use std::fmt;

use super::Witness;

/// How a module has come through, from best to worst. A [`Diff`] is never `Unsupported` or `Failed`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// All results agree, and every reachable block of both modules ran in runs that count.
    Same,
    /// The same, but floats differ by no more than reordered or fused arithmetic explains.
    Rounding,
    /// Nothing differed, but some code never ran.
    Partly,
    /// The interfaces agree, and no run counted.
    InterfaceOnly,
    /// A round trip cannot take the original.
    Unsupported,
    /// The interface or a result is not the same.
    Differs,
    /// No valid module came back from a round trip.
    Failed,
}

impl Verdict {
    /// To differ and to fail are equally bad.
    pub fn is_worse_than(self, other: Self) -> bool {
        self.min(Self::Differs) > other
    }
}

/// How two modules compare. Its text comes from the modules, and may hold any character.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// The changes of the interface that a client could notice.
    pub changes: Vec<String>,
    /// What is worth knowing, and no difference.
    pub notes: Vec<String>,
    /// The name of each entry point that both have, and what running it showed.
    pub entry_points: Vec<(String, Outcome)>,
    /// What each of those outcomes rests on.
    pub evidence: Vec<Evidence>,
}

/// What running one entry point of both modules showed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The results agreed in this many runs.
    Same(u32),
    /// They agreed in this many runs, but for rounding.
    Rounding(u32),
    /// The first difference, and the launch that shows it.
    Differs(String),
    /// Why no run counted.
    NotRun(String),
}

/// The runs of one entry point.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evidence {
    /// The runs that counted.
    pub runs: u32,
    /// The runs that did not.
    pub discarded: BTreeMap<Discard, u32>,
    /// The reachable blocks of both modules.
    pub blocks: u32,
    /// Those of them that ran in runs that counted.
    pub covered: u32,
    /// Where the first few others are: a source line, or else a function and a label.
    pub missed: Vec<String>,
    /// The largest error that rounding explains.
    pub rounding: Option<Rounding>,
    /// Small inputs that show a difference.
    pub witness: Option<Witness>,
}

/// Why a run does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[non_exhaustive]
pub enum Discard {
    /// The first module leaves an object, or does something else that a checked run stops at.
    #[strum(to_string = "the first module faults")]
    Fault,
    /// It goes round its loops more often than the search can afford.
    #[strum(to_string = "the first module runs too long")]
    Endless,
    /// Its results depend on a data race.
    #[strum(to_string = "its results depend on a race")]
    Race,
    /// They depend on an undefined value, or on the address of a variable.
    #[strum(to_string = "its results are undefined")]
    Undefined,
}

/// Two numbers that differ by no more than rounding explains.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rounding {
    /// Their distance, as a share of the larger magnitude if that is above 1.
    pub error: f64,
    /// Their place, and both values.
    pub description: String,
}

impl Diff {
    /// The first thing that tells the modules apart.
    pub fn first_difference(&self) -> Option<String> {
        let mut results = self.entry_points.iter().filter(|it| matches!(it.1, Outcome::Differs(_)));
        let result = results.next().map(|(name, outcome)| format!("{name}: {outcome}"));
        self.changes.first().cloned().or(result)
    }

    /// Whether the results of any entry point were found to agree.
    pub fn has_evidence(&self) -> bool {
        self.entry_points.iter().any(|it| matches!(it.1, Outcome::Same(_) | Outcome::Rounding(_)))
    }

    /// The name, the verdict and the reason in words of each entry point.
    pub fn findings(&self) -> impl Iterator<Item = (&str, Verdict, String)> {
        let all = self.entry_points.iter().zip(&self.evidence);
        all.map(|((name, outcome), evidence)| {
            (name.as_str(), evidence.verdict(outcome), evidence.explain(outcome))
        })
    }

    /// That of the two modules as a whole.
    pub fn verdict(&self) -> Verdict {
        match self.findings().map(|it| it.1).max() {
            _ if self.first_difference().is_some() => Verdict::Differs,
            Some(worst) if self.has_evidence() => worst.min(Verdict::Partly),
            _ => Verdict::InterfaceOnly,
        }
    }

    /// Why the verdict is not [`Verdict::Same`].
    pub fn reason(&self) -> String {
        let short = self.findings().filter(|it| it.1 != Verdict::Same);
        let reasons: Vec<_> = short.map(|(name, _, reason)| format!("{name}: {reason}")).collect();
        let nothing = self.entry_points.is_empty().then(|| "there is no entry point".into());
        self.first_difference().or(nothing).unwrap_or_else(|| reasons.join("; "))
    }
}

impl Evidence {
    fn verdict(&self, outcome: &Outcome) -> Verdict {
        match outcome {
            Outcome::Differs(_) => Verdict::Differs,
            Outcome::NotRun(_) => Verdict::InterfaceOnly,
            _ if self.covered < self.blocks => Verdict::Partly,
            Outcome::Rounding(_) => Verdict::Rounding,
            Outcome::Same(_) => Verdict::Same,
        }
    }

    fn explain(&self, outcome: &Outcome) -> String {
        let (mut text, &Self { covered, blocks, .. }) = (outcome.to_string(), self);
        if matches!(outcome, Outcome::Differs(_) | Outcome::NotRun(_)) {
            return text;
        }
        if let Some(Rounding { error, description }) = &self.rounding {
            text += &format!(" of up to {error:.1e} ({description})");
        }
        if covered == blocks {
            return format!("{text}; all {blocks} blocks ran");
        }
        let share = u64::from(covered) * 100 / u64::from(blocks);
        format!(
            "{text}; {covered} of {blocks} blocks ran ({share}%), and not {}",
            self.missed.join(", ")
        )
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |runs: &u32| format!("{runs} run{}", if *runs == 1 { "" } else { "s" });
        match self {
            Self::Same(runs) => write!(f, "the same in {}", count(runs)),
            Self::Rounding(runs) => write!(f, "the same in {}, but for rounding", count(runs)),
            Self::Differs(difference) => f.write_str(difference),
            Self::NotRun(reason) => write!(f, "not compared: {reason}"),
        }
    }
}
