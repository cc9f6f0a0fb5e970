//! Adds a barrier after a long sequence of barriers under uniform conditions, to keep the regions small.
//!
//! A region holds all the code up to the next barrier that must be reached. After
//! `if (a) barrier(); if (b) barrier(); …` each region would hold a copy of the rest, which is quadratic
//! in the length of the sequence.

use crate::Result;
use crate::llvm::Value;
use crate::lower::analysis::{BlockId, Divergence, Graph, ShapeScope};
use crate::lower::{Job, Rule};
use crate::primitive::{Item, Primitive};

const LONGEST_SEQUENCE: usize = 12;

/// A new barrier goes only into a block that every work-item passes exactly once, where it is harmless.
pub fn join_barriers<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<()> {
    let is_barrier = |it: &Value<'c>| job.primitives.of(*it) == Some(Primitive::Barrier);
    let has_many = item.function.instructions().filter(is_barrier).nth(LONGEST_SEQUENCE).is_some();
    if !has_many || !job.uses(Rule::JoinBarriers) {
        return Ok(());
    }
    let (graph, builder) = (Graph::new(item.function), job.builder());
    let control =
        Divergence::new(job, &graph, &job.shapes_in_group(item), ShapeScope::Group).control;
    // The furthest block that an edge so far leads to, and the optional barriers since the last other one.
    let (mut furthest, mut row) = (BlockId::ENTRY, 0);
    for (id, node) in graph.nodes() {
        let barriers = node.block.instructions().filter(is_barrier).count();
        if barriers > 0 && !control.has_all_lanes(id) {
            // This barrier is divergent. The work-items that skip it count as returned, so no barrier may
            // be added after it.
            break;
        }
        if furthest > id || node.depth > 0 {
            row += barriers;
        } else if barriers > 0 {
            row = 0;
        } else if row > LONGEST_SEQUENCE {
            builder.before(node.block.terminator().expect("the function is complete"));
            job.primitives.call(&builder, Primitive::Barrier, job.context.void(), &[]);
            row = 0;
        }
        furthest = node.successors.iter().copied().fold(furthest, BlockId::max);
    }
    Ok(())
}
