//! The steps of a lowering, in order.

use cranelift_entity::PrimaryMap;

use super::choices::{Choices, Constraints, Gang};
use super::choose::{self, Alternatives, Candidate, Survey};
use super::finish::{self, Effort};
use super::kernel::{self, ScalarKernel};
use super::plan::{Plan, Region};
use super::record::Record;
use super::regions::{RegionId, Regions};
use super::step::{Halt, Step, Watch};
use super::transform::{self, SIMPLIFY, Versioned, normalize};
use super::{Job, Lowered, Request, cost, emit, explain, refusals};
use crate::abi::{Checks, Event, Interface};
use crate::llvm::{Context, Value};
use crate::model::Module;
use crate::primitive::{Item, Primitive};
use crate::{Error, Result};

pub(crate) fn lower<'c>(
    context: &'c Context,
    source: &Module,
    request: &Request,
) -> Result<Lowered<'c>> {
    let watch = Watch { cancelled: Some(request.cancelled), ..Watch::default() };
    first_valid(|effort| {
        run(context, source, request, watch, effort)
            .map_err(|halt| refusals::with_place(source, request.entry, halt.into_error()))
    })
}

/// LLVM's passes can break valid vector code, and its code generator would then end the process.
fn first_valid<'c>(attempt: impl Fn(Effort) -> Result<Lowered<'c>>) -> Result<Lowered<'c>> {
    let lowered = attempt(Effort::Full)?;
    if lowered.module.verify_vector_code().is_ok() {
        return Ok(lowered);
    }
    let lowered = attempt(Effort::Plain)?;
    lowered.module.verify_vector_code().map_err(Error::internal)?;
    Ok(lowered)
}

/// The IR after a step.
pub(crate) fn dump(source: &Module, request: &Request, step: Step) -> Result<String> {
    let watch = Watch { last: Some(step), ..Watch::default() };
    Halt::into_dump(run(&Context::new(), source, request, watch, Effort::Full))
}

/// Finds what lowering would refuse. It stops after the step `library`, unless the answer depends on what
/// the optimiser removes.
pub(crate) fn check(source: &Module, request: &Request) -> Result<()> {
    let outcome = if refusals::depends_on_optimizer(source, request.entry) {
        dump(source, request, Step::Regions).map(drop)
    } else {
        let context = Context::new();
        let kernel =
            kernel::with_kernel(&context, source, request, Watch::default(), |_, _| Ok(()));
        kernel.map(drop).map_err(Halt::into_error)
    };
    outcome.map_err(|error| refusals::with_place(source, request.entry, error))
}

fn run<'c>(
    context: &'c Context,
    source: &Module,
    request: &Request,
    watch: Watch,
    effort: Effort,
) -> Result<Lowered<'c>, Halt> {
    let (module, (Expansion { interface, explanation, alternatives, live_blocks }, prints)) =
        kernel::with_kernel(context, source, request, watch, |job, kernel| {
            Ok((expand(job, kernel, request, effort)?, kernel.prints))
        })?;
    Ok(Lowered { module, interface, explanation, alternatives, prints, live_blocks })
}

/// The part of a [`Lowered`] that follows from the plan.
struct Expansion {
    interface: Interface,
    explanation: String,
    alternatives: Vec<Constraints>,
    live_blocks: Vec<u32>,
}

/// From a kernel whose built-ins have bodies to its work-group function, with an account of that.
fn expand<'c>(
    mut job: Job<'c, '_>,
    kernel: &mut ScalarKernel<'c>,
    request: &Request,
    effort: Effort,
) -> Result<Expansion, Halt> {
    job.step(Step::FastMath, || transform::apply_fast_math(&job))?;
    job.step(Step::Stack, || transform::use_stack(&job, kernel))?;
    let kept = choose::callees_to_keep(&job, kernel);
    job.step(Step::Inline, || transform::inline_all_but(&job, kernel, &kept))?;

    let mut scalar_reason = choose::reason_for_one_lane(&job);
    let mut alternatives = Alternatives::default();
    let plan = loop {
        let item = transform::build_item(&job, kernel)?;
        job.done(Step::Item)?;
        job.step(Step::ForwardProgress, || {
            kernel.vote.map_or(Ok(()), |vote| transform::ensure_forward_progress(&job, &item, vote))
        })?;
        let regions = prepare(&job, &item)?;
        let survey = Survey::new(&job, &regions);
        let candidates = choose::candidates(&job, &survey);
        alternatives.note_candidates(&job, &survey, &candidates);
        let candidate = candidates[0];
        if candidate.lanes == job.lanes {
            break plan(&job, regions, &survey, &candidate)?;
        }
        // The regions were prepared for other lanes, so the item is built again from the kernel.
        regions.erase();
        job.set_lanes(candidate.lanes);
        scalar_reason = candidate.scalar_reason;
    };

    let (alternatives, live_blocks) = (alternatives.of(&job, &plan), live_blocks(&job));
    emit::work_group_function(&job, &plan, kernel.local_bytes, request.symbol);
    let interface = plan.interface(&job, kernel.local_bytes);
    let explanation = if request.explains {
        explain::explain(&job, &plan, scalar_reason, effort)
    } else {
        String::new()
    };
    job.step(Step::Emit, || finish::drop_scalar_code(&job, request.symbol))?;
    if job.is_debugged {
        finish::describe_functions(&job, &request.entry.name, request.symbol)?;
    } else if request.explains {
        job.module.strip_debug_info();
    }

    job.step(Step::Optimize, || finish::optimize(&job, effort))?;
    job.step(Step::Finish, || finish::fit_to_back_end(&job))?;
    Ok(Expansion { interface, explanation, alternatives, live_blocks })
}

