//! The steps that depend on no fact and no choice, and so run once for all candidates.

use super::unset;
use crate::Result;
use crate::llvm::{AttributePlace, Value};
use crate::lower::Job;
use crate::scalar::{check_inlined_size, fast_math, inline, is_inlined};

/// Promotes each function's variables, and then makes the rewrites that change the bits of floats.
pub fn settle_fast_math(job: &Job<'_, '_>) -> Result<()> {
    // Any function may reach a barrier, so no pass may copy a call into the arms of a branch.
    let convergent = job.context.attribute("convergent", 0);
    for function in job.module.functions().filter(|&it| is_inlined(it)) {
        function.add_attribute(AttributePlace::Function, convergent);
    }
    if job.checks.is_none() {
        job.module.functions().for_each(|function| unset::hide_fills(job, function));
    }
    job.run_passes("function(sroa,early-cse,simplifycfg)")?;
    let builder = job.builder();
    for function in job.module.functions() {
        fast_math::settle(&builder, function, job.cpu.has_fma);
    }
    Ok(())
}

/// Inlines all that the kernel's function calls. No later pass changes that function, so that each
/// candidate can start from it.
pub fn inline_into<'c>(job: &Job<'c, '_>, entry: Value<'c>) -> Result<()> {
    check_inlined_size(job.limits, &[entry])?;
    for callee in job.module.functions().filter(|&it| it != entry && is_inlined(it)) {
        inline(job.module, callee);
    }
    job.run_passes("always-inline")?;
    entry.remove_attribute(AttributePlace::Function, "alwaysinline");
    for name in ["noinline", "optnone"] {
        entry.add_attribute(AttributePlace::Function, job.context.attribute(name, 0));
    }
    Ok(())
}
