//! Where work-items keep what outlives a barrier, and their private memory.
//!
//! Each part of a group has one *record* in the scratch memory. A carried value takes a vector there
//! if it varies, a scalar if it is affine, and nothing if the whole group agrees on it.

use crate::llvm::{Type, Value};
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Divergence, Extent, Graph, Shape};
use crate::lower::prepare::{Cut, Handover, Private};
use crate::lower::primitive::{Input, Primitive};

/// The shapes of all regions, and of the slots through which they depend on each other.
pub(super) struct Shapes<'c> {
    pub regions: Vec<Divergence<'c>>,
    pub slots: Vec<Shape>,
}

/// The calls that end a region at a barrier.
pub(super) fn leaves<'a, 'c>(
    job: &'a Job<'c, '_>,
    cut: &'a Cut<'c>,
    graph: &'a Graph<'c>,
) -> impl Iterator<Item = (BlockId, Value<'c>, &'a Handover)> {
    graph.instructions().filter_map(|(id, call)| match job.primitives.of(call) {
        Some(Primitive::Leave(handover)) => Some((id, call, &cut.handovers[handover])),
        _ => None,
    })
}

impl<'c> Shapes<'c> {
    /// Weakens the slots' shapes until every region stores what the others expect.
    pub fn new(
        job: &Job<'c, '_>,
        cut: &Cut<'c>,
        graphs: &[Graph<'c>],
        extent: Extent,
        shape_of: impl Fn(Input) -> Shape,
    ) -> Self {
        let mut slots: Vec<Option<Shape>> = vec![None; cut.slots.len()];
        let mut analysed: Vec<Option<(Vec<Shape>, Divergence<'c>)>> =
            graphs.iter().map(|_| None).collect();
        let mut settled = false;
        while !std::mem::replace(&mut settled, true) {
            for ((region, graph), last) in cut.regions.iter().zip(graphs).zip(&mut analysed) {
                let shape_of = |&input: &Input| match input {
                    Input::Carried(slot) => slots[slot].unwrap_or(Shape::UNIFORM),
                    _ => shape_of(input),
                };
                let parameters: Vec<_> = region.inputs.iter().map(shape_of).collect();
                if last.as_ref().is_some_and(|last| last.0 == parameters) {
                    continue;
                }
                let shapes = Divergence::new(job, graph, &parameters, extent);
                for (_, call, handover) in leaves(job, cut, graph) {
                    for (&slot, value) in handover.slots.iter().zip(call.arguments()) {
                        let new = shapes.shape(value);
                        slots[slot] = Some(slots[slot].map_or(new, |old| old.join(new)));
                    }
                }
                (*last, settled) = (Some((parameters, shapes)), false);
            }
        }
        Self {
            regions: analysed.into_iter().flatten().map(|(_, shapes)| shapes).collect(),
            slots: slots.into_iter().map(|shape| shape.unwrap_or(Shape::UNIFORM)).collect(),
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::lower) enum Slot {
    /// One scalar for the whole group.
    Shared,
    /// The value of lane 0, at an offset in the record.
    Affine {
        stride: i64,
        offset: u64,
    },
    Varying {
        likely: Option<i64>,
        offset: u64,
    },
}

pub(in crate::lower) struct Record<'c> {
    pub slots: Vec<Slot>,
    /// The offset of each private variable.
    pub privates: Vec<u64>,
    /// The offset of the mask of lanes that have not returned, if some can return before a barrier.
    pub alive: Option<u64>,
    pub bytes: u64,
    /// A struct with a field for each slot, of which the group has one.
    pub shared: Type<'c>,
}

impl<'c> Record<'c> {
    pub(super) fn new(
        job: &Job<'c, '_>,
        cut: &Cut<'c>,
        [in_part, in_group]: [&[Shape]; 2],
        loses_lanes: bool,
    ) -> Self {
        let layout = job.module.layout();
        let (mut bytes, mut strictest) = (0u64, 1);
        let mut place = |size: u64, alignment: u64| {
            let offset = bytes.next_multiple_of(alignment);
            (bytes, strictest) = (offset + size, strictest.max(alignment));
            offset
        };
        let line = |size: u64| size.next_power_of_two().min(64);
        let private = |it: &Private<'c>| {
            let size = it.bytes * u64::from(job.lanes);
            place(size, line(size).max(it.alignment))
        };
        let privates = cut.privates.iter().map(private).collect();
        let mut place = |ty| place(layout.size(ty), line(layout.size(ty)));
        let slot = |(slot, &ty): (usize, &_)| match in_part[slot].exact() {
            _ if in_group[slot].is_uniform() => Slot::Shared,
            Some(stride) => Slot::Affine { stride, offset: place(ty) },
            None => {
                Slot::Varying { likely: in_part[slot].expected(), offset: place(job.widen(ty)) }
            }
        };
        let slots = cut.slots.iter().enumerate().map(slot).collect();
        let alive = loses_lanes.then(|| place(job.context.int(job.lanes)));
        let shared = job.context.structure(&cut.slots, false);
        Self { slots, privates, alive, bytes: bytes.next_multiple_of(strictest), shared }
    }
}
