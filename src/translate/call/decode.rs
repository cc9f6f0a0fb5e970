//! Reads an instruction as a [`Call`], by the grammar.

use rspirv::grammar::OperandKind;
use spirv::{Capability, Decoration, FPRoundingMode, Op};

use super::{Call, Operand, Role};
use crate::Result;
use crate::builtin::{Operation, TexelRules};
use crate::llvm::Value;
use crate::model::{self, Id, Instruction, TypeId, grammar};
use crate::translate::Translator;
use crate::translate::declaration::opaque::Opaque;
use crate::translate::instruction::convert::is_conversion;

impl<'c> Translator<'_, 'c> {
    /// Writes an instruction as a call of a built-in operation.
    pub fn builtin(&mut self, operation: Operation, instruction: Instruction) -> Result<Value<'c>> {
        let value =
            self.decode(operation, instruction).and_then(|call| self.out.call_builtin(&call))?;
        if instruction
            .result
            .is_some_and(|id| self.source.has_decoration(id, Decoration::FPFastMathMode))
        {
            value.add_fast_math(self.float_rules.flags(self.source, instruction));
        }
        Ok(value)
    }

    pub fn decode(&mut self, operation: Operation, instruction: Instruction) -> Result<Call<'c>> {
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
        if instruction.op == Op::ImageTexelPointer
            && self.out.is_native()
            && let Some(image) = source.pointee(source.type_of(instruction.id(0)))
        {
            // Likewise, this takes the image in place of a pointer to it.
            let ty = self.ty(image)?;
            let handle = self.out.builder.load(ty, operands[0].value);
            operands[0] = self.typed_operand(handle, image)?;
        }
        let mut call = self.call_of(operation, operands, instruction.result_type)?;
        if source.has_capability(Capability::UntypedPointersKHR) {
            self.imply_pointees(&mut call)?;
        }
        if is_conversion(instruction.op) {
            let id = instruction.result_id();
            let rounding = source.decoration_value(id, Decoration::FPRoundingMode);
            call.rounding = rounding.and_then(FPRoundingMode::from_u32);
            call.saturate = source.has_decoration(id, Decoration::SaturatedConversion)
                || matches!(instruction.op, Op::SatConvertSToU | Op::SatConvertUToS);
        }
        if matches!(instruction.op, Op::ImageRead | Op::ImageWrite) {
            call.texels = TexelRules {
                is_shared: call.shares_texels() || self.is_shared_image(instruction.id(0)),
                is_opencl: source.is_kernel(),
            };
        }
        Ok(call)
    }

    pub fn call_of(
        &mut self,
        operation: Operation,
        operands: Vec<Operand<'c>>,
        result: Option<TypeId>,
    ) -> Result<Call<'c>> {
        Ok(match result {
            Some(ty) => {
                Call { c_result: self.c_type(ty)?, ..Call::new(operation, operands, self.ty(ty)?) }
            }
            None => Call::new(operation, operands, self.out.context.void()),
        })
    }

    pub fn operand(&mut self, id: Id) -> Result<Operand<'c>> {
        let value = self.value(id)?;
        self.typed_operand(value, self.source.type_of(id))
    }

    pub fn typed_operand(&self, value: Value<'c>, ty: TypeId) -> Result<Operand<'c>> {
        let role = match (self.source.storage(ty), Opaque::of(self.source, ty)) {
            (Some(storage), _) => Role::Pointer(storage),
            (_, Some(opaque)) => Role::Opaque(opaque),
            _ => Role::Value,
        };
        Ok(Operand { value, ty: self.c_type(ty)?, role })
    }
}

/// Whether the operand at `index` is a scope or memory semantics.
pub(super) fn scope_role(op: Op, index: usize) -> Role {
    let operand = grammar::form(op as u32).and_then(|form| form.operands.get(index));
    match operand.map(|operand| operand.kind) {
        Some(OperandKind::IdMemorySemantics) => Role::Semantics,
        _ => Role::Scope,
    }
}
