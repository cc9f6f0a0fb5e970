//! Finds the fastest code for the launches that share some facts.
//!
//! Running earns credit, and credit buys compilations: first for the values that all those launches have
//! shared, and then for other plans. New code must beat the champion in a [`Trial`]. Nothing here compiles or
//! reads a clock; it says what is to be compiled, and is told the times.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::source::Variant;
use super::trial::{Side, Trial};
use crate::abi::Facts;
use crate::codegen::Standing;

/// A compilation must be earned by this many times its cost in running. That grows by as much again with
/// each one that gains nothing, so a kernel that runs for ever spends ever less of its time on them.
const PRICE: u32 = 2;
/// The credit at which the cache is first asked for code for the steady values, and then at each doubling.
const FIRST_LOOKUP: Duration = Duration::from_millis(1);
const MOST_PLANS: usize = 12;

pub(super) struct Contest {
    /// What its launches promise. The champion may know less.
    pub facts: Facts,
    pub champion: Arc<Variant>,
    challenger: Option<(Arc<Variant>, Trial)>,
    tried: Vec<String>,
    losses: u32,
    /// The time for which cores have run it since the last compilation.
    credit: Duration,
    next_lookup: Duration,
    /// What the launches since then have had in common, and how many they were.
    steady: (Facts, u32),
}

/// The code that a contest has earned.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Purchase {
    /// For more facts, which starts a contest of its own.
    Values(Facts),
    /// The same, but only if the cache has it.
    CachedValues(Facts),
    /// A challenger, for these facts and with this plan.
    Plan(Facts, String),
}

impl Contest {
    pub fn new(facts: Facts, champion: Arc<Variant>, tried: Vec<String>) -> Self {
        Self {
            facts,
            champion,
            challenger: None,
            losses: tried.len() as u32,
            tried,
            credit: Duration::ZERO,
            next_lookup: FIRST_LOOKUP,
            steady: Default::default(),
        }
    }

    /// The code for the next launch.
    pub fn next(&self) -> &Arc<Variant> {
        match &self.challenger {
            Some((challenger, trial)) if trial.next_side() == Side::Challenger => challenger,
            _ => &self.champion,
        }
    }

    pub fn challenge(&mut self, challenger: Arc<Variant>) {
        if challenger.digest != self.champion.digest {
            self.challenger = Some((challenger, Trial::default()));
        }
    }

    /// Notes a launch with the facts `exact`, in which `variant` kept cores busy for `time`. If that ends a
    /// trial, it gives the new standing.
    pub fn record(
        &mut self,
        variant: &Arc<Variant>,
        exact: &Facts,
        time: Duration,
    ) -> Option<Standing> {
        let (steady, launches) = &mut self.steady;
        if *launches == 0 {
            steady.clone_from(exact);
        } else if !exact.implies(steady) {
            *steady = steady.common(exact);
        }
        *launches = launches.saturating_add(1);
        self.credit += time;

        let (challenger, trial) = self.challenger.as_mut()?;
        // A launch on another thread may have started before this trial did.
        let sides = [(&*challenger, Side::Challenger), (&self.champion, Side::Champion)];
        let (_, side) = sides.into_iter().find(|it| Arc::ptr_eq(it.0, variant))?;
        let items: u64 = exact.global_size?.iter().product();
        match trial.record(side, time.as_secs_f64() / items as f64)? {
            Side::Challenger => mem::swap(&mut self.champion, challenger),
            Side::Champion => self.losses += 1,
        }
        self.challenger = None;
        Some(Standing {
            plan: self.champion.plan.clone(),
            general_facts_win: self.champion.facts != self.facts,
            tried: self.tried.clone(),
        })
    }

    /// Spends the credit, if that buys anything.
    pub fn order(&mut self, may_specialize: bool) -> Option<Purchase> {
        let (steady, launches) = &self.steady;
        if self.challenger.is_some() || *launches < 2 {
            return None;
        }
        let is_earned = self.credit >= self.champion.cost * PRICE * (1 + self.losses);
        if !is_earned && self.credit < self.next_lookup {
            return None;
        }
        let values = (may_specialize && !self.facts.implies(steady)).then(|| steady.clone());
        if !is_earned {
            self.next_lookup = 2 * self.credit;
            return values.map(Purchase::CachedValues);
        }
        (self.credit, self.next_lookup, self.steady.1) = (Duration::ZERO, FIRST_LOOKUP, 0);
        values.map(Purchase::Values).or_else(|| self.next_plan())
    }

