//! What the analyses say of a kernel's regions, with the lanes along each axis that could take them.

use cranelift_entity::PrimaryMap;

use super::Candidate;
use super::call_sites::{CallSites, CommonCall};
use super::forms::FormChooser;
use crate::lower::Job;
use crate::lower::analysis::{
    AddressForm, Divergence, Graph, RegionShapes, Roots, ShapeScope, can_finish, exits,
    waits_for_others,
};
use crate::lower::choices::{Accesses, Axes, Gang};
use crate::lower::choices::{InputShapes, shape_in_gang};
use crate::lower::cost::Widened;
use crate::lower::regions::{RegionId, Regions};
use crate::primitive::Axis;

pub struct Survey<'c> {
    pub(super) graphs: PrimaryMap<RegionId, Graph<'c>>,
    callee_graphs: Vec<Graph<'c>>,
    /// One or two. The second is the first with the axes of the lanes and of the rows interchanged.
    pub(super) loop_orders: Vec<LoopOrder<'c>>,
    in_group: RegionShapes<'c>,
    /// Some work-items can return while others go on to a barrier.
    pub loses_lanes: bool,
    /// A loop may wait for another work-item.
    pub(super) waits: bool,
    /// [`Regions::vector_gain`].
    pub(super) vector_gain: f64,
}

/// One order of the work-item loops, with the analyses of the kernel for it, in gangs of one part.
pub(super) struct LoopOrder<'c> {
    pub axes: Axes,
    shapes: RegionShapes<'c>,
    /// The forms that the accesses are expected to take.
    accesses: PrimaryMap<RegionId, Accesses<'c>>,
    callees: Vec<SurveyedCallee<'c>>,
}

struct SurveyedCallee<'c> {
    /// Its index among the survey's graphs of callees.
    graph: usize,
    call: CommonCall,
    shapes: Divergence<'c>,
    accesses: Accesses<'c>,
}

impl<'c> SurveyedCallee<'c> {
    fn widened<'a>(&'a self, graphs: &'a [Graph<'c>]) -> Widened<'a, 'c> {
        let Self { graph, call, shapes, accesses } = self;
        Widened { graph: &graphs[*graph], shapes, accesses, has_all_lanes: call.has_all_lanes }
    }
}

impl<'c> Survey<'c> {
    pub fn new(job: &Job<'c, '_>, regions: &Regions<'c>) -> Self {
        let graphs: PrimaryMap<_, _> =
            regions.items.values().map(|item| Graph::new(item.function)).collect();
        let callee_graphs: Vec<_> =
            regions.callees.iter().map(|it| Graph::new(it.function)).collect();
        let analyse = |axes| LoopOrder::new(job, regions, &graphs, &callee_graphs, axes);
        let loop_orders = possible_axes(job, regions).into_iter().map(analyse).collect();
        let shape_of = |input| job.geometry.shape_in_group(input);
        let in_group = RegionShapes::new(job, regions, &graphs, ShapeScope::Group, shape_of);
        let loses_lanes = graphs.iter().any(|(id, graph)| {
            let control = &in_group.regions[id].control;
            exits(job, regions, graph).any(|(block, ..)| !control.has_all_lanes(block))
                && can_finish(job, regions, graph)
        });
        let waits = graphs.iter().any(|(id, graph)| {
            waits_for_others(graph, &Roots::new(job, &regions.items[id], graph))
        });
        let vector_gain = regions.vector_gain;
        Self { graphs, callee_graphs, loop_orders, in_group, loses_lanes, waits, vector_gain }
    }

    pub(super) fn widened(&self, loop_order: usize, id: RegionId) -> Widened<'_, 'c> {
        let LoopOrder { shapes, accesses, .. } = &self.loop_orders[loop_order];
        Widened {
            graph: &self.graphs[id],
            shapes: &shapes.regions[id],
            accesses: &accesses[id],
            has_all_lanes: true,
        }
    }

    /// The sum of a price over all regions and callees, each as often as it runs.
    pub(super) fn total(&self, loop_order: usize, price: impl Fn(Widened<'_, 'c>) -> f64) -> f64 {
        let regions = self.graphs.keys().map(|id| price(self.widened(loop_order, id)));
        let callees = self.loop_orders[loop_order].callees.iter();
        let callees = callees.map(|it| it.call.frequency * price(it.widened(&self.callee_graphs)));
        regions.chain(callees).sum()
    }

