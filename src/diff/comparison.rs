//! Runs one entry point of both modules, until they differ or the inputs are used up.
//!
//! The original runs twice on each input: with its work-items in order, and backwards with its
//! variables elsewhere and other leftovers in its local memory. If those two runs disagree, the
//! kernel has no one right result and the input does not count. Otherwise the second module runs,
//! both ways too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use spirv::ExecutionModel;

use super::comparands::Comparands;
use super::contents::Contents;
use super::generate::{Generator, LAST_RESORTS, RECIPES, Recipe, aimed_recipes};
use super::input::Input;
use super::side::{ParameterKey, Results, Side, namesake, width};
use super::tolerance::{Mismatch, byte_count, read, spell};
use super::usage::ValueFlow;
use super::{DiffOptions, draw};
use crate::model::EntryPoint;
use crate::runtime::{Grid, Order};
use crate::{Error, ErrorKind, Module, Parameter, ParameterKind, Result};

/// How often each recipe is followed.
const ROUNDS: usize = 2;
/// The original's budget of loop iterations on generated inputs, which often make a loop endless.
const STEPS_ON_GENERATED: u32 = 1 << 16;
const STEPS_ON_GIVEN: u32 = 100_000_000;
/// The second module may go round its loops this many times as often.
const MORE_STEPS: u32 = 32;
/// Once its runs have agreed, an entry point that is slow to run gets only this much longer.
const PATIENCE: Duration = Duration::from_secs(10);
/// The first global id of every third run of a kernel. No group's size divides it.
const OFFSET: [u64; 3] = [5, 3, 1];

/// What the runs have shown so far.
#[derive(Default)]
pub(super) struct Evidence {
    pub agreed: u32,
    /// When the first of those ended.
    since: Option<Instant>,
    /// The runs in which the first module did not agree with itself.
    pub unordered: u32,
    /// The reason that the earliest discarded run was discarded.
    pub obstacle: Option<String>,
}

/// A range, as groups and their size.
struct TrialRange {
    groups: Vec<u64>,
    size: Vec<u64>,
}

/// A parameter of either side.
struct SharedParameter {
    parameter: Parameter,
    contents: Contents,
    least_bytes: u64,
}

/// How the lines that two runs print must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Printed {
    InOrder,
    InAnyOrder,
}

pub(super) struct Comparison<'a> {
    options: &'a DiffOptions<'a>,
    first: Side,
    /// A failure here counts as a difference, but only if the first module turns out to run.
    second: Result<Side>,
    parameters: BTreeMap<ParameterKey, SharedParameter>,
    comparands: Comparands,
    ranges: Vec<TrialRange>,
    width: u32,
}

impl TrialRange {
    /// Every other run is square, which code for matrices often assumes.
    fn groups_of_run(&self, number: usize) -> Vec<u64> {
        let mut groups = self.groups.clone();
        if number.is_multiple_of(2)
            && let ([x, y @ (2..), ..], [width, height, ..]) = (&mut groups[..], &self.size[..])
        {
            *y = (*x * width).div_ceil(*height).min(64);
        }
        groups
    }
}

/// The ranges to try: as many dimensions as the code reads, then one, then as few work-items as can be.
fn ranges(model: ExecutionModel, dimensions: usize, required: Option<[u64; 3]>) -> Vec<TrialRange> {
    let trial_range = |groups: &[u64], size: &[u64]| match required {
        Some(size) => {
            TrialRange { groups: [groups, &[1, 1]].concat()[..3].into(), size: size.into() }
        }
        None => TrialRange { groups: groups.into(), size: size.into() },
    };
    let (line, least) = (trial_range(&[3], &[32]), trial_range(&[1], &[1]));
    match (model, dimensions) {
        (ExecutionModel::Vertex | ExecutionModel::Fragment, _) | (_, 1) => vec![line, least],
        (_, 0) => vec![least],
        (_, 2) => vec![trial_range(&[3, 2], &[8, 8]), line, least],
        _ => vec![trial_range(&[3, 2, 2], &[4, 4, 2]), line, least],
    }
}

