//! Drops the scalar code, and optimises what was emitted.

use super::plan::Narrow;
use super::{Job, emit, library};
use crate::llvm::{Linkage, Opcode, Value};
use crate::{Error, Result};

/// `instcombine` follows each `freeze` back through all that it depends on, so many take it long.
const MOST_FREEZES_TO_COMBINE: usize = 256;

/// Where work-items make poor lanes, the rounds of their own loops may make good ones.
const VECTORISE_OWN_LOOPS: &str =
    "function(loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// How much is asked of LLVM's passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Full,
    /// Only the simplest passes run, after the others were found to break this kernel's IR.
    Plain,
}

/// The result is not verified.
pub(super) fn finish(
    job: &Job<'_, '_>,
    symbol: &str,
    narrow: Option<Narrow>,
    effort: Effort,
) -> Result<()> {
    let defined = || job.module.functions().filter(|it| !it.is_declaration());
    defined().filter(|it| it.name() != symbol).for_each(|it| it.set_linkage(Linkage::Internal));
    let combine = match defined().all(has_few_freezes) {
        true => "instcombine<no-verify-fixpoint>",
        false => "instsimplify",
    };
    job.run_passes(&match effort {
        Effort::Full => format!(
            "globaldce,function(lower-expect,sroa,early-cse<memssa>,simplifycfg,{combine},\
             loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)"
        ),
        Effort::Plain => "globaldce,function(lower-expect,mem2reg,dce)".into(),
    })?;
    // What those passes broke is for the caller to find, also in a debug build.
    let run_unverified =
        |passes| job.module.run_passes(passes, job.machine).map_err(Error::internal);
    if narrow == Some(Narrow::Cheaper) && effort == Effort::Full {
        run_unverified(VECTORISE_OWN_LOOPS)?;
    } else if job.lanes == 1 {
        run_unverified("function(loop-simplify,lcssa)")?;
    } else if !job.cpu.has_masks && job.lanes >= 4 {
        defined().for_each(|function| emit::widen_masks(job, function));
        run_unverified("function(adce)")?;
    }
    if job.cpu.has_masks {
        defined().for_each(|function| emit::unmask_single_lanes(job, function));
        defined().for_each(|function| emit::narrow_permute_indices(job, function));
    }
    library::finish(job.module, job.cpu);
    Ok(())
}

fn has_few_freezes(function: Value<'_>) -> bool {
    let mut freezes = function.instructions().filter(|it| it.opcode() == Some(Opcode::Freeze));
    freezes.nth(MOST_FREEZES_TO_COMBINE).is_none()
}
