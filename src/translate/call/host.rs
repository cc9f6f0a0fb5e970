//! Calls of the functions that the embedder defines.

use spirv::{FunctionParameterAttribute, StorageClass};

use crate::llvm::Value;
use crate::model::{Function, Instruction, Module, Type, TypeId};
use crate::translate::Body;
use crate::{Error, Result};

/// The symbol of an import that the embedder defines. The prefix keeps it apart from the names that
/// LLVM and the library give a meaning to.
pub(crate) fn host_symbol(import: &str) -> String {
    format!("spirl_import_{import}")
}

/// Writes a call of an import, if the embedder defines it and the module does not.
pub fn call<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
    callee: &Function,
) -> Result<Option<Value<'c>>> {
    let (source, out, host_imports) = (body.source, body.out, body.out.mode.host_imports());
    if host_imports.is_empty() || !callee.blocks.is_empty() {
        return Ok(None);
    }
    let Some((name, _)) = source.linkage(callee.id) else { return Ok(None) };
    if !host_imports.contains(&name) || body.source.export(&name).is_some() {
        return Ok(None);
    }
    let is_plain = |&id| {
        fits_register(source, source.type_of(id))
            && !source.has_attribute(id, FunctionParameterAttribute::ByVal)
            && !source.has_attribute(id, FunctionParameterAttribute::Sret)
    };
    let returns_nothing = matches!(source.ty(instruction.ty()), Type::Void);
    if !callee.parameters.iter().all(is_plain)
        || !(returns_nothing || fits_register(source, instruction.ty()))
    {
        let ty = crate::model::spell(source, callee.ty);
        return Err(Error::unsupported(format_args!("calling the host's {name:?} as {ty}")));
    }

    let (ty, arguments) = (body.types.get(callee.ty)?, body.values_of(instruction.ids(1))?);
    let function = out.builder.declare(&host_symbol(&name), ty);
    if function.value_type() != ty {
        return Err(Error::invalid(format_args!("{name:?} is imported with two types")));
    }
    out.mark(function, "nounwind");
    Ok(Some(out.builder.call(function, &arguments)))
}

/// Whether C passes the type as LLVM does. A pointer to private memory is left out: lowering
/// interleaves that memory for the lanes of a vector, so the host could not read it.
fn fits_register(source: &Module, ty: TypeId) -> bool {
    use StorageClass::{CrossWorkgroup, UniformConstant, Workgroup};
    matches!(
        source.ty(ty),
        Type::Int { width: 32 | 64, .. }
            | Type::Float { width: 32 | 64, encoding: None }
            | Type::Pointer { storage: CrossWorkgroup | UniformConstant | Workgroup, .. }
    )
}