impl<'a> Comparison<'a> {
    pub fn new(
        modules: [&Arc<Module>; 2],
        entry: &EntryPoint,
        options: &'a DiffOptions<'a>,
    ) -> Result<Self> {
        let entries = modules.map(|module| namesake(module, entry).expect("both have it"));
        let width = width(modules[0], entries[0]).max(width(modules[1], entries[1]));
        let is_given = !options.inputs.is_empty() || options.grid.is_some();
        let steps = if is_given { STEPS_ON_GIVEN } else { STEPS_ON_GENERATED };
        let side = |at: usize, steps| Side::new(modules[at], entries[at], width, steps);
        let (first, second) = (side(0, steps)?, side(1, steps.saturating_mul(MORE_STEPS)));

        let (mut parameters, mut dimensions) =
            (BTreeMap::<ParameterKey, SharedParameter>::new(), 0);
        for (at, side) in [&first].into_iter().chain(&second).enumerate() {
            let usage = ValueFlow::new(modules[at], entries[at]);
            dimensions = dimensions.max(usage.dimensions());
            for (key, parameter) in side.parameters() {
                let contents = Contents::new(modules[at], &usage, parameter)?;
                let new = || SharedParameter {
                    parameter: parameter.clone(),
                    contents: contents.clone(),
                    least_bytes: 0,
                };
                let shared = parameters.entry(key).or_insert_with(new);
                shared.least_bytes = shared.least_bytes.max(parameter.bytes);
                if shared.contents.is_raw() && parameter.kind == ParameterKind::Buffer {
                    shared.contents = contents;
                }
            }
        }
        let mut ranges = ranges(entry.model, dimensions, first.kernel.required_group_size());
        if options.grid.is_some() {
            ranges.truncate(1);
        }
        let comparands = Comparands::new(modules.map(|it| &**it));
        Ok(Self { options, first, second, parameters, comparands, ranges, width })
    }

    /// The first difference.
    pub fn run(&self, evidence: &mut Evidence) -> Result<Option<String>> {
        let is_all_given = self.options.inputs.iter().flatten().count() == self.parameters.len();
        let mut recipes = RECIPES.repeat(ROUNDS);
        recipes.extend(aimed_recipes(&self.comparands));
        let usual_count = recipes.len();
        recipes.extend(LAST_RESORTS);
        if is_all_given {
            recipes.truncate(1);
        }
        for trial_range in &self.ranges {
            let (agreed, unordered) = (evidence.agreed, evidence.unordered);
            for (number, &recipe) in recipes.iter().enumerate() {
                let is_slow = evidence.since.is_some_and(|it| it.elapsed() > PATIENCE);
                if is_slow && evidence.agreed > agreed {
                    return Ok(None);
                }
                // The last resorts are for a range on which no run has shown anything.
                let has_shown_something =
                    (evidence.agreed, evidence.unordered) != (agreed, unordered);
                if number >= usual_count && has_shown_something {
                    break;
                }
                if let Some(difference) = self.trial(trial_range, number, recipe, evidence)? {
                    return Ok(Some(difference));
                }
            }
            // The next range is smaller. It is tried only if this one gave too few runs that count.
            if evidence.agreed - agreed > evidence.unordered - unordered {
                break;
            }
        }
        Ok(None)
    }

    /// Runs both modules on one input, and gives the difference if there is one.
    fn trial(
        &self,
        trial_range: &TrialRange,
        number: usize,
        recipe: Recipe,
        evidence: &mut Evidence,
    ) -> Result<Option<String>> {
        let groups = trial_range.groups_of_run(number);
        let offset = self.has_offset(number).then(|| &OFFSET[..groups.len()]);
        let generated = Grid::groups(&groups).with_group_size(&trial_range.size);
        let generated = offset.map_or(generated, |it| generated.with_offset(it));
        let grid = self.options.grid.unwrap_or(generated);
        let range = self.first.kernel.range(grid)?;
        let inputs = self.inputs(number, recipe, range[0][0])?;

        let memories = inputs.iter().map(|(&key, input)| Ok((key, input.reserve()?)));
        let mut memories = memories.collect::<Result<BTreeMap<_, _>>>()?;
        let mut run = |side: &Side, order| side.run(grid, &inputs, &mut memories, order);
        let both_ways = run(&self.first, Order::Forwards)
            .and_then(|forwards| Ok((forwards, run(&self.first, Order::Backwards)?)));
        let (expected, backwards) = match both_ways {
            Err(fault) if fault.kind() == ErrorKind::Fault => {
                evidence
                    .obstacle
                    .get_or_insert(format!("the first module faults: {}", fault.problem()));
                return Ok(None);
            }
            outcome => outcome?,
        };
        if self.difference([&expected, &backwards], Printed::InAnyOrder).is_some() {
            evidence.unordered += 1;
            return Ok(None);
        }
        let second = match &self.second {
            Ok(second) => second,
            Err(error) => return failure_of_second(error).map(Some),
        };
        let mut ask_second = |expected, order, printed| match run(second, order) {
            Ok(found) => Ok(self.difference([expected, &found], printed)),
            Err(error) => failure_of_second(&error).map(Some),
        };
        // Work-items that share a vector interleave their lines as the compiler chooses.
        let printed = if self.width == 1 { Printed::InOrder } else { Printed::InAnyOrder };
        let mut difference = ask_second(&expected, Order::Forwards, printed)?;
        if difference.is_none()
            && let Some(found) = ask_second(&backwards, Order::Backwards, Printed::InAnyOrder)?
        {
            difference = Some(found + ", when the work-items run backwards");
        }
        let is_changed =
            |(key, input): (&ParameterKey, &Input)| *expected.memories[key] != *input.bytes;
        // One work-item alone has no order, and says little of a kernel whose order matters.
        let hides_race = evidence.unordered > 0 && range[0] == [1; 3];
        if !hides_race && (!expected.printed.is_empty() || inputs.iter().any(is_changed)) {
            evidence.agreed += 1;
            evidence.since.get_or_insert_with(Instant::now);
        }
        Ok(difference.map(|it| format!("{it}, with {}", self.launch(range, offset, &inputs))))
    }

