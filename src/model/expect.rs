//! Lookups of ids that are not yet trusted, whose errors say what was expected and what was found.

use std::fmt::Display;

use super::{Definition, Id, Module, TypeId};
use crate::{Error, Result};

impl Module {
    /// The error for an `id` that is not what an instruction needs.
    #[cold]
    pub(crate) fn unexpected(&self, id: Id, expected: impl Display) -> Error {
        let typed = |kind| format!("{kind} of type {}", self.describe(self.type_of(id)));
        let found = match self.definition(id) {
            Definition::Undefined if self.defining(id).is_some() => "not defined yet".to_owned(),
            Definition::Undefined => "not defined".to_owned(),
            Definition::Type(_) => format!("the type {}", self.describe(TypeId(id.0))),
            Definition::Constant(_) => typed("a constant"),
            Definition::Variable(_) => typed("a variable"),
            Definition::Parameter | Definition::Local(_) => typed("a value"),
            Definition::Function(_) => "a function".to_owned(),
            Definition::Block(_) => "a label".to_owned(),
            Definition::InstructionSet(_) => "an instruction set".to_owned(),
            Definition::String => "a string".to_owned(),
            Definition::Other => "not a value".to_owned(),
        };
        Error::invalid(format_args!("{id} is {found}, expected {expected}"))
    }

    pub(crate) fn expect_type(&self, id: Id) -> Result<TypeId> {
        self.as_type(id).ok_or_else(|| self.unexpected(id, "a type"))
    }

    pub(crate) fn expect_constant_u32(&self, id: Id) -> Result<u32> {
        self.constant_u32(id).ok_or_else(|| self.unexpected(id, "an integer constant below 2^32"))
    }
}
