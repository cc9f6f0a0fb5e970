//! Keeps LLVM's SPIR-V back end from changing a kernel's parameters or writing invalid access chains.
//!
//! `call/back_end.rs` has the spellings of built-ins.

use spirv::FunctionParameterAttribute;

use super::Types;
use crate::Result;
use crate::llvm::{AttributePlace, Builder, Opcode, TypeKind, Value};
use crate::model::{EntryPoint, Type};

pub fn prepare<'c>(
    types: &Types<'_, 'c>,
    entries: &[&EntryPoint],
    kernels: &[Value<'c>],
) -> Result<()> {
    for (entry, &kernel) in entries.iter().zip(kernels) {
        state_pointees(types, entry, kernel)?;
    }
    let instructions = types.out.module.functions().flat_map(Value::instructions);
    let chains: Vec<_> =
        instructions.filter(|it| it.opcode() == Some(Opcode::GetElementPtr)).collect();
    for chain in chains {
        skip_first_members(&types.out.builder, chain);
    }
    Ok(())
}

/// The back end guesses what a parameter points at from its uses, unless an attribute has the type.
fn state_pointees<'c>(types: &Types<'_, 'c>, entry: &EntryPoint, kernel: Value<'c>) -> Result<()> {
    let source = types.source;
    for (index, &id) in (0..).zip(&source.function(entry.function).parameters) {
        let Some(pointee) = source.pointee(source.type_of(id)) else { continue };
        let is_data = source.layout(pointee).is_some()
            && (source.ty(pointee).part_count().is_some()
                || matches!(source.ty(pointee), Type::Int { .. } | Type::Float { .. }));
        if is_data && !source.has_attribute(id, FunctionParameterAttribute::ByVal) {
            let attribute = types.out.context.type_attribute("byref", types.get(pointee)?);
            kernel.add_attribute(AttributePlace::Parameter(index), attribute);
        }
    }
    Ok(())
}

/// The back end writes the index 0 as `OpConstantNull`, which may not select a struct's member. That
/// member has its struct's address, so the chain ends there and another goes on.
fn skip_first_members<'c>(builder: &Builder<'c>, chain: Value<'c>) {
    builder.before(chain);
    let (mut base, mut whole) = (chain.operand(0), chain.source_type());
    let (mut part, mut indices) = (whole, Vec::from_iter(chain.operands().nth(1)));
    let mut is_split = false;
    for index in chain.operands().skip(2) {
        let is_struct = part.kind() == TypeKind::Struct;
        part = if is_struct {
            part.member(index.as_unsigned().unwrap_or(0) as u32)
        } else {
            part.element()
        };
        if is_struct && index.is_zero() {
            base = builder.gep(whole, base, &indices);
            (whole, indices, is_split) = (part, vec![index], true);
        } else {
            indices.push(index);
        }
    }
    if is_split {
        chain.replace_by(builder.gep(whole, base, &indices));
    }
}
