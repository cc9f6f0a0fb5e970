//! One launch of both modules, and the parameters that it fills.

use std::rc::Rc;

use spirv::ExecutionModel;

use super::contents::Contents;
use super::input::Input;
use super::key::ParameterKey;
use crate::Parameter;
use crate::runtime::Grid;

/// A parameter of either module.
pub(super) struct Slot {
    pub key: ParameterKey,
    pub parameter: Parameter,
    pub contents: Contents,
    /// The most that either module needs of it, for each record if it has those.
    pub least_bytes: usize,
    /// The size to generate a buffer or local memory with, which grows if that proves too small.
    pub bytes: usize,
    /// What the caller has given for it.
    pub given: Option<Rc<Input>>,
}

#[derive(Clone)]
pub(super) struct Case {
    pub range: Range,
    /// By slot. Cases share the inputs that they have in common.
    pub inputs: Vec<Rc<Input>>,
    /// How often all work-items together may go round loops.
    pub steps: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
}

/// What an entry point allows of its range.
#[derive(Clone, Copy)]
pub(super) struct RangeRules {
    pub model: ExecutionModel,
    /// The axes that the code tells apart, which may be none.
    pub dimensions: usize,
    pub required: Option<[u64; 3]>,
    /// Each invocation is a record, and the groups mean nothing.
    pub is_ungrouped: bool,
    /// The caller's, which is then the only one.
    pub given: Option<Range>,
}

impl Range {
    pub fn grid(&self) -> Grid<'_> {
        let [global, local, offset] =
            [&self.global, &self.local, &self.offset].map(|it| &it[..self.dimensions]);
        Grid::items(global).with_group_size(local).with_offset(offset)
    }

    pub fn items(&self) -> u64 {
        self.global.iter().product()
    }

    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.local[axis]))
    }
}

impl RangeRules {
    /// So many groups, of this size unless another is required.
    pub fn range(&self, groups: [u64; 3], size: [u64; 3]) -> Range {
        let local = self.required.unwrap_or(size);
        let unit = if self.is_ungrouped { size } else { local };
        let global = [0, 1, 2].map(|axis| groups[axis] * unit[axis]);
        let used = global.iter().rposition(|&it| it > 1).map_or(1, |axis| axis + 1);
        let dimensions = if self.required.is_some() { 3 } else { used.max(self.dimensions) };
        self.given.unwrap_or(Range { dimensions, global, local, offset: [0; 3] })
    }

    /// As few work-items as can be. Fragments come in quads.
    pub fn least(&self) -> Range {
        self.range([1; 3], [if self.model == ExecutionModel::Fragment { 4 } else { 1 }, 1, 1])
    }

    /// The ranges to start with: as many dimensions as the code reads, then one, then the least.
    pub fn usual(&self) -> Vec<Range> {
        let (line, least) = (self.range([3, 1, 1], [32, 1, 1]), self.least());
        let mut ranges = match self.dimensions {
            _ if self.is_ungrouped => vec![line, least],
            0 if self.model == ExecutionModel::Kernel
                || self.model == ExecutionModel::GLCompute =>
            {
                vec![least]
            }
            0 | 1 => vec![line, least],
            2 => vec![self.range([3, 2, 1], [8, 8, 1]), line, least],
            _ => vec![self.range([3, 2, 2], [4, 4, 2]), line, least],
        };
        ranges.dedup();
        ranges
    }

    /// The same with as many rows as columns, which code for matrices often assumes.
    pub fn square(&self, range: Range) -> Range {
        match range.groups() {
            [x, y, z] if y > 1 => {
                self.range([x, range.global[0].div_ceil(range.local[1]).min(64), z], range.local)
            }
            _ => range,
        }
    }

    pub fn takes_offset(&self) -> bool {
        self.model == ExecutionModel::Kernel && self.given.is_none()
    }

    /// The elements that a port needs.
    pub fn records(&self, range: &Range) -> usize {
        (if self.is_ungrouped {
            range.offset[0] + range.global[0]
        } else {
            range.groups().iter().product()
        }) as usize
    }
}
