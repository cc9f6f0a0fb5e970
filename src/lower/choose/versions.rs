//! Which copies of a region are emitted. Each saves masks or tests at run time, and costs time to compile.

use crate::llvm::{IntPredicate, Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{Divergence, Graph, Guard, find_guards};
use crate::lower::choices::{Gang, InputShapes, Versions};
use crate::lower::regions::RegionId;
use crate::primitive::{Input, Item};

/// The most instructions in a region that is copied only to run without a mask: on a CPU with mask
/// registers, where a mask is nearly free, and on one without.
const LARGEST_COPY_WITH_MASKS: f64 = 80.0;
const LARGEST_COPY_WITHOUT_MASKS: f64 = 200.0;
/// The largest that is copied to make clamped addresses affine, which saves far more.
const LARGEST_INTERIOR: f64 = 2000.0;

pub(super) struct VersioningChooser<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub inputs: &'a InputShapes,
    pub item: &'a Item<'c>,
    pub graph: &'a Graph<'c>,
    pub gang: Gang,
    /// About how many instructions one part's vector code has.
    pub size: f64,
}

impl<'c> VersioningChooser<'_, 'c, '_> {
    /// With [`Versions::Interior`] go the guards that hold there.
    pub fn choose(&self, id: RegionId, loses_lanes: bool) -> (Versions, Vec<Guard<'c>>) {
        let asked = self.job.constraints.versions(id);
        let wants_guards =
            asked.map_or(self.size <= LARGEST_INTERIOR, |it| it == Versions::Interior);
        let is_wide = self.job.lanes > 1 || self.gang != Gang::SINGLE;
        let guards = if wants_guards && is_wide { self.guards() } else { Vec::new() };
        if !guards.is_empty() && (asked.is_some() || self.interior_pays(&guards)) {
            return (Versions::Interior, guards);
        }
        let can_be_full = self.tiles_group() && !loses_lanes;
        let versions = match asked {
            Some(Versions::Masked) if self.gang == Gang::SINGLE => Versions::Masked,
            Some(Versions::Both) => Versions::Both,
            _ if can_be_full => Versions::Full,
            _ if self.is_small() || self.gang != Gang::SINGLE => Versions::Both,
            _ => Versions::Masked,
        };
        (versions, Vec::new())
    }

    fn tiles_group(&self) -> bool {
        let (geometry, axes) = (&self.job.geometry, self.inputs.axes);
        geometry.is_multiple(axes.lanes, self.job.lanes * self.gang.columns)
            && geometry.is_multiple(axes.rows, self.gang.rows)
    }

    fn is_small(&self) -> bool {
        let largest = if self.job.cpu.has_masks {
            LARGEST_COPY_WITH_MASKS
        } else {
            LARGEST_COPY_WITHOUT_MASKS
        };
        self.job.lanes > 1 && self.size <= largest
    }

    fn guards(&self) -> Vec<Guard<'c>> {
        let parameters = self.inputs.in_gang(self.item, self.gang);
        let shapes = Divergence::new(self.job, self.graph, &parameters, self.gang.scope());
        let mut guards = find_guards(self.job, self.graph, &shapes);
        let has_loop = self.graph.loops().next().is_some();
        guards.retain(|guard| !self.fails_in_every_group(guard, has_loop));
        guards
    }

    /// Whether a guard such as `local_id == 0` picks a few work-items of every group. A gang that holds one
    /// would run all of the region under masks, loops included.
    fn fails_in_every_group(&self, guard: &Guard<'c>, has_loop: bool) -> bool {
        let steps = guard.operand_steps.iter().chain([&guard.instruction]);
        let operands: Vec<_> = steps.flat_map(|step| step.operands()).collect();
        let read = || {
            self.item.parameters().filter(|(_, it)| operands.contains(it)).map(|(input, _)| input)
        };
        let is_local = !read()
            .any(|it| matches!(it, Input::GlobalId(_) | Input::GroupId(_) | Input::Carried(_)));
        let is_bound = matches!(guard.predicate, IntPredicate::ULT | IntPredicate::SLT);
        read().any(|it| it == Input::Lane) || has_loop && is_local && !is_bound
    }

    fn interior_pays(&self, guards: &[Guard<'c>]) -> bool {
        // A gang of several parts that does not tile the group needs a masked copy anyway. And rows can
        // share a load only in the interior, where they have no masks of their own.
        let suits_gang = self.gang != Gang::SINGLE && (!self.tiles_group() || self.gang.rows > 1);
        self.job.lanes == 1 || self.is_small() || suits_gang || guards.iter().any(clamps_an_index)
    }
}

/// Whether a guard is a clamp, by itself or through a `select` of integers, and no mere branch.
fn clamps_an_index(guard: &Guard<'_>) -> bool {
    let picks_index = |it: Value<'_>| {
        it.opcode() == Some(Opcode::Select) && it.ty().bits() != Some(1) && !it.ty().is_float()
    };
    guard.instruction.is_clamp() || guard.instruction.users().any(picks_index)
}
