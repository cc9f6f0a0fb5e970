//! Takes the liberties that a module allows with floats, once, and then forbids any more.
//!
//! LLVM contracts and reassociates according to what it sees, and that changes with a launch's facts,
//! the width and the plan. So the choices are made here, for each function by itself, before any of
//! those is known. Every variant of a kernel for one CPU then gives the same bits, except for the sign
//! and the payload of a NaN, which LLVM and the CPU pick by the order of the operands.

use crate::llvm::{Builder, FastMath, Opcode, Value};

pub(crate) fn apply<'c>(builder: &Builder<'c>, function: Value<'c>, has_fma: bool) {
    let flagged = || {
        function
            .instructions()
            .filter(|it| it.fast_math() != FastMath::default())
            .collect::<Vec<_>>()
    };
    for instruction in flagged() {
        multiply_by_reciprocal(builder, instruction);
    }
    if has_fma {
        flagged().into_iter().for_each(|instruction| contract(builder, instruction));
    }
    builder.clear_fast_math(function);
}

/// `x / y` as `x * (1 / y)`, where `y` is known ahead of the block and so may serve many divisions.
fn multiply_by_reciprocal<'c>(builder: &Builder<'c>, division: Value<'c>) {
    let flags = division.fast_math();
    if division.opcode() != Some(Opcode::FDiv) || !flags.contains(FastMath::RECIPROCAL) {
        return;
    }
    let divisor = division.operand(1);
    if divisor.opcode().is_some() && divisor.block() == division.block() {
        return;
    }
    builder.before(division);
    let product =
        builder.fmul(division.operand(0), builder.fdiv(divisor.ty().const_float(1.0), divisor));
    product.add_fast_math(flags);
    division.replace_by(product);
}

/// A sum or a difference as one `fma`, if an operand is a product that nothing else uses.
fn contract<'c>(builder: &Builder<'c>, sum: Value<'c>) {
    let Some(opcode @ (Opcode::FAdd | Opcode::FSub)) = sum.opcode() else { return };
    // No CPU here fuses halves.
    if !sum.fast_math().contains(FastMath::CONTRACT) || sum.ty().bits() == Some(16) {
        return;
    }
    let Some((side, product)) = (0..2).find_map(|side| Some((side, Product::at(sum, side)?)))
    else {
        return;
    };
    builder.before(sum);
    let negated_if = |is_negated, value| if is_negated { builder.fneg(value) } else { value };
    let is_subtracted = |side| opcode == Opcode::FSub && side == 1;
    let factor = negated_if(product.is_negated != is_subtracted(side), product.factors[0]);
    let term = negated_if(is_subtracted(1 - side), sum.operand(1 - side));
    sum.replace_by(builder.apply("llvm.fma", &[factor, product.factors[1], term]));
}

struct Product<'c> {
    factors: [Value<'c>; 2],
    is_negated: bool,
}

impl<'c> Product<'c> {
    /// The product that is an operand of `sum`. It must be in the same block: one from outside a loop
    /// would be computed again in every round if it were fused.
    fn at(sum: Value<'c>, side: u32) -> Option<Self> {
        let is_own = |value: Value<'c>, opcode| {
            value.opcode() == Some(opcode)
                && value.block() == sum.block()
                && value.users().nth(1).is_none()
        };
        let operand = sum.operand(side);
        let is_negated = is_own(operand, Opcode::FNeg);
        let product = if is_negated { operand.operand(0) } else { operand };
        (is_own(product, Opcode::FMul) && product.fast_math().contains(FastMath::CONTRACT))
            .then(|| Self { factors: [product.operand(0), product.operand(1)], is_negated })
    }
}
