//! Finds the function and the source position of an instruction, for an error.

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::{Extended, Id, Instruction, InstructionSet, Module};
use crate::{Error, Place, SourcePosition};

impl Module {
    /// Says that `error` is about the instruction at `offset`, unless it has a place already.
    #[cold]
    pub(crate) fn blame(&self, offset: u32, error: Error) -> Error {
        error.or_at(|| self.place(offset))
    }

    /// Says that `error` is about the definition of `id`.
    #[cold]
    pub(crate) fn blame_id(&self, id: impl Into<Id>, error: Error) -> Error {
        match self.defining(id.into()) {
            Some(instruction) => self.blame(instruction.offset, error),
            None => error,
        }
    }

    /// Walks the module from its start, so that it works on one that is half decoded.
    fn place(&self, offset: u32) -> Place {
        let (mut function, mut line) = (None, None);
        for earlier in self.instructions_in(Self::HEADER_WORDS..offset) {
            match earlier.op {
                Op::Function => function = earlier.result,
                Op::FunctionEnd => (function, line) = (None, None),
                Op::Line => line = Some(earlier),
                Op::NoLine => line = None,
                op if rspirv::grammar::reflect::is_block_terminator(op) => line = None,
                _ => match self.debug_op(earlier) {
                    Some(DebugOp::DebugLine) => line = Some(earlier),
                    Some(DebugOp::DebugNoLine) => line = None,
                    _ => {}
                },
            }
        }
        let instruction = self.instruction_at(offset);
        Place {
            opcode: format!("Op{:?}", instruction.op),
            offset: offset as usize,
            instruction: self.disassemble(instruction),
            function: function.map(|id| self.label(id)),
            source: line.and_then(|line| self.source_position(line)),
        }
    }

    fn debug_op(&self, instruction: Instruction) -> Option<DebugOp> {
        match self.extended(instruction)? {
            Extended::Other(InstructionSet::ShaderDebugInfo, number) => DebugOp::from_u32(number),
            _ => None,
        }
    }

    /// What an `OpLine` or a `DebugLine` says.
    fn source_position(&self, instruction: Instruction) -> Option<SourcePosition> {
        let (file, line, column) = match (instruction.op, instruction.operands) {
            (Op::Line, &[file, line, column]) => (file, line, column),
            (_, &[_, _, source, line, _, column, ..]) => {
                let file = self.defining(Id(source))?.optional(2)?;
                (file, self.constant_u32(Id(line))?, self.constant_u32(Id(column))?)
            }
            _ => return None,
        };
        Some(SourcePosition { file: self.string(Id(file))?.to_owned(), line, column })
    }
}
