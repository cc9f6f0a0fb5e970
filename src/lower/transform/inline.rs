//! The steps `fast-math` and `inline`. They come before the item is built, and so run once for all candidates.

use super::{callee, unset};
use crate::Result;
use crate::llvm::{AttributePlace, Value};
use crate::lower::Job;
use crate::lower::kernel::ScalarKernel;
use crate::scalar::{check_inlined_size, fast_math, inline, is_inlined};

/// Promotes each function's variables, and then makes the rewrites that change the bits of floats.
pub fn apply_fast_math(job: &Job<'_, '_>) -> Result<()> {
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
        fast_math::apply(&builder, function, job.cpu.has_fma);
    }
    Ok(())
}

/// Inlines every function but the kernel's own and those `kept`, of which each follows its callers. No
/// later pass changes what is left, so that each candidate can start from it.
pub fn inline_all_but<'c>(
    job: &Job<'c, '_>,
    kernel: &ScalarKernel<'c>,
    kept: &[Value<'c>],
) -> Result<()> {
    let roots = [&[kernel.entry], kept].concat();
    for &root in &roots {
        root.remove_attribute(AttributePlace::Function, "alwaysinline");
        root.add_attribute(AttributePlace::Function, job.context.attribute("noinline", 0));
    }
    check_inlined_size(job.limits, &roots)?;
    for callee in job.module.functions().filter(|&it| is_inlined(it)) {
        inline(job.module, callee);
    }
    job.run_passes("always-inline")?;

    let variables = kernel.variables.iter().map(|it| it.0).collect();
    for &function in kept.iter().rev() {
        callee::close(job, function, &variables)?;
    }
    for function in job.live_functions() {
        // Functions that only call each other are still there.
        function.remove_attribute(AttributePlace::Function, "alwaysinline");
        for name in ["noinline", "optnone"] {
            function.add_attribute(AttributePlace::Function, job.context.attribute(name, 0));
        }
    }
    Ok(())
}
