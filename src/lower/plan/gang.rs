//! How many work-items run a region at once.
//!
//! A gang is a block of *parts*, each one vector of lanes. More parts hide the latency of a loop that
//! waits on its own results, and parts in different rows share what they load.

use super::cost::{is_wayward, weight};
use super::latency::{Round, innermost_loops, round};
use super::walk::walks;
use crate::llvm::Value;
use crate::lower::Job;
use crate::lower::analysis::{Divergence, Effect, Extent, Graph, Shape, effect, live_values};
use crate::lower::primitive::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lower) struct Gang {
    /// Parts along the lanes' own axis.
    pub columns: u32,
    /// Parts along the next axis.
    pub rows: u32,
}

/// The axes of the loops over a group: that of the lanes, that of the rows, and the last.
pub(in crate::lower) type Axes = [usize; 3];

/// The most vector instructions that more parts may grow a region to.
const LARGEST_CODE: u32 = 640;
/// Fewer loads are not worth the streams of memory that more rows read at once.
const LEAST_SHARED_LOADS: f64 = 3.0;
/// The cycles of a loop's round that fill a CPU's scheduler.
const LONG_ROUND: f64 = 50.0;

impl Gang {
    pub const SINGLE: Self = Self { columns: 1, rows: 1 };

    pub fn parts(self) -> usize {
        (self.columns * self.rows) as usize
    }

    /// The column and the row of a part.
    pub fn place(self, part: usize) -> [u32; 2] {
        [part as u32 % self.columns, part as u32 / self.columns]
    }

    pub(super) fn extent(self) -> Extent {
        if self == Self::SINGLE { Extent::Part } else { Extent::Parts }
    }

    /// The shape of an id.
    pub(super) fn shape_of(self, job: &Job<'_, '_>, axes: Axes, input: Input) -> Shape {
        let step = |count: u32, by: u32| if count > 1 { i64::from(by) } else { 0 };
        let (stride, steps) = match job.geometry.axis_of(input) {
            Some(axis) if axis == axes[0] => (1, [step(self.columns, job.lanes), 0]),
            Some(axis) if axis == axes[1] => (0, [0, step(self.rows, 1)]),
            _ => ((input == Input::Lane).into(), [0, 0]),
        };
        let is_bit_field = stride == 1 && job.geometry.starts_parts_aligned(input);
        Shape { steps: Some(steps), is_bit_field, ..Shape::per_part(stride) }
    }
}

/// A region, analysed with its lanes along its own axis and along that of the rows.
pub(super) struct Survey<'a, 'c> {
    pub graph: &'a Graph<'c>,
    pub along: &'a Divergence<'c>,
    pub across: Option<&'a Divergence<'c>>,
}

