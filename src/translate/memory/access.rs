//! Loads, stores and copies.

use spirv::{MemoryAccess, Op, OpenclStd100Op};

use super::address::Address;
use super::builtin_variable;
use crate::llvm::Value;
use crate::model::{Id, Instruction, Module};
use crate::translate::Body;
use crate::translate::declaration::variable::held_sampler;
use crate::{Error, Result};

/// A pointer with the memory operands that an instruction gives it.
#[derive(Clone, Copy)]
pub struct Access {
    pointer: Id,
    mask: MemoryAccess,
    alignment: Option<u32>,
    /// Those to whom a store is made available, or whose stores a load sees.
    scope: Option<Id>,
    alias_scopes: Option<Id>,
    no_alias: Option<Id>,
}

impl Access {
    /// Reads one set of memory operands from the start of `words`, which may be empty.
    fn read(source: &Module, pointer: Id, words: &mut impl Iterator<Item = u32>) -> Self {
        let mask = MemoryAccess::from_bits_retain(words.next().unwrap_or_default());
        let mut parameter = |bit| if mask.contains(bit) { words.next() } else { None };
        let alignment = parameter(MemoryAccess::ALIGNED).filter(|&it| !source.is_no_alignment(it));
        let available = parameter(MemoryAccess::MAKE_POINTER_AVAILABLE);
        let scope = parameter(MemoryAccess::MAKE_POINTER_VISIBLE).or(available).map(Id);
        let alias_scopes = parameter(MemoryAccess::ALIAS_SCOPE_INTEL_MASK).map(Id);
        let no_alias = parameter(MemoryAccess::NO_ALIAS_INTEL_MASK).map(Id);
        Self { pointer, mask, alignment, scope, alias_scopes, no_alias }
    }

    pub fn new(source: &Module, pointer: Id, operands: &[u32]) -> Self {
        Self::read(source, pointer, &mut operands.iter().copied())
    }

    fn is_volatile(self) -> bool {
        self.mask.contains(MemoryAccess::VOLATILE)
    }

    /// The alignment, where it is not that of the type.
    fn alignment(self, body: &Body<'_, '_>) -> Option<u32> {
        self.alignment.or_else(|| body.pointers.unaligned.contains(&self.pointer).then_some(1))
    }

    fn load<'c>(self, body: &mut Body<'_, 'c>, address: Address<'_, 'c>) -> Result<Value<'c>> {
        let value = address.load(&mut body.accesses)?;
        self.qualify_parts(body)?;
        Ok(value)
    }

    pub fn store<'c>(
        self,
        body: &mut Body<'_, 'c>,
        address: Address<'_, 'c>,
        value: Value<'c>,
    ) -> Result<()> {
        address.store(value, &mut body.accesses)?;
        self.qualify_parts(body)
    }

    /// Gives each load or store in [`Body::accesses`] what the memory operands say, and empties that list.
    fn qualify_parts(self, body: &mut Body<'_, '_>) -> Result<()> {
        let (out, context) = (body.out, body.out.context);
        let (alignment, is_whole) = (self.alignment(body), body.accesses.len() == 1);
        for part in body.accesses.drain(..) {
            let access = part.instruction;
            // The stated alignment is that of the whole. It can lower a part's own, but not raise it.
            if let Some(bytes) = alignment {
                access.set_alignment(if is_whole { bytes } else { bytes.min(access.alignment()) });
            }
            access.set_volatile(part.is_volatile || self.is_volatile() || self.scope.is_some());
            if let Some(scope) = self.scope
                && !out.mode.is_cpu()
            {
                let numbers = [self.mask.bits(), body.source.expect_constant_u32(scope)?];
                context.attach(access, "spirv.MemoryAccess", context.numbers(&numbers));
            }
            if self.mask.contains(MemoryAccess::NONTEMPORAL) && !out.mode.is_native() {
                context.attach(access, "nontemporal", context.node(&[context.number(1)]));
            }
            body.alias_scopes.attach(body.types, access, self.alias_scopes, self.no_alias)?;
        }
        Ok(())
    }
}

pub fn load<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (from, ty) = (instruction.id(0), body.types.get(instruction.ty())?);
    if let Some(place) = builtin_variable::place(body, from) {
        body.builtin_places.note_load(instruction.result_id(), place);
        return place.load(body.types, ty);
    }
    if let Some(sampler) = held_sampler(body.source, from) {
        return body.value(sampler);
    }
    let address = Address::accessed(body, from, instruction.ty())?;
    Access::new(body.source, from, &instruction.operands[1..]).load(body, address)
}

