//! Constants.

use spirv::Op;

use crate::builtin::Operation;
use crate::llvm::{Type, Value};
use crate::model::{self, Constant, ConstantValue, TypeId};
use crate::translate::Translator;
use crate::translate::call::{Call, Operand};
use crate::{Error, Result};

impl<'c> Translator<'_, 'c> {
    /// What LLVM has no constant for is computed at the start of each function that uses it.
    pub fn constant(&mut self, constant: &Constant) -> Result<Value<'c>> {
        let ty = self.ty(constant.ty)?;
        let is_symbolic = self.symbolic.contains(constant.id);
        if let Some(number) = self.number(constant, ty).filter(|_| !is_symbolic) {
            return Ok(number);
        }
        Ok(match constant.value {
            _ if is_symbolic => self.at_entry(constant, ty)?,
            ConstantValue::Null => self.null(constant.ty, ty),
            ConstantValue::Undef => self.out.undefined(ty),
            ConstantValue::FunctionPointer(function) => self.function_pointer(function, ty)?,
            ConstantValue::PipeStorage { .. } => return Err(Error::unsupported("pipe storage")),
            _ => self.at_entry(constant, ty)?,
        })
    }

    /// LLVM reads no zero of its type for an image, though its verifier passes one.
    pub fn null(&self, id: TypeId, ty: Type<'c>) -> Value<'c> {
        let is_image = matches!(self.source.ty(id), model::Type::Image(_));
        if is_image && ty.is_opaque() { ty.undef() } else { ty.zero() }
    }

    /// The value of a constant that is a scalar and not null.
    pub fn number(&self, constant: &Constant, ty: Type<'c>) -> Option<Value<'c>> {
        Some(match constant.value {
            ConstantValue::Bool(truth) => self.out.context.bool(truth),
            ConstantValue::Int(bits) => ty.const_int(bits),
            ConstantValue::WideInt(ref words) => ty.const_words(words),
            ConstantValue::Float(bits) => ty.const_float_bits(bits),
            _ => return None,
        })
    }

    fn at_entry(&mut self, constant: &Constant, ty: Type<'c>) -> Result<Value<'c>> {
        let resume = self.out.visit_entry();
        let value = self.computed_constant(constant, ty)?;
        self.out.resume(resume);
        if !value.is_constant() {
            self.body.computed_constants.push(constant.id);
        }
        Ok(value)
    }

    fn computed_constant(&mut self, constant: &Constant, ty: Type<'c>) -> Result<Value<'c>> {
        let is_composite =
            || self.source.expression(constant.id).is_none() && self.number(constant, ty).is_none();
        if self.symbolic.contains(constant.id) && !is_composite() {
            return self.symbolic_constant(constant, ty);
        }
        let parts = match constant.value {
            ConstantValue::Composite(ref parts)
                if self.is_cooperative(constant.ty) && parts.len() == 1 =>
            {
                return self.filled_matrix(parts[0], constant.ty);
            }
            ConstantValue::Replicated(part) if self.is_cooperative(constant.ty) => {
                return self.filled_matrix(part, constant.ty);
            }
            ConstantValue::Composite(ref parts) => self.values_of(parts.iter().copied())?,
            ConstantValue::Replicated(part) => {
                let count = ty.member_count();
                self.spend_on_copies(constant)?;
                vec![self.value(part)?; count as usize]
            }
            ConstantValue::Sampler { addressing, normalized, filter } => {
                let literals = [addressing as u32, normalized.into(), filter as u32];
                let operands = literals.map(|word| Operand::literal(self.out.context, word));
                let operation = Operation::Core(Op::ConstantSampler);
                return self.out.call_builtin(&Call::new(operation, operands.into(), ty));
            }
            _ => {
                let expression = self.source.expression(constant.id);
                let value =
                    expression.map(|expression| self.instruction(expression)).transpose()?;
                return value.flatten().ok_or_else(|| Error::unsupported("this constant"));
            }
        };
        if ty.member_count() != parts.len() as u64 {
            return Err(Error::unsupported("a constant of this type"));
        }
        if parts.iter().all(|part| part.is_constant()) {
            return Ok(ty.const_composite(&parts));
        }
        Ok(self.out.builder.compose(ty, parts))
    }
}