impl<'c> Survey<'_, 'c> {
    /// Volatile accesses promise the order of the work-items, which only a single part keeps.
    pub fn is_ordered(&self) -> bool {
        self.graph
            .instructions()
            .any(|(_, it)| matches!(effect(it), Effect::Observe | Effect::Publish))
    }

    /// `size` is that of one part's code.
    pub fn choose(&self, job: &Job<'c, '_>, axes: Axes, size: u32) -> Gang {
        let affordable = LARGEST_CODE / size.max(1);
        let room = |axis: usize, step: u32| {
            job.geometry.room(axes[axis]).map(|items| (items / u64::from(step)).min(64) as u32)
        };
        let most_columns = room(0, job.lanes).unwrap_or(4);
        let most_rows = self.across.map_or(1, |_| room(1, 1).unwrap_or(4));
        let fit = |wanted: u32, most: u32| 1 << wanted.min(most).max(1).ilog2();

        let (carried, held) = self.pressure(job);
        let registers = job.cpu.registers;
        if self.shares_loads_between_rows() {
            let parts = fit(registers / 2 / carried.max(1), affordable);
            let columns = fit(parts.min(2), most_columns);
            return Gang { columns, rows: fit((parts / columns).min(8), most_rows) };
        }
        let wanted = self.parts_to_hide_latency().max(self.parts_to_fill_a_line(job));
        // A transposition takes as many registers as there are lanes.
        let transposes =
            walks(job, self.graph, self.along).iter().any(|walk| walk.element_bytes >= 4);
        let parts = fit(
            wanted.min(if transposes { 1 } else { 4 }),
            affordable.min(registers / (carried + held / 2 + 1)),
        );
        // The items of a square agree on when to leave a loop more often than those of a line.
        let prefers_rows = self.has_wayward_loop() && !self.loads_in_loop();
        let rows = if prefers_rows { fit(parts, most_rows) } else { 1 };
        let columns = fit(parts / rows, most_columns);
        Gang { columns, rows: fit(parts / columns, most_rows) }
    }

    fn varies(&self, value: Value<'c>) -> bool {
        self.along.shape(value).exact().is_none()
    }

    fn parts_to_hide_latency(&self) -> u32 {
        let nodes = &self.graph.nodes;
        let deepest = nodes.iter().map(|node| node.depth).max();
        let headers = innermost_loops(self.graph).filter(|&id| Some(nodes[id].depth) == deepest);
        let rounds = headers.map(|header| round(self.graph, self.along, header));
        // The CPU overlaps the rounds of a long body too little, whatever they depend on.
        let idleness = |round: Round| {
            f64::max(
                2.0 * round.recurrence / round.busy,
                round.busy.min(LONG_ROUND) / LONG_ROUND * 2.0,
            )
        };
        let idleness = rounds.map(idleness).fold(1.0, f64::max);
        (idleness.round() as u32).next_power_of_two()
    }

    /// A loop that strides through narrow elements should use each cache line while it has it.
    fn parts_to_fill_a_line(&self, job: &Job<'c, '_>) -> u32 {
        let in_loops = self.graph.instructions().filter(|&(id, _)| self.graph.nodes[id].depth > 0);
        let loads = in_loops.filter(|&(_, it)| effect(it) == Effect::Load);
        let strides = loads.filter_map(|(_, load)| self.along.shape(load.operand(0)).expected());
        let shortest = strides.filter(|&stride| stride > 0).min();
        shortest.map_or(1, |stride| (64 / stride.min(64)) as u32 / job.lanes)
    }

    fn has_wayward_loop(&self) -> bool {
        (0..self.graph.end()).any(|header| is_wayward(self.graph, self.along, header))
    }

    fn loads_in_loop(&self) -> bool {
        let is_load = |it| effect(it) == Effect::Load && self.varies(it);
        self.graph.instructions().any(|(id, it)| self.graph.nodes[id].depth > 0 && is_load(it))
    }

    /// The most registers that one part's loop carries round, and the most that it only reads.
    fn pressure(&self, job: &Job<'c, '_>) -> (u32, u32) {
        let registers = |value: Value<'c>| {
            (value.ty().bits().unwrap_or(64) * job.lanes).div_ceil(job.cpu.vector_bits)
        };
        let live = live_values(self.graph, |it| self.varies(it));
        let loops = self.graph.nodes.iter().zip(&live).filter(|(node, _)| node.latch.is_some());
        loops.fold((0, 0), |(carried, held), (node, live)| {
            let phis = node.block.phis();
            let own = phis.filter(|&it| self.varies(it)).map(registers).sum();
            (carried.max(own), held.max(live.iter().copied().map(registers).sum()))
        })
    }

    /// Whether much of the work is vector loads that the next row would repeat, as in a matrix product.
    fn shares_loads_between_rows(&self) -> bool {
        let Some(across) = self.across else { return false };
        let (mut shared, mut work) = (0.0, 0.0);
        for (id, value) in self.graph.instructions().filter(|&(_, it)| self.varies(it)) {
            let is_shared = effect(value) == Effect::Load && across.shape(value).is_uniform();
            shared += if is_shared { weight(self.graph, id) } else { 0.0 };
            work += weight(self.graph, id);
        }
        shared >= LEAST_SHARED_LOADS && shared * 10.0 >= work
    }
}
