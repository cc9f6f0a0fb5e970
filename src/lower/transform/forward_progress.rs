//! Lets a sub-group wait for another of its work-group, as `cl_khr_subgroups` promises.
//!
//! Sub-groups run one after the other up to a barrier, so one that polls for a later one would poll for
//! ever. In such a kernel the control flow is flattened, from the first loop that polls on. Each work-item
//! has a *state*, the number of the block that it runs next, and a sub-group runs its lanes with the least.
//! In the order of [`Graph`] that joins lanes where they would have reconverged. The values that pass from
//! one state to another are [in memory](super::spill).
//!
//! A sub-group *stops* when it has polled once, has reached a barrier, or has returned. When all have
//! stopped, those with the least [`Stop`] go on. So a barrier is passed only when none polls any more.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spill::spill_live_values;
use super::{SIMPLIFY, normalize};
use crate::Result;
use crate::llvm::{AtomicOrdering, AtomicRMWBinOp, Block, Builder, IntPredicate, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Divergence, Graph, Roots, ShapeScope, spins};
use crate::primitive::{Combiner, Input, Item, Primitive, Span};

/// The low two bits of a state.
#[derive(Clone, Copy)]
enum Stop {
    Poll,
    Barrier,
    Return,
    None,
}

/// `vote` is the address of an `i32` in local memory.
pub fn ensure_forward_progress<'c>(job: &Job<'c, '_>, item: &Item<'c>, vote: Input) -> Result<()> {
    let is_barrier = |it: &Value<'c>| job.primitives.of(*it) == Some(Primitive::Barrier);
    // At a barrier the others run anyway.
    let polling_loops = |graph: &Graph<'c>| -> Vec<BlockId> {
        let roots = Roots::new(job, item, graph);
        let headers = graph.loops().map(|(header, _)| header);
        let has_barrier = |header| graph.loop_instructions(header).any(|it| is_barrier(&it));
        headers.filter(|&header| spins(graph, &roots, header) && !has_barrier(header)).collect()
    };
    normalize(job, &format!("sroa,{SIMPLIFY}"))?;
    let graph = Graph::new(item.function);
    if polling_loops(&graph).is_empty() {
        return Ok(());
    }
    // Work-items that return ahead of a barrier go to the dispatcher, so the others must meet them there.
    let shapes = Divergence::new(job, &graph, &job.shapes_in_group(item), ShapeScope::Group);
    let mut partial = graph.instructions().filter(|&(id, _)| !shapes.control.has_all_lanes(id));
    let partial_barrier = partial.find(|(_, it)| is_barrier(it)).map(|(id, _)| graph[id].block);

    job.run_passes("function(break-crit-edges)")?;
    let graph = Graph::new(item.function);
    let polling = polling_loops(&graph);
    let latches: Vec<_> =
        polling.iter().filter_map(|&it| Some(graph[graph[it].latch?].block)).collect();

    let builder = job.builder();
    let needed: Vec<_> = latches.iter().copied().chain(partial_barrier).collect();
    let first = first_flattened(&graph, &needed);
    let flattened = graph.instructions().filter(|&(id, it)| id >= first && is_barrier(&it));
    let barriers: Vec<_> = flattened.map(|(_, it)| it).collect();
    let mut stops: FxHashMap<_, _> = latches.iter().map(|&latch| (latch, Stop::Poll)).collect();
    for barrier in barriers {
        // The second half keeps the block's identity, so a latch is still known.
        for start in [barrier, barrier.next().expect("a block ends in a terminator")] {
            let tail = start.block();
            builder.split_before(start);
            builder.jump(tail);
        }
        stops.insert(barrier.block(), Stop::Barrier);
        barrier.erase();
    }

    let graph = Graph::new(item.function);
    let first = first_flattened(&graph, &stops.keys().copied().collect::<Vec<_>>());
    let states = states(&graph, first, &stops);
    let targets: Vec<_> = states.iter().map(|it| it.0).collect();
    let returns = graph.ids().filter(|&id| graph[id].successors == [graph.end()]);
    let ways_in: Vec<_> = targets.iter().copied().chain(returns).collect();
    spill_live_values(job, &graph, &targets, |id| {
        id < first && ways_in.iter().all(|&later| graph.dominates(id, later))
    });
    let vote = item.parameters().find(|it| it.0 == vote).expect("each variable is a parameter").1;
    flatten(job, &builder, &graph, &states, vote);
    Ok(())
}

/// The first of some blocks, or the header of the outermost loop around it.
fn first_flattened<'c>(graph: &Graph<'c>, blocks: &[Block<'c>]) -> BlockId {
    let Some(first) = blocks.iter().filter_map(|&it| graph.id(it)).min() else {
        return graph.end();
    };
    let around = graph.loops().find(|&(header, latch)| (header..=latch).contains(&first));
    around.map_or(first, |(header, _)| header)
}

