//! Reads an instruction as a [`Call`], by the grammar.

use rspirv::grammar::OperandKind;
use spirv::{Decoration, FPRoundingMode, Op};

use super::{Call, Operand, Role};
use crate::Result;
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{self, Id, Instruction, grammar};
use crate::translate::Translator;
use crate::translate::convert::is_conversion;
use crate::translate::opaque::Opaque;

impl<'c> Translator<'_, 'c> {
    /// Writes an instruction as a call of a built-in operation.
    pub(in crate::translate) fn builtin(
        &mut self,
        operation: Operation,
        instruction: Instruction,
    ) -> Result<Value<'c>> {
        let (source, context) = (self.source, self.out.context);
        // An extended instruction starts with its set and its number.
        let skipped = if matches!(operation, Operation::Core(_)) { 0 } else { 2 };
        let mut operands = Vec::new();
        for (index, operand) in source.operands(instruction).enumerate().skip(skipped) {
            operands.push(match operand {
                model::Operand::Id(id) => self.operand(id)?,
                model::Operand::Scope(id) => {
                    Operand { role: scope_role(instruction.op, index), ..self.operand(id)? }
                }
                model::Operand::Literal(word) | model::Operand::Enumerant(_, word) => {
                    Operand::literal(context, word)
                }
                model::Operand::String(_) => unreachable!("no built-in takes a string"),
            });
        }
        if instruction.op == Op::GroupAsyncCopy && self.out.is_native() {
            // A native pointer does not say what it points at, so this takes the untyped form.
            let element =
                source.pointee(source.type_of(instruction.id(1))).and_then(|ty| source.layout(ty));
            operands.insert(1, Operand::int(context.i32(element.map_or(1, |it| it.size) as i32)));
        }
        let mut call = self.call_of(operation, operands, instruction)?;
        let Some(id) = instruction.result else { return self.out.call_builtin(&call) };
        if is_conversion(instruction.op) {
            let rounding = source.decoration_value(id, Decoration::FPRoundingMode);
            call.rounding = rounding.and_then(FPRoundingMode::from_u32);
            call.saturate = source.has_decoration(id, Decoration::SaturatedConversion)
                || matches!(instruction.op, Op::SatConvertSToU | Op::SatConvertUToS);
        }
        let value = self.out.call_builtin(&call)?;
        if source.has_decoration(id, Decoration::FPFastMathMode) {
            value.add_fast_math(self.float_rules.flags(source, instruction));
        }
        Ok(value)
    }

    /// A call with the result type of `instruction`.
    pub(super) fn call_of(
        &mut self,
        operation: Operation,
        operands: Vec<Operand<'c>>,
        instruction: Instruction,
    ) -> Result<Call<'c>> {
        Ok(match instruction.result_type {
            Some(ty) => {
                Call { c_result: self.c_type(ty)?, ..Call::new(operation, operands, self.ty(ty)?) }
            }
            None => Call::new(operation, operands, self.out.context.void()),
        })
    }

    pub(super) fn operand(&mut self, id: Id) -> Result<Operand<'c>> {
        let (value, ty) = (self.value(id)?, self.source.type_of(id));
        let role = match (self.source.storage(ty), Opaque::of(self.source, ty)) {
            (Some(storage), _) => Role::Pointer(storage),
            (_, Some(opaque)) => Role::Opaque(opaque),
            _ => Role::Value,
        };
        Ok(Operand { value, ty: self.c_type(ty)?, role })
    }
}

/// Whether the operand at `index` is a scope or memory semantics.
fn scope_role(op: Op, index: usize) -> Role {
    let operand = grammar::form(op as u32).and_then(|form| form.operands.get(index));
    match operand.map(|operand| operand.kind) {
        Some(OperandKind::IdMemorySemantics) => Role::Semantics,
        _ => Role::Scope,
    }
}
