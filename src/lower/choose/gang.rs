//! How many parts run a region at once.
//!
//! More parts hide the latency of a loop that waits on its own results, and parts in different rows share
//! what they load. They cost registers, and time to compile.

use crate::cpu::CACHE_LINE;
use crate::llvm::{Effect, Value};
use crate::lower::Job;
use crate::lower::analysis::{Divergence, live_values, row_walks, takes_tickets};
use crate::lower::choices::{Axes, Gang};
use crate::lower::cost::{self, BlockTime, Round, Widened};
use crate::lower::regions::RegionId;

/// The most vector instructions that more parts may grow a region to.
const LARGEST_CODE: f64 = 640.0;
/// The same for a second part, where one would leave the CPU idle for most of the time.
const LARGEST_CODE_IF_IDLE: f64 = 1000.0;
/// The same for parts that share an atomic on which all cores wait.
const LARGEST_CODE_FOR_QUEUE: f64 = 1300.0;
/// The same for parts that were asked for. LLVM would take minutes over more, and spill megabytes to the stack.
const LARGEST_ASKED_CODE: f64 = 20_000.0;
/// The most parts that hide latency, and the most rows that share loads.
const MOST_CHAINS: u32 = 4;
const MOST_ROWS: u32 = 8;
/// A tile of rows reads more streams of memory at once. That pays only if the rows share this many loads.
const LEAST_SHARED_LOADS: f64 = 3.0;
/// The shared loads must also be this fraction of the region's vector instructions.
const LEAST_SHARE: f64 = 0.1;
/// A round of this many cycles fills the out-of-order window, so that the CPU cannot overlap it with the next.
const LONG_ROUND: f64 = 50.0;

pub(super) struct GangChooser<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub code: Widened<'a, 'c>,
    /// The shapes if the lanes ran along the rows' axis instead. What is uniform there is the same in all
    /// rows. `None` if a gang can have only one row.
    pub interchanged: Option<&'a Divergence<'c>>,
    pub axes: Axes,
    /// About how many instructions one part's vector code has.
    pub size: f64,
}

/// Register pressure: the most registers that any loop of one part needs.
#[derive(Default)]
struct Pressure {
    /// For the values that it carries from round to round.
    carried: u32,
    /// For those that it only reads.
    held: u32,
}

/// The largest power of two up to both `wanted` and `most`, and at least 1.
fn fit(wanted: u32, most: u32) -> u32 {
    1 << wanted.min(most).max(1).ilog2()
}

impl<'c> GangChooser<'_, 'c, '_> {
    pub fn choose(&self, id: RegionId) -> Gang {
        let job = self.job;
        if self.has_ordered_access() {
            return Gang::SINGLE;
        }
        let most = self.parts_within(LARGEST_ASKED_CODE);
        let of_width =
            job.width.map(|width| Gang { columns: fit(width / job.lanes, most), rows: 1 });
        match job.constraints.gang(id).or(of_width) {
            Some(gang) if gang.parts() > most as usize => Gang::SINGLE,
            Some(gang) => gang,
            None if job.constraints.asks_for_masked_alone(id) => Gang::SINGLE,
            None if self.fills_queue() => {
                let most = self.parts_within(LARGEST_CODE_FOR_QUEUE);
                Gang { columns: fit(MOST_CHAINS, most.min(self.most_columns())), rows: 1 }
            }
            None if self.shares_loads_between_rows() => self.tile(),
            None => self.chains(),
        }
    }

    /// Volatile and atomic loads and stores keep the order of the work-items. Several parts would
    /// interleave them.
    fn has_ordered_access(&self) -> bool {
        let mut effects = self.code.graph.instructions().map(|(_, it)| it.effect());
        effects.any(|effect| matches!(effect, Effect::OrderedLoad | Effect::OrderedStore))
    }

    /// Whether a loop takes tickets, which a gang does for all its parts at once.
    fn fills_queue(&self) -> bool {
        let Widened { graph, shapes, .. } = self.code;
        graph.instructions().any(|(id, it)| graph[id].depth > 0 && takes_tickets(shapes, it))
    }

    /// The most parts that fit so many instructions.
    fn parts_within(&self, instructions: f64) -> u32 {
        (instructions / self.size.max(1.0)) as u32
    }

    /// The most parts that fit side by side in a group, along the lanes' axis.
    fn most_columns(&self) -> u32 {
        let max_extent = self.job.geometry.max_extent(self.axes.lanes);
        max_extent.map_or(MOST_CHAINS, |items| (items / u64::from(self.job.lanes)).min(64) as u32)
    }

    fn most_rows(&self) -> u32 {
        let max_extent = self.job.geometry.max_extent(self.axes.rows);
        if self.interchanged.is_none() {
            1
        } else {
            max_extent.map_or(MOST_CHAINS, |items| items.min(64) as u32)
        }
    }

    /// A register tile, whose accumulators take half of the registers.
    fn tile(&self) -> Gang {
        let accumulators = self.job.cpu.registers / 2 / self.pressure().carried.max(1);
        let parts = fit(accumulators, self.parts_within(LARGEST_CODE));
        let columns = fit(parts.min(2), self.most_columns());
        Gang { columns, rows: fit((parts / columns).min(MOST_ROWS), self.most_rows()) }
    }