pub fn store(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<()> {
    let (source, to, object) = (body.source, instruction.id(0), instruction.id(1));
    let address = Address::accessed(body, to, source.type_of(object))?;
    let value = body.value(object)?;
    Access::new(source, to, &instruction.operands[2..]).store(body, address, value)
}

/// `OpCopyMemory` and `OpCopyMemorySized`.
pub fn copy(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<()> {
    let (source, out) = (body.source, body.out);
    let (to, from) = (instruction.id(0), instruction.id(1));
    let is_sized = instruction.op == Op::CopyMemorySized;
    // A second set of memory operands is the source's; one alone is for both sides.
    let mut words = instruction.operands[2 + usize::from(is_sized)..].iter().copied().peekable();
    let write = Access::read(source, to, &mut words);
    let read = match words.peek() {
        Some(_) => Access::read(source, from, &mut words),
        None => Access { pointer: from, ..write },
    };
    let bytes = if is_sized {
        body.value(instruction.id(2))?
    } else {
        let pointee = [to, from].into_iter().find_map(|id| source.pointee(source.type_of(id)));
        let pointee = pointee.ok_or_else(|| Error::invalid("neither pointer has a type"))?;
        if !source.is_kernel() {
            // The two sides may be laid out differently, so this loads and stores.
            let to = Address::accessed(body, to, pointee)?;
            let from = Address::accessed(body, from, pointee)?;
            let value = read.load(body, from)?;
            return write.store(body, to, value);
        }
        out.size_type().const_int(out.module.layout().size(body.types.memory_type(pointee)?))
    };
    let is_volatile = [write, read].iter().any(|it| it.is_volatile() || body.is_shared(it.pointer));
    let to = (body.value(to)?, write.alignment(body).unwrap_or(1));
    let from = (body.value(from)?, read.alignment(body).unwrap_or(1));
    let bytes = out.builder.resize_unsigned(bytes, out.size_type());
    out.builder.copy_between(to, from, bytes, is_volatile);
    Ok(())
}

/// `vloadn` and `vstoren` on shared memory, as one volatile access: the library's functions would access
/// it as any other. Gives the load or the store, or `None` for another instruction or other memory.
pub fn shared_vector<'c>(
    body: &mut Body<'_, 'c>,
    op: OpenclStd100Op,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    use OpenclStd100Op::*;
    let is_store = match op {
        vloadn | vload_half | vload_halfn | vloada_halfn => false,
        vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r | vstorea_halfn
        | vstorea_halfn_r => true,
        _ => return Ok(None),
    };
    // After the set and the number come a store's data, the offset and the pointer.
    let place = instruction.skip(2 + usize::from(is_store));
    if !body.is_shared(place.id(1)) {
        return Ok(None);
    }
    if !matches!(op, vloadn | vstoren) {
        return Err(Error::unsupported(format_args!("{op:?} on memory that may be volatile")));
    }
    let (out, b) = (body.out, &body.out.builder);
    let data = is_store.then(|| body.value(instruction.id(2))).transpose()?;
    let ty = data.map_or_else(|| body.types.get(instruction.ty()), |data| Ok(data.ty()))?;
    let (offset, base) = (body.value(place.id(0))?, body.value(place.id(1))?);
    let pointer = b.gep(ty.scalar().array(ty.member_count()), base, &[offset]);
    let alignment = out.module.layout().alignment(ty.scalar());
    let access = match data {
        Some(data) => b.store_aligned(data, pointer, alignment),
        None => b.load_aligned(ty, pointer, alignment),
    };
    access.set_volatile(true);
    Ok(Some(access))
}

/// A gather or a scatter. Its one literal, the alignment, is a promise that is left out.
pub fn masked<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Option<Value<'c>>> {
    let (types, b) = (body.types, &body.out.builder);
    if body.out.mode.is_native() {
        return Err(Error::unsupported("running code with vectors of pointers"));
    }
    let pointers = instruction.id(usize::from(instruction.op == Op::MaskedScatterINTEL));
    if body.is_shared(pointers) {
        return Err(Error::unsupported("a gather or a scatter on memory that may be volatile"));
    }
    let mut operand = |at| body.value(instruction.id(at));
    if instruction.op == Op::MaskedScatterINTEL {
        let (data, pointers, mask) = (operand(0)?, operand(1)?, operand(3)?);
        b.masked_store(data, pointers, mask);
        return Ok(None);
    }
    let (pointers, mask, fill) = (operand(0)?, operand(2)?, operand(3)?);
    let ty = types.get(instruction.ty())?;
    let fill = if fill.ty() == ty { fill } else { b.splat(fill, ty.member_count() as u32) };
    Ok(Some(b.select(mask, b.masked_load(ty, pointers, mask), fill)))
}
