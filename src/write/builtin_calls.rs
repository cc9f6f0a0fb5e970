//! How legalised IR holds one of SPIR-V's instructions that LLVM has none for: as a call of a
//! declaration whose meaning stands in a table.

use rspirv::grammar::OperandKind;
use rustc_hash::FxHashMap;
use spirv::FPRoundingMode;

use super::referents::Referent;
use crate::builtin::Operation;
use crate::llvm::{Module, Type, Value};

/// The call's arguments are the instruction's operands, in their order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Meaning<'c> {
    pub operation: Operation,
    pub operands: Vec<OperandForm<'c>>,
    /// What a result that is a pointer stands for.
    pub result: Option<Referent<'c>>,
    pub rounding: Option<FPRoundingMode>,
    pub saturate: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum OperandForm<'c> {
    /// A value and, for a pointer, what it has to stand for.
    Id(Option<Referent<'c>>),
    /// A constant that is written as a word.
    Literal(OperandKind),
}

#[derive(Default)]
pub(super) struct BuiltinCalls<'c> {
    meanings: FxHashMap<Value<'c>, Meaning<'c>>,
    declarations: FxHashMap<(Meaning<'c>, Type<'c>), Value<'c>>,
}

impl<'c> BuiltinCalls<'c> {
    /// The function of this type that has this meaning. Its name is only for people.
    pub fn declare(
        &mut self,
        module: &Module<'c>,
        meaning: Meaning<'c>,
        ty: Type<'c>,
    ) -> Value<'c> {
        *self.declarations.entry((meaning, ty)).or_insert_with_key(|(meaning, _)| {
            let function = module.add_function(&format!("spirl.{}", meaning.operation), ty);
            self.meanings.insert(function, meaning.clone());
            function
        })
    }

    pub fn of_function(&self, function: Value<'c>) -> Option<&Meaning<'c>> {
        self.meanings.get(&function)
    }

    pub fn is_declared(&self, function: Value<'c>) -> bool {
        self.meanings.contains_key(&function)
    }

    /// The meaning of an instruction, if it is such a call.
    pub fn of_call(&self, instruction: Value<'c>) -> Option<&Meaning<'c>> {
        self.of_function(instruction.called_function()?)
    }
}
