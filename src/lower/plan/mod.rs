//! Decides how a kernel's regions run: the axes, the gangs, the records and each memory access.

mod access;
mod alike;
mod context;
mod cost;
mod explain;
mod gang;
mod geometry;
mod latency;
mod narrow;
mod outline;
mod version;
mod walk;
mod windows;

pub(super) use access::{Bundle, Form};
pub(super) use context::{Record, Slot};
pub(super) use gang::{Axes, Gang};
pub(super) use geometry::Geometry;
pub(super) use narrow::Narrow;
pub(super) use version::Version;
pub(super) use windows::Windows;

use self::context::{Shapes, leaves};
use self::cost::{Cost, cost};
use self::outline::{Outline, tidy};
use super::analysis::{Divergence, Extent, Graph, Shape};
use super::prepare::Cut;
use super::primitive::Input;
use super::{Job, Scalar};
use crate::Result;

pub(super) struct Plan<'c> {
    pub cut: Cut<'c>,
    pub axes: Axes,
    pub record: Record<'c>,
    pub regions: Vec<Region<'c>>,
    /// The cycles that one work-item is taken to need.
    cost: f64,
}

/// At least one of `whole` and `edge` is present.
pub(super) struct Region<'c> {
    /// For a whole gang with all its lanes live, and in the interior if there is a test.
    pub whole: Option<Version<'c>>,
    pub test: Option<(Version<'c>, usize)>,
    /// For any one part, under a mask.
    pub edge: Option<Version<'c>>,
    /// The regions that can follow, and whether the kernel can end instead.
    pub successors: Vec<usize>,
    pub finishes: bool,
}

impl Region<'_> {
    pub fn gang(&self) -> Gang {
        self.whole.as_ref().map_or(Gang::SINGLE, |version| version.gang)
    }
}

/// The shapes of a kernel with its lanes along one axis.
struct Orientation<'c> {
    axes: Axes,
    shapes: Shapes<'c>,
    cost: Cost,
}

/// A cut kernel, with what its shapes say before any gang is chosen.
pub(super) struct Draft<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    cut: Cut<'c>,
    graphs: Vec<Graph<'c>>,
    /// The chosen one first, then that of its rows if there are any.
    orientations: Vec<Orientation<'c>>,
}

impl<'a, 'c, 'm> Draft<'a, 'c, 'm> {
    pub fn new(job: &'a Job<'c, 'm>, cut: Cut<'c>) -> Self {
        let graphs = cut.regions.iter().map(|region| Graph::new(region.function)).collect();
        let mut this = Self { job, cut, graphs, orientations: Vec::new() };
        let mut axes: Vec<_> = (0..3).filter(|&axis| this.counts_along(axis)).take(2).collect();
        // Sub-groups follow x, and so does the count of records where the group size is unknown.
        let keeps_x =
            job.lanes == 1 || job.geometry.sight.sub_groups || job.geometry.room(0).is_none();
        if axes.is_empty() || keeps_x && axes[0] != 0 {
            axes.insert(0, 0);
        }
        let other = |axis: usize| {
            axes.iter().take(2).copied().chain(0..3).find(|&it| it != axis).unwrap_or(1)
        };
        let orient = |&axis: &usize| this.orient([axis, other(axis), 3 - axis - other(axis)]);
        let mut orientations: Vec<_> =
            axes.iter().take(if job.lanes == 1 { 1 } else { 2 }).map(orient).collect();
        if matches!(&orientations[..], [first, second] if !keeps_x && second.cost.vector < 0.7 * first.cost.vector)
        {
            orientations.reverse();
        }
        this.orientations = orientations;
        this
    }

