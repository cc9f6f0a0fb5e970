//! Rough prices of a region, in cycles for one work-item, as vector code and as scalar code.

use super::latency::{innermost_loops, round};
use super::walk::walks;
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{
    BlockId, Divergence, Effect, Graph, accessed, effect, intrinsic, is_division,
};
use crate::lower::{Gather, Job};

/// How often a loop is taken to repeat.
const TRIPS: f64 = 8.0;
const SCALAR_OPERATION: f64 = 0.3;
const SCALAR_ACCESS: f64 = 0.5;
const VECTOR_OPERATION: f64 = 0.5;
/// A float division or a square root, of one number or of eight.
const DIVIDER: f64 = 4.0;
/// A call or an atomic, which costs the same in either form.
const SERIAL: f64 = 10.0;
/// What a branch on varying data costs scalar code in wrong predictions.
const SURPRISE: f64 = 1.0;
/// How much longer a loop runs when it waits for the slowest of its lanes.
const WAITING: f64 = 3.0;
/// How much faster a walk along rows gets by moving whole vectors of each row.
const WALKING: f64 = 4.0;
/// The share of a vector loop's wait on its own results that scalar code has for every work-item.
const STALL: f64 = 0.15;

#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub vector: f64,
    pub scalar: f64,
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |a, b| Self {
            vector: a.vector + b.vector,
            scalar: a.scalar + b.scalar,
        })
    }
}

/// How often a block is taken to run.
pub(super) fn weight(graph: &Graph<'_>, id: BlockId) -> f64 {
    TRIPS.powi(graph.nodes[id].depth.min(6) as i32)
}

/// Whether the lanes leave a loop at unrelated times, and not just at the edge of their data.
pub(super) fn is_wayward<'c>(graph: &Graph<'c>, shapes: &Divergence<'c>, header: BlockId) -> bool {
    let Some(latch) = graph.nodes[header].latch.filter(|_| shapes.flow.divergent_loops[header])
    else {
        return false;
    };
    let exiting =
        (header..=latch).filter(|&id| graph.nodes[id].successors.iter().any(|&to| to > latch));
    exiting.filter_map(|id| graph.condition(id)).any(|it| shapes.shape(it).expected().is_none())
}

pub(super) fn cost<'c>(job: &Job<'c, '_>, graph: &Graph<'c>, shapes: &Divergence<'c>) -> Cost {
    let mut waits = vec![false; graph.end()];
    for header in (0..graph.end()).filter(|&id| is_wayward(graph, shapes, id)) {
        waits[header..=graph.nodes[header].latch.unwrap_or(header)].fill(true);
    }
    // Only walks that the lanes make together become transpositions.
    let mut gains = vec![[1.0; 2]; graph.end()];
    for walk in walks(job, graph, shapes) {
        let gain = |applies| if applies { WALKING } else { 1.0 };
        gains[walk.header] = [gain(!shapes.flow.divergent_loops[walk.header]), gain(walk.is_plain)];
    }
    let of = |(id, instruction): (BlockId, _)| {
        let Cost { vector, scalar } = of_instruction(job, shapes, instruction);
        let per_item = vector / f64::from(job.lanes) * if waits[id] { WAITING } else { 1.0 };
        let [transposed, vectorised] = gains[id];
        let per_item =
            if accessed(instruction).is_some() { per_item / transposed } else { per_item };
        let [vector, scalar] = [per_item, scalar / vectorised].map(|it| it * weight(graph, id));
        Cost { vector, scalar }
    };
    let stall = |header| Cost {
        vector: 0.0,
        scalar: STALL * round(graph, shapes, header).recurrence * weight(graph, header),
    };
    graph.instructions().map(of).chain(innermost_loops(graph).map(stall)).sum()
}

/// About how many instructions one part's vector code has, which is what compiling it costs.
pub(super) fn code_size<'c>(job: &Job<'c, '_>, graph: &Graph<'c>, shapes: &Divergence<'c>) -> u32 {
    let of = |instruction: Value<'c>| {
        let Some((pointer, ty)) = accessed(instruction) else {
            return u32::from(shapes.shape(instruction).exact().is_none() && !is_free(instruction));
        };
        let size = job.module.layout().size(ty);
        let has_gather = size >= 4 && matches!(job.cpu.gather, Gather::Fast | Gather::Even);
        match shapes.shape(instruction.operand(pointer)).expected().map(i64::unsigned_abs) {
            Some(0) => 1,
            _ if effect(instruction) == Effect::Update => 2 * job.lanes,
            Some(stride) if stride <= size => 2,
            Some(stride) if stride <= 8 * size => 8,
            _ if has_gather => 8,
            _ => 3 * job.lanes,
        }
    };
    graph.instructions().fold(0, |all, (_, it)| all.saturating_add(of(it)))
}

/// What becomes part of an address or of the choice of registers.
fn is_free(instruction: Value<'_>) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Some(Phi | GetElementPtr | SExt | ZExt | Trunc | BitCast | Freeze)
    )
}

fn uses_float_divider(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(Opcode::FDiv) || intrinsic(instruction) == Some("llvm.sqrt")
}

/// Here the vector's price is that of a whole part.
fn of_instruction<'c>(job: &Job<'c, '_>, shapes: &Divergence<'c>, instruction: Value<'c>) -> Cost {
    let lanes = f64::from(job.lanes);
    let (vector, scalar) = match (effect(instruction), accessed(instruction)) {
        (Effect::Load | Effect::Store, Some((pointer, ty))) => {
            let size = job.module.layout().size(ty);
            let vector = match shapes.shape(instruction.operand(pointer)).expected() {
                Some(stride) if stride.unsigned_abs() <= size => 1.0,
                Some(stride) if stride.unsigned_abs() <= 8 * size => 3.0,
                _ if job.cpu.gather == Gather::Fast => 0.9 * lanes,
                _ => 1.2 * lanes,
            };
            (vector, SCALAR_ACCESS)
        }
        _ if job.primitives.of(instruction).is_some() => (2.0, SCALAR_OPERATION),
        (Effect::Pure, _) if instruction.ty().is_void() => {
            let varies = instruction.operands().any(|it| shapes.shape(it).expected().is_none());
            if varies { (1.0, SURPRISE) } else { (SCALAR_OPERATION, SCALAR_OPERATION) }
        }
        (Effect::Pure, _) if shapes.shape(instruction).exact().is_some() => {
            (SCALAR_OPERATION, SCALAR_OPERATION)
        }
        (Effect::Pure, _) if is_free(instruction) => (0.0, 0.0),
        (Effect::Pure, _) if is_division(instruction) => (2.0 * lanes, 4.0),
        (Effect::Pure, _) if uses_float_divider(instruction) => (DIVIDER * lanes / 8.0, DIVIDER),
        (Effect::Pure, _) => {
            let bits = instruction.ty().bits().unwrap_or(32).max(32) * job.lanes;
            (VECTOR_OPERATION * f64::from(bits.div_ceil(job.cpu.vector_bits)), SCALAR_OPERATION)
        }
        _ => (SERIAL * lanes, SERIAL),
    };
    Cost { vector, scalar }
}
