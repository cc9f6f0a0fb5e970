//! Global variables whose types or address spaces SPIR-V lacks.

use rustc_hash::FxHashSet;

use super::Legalizer;
use super::escape::{escapes, is_access};
use crate::builtin::variable_named;
use crate::llvm::{Linkage, Opcode, TypeKind, Value};
use crate::write::address::held_symbols;
use crate::write::place::blame_symbol;
use crate::write::target::{CONSTANT, GENERIC, GLOBAL, PRIVATE};
use crate::{Limits, Result};

/// An instruction has at most 65,535 words, and a constant names each of its members.
const MOST_MEMBERS: u64 = 65_532;
const BYTES_PER_PIECE: usize = 1 << 15;
const PIECES_PER_STRUCT: usize = 1 << 12;

/// Shorter runs of zeros are not worth a piece of their own.
const LEAST_GAP: u64 = 64;

/// The variables that are memory, and so no built-ins.
fn variables<'c>(it: &Legalizer<'_, 'c>) -> Vec<Value<'c>> {
    let is_built_in = |it: &Value<'_>| it.is_declaration() && variable_named(&it.name()).is_some();
    let is_needed = |it: &Value<'_>| it.is_used() || !it.is_declaration();
    it.module.globals().filter(|it| is_needed(it) && !is_built_in(it)).collect()
}

/// Gives a variable the shape of its bytes, if its type is not storable or its initialiser is too long.
pub(super) fn reshape(it: &Legalizer) -> Result<()> {
    for old in variables(it) {
        let (ty, initializer) = (old.value_type(), old.initializer());
        let is_too_long = |value| has_long_part(value, &mut FxHashSet::default());
        if it.memory_types.is_storable(ty) && !initializer.is_some_and(is_too_long) {
            continue;
        }
        let bytes = initializer.map(|value| as_bytes(it, value)).transpose();
        let bytes = bytes.map_err(|error| blame_symbol(old, error))?;
        let ty = bytes.map_or_else(|| it.memory_types.stand_in(ty), Value::ty);
        let new = it.module.redeclare_global(old, ty, old.ty().space().unwrap_or_default());
        bytes.inspect(|&bytes| new.set_initializer(bytes));
        old.replace_uses(new);
        old.erase_global();
    }
    Ok(())
}

/// No variable outside a function is private or generic. `address_spaces` sees to the casts that this leaves.
pub(super) fn relocate(it: &Legalizer) -> Result<()> {
    for old in variables(it) {
        let is_hidden = matches!(old.linkage(), Linkage::Internal | Linkage::Private);
        // No cast leads to or from constant memory, so only an access can follow such a move.
        let is_only_accessed = || !escapes(old, is_access);
        let space = match old.ty().space() {
            Some(PRIVATE)
                if old.is_read_only() && !holds_address(it, old) && is_only_accessed() =>
            {
                CONSTANT
            }
            Some(CONSTANT) if is_hidden && holds_address(it, old) && is_only_accessed() => GLOBAL,
            Some(PRIVATE | GENERIC) => GLOBAL,
            _ => continue,
        };
        let new = it.module.redeclare_global(old, old.value_type(), space);
        old.initializer().inspect(|&value| new.set_initializer(value));
        old.replace_uses(it.builder.cast(Opcode::AddrSpaceCast, new, old.ty()));
        old.erase_global();
    }
    Ok(())
}

/// Whether a variable starts with the address of one outside constant memory. Clang makes such constants
/// to initialise arrays, but a consumer may fix constant memory before the other variables have places.
fn holds_address<'c>(it: &Legalizer<'_, 'c>, variable: Value<'c>) -> bool {
    let held = held_symbols(variable, it.module.layout()).unwrap_or_default();
    held.iter().any(|it| it.is_global_variable() && it.ty().space() != Some(CONSTANT))
}

fn has_long_part<'c>(value: Value<'c>, seen: &mut FxHashSet<Value<'c>>) -> bool {
    if !value.ty().is_aggregate() || value.is_zero() || value.is_undefined() || !seen.insert(value)
    {
        return false;
    }
    value.ty().member_count() > MOST_MEMBERS
        || value.operands().any(|part| has_long_part(part, seen))
}