    /// Independent chains of operations, to keep the CPU busy.
    fn chains(&self) -> Gang {
        let (job, Widened { graph, shapes, .. }) = (self.job, self.code);
        let wanted = self.parts_to_hide_latency().max(self.parts_to_fill_a_line());
        // A transposition takes as many registers as there are lanes.
        let transposes = row_walks(job, graph, shapes).iter().any(|walk| walk.element_bytes >= 4);
        let Pressure { carried, held } = self.pressure();
        let is_worth_two = wanted >= MOST_CHAINS && 2.0 * self.size <= LARGEST_CODE_IF_IDLE;
        let affordable = self.parts_within(LARGEST_CODE).max(if is_worth_two { 2 } else { 1 });
        let most = affordable.min(job.cpu.registers / (carried + held / 2 + 1));
        let parts = fit(wanted.min(if transposes { 1 } else { MOST_CHAINS }), most);
        // Lanes idle until the last of their gang leaves a data-dependent loop. Trip counts tend to be
        // closer within a square of the grid than along a line, as in a Mandelbrot set. Rows would spread
        // out the loads, though.
        let prefers_rows = self.has_data_dependent_loop()
            && self.loads_in_loops().all(|it| !shapes.is_varying(it));
        let rows = if prefers_rows { fit(parts, self.most_rows()) } else { 1 };
        let columns = fit(parts / rows, self.most_columns());
        Gang { columns, rows: fit(parts / columns, self.most_rows()) }
    }

    fn parts_to_hide_latency(&self) -> u32 {
        let graph = self.code.graph;
        let deepest = graph.nodes().map(|(_, node)| node.depth).max();
        if deepest == Some(0) {
            return if self.has_long_chain() { 2 } else { 1 };
        }
        let mut wanted: f64 = 1.0;
        for header in graph.innermost_loops().filter(|&id| Some(graph[id].depth) == deepest) {
            let Round { recurrence, busy } = cost::round(self.job, self.code, header);
            // Enough parts to hide the recurrence. A long body gets two even without one; see `LONG_ROUND`.
            wanted =
                wanted.max(2.0 * recurrence / busy).max(2.0 * busy.min(LONG_ROUND) / LONG_ROUND);
        }
        (wanted.round() as u32).next_power_of_two()
    }

    /// Whether code without loops fills the window while it waits, so that the next gang cannot start. A second
    /// part is not worth a masked version for the rest of a row.
    fn has_long_chain(&self) -> bool {
        let waits = |it: BlockTime| it.busy >= LONG_ROUND && it.chain >= it.busy;
        self.job.geometry.is_multiple(self.axes.lanes, 2 * self.job.lanes)
            && self.code.graph.ids().any(|id| waits(cost::block_time(self.job, self.code, id)))
    }

    /// Enough parts for the loads in a loop to use a whole cache line before the next round moves on to
    /// another.
    fn parts_to_fill_a_line(&self) -> u32 {
        let strides = self
            .loads_in_loops()
            .filter_map(|load| self.code.shapes.shape(load.operand(0)).expected());
        let shortest = strides.filter(|&stride| stride > 0).min();
        shortest.map_or(1, |stride| (CACHE_LINE / stride as u64) as u32 / self.job.lanes)
    }

    fn loads_in_loops(&self) -> impl Iterator<Item = Value<'c>> {
        let graph = self.code.graph;
        graph
            .instructions()
            .filter(|&(id, it)| graph[id].depth > 0 && it.effect() == Effect::Load)
            .map(|(_, it)| it)
    }

    fn has_data_dependent_loop(&self) -> bool {
        let Widened { graph, shapes, .. } = self.code;
        graph.loops().any(|(header, _)| shapes.is_data_dependent_loop(graph, header))
    }

    fn pressure(&self) -> Pressure {
        let (job, Widened { graph, shapes, .. }) = (self.job, self.code);
        let registers = |value: Value<'c>| {
            (value.ty().bits().unwrap_or(64) * job.lanes).div_ceil(job.cpu.vector_bits)
        };
        let mut most = Pressure::default();
        if graph.loops().next().is_none() {
            return most;
        }
        let live = live_values(graph, |it| shapes.is_varying(it));
        for (header, _) in graph.loops() {
            let phis = graph[header].block.phis().filter(|&it| shapes.is_varying(it));
            most.carried = most.carried.max(phis.map(registers).sum());
            most.held = most.held.max(live[header].iter().copied().map(registers).sum());
        }
        most
    }

    /// Whether much of the work is vector loads that the next row would repeat, as in a matrix product.
    fn shares_loads_between_rows(&self) -> bool {
        let (Some(interchanged), Widened { graph, shapes, .. }) = (self.interchanged, self.code)
        else {
            return false;
        };
        let (mut shared, mut work) = (0.0, 0.0);
        for (id, value) in graph.instructions().filter(|&(_, it)| shapes.is_varying(it)) {
            work += cost::frequency(graph, id);
            if value.effect() == Effect::Load && interchanged.shape(value).is_uniform() {
                shared += cost::frequency(graph, id);
            }
        }
        shared >= LEAST_SHARED_LOADS && shared >= LEAST_SHARE * work
    }
}
