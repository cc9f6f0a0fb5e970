//! Loads, stores, copies and the stack.

use spirv::{MemoryAccess, Op};

use super::address::Address;
use crate::llvm::{Opcode, Value};
use crate::model::{Id, Instruction, TypeId};
use crate::translate::Translator;
use crate::{Error, Result};

/// An instruction's memory operands.
#[derive(Clone, Copy)]
pub struct Access {
    mask: MemoryAccess,
    alignment: Option<u32>,
    /// Those to whom a store is made available, or whose stores a load sees.
    scope: Option<Id>,
    alias_scopes: Option<Id>,
    no_alias: Option<Id>,
}

impl Access {
    /// Reads one set of memory operands from the start of `words`, which may be empty.
    fn read(words: &mut impl Iterator<Item = u32>) -> Self {
        let mask = MemoryAccess::from_bits_retain(words.next().unwrap_or_default());
        let mut parameter = |bit| if mask.contains(bit) { words.next() } else { None };
        // Producers write 0 where they know none.
        let alignment = parameter(MemoryAccess::ALIGNED).filter(|&bytes| bytes != 0);
        let available = parameter(MemoryAccess::MAKE_POINTER_AVAILABLE);
        let scope = parameter(MemoryAccess::MAKE_POINTER_VISIBLE).or(available).map(Id);
        let alias_scopes = parameter(MemoryAccess::ALIAS_SCOPE_INTEL_MASK).map(Id);
        let no_alias = parameter(MemoryAccess::NO_ALIAS_INTEL_MASK).map(Id);
        Self { mask, alignment, scope, alias_scopes, no_alias }
    }

    pub fn parse(words: &[u32]) -> Self {
        Self::read(&mut words.iter().copied())
    }

    fn is_volatile(self) -> bool {
        self.mask.contains(MemoryAccess::VOLATILE)
    }
}

