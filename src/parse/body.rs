//! Routes the instructions that define types, constants, variables and functions.

use spirv::{ExecutionMode, Op, StorageClass};

use super::constant::ConstantReader;
use super::preamble::check_parameters;
use super::types::TypeReader;
use super::{Specialization, check_form, function, known};
use crate::model::{DeclaredMode, Definition, Id, Instruction, Module, Type, TypeId, Variable};
use crate::{Error, Result};

/// Decodes the instructions at `offsets`, which the preamble has left.
pub(super) fn read(
    module: &mut Module,
    offsets: &[u32],
    specialization: &Specialization,
) -> Result<()> {
    let (mut types, mut constants) = (TypeReader::default(), ConstantReader::new(specialization));
    let mut modes = Vec::new();
    for &offset in offsets {
        let instruction = module.instruction_at(offset);
        let outcome = match instruction.op {
            Op::ExecutionMode | Op::ExecutionModeId => {
                modes.push(offset);
                Ok(())
            }
            Op::Variable | Op::UntypedVariableKHR => variable(module, offset),
            Op::Function => function::read(module, offset),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => extended(module, offset),
            Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
            | Op::AsmTargetINTEL
            | Op::AsmINTEL => {
                define(module, offset, Definition::Other);
                Ok(())
            }
            op if TypeReader::takes(op) => types.read(module, offset),
            op if ConstantReader::takes(op) => constants.read(module, offset),
            Op::ConditionalExtensionINTEL
            | Op::ConditionalEntryPointINTEL
            | Op::ConditionalCapabilityINTEL
            | Op::SamplerImageAddressingModeNV
            | Op::GraphARM
            | Op::GraphConstantARM
            | Op::GraphEntryPointARM => Err(Error::unsupported("this instruction")),
            _ => Err(Error::invalid("this instruction cannot stand outside a function")),
        };
        outcome.map_err(|error| module.blame(offset, error))?;
    }
    constants.finish(module)?;
    for offset in modes {
        let mode = mode(module, module.instruction_at(offset))
            .map_err(|error| module.blame(offset, error))?;
        module.modes.push(mode);
    }
    module.modes.sort_by_key(|mode| (mode.function, mode.kind as u32));
    module.group_size_constant = module.find_group_size_constant();
    Ok(())
}

/// Records what the result of the instruction at `offset` is.
pub(super) fn define(module: &mut Module, offset: u32, definition: Definition) {
    if let Some(id) = module.instruction_at(offset).result {
        module.ids[id.index()].definition = definition;
    }
}

/// The operands of the `continuation` instructions that follow the one at `offset`.
pub(super) fn continued(
    module: &Module,
    offset: u32,
    continuation: Op,
) -> impl Iterator<Item = Id> {
    module
        .instructions_in(module.next_offset(offset)..module.words.len() as u32)
        .take_while(move |next| next.op == continuation)
        .flat_map(|next| next.ids(0))
}

fn variable(module: &mut Module, offset: u32) -> Result<()> {
    let instruction = module.instruction_at(offset);
    let storage = known(StorageClass::from_u32(instruction.word(0)));
    let pointer = module.expect_type(instruction.ty().into())?;
    let Type::Pointer { pointee, .. } = *module.ty(pointer) else {
        return Err(Error::invalid(format_args!(
            "its type is {}, expected a pointer",
            module.describe(pointer)
        )));
    };
    let (contents, initializer) = match instruction.op {
        Op::Variable => (pointee, instruction.optional(1)),
        _ => (instruction.optional(1).map(TypeId), instruction.optional(2)),
    };
    let variable = Variable {
        id: instruction.result_id(),
        storage,
        contents,
        initializer: initializer.map(Id),
    };
    define(module, offset, Definition::Variable(module.variables.len() as u32));
    module.variables.push(variable);
    Ok(())
}

fn extended(module: &mut Module, offset: u32) -> Result<()> {
    let instruction = module.instruction_at(offset);
    check_form(module, instruction)?;
    if !module.is_non_semantic(instruction) {
        return Err(Error::invalid(
            "only non-semantic and debug instructions can stand outside a function",
        ));
    }
    define(module, offset, Definition::Other);
    module.global_extended.push(offset);
    Ok(())
}

fn mode(module: &Module, instruction: Instruction) -> Result<DeclaredMode> {
    let given = known(ExecutionMode::from_u32(instruction.word(1)));
    let mut values = instruction.operands[2..].to_vec();
    check_parameters(instruction.op, given.into(), values.len())?;
    let kind = match given {
        ExecutionMode::LocalSizeId => ExecutionMode::LocalSize,
        ExecutionMode::LocalSizeHintId => ExecutionMode::LocalSizeHint,
        ExecutionMode::SubgroupsPerWorkgroupId => ExecutionMode::SubgroupsPerWorkgroup,
        ExecutionMode::MaximumRegistersIdINTEL => ExecutionMode::MaximumRegistersINTEL,
        other => other,
    };
    let mut constants = if kind == given { &mut [][..] } else { &mut values[..] };
    if kind == ExecutionMode::FPFastMathDefault {
        // Its operands are a type, and a constant with the flags.
        module.expect_type(Id(values[0]))?;
        constants = &mut values[1..];
    }
    for value in constants {
        *value = module.expect_constant_u32(Id(*value))?;
    }
    Ok(DeclaredMode { function: instruction.id(0), kind, values, offset: instruction.offset })
}