/// The blocks at which lanes stop, or wait for others that may have stopped, each with its state. A loop or
/// a branch without a stop stays whole.
fn states<'c>(
    graph: &Graph<'c>,
    first: BlockId,
    stops: &FxHashMap<Block<'c>, Stop>,
) -> Vec<(BlockId, u32)> {
    let stop = |id: BlockId| stops.get(&graph[id].block).copied();
    let headers = graph.loops().map(|(header, _)| header);
    let opened: FxHashSet<_> =
        headers.filter(|&header| graph.loop_blocks(header).any(|id| stop(id).is_some())).collect();
    let mut states: Vec<(BlockId, u32)> = Vec::new();
    for (id, node) in graph.nodes().filter(|&(id, _)| id >= first) {
        if node.header.is_some_and(|header| !opened.contains(&header)) {
            continue;
        }
        let bounds_loop =
            node.header.is_some_and(|header| header == id || graph[header].latch == Some(id));
        let is_exit = node.predecessors.iter().any(|&from| graph[from].depth > node.depth);
        // Lanes that pass no state on their ways from the dominator arrive together by themselves.
        let follows_state = states.last().is_some_and(|&(last, _)| last > node.dominator);
        let reconverges = (node.predecessors.len() > 1 || is_exit) && follows_state;
        if bounds_loop || reconverges || stop(id).is_some() {
            states.push((id, (states.len() as u32) << 2 | stop(id).unwrap_or(Stop::None) as u32));
        }
    }
    states
}

fn flatten<'c>(
    job: &Job<'c, '_>,
    builder: &Builder<'c>,
    graph: &Graph<'c>,
    states: &[(BlockId, u32)],
    vote: Value<'c>,
) {
    let (function, int) = (graph.function(), job.context.int(32));
    let number = |value: u32| int.const_int(value.into());
    let new_block = |name| job.context.append_block(function, name);
    let equal = |left, right| builder.icmp(IntPredicate::EQ, left, right);
    builder.at_start(function);
    let (own, won) = (builder.alloca(int), builder.alloca(int));
    builder.store(number(Stop::None as u32), won);
    let [round, dispatch, stopped, waits, resume, run, exit] =
        ["round", "dispatch", "stopped", "waits", "resume", "run", "exit"].map(new_block);

    // The blocks that run within the machine, and not ahead of it.
    let mut is_inside = SecondaryMap::new();
    states.iter().for_each(|&(id, _)| is_inside[id] = true);
    for id in graph.ids() {
        is_inside[id] |= graph.forward_predecessors(id).any(|from| is_inside[from]);
    }
    let enter = |state: u32, from: BlockId| {
        let block = new_block("");
        builder.at_end(block);
        builder.store(number(state), own);
        builder.jump(if is_inside[from] { dispatch } else { round });
        block
    };
    for &(id, state) in states {
        for &from in &graph[id].predecessors {
            let branch = graph[from].block.terminator().expect("the function is complete");
            branch.replace_successor(graph[id].block, enter(state, from));
        }
    }
    let returns = graph.instructions().filter(|(_, it)| it.opcode() == Some(Opcode::Return));
    for (id, instruction) in returns.collect::<Vec<_>>() {
        instruction.erase();
        let returned = enter((states.len() as u32) << 2 | Stop::Return as u32, id);
        builder.at_end(graph[id].block);
        builder.jump(returned);
    }

    // Every way in leads through this barrier, so only one region has a copy of the machine. It also keeps a
    // vote from starting before all have read the last one.
    builder.at_end(round);
    barrier(job, builder);
    builder.jump(dispatch);

    builder.at_end(dispatch);
    let state = builder.load(int, own);
    let combine = Primitive::Combine(Combiner::UnsignedMin, Span::All);
    let least = job.primitives.call(builder, combine, int, &[state]);
    let stop = builder.and(least, number(3));
    let may_go =
        builder.or(equal(stop, number(Stop::None as u32)), equal(stop, builder.load(int, won)));
    builder.branch(may_go, resume, stopped);

    builder.at_end(stopped);
    let winner = least_in_group(job, builder, stop, vote);
    builder.branch(equal(winner, number(Stop::Return as u32)), exit, waits);
    builder.at_end(waits);
    builder.store(winner, won);
    builder.jump(round);

    builder.at_end(resume);
    builder.store(number(Stop::None as u32), won);
    // After a test for equality, `gvn` would switch on the lane's state, which is not uniform.
    builder.branch(builder.icmp(IntPredicate::ULE, state, least), run, dispatch);
    builder.at_end(run);
    let cases: Vec<_> =
        states.iter().map(|&(id, state)| (number(state), graph[id].block)).collect();
    builder.switch(least, dispatch, &cases);
    builder.at_end(exit);
    builder.ret(None);
}

fn least_in_group<'c>(
    job: &Job<'c, '_>,
    builder: &Builder<'c>,
    value: Value<'c>,
    cell: Value<'c>,
) -> Value<'c> {
    builder.store(job.context.i32(Stop::None as i32), cell);
    barrier(job, builder);
    let update =
        builder.atomic_update(AtomicRMWBinOp::UMin, cell, value, AtomicOrdering::Monotonic);
    update.set_single_thread();
    barrier(job, builder);
    builder.load(value.ty(), cell)
}

fn barrier<'c>(job: &Job<'c, '_>, builder: &Builder<'c>) {
    job.primitives.call(builder, Primitive::Barrier, job.context.void(), &[]);
}