impl<'c> Translator<'_, 'c> {
    pub fn load(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (from, ty) = (instruction.id(0), self.ty(instruction.ty())?);
        if let Some(place) = self.builtin_place(from) {
            self.body.builtin_places.insert(instruction.result_id(), place);
            return self.load_builtin(place, ty);
        }
        if let Some(sampler) = self.held_sampler(from) {
            return self.value(sampler);
        }
        let address = self.accessed(from, instruction.ty())?;
        self.load_at(address, from, Access::parse(&instruction.operands[1..]))
    }

    fn load_at(&mut self, address: Address<'c>, pointer: Id, access: Access) -> Result<Value<'c>> {
        let mut loads = std::mem::take(&mut self.body.accesses);
        let value = self.read(address, &mut loads)?;
        self.qualify_all(loads, pointer, access)?;
        Ok(value)
    }

    pub fn store(&mut self, instruction: Instruction) -> Result<()> {
        let (to, object) = (instruction.id(0), instruction.id(1));
        let (address, value) =
            (self.accessed(to, self.source.type_of(object))?, self.value(object)?);
        self.store_at(address, value, to, Access::parse(&instruction.operands[2..]))
    }

    pub fn store_at(
        &mut self,
        address: Address<'c>,
        value: Value<'c>,
        pointer: Id,
        access: Access,
    ) -> Result<()> {
        let mut stores = std::mem::take(&mut self.body.accesses);
        self.write(address, value, &mut stores)?;
        self.qualify_all(stores, pointer, access)
    }

    /// The alignment of the whole says of its parts only that they may have less than their own.
    fn qualify_all(
        &mut self,
        mut parts: Vec<(Value<'c>, bool)>,
        pointer: Id,
        access: Access,
    ) -> Result<()> {
        let alignment = self.access_alignment(access, pointer);
        for &(part, is_volatile) in &parts {
            let most = if parts.len() == 1 { u32::MAX } else { part.alignment() };
            alignment.inspect(|&bytes| part.set_alignment(bytes.min(most)));
            part.set_volatile(is_volatile);
            self.qualify(part, access)?;
        }
        parts.clear();
        self.body.accesses = parts;
        Ok(())
    }

    /// Gives a load or a store what its memory operands say.
    fn qualify(&mut self, value: Value<'c>, access: Access) -> Result<()> {
        let context = self.out.context;
        if access.is_volatile() || access.scope.is_some() {
            value.set_volatile(true);
        }
        if let Some(scope) = access.scope.filter(|_| !self.out.target.is_cpu) {
            let scope = self.source.expect_constant_u32(scope)?;
            context.attach(
                value,
                "spirv.MemoryAccess",
                context.numbers(&[access.mask.bits(), scope]),
            );
        }
        if access.mask.contains(MemoryAccess::NONTEMPORAL) && !self.out.is_native() {
            context.attach(value, "nontemporal", context.node(&[context.number(1)]));
        }
        self.attach_aliasing(value, access.alias_scopes, access.no_alias)
    }

    /// The alignment of an access, where it is not that of its type.
    fn access_alignment(&self, access: Access, pointer: Id) -> Option<u32> {
        access.alignment.or_else(|| self.body.unaligned.contains(&pointer).then_some(1))
    }

    /// A second set of memory operands is the source's; one alone is for both sides.
    pub fn copy_memory(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (source, ids) = (self.source, [instruction.id(0), instruction.id(1)]);
        let is_sized = instruction.op == Op::CopyMemorySized;
        let mut words =
            instruction.operands[2 + usize::from(is_sized)..].iter().copied().peekable();
        let write = Access::read(&mut words);
        let read = if words.peek().is_some() { Access::read(&mut words) } else { write };
        let bytes = if is_sized {
            self.value(instruction.id(2))?
        } else {
            let pointee = ids.iter().find_map(|&id| source.pointee(source.type_of(id)));
            let pointee = pointee.ok_or_else(|| Error::invalid("neither pointer has a type"))?;
            if !source.is_kernel() {
                // The two sides may be laid out differently.
                let (to, from) = (self.accessed(ids[0], pointee)?, self.accessed(ids[1], pointee)?);
                let value = self.load_at(from, ids[1], read)?;
                return self.store_at(to, value, ids[0], write).map(|()| value);
            }
            let ty = self.memory_type(pointee)?;
            self.out.size_type().const_int(self.out.module.layout().size(ty))
        };
        let mut side = |id, access| {
            Ok::<_, Error>((self.value(id)?, self.access_alignment(access, id).unwrap_or(1)))
        };
        let (to, from) = (side(ids[0], write)?, side(ids[1], read)?);
        let bytes = self.out.builder.resize(bytes, self.out.size_type(), false);
        Ok(self.out.builder.copy_between(
            to,
            from,
            bytes,
            write.is_volatile() || read.is_volatile(),
        ))
    }

    /// A gather or a scatter. Its one literal, the alignment, is a promise that is left out.
    pub fn masked_access(&mut self, instruction: Instruction) -> Result<Option<Value<'c>>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running code with vectors of pointers"));
        }
        let mut operand = |at| self.value(instruction.id(at));
        if instruction.op == Op::MaskedScatterINTEL {
            let (data, pointers, mask) = (operand(0)?, operand(1)?, operand(3)?);
            self.out.builder.masked_store(data, pointers, mask);
            return Ok(None);
        }
        let (pointers, mask, fill) = (operand(0)?, operand(2)?, operand(3)?);
        let (ty, b) = (self.ty(instruction.ty())?, &self.out.builder);
        let fill = if fill.ty() == ty { fill } else { b.splat(fill, ty.member_count() as u32) };
        Ok(Some(b.select(mask, b.masked_load(ty, pointers, mask), fill)))
    }

    /// Lifetimes and assumptions, which lowering has no use for.
    pub fn hint(&mut self, instruction: Instruction) -> Result<Option<Value<'c>>> {
        if self.out.is_native() {
            return Ok(None);
        }
        let operand = self.value(instruction.id(0))?;
        let b = &self.out.builder;
        if instruction.op == Op::AssumeTrueKHR {
            return Ok(Some(b.intrinsic("llvm.assume", &[], &[operand])));
        }
        // Where its lifetime starts, a variable would be `undef` again.
        if self.out.is_total {
            return Ok(None);
        }
        // LLVM's markers are for whole variables. A size of 0 means the whole.
        let is_whole = operand.opcode() == Some(Opcode::Alloca) && {
            let size = self.out.module.layout().size(operand.allocated_type());
            instruction.word(1) == 0 || u64::from(instruction.word(1)) >= size
        };
        Ok(is_whole.then(|| b.mark_lifetime(operand, instruction.op == Op::LifetimeStart)))
    }

    /// Arrays whose length is known only at run time.
    pub fn stack(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running code with variable-length arrays"));
        }
        let is_untyped = instruction.op == Op::UntypedVariableLengthArrayINTEL;
        let operands = self.values_of(instruction.ids(is_untyped.into()))?;
        if instruction.op == Op::RestoreMemoryINTEL {
            return Ok(self.out.builder.apply("llvm.stackrestore", &operands));
        }
        if instruction.op == Op::SaveMemoryINTEL {
            let ty = self.ty(instruction.ty())?;
            return Ok(self.out.builder.intrinsic("llvm.stacksave", &[ty], &[]));
        }
        let element = match is_untyped {
            true => self.memory_type(TypeId(instruction.word(0)))?,
            false => self.pointee_type(instruction.ty())?,
        };
        let array = self.out.builder.alloca_array(element, operands[0]);
        if let Some(bytes) = self.stated_alignment(instruction.result_id()) {
            array.set_alignment(bytes.max(array.alignment()));
        }
        self.out.fill_unset(array);
        Ok(array)
    }
}
