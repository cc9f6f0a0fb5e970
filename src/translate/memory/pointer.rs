//! Address arithmetic.

use spirv::{Decoration, Op};

use super::layout::{Padding, Rules, Stored, array_stride};
use crate::llvm::{self, Opcode, Value};
use crate::model::{Id, Instruction, Module, Type, TypeId};
use crate::translate::Translator;
use crate::{Error, Result};

/// The operands of any of the eight access chains.
pub struct Chain<'m> {
    /// The type that it starts in, unless that is not known.
    pub ty: Option<TypeId>,
    pub base: Id,
    /// The index into the array that the base points into.
    pub element: Option<Id>,
    pub indices: &'m [u32],
    in_bounds: bool,
}

/// Whether an access chain is untyped, has an element index, and stays in bounds.
fn chain_kind(op: Op) -> Option<(bool, bool, bool)> {
    Some(match op {
        Op::AccessChain => (false, false, false),
        Op::InBoundsAccessChain => (false, false, true),
        Op::PtrAccessChain => (false, true, false),
        Op::InBoundsPtrAccessChain => (false, true, true),
        Op::UntypedAccessChainKHR => (true, false, false),
        Op::UntypedInBoundsAccessChainKHR => (true, false, true),
        Op::UntypedPtrAccessChainKHR => (true, true, false),
        Op::UntypedInBoundsPtrAccessChainKHR => (true, true, true),
        _ => return None,
    })
}

pub fn is_access_chain(op: Op) -> bool {
    chain_kind(op).is_some()
}

impl<'m> Chain<'m> {
    pub fn of(source: &Module, instruction: Instruction<'m>) -> Option<Self> {
        let (untyped, has_element, in_bounds) = chain_kind(instruction.op)?;
        let rest = instruction.skip(untyped.into());
        let base = rest.id(0);
        let ty = if untyped {
            Some(TypeId(instruction.word(0)))
        } else {
            let pointee = || source.pointee(source.components(source.type_of(base)).0);
            source.steps_by_bytes(instruction).or_else(pointee)
        };
        let indices = &rest.operands[1 + usize::from(has_element)..];
        Some(Self { ty, base, element: has_element.then(|| rest.id(1)), indices, in_bounds })
    }
}

impl<'c> Translator<'_, 'c> {
    pub fn access_chain(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (source, context) = (self.source, self.out.context);
        let chain = Chain::of(source, instruction).expect("only access chains come here");
        let ty = chain.ty.ok_or_else(|| Error::invalid("its base has no type to index"))?;
        let mut address = self.address(chain.base, ty)?;
        address.in_bounds = chain.in_bounds;
        if let Some(element) = chain.element {
            let (step, count) = (self.step(chain.base, address.stored)?, self.value(element)?);
            self.step_over(&mut address, step, count);
        }
        let mut unaligned = self.body.unaligned.contains(&chain.base);
        for index in chain.indices.iter().copied().map(Id) {
            let ty = address.stored.ty;
            if self.is_cooperative(ty) {
                return self.matrix_component(
                    (self.resolve(&mut address), ty),
                    index,
                    instruction.ty(),
                );
            }
            let index = match source.ty(ty) {
                Type::Struct { .. } => {
                    unaligned |= source.has_decoration(ty, Decoration::CPacked);
                    context.i32(source.expect_constant_u32(index)? as i32)
                }
                // A kernel's producer may step from one vector into the next in this way, and a checked
                // run reports an access that leaves its object.
                &Type::Vector { count, .. } | &Type::Matrix { count, .. }
                    if !source.is_kernel() && !self.traces =>
                {
                    let index = self.value(index)?;
                    self.out.builder.total_index(index, count.into())
                }
                _ => self.value(index)?,
            };
            self.descend(&mut address, index)?;
        }
        if unaligned {
            self.body.unaligned.insert(instruction.result_id());
        }
        self.record_address(instruction.result_id(), &address);
        let result = self.ty(instruction.ty())?;
        Ok(self.out.builder.cast(Opcode::AddrSpaceCast, self.resolve(&mut address), result))
    }

    /// One element of the array that a pointer points into. In a buffer the pointer's type has the stride.
    fn step(&mut self, pointer: Id, pointee: Stored) -> Result<(llvm::Type<'c>, Padding)> {
        let (ty, pointer) = (self.shape(pointee)?.ty, self.source.type_of(pointer));
        Ok(match pointee.rules {
            Rules::Natural | Rules::Table(_) => (ty, Padding::None),
            _ => self.padded(ty, array_stride(self.source, pointer)?),
        })
    }

    /// What a pointer steps over; an untyped one steps over bytes.
    pub fn pointee_type(&mut self, pointer: TypeId) -> Result<llvm::Type<'c>> {
        let byte = self.out.context.int(8);
        self.source.pointee(pointer).map_or(Ok(byte), |pointee| self.memory_type(pointee))
    }

    fn pointee_size(&mut self, pointer: Id) -> Result<u64> {
        let (source, ty) = (self.source, self.source.type_of(pointer));
        let Some((pointee, storage)) = source.pointee(ty).zip(source.storage(ty)) else {
            return Ok(1);
        };
        let (pointee, _) = self.step(pointer, self.stored(pointee, storage))?;
        Ok(self.out.module.layout().size(pointee))
    }

    pub fn pointer_difference(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (pointers, ty) = (self.values_of(instruction.ids(0))?, self.ty(instruction.ty())?);
        let size = self.pointee_size(instruction.id(0))?.max(1);
        let (b, address) = (&self.out.builder, self.out.size_type());
        let [left, right] = [0, 1].map(|at| b.cast(Opcode::PtrToInt, pointers[at], address));
        Ok(b.resize(b.binary(Opcode::SDiv, b.sub(left, right), address.const_int(size)), ty, true))
    }

    pub fn size_of(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        Ok(self.ty(instruction.ty())?.const_int(self.pointee_size(instruction.id(0))?))
    }
}
