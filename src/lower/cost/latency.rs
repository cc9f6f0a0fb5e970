//! How long code waits on its own results.

use rustc_hash::FxHashMap;

use super::instruction::vector_price;
use super::{Price, Widened};
use crate::llvm::Value;
use crate::lower::Job;
use crate::lower::analysis::BlockId;

/// Only this many phis are followed. A loop with more has enough independent chains to keep a CPU busy.
const MOST_PHIS: usize = 8;

/// The cycles that one round of a loop takes in vector code.
pub struct Round {
    /// The latency of the longest chain of dependences from one of its phis to that phi's next value.
    pub recurrence: f64,
    pub busy: f64,
}

pub fn round<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>, header: BlockId) -> Round {
    let Widened { graph, shapes, .. } = code;
    let body: Vec<_> = graph.loop_blocks(header).flat_map(|id| priced(job, code, id)).collect();
    let phis = graph[header].block.phis().filter(|&phi| shapes.is_varying(phi));
    Round {
        recurrence: phis.take(MOST_PHIS).map(|phi| recurrence(&body, phi)).fold(0.0, f64::max),
        busy: body.iter().map(|(_, price)| price.cycles).sum::<f64>().max(1.0),
    }
}

/// The cycles that one block takes in vector code.
pub struct BlockTime {
    /// The latency of its longest chain of dependences.
    pub chain: f64,
    pub busy: f64,
}

pub fn block_time<'c>(job: &Job<'c, '_>, code: Widened<'_, 'c>, id: BlockId) -> BlockTime {
    let (mut ready, mut busy) = (FxHashMap::<_, f64>::default(), 0.0);
    for (instruction, price) in priced(job, code, id) {
        let operands = instruction.operands().filter_map(|it| ready.get(&it).copied());
        ready.insert(instruction, operands.fold(0.0, f64::max) + price.latency);
        busy += price.cycles;
    }
    BlockTime { chain: ready.into_values().fold(0.0, f64::max), busy }
}

fn priced<'c>(
    job: &Job<'c, '_>,
    code: Widened<'_, 'c>,
    id: BlockId,
) -> impl Iterator<Item = (Value<'c>, Price)> {
    let is_vector_code = move |&it: &Value<'c>| it.ty().is_void() || code.shapes.is_varying(it);
    let instructions = code.graph[id].block.instructions().filter(is_vector_code);
    instructions.map(move |it| (it, vector_price(job, code, id, it)))
}

fn recurrence<'c>(body: &[(Value<'c>, Price)], phi: Value<'c>) -> f64 {
    // When each value that depends on the phi is ready.
    let mut ready = FxHashMap::from_iter([(phi, 0.0)]);
    let start = |ready: &FxHashMap<_, f64>, user: Value<'c>| {
        user.operands().filter_map(|it| ready.get(&it).copied()).reduce(f64::max)
    };
    for &(instruction, price) in body {
        if let Some(start) = start(&ready, instruction) {
            ready.entry(instruction).or_insert(start + price.latency);
        }
    }
    start(&ready, phi).unwrap_or(0.0)
}
