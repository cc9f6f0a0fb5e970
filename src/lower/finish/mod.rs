//! The steps after `emit`: LLVM's passes on the vector code, and what its back end must not be given.

mod debug;
mod permutes;
mod promote;
mod single_lane;
mod wide_masks;

pub(super) use self::debug::describe_functions;
use super::{Job, Rule};
use crate::llvm::{AttributePlace, Linkage, Opcode, Value};
use crate::{Error, Result, library};

/// `instcombine` follows each `freeze` back through all that it depends on, so many take it long.
const MOST_FREEZES_TO_COMBINE: usize = 256;

/// Checked code is never split, and several of the back end's passes take quadratic time on its many checks.
const LARGEST_OPTIMIZED_IF_CHECKED: usize = 30_000;

/// For code of one lane: LLVM may still vectorise a work-item's own loops.
const VECTORIZE_LOOPS: &str =
    "function(loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// How much is asked of LLVM's passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Full,
    /// Only the simplest passes run, after the others were found to break this kernel's IR.
    Plain,
}

fn defined_functions<'c>(job: &Job<'c, '_>) -> impl Iterator<Item = Value<'c>> {
    job.module.functions().filter(|it| !it.is_declaration())
}

pub(super) fn drop_scalar_code(job: &Job<'_, '_>, symbol: &str) -> Result<()> {
    for function in defined_functions(job).filter(|it| it.name() != symbol) {
        function.set_linkage(Linkage::Internal);
    }
    job.run_passes("globaldce")
}

/// Unlike [`Job::run_passes`], this does not verify the IR in a debug build. If a pass breaks it,
/// `pipeline::lower` must get to see that and try again with [`Effort::Plain`].
fn run_passes(job: &Job<'_, '_>, pipeline: &str) -> Result<()> {
    job.module.run_passes(pipeline, job.machine).map_err(Error::internal)
}

pub(super) fn optimize(job: &Job<'_, '_>, effort: Effort) -> Result<()> {
    if effort == Effort::Plain || !job.uses(Rule::OptimizeVectors) {
        return run_passes(job, "function(lower-expect,mem2reg,dce)");
    }
    let combine = if defined_functions(job).all(has_few_freezes) {
        "instcombine<no-verify-fixpoint>"
    } else {
        "instsimplify"
    };
    run_passes(
        job,
        &format!(
            "function(lower-expect,sroa,early-cse<memssa>,simplifycfg,{combine},\
             loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)"
        ),
    )?;
    if job.lanes == 1 && job.uses(Rule::LongVectors) && assembles_many_vectors(job) {
        run_passes(job, "function(slp-vectorizer,instcombine<no-verify-fixpoint>)")?;
    }
    match job.lanes {
        1 if job.uses(Rule::VectorizeLoops) => run_passes(job, VECTORIZE_LOOPS),
        // The user's own loop passes come next.
        1 => run_passes(job, "function(loop-simplify,lcssa)"),
        _ => Ok(()),
    }
}

/// Built-ins take their vectors apart, and the SLP vectoriser joins them again. It is slow on other code.
fn assembles_many_vectors(job: &Job<'_, '_>) -> bool {
    let instructions = || defined_functions(job).flat_map(Value::instructions);
    let insertions = instructions().filter(|it| it.opcode() == Some(Opcode::InsertElement));
    insertions.count() * 20 > instructions().count()
}

fn has_few_freezes(function: Value<'_>) -> bool {
    let mut freezes = function.instructions().filter(|it| it.opcode() == Some(Opcode::Freeze));
    freezes.nth(MOST_FREEZES_TO_COMBINE).is_none()
}

/// The rewrites that a later pass would undo.
pub(super) fn fit_to_back_end(job: &Job<'_, '_>) -> Result<()> {
    if job.lanes > 1 && job.uses(Rule::PromoteNarrow) {
        defined_functions(job).for_each(|function| promote::promote_narrow_lanes(job, function));
    }
    if job.cpu.has_masks {
        for function in defined_functions(job) {
            single_lane::unmask_single_lanes(job, function);
            permutes::narrow_permute_indices(job, function);
        }
    } else if job.lanes >= 4 && job.uses(Rule::WidenMasks) {
        defined_functions(job).for_each(|function| wide_masks::widen_masks(job, function));
        run_passes(job, "function(adce)")?;
    }
    if job.cpu.vector_bits > 128 {
        // LLVM aligns the stack for its spills only if it has a frame pointer. Most would else span two lines.
        let keeps_frame = job.context.text_attribute("frame-pointer", "all");
        defined_functions(job)
            .for_each(|it| it.add_attribute(AttributePlace::Function, keeps_frame));
    }
    library::finish(job.module, job.cpu);
    if job.checks.is_some() {
        defined_functions(job).for_each(|function| hurry_if_large(job, function));
    }
    Ok(())
}

/// Has the back end skip its optional passes.
fn hurry_if_large<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    // Tests do this to what is far too small for it.
    let largest = if job.constraints.keeps_all_calls { 0 } else { LARGEST_OPTIMIZED_IF_CHECKED };
    if function.instructions().nth(largest).is_some() {
        leave_unoptimized(job, function);
    }
}

/// LLVM accepts `optnone` only with `noinline`.
fn leave_unoptimized<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    for name in ["noinline", "optnone"] {
        function.add_attribute(AttributePlace::Function, job.context.attribute(name, 0));
    }
}
