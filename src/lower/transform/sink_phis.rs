//! Removes the phis that choose between two ways of writing one value.
//!
//! A producer's optimiser computes an index in each arm of a branch and joins the copies. Where lanes
//! take both arms, such a phi would count as varying, and turn loads at that index into gathers.

use crate::Result;
use crate::llvm::{Builder, Opcode, Value};
use crate::lower::analysis::{Graph, is_cheap_and_safe, is_same_operation};
use crate::lower::{Job, Rule};

/// How many instructions deep two copies are compared.
const DEPTH: u32 = 4;

/// Leaves the function in need of being normalised.
pub fn sink_phis<'c>(job: &Job<'c, '_>, function: Value<'c>) -> Result<()> {
    if !job.uses(Rule::SinkPhis) {
        return Ok(());
    }
    let (graph, builder) = (Graph::new(function), job.builder());
    for (_, node) in graph.nodes().filter(|(_, it)| it.latch.is_none() && it.predecessors.len() > 1)
    {
        for phi in node.block.phis().collect::<Vec<_>>() {
            let copies: Vec<_> = phi.operands().collect();
            if are_copies(&copies, DEPTH) {
                let first = node.block.instructions().find(|it| !it.is_phi());
                builder.before(first.expect("a block ends in a terminator"));
                phi.replace_by(one_copy(&builder, &copies));
            }
        }
    }
    Ok(())
}

fn are_identical(values: &[Value<'_>]) -> bool {
    values.iter().all(|&it| it == values[0])
}

fn operands_at<'c>(instructions: &[Value<'c>], index: u32) -> Vec<Value<'c>> {
    instructions.iter().map(|it| it.operand(index)).collect()
}

/// Whether values are the same cheap expression of the same leaves.
fn are_copies(values: &[Value<'_>], depth: u32) -> bool {
    let first = values[0];
    if are_identical(values) {
        return true;
    }
    // The attributes of a call may hold in its own arm alone.
    let can_sink = is_cheap_and_safe(first) && first.opcode() != Some(Opcode::Call);
    depth > 0
        && can_sink
        && values.iter().all(|&other| is_same_operation(first, other))
        && (0..first.operand_count())
            .all(|index| are_copies(&operands_at(values, index), depth - 1))
}

/// What all the copies use is defined before each of them, and so before the phi.
fn one_copy<'c>(builder: &Builder<'c>, copies: &[Value<'c>]) -> Value<'c> {
    if are_identical(copies) {
        return copies[0];
    }
    let operands =
        (0..copies[0].operand_count()).map(|index| one_copy(builder, &operands_at(copies, index)));
    builder.without_flags(copies[0], &operands.collect::<Vec<_>>())
}
