//! Calls of the functions that the embedder defines.

use spirv::{FunctionParameterAttribute, StorageClass};

use crate::llvm::{AttributePlace, Value};
use crate::model::{Function, Instruction, Type, TypeId};
use crate::translate::Translator;
use crate::{Error, Result};

/// The symbol of an import that the embedder defines. The prefix keeps it apart from the names that
/// LLVM and the library give a meaning to.
pub(crate) fn host_symbol(import: &str) -> String {
    format!("spirl_import_{import}")
}

impl<'c> Translator<'_, 'c> {
    /// Writes a call of an import, if the embedder defines it and the module does not.
    pub fn call_host(
        &mut self,
        instruction: Instruction,
        callee: &Function,
    ) -> Result<Option<Value<'c>>> {
        if self.host_imports.is_empty() || !callee.blocks.is_empty() {
            return Ok(None);
        }
        let source = self.source;
        let Some((name, _)) = source.linkage(callee.id) else { return Ok(None) };
        if !self.host_imports.contains(&name) || self.exports.contains_key(&name) {
            return Ok(None);
        }
        let is_plain = |&id| {
            self.fits_register(source.type_of(id))
                && !source.has_attribute(id, FunctionParameterAttribute::ByVal)
                && !source.has_attribute(id, FunctionParameterAttribute::Sret)
        };
        let returns_nothing = matches!(source.ty(instruction.ty()), Type::Void);
        if !callee.parameters.iter().all(is_plain)
            || !(returns_nothing || self.fits_register(instruction.ty()))
        {
            let ty = crate::model::spell(source, callee.ty);
            return Err(Error::unsupported(format_args!("calling the host's {name:?} as {ty}")));
        }

        let (ty, arguments) = (self.ty(callee.ty)?, self.values_of(instruction.ids(1))?);
        let function = self.out.builder.declare(&host_symbol(&name), ty);
        if function.value_type() != ty {
            return Err(Error::invalid(format_args!("{name:?} is imported with two types")));
        }
        function.add_attribute(AttributePlace::Function, self.out.context.attribute("nounwind", 0));
        Ok(Some(self.out.builder.call(function, &arguments)))
    }

    /// Whether C passes the type as LLVM does. Private memory is left out, as lanes interleave it.
    fn fits_register(&self, ty: TypeId) -> bool {
        use StorageClass::{CrossWorkgroup, UniformConstant, Workgroup};
        matches!(
            self.source.ty(ty),
            Type::Int { width: 32 | 64, .. }
                | Type::Float { width: 32 | 64, encoding: None }
                | Type::Pointer { storage: CrossWorkgroup | UniformConstant | Workgroup, .. }
        )
    }
}
