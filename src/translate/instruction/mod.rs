//! Routes each instruction to its family.

mod assembly;
pub mod body;
mod composite;
mod compute;
pub mod convert;
mod cooperative;
pub mod fast_math;

use spirv::{Decoration, FPRoundingMode, Op};

use super::memory::pointer;
use super::{Translator, shader};
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{self, Extended, Instruction};
use crate::{Error, Result};
use compute::{Computation, Rule};

/// The instructions that one handler takes.
#[derive(Clone, Copy)]
enum Family {
    /// Says nothing that the IR does not.
    Skipped,
    LoopControl,
    Hint,
    Extended,
    Terminator,
    EndInvocation,
    Phi,
    FunctionCall,
    IndirectCall,
    Assembly,
    Variable,
    Load,
    Store,
    Copy,
    MaskedAccess,
    Stack,
    AccessChain,
    RawAccessChain,
    ArrayLength,
    PointerDifference,
    SizeOf,
    Conversion,
    Composite,
    SampledImage,
    MatrixLength,
    /// Plain LLVM, unless the client's library has a function for it.
    Computation(Rule),
    Builtin,
}

/// The family of an instruction in a function, if it is supported.
fn family(op: Op) -> Option<Family> {
    use Op::*;
    Some(match op {
        Nop | Line | NoLine | SelectionMerge => Family::Skipped,
        LoopMerge | LoopControlINTEL => Family::LoopControl,
        LifetimeStart | LifetimeStop | AssumeTrueKHR => Family::Hint,
        ExtInst | ExtInstWithForwardRefsKHR => Family::Extended,
        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable => {
            Family::Terminator
        }
        Phi => Family::Phi,
        FunctionCall => Family::FunctionCall,
        FunctionPointerCallINTEL => Family::IndirectCall,
        AsmCallINTEL => Family::Assembly,
        Variable | UntypedVariableKHR => Family::Variable,
        Load => Family::Load,
        Store => Family::Store,
        CopyMemory | CopyMemorySized => Family::Copy,
        VariableLengthArrayINTEL
        | UntypedVariableLengthArrayINTEL
        | SaveMemoryINTEL
        | RestoreMemoryINTEL => Family::Stack,
        ArrayLength | UntypedArrayLengthKHR => Family::ArrayLength,
        RawAccessChainNV => Family::RawAccessChain,
        MaskedGatherINTEL | MaskedScatterINTEL => Family::MaskedAccess,
        PtrDiff => Family::PointerDifference,
        SizeOf => Family::SizeOf,
        SampledImage | Image | VmeImageINTEL => Family::SampledImage,
        CooperativeMatrixLengthKHR => Family::MatrixLength,
        _ if shader::ends_invocation(op) => Family::EndInvocation,
        _ if pointer::is_access_chain(op) => Family::AccessChain,
        _ if convert::is_conversion(op) => Family::Conversion,
        _ if composite::is_composite(op) => Family::Composite,
        _ => match compute::rule(op) {
            Some(rule) => Family::Computation(rule),
            None => Operation::Core(op).row().map(|_| Family::Builtin)?,
        },
    })
}

