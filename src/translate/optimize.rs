//! LLVM's optimiser, kept to what is right for any target.

use spirv::ExecutionMode::{RoundingModeRTNINTEL, RoundingModeRTPINTEL, RoundingModeRTZ};

use crate::llvm::{self, AttributePlace};
use crate::model::{EntryPoint, Module};
use crate::{Error, Result};

pub(super) fn optimize(
    module: &llvm::Module<'_>,
    source: &Module,
    entries: &[&EntryPoint],
) -> Result<()> {
    // LLVM folds constants with rounding to nearest.
    let mut modes = entries.iter().flat_map(|entry| source.modes_of(entry.function));
    let rounds =
        |kind| matches!(kind, RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL);
    if let Some(mode) = modes.find(|mode| rounds(mode.kind)) {
        let error = Error::unsupported(format_args!("optimising under the mode {:?}", mode.kind));
        return Err(source.blame(mode.offset, error));
    }
    // A device has no C library for LLVM to call.
    let freestanding = module.context.text_attribute("no-builtins", "");
    for function in module.functions().filter(|function| !function.is_declaration()) {
        function.add_attribute(AttributePlace::Function, freestanding);
    }
    module.optimize_for_any_target().map_err(Error::internal)
}
