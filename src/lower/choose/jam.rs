//! Gangs of several parts with one lane each: unroll-and-jam of the work-item loops.
//!
//! A kernel that keeps its own vectors, such as a matrix product in `float8`s, has few accumulators in each
//! work-item. Several work-items at once hide their latency, and share what they load. Code of one lane
//! has no masks, so all of them must take the same branches.

use crate::llvm::{Effect, Opcode, Value};
use crate::lower::analysis::{Divergence, Graph, callee, find_guards};
use crate::lower::choices::{Gang, InputShapes};
use crate::lower::regions::{RegionId, Regions};
use crate::lower::{Job, Rule};
use crate::primitive::Item;

/// The most instructions that more parts may grow a region to.
const LARGEST_CODE: usize = 2000;
/// How many parts of branches' conditions are looked at.
const MOST_CONDITIONS: usize = 2000;
/// More parts pay only if they share registers.
const MOST_PARTS_APART: usize = 4;
const TILES: [Gang; 5] = [
    Gang { columns: 4, rows: 2 },
    Gang { columns: 2, rows: 2 },
    Gang { columns: 4, rows: 1 },
    Gang { columns: 1, rows: 2 },
    Gang { columns: 2, rows: 1 },
];

pub(super) struct JamChooser<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub regions: &'a Regions<'c>,
    pub inputs: &'a InputShapes,
    pub item: &'a Item<'c>,
    pub graph: &'a Graph<'c>,
}

impl<'c> JamChooser<'_, 'c, '_> {
    pub fn choose(&self, id: RegionId) -> Gang {
        let job = self.job;
        let candidates = match job.constraints.gang(id) {
            Some(asked) => vec![asked],
            None if job.uses(Rule::JamItems) && job.width.is_none() => {
                TILES.into_iter().filter(|&tile| self.pays(tile)).collect()
            }
            None => Vec::new(),
        };
        let mut possible = candidates.into_iter().filter(|&gang| self.is_possible(gang));
        possible.next().unwrap_or(Gang::SINGLE)
    }

    /// Whether a loop carries vectors, and those of the whole tile take at most half of the registers.
    fn pays(&self, tile: Gang) -> bool {
        let (job, graph) = (self.job, self.graph);
        let registers = |it: Value<'c>| {
            let each = (it.ty().lanes()? * it.ty().bits()?).div_ceil(job.cpu.vector_bits);
            Some(each * tile.parts() as u32 / tile.parts_in_register(it.ty(), job.cpu.vector_bits))
        };
        let carried =
            graph.loops().map(|(header, _)| graph[header].block.phis().filter_map(registers).sum());
        let carried: u32 = carried.max().unwrap_or(0);
        let reads_id = |axis| {
            self.item.used_parameters().any(|(input, _)| job.geometry.axis_of(input) == Some(axis))
        };
        let fits =
            |axis, count: u32| count == 1 || job.geometry.may_hold(axis, count) && reads_id(axis);
        let mut phis = graph.loops().flat_map(|(header, _)| graph[header].block.phis());
        let shares_registers =
            phis.any(|it| tile.parts_in_register(it.ty(), job.cpu.vector_bits) > 1);
        (1..=job.cpu.registers / 2).contains(&carried)
            && (tile.parts() <= MOST_PARTS_APART || shares_registers)
            && graph.instructions().count() * tile.parts() <= LARGEST_CODE
            && fits(self.inputs.axes.lanes, tile.columns)
            && fits(self.inputs.axes.rows, tile.rows)
    }

    fn is_possible(&self, gang: Gang) -> bool {
        let (job, graph) = (self.job, self.graph);
        let is_plain = |it: Value<'c>| {
            matches!(it.effect(), Effect::Pure | Effect::Load | Effect::Store)
                && job.primitives.of(it).is_none()
                && callee(it).is_none()
        };
        if self.regions.has_barriers()
            || !self.regions.privates.is_empty()
            || job.geometry.visibility.sub_groups
            || !graph.instructions().all(|(_, it)| is_plain(it))
        {
            return false;
        }
        let shapes =
            Divergence::new(job, graph, &self.inputs.in_gang(self.item, gang), gang.scope());
        let guards = find_guards(job, graph, &shapes);
        // In the interior, the guards and what is made of them are constants.
        let mut pending: Vec<_> = graph.ids().filter_map(|id| graph.condition(id)).collect();
        for _ in 0..MOST_CONDITIONS {
            let Some(condition) = pending.pop() else { return true };
            if shapes.shape(condition).is_uniform()
                || guards.iter().any(|it| it.instruction == condition)
            {
                continue;
            }
            match condition.opcode() {
                Some(Opcode::And | Opcode::Or | Opcode::Select) => {
                    pending.extend(condition.operands())
                }
                _ => break,
            }
        }
        false
    }
}
