//! Atomics and memory barriers.

use spirv::{MemorySemantics, Scope, StorageClass};

use super::Expr;
use super::call::{Call, Outcome};
use crate::llvm::AtomicOrdering::{self, *};
use crate::llvm::{AtomicRMWBinOp, Value};

/// The ordering of the memory semantics at this place among the constants, less the halves that
/// the access cannot have.
fn ordering(call: Call<'_>, place: usize, reads: bool, writes: bool) -> AtomicOrdering {
    let semantics = call.constant(place).unwrap_or(MemorySemantics::SEQUENTIALLY_CONSISTENT.bits());
    let has = |any| MemorySemantics::from_bits_retain(semantics).intersects(any);
    if has(MemorySemantics::SEQUENTIALLY_CONSISTENT) {
        return SequentiallyConsistent;
    }
    let acquires = reads && has(MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE);
    let releases = writes && has(MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE);
    match (acquires, releases) {
        (true, true) => AcquireRelease,
        (true, false) => Acquire,
        (false, true) => Release,
        (false, false) => Monotonic,
    }
}

/// Confines an access to its thread if no other group sees the memory. The instruction's scope
/// cannot tell; see `Quirk::NarrowAtomicScope`.
fn scoped<'a>(call: Call<'a>, access: Value<'a>) -> Expr<'a> {
    use StorageClass::{Function, Private, Workgroup};
    if matches!(call.builtin.storage, Some(Workgroup | Function | Private)) {
        access.set_single_thread();
    }
    call.body.expr(access)
}

pub fn load(call: Call<'_>) -> Outcome<'_> {
    let [pointer] = call.take()?;
    let load = call.body.ir.load(call.result, pointer.value);
    load.set_ordering(ordering(call, 1, true, false));
    Ok(scoped(call, load))
}

fn put<'a>(call: Call<'a>, [pointer, value]: [Expr<'a>; 2]) -> Expr<'a> {
    let store = call.body.ir.store(value.value, pointer.value);
    store.set_ordering(ordering(call, 1, false, true));
    scoped(call, store);
    call.nothing()
}

pub fn store(call: Call<'_>) -> Outcome<'_> {
    Ok(put(call, call.take()?))
}

fn apply<'a>(call: Call<'a>, update: AtomicRMWBinOp, [pointer, value]: [Expr<'a>; 2]) -> Expr<'a> {
    let ordering = ordering(call, 1, true, true);
    scoped(call, call.body.ir.atomic_update(update, pointer.value, value.value, ordering))
}

pub fn update(call: Call<'_>, update: AtomicRMWBinOp) -> Outcome<'_> {
    Ok(apply(call, update, call.take()?))
}

/// An update by 1.
pub fn count(call: Call<'_>, update: AtomicRMWBinOp) -> Outcome<'_> {
    let [pointer] = call.take()?;
    Ok(apply(call, update, [pointer, call.gather(call.result, [call.body.i32(1)])?]))
}

pub fn compare_exchange(call: Call<'_>) -> Outcome<'_> {
    let [pointer, new, expected] = call.take()?;
    let values = [expected, new].map(|each| if each.is_float() { each.bits() } else { each }.value);
    let orderings = [ordering(call, 1, true, true), ordering(call, 2, true, false)];
    let exchange = call.body.ir.compare_exchange(pointer.value, values, orderings);
    Ok(scoped(call, exchange).at(0).bitcast(call.result))
}

pub fn set_flag(call: Call<'_>) -> Outcome<'_> {
    let [pointer] = call.take()?;
    Ok(apply(call, AtomicRMWBinOp::Xchg, [pointer, call.body.i32(1)]).ne(0))
}

pub fn clear_flag(call: Call<'_>) -> Outcome<'_> {
    let [pointer] = call.take()?;
    Ok(put(call, [pointer, call.body.i32(0)]))
}

pub fn fence(call: Call<'_>) -> Outcome<'_> {
    let ordering = ordering(call, 1, true, true);
    if ordering != Monotonic {
        let fence = call.body.ir.fence(ordering);
        // One thread runs a whole group.
        let scope = Scope::from_u32(call.constant(0)?);
        if matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)) {
            fence.set_single_thread();
        }
    }
    Ok(call.nothing())
}
