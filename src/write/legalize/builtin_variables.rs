//! Built-in variables. SYCL, and the translator on request, declare them as globals such as
//! `@__spirv_BuiltInGlobalInvocationId`. A load from one becomes a read of the whole variable, which is
//! all that consumers expect, and the choice of a component.

use spirv::BuiltIn;

use super::{Legalizer, builtins, operands, replace};
use crate::builtin::{Operation, variable_named};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::write::place::blame;
use crate::{Error, Result};

pub(super) fn replace_loads(it: &Legalizer) -> Result<()> {
    for global in it.module.globals().filter(|global| global.is_declaration()).collect::<Vec<_>>() {
        if let Some(variable) = variable_named(&global.name()) {
            replace_loads_of(it, global, variable)?;
            if !is_in_use(global) {
                global.erase_global();
            }
        }
    }
    Ok(())
}

/// LLVM keeps the expressions that instructions have taken the place of.
fn is_in_use(constant: Value<'_>) -> bool {
    constant.users().any(|user| user.expression_opcode().is_none() || is_in_use(user))
}

fn replace_loads_of<'c>(
    it: &Legalizer<'_, 'c>,
    global: Value<'c>,
    variable: BuiltIn,
) -> Result<()> {
    // Pointers into the variable, each with its offset in bytes.
    let mut pointers = vec![(global, it.size_type().zero())];
    let mut derived = Vec::new();
    while let Some((pointer, offset)) = pointers.pop() {
        for user in pointer.users().filter(|user| user.opcode().is_some()).collect::<Vec<_>>() {
            it.builder.in_place_of(user);
            match user.opcode() {
                Some(Opcode::Load) => {
                    let value = load(it, global.value_type(), variable, offset, user.ty());
                    replace(user, value.map_err(|error| blame(user, error))?);
                    continue;
                }
                Some(Opcode::AddrSpaceCast | Opcode::BitCast) => pointers.push((user, offset)),
                Some(Opcode::GetElementPtr) if user.ty().is_pointer() => {
                    pointers.push((user, it.builder.add(offset, operands::byte_offset(it, user))));
                }
                _ => {
                    let error =
                        Error::unsupported("any use of a built-in variable but to load from it");
                    return Err(blame(user, error));
                }
            }
            derived.push(user);
        }
    }
    derived.into_iter().rev().for_each(Value::erase);
    Ok(())
}

/// A load of `ty`, at an offset into a global of the type `declared`.
fn load<'c>(
    it: &Legalizer<'_, 'c>,
    declared: Type<'c>,
    variable: BuiltIn,
    offset: Value<'c>,
    ty: Type<'c>,
) -> Result<Value<'c>> {
    let component_of =
        |ty: Type<'c>| if ty.is_composite() && ty.member_count() != 0 { ty.member(0) } else { ty };
    let (b, component) = (&it.builder, component_of(declared));
    if !component.is_int() || component_of(ty) != component || ty.member_count() > 4 {
        return Err(Error::unsupported("a load of a built-in variable as another type"));
    }
    let whole = read(it, b, variable)?;
    if whole.ty() == ty {
        return Ok(whole);
    }
    let first = b.udiv(offset, offset.ty().const_int(it.module.layout().size(component)));
    let part = |index: u64| {
        let index = b.add(first, first.ty().const_int(index));
        let value = if whole.ty().is_int() { whole } else { b.extract_element(whole, index) };
        b.resize(value, component, false)
    };
    Ok(if ty.is_int() { part(0) } else { b.compose(ty, (0..ty.member_count()).map(part)) })
}

/// The whole of a variable, at the type that OpenCL gives it.
fn read<'c>(
    it: &Legalizer<'_, 'c>,
    builder: &crate::llvm::Builder<'c>,
    variable: BuiltIn,
) -> Result<Value<'c>> {
    use BuiltIn::*;
    let operation = Operation::Variable(variable);
    let ty = match variable {
        _ if operation.has_axes() => it.size_type().vector(3),
        GlobalLinearId | LocalInvocationIndex => it.size_type(),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            it.context.int(32).vector(4)
        }
        _ => it.context.int(32),
    };
    builtins::call(it, builder, operation, &[], ty)
}

/// What a function such as `get_global_id` gives. Past the third axis an index is 0 and a size is 1.
pub(super) fn query<'c>(
    it: &Legalizer<'_, 'c>,
    variable: BuiltIn,
    axis: Option<Value<'c>>,
    result: Type<'c>,
) -> Result<Value<'c>> {
    use BuiltIn::{EnqueuedWorkgroupSize, GlobalSize, NumWorkgroups, WorkgroupSize};
    let b = &it.builder;
    let mut value = read(it, b, variable)?;
    if let Some(axis) = axis {
        let is_size =
            matches!(variable, GlobalSize | WorkgroupSize | EnqueuedWorkgroupSize | NumWorkgroups);
        let otherwise = it.size_type().const_int(is_size.into());
        let exists = b.icmp(IntPredicate::ULT, axis, axis.ty().const_int(3));
        let component = b.extract_element(value, b.pick(exists, axis, axis.ty().zero()));
        value = b.pick(exists, component, otherwise);
    }
    if value.ty().lanes() != result.lanes() {
        return Err(Error::invalid(format_args!("{variable:?} cannot have the type {result:?}")));
    }
    Ok(b.resize(value, result, false))
}
