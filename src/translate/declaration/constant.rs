//! Constants.

use spirv::{Decoration, Op};

use crate::builtin::{Effects, Operation};
use crate::llvm::{Opcode, Type, Value};
use crate::model::{self, Constant, ConstantValue, Id, Module, TypeId};
use crate::translate::call::{Call, Operand, dispatch};
use crate::translate::instruction::{self, cooperative};
use crate::translate::{Body, Types};
use crate::{Error, Result};

/// What LLVM has no constant for is computed at the start of each function that uses it.
pub fn translate<'c>(body: &mut Body<'_, 'c>, constant: &Constant) -> Result<Value<'c>> {
    let ty = body.types.get(constant.ty)?;
    if body.analyses.symbolic.contains(constant.id) {
        return body.at_entry(constant.id, |body| symbolic(body, constant, ty));
    }
    if let Some(value) = plain(body.types, constant, ty) {
        return Ok(value);
    }
    match constant.value {
        ConstantValue::FunctionPointer(function) if body.out.mode.is_native() => {
            dispatch::pointer(body.out, function, ty)
        }
        ConstantValue::FunctionPointer(function) => {
            let function = body.value(function)?;
            Ok(body.out.builder.cast(Opcode::AddrSpaceCast, function, ty))
        }
        ConstantValue::PipeStorage { .. } => Err(Error::unsupported("pipe storage")),
        _ => body.at_entry(constant.id, |body| compute(body, constant, ty)),
    }
}

/// The value of a constant of type `ty`, if it has no parts and names nothing.
pub fn plain<'c>(types: &Types<'_, 'c>, constant: &Constant, ty: Type<'c>) -> Option<Value<'c>> {
    Some(match constant.value {
        ConstantValue::Bool(truth) => types.out.context.bool(truth),
        ConstantValue::Int(bits) => ty.const_int(bits),
        ConstantValue::WideInt(ref words) => ty.const_words(words),
        ConstantValue::Float(bits) => ty.const_float_bits(bits),
        ConstantValue::Null => null(types.source, constant.ty, ty),
        ConstantValue::Undef => types.out.undefined(ty),
        _ => return None,
    })
}

/// A null image is `undef`: LLVM's verifier passes a zero of that type, but its parser refuses one.
pub fn null<'c>(source: &Module, id: TypeId, ty: Type<'c>) -> Value<'c> {
    let is_image = matches!(source.ty(id), model::Type::Image(_));
    if is_image && ty.is_opaque() { ty.undef() } else { ty.zero() }
}

/// A constant whose value the client gives later, or one that is made from such.
fn symbolic<'c>(body: &mut Body<'_, 'c>, constant: &Constant, ty: Type<'c>) -> Result<Value<'c>> {
    let (source, id) = (body.source, constant.id);
    let value = if source.expression(id).is_some() {
        expression(body, id)?
    } else if let Some(default) = plain(body.types, constant, ty) {
        let spec_id = source.decoration_value(id, Decoration::SpecId).unwrap_or_default();
        let operands = [
            Operand::literal(body.out.context, spec_id),
            Operand::typed(body.types, default, constant.ty)?,
        ];
        body.out.call_named("SpecConstant", &operands, ty, Effects::None)
    } else {
        return compute(body, constant, ty);
    };
    if let Some(name) = source.name(id)
        && value.opcode().is_some()
    {
        value.set_name(name);
    }
    Ok(value)
}

/// A composite, a sampler or an expression. The builder folds it to a constant if it can.
fn compute<'c>(body: &mut Body<'_, 'c>, constant: &Constant, ty: Type<'c>) -> Result<Value<'c>> {
    let out = body.out;
    let is_matrix = cooperative::is_matrix(body.source, constant.ty);
    let parts = match constant.value {
        ConstantValue::Composite(ref parts) if is_matrix && parts.len() == 1 => {
            return cooperative::filled(body, parts[0], constant.ty);
        }
        ConstantValue::Replicated(part) if is_matrix => {
            return cooperative::filled(body, part, constant.ty);
        }
        ConstantValue::Composite(ref parts) => body.values_of(parts.iter().copied())?,
        ConstantValue::Replicated(part) => {
            out.expansion.spend_on_copies(body.source, constant)?;
            vec![body.value(part)?; ty.member_count() as usize]
        }
        ConstantValue::Sampler { addressing, normalized, filter } => {
            let literals = [addressing as u32, normalized.into(), filter as u32];
            let operands = literals.map(|word| Operand::literal(out.context, word));
            let operation = Operation::Core(Op::ConstantSampler);
            return out.call_builtin(&Call::new(operation, operands.into(), ty));
        }
        _ => return expression(body, constant.id),
    };
    if ty.member_count() != parts.len() as u64 {
        return Err(Error::unsupported("a constant of this type"));
    }
    if parts.iter().all(|part| part.is_constant()) {
        return Ok(ty.const_composite(&parts));
    }
    Ok(out.builder.compose(ty, parts))
}

/// An `OpSpecConstantOp`, as the instruction that it names.
fn expression<'c>(body: &mut Body<'_, 'c>, id: Id) -> Result<Value<'c>> {
    let value = match body.source.expression(id) {
        Some(named) => instruction::translate(body, named)?,
        None => None,
    };
    value.ok_or_else(|| Error::unsupported("this constant"))
}
