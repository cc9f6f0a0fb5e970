//! Routes each instruction to its family.

use spirv::{Decoration, Op};

use super::Translator;
use super::compute::Computation;
use crate::builtin::{Form, Operation};
use crate::llvm::Value;
use crate::model::{Extended, Id, Instruction, Operand};
use crate::{Error, Result};

impl<'m, 'c> Translator<'m, 'c> {
    /// Writes an instruction, and gives its result if it has a value.
    pub(super) fn instruction(
        &mut self,
        instruction: Instruction<'m>,
    ) -> Result<Option<Value<'c>>> {
        use Op::*;
        let value = match instruction.op {
            Nop | Line | NoLine | SelectionMerge => return Ok(None),
            LoopMerge | LoopControlINTEL => {
                self.body.loops.push((self.body.current, instruction));
                return Ok(None);
            }
            LifetimeStart | LifetimeStop | AssumeTrueKHR => return self.hint(instruction),
            ExtInst | ExtInstWithForwardRefsKHR => return self.extended(instruction),
            _ if self.derive_builtin_place(instruction)? => return Ok(None),
            Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable => {
                self.terminator(instruction)
            }
            Phi => self.phi(instruction),
            FunctionCall => self.function_call(instruction),
            FunctionPointerCallINTEL => self.indirect_call(instruction),
            Variable | UntypedVariableKHR => self.local_variable(instruction),
            Load => self.load(instruction),
            Store => self.store(instruction),
            CopyMemory | CopyMemorySized => self.copy_memory(instruction),
            VariableLengthArrayINTEL | SaveMemoryINTEL | RestoreMemoryINTEL => {
                self.stack(instruction)
            }
            op if super::pointer::is_access_chain(op) => self.access_chain(instruction),
            PtrDiff => self.pointer_difference(instruction),
            SizeOf => self.size_of(instruction),
            op if super::convert::is_conversion(op) => self.convert(instruction),
            op if super::composite::is_composite(op) => self.composite(instruction),
            SampledImage | Image if self.out.pairs_samplers() => self.sampler_pair(instruction),
            op if self.is_call(op) => self.builtin(Operation::Core(op), instruction),
            _ => self.compute(instruction),
        };
        value.map(Some)
    }

    fn extended(&mut self, instruction: Instruction) -> Result<Option<Value<'c>>> {
        let operation = match self.source.extended(instruction) {
            Some(Extended::OpenCl(op)) => Operation::OpenCl(op),
            Some(Extended::Glsl(op)) => Operation::Glsl(op),
            _ if self.source.is_non_semantic(instruction) => return Ok(None),
            _ => {
                let set = self.source.name(instruction.id(0)).unwrap_or_default();
                let number = instruction.word(1);
                return Err(Error::unsupported(format_args!(
                    "instruction {number} of the set {set:?}"
                )));
            }
        };
        self.builtin(operation, instruction).map(Some)
    }

    /// Arithmetic that a client's library has a function for is a call only for such a client.
    fn is_call(&self, op: Op) -> bool {
        use Op::{BitCount, BitFieldInsert, BitFieldSExtract, BitFieldUExtract, BitReverse};
        if matches!(op, Op::FRem | Op::FMod) {
            // On a CPU, `frem` calls the C library for each lane, which our own library avoids.
            return self.out.is_native();
        }
        Operation::Core(op).row().is_some_and(|row| {
            let is_arithmetic = matches!(row.form, Form::Relational | Form::IntegerDot)
                || matches!(op, Op::Dot | Op::FmaKHR | BitCount | BitReverse)
                || matches!(op, BitFieldInsert | BitFieldSExtract | BitFieldUExtract);
            !(is_arithmetic && self.out.is_native())
        })
    }

    fn compute(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (source, op) = (self.source, instruction.op);
        let unsupported = || Error::unsupported(format_args!("Op{op:?}"));
        let (ty, id) = instruction.result_type.zip(instruction.result).ok_or_else(unsupported)?;
        self.refuse_cooperative_matrix(ty)?;
        let is_value = |&id: &Id| source.as_type(source.type_of(id).into()).is_some();
        let ids = source.operands(instruction).filter_map(Operand::id).filter(is_value);
        let operands = &self.values_of(ids)?;
        let (ty, flags) = (self.ty(ty)?, self.float_rules.flags(source, instruction));
        let computation = Computation { builder: &self.out.builder, op, ty, operands, flags };
        let value = computation.emit().ok_or_else(unsupported)?;
        if matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate) {
            let has = |decoration| source.has_decoration(id, decoration);
            value.set_no_wrap(has(Decoration::NoSignedWrap), has(Decoration::NoUnsignedWrap));
        }
        Ok(value)
    }
}
