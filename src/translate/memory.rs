//! Loads, stores, copies and the stack.

use spirv::{Decoration, MemoryAccess, Op};

use super::Translator;
use crate::llvm::{Opcode, Value};
use crate::model::{Id, Instruction};
use crate::{Error, Result};

/// An instruction's memory operands.
#[derive(Clone, Copy)]
struct Access {
    mask: MemoryAccess,
    alignment: Option<u32>,
    alias_scopes: Option<Id>,
    no_alias: Option<Id>,
}

impl Access {
    /// Reads one set of memory operands from the start of `words`, which may be empty.
    fn read(words: &mut impl Iterator<Item = u32>) -> Result<Self> {
        let mask = MemoryAccess::from_bits_retain(words.next().unwrap_or_default());
        let mut parameter = |bit| if mask.contains(bit) { words.next() } else { None };
        let alignment = parameter(MemoryAccess::ALIGNED).map_or(Ok(None), alignment)?;
        parameter(MemoryAccess::MAKE_POINTER_AVAILABLE);
        parameter(MemoryAccess::MAKE_POINTER_VISIBLE);
        let alias_scopes = parameter(MemoryAccess::ALIAS_SCOPE_INTEL_MASK).map(Id);
        let no_alias = parameter(MemoryAccess::NO_ALIAS_INTEL_MASK).map(Id);
        Ok(Self { mask, alignment, alias_scopes, no_alias })
    }

    fn is_volatile(self) -> bool {
        self.mask.contains(MemoryAccess::VOLATILE)
    }
}

/// Checks an alignment. Producers write 0 where they know none.
pub(super) fn alignment(bytes: u32) -> Result<Option<u32>> {
    match bytes {
        0 => Ok(None),
        _ if bytes.is_power_of_two() => Ok(Some(bytes)),
        _ => Err(Error::invalid(format_args!("the alignment {bytes} is no power of two"))),
    }
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn load(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (from, ty) = (instruction.id(0), self.ty(instruction.ty())?);
        if let Some(place) = self.builtin_place(from) {
            return self.load_builtin(place, ty);
        }
        if let Some(sampler) = self.held_sampler(from) {
            return self.value(sampler);
        }
        let pointer = self.value(from)?;
        self.qualify(self.out.builder.load(ty, pointer), from, &instruction.operands[1..])
    }

    pub(super) fn store(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (pointer, value) = (self.value(instruction.id(0))?, self.value(instruction.id(1))?);
        let store = self.out.builder.store(value, pointer);
        self.qualify(store, instruction.id(0), &instruction.operands[2..])
    }

    /// Gives a load or a store what its memory operands and its pointer say.
    fn qualify(&mut self, value: Value<'c>, pointer: Id, operands: &[u32]) -> Result<Value<'c>> {
        let (access, context) = (Access::read(&mut operands.iter().copied())?, self.out.context);
        self.access_alignment(access, pointer).inspect(|&bytes| value.set_alignment(bytes));
        if access.is_volatile() || self.is_volatile_variable(pointer) {
            value.set_volatile(true);
        }
        if access.mask.contains(MemoryAccess::NONTEMPORAL) && !self.out.is_native() {
            context.attach(value, "nontemporal", context.node(&[context.number(1)]));
        }
        self.attach_aliasing(value, access.alias_scopes, access.no_alias)?;
        Ok(value)
    }

    /// A parameter's `Volatile` only records how OpenCL C declared it; its accesses say so themselves.
    fn is_volatile_variable(&self, pointer: Id) -> bool {
        self.source.variable(pointer).is_some()
            && self.source.has_decoration(pointer, Decoration::Volatile)
    }

    /// The alignment of an access, where it is not that of its type.
    fn access_alignment(&self, access: Access, pointer: Id) -> Option<u32> {
        access.alignment.or_else(|| self.body.unaligned.contains(&pointer).then_some(1))
    }

    /// A second set of memory operands is the source's; one alone is for both sides.
    pub(super) fn copy_memory(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (source, ids) = (self.source, [instruction.id(0), instruction.id(1)]);
        let (bytes, operands) = if instruction.op == Op::CopyMemorySized {
            (self.value(instruction.id(2))?, &instruction.operands[3..])
        } else {
            let pointee = ids.iter().find_map(|&id| source.pointee(source.type_of(id)));
            let ty = self.memory_type(
                pointee.ok_or_else(|| Error::invalid("neither pointer has a type"))?,
            )?;
            (
                self.out.size_type().const_int(self.out.module.layout().size(ty)),
                &instruction.operands[2..],
            )
        };
        let mut words = operands.iter().copied().peekable();
        let write = Access::read(&mut words)?;
        let read = if words.peek().is_some() { Access::read(&mut words)? } else { write };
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

    /// Lifetimes and assumptions, which lowering has no use for.
    pub(super) fn hint(&mut self, instruction: Instruction) -> Result<Option<Value<'c>>> {
        if self.out.is_native() {
            return Ok(None);
        }
        let operand = self.value(instruction.id(0))?;
        let b = &self.out.builder;
        if instruction.op == Op::AssumeTrueKHR {
            return Ok(Some(b.intrinsic("llvm.assume", &[], &[operand])));
        }
        // LLVM's markers are for whole variables. A size of 0 means the whole.
        let is_whole = operand.opcode() == Some(Opcode::Alloca) && {
            let size = self.out.module.layout().size(operand.allocated_type());
            instruction.word(1) == 0 || u64::from(instruction.word(1)) >= size
        };
        Ok(is_whole.then(|| b.mark_lifetime(operand, instruction.op == Op::LifetimeStart)))
    }

    /// Arrays whose length is known only at run time.
    pub(super) fn stack(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running code with variable-length arrays"));
        }
        let operands = self.values_of(instruction.ids(0))?;
        if instruction.op == Op::RestoreMemoryINTEL {
            return Ok(self.out.builder.apply("llvm.stackrestore", &operands));
        }
        if instruction.op == Op::SaveMemoryINTEL {
            let ty = self.ty(instruction.ty())?;
            return Ok(self.out.builder.intrinsic("llvm.stacksave", &[ty], &[]));
        }
        let element = self.pointee_type(instruction.ty())?;
        let array = self.out.builder.alloca_array(element, operands[0]);
        if let Some(bytes) = self.stated_alignment(instruction.result_id())? {
            array.set_alignment(bytes.max(array.alignment()));
        }
        Ok(array)
    }
}
