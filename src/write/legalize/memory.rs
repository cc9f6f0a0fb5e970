//! Loads, stores and allocations of types that are not storable, and allocations outside the first block.

use rustc_hash::{FxHashMap, FxHashSet};

use super::escape::{escapes, is_access};
use super::{Legalizer, alignment_at, replace, width};
use crate::llvm::{Block, Opcode, Type, TypeKind, Value};
use crate::write::place::blame;
use crate::write::target::{PRIVATE, can_cast};
use crate::{Error, Limits, Result};

/// Where a load or a store goes, and how.
#[derive(Clone, Copy)]
struct Access<'a, 'c> {
    it: &'a Legalizer<'a, 'c>,
    original: Value<'c>,
    pointer: Value<'c>,
    offset: u64,
}

/// Each such access becomes accesses of storable parts, which touch the same bytes.
pub(super) fn split_accesses<'c>(it: &Legalizer<'_, 'c>) -> Result<()> {
    let is_wanted = |opcode, access: Value<'c>| match opcode {
        Opcode::Load => !it.memory_types.is_storable(access.ty()),
        Opcode::Store => !it.memory_types.is_storable(access.operand(0).ty()),
        _ => false,
    };
    it.rewrite(is_wanted, |original| {
        let access = |pointer| Access { it, original, pointer, offset: 0 };
        if original.opcode() == Some(Opcode::Load) {
            it.spend(it.memory_types.pieces(original.ty()))?;
            return Ok(access(original.operand(0)).load(original.ty()));
        }
        it.spend(it.memory_types.pieces(original.operand(0).ty()))?;
        access(original.operand(1)).store(original.operand(0));
        Ok(it.nothing())
    })
}

