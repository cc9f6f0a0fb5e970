//! The settings of `make fuzz`, which come in the environment.

use std::time::{Duration, Instant};
use std::{env, thread};

pub fn text(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn number(name: &str) -> Option<u64> {
    text(name).map(|value| value.parse().expect(name))
}

/// How many cases run at once.
pub fn jobs() -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    number("FUZZ_JOBS").map_or(cores, |jobs| jobs.max(1) as usize)
}

/// When a run that is not told how many cases to try ends.
pub fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(number("FUZZ_SECONDS").unwrap_or(60))
}