    /// A compilation that was ordered has failed.
    pub fn lose(&mut self) {
        self.losses += 1;
    }

    fn next_plan(&mut self) -> Option<Purchase> {
        let Variant { facts, alternatives, .. } = &*self.champion;
        let is_new = |plan: &&String| !self.tried.contains(plan);
        let plan = alternatives.iter().find(is_new).filter(|_| self.tried.len() < MOST_PLANS)?;
        self.tried.push(plan.clone());
        Some(Purchase::Plan(facts.clone(), plan.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::ArgumentFact;

    const COST: Duration = Duration::from_millis(50);

    fn launch(value: u64) -> Facts {
        let arguments = vec![ArgumentFact::Scalar(value)];
        Facts { global_size: Some([64, 1, 1]), arguments, ..Facts::default() }
    }

    fn variant(facts: &Facts, plan: &str, alternatives: &[&str]) -> Arc<Variant> {
        Variant::without_code(facts, plan, COST, alternatives).into()
    }

    /// Runs launches of `millis` each until something is compiled, and counts them.
    fn run(
        contest: &mut Contest,
        millis: u64,
        exact: impl Fn(u64) -> Facts,
    ) -> Option<(Purchase, u64)> {
        (1..1000).find_map(|count| {
            contest.record(
                &Arc::clone(contest.next()),
                &exact(count),
                Duration::from_millis(millis),
            );
            let order = contest.order(true).filter(|it| !matches!(it, Purchase::CachedValues(_)));
            Some((order?, count))
        })
    }

    /// Runs a trial in which the challenger takes `millis`, and the champion 10.
    fn trial(contest: &mut Contest, challenger: Arc<Variant>, millis: u64) -> Standing {
        contest.challenge(Arc::clone(&challenger));
        let launch = |_| {
            let next = Arc::clone(contest.next());
            let millis = if Arc::ptr_eq(&next, &challenger) { millis } else { 10 };
            contest.record(&next, &launch(7), Duration::from_millis(millis))
        };
        (0..100).find_map(launch).unwrap()
    }

    #[test]
    fn only_the_values_that_stay_are_compiled_for_once_that_is_earned() {
        let fresh =
            || Contest::new(Facts::default(), variant(&Facts::default(), "", &[]), Vec::new());
        assert_eq!(run(&mut fresh(), 10, |_| launch(7)), Some((Purchase::Values(launch(7)), 10)));
        assert_eq!(run(&mut fresh(), 900, |_| launch(7)), Some((Purchase::Values(launch(7)), 2)));
        let sizes_only = launch(1).common(&launch(2));
        assert_eq!(run(&mut fresh(), 10, launch), Some((Purchase::Values(sizes_only), 10)));
    }

    #[test]
    fn plans_follow_the_winner_and_each_is_tried_once() {
        let facts = launch(7);
        let mut contest =
            Contest::new(facts.clone(), variant(&facts, "", &["a", "b", "c"]), Vec::new());
        let next_plan = |contest: &mut Contest| match run(contest, 10, |_| launch(7))? {
            (Purchase::Plan(_, plan), _) => Some(plan),
            other => panic!("{other:?}"),
        };
        assert_eq!(next_plan(&mut contest).unwrap(), "a");
        assert_eq!(trial(&mut contest, variant(&facts, "a", &[]), 20).plan, "");
        assert_eq!(next_plan(&mut contest).unwrap(), "b");
        let standing = trial(&mut contest, variant(&facts, "b", &["a", "d"]), 5);
        assert_eq!((&*standing.plan, standing.tried), ("b", vec!["a".to_owned(), "b".to_owned()]));
        assert_eq!(next_plan(&mut contest).unwrap(), "d");
        assert_eq!(next_plan(&mut contest), None);
    }

    #[test]
    fn code_that_knows_less_can_win() {
        let mut contest = Contest::new(launch(7), variant(&launch(7), "", &[]), Vec::new());
        assert!(
            trial(&mut contest, variant(&Facts::default(), "general", &[]), 5).general_facts_win
        );
        assert_eq!(contest.champion.facts, Facts::default());
    }
}