impl<'m, 'c> Translator<'m, 'c> {
    /// Writes an instruction, and gives its result if it has a value.
    pub(super) fn instruction(
        &mut self,
        instruction: Instruction<'m>,
    ) -> Result<Option<Value<'c>>> {
        let op = instruction.op;
        let value = match family(op).ok_or_else(|| Error::unsupported(format_args!("Op{op:?}")))? {
            Family::Skipped => return Ok(None),
            Family::LoopControl => {
                self.body.loops.push((self.body.current, instruction));
                return Ok(None);
            }
            Family::Hint => return self.hint(instruction),
            Family::Extended => return self.extended(instruction),
            _ if self.derive_builtin_place(instruction)? => return Ok(None),
            _ if self.opens_matrix(instruction) => self.matrix_instruction(instruction),
            Family::Terminator => self.terminator(instruction),
            Family::EndInvocation => self.end_invocation(instruction),
            Family::ArrayLength => self.array_length(instruction),
            Family::Phi => self.phi(instruction),
            Family::FunctionCall => self.function_call(instruction),
            Family::IndirectCall => self.indirect_call(instruction),
            Family::Assembly => self.assembly_call(instruction),
            Family::Variable => self.local_variable(instruction),
            Family::Load => self.load(instruction),
            Family::Store => return self.store(instruction).map(|()| None),
            Family::Copy => self.copy_memory(instruction),
            Family::MaskedAccess => return self.masked_access(instruction),
            Family::Stack => self.stack(instruction),
            Family::AccessChain => self.access_chain(instruction),
            Family::RawAccessChain => self.raw_access_chain(instruction),
            Family::PointerDifference => self.pointer_difference(instruction),
            Family::SizeOf => self.size_of(instruction),
            Family::Conversion => self.convert(instruction),
            Family::Composite => self.composite(instruction),
            Family::MatrixLength => self.matrix_length(instruction),
            Family::SampledImage if self.out.pairs_samplers() => self.sampler_pair(instruction),
            Family::Computation(_) if matches!(op, Op::FRem | Op::FMod) && self.runs_shader() => {
                self.compute(|it| it.quick_remainder(), instruction)
            }
            Family::Computation(rule) if !self.is_library_arithmetic(op) => {
                self.compute(rule, instruction)
            }
            Family::SampledImage | Family::Computation(_) | Family::Builtin => {
                self.builtin(Operation::Core(op), instruction)
            }
        };
        value.map(Some)
    }

    fn extended(&mut self, instruction: Instruction) -> Result<Option<Value<'c>>> {
        let operation = match self.source.extended(instruction) {
            Some(Extended::OpenCl(op)) => Operation::OpenCl(op),
            Some(Extended::Glsl(op)) => return self.glsl(op, instruction).map(Some),
            _ if self.source.is_non_semantic(instruction) => return Ok(None),
            _ => return self.vendor_instruction(instruction).map(Some),
        };
        self.builtin(operation, instruction).map(Some)
    }

    fn runs_shader(&self) -> bool {
        self.out.is_native() && !self.source.is_kernel()
    }

    /// Whether an instruction that LLVM could express is a call of a library.
    fn is_library_arithmetic(&self, op: Op) -> bool {
        match op {
            // LLVM rounds the `fma` of halves twice on a CPU, and once when it folds constants.
            Op::FmaKHR if self.out.is_native() => true,
            _ if !self.source.is_kernel() => false,
            // On a CPU, `frem` calls the C library for each lane, which our own library avoids.
            Op::FRem | Op::FMod => self.out.is_native(),
            _ => !self.out.is_native() && Operation::Core(op).is_library_arithmetic(),
        }
    }

    fn compute(&mut self, rule: Rule, instruction: Instruction) -> Result<Value<'c>> {
        let (source, op, id) = (self.source, instruction.op, instruction.result_id());
        let rounding = || source.decoration_value(id, Decoration::FPRoundingMode);
        if self.out.is_native() && rounding().is_some_and(|mode| mode != FPRoundingMode::RTE as u32)
        {
            return Err(Error::unsupported("running arithmetic with a rounding mode"));
        }
        self.spend_on_reduction(instruction)?;
        let operands =
            &self.values_of(source.operands(instruction).filter_map(model::Operand::id))?;
        let (ty, flags) = (self.ty(instruction.ty())?, self.float_rules.flags(source, instruction));
        let (builder, is_total) = (&self.out.builder, self.out.is_total);
        let value = rule(&Computation { builder, op, ty, operands, flags, is_total });
        if matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate) {
            let has = |decoration| source.has_decoration(id, decoration);
            value.set_no_wrap(has(Decoration::NoSignedWrap), has(Decoration::NoUnsignedWrap));
        }
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows of the table in `docs/supported.md`: what they become, and their instructions.
    fn documented() -> Vec<(&'static str, &'static str)> {
        let rows =
            include_str!("../../../docs/supported.md").lines().filter(|line| line.starts_with('|'));
        let instructions = |row: &'static str| {
            let cells: Vec<_> = row.split('|').map(str::trim).collect();
            cells[3]
                .split('`')
                .skip(1)
                .step_by(2)
                .map(move |name| (cells[2], name))
                .collect::<Vec<_>>()
        };
        rows.flat_map(instructions).collect()
    }

    fn names(pattern: &str, op: Op) -> bool {
        let name = format!("{op:?}");
        pattern.strip_suffix('*').map_or(name == pattern, |prefix| name.starts_with(prefix))
    }

    #[test]
    fn the_table_of_what_is_supported_is_true() {
        let table = documented();
        let all =
            || rspirv::grammar::INSTRUCTION_TABLE.iter().map(|instruction| instruction.opcode);
        for op in all() {
            let expected = family(op).map(|family| match (family, Operation::Core(op).row()) {
                (Family::Builtin | Family::Extended | Family::MatrixLength, _) => "call",
                (Family::EndInvocation | Family::ArrayLength, _) => "call",
                (_, Some(_)) => "call or LLVM",
                (Family::Skipped, _) => "nothing",
                _ => "LLVM",
            });
            let found = table.iter().find(|(_, pattern)| names(pattern, op)).map(|&(form, _)| form);
            assert_eq!(found, expected, "Op{op:?}");
        }
        for (_, pattern) in &table {
            assert!(all().any(|op| names(pattern, op)), "{pattern} names no instruction");
        }
    }
}
