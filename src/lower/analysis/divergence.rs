//! Divergence analysis: the shape of every value and the flow of control, which depend on each other.
//!
//! It is optimistic: all values and branches start as uniform, and are weakened until nothing changes.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::shape_rules::ShapeRules;
use super::{BlockId, Graph, Linearization, Shape};
use crate::llvm::Value;
use crate::lower::Job;

/// The set of work-items across which a shape describes a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShapeScope {
    /// One sub-group, as the lanes of one part.
    Part,
    /// Several parts at once.
    Parts,
    /// All the work-items of a group. Unlike those of a gang, they do not run in lockstep.
    Group,
}

pub struct Divergence<'c> {
    shapes: FxHashMap<Value<'c>, Shape>,
    pub control: Linearization,
}

impl<'c> Divergence<'c> {
    /// Analyses a function in loop-closed form, given the shapes of its parameters.
    pub fn new(
        job: &Job<'c, '_>,
        graph: &Graph<'c>,
        parameters: &[Shape],
        scope: ShapeScope,
    ) -> Self {
        let shapes = graph.function().parameters().zip(parameters.iter().copied()).collect();
        let mut this = Self { shapes, control: Linearization::new(graph, &SecondaryMap::new()) };
        if job.lanes > 1 || scope != ShapeScope::Part {
            this.solve(job, graph, scope);
        }
        this
    }

    fn solve(&mut self, job: &Job<'c, '_>, graph: &Graph<'c>, scope: ShapeScope) {
        let values: Vec<_> = graph.instructions().filter(|(_, it)| !it.ty().is_void()).collect();
        for &(id, value) in &values {
            self.update(job, graph, scope, id, value);
        }
        // From here on only what a change can reach is looked at again, earliest first.
        let positions: FxHashMap<_, usize> = values.iter().map(|&(_, it)| it).zip(0..).collect();
        let phis = |id: BlockId| graph[id].block.phis().map(|phi| positions[&phi]);
        let mut pending: BTreeSet<_> = graph.loops().flat_map(|(header, _)| phis(header)).collect();
        let mut is_divergent = SecondaryMap::<_, bool>::new();
        loop {
            while let Some(position) = pending.pop_first() {
                let (id, value) = values[position];
                if self.update(job, graph, scope, id, value) {
                    pending.extend(value.users().filter_map(|user| positions.get(&user)));
                }
            }
            let mut has_more = false;
            for id in graph.ids() {
                if !is_divergent[id]
                    && graph.condition(id).is_some_and(|it| !self.shape(it).is_uniform())
                {
                    (is_divergent[id], has_more) = (true, true);
                }
            }
            if !has_more {
                return;
            }
            let old =
                std::mem::replace(&mut self.control, Linearization::new(graph, &is_divergent));
            let has_changed =
                |&id: &BlockId| old.blocks[id].is_join != self.control.blocks[id].is_join;
            pending.extend(graph.ids().filter(has_changed).flat_map(phis));
        }
    }

    /// Works out the shape of a value afresh, and says whether it changed.
    fn update(
        &mut self,
        job: &Job<'c, '_>,
        graph: &Graph<'c>,
        scope: ShapeScope,
        id: BlockId,
        value: Value<'c>,
    ) -> bool {
        let mut shape = if value.is_phi() {
            self.of_phi(graph, id, value)
        } else {
            ShapeRules { job, known: self, scope }.shape(value)
        };
        if scope == ShapeScope::Part {
            // A gang of one part has no other part, so the steps between parts count as zero.
            shape.steps = shape.exact().map(|_| [0, 0]);
        }
        self.shapes.insert(value, shape) != Some(shape)
    }

    fn of_phi(&self, graph: &Graph<'c>, id: BlockId, phi: Value<'c>) -> Shape {
        let old = self.shapes.get(&phi).copied();
        // At the first visit, the values on a loop's back edge have no shape yet, so they are left out.
        let is_known = |&(value, from): &(Value<'c>, _)| {
            graph.id(from).is_some_and(|from| from < id || old.is_some()) && !value.is_undefined()
        };
        let incoming = phi.incoming().filter(is_known).map(|(value, _)| self.shape(value));
        let mut shape = incoming.reduce(Shape::join).unwrap_or(Shape::UNIFORM);
        if self.control.blocks[id].is_join {
            // Lanes that came by different ways hold different values, even if each of those is uniform.
            shape = Shape::likely(shape.expected().filter(|&stride| stride != 0));
        }
        old.map_or(shape, |old| old.join(shape))
    }

    pub fn shape(&self, value: Value<'c>) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(Shape::UNIFORM)
    }

    /// Whether a value needs a vector, and not just a scalar for each part.
    pub fn is_varying(&self, value: Value<'c>) -> bool {
        self.shape(value).exact().is_none()
    }

    /// Whether the lanes leave a loop at unrelated times, and not just at the edge of their data.
    pub fn is_data_dependent_loop(&self, graph: &Graph<'c>, header: BlockId) -> bool {
        let Some(latch) = graph[header].latch else { return false };
        let can_leave = |&id: &BlockId| graph[id].successors.iter().any(|&to| to > latch);
        let mut conditions =
            header.through(latch).filter(can_leave).filter_map(|id| graph.condition(id));
        self.control.is_divergent_loop[header]
            && conditions.any(|it| self.shape(it).expected().is_none())
    }
}

#[cfg(test)]
mod tests {
    use crate::lower::analysis::Stride;
    use crate::lower::analysis::testing::{analyse, counted_loop, diamond};

    #[test]
    fn a_phi_of_uniform_values_varies_only_behind_a_divergent_branch() {
        analyse(&diamond("icmp eq i32 %n, 0"), |it| {
            assert_eq!(it.stride("joined"), Stride::Exact(0))
        });
        analyse(&diamond("icmp eq i32 %x, 0"), |it| {
            assert_eq!(it.stride("joined"), Stride::Unknown)
        });
    }

    #[test]
    fn a_counter_is_uniform_in_a_divergent_loop_and_varies_after_it() {
        analyse(&counted_loop("0", "%x", ""), |it| {
            assert_eq!(it.stride("i"), Stride::Exact(0));
            assert_eq!(it.stride("after"), Stride::Unknown);
            assert!(!it.shapes.is_data_dependent_loop(&it.graph, it.block_of("i")));
        });
    }

    #[test]
    fn a_loop_whose_bound_is_loaded_depends_on_data() {
        let load = "%p = getelementptr i32, ptr %a, i32 %x\n%bound = load i32, ptr %p";
        analyse(&counted_loop("0", "%bound", load), |it| {
            assert!(it.shapes.is_data_dependent_loop(&it.graph, it.block_of("i")));
        });
    }
}
