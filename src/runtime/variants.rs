//! The code that a launch starts with.
//!
//! That is code for its [`Class`]: facts that most launches of a program share. A launch waits for the
//! compiler only if it is the first of its class, and neither the cache nor a [`Guess`] will do.

use std::sync::{Arc, Mutex};

use super::background::Background;
use super::class::Class;
use super::guess::Guess;
use super::lock;
use super::source::{KernelSource, Variant};
use crate::Result;
use crate::abi::{Facts, Interface};

/// Past this many, a kernel is compiled once more, for any launch.
const MOST_CLASSES: usize = 16;

pub(super) struct Variants {
    source: Arc<KernelSource>,
    /// Held while compiling, so that threads do not compile the same thing.
    classes: Mutex<Vec<Arc<Class>>>,
    guess: Arc<Guess>,
}

impl Variants {
    pub fn new(source: &Arc<KernelSource>) -> Self {
        Self {
            source: Arc::clone(source),
            classes: Mutex::default(),
            guess: Guess::new(source).into(),
        }
    }

    /// The class of a launch with the facts `exact`, which is to know the facts `least`. If the code
    /// `improves` as it runs, it may start with fewer, or with the winner of an earlier process.
    pub fn class(&self, exact: &Facts, least: Facts, improves: bool) -> Result<Arc<Class>> {
        let (source, mut classes) = (&self.source, lock(&self.classes));
        let wanted = if classes.len() < MOST_CLASSES { least } else { Facts::default() };
        let fitting =
            classes.iter().filter(|it| exact.implies(&it.facts) && it.facts.implies(&wanted));
        let best =
            fitting.reduce(|best, next| if best.facts.implies(&next.facts) { best } else { next });
        if let Some(class) = best {
            return Ok(Arc::clone(class));
        }
        let may_guess = improves && self.guess.suits(exact, &wanted);
        let guessed = classes.iter().find(|it| may_guess && it.facts == *self.guess.facts());
        if let Some(class) = guessed {
            return Ok(Arc::clone(class));
        }

        let untried = |variant: Variant| (variant, Vec::new());
        let ready = (improves.then(|| source.load_winner(&wanted, &wanted)).flatten())
            .or_else(|| source.load_cached(&wanted, "").map(untried))
            .or_else(|| may_guess.then(|| self.guess.load(source)).flatten().map(untried));
        self.guess.abandon();
        let (first, tried) = match ready {
            Some(ready) => ready,
            None => untried(source.load(&wanted)?),
        };
        Ok(Arc::clone(classes.push_mut(Class::new(source, first, tried).into())))
    }

    /// That of whatever code there is, or else of the guess.
    pub fn interface(&self) -> Result<Interface> {
        let class = lock(&self.classes).first().cloned();
        match class {
            Some(class) => Ok(class.champion(&class.facts).interface.clone()),
            None => self.guess.interface(&self.source),
        }
    }

    pub fn precompile(&self, background: &Background) {
        let (source, guess) = (Arc::downgrade(&self.source), Arc::downgrade(&self.guess));
        background.run_when_idle(move |cancelled| {
            if let Some((source, guess)) = source.upgrade().zip(guess.upgrade()) {
                guess.make(&source, cancelled);
            }
        });
    }
}
