//! Runs one entry point of both modules, until they differ or the inputs are used up.
//!
//! The original runs twice on each input: with its work-items in order, and backwards with its
//! variables elsewhere and other leftovers in its local memory. Only where those two agree is the
//! second module asked, both ways too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use spirv::ExecutionModel;

use super::DiffOptions;
use super::contents::Contents;
use super::generate::{Generator, LAST_RESORTS, RECIPES, Recipe};
use super::input::Input;
use super::side::{Results, Side, Slot, namesake, width};
use super::tolerance::{Mismatch, byte_count, read, spell};
use super::usage::Usage;
use crate::model::EntryPoint;
use crate::runtime::Grid;
use crate::{Error, ErrorKind, Module, Parameter, ParameterKind, Result};

/// How often each recipe is followed.
const ROUNDS: usize = 2;
/// The original's budget on made-up inputs, which often make loops endless, and on the user's.
const STEPS: [u32; 2] = [1 << 16, 100_000_000];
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
    /// Why the first run that did not count did not.
    pub obstacle: Option<String>,
}

/// A range, as groups and their size.
struct Shape {
    groups: Vec<u64>,
    size: Vec<u64>,
}

/// A parameter of either side.
struct Operand {
    parameter: Parameter,
    contents: Contents,
    least_bytes: u64,
}

pub(super) struct Comparison<'a> {
    options: &'a DiffOptions<'a>,
    first: Side,
    /// That it cannot be run is a difference, but only once the first has been.
    second: Result<Side>,
    operands: BTreeMap<Slot, Operand>,
    shapes: Vec<Shape>,
    width: u32,
}

impl Shape {
    /// Every other run is square, which code for matrices often assumes.
    fn groups_of_run(&self, number: usize) -> Vec<u64> {
        let mut groups = self.groups.clone();
        if let ([x, y @ (2..), ..], [width, height, ..], 0) =
            (&mut groups[..], &self.size[..], number % 2)
        {
            *y = (*x * width).div_ceil(*height).min(64);
        }
        groups
    }
}

