//! Decides which facts a kernel is compiled for.
//!
//! A first launch gets code for its *class*: facts that most launches of a program share. Once the
//! kernel has run for a while, it is compiled for all that two launches in a row agree on. Each such
//! compilation must be earned by as much running time as the earlier ones took, so that a kernel
//! whose arguments keep changing never spends most of its time in the compiler.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::lock;
use super::schedule::Pace;
use crate::Result;
use crate::abi::{ArgumentFact, Facts, Interface};
use crate::llvm::Loaded;

/// Past this many, a kernel is compiled once more, for any launch.
const MAX_VARIANTS: usize = 16;
/// The running time that earns the first compilation for values.
const FIRST_PRICE: Duration = Duration::from_micros(250);

/// A kernel, compiled for some facts.
pub(super) struct Variant {
    pub facts: Facts,
    pub code: Loaded,
    pub interface: Interface,
    pub pace: Pace,
}

#[derive(Default)]
pub(super) struct Variants {
    /// Held while compiling, so that threads do not compile the same thing.
    state: Mutex<History>,
    /// The nanoseconds that the kernel has run since it was last compiled for values.
    earned: AtomicU64,
}

#[derive(Default)]
struct History {
    compiled: Vec<Arc<Variant>>,
    previous_launch: Facts,
    /// The time spent compiling for values.
    spent: Duration,
}

impl Variants {
    /// Code for a launch with the facts `exact`. It is specialised for at least the facts `least`, unless
    /// the kernel has too many variants already.
    pub fn choose(
        &self,
        exact: Facts,
        least: Facts,
        load: impl FnOnce(Facts) -> Result<Variant>,
    ) -> Result<Arc<Variant>> {
        let mut state = lock(&self.state);
        let repeated = exact.common(&state.previous_launch);
        let is_earned =
            Duration::from_nanos(self.earned.load(Relaxed)) >= state.spent.max(FIRST_PRICE);
        let is_full = state.compiled.len() >= MAX_VARIANTS;
        let for_values = is_earned && !is_full && repeated != least && repeated.implies(&least);
        let wanted = if is_full {
            Facts::default()
        } else if for_values {
            repeated
        } else {
            least
        };
        let found = state.best(&exact, &wanted).cloned();
        state.previous_launch = exact;
        if let Some(variant) = found {
            return Ok(variant);
        }
        let start = Instant::now();
        let variant = state.add(load(wanted)?);
        if for_values {
            state.spent += start.elapsed();
            self.earned.store(0, Relaxed);
        }
        Ok(variant)
    }

    /// Whatever code there is, or else code for any launch.
    pub fn any(&self, load: impl FnOnce(Facts) -> Result<Variant>) -> Result<Arc<Variant>> {
        let mut state = lock(&self.state);
        match state.compiled.first() {
            Some(variant) => Ok(Arc::clone(variant)),
            None => Ok(state.add(load(Facts::default())?)),
        }
    }

    pub fn record(&self, running_time: Duration) {
        self.earned.fetch_add(running_time.as_nanos() as u64, Relaxed);
    }
}

impl History {
    /// Of the variants that fit a launch and know what is wanted, one that knows most.
    fn best(&self, exact: &Facts, wanted: &Facts) -> Option<&Arc<Variant>> {
        let fits = |variant: &&Arc<Variant>| {
            exact.implies(&variant.facts) && variant.facts.implies(wanted)
        };
        let fitting = self.compiled.iter().filter(fits);
        fitting.reduce(|best, next| if best.facts.implies(&next.facts) { best } else { next })
    }

    fn add(&mut self, variant: Variant) -> Arc<Variant> {
        Arc::clone(self.compiled.push_mut(Arc::new(variant)))
    }
}

/// The facts of a launch that later ones are likely to share. A group size that we chose follows the
/// global size, and so is not among them.
pub(super) fn class(exact: &Facts, has_own_group_size: bool) -> Facts {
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
