//! Constants, after specialisation.

use spirv::{Op, SamplerAddressingMode, SamplerFilterMode};

use super::number::sign_extend;
use super::{Definition, Id, Instruction, Module, Quirk, Type, TypeId};

#[derive(Clone, Debug)]
pub(crate) struct Constant {
    pub id: Id,
    pub ty: TypeId,
    pub value: ConstantValue,
    /// Whether it is a specialisation constant or is made from one.
    pub specializable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConstantValue {
    Bool(bool),
    /// The bits of an integer of up to 64 bits, extended with zeros.
    Int(u64),
    /// The bits of a wider integer, lowest first.
    WideInt(Box<[u64]>),
    /// The bits of a float, in its own format.
    Float(u64),
    /// Each part is an earlier constant, or a variable or function anywhere in the module.
    Composite(Box<[Id]>),
    /// A composite whose parts are all the same.
    Replicated(Id),
    Null,
    Undef,
    Sampler {
        addressing: SamplerAddressingMode,
        normalized: bool,
        filter: SamplerFilterMode,
    },
    PipeStorage {
        packet_size: u32,
        packet_align: u32,
        capacity: u32,
    },
    FunctionPointer(Id),
    /// An `OpSpecConstantOp` that only the linker can fold: see [`Module::expression`].
    Expression,
}

impl ConstantValue {
    /// Whether it is a scalar, null or undefined, and so refers to no other id.
    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Null | Self::Undef)
    }
}

impl Module {
    /// The type `char`, if this access chain is a [`Quirk::UncastByteStep`].
    pub(crate) fn steps_by_bytes(&self, chain: Instruction) -> Option<TypeId> {
        let is_step = self.allows(Quirk::UncastByteStep)
            && matches!(chain.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
            && chain.operands.len() == 2
            && self.words[chain.offset as usize] & 0xffff == Op::SpecConstantOp as u32;
        if !is_step {
            return None;
        }
        let pointee = self.pointee(chain.ty())?;
        matches!(self.ty(pointee), Type::Int { width: 8, .. }).then_some(pointee)
    }

    /// The module's words, with the values that the user gave as its specialisation constants' defaults.
    #[cfg(feature = "llvm")]
    pub(crate) fn specialized_words(&self) -> Vec<u32> {
        let mut words = self.words.clone();
        for constant in self.constants.iter().filter(|constant| constant.specializable) {
            let id = self.decoration_value(constant.id, spirv::Decoration::SpecId);
            if !id.is_some_and(|id| self.given_spec_ids.contains(&id)) {
                continue;
            }
            let Some(old) = self.defining(constant.id) else { continue };
            let Some((op, operands)) = self.specialized(old) else { continue };
            let instruction =
                &mut words[old.offset as usize..self.next_offset(old.offset) as usize];
            instruction[0] = instruction[0] & 0xFFFF_0000 | op as u32;
            instruction[3..].copy_from_slice(&operands);
        }
        words
    }

    /// The opcode and operands that make a scalar specialisation constant's present value its default.
    pub(crate) fn specialized(&self, instruction: Instruction) -> Option<(Op, Vec<u32>)> {
        if !matches!(
            instruction.op,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        ) {
            return None;
        }
        let constant = self.constant(instruction.result?)?;
        let bits = match (&constant.value, self.ty(constant.ty)) {
            (ConstantValue::Bool(true), _) => return Some((Op::SpecConstantTrue, Vec::new())),
            (ConstantValue::Bool(false), _) => return Some((Op::SpecConstantFalse, Vec::new())),
            // The sign of a narrow integer fills its word.
            (&ConstantValue::Int(bits), &Type::Int { width, signed: true }) => {
                sign_extend(bits, width).cast_unsigned()
            }
            (&(ConstantValue::Int(bits) | ConstantValue::Float(bits)), _) => bits,
            _ => return None,
        };
        let words = [bits as u32, (bits >> 32) as u32];
        Some((Op::SpecConstant, words[..instruction.operands.len()].to_vec()))
    }

    /// The constant `id`, if it is one.
    pub(crate) fn constant(&self, id: Id) -> Option<&Constant> {
        match self.definition(id) {
            Definition::Constant(index) => Some(&self.constants[index as usize]),
            _ => None,
        }
    }

    /// The value of `id`, extended with zeros, if it is an integer constant.
    pub(crate) fn constant_u64(&self, id: Id) -> Option<u64> {
        let constant = self.constant(id)?;
        match constant.value {
            ConstantValue::Int(bits) => Some(bits),
            ConstantValue::Null if matches!(self.ty(constant.ty), Type::Int { .. }) => Some(0),
            _ => None,
        }
    }

    /// The value of `id`, if it is an integer constant that fits.
    pub(crate) fn constant_u32(&self, id: Id) -> Option<u32> {
        self.constant_u64(id)?.try_into().ok()
    }

    /// The `OpSpecConstantOp` that defines `id`, seen as the ordinary instruction that it names.
    pub(crate) fn expression(&self, id: Id) -> Option<Instruction<'_>> {
        let instruction =
            self.defining(id).filter(|instruction| instruction.op == Op::SpecConstantOp)?;
        Some(Instruction { op: Op::from_u32(instruction.optional(0)?)?, ..instruction.skip(1) })
    }
}
