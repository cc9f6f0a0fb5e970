//! Generated kernels give the same bits as a reference that knows nothing of the vectoriser.
//!
//! `generate` draws a kernel from a seed. Each of its pieces is both OpenCL C and a closure with the
//! same meaning, which `machine` runs. A kernel that fails is shrunk by leaving pieces out.

mod arrays;
mod expression;
mod generate;
mod launch;
mod machine;
mod statement;

use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use spirl::Module;

use self::generate::{Kernel, generate};
use self::launch::Launch;
use crate::produce;

const LAUNCHES_PER_KERNEL: usize = 3;

/// The kernels view their memory at several types.
const FLAGS: &str = "-w -fno-strict-aliasing";

/// `None` if the producer fails, as it can on what its own optimiser made.
fn build(kernel: &Kernel, level: &str) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("generated.cl");
    fs::write(&source, &kernel.source).unwrap();
    let flags: Vec<_> = FLAGS.split(' ').chain([level]).map(String::from).collect();
    match produce::build(&source, &flags, folder.path()) {
        Ok(()) => Some(fs::read(folder.path().join(produce::MODULE)).unwrap()),
        Err(error) if level == "-O0" => panic!("{}\n{error}", kernel.source),
        Err(_) => None,
    }
}

fn check(kernel: &Kernel, module: &[u8], launch: &Launch) -> Result<(), String> {
    launch.check(Module::parse(module).map_err(|error| error.to_string())?, kernel)
}

/// Leaves out every piece that the failure does not need.
fn shrink(seed: u64, level: &str, launch: &Launch, mut failure: String) -> String {
    let mut omitted = BTreeSet::new();
    let mut kernel = generate(seed, &omitted);
    let pieces: Vec<_> = (0..kernel.pieces).collect();
    for run in [64, 8, 1].into_iter().flat_map(|length| pieces.chunks(length)) {
        let more = omitted.iter().chain(run).copied().collect();
        let smaller = generate(seed, &more);
        if smaller.source != kernel.source
            && let Some(module) = build(&smaller, level)
            && let Err(again) = check(&smaller, &module, launch)
        {
            (omitted, kernel, failure) = (more, smaller, again);
        }
    }
    format!("{}\nbuilt with {FLAGS} {level}\n{launch:?}\nseed {seed}: {failure}", kernel.source)
}

fn check_seed(seed: u64) {
    let (kernel, mut rng) = (generate(seed, &BTreeSet::new()), Rng::with_seed(!seed));
    let levels = &["-O2", "-O0"][rng.usize(..2)..];
    let (level, module) = levels.iter().find_map(|&it| Some((it, build(&kernel, it)?))).unwrap();
    for launch in std::iter::repeat_with(|| Launch::new(&mut rng)).take(LAUNCHES_PER_KERNEL) {
        if let Err(failure) = check(&kernel, &module, &launch) {
            eprintln!("seed {seed}: {failure}; shrinking");
            panic!("{}", shrink(seed, level, &launch, failure));
        }
    }
}

#[test]
fn generated_kernels_agree_with_the_reference() {
    (0..20).for_each(check_seed);
}

#[test]
#[ignore = "runs for as long as FUZZ_SECONDS says; see `make fuzz`"]
fn fuzz_with_generated_kernels() {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .filter(|text| !text.is_empty())
            .map(|text| text.parse::<u64>().expect(name))
    };
    let first = setting("FUZZ_SEED")
        .unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() << 20);
    let end = Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS").unwrap_or(60));
    let seeds = (first..).take_while(|_| Instant::now() < end);
    let count = seeds.inspect(|seed| eprint!("\rseed {seed} ")).map(check_seed).count();
    eprintln!("\n{count} kernels from seed {first} agree with the reference");
}
