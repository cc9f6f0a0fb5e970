//! Barriers of our own, where a row of optional ones ends.
//!
//! A region holds all that follows its barrier up to the next one that must be reached. So in a row
//! of barriers that can each be skipped, every region would hold a copy of the rest of the row.

use crate::llvm::Value;
use crate::lower::analysis::{Divergence, Extent, Graph, Node};
use crate::lower::primitive::Primitive;
use crate::lower::{Job, Scalar};

const LONGEST_ROW: usize = 12;

/// A barrier changes nothing at a block that every work-item passes exactly once.
pub(super) fn end_long_rows<'c>(job: &Job<'c, '_>, item: &Scalar<'c>) {
    let is_barrier = |it: &Value<'c>| job.primitives.of(*it) == Some(Primitive::Barrier);
    if item.function.instructions().filter(is_barrier).nth(LONGEST_ROW).is_none() {
        return;
    }
    let (graph, builder) = (Graph::new(item.function), job.builder());
    let flow = Divergence::new(job, &graph, &job.shapes_in_group(item), Extent::Group).flow;
    let (mut furthest, mut row) = (0, 0);
    for (id, Node { block, successors, depth, .. }) in graph.nodes.iter().enumerate() {
        match block.instructions().filter(is_barrier).count() {
            // Work-items that miss a barrier count as returned, so they must meet no later one.
            1.. if flow.steps[id].mask != 0 => return,
            barriers if furthest > id || *depth > 0 => row += barriers,
            0 if row <= LONGEST_ROW => {}
            0 => {
                builder.before(block.terminator().expect("the function is complete"));
                job.primitives.call(&builder, Primitive::Barrier, job.context.void(), &[]);
                row = 0;
            }
            _ => row = 0,
        }
        furthest = successors.iter().copied().fold(furthest, usize::max);
    }
}
