//! Divergence across the regions of a kernel, which depend on each other through their slots.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{BlockId, Divergence, Graph, Shape, ShapeScope};
use crate::llvm::Value;
use crate::lower::Job;
use crate::lower::regions::{BarrierExit, RegionId, Regions};
use crate::primitive::{Input, Primitive, SlotId};

pub struct RegionShapes<'c> {
    pub regions: PrimaryMap<RegionId, Divergence<'c>>,
    /// `None` for a slot that nothing writes.
    slots: SecondaryMap<SlotId, Option<Shape>>,
}

impl<'c> RegionShapes<'c> {
    /// Weakens the slots' shapes until every region stores what the others expect. `shape_of` gives those
    /// of all other inputs.
    pub fn new(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        graphs: &PrimaryMap<RegionId, Graph<'c>>,
        scope: ShapeScope,
        shape_of: impl Fn(Input) -> Shape,
    ) -> Self {
        let mut this = Self { regions: PrimaryMap::new(), slots: SecondaryMap::new() };
        // The shapes of each region's parameters, when it was last analysed.
        let mut assumed = SecondaryMap::<RegionId, Option<Vec<Shape>>>::new();
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for (id, item) in &regions.items {
                let shape = |&input: &Input| match input {
                    Input::Carried(slot) => this.slot(slot),
                    _ => shape_of(input),
                };
                let parameters: Vec<_> = item.inputs.iter().map(shape).collect();
                if assumed[id].as_ref() != Some(&parameters) {
                    let shapes = Divergence::new(job, &graphs[id], &parameters, scope);
                    this.join_into_slots(job, regions, &graphs[id], &shapes);
                    match this.regions.get_mut(id) {
                        Some(old) => *old = shapes,
                        None => _ = this.regions.push(shapes),
                    }
                    (assumed[id], is_settled) = (Some(parameters), false);
                }
            }
        }
        this
    }

    fn join_into_slots(
        &mut self,
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        graph: &Graph<'c>,
        shapes: &Divergence<'c>,
    ) {
        for (_, call, exit) in exits(job, regions, graph) {
            for (&slot, value) in exit.slots.iter().zip(call.arguments()) {
                let new = shapes.shape(value);
                self.slots[slot] = Some(self.slots[slot].map_or(new, |old| old.join(new)));
            }
        }
    }

    pub fn slot(&self, slot: SlotId) -> Shape {
        self.slots[slot].unwrap_or(Shape::UNIFORM)
    }
}

/// The calls that end a region at a barrier, each with its block and its meaning.
pub fn exits<'a, 'c>(
    job: &'a Job<'c, '_>,
    regions: &'a Regions<'c>,
    graph: &'a Graph<'c>,
) -> impl Iterator<Item = (BlockId, Value<'c>, &'a BarrierExit)> {
    graph.instructions().filter_map(|(id, call)| match job.primitives.of(call) {
        Some(Primitive::Leave(exit)) => Some((id, call, &regions.exits[exit])),
        _ => None,
    })
}

/// Whether some path through a region reaches the kernel's end, and no barrier.
pub fn can_finish<'c>(job: &Job<'c, '_>, regions: &Regions<'c>, graph: &Graph<'c>) -> bool {
    let mut has_barrier = SecondaryMap::<_, bool>::new();
    for (id, ..) in exits(job, regions, graph) {
        has_barrier[id] = true;
    }
    let mut is_reached = SecondaryMap::<_, bool>::new();
    is_reached[BlockId::ENTRY] = true;
    for (id, node) in graph.nodes() {
        if is_reached[id] && !has_barrier[id] {
            node.successors.iter().for_each(|&to| is_reached[to] = true);
        }
    }
    is_reached[graph.end()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::Stride;
    use crate::lower::analysis::testing::{analyse, shape_of};
    use crate::lower::transform::cut_regions;

    #[test]
    fn a_slot_has_the_shape_of_what_is_carried_in_it() {
        let body = "%loaded = load i32, ptr %a
    %moved = add i32 %loaded, %x
    call void @spirl.barrier()
    store i32 %moved, ptr %b
    ret void";
        analyse(body, |it| {
            let regions = cut_regions(it.job, it.item).unwrap();
            let graphs: PrimaryMap<_, _> =
                regions.items.values().map(|item| Graph::new(item.function)).collect();
            let shapes = RegionShapes::new(it.job, &regions, &graphs, ShapeScope::Part, shape_of);
            let slots = regions.slots.keys().map(|slot| shapes.slot(slot).stride);
            assert_eq!(slots.collect::<Vec<_>>(), [Stride::Exact(1)]);
            let finishes = graphs.values().map(|graph| can_finish(it.job, &regions, graph));
            assert_eq!(finishes.collect::<Vec<_>>(), [false, true]);
        });
    }
}
