//! Removes the phis that choose between two ways of writing one value.
//!
//! A producer's optimiser computes an index in each arm of a branch and joins the copies. Where lanes
//! take both arms, such a phi would count as varying, and turn loads at that index into gathers.

use super::copy::is_cheap_and_safe;
use crate::llvm::{Builder, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::Graph;

/// How many instructions deep two copies are compared.
const DEPTH: u32 = 4;

/// Leaves the function in need of being normalised.
pub(super) fn merge<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let (graph, builder) = (Graph::new(function), job.builder());
    for node in graph.nodes.iter().filter(|it| it.latch.is_none() && it.predecessors.len() > 1) {
        for phi in node.block.phis().collect::<Vec<_>>() {
            let copies: Vec<_> = phi.operands().collect();
            if are_twins(&copies, DEPTH) {
                let first = node.block.instructions().find(|it| !it.is_phi());
                builder.before(first.expect("a block ends in a terminator"));
                phi.replace_by(one_copy(&builder, &copies));
            }
        }
    }
}

fn are_one(values: &[Value<'_>]) -> bool {
    values.iter().all(|&it| it == values[0])
}

fn operands_at<'c>(instructions: &[Value<'c>], index: u32) -> Vec<Value<'c>> {
    instructions.iter().map(|it| it.operand(index)).collect()
}

fn are_twins(values: &[Value<'_>], depth: u32) -> bool {
    let first = values[0];
    let is_alike = |&other: &Value<'_>| {
        (other.opcode(), other.ty()) == (first.opcode(), first.ty())
            && other.operand_count() == first.operand_count()
            && match first.opcode() {
                Some(Opcode::ICmp) => other.int_predicate() == first.int_predicate(),
                Some(Opcode::GetElementPtr) => other.source_type() == first.source_type(),
                Some(Opcode::Or) => other.is_disjoint() == first.is_disjoint(),
                // The attributes of a call may hold in its own arm alone.
                opcode => opcode != Some(Opcode::Call),
            }
    };
    are_one(values)
        || depth > 0
            && is_cheap_and_safe(first)
            && values.iter().all(is_alike)
            && (0..first.operand_count()).all(|at| are_twins(&operands_at(values, at), depth - 1))
}

/// What all the twins use is defined before each of them, and so before the phi.
fn one_copy<'c>(builder: &Builder<'c>, twins: &[Value<'c>]) -> Value<'c> {
    if are_one(twins) {
        return twins[0];
    }
    let operand = |at| one_copy(builder, &operands_at(twins, at));
    builder.without_flags(twins[0], &(0..twins[0].operand_count()).map(operand).collect::<Vec<_>>())
}
