//! The price of one instruction.

use super::access::{AccessSite, form_price};
use super::{Price, Widened};
use crate::cpu::Timing;
use crate::llvm::{Effect, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Divergence, callee, takes_tickets};
use crate::lower::choices::UpdateForm;

/// How many registers a call is taken to save and restore.
const SPILLS_AT_CALL: f64 = 4.0;

impl From<Timing> for Price {
    fn from(Timing { latency, cycles }: Timing) -> Self {
        Self { cycles, latency, size: 1.0 }
    }
}

/// Whether an instruction is taken to cost nothing, as it folds into an addressing mode or needs no code.
fn is_free(instruction: Value<'_>) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Some(Phi | GetElementPtr | SExt | ZExt | Trunc | BitCast | Freeze)
    )
}

fn is_square_root(instruction: Value<'_>) -> bool {
    instruction.called_intrinsic() == Some("llvm.sqrt")
}

/// Whether a branch depends on loaded or computed data, and not just on the work-item's place in the grid.
fn branches_on_data<'c>(shapes: &Divergence<'c>, terminator: Value<'c>) -> bool {
    terminator.operands().any(|it| shapes.shape(it).expected().is_none())
}

pub(super) fn vector_price<'c>(
    job: &Job<'c, '_>,
    code: Widened<'_, 'c>,
    block: BlockId,
    instruction: Value<'c>,
) -> Price {
    let (prices, lanes) = (job.cpu.prices(), f64::from(job.lanes));
    if let Some(access) = code.accesses.of(instruction) {
        let has_all_lanes = code.has_all_lanes && code.shapes.control.has_all_lanes(block);
        let price =
            form_price(job, AccessSite { group: &access.group, has_all_lanes }, &access.form);
        return if access.is_led_by(instruction) {
            price
        } else {
            Price { latency: price.latency, ..Price::default() }
        };
    }
    let scalar = Price { cycles: prices.scalar_operation, ..Price::default() };
    let serial = Price { cycles: prices.serial, latency: prices.load.latency, size: 2.0 };
    let is_shared = |pointer| code.shapes.shape(pointer).exact() == Some(0);
    match instruction.effect() {
        _ if job.primitives.of(instruction).is_some() => {
            Price::from(prices.shuffle) + prices.shuffle.into()
        }
        // The callee's own code is priced by itself.
        _ if callee(instruction).is_some() => {
            (Price::from(prices.store) + prices.load.into()) * SPILLS_AT_CALL
        }
        Effect::Load if is_shared(instruction.operand(0)) => prices.load.into(),
        Effect::Store if is_shared(instruction.operand(1)) => prices.store.into(),
        Effect::Update if matches!(code.accesses.update(instruction), UpdateForm::Combined(_)) => {
            let waits =
                if takes_tickets(code.shapes, instruction) { prices.contention } else { 0.0 };
            Price { cycles: serial.cycles + waits, ..serial }
                + (Price::from(prices.shuffle) + prices.integer.into()) * lanes.log2()
        }
        Effect::Pure
            if instruction.ty().is_void() && branches_on_data(code.shapes, instruction) =>
        {
            Price { cycles: prices.mask_test, latency: prices.compare.latency, size: 0.0 }
        }
        Effect::Pure if instruction.ty().is_void() || !code.shapes.is_varying(instruction) => {
            scalar
        }
        Effect::Pure if is_free(instruction) => Price::default(),
        Effect::Pure => Price {
            size: 1.0,
            ..Price::from(timing(job, instruction)) * registers(job, instruction)
        },
        _ => serial * lanes,
    }
}

/// How many registers an operation works on. Narrow elements fill only a part of one, at the same price.
fn registers<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> f64 {
    let bits = instruction.ty().bits().unwrap_or(32) * job.lanes;
    bits.div_ceil(job.cpu.vector_bits).into()
}

fn timing<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> Timing {
    let prices = job.cpu.prices();
    match instruction.opcode() {
        _ if is_square_root(instruction) => prices.square_root,
        // By a constant it is two multiplications, for the even lanes and the odd ones, and shuffles.
        _ if instruction.is_division() && instruction.operand(1).is_constant() => {
            Timing { cycles: 4.0 * prices.multiply.cycles, ..prices.multiply }
        }
        _ if instruction.is_division() => prices.integer_divide,
        Some(Opcode::FDiv) => prices.float_divide,
        Some(Opcode::Mul) => prices.multiply,
        Some(Opcode::ICmp | Opcode::FCmp) => prices.compare,
        _ if instruction.ty().is_float() => prices.float,
        _ => prices.integer,
    }
}

pub(super) fn scalar_cycles<'c>(
    job: &Job<'c, '_>,
    shapes: &Divergence<'c>,
    instruction: Value<'c>,
) -> f64 {
    let prices = job.cpu.prices();
    let uses_divider = instruction.is_division()
        || instruction.opcode() == Some(Opcode::FDiv)
        || is_square_root(instruction);
    match instruction.effect() {
        Effect::Load | Effect::Store => prices.scalar_access,
        _ if callee(instruction).is_some() => 2.0 * prices.scalar_access * SPILLS_AT_CALL,
        _ if job.primitives.of(instruction).is_some() => prices.scalar_operation,
        Effect::Pure if instruction.ty().is_void() && branches_on_data(shapes, instruction) => {
            prices.misprediction
        }
        Effect::Pure if !shapes.is_varying(instruction) => prices.scalar_operation,
        Effect::Pure if is_free(instruction) => 0.0,
        Effect::Pure if uses_divider => prices.scalar_divide,
        Effect::Pure => prices.scalar_operation,
        _ if takes_tickets(shapes, instruction) => prices.serial + prices.contention,
        _ => prices.serial,
    }
}
