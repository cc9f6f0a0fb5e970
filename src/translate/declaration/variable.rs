//! Variables, in functions and outside them. `shader/variable.rs` declares a shader's globals.

use spirv::{Decoration, Op, StorageClass};

use super::{constant, symbols};
use crate::llvm::{Opcode, Type, Value};
use crate::model::{ConstantValue, Id, Instruction, Module, TypeId, Variable};
use crate::translate::memory::address::convert_representation;
use crate::translate::memory::builtin_variable;
use crate::translate::memory::layout::Rules;
use crate::translate::metadata::decorations;
use crate::translate::{Body, Types};
use crate::{Error, Result};

/// Whether a variable is a global of its own in the IR. A load of a built-in or of a constant sampler
/// becomes a call, and the lists of constructors are joined into LLVM's.
pub fn has_memory(types: &Types<'_, '_>, variable: &Variable) -> bool {
    !builtin_variable::is_call(types, variable)
        && held_sampler(types.source, variable.id).is_none()
        && !types.source.lists_constructors(variable)
}

/// The constant sampler that a variable is initialised with, which only a call can make.
pub fn held_sampler(source: &Module, variable: Id) -> Option<Id> {
    let sampler = source.constant(source.variable(variable)?.initializer?)?;
    matches!(sampler.value, ConstantValue::Sampler { .. }).then_some(sampler.id)
}

pub fn untyped() -> Error {
    Error::unsupported("a variable without a type")
}

/// Declares a kernel's variable outside any function.
pub fn declare_global<'c>(types: &Types<'_, 'c>, variable: &Variable) -> Result<Value<'c>> {
    let (source, &Variable { id, storage, contents, .. }) = (types.source, variable);
    if source.lists_constructors(variable) {
        return Err(Error::unsupported("running a list of constructors, or using its address,"));
    }
    let ty = types.memory_type(contents.ok_or_else(untyped)?)?;
    let space = types.out.space(storage)?;
    if symbols::is_import(source, id) && source.label(id).starts_with("llvm.") {
        return Err(Error::unsupported("importing a variable under a name that LLVM reserves"));
    }
    let global =
        symbols::add_linked(types, id, |module, symbol| module.add_global(symbol, ty, space));
    if !global.is_global_variable() || global.ty().space() != Some(space) {
        return Err(symbols::imported_twice());
    }
    let is_read_only =
        storage == StorageClass::UniformConstant || source.has_decoration(id, Decoration::Constant);
    global.set_read_only(is_read_only);
    // Equal strings may merge, as those of C do.
    let is_string = ty == types.out.context.int(8).array(ty.member_count());
    if is_read_only && is_string && global.is_internal() {
        global.set_unnamed_address();
    }
    global.set_alignment(alignment(types, id, ty));
    decorations::keep(types, id, global);
    Ok(global)
}

/// Gives the global of a kernel's or a shader's variable its initial value.
pub fn define_global<'c>(
    body: &mut Body<'_, 'c>,
    variable: &Variable,
    global: Value<'c>,
) -> Result<()> {
    let (source, out, ty) = (body.source, body.out, global.value_type());
    let is_undefined = |id| source.constant(id).is_some_and(|it| it.value == ConstantValue::Undef);
    if variable.storage == StorageClass::Workgroup && variable.initializer.is_none_or(is_undefined)
    {
        out.leave_unset(global);
        return Ok(());
    }
    global.set_initializer(match (variable.initializer, variable.contents) {
        (Some(initializer), _) => fold_initializer(body, initializer, variable)?,
        _ if out.mode.is_shader() => out.undefined(ty),
        _ if !source.is_kernel() && out.mode.is_cpu() => out.filling(ty),
        (None, Some(contents)) => constant::null(source, contents, ty),
        (None, None) => ty.zero(),
    });
    Ok(())
}

/// The builder needs somewhere to write even when all folds, so this gives it a function that is
/// thrown away. If anything is left in that function, the value is no constant.
fn fold_initializer<'c>(body: &mut Body<'_, 'c>, id: Id, variable: &Variable) -> Result<Value<'c>> {
    let (types, out, context) = (body.types, body.out, body.out.context);
    out.expansion.start_instruction();
    let scratch = out.module.add_function("", context.void().function(&[], false));
    out.enter(context.append_block(scratch, ""));
    let value = body.value(id)?;
    let stored =
        types.stored(variable.contents.unwrap_or(body.source.type_of(id)), variable.storage);
    if stored.rules != Rules::Natural && !value.is_zero() {
        return Err(Error::unsupported("an initialiser of a buffer"));
    }
    let value = convert_representation(out, value, types.memory_layout(stored)?.ty)?;
    if scratch.instructions().next().is_some() || out.mode.is_native() && !is_linkable(value) {
        return Err(Error::unsupported("an initialiser that only running code can compute"));
    }
    scratch.erase_function();
    Ok(value)
}

/// Whether a linker can write a constant. It can write a whole address plus a number, but no other
/// arithmetic on addresses.
fn is_linkable(value: Value<'_>) -> bool {
    let is_symbol = |it: Value<'_>| it.is_global_variable() || it.is_function();
    let is_number = |it: Value<'_>| !is_symbol(it) && it.operand_count() == 0;
    let has_form = match value.expression_opcode() {
        None if is_symbol(value) => return true,
        None | Some(Opcode::IntToPtr | Opcode::AddrSpaceCast | Opcode::BitCast) => true,
        Some(Opcode::PtrToInt) => value.ty().is_int() && value.ty().bits() == Some(64),
        Some(Opcode::Add) => value.operands().any(is_number),
        Some(Opcode::Sub | Opcode::GetElementPtr) => value.operands().skip(1).all(is_number),
        Some(_) => false,
    };
    has_form && value.operands().all(is_linkable)
}

/// A variable in a function.
pub fn local<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (out, id) = (body.out, instruction.result_id());
    let (contents, initializer) = match instruction.op {
        Op::Variable => (body.source.pointee(instruction.ty()), instruction.optional(1)),
        _ => (instruction.optional(1).map(TypeId), instruction.optional(2)),
    };
    let ty = body.types.memory_type(contents.ok_or_else(untyped)?)?;
    let variable = out.allocate(ty);
    variable.set_alignment(alignment(body.types, id, ty));
    if let Some(initializer) = initializer {
        let initializer = body.value(Id(initializer))?;
        out.builder.store(convert_representation(out, initializer, ty)?, variable);
    } else if body.read_unset.contains(&id) {
        out.fill_unset(variable);
    }
    Ok(variable)
}

/// An access that states no alignment counts on the type's own, so a variable has at least that.
pub fn alignment<'c>(types: &Types<'_, 'c>, id: Id, ty: Type<'c>) -> u32 {
    stated_alignment(types.source, id).unwrap_or(1).max(types.out.module.layout().alignment(ty))
}

/// What `Alignment` or `AlignmentId` says of an id.
pub fn stated_alignment(source: &Module, id: Id) -> Option<u32> {
    let stated = match source.decoration_value(id, Decoration::Alignment) {
        Some(literal) => literal,
        None => source.constant_u32(Id(source.decoration_value(id, Decoration::AlignmentId)?))?,
    };
    (!source.is_no_alignment(stated)).then(|| source.meant_alignment(stated))
}
