//! The shapes that a region's parameters have, once the axes are chosen.

use cranelift_entity::PrimaryMap;

use crate::lower::Job;
use crate::lower::analysis::{RegionShapes, Shape};
use crate::lower::choices::{Axes, Gang};
use crate::lower::geometry::Geometry;
use crate::lower::regions::{Private, Regions};
use crate::primitive::{Input, Item, PrivateId, SlotId};

pub struct InputShapes {
    pub axes: Axes,
    geometry: Geometry,
    privates: PrimaryMap<PrivateId, Private>,
    slots: PrimaryMap<SlotId, SlotShapes>,
}

struct SlotShapes {
    in_part: Shape,
    in_group: Shape,
}

impl InputShapes {
    pub fn new<'c>(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        axes: Axes,
        in_part: &RegionShapes<'c>,
        in_group: &RegionShapes<'c>,
    ) -> Self {
        let shapes =
            |slot| SlotShapes { in_part: in_part.slot(slot), in_group: in_group.slot(slot) };
        let slots = regions.slots.keys().map(shapes).collect();
        Self { axes, geometry: job.geometry.clone(), privates: regions.privates.clone(), slots }
    }

    pub fn slot_in_part(&self, slot: SlotId) -> Shape {
        self.slots[slot].in_part
    }

    /// Whether the whole group agrees on a carried value.
    pub fn is_shared(&self, slot: SlotId) -> bool {
        self.slots[slot].in_group.is_uniform()
    }

    /// By parameter, across the work-items of a gang.
    pub fn in_gang(&self, item: &Item<'_>, gang: Gang) -> Vec<Shape> {
        let shape = |&input: &Input| match input {
            Input::Carried(slot) if self.geometry.lanes > 1 => self.carried(slot, gang),
            _ => shape_in_gang(&self.geometry, &self.privates, self.axes, gang, input),
        };
        item.inputs.iter().map(shape).collect()
    }

    /// By parameter, across the work-items of a group.
    pub fn in_group(&self, item: &Item<'_>) -> Vec<Shape> {
        let shape = |&input: &Input| match input {
            Input::Carried(slot) => self.slots[slot].in_group,
            _ => self.geometry.shape_in_group(input),
        };
        item.inputs.iter().map(shape).collect()
    }

    /// The shape of a carried value after a barrier. Each part loads it from its own record, so the
    /// stride survives, but not the steps between the parts.
    fn carried(&self, slot: SlotId, gang: Gang) -> Shape {
        let shape = self.slot_in_part(slot);
        match shape.exact() {
            _ if self.is_shared(slot) => Shape::UNIFORM,
            Some(stride) => in_each_part(gang, stride),
            None => Shape::likely(shape.expected()),
        }
    }
}

fn in_each_part(gang: Gang, stride: i64) -> Shape {
    Shape { steps: (gang == Gang::SINGLE).then_some([0, 0]), ..Shape::per_part(stride) }
}

/// For any input but a carried value.
pub fn shape_in_gang(
    geometry: &Geometry,
    privates: &PrimaryMap<PrivateId, Private>,
    axes: Axes,
    gang: Gang,
    input: Input,
) -> Shape {
    let step = |count: u32, by: u32| if count > 1 { i64::from(by) } else { 0 };
    let next_lane = step(geometry.lanes, 1);
    let (stride, steps) = match (input, geometry.axis_of(input)) {
        _ if geometry.lanes == 1 && gang == Gang::SINGLE => return Shape::UNIFORM,
        (Input::Private(id), _) => return in_each_part(gang, privates[id].stride as i64),
        (Input::Lane, _) => (next_lane, [0, 0]),
        (_, Some(axis)) if axis == axes.lanes => {
            (next_lane, [step(gang.columns, geometry.lanes), 0])
        }
        (_, Some(axis)) if axis == axes.rows => (0, [0, step(gang.rows, 1)]),
        _ => (0, [0, 0]),
    };
    let is_bit_field = stride == 1 && geometry.starts_parts_aligned(input);
    Shape { steps: Some(steps), is_bit_field, ..Shape::per_part(stride) }
}