impl<'c> Access<'_, 'c> {
    fn at(self, offset: u64) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    fn qualify(self, access: Value<'c>) -> Value<'c> {
        access.set_alignment(alignment_at(self.original.alignment(), self.offset));
        access.set_volatile(self.original.is_volatile());
        access.copy_metadata(self.original, "nontemporal", self.it.module);
        access
    }

    fn load(self, ty: Type<'c>) -> Value<'c> {
        let (b, context) = (&self.it.builder, self.it.context);
        if self.it.memory_types.is_storable(ty) {
            return self.qualify(b.load(ty, self.it.advance(self.pointer, self.offset)));
        }
        if let Some(bits) = packed_bits(ty) {
            return b.bitcast(self.load(context.int(bits)), ty);
        }
        if ty.is_composite() {
            let member = |index| self.at(self.member_offset(ty, index)).load(ty.member(index));
            return b.compose(ty, (0..ty.member_count() as u32).map(member));
        }
        let int = context.int(ty.bits().expect("any pointer is storable"));
        let mut value = None;
        for (offset, bytes) in chunks(int) {
            let chunk = b.resize(self.at(offset).load(context.int(8 * bytes)), int, false);
            value =
                Some(value.map_or(chunk, |low| b.or(low, b.shl(chunk, int.const_int(8 * offset)))));
        }
        b.bitcast(value.expect("an integer has bits"), ty)
    }

    fn store(self, value: Value<'c>) {
        let (b, context, ty) = (&self.it.builder, self.it.context, value.ty());
        if self.it.memory_types.is_storable(ty) {
            self.qualify(b.store(value, self.it.advance(self.pointer, self.offset)));
        } else if let Some(bits) = packed_bits(ty) {
            self.store(b.bitcast(value, context.int(bits)));
        } else if ty.is_composite() {
            for index in 0..ty.member_count() as u32 {
                self.at(self.member_offset(ty, index)).store(b.extract(value, index));
            }
        } else {
            let int = b.bitcast(value, context.int(width(value)));
            for (offset, bytes) in chunks(int.ty()) {
                let chunk =
                    if offset == 0 { int } else { b.lshr(int, int.ty().const_int(8 * offset)) };
                self.at(offset).store(b.resize(chunk, context.int(8 * bytes), false));
            }
        }
    }

    /// The lanes of a vector have no padding between them.
    fn member_offset(self, ty: Type<'c>, index: u32) -> u64 {
        match (ty.kind(), ty.bits()) {
            (TypeKind::Vector { .. }, Some(bits)) => u64::from(index * bits / 8),
            _ => self.it.module.layout().member_offset(ty, index),
        }
    }
}

/// The width of a vector whose lanes are no whole bytes, and which lies in memory as one integer.
fn packed_bits(ty: Type<'_>) -> Option<u32> {
    let (lanes, bits) = (ty.lanes()?, ty.bits()?);
    (bits % 8 != 0).then_some(lanes * bits)
}

/// The offsets and the sizes of the legal integers that cover one of any width.
fn chunks(int: Type<'_>) -> impl Iterator<Item = (u64, u32)> {
    let (size, mut offset) = (int.bits().unwrap_or_default().div_ceil(8), 0);
    std::iter::from_fn(move || {
        let bytes = 1 << (size - offset).min(8).checked_ilog2()?;
        offset += bytes;
        Some((u64::from(offset - bytes), bytes))
    })
}

/// Gives each allocation a storable type, and moves it to the first block, unless it may run again while
/// its earlier memory is still in reach.
pub(super) fn fix_allocations(it: &Legalizer) -> Result<()> {
    let private = it.context.pointer(PRIVATE);
    for function in it.definitions() {
        let is_allocation = |it: &Value<'_>| it.opcode() == Some(Opcode::Alloca);
        let entry = function.blocks().next();
        let mut repeated = None;
        for old in function.instructions().filter(is_allocation).collect::<Vec<_>>() {
            let (ty, count) = (old.allocated_type(), old.operand(0));
            if !can_cast(private, old.ty()) {
                return Err(blame(old, Error::unsupported("an allocation outside private memory")));
            }
            it.builder.in_place_of(old);
            let is_first = Some(old.block()) == entry;
            let needs_one_place = is_first
                || !escapes(old, keeps_no_address)
                || !repeated.get_or_insert_with(|| maybe_repeated(function)).contains(&old.block());
            let new = match count.as_unsigned() {
                Some(1) if is_first && old.ty() == private && it.memory_types.is_storable(ty) => {
                    continue;
                }
                Some(count) if needs_one_place => {
                    let bytes = it.module.layout().size(ty).saturating_mul(count);
                    let checked =
                        Limits::check("the size of a type in bytes", bytes, it.limits.type_bytes);
                    checked.map_err(|error| blame(old, error))?;
                    it.variable(it.memory_types.stand_in(if count == 1 {
                        ty
                    } else {
                        ty.array(count)
                    }))
                }
                _ => {
                    let count = it.builder.resize(count, it.size_type(), false);
                    it.builder.alloca_array(it.memory_types.stand_in(ty), count)
                }
            };
            new.set_alignment(old.alignment());
            replace(old, it.builder.cast(Opcode::AddrSpaceCast, new, old.ty()));
        }
    }
    Ok(())
}

fn keeps_no_address<'c>(user: Value<'c>, pointer: Value<'c>) -> bool {
    let is_lent = |callee: Value<'c>| {
        (0..).zip(user.arguments()).all(|(at, it)| it != pointer || callee.never_captures(at))
    };
    is_access(user, pointer) || user.called_function().is_some_and(is_lent)
}

/// The blocks that lie, in reverse post-order, between the two ends of a branch that leads back. Each
/// block of a cycle does.
fn maybe_repeated(function: Value<'_>) -> FxHashSet<Block<'_>> {
    let blocks = function.blocks_in_order();
    let places: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
    let (mut repeated, mut earliest_target) = (FxHashSet::default(), usize::MAX);
    for (place, &block) in blocks.iter().enumerate().rev() {
        for target in block.terminator().into_iter().flat_map(Value::successors) {
            earliest_target = earliest_target.min(places[&target]);
        }
        if earliest_target <= place {
            repeated.insert(block);
        }
    }
    repeated
}
