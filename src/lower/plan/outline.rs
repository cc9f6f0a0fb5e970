//! Which copies of a region are made, and their last rewrites as scalar code.

use super::cost::code_size;
use super::gang::Survey;
use super::walk::ask_to_unroll;
use super::{Draft, Gang};
use crate::Result;
use crate::lower::analysis::{Divergence, Graph, Shape};
use crate::lower::prepare::{Guards, SIMPLIFY, mark_addresses, normalise, run_loops_in_unison};
use crate::lower::primitive::Input;
use crate::lower::{Job, Scalar};

/// The largest code that is emitted twice: to do without a mask, on a CPU where masks are nearly free
/// and on another; and to make clamped addresses affine, which saves far more.
const LARGEST_UNMASKED: [u32; 2] = [80, 200];
const LARGEST_UNCLAMPED: u32 = 2000;

const UNROLL_AS_ASKED: &str = "loop-unroll<no-partial;no-peeling;no-upperbound;O1>";

/// The functions of a region before their last clean-up.
pub(super) struct Outline<'c> {
    pub gang: Gang,
    pub whole: Option<Scalar<'c>>,
    pub test: Option<(Scalar<'c>, usize)>,
    pub edge: Option<Scalar<'c>>,
}

impl<'c> Draft<'_, 'c, '_> {
    pub(super) fn outline(
        &self,
        index: usize,
        columns: Option<u32>,
        loses_lanes: bool,
        parameters: &impl Fn(&Scalar<'c>, Gang) -> Vec<Shape>,
    ) -> Outline<'c> {
        let (job, graph, region) = (self.job, &self.graphs[index], &self.cut.regions[index]);
        let shapes = |orientation: usize| {
            self.orientations.get(orientation).map(|it| &it.shapes.regions[index])
        };
        let axes = self.orientations[0].axes;
        let survey =
            Survey { graph, along: &self.orientations[0].shapes.regions[index], across: shapes(1) };
        let size = code_size(job, graph, survey.along);
        let gang = match columns {
            _ if job.lanes == 1 || survey.is_ordered() => Gang::SINGLE,
            Some(columns) => Gang { columns, rows: 1 },
            None => survey.choose(job, axes, size),
        };

        let may_copy = job.lanes > 1 && size <= LARGEST_UNMASKED[usize::from(!job.cpu.has_masks)];
        let tiles = job.geometry.is_multiple(axes[0], job.lanes * gang.columns)
            && job.geometry.is_multiple(axes[1], gang.rows);
        let interior = (job.lanes > 1 && size <= LARGEST_UNCLAMPED).then(|| {
            let shapes = Divergence::new(job, graph, &parameters(region, gang), gang.extent());
            let guards = Guards::find(job, region, graph, &shapes);
            // Edges that exist anyway, or rows that share loads, make the copy pay whatever its size.
            let pays = may_copy
                || guards.straighten_values()
                || gang != Gang::SINGLE && (!tiles || gang.rows > 1);
            pays.then(|| guards.interior(job, region, graph, !self.cut.synchronises))?
        });
        let same = || Some(region.clone());
        match interior.flatten() {
            Some(it) => Outline {
                gang,
                whole: Some(it.region),
                test: Some((it.test, it.guards)),
                edge: same(),
            },
            None if tiles && !loses_lanes => {
                Outline { gang, whole: same(), test: None, edge: None }
            }
            None if may_copy || gang != Gang::SINGLE => {
                Outline { gang, whole: same(), test: None, edge: same() }
            }
            None => Outline { gang, whole: None, test: None, edge: same() },
        }
    }
}

/// Simplifies the interiors, and gives every function the form of addresses that is emitted.
pub(super) fn tidy<'c>(
    job: &Job<'c, '_>,
    outlines: &[Outline<'c>],
    parameters: &impl Fn(&Scalar<'c>, Gang) -> Vec<Shape>,
    in_group: impl Fn(Input) -> Shape,
) -> Result<()> {
    if outlines.iter().any(|outline| outline.test.is_some()) {
        normalise(job, &format!("{SIMPLIFY},adce"))?;
    }
    let (mut unrolls, mut splits) = (false, false);
    for (whole, gang) in outlines.iter().filter_map(|it| Some((it.whole.as_ref()?, it.gang))) {
        let graph = Graph::new(whole.function);
        let shapes = Divergence::new(job, &graph, &parameters(whole, gang), gang.extent());
        unrolls |= ask_to_unroll(job, &graph, &shapes);
        splits |= run_loops_in_unison(job, &graph, &shapes);
    }
    if unrolls {
        normalise(job, &format!("{UNROLL_AS_ASKED},{SIMPLIFY}"))?;
    } else if splits {
        normalise(job, "no-op-function")?;
    }
    for outline in outlines {
        let mut scalars: Vec<_> = outline.whole.iter().chain(&outline.edge).collect();
        scalars.dedup_by_key(|scalar| scalar.function);
        for scalar in scalars {
            mark_addresses(
                job,
                scalar,
                &scalar.inputs.iter().map(|&it| in_group(it)).collect::<Vec<_>>(),
            );
        }
    }
    normalise(job, "early-cse,adce")
}
