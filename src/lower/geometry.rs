//! What the launch's facts say of the grid, and how the lanes step through it.

use std::ops::Range;

use crate::abi::{Facts, MAX_GROUP_ITEMS};
use crate::library::group::GroupVisibility;
use crate::llvm::{Context, Type};
use crate::lower::analysis::Shape;
use crate::primitive::{Axis, Input};

#[derive(Clone)]
pub struct Geometry {
    facts: Facts,
    pub visibility: GroupVisibility,
    pub lanes: u32,
    /// Lanes count through the whole group, not along one axis.
    pub is_linear: bool,
}

/// The share of the lanes that work, when they step through this many items.
pub(super) fn utilization(items: u64, lanes: u32) -> f64 {
    items as f64 / items.max(1).next_multiple_of(lanes.into()) as f64
}

impl Geometry {
    pub fn new(facts: &Facts, visibility: GroupVisibility, lanes: u32) -> Self {
        Self {
            facts: Facts { arguments: Vec::new(), ..facts.clone() },
            visibility,
            lanes,
            is_linear: false,
        }
    }

    /// The value that an input has in every launch.
    pub fn known(&self, input: Input) -> Option<u64> {
        let facts = &self.facts;
        let is_unused = |axis: Axis| facts.dimensions.is_some_and(|count| axis as u32 >= count);
        let is_one = |input| self.known(input) == Some(1);
        match input {
            Input::Dimensions => facts.dimensions.map(u64::from),
            Input::GlobalSize(axis) if is_unused(axis) => Some(1),
            Input::GlobalSize(axis) => facts.global_size.map(|size| size[axis]),
            Input::GlobalOffset(axis) if is_unused(axis) => Some(0),
            Input::GlobalOffset(axis) => facts.global_offset.map(|offset| offset[axis]),
            Input::GroupSize(axis)
                if self.visibility.groups
                    && let Some(size) = facts.group_size =>
            {
                Some(size[axis])
            }
            Input::GroupSize(axis) => (is_unused(axis)
                || !self.visibility.groups && is_one(Input::GlobalSize(axis)))
            .then_some(1),
            Input::LocalSize(axis) => self.known(Input::GroupSize(axis)).filter(|&size| {
                let divides =
                    self.known(Input::GlobalSize(axis)).is_some_and(|all| all % size == 0);
                facts.whole_groups || size == 1 || divides
            }),
            Input::GroupCount(axis) => Some(
                self.known(Input::GlobalSize(axis))?.div_ceil(self.known(Input::GroupSize(axis))?),
            ),
            Input::LocalId(axis) => is_one(Input::GroupSize(axis)).then_some(0),
            Input::GroupId(axis) => is_one(Input::GroupCount(axis)).then_some(0),
            Input::GlobalId(axis) => {
                self.known(Input::GlobalOffset(axis)).filter(|_| is_one(Input::GlobalSize(axis)))
            }
            Input::Lane => (self.lanes == 1).then_some(0),
            _ => None,
        }
    }

    /// The values that an input can have, where that says more than its type.
    pub fn range(&self, input: Input) -> Option<Range<u64>> {
        let most_items = |axis| self.known(Input::GroupSize(axis)).unwrap_or(MAX_GROUP_ITEMS);
        let grid = |end: Option<u64>| end.or(self.facts.small_grid.then_some(1 << 31));
        let range = match input {
            Input::LocalId(axis) => 0..most_items(axis),
            Input::LocalSize(axis) | Input::GroupSize(axis) => 1..most_items(axis) + 1,
            Input::LocalIndex => 0..self.items(Input::GroupSize).unwrap_or(MAX_GROUP_ITEMS),
            Input::Lane => 0..self.lanes.into(),
            Input::GroupId(axis) => 0..grid(self.known(Input::GroupCount(axis)))?,
            Input::GlobalId(axis) => {
                let start = self.known(Input::GlobalOffset(axis));
                let size = self.known(Input::GlobalSize(axis));
                start.unwrap_or(0)
                    ..grid(start.zip(size).and_then(|(start, size)| start.checked_add(size)))?
            }
            _ => return None,
        };
        (!range.is_empty()).then_some(range)
    }

