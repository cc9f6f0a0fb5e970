//! Variables in functions, accesses and addresses.

use spirv::{Decoration, MemoryAccess, Op, StorageClass, Word};

use super::Writer;
use super::function::is_variable;

use crate::llvm::Value;
use crate::write::referents::Referent;
use crate::write::target::storage_of;
use crate::{Error, Result};

impl<'c> Writer<'_, 'c> {
    pub(super) fn allocation(&mut self, it: Value<'c>) -> Result<()> {
        if storage_of(it.ty())? != StorageClass::Function {
            return Err(Error::unsupported("an allocation outside private memory"));
        }
        let id = if is_variable(it) {
            self.define(it, Op::Variable, &[StorageClass::Function as Word])?
        } else {
            let length = self.value(it.operand(0))?;
            self.define(it, Op::VariableLengthArrayINTEL, &[length])?
        };
        self.decorate(id, Decoration::Alignment, &[it.alignment()])
    }

    fn memory_operands(&self, access: Value<'c>, alignment: u32, is_volatile: bool) -> [Word; 2] {
        let mut mask = MemoryAccess::ALIGNED;
        mask.set(MemoryAccess::VOLATILE, is_volatile);
        mask.set(MemoryAccess::NONTEMPORAL, self.context.attached(access, "nontemporal").is_some());
        [mask.bits(), alignment]
    }

    pub(super) fn load(&mut self, it: Value<'c>) -> Result<()> {
        let ty = self.type_of(it)?;
        let pointer = self.pointer_to(it.operand(0), ty)?;
        let [mask, alignment] = self.memory_operands(it, it.alignment(), it.is_volatile());
        self.define(it, Op::Load, &[pointer, mask, alignment]).map(drop)
    }

    pub(super) fn store(&mut self, it: Value<'c>) -> Result<()> {
        let (value, pointer) = (it.operand(0), it.operand(1));
        // A variable that holds a pointer keeps its type, and the pointer is cast.
        let ty = match self.legal.referents.of(pointer) {
            slot @ Referent::Slot(variable) if variable.allocated_type() == value.ty() => {
                self.pointee(slot)?
            }
            _ => self.type_of(value)?,
        };
        let (value, pointer) = (self.value_as(value, ty)?, self.pointer_to(pointer, ty)?);
        let [mask, alignment] = self.memory_operands(it, it.alignment(), it.is_volatile());
        self.statement(Op::Store, &[pointer, value, mask, alignment])
    }

    /// `llvm.memcpy`. Before version 1.4 one alignment serves both sides.
    pub(super) fn copy_memory(&mut self, it: Value<'c>) -> Result<()> {
        let byte = self.ty(self.context.int(8))?;
        let (to, from) =
            (self.pointer_to(it.operand(0), byte)?, self.pointer_to(it.operand(1), byte)?);
        let alignment = it.argument_alignment(0).min(it.argument_alignment(1));
        let [mask, alignment] =
            self.memory_operands(it, alignment as u32, !it.operand(3).is_zero());
        let length = self.value(it.operand(2))?;
        self.statement(Op::CopyMemorySized, &[to, from, length, mask, alignment])
    }

    pub(super) fn access_chain(&mut self, it: Value<'c>) -> Result<()> {
        if it.operand_count() == 1 {
            return self.copy(it, it.operand(0));
        }
        let ty = self.ty(it.source_type())?;
        let operands =
            [vec![self.pointer_to(it.operand(0), ty)?], self.values(it.operands().skip(1))?]
                .concat();
        let is_in_bounds = it.is_in_bounds() && !self.legal.frozen.contains(&it);
        let op = if is_in_bounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        self.define(it, op, &operands).map(drop)
    }

    pub(super) fn space_cast(&mut self, it: Value<'c>) -> Result<()> {
        // Decoding a built-in may leave one behind, such as that of a block's function.
        if !it.is_used() {
            return Ok(());
        }
        let op = match (storage_of(it.operand(0).ty())?, storage_of(it.ty())?) {
            (from, to) if from == to => Op::CopyObject,
            (_, StorageClass::Generic) => Op::PtrCastToGeneric,
            _ => Op::GenericCastToPtr,
        };
        let pointee = self.pointee(self.legal.referents.of(it))?;
        let pointer = self.pointer_to(it.operand(0), pointee)?;
        self.define(it, op, &[pointer]).map(drop)
    }
}
