//! Reads the instructions of the debug sets, which validation has not checked.

use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use super::{Extended, Id, Instruction, InstructionSet, Module};
use crate::{Error, Result};

/// An instruction of `OpenCL.DebugInfo.100` or `NonSemantic.Shader.DebugInfo`.
///
/// The second set extends the first: it has the same numbers, and constants in place of literals.
#[derive(Clone, Copy)]
pub(crate) struct DebugInstruction<'m> {
    source: &'m Module,
    pub op: DebugOp,
    pub id: Id,
    pub has_literals: bool,
    set: Id,
    words: &'m [u32],
}

impl<'m> DebugInstruction<'m> {
    pub fn of(source: &'m Module, instruction: Instruction<'m>) -> Option<Self> {
        let (has_literals, number) = match source.extended(instruction)? {
            Extended::Other(InstructionSet::KernelDebugInfo, number @ ..100) => (true, number),
            Extended::Other(InstructionSet::ShaderDebugInfo, number) => (false, number),
            _ => return None,
        };
        let (op, id) = (DebugOp::from_u32(number)?, instruction.result?);
        let (set, words) = (instruction.id(0), &instruction.operands[2..]);
        Some(Self { source, op, id, has_literals, set, words })
    }

    pub fn defining(source: &'m Module, id: Id) -> Option<Self> {
        Self::of(source, source.defining(id)?)
    }

    /// The `DebugFunction` that describes a function.
    pub fn of_function(source: &'m Module, function: Id) -> Option<Self> {
        source.all_instructions().find_map(|instruction| {
            let of = Self::of(source, instruction)?;
            match of.op {
                DebugOp::DebugFunction if of.has_literals && of.id(9).ok()? == function => Some(of),
                DebugOp::DebugFunctionDefinition if of.id(1).ok()? == function => of.operand(0),
                _ => None,
            }
        })
    }

    /// The debug instruction that an operand names.
    pub fn operand(self, index: usize) -> Option<Self> {
        Self::defining(self.source, self.id(index).ok()?)
    }

    /// Whether it is of version 200 of the second set, which has some operands more.
    pub fn is_revised(self) -> bool {
        self.source.name(self.set).is_some_and(|name| name.ends_with(".200"))
    }

    pub fn count(self) -> usize {
        self.words.len()
    }

    pub fn id(self, index: usize) -> Result<Id> {
        self.words
            .get(index)
            .map(|&word| Id(word))
            .ok_or_else(|| Error::invalid("an operand is missing"))
    }

    /// An operand that is a literal in one set and a constant in the other.
    pub fn number(self, index: usize) -> Result<u32> {
        let word = self.id(index)?;
        if self.has_literals { Ok(word.0) } else { self.source.expect_constant_u32(word) }
    }

    /// A size or an offset, which may be unknown.
    pub fn constant(self, index: usize) -> Option<u64> {
        self.source.constant_u64(self.id(index).ok()?)
    }

    /// A string, which `DebugInfoNone` leaves empty.
    pub fn string(self, index: usize) -> Result<&'m str> {
        let id = self.id(index)?;
        let absent =
            || Self::defining(self.source, id).filter(|it| it.op == DebugOp::DebugInfoNone);
        let text = self.source.string(id).or_else(|| absent().map(|_| ""));
        text.ok_or_else(|| self.source.unexpected(id, "a string"))
    }
}
