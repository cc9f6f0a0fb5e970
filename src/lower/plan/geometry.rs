//! What the launch's facts say of the grid, and how many lanes suit it.

use std::ops::Range;

use crate::abi::{Facts, MAX_GROUP_ITEMS};
use crate::llvm::{Context, Type};
use crate::lower::analysis::Shape;
use crate::lower::job::Sight;
use crate::lower::primitive::Input;

#[derive(Clone)]
pub(in crate::lower) struct Geometry {
    facts: Facts,
    pub sight: Sight,
    pub lanes: u32,
    /// Lanes count through the whole group, not along one axis.
    pub linear: bool,
}

/// The share of the lanes that work, when they step through this many items.
pub(super) fn utilisation(items: u64, lanes: u32) -> f64 {
    items as f64 / items.max(1).next_multiple_of(lanes.into()) as f64
}

impl Geometry {
    /// With `fixed`, the lanes are exactly that many; else they are at most `native`.
    pub fn new(facts: &Facts, sight: Sight, fixed: Option<u32>, native: u32) -> Self {
        let facts = Facts { arguments: Vec::new(), ..facts.clone() };
        let mut this = Self { facts, sight, lanes: fixed.unwrap_or(native), linear: false };
        let size = |axis| this.known(Input::GroupSize(axis));
        let is_one_row = size(1) == Some(1) && size(2) == Some(1);
        if fixed.is_none() && this.items(Input::GlobalSize) == Some(1) {
            this.lanes = 1;
        } else if sight.sub_groups {
            this.linear = !is_one_row && !this.is_multiple(0, this.lanes);
        } else if let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(size) {
            let fills = |items| utilisation(items, this.lanes) >= 0.75;
            if fixed.is_none() && x * 2 == u64::from(native) && x >= 4 {
                this.lanes = native / 2;
            } else if !fills(x) && !(x == 1 && (fills(y) || fills(z))) {
                this.linear = !is_one_row;
                this.lanes = fixed.unwrap_or(native.min((x * y * z).next_power_of_two() as u32));
            }
        }
        this
    }

    /// The value that an input has in every launch.
    pub fn known(&self, input: Input) -> Option<u64> {
        let facts = &self.facts;
        let is_unused = |axis: usize| facts.dimensions.is_some_and(|count| axis >= count as usize);
        let is_one = |input| self.known(input) == Some(1);
        match input {
            Input::Dimensions => facts.dimensions.map(u64::from),
            Input::GlobalSize(axis) if is_unused(axis) => Some(1),
            Input::GlobalSize(axis) => facts.global_size.map(|size| size[axis]),
            Input::GlobalOffset(axis) if is_unused(axis) => Some(0),
            Input::GlobalOffset(axis) => facts.global_offset.map(|offset| offset[axis]),
            Input::GroupSize(axis)
                if self.sight.groups
                    && let Some(size) = facts.group_size =>
            {
                Some(size[axis])
            }
            Input::GroupSize(axis) => (is_unused(axis)
                || !self.sight.groups && is_one(Input::GlobalSize(axis)))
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
        inputs.extend(self.linear.then_some((Input::LocalIndex, int)));
        for axis in 0..3 {
            if !self.linear {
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
    pub fn axis_of(&self, input: Input) -> Option<usize> {
        match input {
            Input::LocalId(axis) | Input::GlobalId(axis) => Some(axis),
            Input::LocalIndex => Some(0),
            _ => None,
        }
    }

    /// Whether an input of a whole kernel differs between the work-items of a group.
    pub fn shape_in_group(&self, input: Input) -> Shape {
        let varies =
            self.axis_of(input).is_some() || matches!(input, Input::Lane | Input::Private(_));
        if varies { Shape::VARYING } else { Shape::UNIFORM }
    }

    /// Whether an id that counts along the lanes is a multiple of their number in lane 0.
    pub fn starts_parts_aligned(&self, id: Input) -> bool {
        let Input::GlobalId(axis) = id else { return true };
        let offset = self.known(Input::GlobalOffset(axis));
        offset.is_some_and(|it| it.is_multiple_of(self.lanes.into()))
            && self.is_multiple(axis, self.lanes)
    }

    fn items(&self, size: fn(usize) -> Input) -> Option<u64> {
        (0..3).try_fold(1u64, |all, axis| all.checked_mul(self.known(size(axis))?))
    }

    /// How many work-items one of the loops over a group has to share out, at most. A kernel that
    /// cannot see its groups has the whole grid.
    pub fn room(&self, axis: usize) -> Option<u64> {
        self.along(axis, if self.sight.groups { Input::GroupSize } else { Input::GlobalSize })
    }

    /// Whether one of the loops over a group always ends on a multiple of `step`.
    pub fn is_multiple(&self, axis: usize, step: u32) -> bool {
        let items =
            self.along(axis, if self.sight.groups { Input::LocalSize } else { Input::GlobalSize });
        step == 1 || items.is_some_and(|items| items % u64::from(step) == 0)
    }

    fn along(&self, axis: usize, size: fn(usize) -> Input) -> Option<u64> {
        match (self.linear, axis) {
            (false, _) => self.known(size(axis)),
            (true, 0) => self.items(size),
            (true, _) => Some(1),
        }
    }
}
