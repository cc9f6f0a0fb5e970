//! Makes the indices of each variable permute as narrow as the elements that they pick.
//!
//! The x86 back end finds a permute in a row of `extractelement`s whose indices are the elements of
//! one vector. If it fills 128 bits from the first few of 512 bits of wider indices, LLVM 22 ends
//! with "Cannot select: truncate". Passes cut permutes into such pieces, so this comes after them.

use rustc_hash::FxHashMap;

use crate::llvm::{Opcode, Value};
use crate::lower::Job;

pub(super) fn narrow_permute_indices<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let builder = job.builder();
    let mut narrowed = FxHashMap::default();
    let picks = function.instructions().filter(|it| it.opcode() == Some(Opcode::ExtractElement));
    for pick in picks.collect::<Vec<_>>() {
        let Some((indices, place)) = origin(pick.operand(1)) else { continue };
        let Some(bits @ (8 | 16 | 32)) = pick.ty().bits() else { continue };
        let narrow_bits = bits * indices.ty().member_count() as u32;
        let is_wider = indices.ty().bits() > Some(bits);
        if !is_wider || narrow_bits <= 128 || !narrow_bits.is_multiple_of(32) {
            continue;
        }
        builder.before(pick);
        let narrow = *narrowed.entry((indices, bits, pick.block())).or_insert_with(|| {
            let ty = job.context.int(bits).shaped_like(indices.ty());
            builder.opaque(builder.resize(indices, ty, false))
        });
        pick.set_operand(1, builder.extract_element(narrow, place));
    }
}

/// The vector that an index is an element of, and its constant place there.
fn origin(index: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    match index.opcode()? {
        Opcode::ZExt | Opcode::SExt => origin(index.operand(0)),
        Opcode::ExtractElement if index.operand(1).is_constant() => {
            Some((index.operand(0), index.operand(1)))
        }
        _ => None,
    }
}