/// The blocks whose reports the optimiser has left.
fn live_blocks(job: &Job<'_, '_>) -> Vec<u32> {
    let functions =
        job.live_functions().filter(|_| job.checks.is_some_and(Checks::reports_coverage));
    let is_report = |it: &_| job.primitives.of(*it) == Some(Primitive::Report(Event::Block));
    let reports = functions.flat_map(Value::instructions).filter(is_report);
    reports.filter_map(|it| it.operand(0).as_unsigned()).map(|site| site as u32).collect()
}

/// Simplifies the code of one work-item, and cuts it at its barriers.
pub(super) fn prepare<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<Regions<'c>, Halt> {
    job.step(Step::InPlace, || transform::read_in_place(job))?;
    job.step(Step::Simplify, || {
        normalize(job, &format!("sroa,{SIMPLIFY},loop-mssa(loop-rotate)"))
    })?;
    job.step(Step::Unroll, || transform::unroll(job, item))?;
    let vector_gain = cost::gain_of_long_vectors(job);
    job.step(Step::Scalarize, || transform::scalarize(job))?;
    job.step(Step::Split, || transform::split_large_functions(job))?;

    job.step(Step::Propagate, || transform::propagate(job))?;
    job.step(Step::SelectStores, || transform::select_stores(job))?;
    job.step(Step::Unset, || transform::finalize_unset_memory(job))?;
    job.step(Step::JoinBarriers, || transform::join_barriers(job, item))?;
    let regions = Regions { vector_gain, ..transform::cut_regions(job, item)? };
    job.done(Step::Regions)?;
    Ok(regions)
}

/// Makes the rest of a candidate's choices, and rewrites the regions to suit them.
pub(super) fn plan<'c>(
    job: &Job<'c, '_>,
    regions: Regions<'c>,
    survey: &Survey<'c>,
    candidate: &Candidate,
) -> Result<Plan<'c>, Halt> {
    let inputs = survey.inputs(job, &regions, candidate);
    let mut choices =
        Choices::new(job.lanes, candidate.axis, job.rules_left_out(), job.constraints);
    let mut versioned = PrimaryMap::<RegionId, Versioned<'c>>::new();
    for id in regions.items.keys() {
        let (chosen, guards) = choose::region(job, survey, &inputs, candidate, &regions, id);
        versioned.push(transform::version(job, &regions, id, chosen.versions, &guards));
        choices.regions.push(chosen);
    }
    job.step(Step::Version, || transform::simplify_interiors(job, versioned.values()))?;

    job.step(Step::Loops, || {
        let full = versioned
            .iter()
            .filter_map(|(id, it)| Some((it.full.as_ref()?, choices.regions[id].gang)));
        let rewrites = full.map(|(item, gang)| choose::loop_rewrites(job, &inputs, item, gang));
        transform::rewrite_loops(job, rewrites.collect())
    })?;
    job.step(Step::Addresses, || {
        let items = versioned.values().flat_map(Versioned::bodies);
        let items = items.chain(&regions.callees);
        transform::mark_addresses(job, items.map(|item| (item, inputs.in_group(item))))
    })?;

    let mut planned = PrimaryMap::new();
    for (id, Versioned { full, masked, test }) in versioned {
        let mut chooser = choose::VersionPlanner::new(job, &inputs, id);
        let full = full.map(|item| chooser.version(item, choices.regions[id].gang, true));
        let gang = full.as_ref().map_or(Gang::SINGLE, |version| version.gang);
        let has_all_lanes = survey.has_only_full_parts(job, candidate, id);
        let masked = masked.map(|item| chooser.version(item, Gang::SINGLE, has_all_lanes));
        let test = test.map(|(item, guards)| (chooser.version(item, gang, true), guards));
        (choices.regions[id].gang, choices.regions[id].forms) = (gang, chooser.forms);
        planned.push(Region::new(job, &regions, full, masked, test));
    }
    job.constraints.check(&choices)?;

    let callees = choose::callees(job, &regions, planned.values().flat_map(Region::bodies));
    let record = Record::new(job, &regions, &inputs, survey.loses_lanes);
    let axes = inputs.axes;
    let outlines_regions = choose::outlines_regions(job, &regions);
    let group_size = choose::group_size(job, axes, choices.widest_gang(), candidate.cycles);
    Ok(Plan {
        choices,
        axes,
        scalar: regions,
        record,
        regions: planned,
        callees,
        outlines_regions,
        group_size,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorKind, llvm};

    #[test]
    fn broken_ir_is_lowered_again_plainly_and_never_handed_on() {
        let context = Context::new();
        let outcome = |is_valid: fn(Effort) -> bool| {
            first_valid(|effort| {
                let module =
                    llvm::Module::parse(&context, "define void @f() { ret void }").unwrap();
                if !is_valid(effort) {
                    context.append_block(module.function("f").unwrap(), "unterminated");
                }
                let explanation = if effort == Effort::Full { "full" } else { "plain" }.to_owned();
                let interface = Interface::from_words(Default::default());
                Ok(Lowered {
                    module,
                    interface,
                    explanation,
                    alternatives: Vec::new(),
                    prints: false,
                    live_blocks: Vec::new(),
                })
            })
            .map(|lowered| lowered.explanation)
        };
        assert_eq!(outcome(|_| true).unwrap(), "full");
        assert_eq!(outcome(|effort| effort == Effort::Plain).unwrap(), "plain");
        assert_eq!(outcome(|_| false).unwrap_err().kind(), ErrorKind::Internal);
    }
}
