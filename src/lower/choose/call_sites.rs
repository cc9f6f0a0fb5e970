//! What all the calls of a callee have in common. It is widened once, for that.

use rustc_hash::FxHashMap;

use crate::llvm::Value;
use crate::lower::analysis::{Shape, callee};
use crate::lower::cost::{self, Widened};

#[derive(Default)]
pub(super) struct CallSites<'c>(FxHashMap<Value<'c>, CommonCall>);

#[derive(Clone)]
pub(super) struct CommonCall {
    /// The shape of each argument, across the lanes of one part.
    pub parameters: Vec<Shape>,
    pub has_all_lanes: bool,
    /// How often it is taken to run for each work-item.
    pub frequency: f64,
}

impl<'c> CallSites<'c> {
    /// Notes the calls in some code that runs this often.
    pub(super) fn add(&mut self, code: Widened<'_, 'c>, frequency: f64) {
        for (id, call) in code.graph.instructions() {
            let Some(callee) = callee(call) else { continue };
            let new = CommonCall {
                parameters: call.arguments().map(|it| in_one_part(code.shapes.shape(it))).collect(),
                has_all_lanes: code.has_all_lanes && code.shapes.control.has_all_lanes(id),
                frequency: frequency * cost::frequency(code.graph, id),
            };
            self.0.entry(callee).and_modify(|old| old.join(&new)).or_insert(new);
        }
    }

    /// For a callee whose callers have all been added. `None` if its calls have been folded away.
    pub(super) fn of(&self, callee: Value<'c>) -> Option<CommonCall> {
        self.0.get(&callee).cloned()
    }
}

impl CommonCall {
    fn join(&mut self, other: &Self) {
        for (own, &others) in self.parameters.iter_mut().zip(&other.parameters) {
            *own = own.join(others);
        }
        self.has_all_lanes &= other.has_all_lanes;
        self.frequency += other.frequency;
    }
}

fn in_one_part(shape: Shape) -> Shape {
    match shape.exact() {
        Some(stride) => Shape { steps: Some([0, 0]), ..Shape::per_part(stride) },
        None => Shape::likely(shape.expected()),
    }
}
