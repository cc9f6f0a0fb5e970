//! Moves to private memory the values that are live where some blocks start, so that a dispatcher can
//! jump to any of those blocks.
//!
//! In SSA form the dispatcher would have a phi for each such value, with an operand for each way back to it.
//! That is quadratic in the size of the code, and LLVM's passes are worse than linear on top of it. So the
//! cells are elements of arrays that `sroa` cannot promote.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{demote_to_memory, load_at_uses};
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Graph, live_values};
use crate::primitive::Primitive;

/// Leaves the `targets` without phis, and no value live into them but those of the blocks that
/// `always_runs` before the dispatcher. No edge to a target may be critical.
pub(super) fn spill_live_values<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    targets: &[BlockId],
    always_runs: impl Fn(BlockId) -> bool,
) {
    let builder = job.builder();
    let all_phis = || targets.iter().flat_map(|&id| graph[id].block.phis()).collect::<Vec<_>>();
    for phi in all_phis().into_iter().filter(|it| it.operand_count() == 1) {
        phi.replace_by(phi.operand(0));
    }
    let needs_cell = |it: Value<'c>| !graph.id(it.block()).is_some_and(&always_runs);
    let live = live_values(graph, needs_cell);
    let phis = all_phis();
    let mut seen: FxHashSet<_> = phis.iter().copied().collect();
    let others = targets.iter().flat_map(|&id| &live[id]).copied().filter(|&it| seen.insert(it));
    let values: Vec<_> = phis.iter().copied().chain(others).collect();
    let cells = allocate_cells(job, &builder, graph.function(), &values);

    for value in &values[phis.len()..] {
        demote_to_memory(&builder, *value, cells[value]);
    }
    // The phis of a block take their values at once, so all loads on an edge precede its stores.
    for phi in &phis {
        load_at_uses(&builder, *phi, cells[phi]);
    }
    for phi in phis {
        for (value, from) in phi.incoming() {
            let is_unchanged =
                value.opcode() == Some(Opcode::Load) && value.operand(0) == cells[&phi];
            if !is_unchanged && !value.is_undefined() {
                builder.before(from.terminator().expect("the function is complete"));
                builder.store(value, cells[&phi]);
            }
        }
        phi.erase();
    }
    values
        .iter()
        .map(|it| cells[it])
        .filter(|it| it.is_gep())
        .for_each(|it| sink_to_uses(&builder, it));
}

/// A piece that is [split](super::split) off then takes a few arrays, and not the address of each cell.
fn sink_to_uses<'c>(builder: &Builder<'c>, address: Value<'c>) {
    let operands: Vec<_> = address.operands().collect();
    for access in address.users().collect::<Vec<_>>() {
        builder.before(access);
        access.replace_operand(address, builder.copy_instruction(address, &operands));
    }
    address.erase();
}

/// Each type has an array of its own, which can then be interleaved in words of that type.
fn allocate_cells<'c>(
    job: &Job<'c, '_>,
    builder: &Builder<'c>,
    function: Value<'c>,
    values: &[Value<'c>],
) -> FxHashMap<Value<'c>, Value<'c>> {
    let mut by_type = FxHashMap::<_, Vec<_>>::default();
    values.iter().for_each(|&it| by_type.entry(it.ty()).or_default().push(it));
    builder.at_start(function);
    let mut cells = FxHashMap::default();
    // In the order of the values, so that the code does not depend on the addresses of types.
    for (ty, alike) in values.iter().filter_map(|it| by_type.remove_entry(&it.ty())) {
        if !suits_memory(ty) {
            cells.extend(alike.into_iter().map(|it| (it, builder.alloca(ty))));
            continue;
        }
        let array = builder.alloca(ty.array(alike.len() as u64));
        // One store at an index that no pass knows keeps the whole array in memory.
        let zero = job.primitives.call(builder, Primitive::Never, job.context.int(32), &[]);
        let element = |index| builder.gep(ty, array, &[index]);
        builder.store(ty.zero(), element(zero));
        cells.extend(alike.into_iter().zip(0..).map(|(it, at)| (it, element(job.context.i32(at)))));
    }
    cells
}

/// Whether each component fills whole bytes, or is a lone `bool`. The few other values return to registers.
fn suits_memory(ty: Type<'_>) -> bool {
    let is_number = ty.scalar().bits().is_some_and(|bits| matches!(bits, 8 | 16 | 32 | 64));
    is_number || ty.is_pointer() || ty.is_int() && ty.bits() == Some(1)
}
