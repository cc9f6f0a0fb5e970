//! The one cost model: what scalar code would cost in its vector form, and what it costs as it is.
//!
//! It adds up the CPU's [`Prices`](crate::cpu::Prices) for the forms that are emitted. The constants here
//! are guesses about programs, which hold for any CPU; they are fitted to `make bench ONLY=rule/`.

mod access;
mod instruction;
mod latency;

use std::ops::{Add, Mul};

use cranelift_entity::SecondaryMap;

pub(super) use self::access::{AccessSite, form_price};
use self::instruction::{scalar_cycles, vector_price};
pub(super) use self::latency::{BlockTime, Round, block_time, round};
use super::analysis::{BlockId, Divergence, Graph, LongVectors, row_walks};
use super::choices::Accesses;
use super::{Job, Rule};
use crate::llvm::Value;

/// How often a loop is taken to repeat.
const TRIPS: f64 = 8.0;
/// How much longer a loop runs when it waits for the slowest of its lanes.
const WAITING: f64 = 3.0;
/// How much longer a loop runs whose accumulators leave no register for its operands.
const SPILLING: f64 = 2.5;
/// How much faster a walk along rows gets by moving whole vectors of each row.
const ROW_VECTORS: f64 = 4.0;
/// Scalar code stalls on a loop's recurrence too. For each work-item, it is charged this share of the
/// vector loop's.
const SCALAR_STALL: f64 = 0.15;
/// A block with so many operations on doubles is taken to spill this share of their results.
const LONG_FORMULA: usize = 500;
const SPILLED_SHARE: f64 = 0.1;
/// Weighs compile time against run time: one more instruction to compile counts as this many cycles.
const COMPILING: f64 = 0.25;

/// What some vector code costs, for one part.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Price {
    /// The cycles for which it keeps the CPU busy.
    pub cycles: f64,
    /// The cycles until its result is ready.
    pub latency: f64,
    /// About how many instructions it has, which is what compiling it costs.
    pub size: f64,
}

impl Price {
    /// One number to compare forms by, for code that runs this often.
    pub fn total(self, frequency: f64) -> f64 {
        self.cycles * frequency + self.size * COMPILING
    }
}

/// Two pieces of code, of which the second waits for the first: their latencies add up.
impl Add for Price {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cycles: self.cycles + other.cycles,
            latency: self.latency + other.latency,
            size: self.size + other.size,
        }
    }
}

/// `count` independent copies, which overlap: the latency stays that of one.
impl Mul<f64> for Price {
    type Output = Self;

    fn mul(self, count: f64) -> Self {
        Self {
            cycles: self.cycles * count,
            latency: self.latency * count.min(1.0),
            size: self.size * count,
        }
    }
}

/// A function, with what is known and chosen of its vector form.
#[derive(Clone, Copy)]
pub(super) struct Widened<'a, 'c> {
    pub graph: &'a Graph<'c>,
    pub shapes: &'a Divergence<'c>,
    pub accesses: &'a Accesses<'c>,
    /// The part enters it with no dead lane.
    pub has_all_lanes: bool,
}

/// How often a block is taken to run.
pub(super) fn frequency(graph: &Graph<'_>, id: BlockId) -> f64 {
    TRIPS.powi(graph[id].depth.min(6) as i32)
}

