//! Rewrites of scalar code. Each public function is one step of the pipeline.
//!
//! Those up to [`cut_regions`] put a work-item's code into the form that the analyses read. Several of
//! them decide for themselves where they pay, by limits at the top of their files. The later ones do what
//! `choose` has decided.

mod address;
mod callee;
mod cell;
mod copy;
mod forward_progress;
mod images;
mod in_place;
mod inline;
mod item;
mod join_barriers;
mod loops;
mod offsets;
mod pointer_arguments;
mod private;
mod recursion;
mod regions;
mod scalarize;
mod select_stores;
mod spill;
mod split;
mod stack;
mod unroll;
mod unset;
mod version;

pub(super) use self::address::mark_addresses;
pub(super) use self::forward_progress::ensure_forward_progress;
pub(super) use self::in_place::read_in_place;
pub(super) use self::inline::{apply_fast_math, inline_all_but};
pub(super) use self::item::build_item;
pub(super) use self::join_barriers::join_barriers;
pub(super) use self::loops::rewrite_loops;
pub(super) use self::regions::cut_regions;
pub(super) use self::scalarize::scalarize;
pub(super) use self::select_stores::select_stores;
pub(super) use self::split::split_large_functions;
pub(super) use self::stack::use_stack;
pub(super) use self::unroll::unroll;
pub(super) use self::unset::finalize_unset_memory;
pub(super) use self::version::{Versioned, simplify_interiors, version};
use super::Job;
use super::analysis::Graph;
use crate::Result;
use crate::llvm::{Effect, Value};
use crate::scalar::always_passes;

pub(super) const SIMPLIFY: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

/// Runs function passes, and then leaves the form that the analyses need: two-way branches, reducible
/// loops with one latch and exits of their own, and loop-closed values.
pub(super) fn normalize(job: &Job<'_, '_>, passes: &str) -> Result<()> {
    job.run_passes(&format!("function({passes},lower-switch,loop-simplify,lcssa)"))?;
    if job.live_functions().all(Graph::is_reducible) {
        return Ok(());
    }
    // LLVM 22's `fix-irreducible` gives a phi a wrong value if one block branches to two entries of
    // its cycle. Without critical edges none does.
    job.run_passes("function(break-crit-edges,fix-irreducible,loop-simplify,lcssa)")
}

/// Lets LLVM use the ranges of values and the module's hints, and then drops those hints.
pub(super) fn propagate(job: &Job<'_, '_>) -> Result<()> {
    normalize(job, &format!("{SIMPLIFY},correlated-propagation,adce"))?;
    let spent = job
        .live_functions()
        .flat_map(Value::instructions)
        .filter(|&it| it.effect() == Effect::Hint || always_passes(job.primitives, it));
    spent.collect::<Vec<_>>().into_iter().for_each(Value::erase);
    Ok(())
}
