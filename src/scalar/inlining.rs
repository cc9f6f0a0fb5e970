//! Inlines calls, once it is clear that the result is not too large.

use crate::limits::InlinedSizes;
use crate::llvm::{AttributePlace, Linkage, Module, Opcode, Value};
use crate::{Limits, Result};

/// Has the pass `always-inline` inline a function wherever it is called, and then remove it.
pub(crate) fn inline<'c>(module: &Module<'c>, function: Value<'c>) {
    function.set_linkage(Linkage::Internal);
    function.remove_attribute(AttributePlace::Function, "noinline");
    function.add_attribute(AttributePlace::Function, module.context.attribute("alwaysinline", 0));
}

/// Whether a callee has a body that may be inlined.
pub(crate) fn is_inlined(callee: Value<'_>) -> bool {
    callee.is_function()
        && !callee.is_declaration()
        && callee.attribute(AttributePlace::Function, "noinline").is_none()
}

/// Refuses functions that would together be too large with all their calls inlined.
pub(crate) fn check_inlined_size<'c>(limits: &Limits, functions: &[Value<'c>]) -> Result<()> {
    let inlined_callee = |instruction: Value<'c>| {
        let is_call = instruction.opcode() == Some(Opcode::Call);
        is_call.then(|| instruction.callee()).filter(|&callee| is_inlined(callee))
    };
    let mut sizes = InlinedSizes::default();
    let mut total = 0u64;
    for &function in functions {
        let size = sizes.of(function, |it: Value<'c>| it.instructions().map(inlined_callee));
        total = total.saturating_add(size);
    }
    limits.check_inlined_size(total)
}
