//! Tells whether two modules mean the same: see [`Module::diff`].
//!
//! `interface` compares what the modules declare. For each entry point and each of its `variations`, a
//! `search` looks for inputs that run all of both modules' blocks, which `coverage` counts.
//!
//! A `case` is one set of inputs. `generate` makes the first ones, for the numbers that `contents` finds in
//! each parameter, and `mutate` derives more. A `trial` runs a case on the `rig`, and tells a difference from
//! rounding and from what the first module leaves open. `witness` then makes that case small.

mod case;
mod comparands;
mod contents;
mod coverage;
mod draw;
mod generate;
mod input;
mod interface;
#[cfg(feature = "json")]
mod json;
mod key;
mod mutate;
mod report;
mod rig;
mod search;
mod tolerance;
mod trial;
mod trip;
mod variations;
mod witness;

use std::num::NonZeroU32;

use spirv::ExecutionMode;

pub use input::Input;
pub use report::{Diff, Discard, Evidence, Outcome, Rounding, Verdict};
pub use tolerance::{Mismatch, Tolerance};
pub use trip::{from_bitcode, new_import, to_bitcode};
pub use witness::Witness;

use crate::model::EntryPoint;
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
    /// How many times the usual number of steps the search may take.
    pub effort: Option<NonZeroU32>,
    /// How far floats may be apart. With any tolerance, a larger error differs even if rounding explains it.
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

impl DiffOptions<'_> {
    fn effort(&self) -> u64 {
        self.effort.map_or(1, |it| it.get().into())
    }
}

fn namesake<'m>(module: &'m Module, entry: &EntryPoint) -> Option<&'m EntryPoint> {
    module.entry_points.iter().find(|it| it.name == entry.name && it.model == entry.model)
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
    /// assert_eq!(diff.verdict(), spirl::roundtrip::Verdict::Same);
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
            // A constructor runs before each of the others, which show what it did.
            let is_constructor = self.mode(entry.function, ExecutionMode::Initializer).is_some();
            if namesake(other, entry).is_some() && !is_constructor {
                let (outcome, evidence) = variations.compare(entry, &mut diff.notes)?;
                ran_all &= evidence.runs > 0 || evidence.witness.is_some();
                diff.entry_points.push((entry.name.clone(), outcome));
                diff.evidence.push(evidence);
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
