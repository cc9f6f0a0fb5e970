//! Inlines calls, once it is clear that the result is not too large.

use rustc_hash::FxHashMap;

use super::{fast_math, unset};
use crate::llvm::{AttributePlace, Linkage, Module, Opcode, Value};
use crate::lower::Job;
use crate::{Limits, Result};

pub(super) fn inline_all<'c>(job: &Job<'c, '_>, item: Value<'c>) -> Result<()> {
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
    job.module.functions().for_each(|function| fast_math::settle(&builder, job.cpu, function));
    check_inlined_size(job.limits, &[item])?;
    let callees = job.module.functions().filter(|&it| it != item && is_inlined(it));
    callees.for_each(|function| inline(job.module, function));
    job.run_passes("always-inline")
}

/// Has the pass `always-inline` inline a function wherever it is called, and then remove it.
pub(in crate::lower) fn inline<'c>(module: &Module<'c>, function: Value<'c>) {
    function.set_linkage(Linkage::Internal);
    function.remove_attribute(AttributePlace::Function, "noinline");
    function.add_attribute(AttributePlace::Function, module.context.attribute("alwaysinline", 0));
}

fn is_inlined(function: Value<'_>) -> bool {
    function.is_function()
        && !function.is_declaration()
        && function.attribute(AttributePlace::Function, "noinline").is_none()
}

/// Refuses functions that would together be too large with all their calls inlined.
pub(in crate::lower) fn check_inlined_size(limits: &Limits, functions: &[Value<'_>]) -> Result<()> {
    let mut sizes = FxHashMap::default();
    let each = functions.iter().map(|&function| inlined_size(function, &mut sizes));
    let total = each.fold(0, u64::saturating_add);
    Limits::check("the number of instructions after inlining", total, limits.inlined_instructions)
}

/// Walks the calls depth first, with a stack of its own.
fn inlined_size<'c>(function: Value<'c>, sizes: &mut FxHashMap<Value<'c>, u64>) -> u64 {
    let callee = |it: Value<'c>| (it.opcode() == Some(Opcode::Call)).then(|| it.callee());
    let mut path = vec![(function, function.instructions(), 0u64)];
    while let Some((caller, instructions, size)) = path.last_mut() {
        match instructions.next().map(|it| callee(it).filter(|&it| is_inlined(it))) {
            Some(Some(callee)) if let Some(&known) = sizes.get(&callee) => {
                *size = size.saturating_add(known)
            }
            Some(Some(callee)) => path.push((callee, callee.instructions(), 0)),
            Some(None) => *size = size.saturating_add(1),
            None => {
                let size = *size;
                sizes.insert(*caller, size);
                path.pop();
                path.last_mut().into_iter().for_each(|it| it.2 = it.2.saturating_add(size));
            }
        }
    }
    sizes[&function]
}
