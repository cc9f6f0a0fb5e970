//! Runs one entry point of both modules, until they differ or the inputs are used up.
//!
//! The original runs twice on each input: with its work-items in order, and backwards with other
//! leftovers in its local memory. Only where those two agree is the second module asked, both ways too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use spirv::ExecutionModel;

use super::contents::Contents;
use super::generate::{Generator, LAST_RESORTS, RECIPES, Recipe};
use super::input::Input;
use super::side::{Results, Side, Slot, namesake, width};
use super::tolerance::{byte_count, read, spell};
use super::usage::Usage;
use super::{DiffOptions, Outcome};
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
/// How many other values the specialisation constants get.
const VARIATIONS: u64 = 2;
const ORDER_MATTERS: &str =
    "its own results change with the order of work-items, or with what local memory held before";

/// The two modules as they were given, and with other values for their specialisation constants.
pub(super) struct Pairs<'a> {
    options: &'a DiffOptions<'a>,
    /// With the `--spec` options that make each.
    variations: Vec<(String, Arc<Module>, Result<Arc<Module>>)>,
}

/// What the runs have shown so far.
#[derive(Default)]
struct Evidence {
    agreed: u32,
    /// When the first of those ended.
    since: Option<Instant>,
    unordered: u32,
    /// Why the first run that did not count did not.
    obstacle: Option<String>,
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

struct Comparison<'a> {
    options: &'a DiffOptions<'a>,
    sides: [Side; 2],
    operands: BTreeMap<Slot, Operand>,
    shapes: Vec<Shape>,
    width: u32,
}

impl<'a> Pairs<'a> {
    pub fn new(modules: [&Module; 2], options: &'a DiffOptions<'a>) -> Self {
        let [first, second] = modules.map(|module| Arc::new(module.clone()));
        let mut variations = vec![(String::new(), first, Ok(second))];
        let [mut constants, others] = modules.map(|module| module.reflect().spec_constants);
        let given = &options.specialization;
        constants.retain(|it| !given.has(it.id) && others.iter().any(|other| other.id == it.id));
        for variation in
            (0..VARIATIONS).filter(|_| !constants.is_empty() && !options.is_specialized)
        {
            let mut rng = Rng::with_seed(FxBuildHasher.hash_one((options.seed, variation)));
            let (mut specialization, mut words) = (given.clone(), String::new());
            for constant in &constants {
                let value = match (constant.value.parse::<bool>(), constant.value.parse::<i64>()) {
                    (Ok(value), _) => (value ^ (variation == 0 || rng.bool())).to_string(),
                    // A default of 1 often stands for a group size.
                    (_, Ok(1)) if variation == 0 => "32".into(),
                    // A multiple suits a size, and a small number a count or a choice.
                    (_, Ok(value @ 2..=63)) if variation == 0 => (2 * value).to_string(),
                    (_, Ok(value)) => (1 + (value.rem_euclid(7) + rng.i64(0..6)) % 7).to_string(),
                    _ => (f64::from(rng.i32(-40..40)) / 8.0 + 0.0625).to_string(),
                };
                words += &format!(" --spec {}={value}", constant.id);
                specialization.set(constant.id, value);
            }
            let specialize = |module: &Module| {
                module.specialize(&specialization.for_module(module)).map(Arc::new)
            };
            if let Ok(first) = specialize(modules[0]) {
                variations.push((words, first, specialize(modules[1])));
            }
        }
        Self { options, variations }
    }