    /// Only kernels have a global offset, and the last resorts do without.
    fn has_offset(&self, number: usize) -> bool {
        let is_due = number % 3 == 2 && number < ROUNDS * RECIPES.len();
        is_due && self.options.grid.is_none() && !self.first.kernel.is_shader()
    }

    fn inputs(
        &self,
        number: usize,
        recipe: Recipe,
        side: u64,
    ) -> Result<BTreeMap<ParameterKey, Input>> {
        let (is_shader, blends) = (self.first.kernel.is_shader(), number >= RECIPES.len());
        let mut inputs = BTreeMap::new();
        for (&key, shared) in &self.parameters {
            if self.given_input(key).is_none() {
                // Each has its own seed, so that it does not depend on which others there are.
                let rng = Rng::with_seed(FxBuildHasher.hash_one((self.options.seed, number, key)));
                let mut generator = Generator {
                    comparands: &self.comparands,
                    rng,
                    recipe,
                    side,
                    is_shader,
                    blends,
                };
                inputs.insert(
                    key,
                    generator.input(&shared.parameter, &shared.contents, shared.least_bytes)?,
                );
            }
        }
        draw::make_possible(&mut inputs);
        inputs.extend(
            self.parameters.keys().filter_map(|&key| Some((key, self.given_input(key)?.clone()))),
        );
        Ok(inputs)
    }

    fn given_input(&self, key: ParameterKey) -> Option<&Input> {
        let index = self.first.keys.iter().position(|&it| it == key)?;
        self.options.inputs.get(index)?.as_ref()
    }

    fn difference(&self, results: [&Results; 2], printed: Printed) -> Option<String> {
        for (key, shared) in &self.parameters {
            let sides = results.map(|it| &*it.memories[key]);
            if let Some(Mismatch { place, values: [a, b] }) =
                shared.contents.mismatches(&self.options.tolerance, sides).next()
            {
                let name = key.describe(&shared.parameter);
                return Some(format!(
                    "{name} differs at {place}: {a} in the first module and {b} in the second"
                ));
            }
        }
        difference_in_print(results, printed)
    }

    /// The range and the scalar arguments, in words.
    fn launch(
        &self,
        range: [[u64; 3]; 2],
        offset: Option<&[u64]>,
        inputs: &BTreeMap<ParameterKey, Input>,
    ) -> String {
        let scalars = self.parameters.iter().filter_map(|(key, shared)| {
            let &[field] = &shared.contents.head[..] else { return None };
            let bytes = inputs[key].bytes.get(field.offset..)?.get(..byte_count(field.ty))?;
            let is_value = shared.parameter.kind == ParameterKind::Value;
            is_value.then(|| format!(" {}={}", shared.parameter.name, spell(field.ty, read(bytes))))
        });
        let [global, local] = range.map(|[x, y, z]| format!("{x},{y},{z}"));
        let offset = offset.map_or(String::new(), |offset| {
            let [x, y, z] = [0, 1, 2].map(|axis| offset.get(axis).unwrap_or(&0));
            format!(" --offset {x},{y},{z}")
        });
        format!("--global {global} --local {local}{offset}{}", scalars.collect::<String>())
    }
}

fn difference_in_print(results: [&Results; 2], printed: Printed) -> Option<String> {
    let [mut first, mut second] = results.map(|it| it.printed.clone());
    if printed == Printed::InAnyOrder {
        first.sort();
        second.sort();
    }
    let at = (0..first.len().max(second.len())).find(|&at| first.get(at) != second.get(at))?;
    let [a, b] = [first.get(at), second.get(at)].map(|line| match line {
        Some(line) => format!("{:?}", String::from_utf8_lossy(line)),
        None => "nothing".into(),
    });
    Some(format!("the first module prints {a} where the second prints {b}"))
}

/// Words the second module's failure on an input that the first has run as a difference.
fn failure_of_second(error: &Error) -> Result<String> {
    let problem = error.problem();
    match error.kind() {
        ErrorKind::System => Err(Error::system(problem)),
        ErrorKind::Fault => Ok(format!("only the second module faults: {problem}")),
        _ => Ok(format!("only the second module cannot be run: {problem}")),
    }
}
