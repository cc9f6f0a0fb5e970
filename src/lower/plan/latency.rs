//! How many parts it takes to keep a CPU busy while each waits on its own results.

use rustc_hash::FxHashMap;

use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{BlockId, Divergence, Effect, Graph, accessed, effect, intrinsic};

/// The cycles until a vector instruction's result is ready, and those that it keeps a unit busy.
fn timing<'c>(shapes: &Divergence<'c>, instruction: Value<'c>) -> (f64, f64) {
    use Opcode::*;
    let is_gather = || {
        accessed(instruction)
            .is_some_and(|(at, _)| shapes.shape(instruction.operand(at)).expected().is_none())
    };
    match instruction.opcode() {
        // One of its many lines is likely to miss the first cache.
        _ if is_gather() => (50.0, 12.0),
        _ if intrinsic(instruction) == Some("llvm.sqrt") => (20.0, 12.0),
        _ if effect(instruction) != Effect::Pure => (7.0, 0.5),
        Some(FDiv | SDiv | UDiv | SRem | URem) => (18.0, 10.0),
        Some(Mul) => (10.0, 1.0),
        Some(ICmp | FCmp | Br) => (3.0, 0.5),
        Some(Phi | BitCast | Freeze | GetElementPtr) => (0.0, 0.0),
        _ if instruction.ty().is_float() => (4.0, 0.5),
        _ => (1.0, 0.5),
    }
}

/// More phis than this are enough to keep a CPU busy by themselves.
const MOST_PHIS: usize = 8;

/// The cycles that one round of a loop takes in vector code.
pub(super) struct Round {
    /// Waiting: the longest chain from one of its phis to that phi's next value.
    pub recurrence: f64,
    pub busy: f64,
}

pub(super) fn round<'c>(graph: &Graph<'c>, shapes: &Divergence<'c>, header: BlockId) -> Round {
    let latch = graph.nodes[header].latch.unwrap_or(header);
    let varies = |it: &Value<'c>| shapes.shape(*it).exact().is_none();
    let body = graph.nodes[header..=latch].iter().flat_map(|node| node.block.instructions());
    let body: Vec<_> = body
        .filter(|it| varies(it) || it.ty().is_void())
        .map(|it| (it, timing(shapes, it)))
        .collect();
    let recurrence = |phi: Value<'c>| {
        let mut ready = FxHashMap::from_iter([(phi, 0.0)]);
        let latest = |ready: &FxHashMap<_, f64>, user: Value<'c>| {
            user.operands().filter_map(|it| ready.get(&it).copied()).reduce(f64::max)
        };
        for &(instruction, (latency, _)) in &body {
            if let Some(start) = latest(&ready, instruction) {
                ready.entry(instruction).or_insert(start + latency);
            }
        }
        latest(&ready, phi).unwrap_or(0.0)
    };
    let phis = graph.nodes[header].block.phis().filter(varies);
    Round {
        recurrence: phis.take(MOST_PHIS).map(recurrence).fold(0.0, f64::max),
        busy: body.iter().map(|(_, timing)| timing.1).sum::<f64>().max(1.0),
    }
}

/// The headers of the loops that hold no other.
pub(super) fn innermost_loops(graph: &Graph<'_>) -> impl Iterator<Item = BlockId> {
    (0..graph.end()).filter(|&id| {
        graph.nodes[id]
            .latch
            .is_some_and(|latch| graph.nodes[id..=latch].iter().all(|it| it.header == Some(id)))
    })
}
