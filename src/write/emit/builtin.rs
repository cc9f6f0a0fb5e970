//! The calls that stand for instructions: decoded built-ins, and the intrinsics that are legal.

use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;
use spirv::{
    BuiltIn, Capability, Decoration, GroupOperation, ImageOperands, Op, OpenclStd100Op,
    StorageClass, Word,
};

use super::constant::literal;
use super::{Reach, Section, Writer};
use crate::builtin::{Form, Operation};
use crate::llvm::Value;
use crate::model::grammar;
use crate::write::builtin_calls::{Meaning, OperandForm};
use crate::write::legalize::{extended_instruction, float_capability};
use crate::write::target::storage_of;
use crate::{Error, Result};

impl<'c> Writer<'_, 'c> {
    pub(super) fn intrinsic(&mut self, call: Value<'c>, name: &str) -> Result<()> {
        let Some(op) = extended_instruction(name) else {
            return match name {
                "llvm.memcpy" => self.copy_memory(call),
                _ => Err(Error::internal(format_args!("no step has legalised {name}"))),
            };
        };
        let mut arguments: Vec<_> = call.arguments().collect();
        if op == OpenclStd100Op::rotate {
            arguments.remove(0);
        }
        arguments.truncate(Operation::OpenCl(op).operands().len());
        let mut operands = Vec::new();
        for argument in arguments {
            let id = self.value(argument)?;
            operands.push(match call.ty().lanes() {
                Some(length) if argument.ty().lanes().is_none() => {
                    let ty = self.ty(argument.ty().vector(length))?;
                    self.compute(Op::CompositeConstruct, ty, &vec![id; length as usize])?
                }
                _ => id,
            });
        }
        self.extended(call, op, operands)
    }

    fn extended(&mut self, call: Value<'c>, op: OpenclStd100Op, operands: Vec<Word>) -> Result<()> {
        let operands = [vec![self.out.opencl_set(), op as Word], operands].concat();
        let id = self.define(call, Op::ExtInst, &operands)?;
        self.describe_fast_math(id, call)
    }

    pub(super) fn builtin(&mut self, call: Value<'c>, meaning: &Meaning<'c>) -> Result<()> {
        let op = match meaning.operation {
            Operation::Variable(variable) => return self.read_variable(call, variable),
            Operation::Core(Op::SpecConstant) => return self.specialization_constant(call),
            Operation::Core(op) => op,
            _ => Op::ExtInst,
        };
        self.builtin_ops.insert(op);
        let operands = self.operands(call, meaning)?;
        self.require_by_types(call, meaning.operation)?;
        if let Operation::OpenCl(op) = meaning.operation {
            return self.extended(call, op, operands);
        }
        if op == Op::ConstantSampler {
            let ty = self.type_of(call)?;
            let sampler = self.declare(op, Some(ty), &operands)?;
            return self.name_constant(call, sampler);
        }
        if grammar::form(op as u32).is_some_and(|form| form.has_result) == call.ty().is_void() {
            return Err(Error::invalid(format_args!("Op{op:?} cannot give {:?}", call.ty())));
        }
        if call.ty().is_void() {
            return self.statement(op, &operands);
        }
        let id = self.define(call, op, &operands)?;
        if let Some(rounding) = meaning.rounding {
            self.decorate(id, Decoration::FPRoundingMode, &[rounding as Word])?;
        }
        if meaning.saturate && !matches!(op, Op::SatConvertSToU | Op::SatConvertUToS) {
            self.decorate(id, Decoration::SaturatedConversion, &[])?;
        }
        Ok(())
    }

    /// Makes a constant the result of a call, by a copy if a phi has asked for an id already.
    fn name_constant(&mut self, call: Value<'c>, constant: Word) -> Result<()> {
        if self.body.ids.contains_key(&call) {
            return self.define(call, Op::CopyObject, &[constant]).map(drop);
        }
        self.body.constants.insert(call, constant);
        Ok(())
    }

    fn operands(&mut self, call: Value<'c>, meaning: &Meaning<'c>) -> Result<Vec<Word>> {
        let takes_block = meaning.operation.row().is_some_and(|row| row.form == Form::Enqueue);
        let mut operands = Vec::new();
        for (argument, &form) in call.arguments().zip(&meaning.operands) {
            operands.push(match form {
                OperandForm::Literal(kind) => self.enumerant(kind, literal(argument)[0])?,
                _ if argument.is_function() && takes_block => self.symbol(argument),
                OperandForm::Id(Some(referent)) => {
                    let ty = self.type_for(argument.ty(), || referent)?;
                    self.value_as(argument, ty)?
                }
                OperandForm::Id(None) => self.value(argument)?,
            });
        }
        Ok(operands)
    }

    /// Requires what a literal needs. The image operands that only spare a consumer a guess are left out
    /// where their version is not allowed.
    fn enumerant(&mut self, kind: OperandKind, word: Word) -> Result<Word> {
        match kind {
            OperandKind::GroupOperation if let Some(operation) = GroupOperation::from_u32(word) => {
                self.needs.enumerant(Operand::GroupOperation(operation))?;
            }
            OperandKind::ImageOperands => {
                let mut mask = ImageOperands::from_bits_retain(word);
                let extensions = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND;
                for (operands, version) in [(extensions, 4), (ImageOperands::NONTEMPORAL, 6)] {
                    if mask.intersects(operands) && !self.needs.try_version(version) {
                        mask -= operands;
                    }
                }
                mask.iter()
                    .try_for_each(|bit| self.needs.enumerant(Operand::ImageOperands(bit)))?;
                return Ok(mask.bits());
            }
            _ => {}
        }
        Ok(word)
    }

    /// The capabilities that depend on the types or the values of an instruction's operands.
    fn require_by_types(&mut self, call: Value<'c>, operation: Operation) -> Result<()> {
        use Capability::*;
        let arguments: Vec<_> = call.arguments().collect();
        if arguments.iter().chain([&call]).any(|it| it.ty().scalar().is_brain_float()) {
            self.needs.capability(BFloat16TypeKHR)?;
        }
        let (Some(row), Some(first), Some(last)) =
            (operation.row(), arguments.first(), arguments.last())
        else {
            return Ok(());
        };
        let Operation::Core(op) = operation else {
            if row.form == Form::Printf
                && storage_of(first.ty()).is_ok_and(|it| it != StorageClass::UniformConstant)
            {
                self.needs.extension("SPV_EXT_relaxed_printf_string_address_space")?;
            }
            return Ok(());
        };
        if op == Op::GroupNonUniformBroadcast && !last.is_constant() {
            self.needs.version(5)?;
        }
        let object = if op == Op::AtomicStore { last.ty() } else { call.ty() };
        // A level of detail that is not zero, or a gradient.
        let mask =
            arguments.get(if op == Op::ImageWrite { 3 } else { 2 }).and_then(|it| it.as_unsigned());
        let has_levels = mask.is_some_and(|mask| {
            let mask = ImageOperands::from_bits_retain(mask as u32);
            mask.contains(ImageOperands::GRAD)
                || mask.contains(ImageOperands::LOD) && !last.is_zero()
        });
        let capability = match row.form {
            Form::Atomic(_) if object.is_int() && object.bits() == Some(64) => Some(Int64Atomics),
            Form::Atomic(_) => float_capability(op, object),
            Form::IntegerDot if first.ty().is_int() => Some(DotProductInput4x8BitPacked),
            Form::IntegerDot if first.ty() == self.context.int(8).vector(4) => {
                Some(DotProductInput4x8Bit)
            }
            Form::IntegerDot => Some(DotProductInputAll),
            Form::Image if has_levels || op == Op::ImageQueryLevels => Some(ImageMipmap),
            _ => None,
        };
        self.needs.any_of(capability.as_slice())
    }

    fn read_variable(&mut self, call: Value<'c>, variable: BuiltIn) -> Result<()> {
        let id = match self.builtin_variables.get(&variable) {
            Some(&known) => known,
            None => self.builtin_variable(call, variable)?,
        };
        self.body.reach.uses.push(id);
        self.define(call, Op::Load, &[id]).map(drop)
    }

    fn builtin_variable(&mut self, call: Value<'c>, variable: BuiltIn) -> Result<Word> {
        self.needs.enumerant(Operand::BuiltIn(variable))?;
        let (ty, id, storage) = (self.ty(call.ty())?, self.out.id(), StorageClass::Input);
        let ty = self.pointer(storage, ty)?;
        self.write(Section::Globals, Op::Variable, &[ty, id, storage as Word])?;
        self.out.name(id, &format!("__spirv_BuiltIn{variable:?}"))?;
        self.decorate(id, Decoration::BuiltIn, &[variable as Word])?;
        self.decorate(id, Decoration::Constant, &[])?;
        self.builtin_variables.insert(variable, id);
        self.reaches.insert(id, Reach { storage: Some(storage), ..Reach::default() });
        Ok(id)
    }

    /// `__spirv_SpecConstant(id, default)`. All calls with one id are one constant.
    fn specialization_constant(&mut self, call: Value<'c>) -> Result<()> {
        let (number, default) = (literal(call.operand(0))[0], call.operand(1));
        if default.number_bits().is_none() || default.ty() != call.ty() {
            return Err(Error::unsupported(
                "a specialisation constant whose default is no constant of its type",
            ));
        }
        if let Some(&(known, first_default)) = self.specialization_constants.get(&number) {
            if first_default != default {
                return Err(Error::invalid(format_args!(
                    "specialisation constant {number} has two defaults"
                )));
            }
            return self.name_constant(call, known);
        }
        let (ty, id) = (self.type_of(call)?, self.out.id());
        let (op, value) = match call.ty().bits() {
            Some(1) if default.is_zero() => (Op::SpecConstantFalse, Vec::new()),
            Some(1) => (Op::SpecConstantTrue, Vec::new()),
            _ => (Op::SpecConstant, literal(default)),
        };
        self.write(Section::Globals, op, &[vec![ty, id], value].concat())?;
        self.out.name(id, &call.name())?;
        self.decorate(id, Decoration::SpecId, &[number])?;
        self.specialization_constants.insert(number, (id, default));
        self.name_constant(call, id)
    }
}
