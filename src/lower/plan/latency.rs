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
        _ if is_gather() => (26.0, 12.0),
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

/// The longest chain from a loop's phis to its next round, over the cycles that a round is busy for.
pub(super) fn idleness<'c>(graph: &Graph<'c>, shapes: &Divergence<'c>, header: BlockId) -> f64 {
    let latch = graph.nodes[header].latch.unwrap_or(header);
    let is_phi = |it: &Value<'c>| it.opcode() == Some(Opcode::Phi);
    let varies = |it: &Value<'c>| shapes.shape(*it).exact().is_none();
    let phis: Vec<_> =
        graph.nodes[header].block.instructions().take_while(is_phi).filter(varies).collect();
    let mut ready: FxHashMap<_, _> = phis.iter().map(|&phi| (phi, 0.0)).collect();
    let mut busy = 0.0;
    let body = graph.nodes[header..=latch].iter().flat_map(|node| node.block.instructions());
    for instruction in body.filter(|it| varies(it) || it.ty().is_void()) {
        let (latency, occupancy) = timing(shapes, instruction);
        busy += occupancy;
        let start =
            instruction.operands().filter_map(|it| ready.get(&it).copied()).reduce(f64::max);
        if let Some(start) = start {
            ready.entry(instruction).or_insert(start + latency);
        }
    }
    let branches = (header..=latch).filter_map(|id| graph.nodes[id].block.terminator());
    let ends = phis.iter().flat_map(|phi| phi.operands()).chain(branches);
    ends.filter_map(|it| ready.get(&it).copied()).fold(0.0, f64::max) / f64::max(busy, 1.0)
}