    /// Whether a group has several work-items along an axis, as far as the facts or the kernel tell.
    fn counts_along(&self, axis: usize) -> bool {
        let reads_id = |region: &Scalar<'c>| {
            let mut ids =
                region.parameters().filter(|it| self.job.geometry.axis_of(it.0) == Some(axis));
            ids.any(|(_, id)| id.users().next().is_some())
        };
        self.job
            .geometry
            .room(axis)
            .map_or_else(|| self.cut.regions.iter().any(reads_id), |items| items > 1)
    }

    fn orient(&self, axes: Axes) -> Orientation<'c> {
        let (job, cut) = (self.job, &self.cut);
        let shape_of = |input| shape_of(job, cut, None, axes, Gang::SINGLE, input);
        let shapes = Shapes::new(job, cut, &self.graphs, Extent::Part, shape_of);
        let mut cost: Cost =
            self.graphs.iter().zip(&shapes.regions).map(|(it, shapes)| cost(job, it, shapes)).sum();
        cost.vector /= job
            .geometry
            .room(axes[0])
            .map_or(1.0, |items| geometry::utilisation(items.max(1), job.lanes));
        Orientation { axes, shapes, cost }
    }

    /// `columns` fixes the size of the gangs.
    pub fn finish(self, columns: Option<u32>) -> Result<Plan<'c>> {
        let (job, cut, chosen) = (self.job, &self.cut, &self.orientations[0]);
        let varies = |input| job.geometry.shape_in_group(input);
        let in_group = Shapes::new(job, cut, &self.graphs, Extent::Group, varies);
        let loses_lanes =
            (0..cut.regions.len()).any(|it| self.loses_lanes(it, &in_group.regions[it]));
        let record = Record::new(job, cut, [&chosen.shapes.slots, &in_group.slots], loses_lanes);
        let parameters = |scalar: &Scalar<'c>, gang| -> Vec<Shape> {
            scalar
                .inputs
                .iter()
                .map(|&it| shape_of(job, cut, Some(&record), chosen.axes, gang, it))
                .collect()
        };

        let outline = |index| self.outline(index, columns, loses_lanes, &parameters);
        let outlines: Vec<_> = (0..cut.regions.len()).map(outline).collect();
        if job.lanes > 1 {
            tidy(job, &outlines, &parameters, |input| match input {
                Input::Carried(slot) => in_group.slots[slot],
                _ => varies(input),
            })?;
        }
        let version = |scalar: Scalar<'c>, gang| {
            Version::new(job, scalar.clone(), gang, &parameters(&scalar, gang))
        };
        let region = |Outline { gang, whole, test, edge }| {
            let (whole, edge) =
                (whole.map(|it| version(it, gang)), edge.map(|it| version(it, Gang::SINGLE)));
            let graphs = || whole.iter().chain(&edge).map(|version| &version.graph);
            let mut successors: Vec<_> =
                graphs().flat_map(|it| leaves(job, cut, it)).map(|it| it.2.region).collect();
            successors.sort_unstable();
            successors.dedup();
            let finishes = graphs().any(|graph| finishes(job, cut, graph));
            Region {
                test: test.map(|(it, guards)| (version(it, gang), guards)),
                whole,
                edge,
                successors,
                finishes,
            }
        };
        let regions = outlines.into_iter().map(region).collect();
        let (axes, cost) =
            (chosen.axes, if job.lanes > 1 { chosen.cost.vector } else { chosen.cost.scalar });
        Ok(Plan { cut: self.cut, axes, record, regions, cost })
    }

    /// Whether some work-items can return while others go on to a barrier.
    fn loses_lanes(&self, region: usize, in_group: &Divergence<'c>) -> bool {
        let graph = &self.graphs[region];
        let mut leaves = leaves(self.job, &self.cut, graph);
        leaves.any(|(id, ..)| in_group.flow.steps[id].mask != 0)
            && finishes(self.job, &self.cut, graph)
    }
}

/// The shape of an input in a gang. That of a carried value needs the record.
fn shape_of<'c>(
    job: &Job<'c, '_>,
    cut: &Cut<'c>,
    record: Option<&Record>,
    axes: Axes,
    gang: Gang,
    input: Input,
) -> Shape {
    let per_part = |stride| Shape {
        steps: (gang == Gang::SINGLE).then_some([0, 0]),
        ..Shape::per_part(stride)
    };
    match (input, record) {
        _ if job.lanes == 1 => Shape::UNIFORM,
        (Input::Private(index), _) => per_part(cut.privates[index].stride as i64),
        (Input::Carried(slot), Some(record)) => match record.slots[slot] {
            Slot::Shared => Shape::UNIFORM,
            Slot::Affine { stride, .. } => per_part(stride),
            Slot::Varying { likely, .. } => Shape::likely(likely),
        },
        _ => gang.shape_of(job, axes, input),
    }
}

/// Whether a path through a region reaches no barrier.
fn finishes<'c>(job: &Job<'c, '_>, cut: &Cut<'c>, graph: &Graph<'c>) -> bool {
    let mut open = vec![true; graph.end()];
    leaves(job, cut, graph).for_each(|(id, ..)| open[id] = false);
    let mut reached = vec![false; graph.end() + 1];
    reached[0] = true;
    for id in 0..graph.end() {
        if reached[id] && open[id] {
            graph.nodes[id].successors.iter().for_each(|&to| reached[to] = true);
        }
    }
    reached[graph.end()]
}
