//! The launches that one first compilation serves, and the better code that they earn.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::background::Background;
use super::contest::{Contest, Purchase};
use super::lock;
use super::source::{KernelSource, Variant};
use crate::abi::{ArgumentFact, Facts};
use crate::codegen::Cancelled;

/// Past this many, no code is made for further values.
const MOST_CONTESTS: usize = 16;

pub(super) struct Class {
    source: Arc<KernelSource>,
    pub facts: Facts,
    /// Never held while compiling.
    state: Mutex<Contests>,
}

struct Contests {
    /// The first is for the whole class, and each later one for some values within it.
    all: Vec<Contest>,
    /// Code has been ordered and is not there yet.
    is_waiting: bool,
}

/// The code that runs one launch, and the contest that it counts for.
pub(super) struct Turn {
    pub variant: Arc<Variant>,
    contest: usize,
}

/// The facts of a launch that later ones are likely to share. A group size that we chose follows the
/// global size, and so is not among them.
pub(super) fn facts_of(exact: &Facts, has_own_group_size: bool) -> Facts {
    let argument = |fact: &ArgumentFact| match *fact {
        ArgumentFact::Buffer { small, disjoint, .. } => {
            ArgumentFact::Buffer { bytes: None, small, disjoint }
        }
        ArgumentFact::Image { .. } | ArgumentFact::Sampler(_) => fact.clone(),
        _ => ArgumentFact::Unknown,
    };
    Facts {
        dimensions: exact.dimensions,
        global_offset: exact.global_offset.filter(|offset| *offset == [0; 3]),
        global_size: None,
        small_grid: exact.small_grid,
        group_size: exact.group_size.filter(|_| has_own_group_size),
        whole_groups: exact.whole_groups && has_own_group_size,
        arguments: exact.arguments.iter().map(argument).collect(),
    }
}

impl Class {
    /// The class is all the launches that `first` can run. `tried` are the plans that it has beaten.
    pub fn new(source: &Arc<KernelSource>, first: Variant, tried: Vec<String>) -> Self {
        let facts = first.facts.clone();
        let all = vec![Contest::new(facts.clone(), first.into(), tried)];
        Self {
            source: Arc::clone(source),
            facts,
            state: Contests { all, is_waiting: false }.into(),
        }
    }

    /// The fastest code so far for a launch of this class.
    pub fn champion(&self, exact: &Facts) -> Arc<Variant> {
        let state = lock(&self.state);
        Arc::clone(&state.all[state.narrowest(exact)].champion)
    }

    /// The code that such a launch is to run now, which may be on trial.
    pub fn turn(&self, exact: &Facts) -> Turn {
        let state = lock(&self.state);
        let contest = state.narrowest(exact);
        Turn { variant: Arc::clone(state.all[contest].next()), contest }
    }

    /// Notes the time for which a turn kept cores busy, and orders the code that this has earned.
    pub fn record(
        self: &Arc<Self>,
        turn: &Turn,
        exact: &Facts,
        time: Duration,
        background: &Background,
    ) {
        let mut state = lock(&self.state);
        let (is_waiting, may_specialize) = (state.is_waiting, state.all.len() <= MOST_CONTESTS);
        let contest = &mut state.all[turn.contest];
        if let Some(standing) = contest.record(&turn.variant, exact, time) {
            self.source.loader.keep_standing(&self.source.job(&contest.facts), &standing);
        }
        let Some(order) = (!is_waiting).then(|| contest.order(may_specialize)).flatten() else {
            return;
        };
        state.is_waiting = true;
        drop(state);
        let (class, contest) = (Arc::downgrade(self), turn.contest);
        background.run(move |cancelled| {
            if let Some(class) = class.upgrade() {
                class.fill(order, contest, cancelled);
                lock(&class.state).is_waiting = false;
            }
        });
    }

    /// Makes the code that the contest with the number `buyer` has ordered. A plan that the kernel cannot
    /// run with is refused, which is only a loss: launches keep the code that they have.
    fn fill(&self, order: Purchase, buyer: usize, cancelled: Cancelled<'_>) {
        let source = &self.source;
        let (facts, may_compile) = match order {
            Purchase::Plan(facts, plan) => {
                let challenger = source.load_plan(&facts, &plan, cancelled);
                let contest = &mut lock(&self.state).all[buyer];
                return match challenger {
                    Ok(challenger) => contest.challenge(challenger.into()),
                    Err(_) => contest.lose(),
                };
            }
            Purchase::Values(facts) => (facts, true),
            Purchase::CachedValues(facts) => (facts, false),
        };
        if let Some((winner, tried)) = source.load_winner(&facts, &self.facts) {
            return lock(&self.state).all.push(Contest::new(facts, winner.into(), tried));
        }
        let variant = if may_compile {
            source.load_plan(&facts, "", cancelled).ok()
        } else {
            source.load_cached(&facts, "")
        };
        let mut state = lock(&self.state);
        match variant {
            // More facts nearly always give faster code, so it is the older code that must prove itself.
            Some(variant) => {
                let mut contest = Contest::new(facts, variant.into(), Vec::new());
                contest.challenge(Arc::clone(&state.all[0].champion));
                state.all.push(contest);
            }
            None if may_compile => state.all[buyer].lose(),
            None => {}
        }
    }
}

impl Contests {
    /// Of the contests that a launch fits, the number of one that knows most.
    fn narrowest(&self, exact: &Facts) -> usize {
        let facts = |number: usize| &self.all[number].facts;
        let fitting = (1..self.all.len()).filter(|&number| exact.implies(facts(number)));
        fitting.fold(0, |best, next| if facts(best).implies(facts(next)) { best } else { next })
    }
}
