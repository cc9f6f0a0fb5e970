//! In code of one lane, the short vectors of neighbouring parts share a register: two `float8`s make 512 bits.
//!
//! Each operation joins its operands and splits its result, and LLVM cancels the shuffles between two such.

use super::shuffle::{concatenate, permute};
use super::{Emitter, PerPart};
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{Elementwise, elementwise};

impl<'c> Emitter<'_, 'c, '_> {
    /// How many parts share a register for a value.
    pub(super) fn parts_joined(&self, value: Value<'c>) -> u32 {
        if self.job.lanes > 1 || self.shape(value).steps.is_some() {
            return 1;
        }
        self.version.gang.parts_in_register(value.ty(), self.job.cpu.vector_bits)
    }

    pub(super) fn join(&self, count: u32, parts: &[Value<'c>]) -> Vec<Value<'c>> {
        parts.chunks(count as usize).map(|row| concatenate(self.builder, row)).collect()
    }

    pub(super) fn split(&self, count: u32, joined: impl Iterator<Item = Value<'c>>) -> PerPart<'c> {
        let piece = |whole: Value<'c>, index: u32| match whole.ty().lanes() {
            Some(all) if count > 1 => {
                permute(self.builder, whole, all / count, |at| index * all / count + at)
            }
            _ => whole,
        };
        joined.flat_map(|whole| (0..count).map(move |index| piece(whole, index))).collect()
    }

    /// `None` if the parts of this operation stay apart.
    pub(super) fn joined_operation(&self, instruction: Value<'c>) -> Option<PerPart<'c>> {
        use Opcode::*;
        let count = Some(self.parts_joined(instruction)).filter(|&count| count > 1)?;
        let operands: Vec<_> = match instruction.opcode()? {
            FAdd | FSub | FMul | FDiv | FNeg | Add | Sub | Mul | And | Or | Xor => {
                instruction.operands().collect()
            }
            Call if elementwise(self.job, instruction) == Some(Elementwise::Plain) => {
                instruction.arguments().collect()
            }
            _ => return None,
        };
        let joined = |&it: &Value<'c>| self.join(count, &self.held_as(it, self.shape(instruction)));
        let operands: Vec<_> = operands.iter().map(joined).collect();
        let apply = |register: usize| {
            let operands: Vec<_> = operands.iter().map(|it| it[register]).collect();
            match instruction.called_intrinsic() {
                Some(name) => self.builder.apply(name, &operands),
                None => self.builder.without_flags(instruction, &operands),
            }
        };
        Some(self.split(count, (0..operands[0].len()).map(apply)))
    }
}
