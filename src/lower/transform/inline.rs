//! The steps `fast-math` and `inline`. They come before the item is built, and so run once for all candidates.

use super::{callee, unset};
use crate::Result;
use crate::llvm::{AttributePlace, Value};
use crate::lower::Job;
use crate::lower::analysis::{callers_first, calls};
use crate::lower::kernel::{ScalarKernel, subject};
use crate::scalar::{Checker, check_inlined_size, fast_math, inline, is_inlined};

/// Each level of calls takes passes over the whole module.
const MOST_LEVELS: usize = 8;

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
    // `early-cse` would hand a load the value of a store that a robust buffer is yet to drop.
    let passes = if job.is_robust { "sroa,simplifycfg" } else { "sroa,early-cse,simplifycfg" };
    job.run_passes(&format!("function({passes})"))?;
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
    if job.checks.is_some() {
        inline_leaves(job, kernel.entry)?;
    }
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

/// Inlines the lowest levels of calls one by one. A check's mark keeps a variable in memory until all its
/// accesses are in one function, and promoting it there costs as much as that function has blocks.
fn inline_leaves<'c>(job: &Job<'c, '_>, root: Value<'c>) -> Result<()> {
    for function in job.module.functions() {
        function.remove_attribute(AttributePlace::Function, "alwaysinline");
    }
    for _ in 0..MOST_LEVELS {
        let is_leaf = |it| is_inlined(it) && !calls(it).any(|(_, callee)| is_inlined(callee));
        let (leaves, callers): (Vec<_>, Vec<_>) =
            callers_first(root).into_iter().partition(|&it| is_leaf(it));
        if callers.len() == 1 {
            break;
        }
        leaves.into_iter().for_each(|leaf| inline(job.module, leaf));
        job.run_passes("always-inline")?;
        Checker::promote(&subject(job), &callers_first(root))?;
    }
    Ok(())
}
