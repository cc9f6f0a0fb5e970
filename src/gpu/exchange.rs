//! An atomic update as a loop of compare-exchanges, whose scope NVPTX's back end keeps.

use crate::llvm::AtomicOrdering::Monotonic;
use crate::llvm::{AtomicRMWBinOp, Builder, Value};
use crate::primitive::Combiner;
use crate::{Error, Result};

/// Replaces an `atomicrmw` by relaxed accesses with the scope of the whole system.
pub(super) fn update_by_exchange<'c>(b: &Builder<'c>, update: Value<'c>) -> Result<()> {
    let (pointer, ty) = (update.operand(0), update.ty());
    let bits = ty.bits().ok_or_else(|| {
        Error::unsupported("an atomic update of a pointer across devices on NVPTX")
    })?;
    let integer = b.context.int(bits * ty.lanes().unwrap_or(1));
    b.split_before(update);
    let first = b.load_aligned(integer, pointer, update.alignment());
    first.set_ordering(Monotonic);
    let (before, again) = (b.block(), b.new_block(""));
    b.jump(again);
    b.at_end(again);
    let expected = b.phi(integer, &[(first, before)]);
    let old = b.bitcast(expected, ty);
    let new = b.bitcast(updated(b, update, old)?, integer);
    let outcome = b.compare_exchange(pointer, [expected, new], [Monotonic; 2]);
    expected.add_incoming(b.extract(outcome, 0), again);
    b.branch(b.extract(outcome, 1), update.block(), again);
    update.replace_by(old);
    Ok(())
}

/// What an update makes of the `old` value.
fn updated<'c>(b: &Builder<'c>, update: Value<'c>, old: Value<'c>) -> Result<Value<'c>> {
    let operand = update.operand(1);
    let combiner = match update.atomic_operation() {
        AtomicRMWBinOp::Xchg => return Ok(operand),
        AtomicRMWBinOp::Sub => return Ok(b.sub(old, operand)),
        AtomicRMWBinOp::FMin => Combiner::FloatMin,
        AtomicRMWBinOp::FMax => Combiner::FloatMax,
        other => Combiner::of_update(update).ok_or_else(|| {
            Error::internal(format_args!("the library wrote an atomic {other:?}"))
        })?,
    };
    Ok(combiner.apply(b, old, operand))
}
