//! Loops in which each work-item walks along its own row of memory.
//!
//! Across lanes such an access is a gather. Once the loop is unrolled, its rounds form an interleave
//! group, which is a load of each lane's row and a transposition. Where it cannot be unrolled for all
//! lanes at once, scalar code with LLVM's own vectoriser on that loop may be better.

use super::{BlockId, Divergence, Graph, InterleaveGroup};
use crate::llvm::{Block, Effect, Linear, Opcode, Value, gep_terms};
use crate::lower::Job;
use crate::primitive::Primitive;

const LARGEST_BODY: usize = 48;

/// An innermost loop of one block with such an access.
pub struct RowWalk {
    pub header: BlockId,
    /// The size of the widest element that it walks over.
    pub element_bytes: u64,
    /// LLVM's loop vectoriser can take it: each address is invariant or moves by one element in each
    /// round, and no phi is a float, since a reduction of floats may not be reordered.
    pub is_vectorizable: bool,
}

pub fn row_walks<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Vec<RowWalk> {
    let is_short = |&(header, latch): &(BlockId, BlockId)| {
        header == latch && graph[header].block.instructions().nth(LARGEST_BODY).is_none()
    };
    graph
        .loops()
        .filter(is_short)
        .filter_map(|(header, _)| row_walk(job, graph, shapes, header))
        .collect()
}

fn row_walk<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
    header: BlockId,
) -> Option<RowWalk> {
    let block = graph[header].block;
    let (mut widest, mut is_vectorizable) = (None, true);
    for instruction in block.instructions() {
        let carries_float = instruction.is_phi() && instruction.ty().is_float();
        is_vectorizable &= !carries_float
            && matches!(instruction.effect(), Effect::Pure | Effect::Load | Effect::Store);
        let Some((operand, ty)) = instruction.accessed() else { continue };
        let (pointer, size) = (instruction.operand(operand), job.module.layout().size(ty));
        let step = step_per_round(job, block, pointer);
        let walks = step == Some(size as i64);
        is_vectorizable &= walks || step == Some(0);
        let stride = shapes.shape(pointer).expected();
        if walks && stride.is_some_and(|it| it.unsigned_abs() > InterleaveGroup::MOST_FIELDS * size)
        {
            widest = widest.max(Some(size));
        }
    }
    Some(RowWalk { header, element_bytes: widest?, is_vectorizable })
}

/// The bytes by which a pointer moves in each round of a loop of one block.
pub(super) fn step_per_round<'c>(
    job: &Job<'c, '_>,
    block: Block<'c>,
    mut pointer: Value<'c>,
) -> Option<i64> {
    let is_inside = |value: Value<'c>| value.opcode().is_some() && value.block() == block;
    let mut offset = Linear::default();
    while let Some(base) = pointer.gep_base().filter(|_| is_inside(pointer)) {
        for (index, size) in gep_terms(pointer, job.module.layout()).terms {
            offset.add_low_word(index, size);
        }
        pointer = base;
    }
    let mut step = 0i64;
    if job.primitives.of(pointer) == Some(Primitive::Address) {
        offset.add_low_word(pointer.operand(1), 1);
        pointer = pointer.operand(0);
    }
    for (term, factor) in offset.terms.into_iter().chain([(pointer, 1)]) {
        if is_inside(term) {
            step = step.wrapping_add(induction_step(job, term)?.wrapping_mul(factor));
        }
    }
    Some(step)
}

/// The constant by which a phi of such a loop moves in each round.
fn induction_step<'c>(job: &Job<'c, '_>, phi: Value<'c>) -> Option<i64> {
    if !phi.is_phi() {
        return None;
    }
    let (next, _) = phi.incoming().find(|&(_, from)| from == phi.block())?;
    let step = match next.opcode()? {
        Opcode::Add => next.operand(1).as_signed()?,
        Opcode::GetElementPtr => {
            Some(gep_terms(next, job.module.layout())).filter(|it| it.terms.is_empty())?.constant
        }
        _ => return None,
    };
    (next.operand(0) == phi).then_some(step)
}

#[cfg(test)]
mod tests {
    use super::row_walks;
    use crate::lower::analysis::testing::{analyse, counted_loop};

    #[test]
    fn only_a_step_of_one_element_along_a_long_row_is_a_walk() {
        for (row, element, walks) in [(1000, "i16", 1), (2, "i16", 0), (1000, "i64", 0)] {
            let body = format!(
                "%row = getelementptr [{row} x i16], ptr %a, i32 %x
    %p = getelementptr {element}, ptr %row, i32 %i
    %loaded = load i16, ptr %p"
            );
            analyse(&counted_loop("0", "%n", &body), |it| {
                let found = row_walks(it.job, &it.graph, &it.shapes);
                assert_eq!(found.len(), walks, "{row} {element}");
                assert!(found.iter().all(|walk| walk.element_bytes == 2 && walk.is_vectorizable));
            });
        }
    }
}
