//! Loops in which each work-item walks along its own row of memory.
//!
//! Across lanes such an access is a gather. Unrolled, its rounds form a bundle, which is a load of
//! each lane's row and a transposition. Where a loop cannot be unrolled for all lanes at once, scalar
//! code with LLVM's own vectoriser on that loop may be better.

use super::latency::innermost_loops;
use crate::llvm::{LoopHints, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{
    BlockId, Divergence, Effect, Graph, Linear, accessed, effect, gep_terms,
};

const LARGEST_BODY: usize = 48;
const MOST_ROUNDS: u64 = 16;

/// An innermost loop of one block with such an access.
pub(super) struct Walk {
    pub header: BlockId,
    /// The size of the widest element that it walks over.
    pub element_bytes: u64,
    /// Every access walks or stands still, and no float is carried round.
    pub is_plain: bool,
}

pub(super) fn walks<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Vec<Walk> {
    let of_loop = |header: BlockId| {
        let block = graph.nodes[header].block;
        if graph.nodes[header].latch != Some(header)
            || block.instructions().nth(LARGEST_BODY).is_some()
        {
            return None;
        }
        let (mut widest, mut is_plain) = (None, true);
        for instruction in block.instructions() {
            let carries_float = instruction.is_phi() && instruction.ty().is_float();
            is_plain &= !carries_float
                && matches!(effect(instruction), Effect::Pure | Effect::Load | Effect::Store);
            let Some((operand, ty)) = accessed(instruction) else { continue };
            let (pointer, size) = (instruction.operand(operand), job.module.layout().size(ty));
            let step = step_per_round(job, pointer, instruction);
            let lanes_are_far = shapes
                .shape(pointer)
                .expected()
                .is_some_and(|it| it.unsigned_abs() > MOST_ROUNDS * size);
            is_plain &= step == Some(0) || step == Some(size as i64);
            widest = widest.max((lanes_are_far && step == Some(size as i64)).then_some(size));
        }
        Some(Walk { header, element_bytes: widest?, is_plain })
    };
    innermost_loops(graph).filter_map(of_loop).collect()
}

/// Asks LLVM to unroll the walks that all lanes make together, and says whether there are any.
pub(super) fn ask_to_unroll<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> bool {
    let mut walks = walks(job, graph, shapes);
    walks.retain(|walk| !shapes.flow.divergent_loops[walk.header]);
    for walk in &walks {
        let rounds = (u64::from(job.cpu.vector_bits / 8) / walk.element_bytes).min(MOST_ROUNDS);
        let mut hints = LoopHints::new(job.context);
        hints.add("llvm.loop.unroll.count", &[job.context.i32(rounds as i32)]);
        hints.attach(graph.nodes[walk.header].block.terminator().as_slice());
    }
    !walks.is_empty()
}

/// The bytes by which a pointer moves in each round of the one-block loop that holds `access`.
fn step_per_round<'c>(job: &Job<'c, '_>, mut pointer: Value<'c>, access: Value<'c>) -> Option<i64> {
    let is_inside = |value: Value<'c>| value.opcode().is_some() && value.block() == access.block();
    let mut sum = Linear::default();
    while is_inside(pointer) && pointer.opcode() == Some(Opcode::GetElementPtr) {
        gep_terms(pointer, job.module.layout())
            .terms
            .iter()
            .for_each(|&(index, size)| sum.add_low_word(index, size));
        pointer = pointer.operand(0);
    }
    let of_phi = |phi: Value<'c>| {
        let incoming = phi.is_phi().then(|| phi.incoming())?;
        let next = incoming.into_iter().find(|edge| edge.1 == access.block())?.0;
        let step = match next.opcode()? {
            Opcode::Add => next.operand(1).as_signed(),
            Opcode::GetElementPtr => Some(gep_terms(next, job.module.layout()))
                .filter(|it| it.terms.is_empty())
                .map(|it| it.constant),
            _ => None,
        };
        step.filter(|_| next.operand(0) == phi)
    };
    let mut moving = sum.terms.into_iter().chain([(pointer, 1)]).filter(|term| is_inside(term.0));
    moving.try_fold(0i64, |all, (phi, factor)| {
        Some(all.wrapping_add(of_phi(phi)?.wrapping_mul(factor)))
    })
}
