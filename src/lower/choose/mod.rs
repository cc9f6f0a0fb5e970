//! Makes the choices. Nothing here changes any IR.
//!
//! They come in this order, since each reads the code as the earlier ones have left it:
//!
//! 1. `lanes`: how many, from the grid alone.
//! 2. `inlining`: which functions stay calls.
//! 3. `candidates`: the axis of the lanes, or one lane after all, by price.
//! 4. `gang` (or `jam`, with one lane) and `versions`, for each region.
//! 5. `loops`, and then `forms`, `bypass` and `prefetch`, for each version, and last for each callee.
//! 6. `group_size`, where the kernel leaves that to us.
//!
//! `alternatives` then lists the plans near the chosen one, which a runtime may measure against it.

mod alternatives;
mod bypass;
mod call_sites;
mod candidates;
mod forms;
mod gang;
mod group_size;
mod inlining;
mod jam;
mod lanes;
mod loops;
mod prefetch;
mod survey;
mod versions;

pub(super) use self::alternatives::Alternatives;
use self::call_sites::CallSites;
pub(super) use self::candidates::{Candidate, candidates};
pub(super) use self::group_size::group_size;
pub(super) use self::inlining::callees_to_keep;
pub(super) use self::lanes::{geometry, reason_for_one_lane, usual_sub_group_size};
pub(super) use self::loops::loop_rewrites;
pub(super) use self::survey::Survey;
use super::analysis::{AddressForm, Divergence, Graph, Guard, Shape, WholeVectors};
use super::choices::{AccessForm, Accesses, FormKind, Gang, InputShapes, RegionChoices};
use super::plan::Version;
use super::regions::{RegionId, Regions};
use super::{Job, Rule, cost};
use crate::primitive::Item;

/// LLVM's loop passes take time quadratic in the loops of one function. Up to this many regions, that is
/// still less than it takes to compile a function for each.
const MOST_REGIONS_TOGETHER: usize = 300;

/// The gang and the versions of a region, and the guards that hold in its interior if it has one.
pub(super) fn region<'c>(
    job: &Job<'c, '_>,
    survey: &Survey<'c>,
    inputs: &InputShapes,
    candidate: &Candidate,
    regions: &Regions<'c>,
    id: RegionId,
) -> (RegionChoices, Vec<Guard<'c>>) {
    let item = &regions.items[id];
    let code = survey.widened(candidate.loop_order, id);
    let size = cost::size(job, code);
    let interchanged =
        survey.interchanged(candidate.loop_order).map(|other| survey.widened(other, id).shapes);
    let gang = if job.lanes == 1 {
        jam::JamChooser { job, regions, inputs, item, graph: code.graph }.choose(id)
    } else {
        gang::GangChooser { job, code, interchanged, axes: inputs.axes, size }.choose(id)
    };
    let (versions, guards) =
        versions::VersioningChooser { job, inputs, item, graph: code.graph, gang, size }
            .choose(id, survey.loses_lanes);
    (RegionChoices { gang, versions, forms: Vec::new() }, guards)
}

/// Decides the forms of the accesses, and the bypasses, for each version of one region.
pub(super) struct VersionPlanner<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    inputs: &'a InputShapes,
    region: RegionId,
    /// The forms of the interleave groups of all the versions so far, for the text of the plan.
    pub forms: Vec<FormKind>,
}

impl<'a, 'c, 'm> VersionPlanner<'a, 'c, 'm> {
    pub fn new(job: &'a Job<'c, 'm>, inputs: &'a InputShapes, region: RegionId) -> Self {
        Self { job, inputs, region, forms: Vec::new() }
    }

    /// `has_all_lanes` says that no lane is dead when the version starts.
    pub fn version(&mut self, item: Item<'c>, gang: Gang, has_all_lanes: bool) -> Version<'c> {
        let parameters = self.inputs.in_gang(&item, gang);
        let asked = |group| self.job.constraints.form(self.region, self.forms.len() + group);
        let version = version(self.job, item.clone(), &parameters, gang, has_all_lanes, asked);
        // One lane has no masks, so a branch that the interior has not lost rules out several parts.
        if self.job.lanes == 1 && version.shapes.control.has_divergent_branch() {
            return self.version(item, Gang::SINGLE, has_all_lanes);
        }
        self.forms.extend(version.accesses.iter().map(|access| access.form.kind()));
        version
    }
}

/// The one version of each callee that these versions of the regions reach.
pub(super) fn callees<'a, 'c: 'a>(
    job: &Job<'c, '_>,
    regions: &Regions<'c>,
    callers: impl Iterator<Item = &'a Version<'c>>,
) -> Vec<Version<'c>> {
    let (mut sites, mut versions) = (CallSites::default(), Vec::new());
    callers.for_each(|caller| sites.add(widened(caller), 1.0));
    for item in &regions.callees {
        let Some(call) = sites.of(item.function) else { continue };
        let asked = |_| job.constraints.preferred_form();
        let version =
            version(job, item.clone(), &call.parameters, Gang::SINGLE, call.has_all_lanes, asked);
        sites.add(widened(&version), call.frequency);
        versions.push(version);
    }
    versions
}

fn widened<'a, 'c>(version: &'a Version<'c>) -> cost::Widened<'a, 'c> {
    let &Version { ref graph, ref shapes, ref accesses, has_all_lanes, .. } = version;
    cost::Widened { graph, shapes, accesses, has_all_lanes }
}

/// `asked` gives the form that is wanted for the interleave group with a number.
fn version<'c>(
    job: &Job<'c, '_>,
    item: Item<'c>,
    parameters: &[Shape],
    gang: Gang,
    has_all_lanes: bool,
    asked: impl Fn(usize) -> Option<FormKind>,
) -> Version<'c> {
    let graph = Graph::new(item.function);
    let shapes = Divergence::new(job, &graph, parameters, gang.scope());
    let chooser = forms::FormChooser { job, graph: &graph, shapes: &shapes, has_all_lanes };
    let accesses = chooser.accesses(&item, AddressForm::Final, asked);
    let whole_vectors = whole_vectors(job, &shapes, &accesses);
    let bypasses = bypass::bypasses(job, &graph, &shapes, &accesses);
    let prefetches = prefetch::prefetches(job, &item, &graph, &shapes, &accesses);
    Version {
        item,
        gang,
        has_all_lanes,
        graph,
        shapes,
        accesses,
        whole_vectors,
        bypasses,
        prefetches,
    }
}

fn whole_vectors<'c>(
    job: &Job<'c, '_>,
    shapes: &Divergence<'c>,
    accesses: &Accesses<'c>,
) -> WholeVectors<'c> {
    if !job.uses(Rule::WholeVectors) {
        return WholeVectors::default();
    }
    // Only runs that the CPU can mask. The others fall back to a loop over the live lanes, which gives a
    // vector for each field and not the order of memory.
    let runs = accesses.iter().filter(|it| {
        matches!(it.form, AccessForm::Run(_)) && job.cpu.masks_memory(it.group.field_bytes)
    });
    WholeVectors::find(job, shapes, runs.map(|access| &access.group))
}

/// Whether each region's work-item loops become a function. The calls cost little beside the regions' own
/// work, and a profile names each function. Code that can fail is not outlined, since a fault ends the launch by returning from the function
/// that it is in.
pub(super) fn outlines_regions(job: &Job<'_, '_>, regions: &Regions<'_>) -> bool {
    job.uses(Rule::OutlineRegions)
        && (regions.items.len() > MOST_REGIONS_TOGETHER || job.is_debugged)
        && job.checks.is_none()
        && !regions.can_fail
}
