//! Hides from LLVM how a vector was made, where its folds go wrong on what they find there.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Opcode, Value};
use crate::lower::Job;

/// The same vector of integers, which no fold can look into. It must fill whole words.
///
/// An arithmetic fence costs no instruction, and holds in the back end too. It takes only floats.
fn opaque<'c>(builder: &Builder<'c>, vector: Value<'c>) -> Value<'c> {
    let floats = builder.context.float(32).vector(total_bits(vector) / 32);
    let fenced = builder.apply("llvm.arithmetic.fence", &[builder.bitcast(vector, floats)]);
    builder.bitcast(fenced, vector.ty())
}

fn total_bits(vector: Value<'_>) -> u32 {
    vector.ty().bits().unwrap_or(0) * vector.ty().member_count() as u32
}

/// A vector of pointers as integers, to be compared or subtracted.
///
/// Where two such vectors have one base, LLVM 22's `instcombine` works on their offsets instead. It
/// then replaces a scalar `getelementptr` on the way to that base by a vector, in all of its uses.
pub(super) fn addresses<'c>(builder: &Builder<'c>, pointers: Value<'c>) -> Value<'c> {
    let integers = builder.context.int(64).shaped_like(pointers.ty());
    opaque(builder, builder.cast(Opcode::PtrToInt, pointers, integers))
}

/// Makes the indices of each variable permute as narrow as the elements that they pick.
///
/// The x86 back end finds a permute in a row of `extractelement`s whose indices are the elements of
/// one vector. If it fills 128 bits from the first few of 512 bits of wider indices, LLVM 22 ends
/// with "Cannot select: truncate". Passes cut permutes into such pieces, so this comes after them.
pub(in crate::lower) fn narrow_permute_indices<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let builder = job.builder();
    let mut narrowed = FxHashMap::default();
    let picks = function.instructions().filter(|it| it.opcode() == Some(Opcode::ExtractElement));
    for pick in picks.collect::<Vec<_>>() {
        let Some((indices, place)) = origin(pick.operand(1)) else { continue };
        let Some(bits @ (8 | 16 | 32)) = pick.ty().bits() else { continue };
        let narrow_bits = bits * indices.ty().member_count() as u32;
        let is_wider = total_bits(indices) > narrow_bits;
        if !is_wider || narrow_bits <= 128 || !narrow_bits.is_multiple_of(32) {
            continue;
        }
        builder.before(pick);
        let narrow = *narrowed.entry((indices, bits, pick.block())).or_insert_with(|| {
            let ty = job.context.int(bits).shaped_like(indices.ty());
            opaque(&builder, builder.resize(indices, ty, false))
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
