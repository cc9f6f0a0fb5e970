//! Looks for inputs that run every block of both modules, until the two differ or the budget is spent.
//!
//! It starts with a case for each recipe. Then it takes a comparison that has had only one result, and changes
//! the case that came nearest to the other, or it changes a case at random. All is counted in steps and never
//! timed, so a seed gives the same verdict on any machine.

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use spirv::{ExecutionMode, Op};

use super::case::{Case, Range};
use super::coverage::Coverage;
use super::generate::{Generator, RECIPES, Recipe};
use super::mutate::Mutator;
use super::rig::{Rig, Side};
use super::trial::{Finding, Trial};
use super::{DiffOptions, Discard, Evidence, draw};
use crate::Result;
use crate::model::number::sign_extend;
use crate::runtime::{Operands, SiteTrace};

/// How often all work-items of a generated case together may go round loops. Many inputs make a loop endless.
const STEPS_ON_GENERATED: u64 = 1 << 18;
const MORE_STEPS: u64 = 32;
const STEPS_ON_GIVEN: u64 = 100_000_000;
/// What a run costs before its first instruction, and how many bytes are copied or compared for one step.
const STEPS_PER_RUN: u64 = 2000;
const BYTES_PER_STEP: u64 = 32;
/// Once all has run, changed code runs in this many more cases. Its effect may show in only a few.
const RUNS_OF_CHANGES: u64 = 300;
/// The first global id of every third case of a kernel. No group's size divides it.
const OFFSET: [u64; 3] = [5, 3, 1];
/// Later cases start with a buffer that has grown to this.
const MOST_KEPT_BYTES: usize = 256 << 10;
const MOST_REPAIRS: usize = 8;
const MOST_ROUNDS: usize = 24;

/// What the searches of one entry point have shown so far.
pub(super) struct Tally {
    pub evidence: Evidence,
    pub coverage: [Coverage; 2],
    /// Some run that counted wrote or printed something.
    pub has_results: bool,
    /// Why the earliest discarded run of the most telling kind was discarded.
    pub obstacle: Option<(Discard, String)>,
}

/// A case on which the modules differ.
pub(super) struct Difference {
    pub case: Case,
    pub words: String,
    pub slot: Option<usize>,
    /// What one run of it costs.
    pub cost: u64,
}

/// A comparison or a switch.
struct Goal {
    /// The results that it has had in runs that count.
    seen: [bool; 2],
    operands: Operands,
    case: Rc<Case>,
    /// Whether that case counted.
    is_sound: bool,
}

/// A side, and the offset of an instruction in it.
type Site = (usize, u32);

pub(super) struct Search<'a> {
    rig: &'a mut Rig,
    options: &'a DiffOptions<'a>,
    tally: &'a mut Tally,
    rng: Rng,
    /// The cases that have counted and shown something new, and the first few others.
    corpus: Vec<Rc<Case>>,
    /// Cases that have counted and run changed code.
    on_changes: Vec<Rc<Case>>,
    goals: BTreeMap<Site, Goal>,
    /// For each block that has run only in cases that do not count, the last of those.
    near_misses: BTreeMap<Site, Rc<Case>>,
    budget: u64,
    spent: u64,
    runs_of_changes: u64,
}

impl Tally {
    pub fn is_covered(&self) -> bool {
        self.has_results && self.coverage.iter().all(|it| it.missed().next().is_none())
    }
}

impl<'a> Search<'a> {
    pub fn new(
        rig: &'a mut Rig,
        options: &'a DiffOptions<'a>,
        tally: &'a mut Tally,
        rng: Rng,
        budget: u64,
    ) -> Self {
        let (corpus, on_changes, goals, near_misses) = Default::default();
        Self {
            rig,
            options,
            tally,
            rng,
            corpus,
            on_changes,
            goals,
            near_misses,
            budget,
            spent: 0,
            runs_of_changes: 0,
        }
    }

    pub fn run(mut self) -> Result<Option<Difference>> {
        let is_all_given = self.rig.slots.iter().all(|it| it.given.is_some());
        let runs_before = self.tally.evidence.runs;
        for range in self.rig.rules.usual() {
            for (number, recipe) in
                RECIPES.into_iter().enumerate().take(if is_all_given { 1 } else { usize::MAX })
            {
                let has_counted = self.tally.evidence.runs > runs_before && self.tally.has_results;
                if self.spent > self.budget * if has_counted { 1 } else { 4 } {
                    return Ok(None);
                }
                let case = self.generate(self.vary(range, number), recipe)?;
                if let Some(difference) = self.attempt(case, true)? {
                    return Ok(Some(difference));
                }
            }
            // The next range is smaller. It is tried only if this one has shown nothing.
            if self.tally.evidence.runs > runs_before && self.tally.has_results {
                break;
            }
        }
        let has_changes = self.tally.coverage.iter().any(Coverage::has_changes);
        let runs_of_changes = if has_changes { RUNS_OF_CHANGES * self.options.effort() } else { 0 };
        let has_choices = !is_all_given || self.rig.rules.given.is_none();
        while has_choices
            && self.spent < self.budget
            && (!self.tally.is_covered() || self.runs_of_changes < runs_of_changes)
        {
            let has_inequalities =
                self.rig.probe(Side::First).is_some_and(|it| !it.inequalities().is_empty());
            let difference = if has_inequalities && self.rng.u8(..16) == 0 {
                self.solve()?
            } else {
                let case = self.derive();
                self.attempt(case, false)?
            };
            if difference.is_some() {
                return Ok(difference);
            }
        }
        Ok(None)
    }

