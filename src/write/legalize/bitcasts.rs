//! Bitcasts that `OpBitcast` cannot make: between a mask and an integer, or with an odd width or length
//! on either side. The bits of each new lane are shifted together from the old lanes that hold them.

use super::{Legalizer, width};
use crate::Result;
use crate::llvm::{Opcode, Type, Value};
use crate::write::target::is_legal_leaf;

pub(super) fn repack(it: &Legalizer) -> Result<()> {
    let is_plain = |ty: Type<'_>| is_legal_leaf(ty) && ty.bits() != Some(1);
    let is_wanted = |opcode, cast: Value<'_>| {
        opcode == Opcode::BitCast
            && (cast.ty().bits().is_none()
                || !is_plain(cast.ty())
                || !is_plain(cast.operand(0).ty()))
    };
    it.rewrite(is_wanted, |cast| {
        let (b, from, to) = (&it.builder, cast.operand(0), cast.ty());
        if from.ty() == to {
            return Ok(from);
        }
        let (from_count, to_count) = (from.ty().lanes().unwrap_or(1), to.lanes().unwrap_or(1));
        it.spend((from_count + to_count).into())?;
        let old: Vec<_> = match from.ty().lanes() {
            Some(count) => (0..count).map(|at| b.extract(from, at)).collect(),
            None => vec![from],
        };
        // A pointer is only cast to or from a vector that holds just it.
        let lane =
            |at| if to.bits().is_none() { old[0] } else { gather(it, &old, to.scalar(), at) };
        Ok(if to.lanes().is_some() { b.compose(to, (0..to_count).map(lane)) } else { lane(0) })
    })
}

/// Lane `index` of the type `lane`, where the lowest bits are those of the first of `old`.
fn gather<'c>(it: &Legalizer<'_, 'c>, old: &[Value<'c>], lane: Type<'c>, index: u32) -> Value<'c> {
    let (b, old_bits, bits) = (&it.builder, width(old[0]), lane.bits().unwrap_or_default());
    let (start, int) = (index * bits, it.context.int(bits));
    let mut gathered = None;
    for at in start / old_bits..=(start + bits - 1) / old_bits {
        let (mut piece, place) =
            (b.bitcast(old[at as usize], it.context.int(old_bits)), at * old_bits);
        if place < start {
            piece = b.lshr(piece, piece.ty().const_int((start - place).into()));
        }
        piece = b.resize(piece, int, false);
        if place > start {
            piece = b.shl(piece, int.const_int((place - start).into()));
        }
        gathered = Some(gathered.map_or(piece, |low| b.or(low, piece)));
    }
    b.bitcast(gathered.expect("a lane has bits"), lane)
}
