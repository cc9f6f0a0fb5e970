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

pub(super) fn finish(job: &Job<'_, '_>, symbol: &str, narrow: Option<Narrow>) -> Result<()> {
    let defined = || job.module.functions().filter(|it| !it.is_declaration());
    defined().filter(|it| it.name() != symbol).for_each(|it| it.set_linkage(Linkage::Internal));
    job.module.verify().map_err(Error::internal)?;
    let combine = match defined().all(has_few_freezes) {
        true => "instcombine<no-verify-fixpoint>",
        false => "instsimplify",
    };
    job.run_passes(&format!(
        "globaldce,function(lower-expect,sroa,early-cse<memssa>,simplifycfg,{combine},\
        loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)"
    ))?;
    if narrow == Some(Narrow::Cheaper) {
        job.run_passes(VECTORISE_OWN_LOOPS)?;
    } else if job.lanes == 1 {
        job.run_passes("function(loop-simplify,lcssa)")?;
    } else if !job.cpu.has_masks && job.lanes >= 4 {
        defined().for_each(|function| emit::widen_masks(job, function));
        job.run_passes("function(adce)")?;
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