fn as_bytes<'c>(it: &Legalizer<'_, 'c>, value: Value<'c>) -> Result<Value<'c>> {
    let stand_in = it.memory_types.stand_in(value.ty());
    if value.is_undefined() {
        return Ok(stand_in.undef());
    }
    if value.is_zero() {
        return Ok(stand_in.zero());
    }
    let size = it.module.layout().size(value.ty());
    Limits::check("the size of an initialiser in bytes", size, it.limits.global_bytes)?;
    let mut image = Image { it, pieces: Vec::new(), start: 0, bytes: Vec::new() };
    image.put(value, 0);
    image.end_piece_at(size.max(1));
    let mut pieces = image.pieces;
    while pieces.len() > 1 {
        let join = |group: &[Value<'c>]| {
            let types: Vec<_> = group.iter().map(|piece| piece.ty()).collect();
            it.context.structure(&types, true).const_composite(group)
        };
        pieces = pieces.chunks(PIECES_PER_STRUCT).map(join).collect();
    }
    Ok(pieces[0])
}

/// The memory of a constant, filled from low addresses to high: runs of bytes, runs of zeros, and addresses.
struct Image<'a, 'c> {
    it: &'a Legalizer<'a, 'c>,
    pieces: Vec<Value<'c>>,
    /// The offset at which `pieces` end and `bytes` start.
    start: u64,
    bytes: Vec<u8>,
}

impl<'c> Image<'_, 'c> {
    /// The lanes of a vector lie bit by bit, so the place is counted in bits.
    fn put(&mut self, value: Value<'c>, place: u64) {
        let (ty, layout) = (value.ty(), self.it.module.layout());
        if value.is_zero() || value.is_undefined() {
            return;
        }
        if value.is_symbol() || value.expression_opcode().is_some() {
            self.end_piece_at(place / 8);
            self.pieces.push(value);
            self.start += layout.size(ty);
            return;
        }
        if !ty.is_composite() {
            return self.put_number(value, place);
        }
        for index in 0..ty.member_count() as u32 {
            let offset = match (ty.kind(), ty.bits()) {
                (TypeKind::Vector { .. }, Some(bits)) => u64::from(index * bits),
                _ => 8 * layout.member_offset(ty, index),
            };
            self.put(value.constant_member(index).expect("it is no expression"), place + offset);
        }
    }

    fn put_number(&mut self, number: Value<'c>, place: u64) {
        let (b, context, bits) = (&self.it.builder, self.it.context, super::width(number));
        if place / 8 >= self.start + self.bytes.len() as u64 + LEAST_GAP {
            self.end_piece_at(place / 8);
        }
        let first = place - 8 * self.start;
        self.bytes.resize((first + u64::from(bits)).div_ceil(8) as usize, 0);
        let int = b.bitcast(number, context.int(bits));
        for low in (0..bits).step_by(64) {
            let word =
                b.resize(b.lshr(int, int.ty().const_int(low.into())), context.int(64), false);
            let word = word.as_unsigned().expect("arithmetic on constants folds");
            for bit in (0..64).filter(|bit| word >> bit & 1 != 0) {
                let at = first + u64::from(low + bit);
                self.bytes[(at / 8) as usize] |= 1 << (at % 8);
            }
        }
    }

    /// Turns the bytes into pieces, and fills up to an offset with zeros.
    fn end_piece_at(&mut self, offset: u64) {
        let (context, mut gap) = (self.it.context, offset - self.start - self.bytes.len() as u64);
        if gap < LEAST_GAP {
            self.bytes.resize(self.bytes.len() + std::mem::take(&mut gap) as usize, 0);
        }
        self.pieces.extend(self.bytes.chunks(BYTES_PER_PIECE).map(|run| context.bytes(run)));
        self.pieces.extend((gap != 0).then(|| context.int(8).array(gap).zero()));
        self.bytes.clear();
        self.start = offset;
    }
}