/// The cycles for one work-item, as one of the lanes.
pub(super) fn vector_cycles<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>) -> f64 {
    let Widened { graph, shapes, .. } = code;
    let mut slowdown = SecondaryMap::with_default(1.0);
    for (header, _) in
        graph.loops().filter(|&(header, _)| shapes.is_data_dependent_loop(graph, header))
    {
        graph.loop_blocks(header).for_each(|id| slowdown[id] = WAITING);
    }
    for header in graph.innermost_loops() {
        let is_float = |it: &Value<'c>| shapes.is_varying(*it) && it.ty().is_float();
        let bits = graph[header].block.phis().filter(is_float).filter_map(|it| it.ty().bits());
        if bits.sum::<u32>() * job.lanes >= job.cpu.registers * job.cpu.vector_bits {
            graph.loop_blocks(header).for_each(|id| slowdown[id] *= SPILLING);
        }
    }
    // Only the walks that all lanes make together become transpositions.
    let mut access_gain = SecondaryMap::with_default(1.0);
    for walk in row_walks(job, graph, shapes) {
        if job.uses(Rule::UnrollRows) && !shapes.control.is_divergent_loop[walk.header] {
            access_gain[walk.header] = ROW_VECTORS;
        }
    }
    let mut cycles = 0.0;
    for (id, instruction) in graph.instructions() {
        let gain = if instruction.accessed().is_some() { access_gain[id] } else { 1.0 };
        cycles +=
            vector_price(job, code, id, instruction).cycles * frequency(graph, id) * slowdown[id]
                / gain;
    }
    cycles / f64::from(job.lanes)
}

/// The cycles for one work-item by itself. `code` tells which of its branches follow its data.
pub(super) fn one_lane_cycles<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>) -> f64 {
    let Widened { graph, shapes, .. } = code;
    let mut gain = SecondaryMap::with_default(1.0);
    for walk in row_walks(job, graph, shapes).iter().filter(|walk| walk.is_vectorizable) {
        gain[walk.header] = ROW_VECTORS;
    }
    let work = graph
        .instructions()
        .map(|(id, it)| scalar_cycles(job, shapes, it) * frequency(graph, id) / gain[id]);
    let stalls = graph.innermost_loops().map(|header| {
        SCALAR_STALL * round(job, code, header).recurrence * frequency(graph, header)
    });
    work.chain(stalls).sum()
}

/// What one part spends on storing and loading the 64-bit integers that its loops carry and cannot hold.
pub(super) fn spill_cycles_of_long_integers<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>) -> f64 {
    let Widened { graph, shapes, .. } = code;
    let (prices, each) = (job.cpu.prices(), (64 * job.lanes).div_ceil(job.cpu.vector_bits));
    let is_long =
        |&it: &Value<'c>| shapes.is_varying(it) && it.ty().is_int() && it.ty().bits() == Some(64);
    let of_loop = |header: BlockId| {
        let carried = each * graph[header].block.phis().filter(is_long).count() as u32;
        let spilled = f64::from(carried.saturating_sub(job.cpu.registers));
        spilled * (prices.store.cycles + prices.load.cycles) * frequency(graph, header)
    };
    graph.innermost_loops().map(of_loop).sum()
}

/// The cycles that a part loses to spills in long formulas of doubles, where one register for each value would
/// keep the CPU as busy.
pub(super) fn spill_cycles_of_long_formulas<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>) -> f64 {
    let Widened { graph, shapes, .. } = code;
    let is_double =
        |&it: &Value<'c>| it.ty().is_float() && it.ty().bits() == Some(64) && shapes.is_varying(it);
    let hides_its_latency = |it: BlockTime| it.chain <= it.busy / 2.0;
    let of_block = |id: BlockId| {
        let count = graph[id].block.instructions().filter(is_double).count();
        (count >= LONG_FORMULA && hides_its_latency(block_time(job, code, id))).then(|| {
            count as f64 * SPILLED_SHARE * job.cpu.prices().store.cycles * frequency(graph, id)
        })
    };
    graph.ids().filter_map(of_block).sum()
}

/// How much faster one lane is for keeping the source's long vectors, in code that is not scalarised yet.
pub(super) fn gain_of_long_vectors(job: &Job<'_, '_>) -> f64 {
    let mut vectors = LongVectors::default();
    let has_vectors =
        |function: &Value<'_>| function.instructions().any(|it| it.ty().lanes().is_some());
    if job.uses(Rule::LongVectors) {
        for graph in job.live_functions().filter(has_vectors).map(Graph::new) {
            vectors.add(&graph, job.cpu.vector_bits, |id| frequency(&graph, id));
        }
    }
    vectors.gain()
}

/// About how many instructions one part's vector code has.
pub(super) fn size<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>) -> f64 {
    code.graph.instructions().map(|(id, it)| vector_price(job, code, id, it).size).sum()
}