/// The ranges to try: as many dimensions as the code reads, then one, then as few work-items as can be.
fn shapes(model: ExecutionModel, dimensions: usize, required: Option<[u64; 3]>) -> Vec<Shape> {
    let shape = |groups: &[u64], size: &[u64]| match required {
        Some(size) => Shape { groups: [groups, &[1, 1]].concat()[..3].into(), size: size.into() },
        None => Shape { groups: groups.into(), size: size.into() },
    };
    let (line, least) = (shape(&[3], &[32]), shape(&[1], &[1]));
    match (model, dimensions) {
        (ExecutionModel::Vertex | ExecutionModel::Fragment, _) | (_, 1) => vec![line, least],
        (_, 0) => vec![least],
        (_, 2) => vec![shape(&[3, 2], &[8, 8]), line, least],
        _ => vec![shape(&[3, 2, 2], &[4, 4, 2]), line, least],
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
        let steps = STEPS[usize::from(!options.inputs.is_empty() || options.grid.is_some())];
        let side = |at: usize, steps| Side::new(modules[at], entries[at], width, steps);
        let (first, second) = (side(0, steps)?, side(1, steps.saturating_mul(MORE_STEPS)));

        let (mut operands, mut dimensions) = (BTreeMap::<Slot, Operand>::new(), 0);
        for (at, side) in [&first].into_iter().chain(&second).enumerate() {
            let usage = Usage::new(modules[at], entries[at]);
            dimensions = dimensions.max(usage.dimensions());
            for (slot, parameter) in side.parameters() {
                let contents = Contents::new(modules[at], &usage, parameter)?;
                let new = || Operand {
                    parameter: parameter.clone(),
                    contents: contents.clone(),
                    least_bytes: 0,
                };
                let operand = operands.entry(slot).or_insert_with(new);
                operand.least_bytes = operand.least_bytes.max(parameter.bytes);
                if operand.contents.is_raw() && parameter.kind == ParameterKind::Buffer {
                    operand.contents = contents;
                }
            }
        }
        let mut shapes = shapes(entry.model, dimensions, first.kernel.required_group_size());
        shapes.truncate(if options.grid.is_some() { 1 } else { usize::MAX });
        Ok(Self { options, first, second, operands, shapes, width })
    }

    /// The first difference.
    pub fn run(&self, evidence: &mut Evidence) -> Result<Option<String>> {
        let is_all_given = self.options.inputs.iter().flatten().count() == self.operands.len();
        let usual = RECIPES.repeat(ROUNDS);
        let recipes =
            usual.iter().chain(&LAST_RESORTS).take(if is_all_given { 1 } else { usize::MAX });
        for shape in &self.shapes {
            let (agreed, unordered) = (evidence.agreed, evidence.unordered);
            for (number, &recipe) in recipes.clone().enumerate() {
                if evidence.since.is_some_and(|it| it.elapsed() > PATIENCE)
                    && evidence.agreed > agreed
                {
                    return Ok(None);
                }
                if number >= usual.len()
                    && (evidence.agreed, evidence.unordered) != (agreed, unordered)
                {
                    break;
                }
                if let Some(difference) = self.trial(shape, number, recipe, evidence)? {
                    return Ok(Some(difference));
                }
            }
            if evidence.agreed - agreed > evidence.unordered - unordered {
                break;
            }
        }
        Ok(None)
    }

    fn trial(
        &self,
        shape: &Shape,
        number: usize,
        recipe: Recipe,
        evidence: &mut Evidence,
    ) -> Result<Option<String>> {
        let groups = shape.groups_of_run(number);
        let offset = self.has_offset(number).then(|| &OFFSET[..groups.len()]);
        let generated = Grid::groups(&groups).with_group_size(&shape.size);
        let generated = offset.map_or(generated, |it| generated.with_offset(it));
        let grid = self.options.grid.unwrap_or(generated);
        let range = self.first.kernel.range(grid)?;
        let inputs = self.inputs(number, recipe, range[0][0])?;

        let memories = inputs.iter().map(|(&slot, input)| Ok((slot, input.reserve()?)));
        let mut memories = memories.collect::<Result<BTreeMap<_, _>>>()?;
        let mut run = |side: &Side, backwards| side.run(grid, &inputs, &mut memories, backwards);
        let both_ways = run(&self.first, false).and_then(|it| Ok((it, run(&self.first, true)?)));
        let (expected, backwards) = match both_ways {
            Err(fault) if fault.kind() == ErrorKind::Fault => {
                evidence
                    .obstacle
                    .get_or_insert(format!("the first module faults: {}", fault.problem()));
                return Ok(None);
            }
            outcome => outcome?,
        };
        if self.difference([&expected, &backwards], false).is_some() {
            evidence.unordered += 1;
            return Ok(None);
        }
        let second = match &self.second {
            Ok(second) => second,
            Err(error) => return failure_of_second(error).map(Some),
        };
        let mut ask_second = |expected, backwards: bool| match run(second, backwards) {
            Ok(found) => Ok(self.difference([expected, &found], self.width == 1 && !backwards)),
            Err(error) => failure_of_second(&error).map(Some),
        };
        let difference = match ask_second(&expected, false)? {
            None => {
                ask_second(&backwards, true)?.map(|it| it + ", when the work-items run backwards")
            }
            found => found,
        };
        let is_changed = |(slot, input): (&Slot, &Input)| *expected.memories[slot] != *input.bytes;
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

    fn inputs(&self, number: usize, recipe: Recipe, side: u64) -> Result<BTreeMap<Slot, Input>> {
        let first = &self.first;
        let given = |slot: &Slot| {
            self.options.inputs.get(first.slots.iter().position(|it| it == slot)?)?.clone()
        };
        let input = |(slot, operand): (&Slot, &Operand)| {
            // Each has its own seed, so that it does not depend on which others there are.
            let rng = Rng::with_seed(FxBuildHasher.hash_one((self.options.seed, number, slot)));
            let (is_shader, blends) = (first.kernel.is_shader(), number >= RECIPES.len());
            let mut generator = Generator { rng, recipe, side, is_shader, blends };
            let generate =
                || generator.input(&operand.parameter, &operand.contents, operand.least_bytes);
            Ok((*slot, given(slot).map_or_else(generate, Ok)?))
        };
        self.operands.iter().map(input).collect()
    }

    /// `in_step` says that the work-items ran in the same order, and so must have printed in it.
    fn difference(&self, results: [&Results; 2], in_step: bool) -> Option<String> {
        let in_memory = self.operands.iter().find_map(|(slot, operand)| {
            let sides = results.map(|it| &*it.memories[slot]);
            let Mismatch { place, values: [a, b] } =
                operand.contents.mismatches(&self.options.tolerance, sides).next()?;
            let name = slot.describe(&operand.parameter);
            Some(format!(
                "{name} differs at {place}: {a} in the first module and {b} in the second"
            ))
        });
        in_memory.or_else(|| {
            let mut printed = results.map(|it| it.printed.clone());
            printed.iter_mut().filter(|_| !in_step).for_each(|lines| lines.sort());
            let line = |at: usize| printed.each_ref().map(|lines| lines.get(at));
            let count = results[0].printed.len().max(results[1].printed.len());
            let lines = (0..count).map(line).find(|[a, b]| a != b)?;
            let [a, b] = lines.map(|it| {
                it.map_or("nothing".into(), |it| format!("{:?}", String::from_utf8_lossy(it)))
            });
            Some(format!("the first module prints {a} where the second prints {b}"))
        })
    }

    /// The range and the scalar arguments, in words.
    fn launch(
        &self,
        range: [[u64; 3]; 2],
        offset: Option<&[u64]>,
        inputs: &BTreeMap<Slot, Input>,
    ) -> String {
        let scalars = self.operands.iter().filter_map(|(slot, operand)| {
            let &[field] = &operand.contents.head[..] else { return None };
            let bytes = inputs[slot].bytes.get(field.offset..)?.get(..byte_count(field.ty))?;
            let is_value = operand.parameter.kind == ParameterKind::Value;
            is_value
                .then(|| format!(" {}={}", operand.parameter.name, spell(field.ty, read(bytes))))
        });
        let [global, local] = range.map(|[x, y, z]| format!("{x},{y},{z}"));
        let offset = offset.map_or(String::new(), |offset| {
            let [x, y, z] = [0, 1, 2].map(|axis| offset.get(axis).unwrap_or(&0));
            format!(" --offset {x},{y},{z}")
        });
        format!("--global {global} --local {local}{offset}{}", scalars.collect::<String>())
    }
}

/// The difference that it is when the second module fails on what the first has run.
fn failure_of_second(error: &Error) -> Result<String> {
    let problem = error.problem();
    match error.kind() {
        ErrorKind::System => Err(Error::system(problem)),
        ErrorKind::Fault => Ok(format!("only the second module faults: {problem}")),
        _ => Ok(format!("only the second module cannot be run: {problem}")),
    }
}
