//! The benchmarks. `make bench ONLY=WORD` runs those with that word in their name.
//!
//! A module adds cases through [`Bench`], and is listed in `main`.

mod cycles;
mod element;
mod growth;
mod kernels;
mod rules;

use std::time::{Duration, Instant};
use std::{env, fs};

/// How long a case is repeated for.
const BUDGET: Duration = Duration::from_millis(500);
/// Even for a slow case: a first round pays for fresh memory, and would not compare with a best one.
const LEAST_ROUNDS: usize = 3;

struct Bench {
    words: Vec<String>,
}

impl Bench {
    /// Whether a case was asked for, so that the others need not be set up.
    fn wants(&self, name: &str) -> bool {
        self.words.iter().all(|word| name.contains(word))
    }

    /// Repeats `work`, prints its best and median times, and returns the best.
    fn time(&self, name: &str, mut work: impl FnMut()) -> Option<Duration> {
        if !self.wants(name) {
            return None;
        }
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < LEAST_ROUNDS || start.elapsed() < BUDGET {
            let round = Instant::now();
            work();
            times.push(round.elapsed());
        }
        times.sort();
        println!("{name:<44} {:>12.2?} {:>12.2?}", times[0], times[times.len() / 2]);
        Some(times[0])
    }
}

/// The bytes of `spirv-samples/NAME.spv`.
fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{}/spirv-samples/{name}.spv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn main() {
    // Cargo adds `--bench`.
    let bench =
        Bench { words: env::args().skip(1).filter(|word| !word.starts_with("--")).collect() };
    println!("{:<44} {:>12} {:>12}", "", "best", "median");
    // First, so that it cannot grow into memory that others have freed.
    cycles::run(&bench);
    kernels::run(&bench);
    rules::run(&bench);
    element::run(&bench);
    growth::run(&bench);
}
