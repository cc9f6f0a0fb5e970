//! The guards and clamps that go the same way for all work-items but those at an edge.
//!
//! In the *interior* of the grid `i < n` holds, and `max(x - 1, 0)` is `x - 1`. A version of a region for
//! the gangs that lie there needs no masks for the guards, and its clamped indices are affine.

use rustc_hash::FxHashSet;

use super::main_path::main_path;
use super::{Divergence, Graph, rematerialization};
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::lower::Job;

const MOST_GUARDS: usize = 32;
/// The most instructions that testing one guard ahead of its region may take.
const LONGEST_TEST: usize = 16;
/// In the interior, an id is assumed to be above a constant up to this: `x > 0` holds and `x < 2` fails.
/// It is below any other bound, as in `x < n`, unless most of the region's accesses need it to be above.
const NEAR_START: i64 = 16;

/// A comparison or a clamp of a value that follows an id, against a uniform bound.
#[derive(Clone)]
pub struct Guard<'c> {
    pub instruction: Value<'c>,
    /// How its two operands compare in the interior.
    pub predicate: IntPredicate,
    /// Its result in the interior.
    pub result: Value<'c>,
    /// The instructions that compute its operands from the region's parameters.
    pub operand_steps: Vec<Value<'c>>,
}

/// `shapes` are those of the gang that would run the interior.
pub fn find_guards<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Vec<Guard<'c>> {
    // The values that are affine in the interior, though not elsewhere.
    let mut affine_inside = FxHashSet::default();
    let (mut guards, main_path) = (Vec::new(), main_path(graph));
    for (_, instruction) in graph.instructions() {
        let is_uniform = |index| shapes.shape(instruction.operand(index)).is_uniform();
        let follows_id = |index| {
            let operand = instruction.operand(index);
            !shapes.is_varying(operand) && !is_uniform(index) || affine_inside.contains(&operand)
        };
        let moving_side = || (0..2).find(|&index| follows_id(index) && is_uniform(1 - index));
        let (assumed, stays_affine) = match instruction.opcode() {
            Some(Opcode::ICmp) => {
                let needed = main_path.get(&instruction).copied();
                (moving_side().map(|side| assume_comparison(job, instruction, side, needed)), false)
            }
            Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc) => (None, follows_id(0)),
            Some(Opcode::Add | Opcode::Sub) => (None, moving_side().is_some()),
            _ if instruction.is_clamp() => {
                (moving_side().map(|side| assume_clamp(instruction, side)), false)
            }
            _ => continue,
        };
        if stays_affine {
            affine_inside.insert(instruction);
        }
        if let Some((predicate, result)) = assumed
            && guards.len() < MOST_GUARDS
            && let Some(mut operand_steps) = rematerialization(instruction, LONGEST_TEST)
        {
            operand_steps.pop();
            affine_inside.extend(instruction.is_clamp().then_some(instruction));
            guards.push(Guard { instruction, predicate, result, operand_steps });
        }
    }
    guards
}

/// The predicate that holds between the operands in the interior, and the comparison's result there. `side` is
/// the operand that is affine in an id, and `needed` the result that leads to most of the accesses.
fn assume_comparison<'c>(
    job: &Job<'c, '_>,
    comparison: Value<'c>,
    side: u32,
    needed: Option<bool>,
) -> (IntPredicate, Value<'c>) {
    use IntPredicate::*;
    let predicate = comparison.int_predicate();
    let holds_above = matches!(predicate, SGT | SGE | UGT | UGE) == (side == 0);
    let id_is_above = needed == Some(holds_above)
        || comparison.operand(1 - side).as_signed().is_some_and(|it| it <= NEAR_START);
    let left_is_above = id_is_above == (side == 0);
    let (holds, opposite) = match predicate {
        EQ => (false, NE),
        NE => (true, EQ),
        SGT => (left_is_above, SLE),
        SGE => (left_is_above, SLT),
        UGT => (left_is_above, ULE),
        UGE => (left_is_above, ULT),
        SLT => (!left_is_above, SGE),
        SLE => (!left_is_above, SGT),
        ULT => (!left_is_above, UGE),
        ULE => (!left_is_above, UGT),
    };
    (if holds { predicate } else { opposite }, job.context.bool(holds))
}

fn assume_clamp(clamp: Value<'_>, side: u32) -> (IntPredicate, Value<'_>) {
    use IntPredicate::*;
    let picks = match clamp.called_intrinsic() {
        Some("llvm.smin") => [SLE, SGE],
        Some("llvm.smax") => [SGE, SLE],
        Some("llvm.umin") => [ULE, UGE],
        _ => [UGE, ULE],
    };
    (picks[side as usize], clamp.operand(side))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::{analyse, names};

    #[test]
    fn the_interior_is_above_small_constants_and_below_other_bounds() {
        let body = "%before = add i32 %x, -1
    %clamped = call i32 @llvm.smax.i32(i32 %before, i32 0)
    %past = icmp sge i32 %clamped, %n
    %loaded = load i32, ptr %a
    %unknown = icmp slt i32 %x, %loaded
    ret void";
        analyse(body, |it| {
            let guards = find_guards(it.job, &it.graph, &it.shapes);
            assert_eq!(names(guards.iter().map(|guard| guard.instruction)), ["clamped", "past"]);
            assert_eq!(
                (guards[0].predicate, guards[0].result),
                (IntPredicate::SGE, it.value("before"))
            );
            assert_eq!(
                (guards[1].predicate, guards[1].result.as_unsigned()),
                (IntPredicate::SLT, Some(0))
            );
        });
    }
}
