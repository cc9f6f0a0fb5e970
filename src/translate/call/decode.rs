//! Reads an instruction as a [`Call`], by the grammar.

use rspirv::grammar::OperandKind;
use spirv::{Capability, Decoration, FPRoundingMode, Op};

use super::{Call, Operand, Role, untyped};
use crate::Result;
use crate::builtin::{Operation, TexelRules};
use crate::llvm::Value;
use crate::model::{self, Id, Instruction, TypeId, grammar};
use crate::translate::declaration::opaque::Opaque;
use crate::translate::instruction::convert::is_conversion;
use crate::translate::memory::access;
use crate::translate::{Body, Types};

/// Writes an instruction as a call of a built-in operation.
pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    operation: Operation,
    instruction: Instruction,
) -> Result<Value<'c>> {
    if let Operation::OpenCl(op) = operation
        && let Some(access) = access::shared_vector(body, op, instruction)?
    {
        return Ok(access);
    }
    let (source, call) = (body.source, decode(body, operation, instruction)?);
    let value = body.out.call_builtin(&call)?;
    if instruction.result.is_some_and(|id| source.has_decoration(id, Decoration::FPFastMathMode)) {
        value.add_fast_math(body.analyses.float_rules.flags(source, instruction));
    }
    Ok(value)
}

pub fn decode<'c>(
    body: &mut Body<'_, 'c>,
    operation: Operation,
    instruction: Instruction,
) -> Result<Call<'c>> {
    let (source, types) = (body.source, body.types);
    // An extended instruction starts with its set and its number.
    let skipped = if matches!(operation, Operation::Core(_)) { 0 } else { 2 };
    let mut operands = Vec::new();
    for (index, operand) in source.operands(instruction).enumerate().skip(skipped) {
        operands.push(match operand {
            model::Operand::Id(id) => Operand::of(body, id)?,
            model::Operand::Scope(id) => {
                Operand { role: scope_role(instruction.op, index), ..Operand::of(body, id)? }
            }
            model::Operand::Literal(word) | model::Operand::Enumerant(_, word) => {
                Operand::literal(body.out.context, word)
            }
            model::Operand::String(_) => unreachable!("no built-in takes a string"),
        });
    }
    if body.out.mode.is_native() {
        replace_pointees(types, instruction, &mut operands)?;
    }
    let mut call = Call::typed(types, operation, operands, instruction.result_type)?;
    if source.has_capability(Capability::UntypedPointersKHR) {
        untyped::imply_pointees(types, &mut call)?;
    }
    if is_conversion(instruction.op) {
        let id = instruction.result_id();
        let rounding = source.decoration_value(id, Decoration::FPRoundingMode);
        call.rounding = rounding.and_then(FPRoundingMode::from_u32);
        call.saturate = source.has_decoration(id, Decoration::SaturatedConversion)
            || matches!(instruction.op, Op::SatConvertSToU | Op::SatConvertUToS);
    }
    if instruction.op == Op::ImageSampleExplicitLod {
        call.texels.is_opencl = source.is_kernel();
    }
    if matches!(instruction.op, Op::ImageRead | Op::ImageWrite) {
        call.texels = TexelRules {
            is_shared: call.shares_texels()
                || body.pointers.is_shared_image(source, &body.analyses.sharing, instruction.id(0)),
            is_opencl: source.is_kernel(),
        };
    }
    Ok(call)
}

/// Our library sees only LLVM's types, whose pointers have no pointee. Two instructions depend on one, so
/// they get what they need of it as an operand.
fn replace_pointees<'c>(
    types: &Types<'_, 'c>,
    instruction: Instruction,
    operands: &mut Vec<Operand<'c>>,
) -> Result<()> {
    let (source, out) = (types.source, types.out);
    let pointee = |at| source.pointee(source.type_of(instruction.id(at)));
    match instruction.op {
        // The size of an element, where `OpUntypedGroupAsyncCopyKHR` has it too.
        Op::GroupAsyncCopy => {
            let size = pointee(1).and_then(|ty| source.layout(ty)).map_or(1, |layout| layout.size);
            operands.insert(1, Operand::int(out.context.i32(size as i32)));
        }
        // The image, in place of a pointer to it.
        Op::ImageTexelPointer if let Some(image) = pointee(0) => {
            let handle = out.builder.load(types.get(image)?, operands[0].value);
            operands[0] = Operand::typed(types, handle, image)?;
        }
        _ => {}
    }
    Ok(())
}

impl<'c> Call<'c> {
    /// A call with a result of this type, or with none.
    pub fn typed(
        types: &Types<'_, 'c>,
        operation: Operation,
        operands: Vec<Operand<'c>>,
        result: Option<TypeId>,
    ) -> Result<Self> {
        Ok(match result {
            Some(ty) => Self {
                c_result: types.c_type(ty)?,
                ..Self::new(operation, operands, types.get(ty)?)
            },
            None => Self::new(operation, operands, types.out.context.void()),
        })
    }
}

impl<'c> Operand<'c> {
    pub fn of(body: &mut Body<'_, 'c>, id: Id) -> Result<Self> {
        let value = body.value(id)?;
        Self::typed(body.types, value, body.source.type_of(id))
    }

    pub fn all_of(body: &mut Body<'_, 'c>, ids: impl Iterator<Item = Id>) -> Result<Vec<Self>> {
        ids.map(|id| Self::of(body, id)).collect()
    }

    /// A value that has this type in SPIR-V.
    pub fn typed(types: &Types<'_, 'c>, value: Value<'c>, ty: TypeId) -> Result<Self> {
        let role = match (types.source.storage(ty), Opaque::of(types.source, ty)) {
            (Some(storage), _) => Role::Pointer(storage),
            (_, Some(opaque)) => Role::Opaque(opaque),
            _ => Role::Value,
        };
        Ok(Self { value, ty: types.c_type(ty)?, role })
    }
}

/// Whether the operand at `index` is a scope or memory semantics.
pub(super) fn scope_role(op: Op, index: usize) -> Role {
    let operand = grammar::form(op as u32).and_then(|form| form.operands.get(index));
    match operand.map(|operand| operand.kind) {
        Some(OperandKind::IdMemorySemantics) => Role::Semantics,
        _ => Role::Scope,
    }
}
