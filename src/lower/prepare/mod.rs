//! Rewrites the scalar code of one work-item into the form that the vectoriser reads.

mod address;
mod check;
mod choices;
mod copy;
mod fast_math;
mod images;
mod inlining;
mod interior;
mod item;
mod joins;
mod private;
mod regions;
mod relocate;
mod roots;
mod split;
mod twins;
mod unison;
mod unroll;
mod unset;

pub(super) use address::mark_addresses;
pub(super) use check::Checker;
pub(super) use inlining::{check_inlined_size, inline};
pub(super) use interior::Guards;
pub(super) use item::{Item, Source, own_copy};
pub(super) use private::Private;
pub(super) use regions::{Cut, Handover};
pub(super) use relocate::relocate;
pub(super) use roots::Objects;
pub(super) use unison::run_loops_in_unison;

use super::Job;
use super::analysis::{Effect, Graph, effect};
use super::primitive::Primitive;
use crate::Result;
use crate::llvm::{AtomicOrdering, Opcode, Value};

pub(super) const SIMPLIFY: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

/// Inlines and simplifies a kernel, and cuts it at its barriers.
pub(super) fn prepare<'c>(job: &Job<'c, '_>, source: Source<'c>) -> Result<(Item<'c>, Cut<'c>)> {
    let item = Item::new(job, source)?;
    let function = item.scalar.function;
    normalise(job, &format!("sroa,{SIMPLIFY},loop-mssa(loop-rotate)"))?;
    unroll::unroll(job, function)?;
    if job.lanes > 1 {
        split::composite_operations(job, function);
        job.run_passes(&format!("function({},sroa)", crate::llvm::SCALARISE))?;
    }
    twins::merge(job, function);
    normalise(job, &format!("{SIMPLIFY},correlated-propagation,adce"))?;

    let hints = function
        .instructions()
        .filter(|&it| effect(it) == Effect::Hint || check::always_passes(job, it));
    hints.collect::<Vec<_>>().into_iter().for_each(Value::erase);
    if job.lanes > 1 && choices::store_to_each(job, function) {
        normalise(job, &format!("dce,sroa,{SIMPLIFY}"))?;
    }
    if unset::drop_fills(job, function) && job.lanes > 1 {
        split::composite_operations(job, function);
        normalise(job, "no-op-function")?;
    }
    unset::widen_bools(job, function);
    let synchronises = function.instructions().any(|it| synchronises(job, it));
    joins::end_long_rows(job, &item.scalar);
    let privates = private::lay_out(job, &item.scalar)?;
    let cut = Cut::new(job, &item.scalar, privates, synchronises)?;
    normalise(job, &format!("sroa,{SIMPLIFY},loop-mssa(licm),gvn<no-pre>,adce"))?;
    Ok((item, cut))
}

/// Runs function passes, and then leaves two-way branches, reducible loops with one latch and exits of
/// their own, and loop-closed values.
pub(super) fn normalise(job: &Job<'_, '_>, passes: &str) -> Result<()> {
    job.run_passes(&format!("function({passes},lower-switch,loop-simplify,lcssa)"))?;
    if job.module.functions().all(|it| it.is_declaration() || Graph::is_reducible(it)) {
        return Ok(());
    }
    // LLVM 22's `fix-irreducible` gives a phi a wrong value if one block branches to two entries of
    // its cycle. Without critical edges none does.
    job.run_passes("function(break-crit-edges,fix-irreducible,loop-simplify,lcssa)")
}

/// Whether an instruction orders memory between work-items other than by a barrier, or lets a buffer
/// be reached other than through its argument.
fn synchronises<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
    let is_relaxed = || instruction.ordering() == AtomicOrdering::Monotonic;
    match (effect(instruction), instruction.opcode()) {
        _ if instruction.operands().any(is_known_address) => true,
        (Effect::Update, Some(Opcode::AtomicRMW)) => !is_relaxed(),
        (Effect::Observe | Effect::Publish | Effect::Update | Effect::Fence, _) => true,
        (Effect::Load, _) => instruction.ty().is_pointer(),
        (_, opcode) => {
            opcode == Some(Opcode::IntToPtr)
                || job.primitives.of(instruction) == Some(Primitive::Lockstep)
        }
    }
}

/// What a pointer becomes that was loaded or converted from an argument whose value is a fact.
fn is_known_address(value: Value<'_>) -> bool {
    match value.expression_opcode() {
        Some(Opcode::GetElementPtr) => is_known_address(value.operand(0)),
        opcode => opcode == Some(Opcode::IntToPtr),
    }
}
