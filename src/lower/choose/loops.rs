//! The loops of a full version that are worth unrolling, or splitting.

use crate::lower::analysis::{BlockId, Divergence, Graph, InterleaveGroup, row_walks};
use crate::lower::choices::{Gang, InputShapes, LoopRewrites};
use crate::lower::{Job, Rule};
use crate::primitive::Item;

/// The most instructions in a loop that is split, since splitting copies it.
const LARGEST_SPLIT: usize = 400;

pub fn loop_rewrites<'c>(
    job: &Job<'c, '_>,
    inputs: &InputShapes,
    item: &Item<'c>,
    gang: Gang,
) -> LoopRewrites<'c> {
    let graph = Graph::new(item.function);
    let (mut unrolled, mut split) = (Vec::new(), Vec::new());
    if job.lanes > 1 && graph.loops().next().is_some() {
        let shapes = Divergence::new(job, &graph, &inputs.in_gang(item, gang), gang.scope());
        if job.uses(Rule::UnrollRows) {
            unrolled = walks_to_unroll(job, &graph, &shapes);
        }
        if job.uses(Rule::SplitLoops) {
            split = loops_to_split(&graph, &shapes);
        }
    }
    LoopRewrites { graph, unrolled, split }
}

fn walks_to_unroll<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Vec<(BlockId, u64)> {
    let vector_bytes = u64::from(job.cpu.vector_bits / 8);
    let uniform = row_walks(job, graph, shapes)
        .into_iter()
        .filter(|it| !shapes.control.is_divergent_loop[it.header]);
    uniform
        .map(|walk| {
            (walk.header, (vector_bytes / walk.element_bytes).min(InterleaveGroup::MOST_FIELDS))
        })
        .collect()
}

/// The outermost loops that all lanes enter, and leave only at the latch and at about the same time.
fn loops_to_split<'c>(graph: &Graph<'c>, shapes: &Divergence<'c>) -> Vec<BlockId> {
    let (mut headers, mut end_of_last) = (Vec::new(), BlockId::ENTRY);
    for (header, latch) in graph.loops() {
        let is_worth_it = header >= end_of_last
            && shapes.control.is_divergent_loop[header]
            && shapes.control.has_all_lanes(graph[header].dominator)
            && graph.condition(latch).is_some_and(|it| shapes.shape(it).expected().is_some())
            && graph.loop_exits(header).count() == 1
            && graph.loop_instructions(header).nth(LARGEST_SPLIT).is_none();
        if is_worth_it {
            headers.push(header);
            end_of_last = latch.next();
        }
    }
    headers
}
