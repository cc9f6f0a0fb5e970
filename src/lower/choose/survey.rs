//! What the analyses say of a kernel's regions, with the lanes along each axis that could take them.

use cranelift_entity::PrimaryMap;

use super::Candidate;
use super::forms::FormChooser;
use super::inputs::{InputShapes, shape_in_gang};
use crate::lower::Job;
use crate::lower::analysis::{
    AddressForm, Graph, RegionShapes, Roots, ShapeScope, can_finish, exits, waits_for_others,
};
use crate::lower::choices::{Accesses, Axes, Gang};
use crate::lower::cost::Widened;
use crate::lower::regions::{RegionId, Regions};
use crate::primitive::Axis;

pub struct Survey<'c> {
    pub(super) graphs: PrimaryMap<RegionId, Graph<'c>>,
    /// One or two. Each takes the other's axis for its rows.
    pub(super) orientations: Vec<Orientation<'c>>,
    in_group: RegionShapes<'c>,
    /// Some work-items can return while others go on to a barrier.
    pub loses_lanes: bool,
    /// A loop may wait for another work-item.
    pub(super) waits: bool,
}

/// The kernel with its lanes along one axis, in gangs of one part.
pub(super) struct Orientation<'c> {
    pub axes: Axes,
    shapes: RegionShapes<'c>,
    /// The forms that the accesses are expected to take.
    accesses: PrimaryMap<RegionId, Accesses<'c>>,
}

impl<'c> Survey<'c> {
    pub fn new(job: &Job<'c, '_>, regions: &Regions<'c>) -> Self {
        let graphs: PrimaryMap<_, _> =
            regions.items.values().map(|item| Graph::new(item.function)).collect();
        let orient = |axes| Orientation::new(job, regions, &graphs, axes);
        let orientations = possible_axes(job, regions).into_iter().map(orient).collect();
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
        Self { graphs, orientations, in_group, loses_lanes, waits }
    }

    pub(super) fn widened(&self, orientation: usize, id: RegionId) -> Widened<'_, 'c> {
        let Orientation { shapes, accesses, .. } = &self.orientations[orientation];
        Widened {
            graph: &self.graphs[id],
            shapes: &shapes.regions[id],
            accesses: &accesses[id],
            has_all_lanes: true,
        }
    }

    /// The orientation whose lanes run along the rows of this one.
    pub(super) fn across(&self, orientation: usize) -> Option<usize> {
        (self.orientations.len() == 2).then(|| 1 - orientation)
    }

    pub fn inputs(
        &self,
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        candidate: &Candidate,
    ) -> InputShapes {
        let Orientation { axes, shapes, .. } = &self.orientations[candidate.orientation];
        InputShapes::new(job, regions, *axes, shapes, &self.in_group)
    }

    /// Whether even the masked version of a region starts with all its lanes live.
    pub fn has_only_full_parts(
        &self,
        job: &Job<'c, '_>,
        candidate: &Candidate,
        id: RegionId,
    ) -> bool {
        let axis = self.orientations[candidate.orientation].axes.lanes;
        job.geometry.is_multiple(axis, job.lanes) && (!self.loses_lanes || id == RegionId::FIRST)
    }
}

impl<'c> Orientation<'c> {
    fn new(
        job: &Job<'c, '_>,
        regions: &Regions<'c>,
        graphs: &PrimaryMap<RegionId, Graph<'c>>,
        axes: Axes,
    ) -> Self {
        let shape_of =
            |input| shape_in_gang(&job.geometry, &regions.privates, axes, Gang::SINGLE, input);
        let shapes = RegionShapes::new(job, regions, graphs, ShapeScope::Part, shape_of);
        let mut accesses = PrimaryMap::new();
        for (id, item) in &regions.items {
            let chooser = FormChooser {
                job,
                graph: &graphs[id],
                shapes: &shapes.regions[id],
                has_all_lanes: true,
            };
            accesses.push(chooser.accesses(item, AddressForm::Anticipated, |_| None));
        }
        Self { axes, shapes, accesses }
    }
}

/// Sub-groups follow x, and so does the count of records where the size of a group is unknown.
pub(super) fn keeps_lanes_along_x(job: &Job<'_, '_>) -> bool {
    job.lanes == 1 || job.geometry.sight.sub_groups || job.geometry.room(Axis::X).is_none()
}

/// The lanes can take one of the first two axes along which a group has several work-items.
fn possible_axes<'c>(job: &Job<'c, '_>, regions: &Regions<'c>) -> Vec<Axes> {
    let reads_id = |axis| {
        let mut used = regions.items.values().flat_map(|item| item.used_parameters());
        used.any(|(input, _)| job.geometry.axis_of(input) == Some(axis))
    };
    let is_long = |&axis: &Axis| match job.geometry.room(axis) {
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
