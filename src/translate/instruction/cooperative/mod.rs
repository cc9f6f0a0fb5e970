//! Cooperative matrices. Only the client knows how one is held, so whatever looks inside is a call.
//! In code that runs here, `lanes` holds them.

pub mod lanes;

use spirv::Op;

pub use self::lanes::refuse_short_sub_groups;
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{Id, Instruction, Module, Type, TypeId};
use crate::translate::call::{Call, Operand, decode};
use crate::translate::{Body, Types};
use crate::{Error, Result};

pub fn is_matrix(source: &Module, ty: TypeId) -> bool {
    matches!(source.ty(ty), Type::CooperativeMatrix { .. })
}

/// Whether an instruction works on the components of a matrix, where others move one whole.
pub fn reads_components(source: &Module, instruction: Instruction) -> bool {
    use Op::*;
    match instruction.op {
        CompositeExtract => is_matrix(source, source.type_of(instruction.id(0))),
        CompositeConstruct
        | CompositeConstructReplicateEXT
        | CompositeInsert
        | MatrixTimesScalar
        | Bitcast
        | SNegate
        | IAdd
        | ISub
        | IMul
        | UDiv
        | SDiv
        | FNegate
        | FAdd
        | FSub
        | FMul
        | FDiv
        | ConvertFToU
        | ConvertFToS
        | ConvertSToF
        | ConvertUToF
        | UConvert
        | SConvert
        | FConvert => is_matrix(source, instruction.ty()),
        _ => false,
    }
}

/// Such an instruction, as a call.
pub fn call<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let call = decode::decode(body, Operation::Core(instruction.op), instruction)?;
    body.out.call_on_matrix(&call)
}

/// The instruction names a type. A call cannot, so it takes a matrix of zeros of that type.
pub fn length<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (types, ty) = (body.types, TypeId(instruction.word(0)));
    if !is_matrix(body.source, ty) {
        return Err(body.source.unexpected(ty.into(), "a cooperative matrix type"));
    }
    let matrix = Operand::typed(types, types.get(ty)?.zero(), ty)?;
    call_with(types, instruction.op, vec![matrix], instruction.ty())
}

/// A constant matrix, all of whose components are `component`.
pub fn filled<'c>(body: &mut Body<'_, 'c>, component: Id, ty: TypeId) -> Result<Value<'c>> {
    if body.out.mode.is_cpu() {
        return lanes::filled(body, component, ty);
    }
    let component = Operand::of(body, component)?;
    call_with(body.types, Op::CompositeConstruct, vec![component], ty)
}

/// A pointer to a component of the matrix of type `ty` that `matrix` points at.
pub fn component<'c>(
    body: &mut Body<'_, 'c>,
    (matrix, ty): (Value<'c>, TypeId),
    index: Id,
    result: TypeId,
) -> Result<Value<'c>> {
    let Some(space) = matrix.ty().space() else {
        return Err(Error::unsupported("a vector of pointers to matrices"));
    };
    let mut pointer = Operand::typed(body.types, matrix, ty)?;
    pointer.ty = pointer.ty.pointer_in(space);
    let operands = vec![pointer, Operand::of(body, index)?];
    call_with(body.types, Op::AccessChain, operands, result)
}

fn call_with<'c>(
    types: &Types<'_, 'c>,
    op: Op,
    operands: Vec<Operand<'c>>,
    result: TypeId,
) -> Result<Value<'c>> {
    types.out.call_on_matrix(&Call::typed(types, Operation::Core(op), operands, Some(result))?)
}