    /// Both modules have the entry point.
    pub fn compare(&self, entry: &EntryPoint, notes: &mut Vec<String>) -> Outcome {
        let mut evidence = Evidence::default();
        for (words, first, second) in &self.variations {
            let second = match second {
                Ok(second) => second,
                Err(error) => {
                    return Outcome::Differs(format!(
                        "only the first takes{words}: {}",
                        error.problem()
                    ));
                }
            };
            match Comparison::new([first, second], entry, self.options)
                .and_then(|it| it.run(&mut evidence))
            {
                Ok(Some(difference)) => return Outcome::Differs(difference + words),
                Ok(None) => {}
                Err(error) if words.is_empty() => return Outcome::NotRun(error.problem().into()),
                Err(error) => {
                    notes.push(format!("{}: not run with{words}: {}", entry.name, error.problem()))
                }
            }
        }
        match evidence {
            Evidence { agreed: 0, unordered: 1.., .. } => Outcome::NotRun(ORDER_MATTERS.into()),
            Evidence { agreed: 0, obstacle, .. } => {
                Outcome::NotRun(obstacle.unwrap_or_else(|| "it writes nothing".into()))
            }
            Evidence { agreed, unordered, .. } => {
                if unordered != 0 {
                    notes.push(format!(
                        "{}: {unordered} runs do not count: {ORDER_MATTERS}",
                        entry.name
                    ));
                }
                Outcome::Same(agreed)
            }
        }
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
    fn new(
        modules: [&Arc<Module>; 2],
        entry: &EntryPoint,
        options: &'a DiffOptions<'a>,
    ) -> Result<Self> {
        let entries = modules.map(|module| namesake(module, entry).expect("both have it"));
        let width = width(modules[0], entries[0]).max(width(modules[1], entries[1]));
        let steps = STEPS[usize::from(!options.inputs.is_empty() || options.grid.is_some())];
        let side = |at: usize, steps| Side::new(modules[at], entries[at], width, steps);
        let sides =
            [side(0, steps)?, side(1, steps.saturating_mul(MORE_STEPS)).map_err(of_second)?];

        let (mut operands, mut dimensions) = (BTreeMap::<Slot, Operand>::new(), 0);
        for (at, side) in sides.iter().enumerate() {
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
        let mut shapes = shapes(entry.model, dimensions, sides[0].kernel.required_group_size());
        shapes.truncate(if options.grid.is_some() { 1 } else { usize::MAX });
        Ok(Self { options, sides, operands, shapes, width })
    }

    /// The first difference.
    fn run(&self, evidence: &mut Evidence) -> Result<Option<String>> {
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
        let mut groups = shape.groups.clone();
        // Every other run is square, which code for matrices often assumes.
        if let ([x, y @ (2..), ..], [width, height, ..], 0) =
            (&mut groups[..], &shape.size[..], number % 2)
        {
            *y = (*x * width).div_ceil(*height).min(64);
        }
        let grid = self.options.grid.unwrap_or(Grid::groups(&groups).with_group_size(&shape.size));
        let range = self.sides[0].kernel.range(grid)?;
        let inputs = self.inputs(number, recipe, range[0][0])?;

        let memories = inputs.iter().map(|(&slot, input)| Ok((slot, input.reserve()?)));
        let mut memories = memories.collect::<Result<BTreeMap<_, _>>>()?;
        let mut run =
            |side: usize, backwards| self.sides[side].run(grid, &inputs, &mut memories, backwards);
        let both_ways = run(0, false).and_then(|it| Ok((it, run(0, true)?)));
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
        let mut ask_second = |expected, backwards| match run(1, backwards) {
            Err(fault) if fault.kind() == ErrorKind::Fault => {
                Ok(Some(format!("only the second module faults: {}", fault.problem())))
            }
            found => {
                let in_step = self.width == 1 && !backwards;
                found.map(|found| self.difference([expected, &found], in_step)).map_err(of_second)
            }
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
        Ok(difference
            .map(|difference| format!("{difference}, with {}", self.launch(range, &inputs))))
    }

    fn inputs(&self, number: usize, recipe: Recipe, side: u64) -> Result<BTreeMap<Slot, Input>> {
        let first = &self.sides[0];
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
            let (place, [a, b]) =
                operand.contents.first_mismatch(&self.options.tolerance, sides)?;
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
    fn launch(&self, range: [[u64; 3]; 2], inputs: &BTreeMap<Slot, Input>) -> String {
        let scalars = self.operands.iter().filter_map(|(slot, operand)| {
            let &[field] = &operand.contents.head[..] else { return None };
            let bytes = inputs[slot].bytes.get(field.offset..)?.get(..byte_count(field.ty))?;
            let is_value = operand.parameter.kind == ParameterKind::Value;
            is_value
                .then(|| format!(" {}={}", operand.parameter.name, spell(field.ty, read(bytes))))
        });
        let [global, local] = range.map(|[x, y, z]| format!("{x},{y},{z}"));
        format!("--global {global} --local {local}{}", scalars.collect::<String>())
    }
}

fn of_second(error: Error) -> Error {
    Error::usage(format_args!("in the second module, {}", error.problem()))
}
