//! Unrolls the loops that keep a small private array out of registers.

use crate::llvm::{Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{Graph, Linear, gep_terms};

/// A loop whose counter indexes an array runs no more often than the array has elements.
const LARGEST_ARRAY: u64 = 512;
const LARGEST_BODY: usize = 160;

/// Asks LLVM to unroll fully each short loop whose counter indexes a small private array.
pub(super) fn ask_for_registers<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let graph = Graph::new(function);
    let mut indexes_array = vec![false; graph.end()];
    for (_, gep) in graph.instructions().filter(|&(_, it)| steps_through_small_array(job, it)) {
        let mut sum = Linear::default();
        gep_terms(gep, job.module.layout())
            .terms
            .iter()
            .for_each(|term| sum.add_low_word(term.0, 1));
        let counters = sum.terms.iter().filter(|term| is_counter(term.0));
        counters
            .filter_map(|term| graph.id(term.0.block()))
            .for_each(|id| indexes_array[id] = true);
    }

    let full = job.context.node(&[job.context.text("llvm.loop.unroll.full")]);
    for (header, node) in graph.nodes.iter().enumerate().filter(|&(id, _)| indexes_array[id]) {
        let Some(latch) = node.latch else { continue };
        let mut body = graph.nodes[header..=latch].iter().flat_map(|it| it.block.instructions());
        if let (None, Some(branch)) =
            (body.nth(LARGEST_BODY), graph.nodes[latch].block.terminator())
        {
            job.context.attach(branch, "llvm.loop", job.context.self_referring_node(&[full]));
        }
    }
}

fn steps_through_small_array<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
    let base = |it: &Value<'c>| it.gep_base();
    std::iter::successors(base(&instruction), base).take(4).any(|root| {
        root.opcode() == Some(Opcode::Alloca)
            && job.module.layout().size(root.allocated_type()) <= LARGEST_ARRAY
    })
}

/// A phi that moves by a constant in every round, so that unrolling makes it one.
fn is_counter<'c>(value: Value<'c>) -> bool {
    let steps = |next: Value<'c>| {
        next.opcode() == Some(Opcode::Add)
            && next.operand(0) == value
            && next.operand(1).is_constant()
    };
    value.is_phi() && value.operands().any(steps)
}
