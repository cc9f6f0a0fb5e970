//! The code of one work-item, read from LLVM IR, so that a test can run single steps on it.
//!
//! The module defines one function. Each parameter is named for the input that it is, as in a dump:
//! `%global_id.x`, `%local_id.y`, `%lane`, `%local.0`, `%argument.2`. A pointer argument is a small buffer,
//! and overlaps no other if it is `noalias`. A call of `@spirl.barrier` is a barrier.

use super::choose::{self, Survey};
use super::step::{Halt, Step, Watch};
use super::{Job, Settings, pipeline, transform};
use crate::abi::{ArgumentFact, Facts};
use crate::library::Features;
use crate::library::group::GroupVisibility;
use crate::llvm::{AttributePlace, Context, Module, Value};
use crate::primitive::{Axis, Input, Item, Passing, Primitive, Primitives};
use crate::{Error, Limits, Result};

/// The IR of an item after the steps from `first` to `last`.
pub(crate) fn dump_item(
    text: &str,
    settings: &Settings,
    first: Step,
    last: Step,
) -> Result<String> {
    if !(Step::Simplify..=Step::Regions).contains(&first) || !(first..Step::Emit).contains(&last) {
        return Err(Error::usage(format_args!(
            "IR can start before a step from {} to {}, and stop after that or a later one up to {}",
            Step::Simplify,
            Step::Regions,
            Step::Addresses
        )));
    }
    let watch = Watch { first: Some(first), last: Some(last), cancelled: None };
    Halt::into_dump(with_item(&Context::new(), text, settings, watch, |job, item| {
        let regions = pipeline::prepare(job, item)?;
        let survey = Survey::new(job, &regions);
        let candidates = choose::candidates(job, &survey);
        let candidate = candidates.iter().find(|it| it.lanes == job.lanes);
        let candidate = candidate.ok_or_else(|| Error::usage("this code needs one lane"))?;
        pipeline::plan(job, regions, &survey, candidate).map(drop)
    }))
}

pub(super) fn with_item<'c, T>(
    context: &'c Context,
    text: &str,
    settings: &Settings,
    watch: Watch,
    work: impl FnOnce(&Job<'c, '_>, &Item<'c>) -> Result<T, Halt>,
) -> Result<T, Halt> {
    let machine = &settings.cpu.machine().map_err(Error::internal)?;
    let module = &Module::parse(context, text).map_err(Error::invalid)?;
    module.retarget(&machine.triple(), &machine.layout());
    let item = read_item(module)?;
    let (passing, facts) = (&passing(&item), &facts(&item));
    let primitives = &Primitives::new(module);
    let barrier = module.function(&Primitive::Barrier.symbol());
    if let Some(function) = barrier {
        primitives.adopt(function, Primitive::Barrier);
    }
    let sees_group =
        |it: &Input| matches!(it, Input::LocalId(_) | Input::GroupId(_) | Input::Local(_));
    let groups = barrier.is_some() || item.inputs.iter().any(sees_group);
    let visibility = GroupVisibility { groups, sub_groups: false };
    let geometry = choose::geometry(settings, facts, visibility, None)?;
    let job = Job {
        context,
        module,
        primitives,
        features: Features::of_scalar_code(&settings.cpu),
        machine,
        cpu: &settings.cpu,
        width: settings.width,
        constraints: &settings.constraints,
        checks: None,
        is_robust: false,
        is_debugged: false,
        shows_variables: false,
        pragmas: settings.pragmas,
        limits: &Limits::default(),
        is_shader: false,
        has_variable_pointers: false,
        parameters: &[],
        passing,
        facts,
        lanes: geometry.lanes,
        geometry,
        local_sizes: Default::default(),
        watch,
    };
    transform::normalize(&job, "no-op-function")?;
    work(&job, &item)
}

fn read_item<'c>(module: &Module<'c>) -> Result<Item<'c>> {
    let defined: Vec<_> = module.functions().filter(|it| !it.is_declaration()).collect();
    let [function] = defined[..] else {
        return Err(Error::invalid(format_args!(
            "{} functions are defined, expected one",
            defined.len()
        )));
    };
    let count = function.parameters().count();
    let inputs = function.parameters().map(|parameter| read_input(parameter, count));
    Ok(Item { function, inputs: inputs.collect::<Result<_>>()? })
}

fn read_input(parameter: Value<'_>, count: usize) -> Result<Input> {
    let name = parameter.name();
    let along_axes =
        [Input::LocalId, Input::GlobalId, Input::GroupId, Input::LocalSize, Input::GlobalSize];
    let ids = along_axes.into_iter().flat_map(|input| Axis::ALL.map(input));
    let offset = name.rsplit('.').next().and_then(|number| number.parse().ok());
    let mut inputs = ids
        .chain([Input::Lane])
        .chain((0..count).map(Input::Argument))
        .chain(offset.map(Input::Local));
    inputs
        .find(|input| input.to_string() == name)
        .ok_or_else(|| Error::invalid(format_args!("the parameter %{name} names no input")))
}

/// By argument: its place among the parameters, if the item takes it and it is a pointer.
fn buffers(item: &Item<'_>) -> impl Iterator<Item = Option<u32>> {
    (0..item.inputs.len()).map(|index| {
        let place = item.inputs.iter().position(|&input| input == Input::Argument(index))? as u32;
        item.function.parameter(place).ty().is_pointer().then_some(place)
    })
}

fn passing(item: &Item<'_>) -> Vec<Passing> {
    buffers(item).map(|place| place.map_or(Passing::Value, |_| Passing::Buffer)).collect()
}

fn facts(item: &Item<'_>) -> Facts {
    let buffer = |place| {
        let disjoint =
            item.function.attribute(AttributePlace::Parameter(place), "noalias").is_some();
        ArgumentFact::Buffer { bytes: None, small: true, disjoint }
    };
    let arguments =
        buffers(item).map(|place| place.map_or(ArgumentFact::Unknown, buffer)).collect();
    let is_wide_id = |(input, it): (Input, Value)| {
        matches!(input, Input::GlobalId(_)) && it.ty().bits() > Some(32)
    };
    Facts { arguments, small_grid: !item.parameters().any(is_wide_id), ..Facts::default() }
}
