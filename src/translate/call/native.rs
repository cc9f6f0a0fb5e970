//! The native dialect, where a declaration stands beside its meaning and its name is for people.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use spirv::{MemorySemantics, Scope};

use super::{Call, Operand, Role, signature};
use crate::builtin::{Builtin, Form, Row};
use crate::llvm::{Type, Value};
use crate::translate::{Declared, Output};
use crate::{Error, Result};

/// What stands for semantics that are known only at run time.
const STRONGEST: MemorySemantics = MemorySemantics::SEQUENTIALLY_CONSISTENT
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY)
    .union(MemorySemantics::IMAGE_MEMORY);

/// The built-ins that have been declared.
#[derive(Default)]
pub struct NativeBuiltins<'c> {
    /// In the order of their first use.
    list: RefCell<Vec<Declared<'c>>>,
    by_meaning: RefCell<FxHashMap<(Builtin, Type<'c>), Value<'c>>>,
    /// Where the instruction that is being written lies in its module.
    offset: Cell<u32>,
}

impl<'c> NativeBuiltins<'c> {
    pub fn set_offset(&self, offset: u32) {
        self.offset.set(offset);
    }

    pub fn into_list(self) -> Vec<Declared<'c>> {
        self.list.into_inner()
    }
}

impl<'c> Output<'c> {
    pub(super) fn call_native(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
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
        if let Some(length) = call.foreign_length() {
            return Err(Error::unsupported(format_args!(
                "running {operation} on a vector of {length} components"
            )));
        }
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
        let declared = &self.native_builtins;
        let declare = |builtin: &Builtin| {
            let function = self.declare(&format!("spirl.{operation}"), ty, row.effects);
            let (builtin, first_use) = (builtin.clone(), declared.offset.get());
            declared.list.borrow_mut().push(Declared { function, builtin, first_use });
            function
        };
        let function = if row.form == Form::Printf {
            declare(&builtin)
        } else {
            let mut known = declared.by_meaning.borrow_mut();
            *known.entry((builtin, ty)).or_insert_with_key(|(builtin, _)| declare(builtin))
        };
        Ok(self.call(ty, function, &arguments))
    }
}