    /// Makes as many tests for equality succeed as it can, in one case. Each may bring others into reach.
    fn solve(&mut self) -> Result<Option<Difference>> {
        let start = Rc::clone(&self.corpus[self.rng.usize(..self.corpus.len())]);
        let mut mutator = Mutator::new(self.rig, &mut self.rng, &start);
        mutator.set_range(self.rig.rules.least());
        mutator.distinguish();
        for _ in 0..MOST_ROUNDS {
            let case = mutator.case;
            self.spent += 4 * mutator.cost;
            if let Some(difference) = self.attempt(case.clone(), false)? {
                return Ok(Some(difference));
            }
            mutator = Mutator::new(self.rig, &mut self.rng, &case);
            let inequalities = self.rig.probe(Side::First).map_or(&[][..], |it| it.inequalities());
            if self.spent > self.budget || !mutator.equalize(inequalities) {
                break;
            }
        }
        Ok(None)
    }

    fn vary(&self, range: Range, number: usize) -> Range {
        let rules = self.rig.rules;
        let mut range = if number.is_multiple_of(2) { rules.square(range) } else { range };
        if number % 3 == 2 && rules.takes_offset() {
            range.offset[..range.dimensions].copy_from_slice(&OFFSET[..range.dimensions]);
        }
        range
    }

    fn generate(&mut self, range: Range, recipe: Recipe) -> Result<Case> {
        let (rig, is_given) =
            (&*self.rig, self.rig.rules.given.is_some() || !self.options.inputs.is_empty());
        let mut generator = Generator {
            supplies: &rig.supplies,
            rng: &mut self.rng,
            recipe,
            side: range.global[0],
        };
        let inputs = rig.slots.iter().map(|slot| match &slot.given {
            Some(given) => Ok(Rc::clone(given)),
            None => generator.input(slot, rig.rules.records(&range)).map(Rc::new),
        });
        let steps = if is_given {
            STEPS_ON_GIVEN.saturating_mul(range.items())
        } else {
            STEPS_ON_GENERATED
        };
        Ok(Case { range, inputs: inputs.collect::<Result<_>>()?, steps })
    }

    /// A new case, from one that is known.
    fn derive(&mut self) -> Case {
        let (choice, rng) = (self.rng.u8(..10), &mut self.rng);
        let any = |cases: &[Rc<Case>], rng: &mut Rng| rng.choice(cases).cloned();
        let (mut start, other) =
            (any(&self.corpus, rng), any(&self.corpus, rng).expect("the first case is kept"));
        let goal = (choice < 5).then(|| self.any_goal()).flatten();
        let rng = &mut self.rng;
        match choice {
            _ if let Some((case, _)) = &goal => start = Some(Rc::clone(case)),
            ..7 if let Some(case) = rng.choice(self.near_misses.values()) => {
                start = Some(Rc::clone(case))
            }
            ..9 => start = any(&self.on_changes, rng).or(start),
            _ => {}
        }
        let changes = 1 << rng.u8(..3);
        let mut mutator = Mutator::new(self.rig, rng, start.as_ref().unwrap_or(&other));
        match goal {
            Some((_, operands)) if choice < 4 => mutator.aim(operands),
            _ => (0..changes).for_each(|_| mutator.havoc(&other)),
        }
        self.spent += 4 * mutator.cost;
        mutator.case
    }

    /// A comparison that lacks a result or a switch that lacks a case, with the operands to bring together.
    fn any_goal(&mut self) -> Option<(Rc<Case>, Operands)> {
        let open: Vec<_> = self.goals.iter().filter(|it| it.1.seen != [true; 2]).collect();
        let (&(side, site), goal) = self.rng.choice(open)?;
        let module = self.rig.side([Side::First, Side::Second][side]).ok()?.kernel.source().0;
        let (instruction, mut operands) = (module.instruction_at(site), goal.operands);
        if instruction.op == Op::Switch {
            let width = 8 * module.size_of(module.type_of(instruction.id(0))) as u32;
            let values: Vec<_> =
                module.cases(instruction).map(|it| sign_extend(it.0, width.min(64))).collect();
            operands.right = self.rng.choice(values)? as f64;
        }
        Some((Rc::clone(&goal.case), operands))
    }

