//! A copy of a region for the gangs that touch no edge.
//!
//! Guards such as `i < n` and clamps such as `max(x - 1, 0)` go the same way for all work-items but
//! those at an edge. One test before the region tells whether a whole gang is in the *interior*, where
//! the guards need no masks and the clamped indices are affine.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, recipe};
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::lower::analysis::{Divergence, Graph, intrinsic, is_clamp, main_path};
use crate::lower::primitive::{Input, Primitive};
use crate::lower::{Job, Scalar};

const MOST_GUARDS: usize = 32;
const LONGEST_RECIPE: usize = 16;
/// An id is taken to be above a constant up to this, or any bound that most of the work needs it to
/// be above, and below all others.
const NEAR_START: i64 = 16;

pub(in crate::lower) struct Interior<'c> {
    pub region: Scalar<'c>,
    /// Returns whether the gang is in the interior. It has the region's parameters.
    pub test: Scalar<'c>,
    pub guards: usize,
}

/// An instruction, and the comparison of its two operands that holds in the interior.
struct Guard<'c> {
    instruction: Value<'c>,
    predicate: IntPredicate,
    /// Its result in the interior.
    result: Value<'c>,
    recipe: Vec<Value<'c>>,
}

pub(in crate::lower) struct Guards<'c>(Vec<Guard<'c>>);

impl<'c> Guards<'c> {
    /// `shapes` are those of the gang that will run the interior.
    pub fn find(
        job: &Job<'c, '_>,
        region: &Scalar<'c>,
        graph: &Graph<'c>,
        shapes: &Divergence<'c>,
    ) -> Self {
        let mut guards = find_guards(job, graph, shapes);
        let has_loop = graph.nodes.iter().any(|node| node.latch.is_some());
        guards.retain(|guard| !singles_out(guard, region, has_loop));
        Self(guards)
    }

    /// Whether any is a clamp, by itself or through a `select` of integers, and no mere branch.
    pub fn straighten_values(&self) -> bool {
        let picks_index = |it: Value<'c>| {
            it.opcode() == Some(Opcode::Select) && it.ty().bits() != Some(1) && !it.ty().is_float()
        };
        self.0
            .iter()
            .any(|guard| is_clamp(guard.instruction) || guard.instruction.users().any(picks_index))
    }

    /// `None` if there is no guard.
    pub fn interior(
        &self,
        job: &Job<'c, '_>,
        region: &Scalar<'c>,
        graph: &Graph<'c>,
        distinct: bool,
    ) -> Option<Interior<'c>> {
        if self.0.is_empty() {
            return None;
        }
        let (copy, mut copier) = start_copy(job, region, job.context.void());
        let results: FxHashMap<_, _> =
            self.0.iter().map(|it| (it.instruction, it.result)).collect();
        let blocks: Vec<_> = graph.nodes.iter().map(|node| node.block).collect();
        copier.blocks(&blocks, |copier, instruction| {
            if let Some(&result) = results.get(&instruction) {
                copier.values.insert(instruction, copier.value(result));
            }
        });
        if distinct {
            job.declare_distinct(&copy);
        }
        Some(Interior { region: copy, test: self.test(job, region), guards: self.0.len() })
    }

    fn test(&self, job: &Job<'c, '_>, region: &Scalar<'c>) -> Scalar<'c> {
        let (test, mut copier) = start_copy(job, region, job.context.int(1));
        let mut inside = job.context.bool(true);
        for guard in &self.0 {
            for &step in &guard.recipe {
                if !copier.values.contains_key(&step) {
                    // Here it runs for work-items that would not have reached it.
                    let operands: Vec<_> = step.operands().map(|it| copier.value(it)).collect();
                    copier.values.insert(step, copier.builder.without_flags(step, &operands));
                }
            }
            let [left, right] = [0, 1].map(|index| copier.value(guard.instruction.operand(index)));
            let holds = copier.builder.icmp(guard.predicate, left, right);
            let holds = job.primitives.call(&copier.builder, Primitive::All, holds.ty(), &[holds]);
            inside = copier.builder.and(inside, holds);
            // Where this guard fails, the later ones do not matter.
            copier.values.insert(guard.instruction, copier.value(guard.result));
        }
        copier.builder.ret(Some(inside));
        test
    }
}

/// Whether a guard such as `local_id == 0` picks a few work-items of every group. A gang that holds one
/// would run all of the region as an edge, loops included.
fn singles_out<'c>(guard: &Guard<'c>, region: &Scalar<'c>, has_loop: bool) -> bool {
    let steps = || guard.recipe.iter().chain([&guard.instruction]);
    let reads = |is: fn(Input) -> bool| {
        region.parameters().any(|(input, value)| {
            is(input) && steps().any(|it| it.operands().any(|it| it == value))
        })
    };
    let is_local =
        !reads(|it| matches!(it, Input::GlobalId(_) | Input::GroupId(_) | Input::Carried(_)));
    let is_bound = matches!(guard.predicate, IntPredicate::ULT | IntPredicate::SLT);
    reads(|it| it == Input::Lane) || has_loop && is_local && !is_bound
}

fn start_copy<'c>(
    job: &Job<'c, '_>,
    region: &Scalar<'c>,
    result: crate::llvm::Type<'c>,
) -> (Scalar<'c>, Copier<'c>) {
    let copy = job.declare(result, &region.signature());
    let mut copier = Copier::new(job.builder(), copy.function);
    copier.values.extend(region.function.parameters().zip(copy.function.parameters()));
    (copy, copier)
}

fn find_guards<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> Vec<Guard<'c>> {
    // The values that are affine in the interior, though not elsewhere.
    let mut straightened = FxHashSet::default();
    let (mut guards, main_path) = (Vec::new(), main_path(graph));
    for (_, instruction) in graph.instructions() {
        let is_uniform = |index| shapes.shape(instruction.operand(index)).is_uniform();
        let follows_id = |index| {
            let shape = shapes.shape(instruction.operand(index));
            shape.exact().is_some() && !shape.is_uniform()
                || straightened.contains(&instruction.operand(index))
        };
        let moving = || (0..2).find(|&index| follows_id(index) && is_uniform(1 - index));
        let assumed = match instruction.opcode() {
            Some(Opcode::ICmp) => moving().map(|side| {
                assume_comparison(job, instruction, side, main_path.get(&instruction).copied())
            }),
            _ if is_clamp(instruction) => moving().map(|side| assume_clamp(instruction, side)),
            Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc) if follows_id(0) => {
                straightened.insert(instruction);
                None
            }
            Some(Opcode::Add | Opcode::Sub) if moving().is_some() => {
                straightened.insert(instruction);
                None
            }
            _ => None,
        };
        let Some((predicate, result)) = assumed.filter(|_| guards.len() < MOST_GUARDS) else {
            continue;
        };
        if let Some(mut recipe) = recipe(instruction, LONGEST_RECIPE) {
            recipe.pop();
            straightened.extend(is_clamp(instruction).then_some(instruction));
            guards.push(Guard { instruction, predicate, result, recipe });
        }
    }
    guards
}

/// `side` is the operand that follows an id, and `needed` the result that lets most of the work run.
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
    let picks = match intrinsic(clamp) {
        Some("llvm.smin") => [SLE, SGE],
        Some("llvm.smax") => [SGE, SLE],
        Some("llvm.umin") => [ULE, UGE],
        _ => [UGE, ULE],
    };
    (picks[side as usize], clamp.operand(side))
}