    /// The type of the ids and sizes of the whole grid.
    pub fn grid_type<'c>(&self, context: &'c Context) -> Type<'c> {
        context.int(if self.facts.small_grid { 32 } else { 64 })
    }

    /// The positions and sizes that a work-item is given; all others are known or follow from them.
    pub fn inputs<'c>(&self, context: &'c Context) -> Vec<(Input, Type<'c>)> {
        let (int, grid) = (context.int(32), self.grid_type(context));
        let mut inputs = vec![(Input::Dimensions, int), (Input::Lane, int)];
        inputs.extend(self.is_linear.then_some((Input::LocalIndex, int)));
        for axis in Axis::ALL {
            if !self.is_linear {
                inputs.extend([(Input::LocalId(axis), int), (Input::GlobalId(axis), grid)]);
            }
            inputs.extend([Input::LocalSize, Input::GroupSize].map(|input| (input(axis), int)));
            let sizes = [Input::GroupId, Input::GroupCount, Input::GlobalSize, Input::GlobalOffset];
            inputs.extend(sizes.map(|input| (input(axis), grid)));
        }
        inputs.retain(|&(input, _)| self.known(input).is_none());
        inputs
    }

    /// The axis of the loops over a group that an input counts along.
    pub fn axis_of(&self, input: Input) -> Option<Axis> {
        match input {
            Input::LocalId(axis) | Input::GlobalId(axis) => Some(axis),
            Input::LocalIndex => Some(Axis::X),
            _ => None,
        }
    }

    /// Whether an input of a whole kernel or of a callee may differ between the work-items of a group.
    pub fn shape_in_group(&self, input: Input) -> Shape {
        let varies = self.axis_of(input).is_some()
            || matches!(
                input,
                Input::Lane | Input::Private(_) | Input::Parameter(_) | Input::Object(_)
            );
        if varies { Shape::VARYING } else { Shape::UNIFORM }
    }

    /// Whether an id along the lanes' axis is always a multiple of the lane count in lane 0. Its low bits
    /// are then the lane's number.
    pub fn starts_parts_aligned(&self, id: Input) -> bool {
        let Input::GlobalId(axis) = id else { return true };
        let offset = self.known(Input::GlobalOffset(axis));
        offset.is_some_and(|it| it.is_multiple_of(self.lanes.into()))
            && self.is_multiple(axis, self.lanes)
    }

    pub fn grid_items(&self) -> Option<u64> {
        self.items(Input::GlobalSize)
    }

    fn items(&self, size: fn(Axis) -> Input) -> Option<u64> {
        Axis::ALL.into_iter().try_fold(1u64, |all, axis| all.checked_mul(self.known(size(axis))?))
    }

    /// The most work-items that a group has along an axis, if that is known. For a kernel that cannot
    /// observe its groups this is the size of the grid, since the compiler picks its groups.
    pub fn max_extent(&self, axis: Axis) -> Option<u64> {
        self.along(axis, if self.visibility.groups { Input::GroupSize } else { Input::GlobalSize })
    }

    /// Whether a loop along this axis may have so many work-items.
    pub fn may_hold(&self, axis: Axis, items: u32) -> bool {
        self.max_extent(axis).is_none_or(|most| u64::from(items) <= most)
    }

    /// Whether one of the loops over a group always ends on a multiple of `step`.
    pub fn is_multiple(&self, axis: Axis, step: u32) -> bool {
        let items = self
            .along(axis, if self.visibility.groups { Input::LocalSize } else { Input::GlobalSize });
        step == 1 || items.is_some_and(|items| items % u64::from(step) == 0)
    }

    fn along(&self, axis: Axis, size: fn(Axis) -> Input) -> Option<u64> {
        match (self.is_linear, axis) {
            (false, _) => self.known(size(axis)),
            (true, Axis::X) => self.items(size),
            (true, _) => Some(1),
        }
    }
}