    /// Tries a case, and again with more room or more steps if it lacks only those.
    fn attempt(&mut self, mut case: Case, is_seed: bool) -> Result<Option<Difference>> {
        let (module, entry) = self.rig.side(Side::First)?.kernel.source();
        let invocations = module
            .mode(entry.function, ExecutionMode::Invocations)
            .and_then(|it| it.first().copied());
        draw::make_possible(&self.rig.slots, &mut case, invocations.unwrap_or(1));
        for repairs in 0.. {
            let mut trial = Trial::new(self.rig, &case, self.options.tolerance);
            let finding = trial.judge(is_seed || self.rng.u8(..16) == 0)?;
            let (traces, runs) = (std::mem::take(&mut trial.traces), trial.runs);
            let cost = self.cost(&case, &traces[0]);
            self.spent += runs * cost;
            match finding {
                Finding::Differs(words, slot) => {
                    return Ok(Some(Difference { case, words, slot, cost }));
                }
                Finding::Agrees { has_results, rounding } => {
                    let Tally { evidence, .. } = self.tally;
                    evidence.runs += 1;
                    if rounding.as_ref().is_some_and(|new| {
                        evidence.rounding.as_ref().is_none_or(|old| new.error > old.error)
                    }) {
                        evidence.rounding = rounding;
                    }
                    let is_first_result =
                        has_results && !std::mem::replace(&mut self.tally.has_results, true);
                    self.learn(case.into(), &traces, true, is_seed || is_first_result);
                    break;
                }
                Finding::Discarded(kind, cause, fault) => {
                    let mut mutator = Mutator::new(self.rig, &mut self.rng, &case);
                    if repairs < MOST_REPAIRS
                        && let Some(fault) = fault
                        && let Some(slot) = mutator.grow(&fault)?
                    {
                        case = mutator.case;
                        let bytes = case.inputs[slot].bytes.len();
                        if is_seed && bytes <= MOST_KEPT_BYTES {
                            self.rig.slots[slot].bytes = self.rig.slots[slot].bytes.max(bytes);
                        }
                        continue;
                    }
                    let is_new =
                        self.learn(Rc::new(case.clone()), &traces, false, self.corpus.len() < 4);
                    if kind == Discard::Endless && is_new && case.steps == STEPS_ON_GENERATED {
                        case.steps *= MORE_STEPS;
                        continue;
                    }
                    *self.tally.evidence.discarded.entry(kind).or_default() += 1;
                    if self
                        .tally
                        .obstacle
                        .as_ref()
                        .is_none_or(|old| kind > old.0.max(Discard::Endless))
                    {
                        self.tally.obstacle = Some((kind, cause));
                    }
                    break;
                }
            }
        }
        for side in [Side::First, Side::Second].into_iter().filter(|_| is_seed) {
            if let Some(probe) = self.rig.probe(side) {
                self.tally.coverage[side as usize].revive(Some(&probe.live_blocks));
            }
        }
        Ok(None)
    }

    fn cost(&mut self, case: &Case, trace: &[SiteTrace]) -> u64 {
        let coverage = &mut self.tally.coverage[0];
        let steps = trace
            .iter()
            .map(|it| it.count * coverage.block(it.site).map_or(0, |block| block.size + 4));
        let bytes: usize = case.inputs.iter().map(|it| it.bytes.len()).sum();
        STEPS_PER_RUN + steps.sum::<u64>() + bytes as u64 / BYTES_PER_STEP
    }

    /// Notes what a case has reached, and says whether any of that was new.
    fn learn(
        &mut self,
        case: Rc<Case>,
        traces: &[Vec<SiteTrace>; 2],
        counts: bool,
        is_kept: bool,
    ) -> bool {
        let (mut is_new, mut runs_changes) = (false, false);
        for (side, trace) in
            traces.iter().enumerate().flat_map(|(side, all)| all.iter().map(move |it| (side, it)))
        {
            let site = (side, trace.site);
            if let Some(block) = self.tally.coverage[side].block(trace.site) {
                runs_changes |= block.is_changed;
                if counts {
                    is_new |= !std::mem::replace(&mut block.has_run, true);
                    self.near_misses.remove(&site);
                } else if !block.has_run {
                    is_new |= self.near_misses.insert(site, Rc::clone(&case)).is_none();
                }
            }
            is_new |= self.approach(site, trace.nearest, &case, counts);
        }
        if counts && runs_changes {
            self.runs_of_changes += 1;
            if is_new || is_kept {
                self.on_changes.push(Rc::clone(&case));
            }
        }
        if counts && is_new || is_kept {
            self.corpus.push(case);
        }
        is_new
    }

    /// Keeps the case that comes nearest to a comparison's other result, and says whether it had a new one.
    fn approach(
        &mut self,
        site: Site,
        nearest: [Option<Operands>; 2],
        case: &Rc<Case>,
        counts: bool,
    ) -> bool {
        let Some(operands) =
            nearest.into_iter().flatten().min_by(|a, b| a.gap().total_cmp(&b.gap()))
        else {
            return false;
        };
        let new = |seen| Goal { seen, operands, case: Rc::clone(case), is_sound: counts };
        let goal = self.goals.entry(site).or_insert_with(|| new([false; 2]));
        let before = goal.seen;
        let seen = [0, 1].map(|result| before[result] || counts && nearest[result].is_some());
        if (!counts, operands.gap()) <= (!goal.is_sound, goal.operands.gap()) {
            *goal = new(seen);
        }
        goal.seen = seen;
        seen != before
    }
}
