//! Tells whether two modules mean the same: see [`Module::diff`].
//!
//! `interface` compares what the modules declare. For each entry point and each of the `variations`
//! of its specialisation constants, a `comparison` runs both on the values that `generate` makes for
//! the numbers that `contents` finds in each parameter.

mod comparands;
mod comparison;
mod contents;
mod draw;
mod generate;
mod input;
mod interface;
mod side;
mod tolerance;
mod usage;
mod variations;

use std::fmt;

pub use input::Input;
pub use tolerance::{Mismatch, Tolerance};

use crate::runtime::Grid;
use crate::{Module, Result, Specialization};

/// What [`Module::diff`] compares, and on which inputs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiffOptions<'a> {
    /// Compares only the entry points of this name.
    pub entry: Option<&'a str>,
    /// The same seed gives the same inputs.
    pub seed: u64,
    /// How far floats may be apart.
    pub tolerance: Tolerance,
    /// Counts every change of the interface as a difference.
    pub strict_interface: bool,
    /// The values that the modules were specialised with. The other constants are varied.
    pub specialization: Specialization,
    /// The second module was made from the first as it is specialised, and needs none of its constants.
    pub is_specialized: bool,
    /// The range to run over, in place of small ones.
    pub grid: Option<Grid<'a>>,
    /// Arguments in place of generated ones, by the index of the first module's parameter.
    pub inputs: Vec<Option<Input>>,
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
}

/// What running one entry point of both modules showed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The results agreed in this many runs, each of which wrote something.
    Same(u32),
    /// The first difference, and the launch that shows it.
    Differs(String),
    /// Why no run counted.
    NotRun(String),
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
        self.entry_points.iter().any(|it| matches!(it.1, Outcome::Same(_)))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(1) => f.write_str("the same in 1 run"),
            Self::Same(runs) => write!(f, "the same in {runs} runs"),
            Self::Differs(difference) => f.write_str(difference),
            Self::NotRun(reason) => write!(f, "not compared: {reason}"),
        }
    }
}

impl Module {
    /// Compares the interfaces of two modules, and runs each entry point of both, checked, on the
    /// same inputs. This module is the original: inputs on which it faults do not count.
    ///
    /// Both run as native code in this process, held in by [`Compiler::with_checks`](crate::Compiler::with_checks).
    ///
    /// ```
    /// let module = spirl::Module::parse(&std::fs::read("spirv-samples/saxpy.spv")?)?;
    /// let diff = module.diff(&module, &Default::default())?;
    /// assert!(diff.first_difference().is_none() && diff.has_evidence());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn diff(&self, other: &Self, options: &DiffOptions) -> Result<Diff> {
        let is_wanted = |name: &str| options.entry.is_none_or(|wanted| wanted == name);
        if options.entry.is_some() && !self.entry_points.iter().any(|it| is_wanted(&it.name)) {
            self.entry_point(options.entry)?;
        }
        let (mut diff, mut ran_all) = (Diff::default(), true);
        let variations = variations::Variations::new([self, other], options);
        for entry in self.entry_points.iter().filter(|entry| is_wanted(&entry.name)) {
            if side::namesake(other, entry).is_some() {
                let outcome = variations.compare(entry, &mut diff.notes)?;
                ran_all &= !matches!(outcome, Outcome::NotRun(_));
                diff.entry_points.push((entry.name.clone(), outcome));
            }
        }
        for (matters, change) in interface::compare([self, other], options, ran_all) {
            let list = if matters || options.strict_interface {
                &mut diff.changes
            } else {
                &mut diff.notes
            };
            list.push(change);
        }
        Ok(diff)
    }
}
