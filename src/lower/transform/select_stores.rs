//! Stores to one of a few places in private memory, as at the end of an unrolled insertion sort.
//!
//! An address that a phi chooses keeps the variables in memory, and makes the store a scatter. Here
//! each place gets a store of its own, which writes back the old value unless it was the one chosen.

use super::{SIMPLIFY, normalize};
use crate::Result;
use crate::llvm::{Effect, IntPredicate, Opcode, Value, gep_terms};
use crate::lower::{Job, Rule};

const MOST_CHOICES: u32 = 16;

/// A variable and an offset.
type VariablePlace<'c> = (Value<'c>, i64);

/// The `llvm.lifetime` markers must be gone, since this touches variables that the original store might
/// not have.
pub fn select_stores(job: &Job<'_, '_>) -> Result<()> {
    if job.lanes == 1 || !job.uses(Rule::SelectStores) {
        return Ok(());
    }
    let stores: Vec<_> = job
        .live_functions()
        .flat_map(Value::instructions)
        .filter(|&it| it.effect() == Effect::Store)
        .collect();
    let mut has_changed = false;
    for store in stores {
        if let Some((phi, places)) = choices(job, store.operand(1))
            && places.iter().all(|&place| can_store_at(job, store.operand(0), place))
        {
            store_to_each(job, store, phi, &places);
            has_changed = true;
        }
    }
    if has_changed {
        normalize(job, &format!("dce,sroa,{SIMPLIFY}"))?;
    }
    Ok(())
}

/// Whether a value is a scalar that fits a place within a variable that always exists.
fn can_store_at<'c>(
    job: &Job<'c, '_>,
    value: Value<'c>,
    (variable, offset): VariablePlace<'c>,
) -> bool {
    let layout = job.module.layout();
    !value.ty().is_composite()
        && variable.opcode() == Some(Opcode::Alloca)
        && variable.block().function().entry_block() == variable.block()
        && offset >= 0
        && offset as u64 + layout.stored_size(value.ty()) <= layout.size(variable.allocated_type())
}

fn store_to_each<'c>(
    job: &Job<'c, '_>,
    store: Value<'c>,
    phi: Value<'c>,
    places: &[VariablePlace<'c>],
) {
    let value = store.operand(0);
    // A place is numbered by its first edge. Two edges from one block then get the same value, as a phi
    // requires.
    let number =
        |place| job.context.i32(places.iter().take_while(|&it| it != place).count() as i32);
    let edges = places.iter().zip(phi.incoming()).map(|(place, (_, from))| (number(place), from));
    let builder = job.builder();
    builder.before(phi);
    let choice = builder.phi(job.context.int(32), &edges.collect::<Vec<_>>());
    builder.before(store);
    for place @ &(variable, offset) in places {
        let address = builder.offset(variable, job.context.i64(offset));
        let alignment = 1 << (variable.alignment() | offset as u32).trailing_zeros();
        let old = builder.load_aligned(value.ty(), address, alignment);
        let is_chosen = builder.icmp(IntPredicate::EQ, choice, number(place));
        builder.store_aligned(builder.select(is_chosen, value, old), address, alignment);
    }
    store.erase();
}

/// The phi that decides where a pointer points, as an address or an index, and the place for each edge.
fn choices<'c>(
    job: &Job<'c, '_>,
    pointer: Value<'c>,
) -> Option<(Value<'c>, Vec<VariablePlace<'c>>)> {
    let is_short_phi = |it: &Value<'c>| it.is_phi() && it.operand_count() <= MOST_CHOICES;
    let Some(base) = pointer.gep_base() else {
        let phi = Some(pointer).filter(is_short_phi)?;
        return Some((phi, phi.operands().map(|it| fixed(job, it)).collect::<Option<_>>()?));
    };
    let step = gep_terms(pointer, job.module.layout());
    let &[(index, size)] = &step.terms[..] else { return None };
    let is_extended = matches!(index.opcode(), Some(Opcode::ZExt | Opcode::SExt));
    let phi = Some(if is_extended { index.operand(0) } else { index }).filter(is_short_phi)?;
    let (variable, start) = fixed(job, base)?;
    // An index that is not negative is the same under either extension.
    let place = |index: Value<'c>| {
        let offset = index.as_signed().filter(|&it| it >= 0)?.checked_mul(size)?;
        Some((variable, offset.checked_add(start)?.checked_add(step.constant)?))
    };
    Some((phi, phi.operands().map(place).collect::<Option<_>>()?))
}

fn fixed<'c>(job: &Job<'c, '_>, pointer: Value<'c>) -> Option<VariablePlace<'c>> {
    let Some(base) = pointer.gep_base() else { return Some((pointer, 0)) };
    let step = gep_terms(pointer, job.module.layout());
    step.terms.is_empty().then_some((base, step.constant))
}
