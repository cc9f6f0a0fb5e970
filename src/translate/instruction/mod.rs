//! Routes each instruction to its family.

mod assembly;
mod composite;
mod compute;
pub mod control;
pub mod convert;
pub mod cooperative;
pub mod fast_math;
pub mod function_call;

use spirv::Op;

use super::Body;
use super::call::decode;
use super::declaration::variable;
use super::memory::{access, builtin_variable, pointer, stack};
use super::shader::{self, glsl, print, vendor};
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{Extended, Instruction};
use crate::{Error, Result};
use compute::ComputeRule;

/// The instructions that one handler takes.
#[derive(Clone, Copy)]
enum Family {
    /// Says nothing that the IR does not.
    Skipped,
    LoopControl,
    Lifetime,
    Assumption,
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
    Computation(ComputeRule),
    Builtin,
}

/// The family of an instruction in a function, if it is supported.
fn family(op: Op) -> Option<Family> {
    use Op::*;
    Some(match op {
        Nop | Line | NoLine | SelectionMerge => Family::Skipped,
        LoopMerge | LoopControlINTEL => Family::LoopControl,
        LifetimeStart | LifetimeStop => Family::Lifetime,
        AssumeTrueKHR => Family::Assumption,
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

/// Writes an instruction, and gives its result if it has a value.
pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let op = instruction.op;
    let value = match family(op).ok_or_else(|| Error::unsupported(format_args!("Op{op:?}")))? {
        Family::Skipped => return Ok(None),
        Family::LoopControl => {
            body.loop_controls.note(body.blocks.current(), instruction);
            return Ok(None);
        }
        Family::Lifetime => return stack::lifetime(body, instruction).map(|()| None),
        Family::Assumption => return assume(body, instruction).map(|()| None),
        Family::Store => return access::store(body, instruction).map(|()| None),
        Family::Copy => return access::copy(body, instruction).map(|()| None),
        Family::MaskedAccess => return access::masked(body, instruction),
        Family::Extended => return extended(body, instruction),
        _ if builtin_variable::follow(body, instruction)? => return Ok(None),
        _ if body.out.mode.is_cpu() && cooperative::lanes::takes(body.source, instruction) => {
            return cooperative::lanes::translate(body, instruction);
        }
        _ if !body.out.mode.is_cpu() && cooperative::reads_components(body.source, instruction) => {
            cooperative::call(body, instruction)
        }
        Family::Terminator => control::terminator(body, instruction),
        Family::Phi => control::phi(body, instruction),
        Family::EndInvocation => shader::end_invocation(body, instruction),
        Family::ArrayLength => shader::array_length(body, instruction),
        Family::FunctionCall => function_call::direct(body, instruction),
        Family::IndirectCall => function_call::indirect(body, instruction),
        Family::Assembly => assembly::call(body, instruction),
        Family::Variable => variable::local(body, instruction),
        Family::Load => access::load(body, instruction),
        Family::Stack => stack::variable_length(body, instruction),
        Family::AccessChain => pointer::access_chain(body, instruction),
        Family::RawAccessChain => vendor::raw_access_chain(body, instruction),
        Family::PointerDifference => pointer::difference(body, instruction),
        Family::SizeOf => pointer::size_of(body.types, instruction),
        Family::Conversion => convert::translate(body, instruction),
        Family::Composite => composite::translate(body, instruction),
        Family::MatrixLength => cooperative::length(body, instruction),
        Family::SampledImage if !body.out.mode.has_target_types() => {
            composite::sampler_pair(body, instruction)
        }
        Family::Computation(rule) => compute::translate(body, rule, instruction),
        Family::SampledImage | Family::Builtin => {
            decode::translate(body, Operation::Core(op), instruction)
        }
    };
    value.map(Some)
}

fn extended<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Option<Value<'c>>> {
    let value = match body.source.extended(instruction) {
        Some(Extended::OpenCl(op)) => decode::translate(body, Operation::OpenCl(op), instruction),
        Some(Extended::Glsl(op)) => glsl::translate(body, op, instruction),
        _ if !body.source.is_kernel() && print::is_print(body.source, instruction) => {
            return print::translate(body, instruction).map(|()| None);
        }
        _ if body.source.is_non_semantic(instruction) => return Ok(None),
        _ => vendor::extended(body, instruction),
    };
    value.map(Some)
}

/// Lowering has no use for an assumption, so only a client gets it.
fn assume(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<()> {
    if !body.out.mode.is_native() {
        let condition = body.value(instruction.id(0))?;
        body.out.builder.intrinsic("llvm.assume", &[], &[condition]);
    }
    Ok(())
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