    /// The other loop order, if there is one. Its lanes run along the rows of this one.
    pub(super) fn interchanged(&self, loop_order: usize) -> Option<usize> {
        (self.loop_orders.len() == 2).then(|| 1 - loop_order)
    }

    pub fn inputs(
        &self,
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        candidate: &Candidate,
    ) -> InputShapes {
        let LoopOrder { axes, shapes, .. } = &self.loop_orders[candidate.loop_order];
        InputShapes::new(job, regions, *axes, shapes, &self.in_group)
    }

    /// Whether even the masked version of a region starts with all its lanes live.
    pub fn has_only_full_parts(
        &self,
        job: &Job<'c, '_>,
        candidate: &Candidate,
        id: RegionId,
    ) -> bool {
        let axis = self.loop_orders[candidate.loop_order].axes.lanes;
        job.geometry.is_multiple(axis, job.lanes) && (!self.loses_lanes || id == RegionId::FIRST)
    }
}

impl<'c> LoopOrder<'c> {
    fn new(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        graphs: &PrimaryMap<RegionId, Graph<'c>>,
        callee_graphs: &[Graph<'c>],
        axes: Axes,
    ) -> Self {
        let shape_of =
            |input| shape_in_gang(&job.geometry, &regions.privates, axes, Gang::SINGLE, input);
        let shapes = RegionShapes::new(job, regions, graphs, ShapeScope::Part, shape_of);
        let anticipate = |item, graph, shapes: &Divergence<'c>, has_all_lanes| {
            let chooser = FormChooser { job, graph, shapes, has_all_lanes };
            chooser.accesses(item, AddressForm::Anticipated, |_| None)
        };
        let (mut accesses, mut sites) = (PrimaryMap::new(), CallSites::default());
        for (id, item) in &regions.items {
            let (graph, shapes) = (&graphs[id], &shapes.regions[id]);
            accesses.push(anticipate(item, graph, shapes, true));
            sites.add(Widened { graph, shapes, accesses: &accesses[id], has_all_lanes: true }, 1.0);
        }
        let mut callees = Vec::new();
        for (index, (item, graph)) in regions.callees.iter().zip(callee_graphs).enumerate() {
            let Some(call) = sites.of(item.function) else { continue };
            let shapes = Divergence::new(job, graph, &call.parameters, ShapeScope::Part);
            let accesses = anticipate(item, graph, &shapes, call.has_all_lanes);
            let callee = SurveyedCallee { graph: index, call, shapes, accesses };
            sites.add(callee.widened(callee_graphs), callee.call.frequency);
            callees.push(callee);
        }
        Self { axes, shapes, accesses, callees }
    }
}

/// Whether the lanes must run along x. Sub-groups are defined that way. And if the size of a group is
/// unknown, the caller allocates a record for each sub-group, which it counts along x.
pub(super) fn keeps_lanes_along_x(job: &Job<'_, '_>) -> bool {
    job.lanes == 1
        || job.geometry.visibility.sub_groups
        || job.geometry.max_extent(Axis::X).is_none()
}

/// The lanes can take one of the first two axes along which a group has several work-items.
fn possible_axes<'c>(job: &Job<'c, '_>, regions: &Regions<'c>) -> Vec<Axes> {
    let reads_id = |axis| {
        let mut used = regions.items.values().flat_map(|item| item.used_parameters());
        used.any(|(input, _)| job.geometry.axis_of(input) == Some(axis))
    };
    let is_long = |&axis: &Axis| match job.geometry.max_extent(axis) {
        _ if axis == Axis::X && keeps_lanes_along_x(job) => true,
        Some(items) => items > 1,
        None => reads_id(axis),
    };
    match Axis::ALL.into_iter().filter(is_long).collect::<Vec<_>>()[..] {
        [] | [Axis::X] => vec![Axes::new(Axis::X, Axis::Y)],
        [only] => vec![Axes::new(only, Axis::X)],
        [first, second, ..] if job.lanes == 1 => vec![Axes::new(first, second)],
        [first, second, ..] => vec![Axes::new(first, second), Axes::new(second, first)],
    }
}
