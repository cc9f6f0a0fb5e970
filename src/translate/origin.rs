//! Relates LLVM's instructions to the SPIR-V instructions that they came from.

use crate::llvm::{Context, Value};

const KIND: &str = "spirl.origin";

/// The tag on the last of the instructions that one SPIR-V instruction became.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// In words from the start of the module.
    pub offset: u32,
    /// The id of its result, or 0.
    pub result: u32,
}

impl Origin {
    pub fn attach<'c>(self, context: &'c Context, instruction: Value<'c>) {
        context.attach(instruction, KIND, context.numbers(&[self.offset, self.result]));
    }

    pub fn of<'c>(context: &'c Context, instruction: Value<'c>) -> Option<Self> {
        let [offset, result] = context.attached_numbers(instruction, KIND)?;
        Some(Self { offset, result })
    }
}
