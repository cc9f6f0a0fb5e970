//! The native dialect, where a declaration stands beside its meaning and its name is for people.

use spirv::{MemorySemantics, Scope};

use super::{Call, Operand, Role, signature};
use crate::builtin::{Builtin, Form, Row};
use crate::llvm::Value;
use crate::translate::{Declared, Output};

/// What stands for semantics that are known only at run time.
const STRONGEST: MemorySemantics = MemorySemantics::SEQUENTIALLY_CONSISTENT
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY)
    .union(MemorySemantics::IMAGE_MEMORY);

impl<'c> Output<'c> {
    pub(super) fn call_native(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let &Call { operation, rounding, saturate, texels, .. } = call;
        let image = call.operands.iter().find_map(Operand::image_shape);
        let mut builtin = Builtin {
            operation,
            constants: Vec::new(),
            storage: None,
            rounding,
            saturate,
            image,
            texels,
        };
        let mut arguments = Vec::new();
        for operand in &call.operands {
            let constant = |otherwise| operand.constant().unwrap_or(otherwise);
            match operand.role {
                Role::Literal | Role::Scope => {
                    builtin.constants.push(constant(Scope::CrossDevice as u32));
                }
                Role::Semantics => builtin.constants.push(constant(STRONGEST.bits())),
                Role::Value | Role::Opaque(_) => arguments.push(operand.value),
                Role::Pointer(storage) => {
                    builtin.storage.get_or_insert(storage);
                    arguments.push(operand.value);
                }
            }
        }
        let ty = signature(call.result, &arguments);
        let declare = |builtin: &Builtin| {
            let function = self.declare(&format!("spirl.{operation}"), ty, row.effects);
            let (builtin, first_use) = (builtin.clone(), self.offset.get());
            self.builtins.borrow_mut().push(Declared { function, builtin, first_use });
            function
        };
        let function = if row.form == Form::Printf {
            declare(&builtin)
        } else {
            let mut known = self.by_meaning.borrow_mut();
            *known.entry((builtin, ty)).or_insert_with_key(|(builtin, _)| declare(builtin))
        };
        self.call(ty, function, &arguments)
    }
}
