//! Every mutant gets a result or an error: no panic, no abort in LLVM, and no IR that LLVM rejects.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use spirl::{Dialect, ErrorKind, Module, TranslateOptions};

use crate::assemble::assemble;
use crate::lowerings::Tally;
use crate::mutate::Mutable;

/// Larger modules make each mutant slow and find nothing more.
const MOST_SEED_BYTES: usize = 32 << 10;

/// Lowering takes far longer than the other stages, so by default it gets one mutant in this many.
const LOWER_EVERY: u64 = 20;

/// Takes mutant number `count` through the stages.
fn exercise(bytes: &[u8], count: u64, lowerings: Option<&mut Tally>) -> spirl::Result<()> {
    let module = Module::parse(bytes)?;
    module.reflect();
    let mut options = TranslateOptions::default();
    options.dialect = [Dialect::OpenCl12, Dialect::OpenCl20, Dialect::Spirv][count as usize % 3];
    options.keep_spec = count.is_multiple_of(2);
    options.auxiliary_data = count.is_multiple_of(5);
    module.translate(&options)?;
    if count.is_multiple_of(4) {
        // Linking may refuse a module, but what it writes must be valid.
        let invalid = Module::link(&[&module]).err().filter(|it| it.kind() == ErrorKind::Invalid);
        assert_eq!(invalid, None);
    }
    lowerings.map_or(Ok(()), |tally| tally.lower(&module, bytes))
}

/// The valid modules and assembly files under `folder`.
fn seeds(folder: &Path) -> Vec<Mutable> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| {
        let module = match path.extension().and_then(|suffix| suffix.to_str()) {
            _ if path.is_dir() => return seeds(&path),
            Some("spv") => fs::read(path).unwrap(),
            Some("spvasm") => assemble(&fs::read_to_string(path).unwrap()),
            _ => return Vec::new(),
        };
        let is_usable = module.len() <= MOST_SEED_BYTES
            && module.starts_with(&[3])
            && Module::parse(&module).is_ok();
        Vec::from_iter(is_usable.then(|| Mutable::new(&module)))
    };
    paths.into_iter().flat_map(read).collect()
}

fn own_seeds() -> Vec<Mutable> {
    ["spirv-samples", "tests"]
        .iter()
        .flat_map(|folder| seeds(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)))
        .collect()
}

/// Runs mutants while `goes_on` says so, and fails with one saved example of each fault.
fn fuzz(seeds: &[Mutable], seed: u64, lower_every: u64, goes_on: impl Fn(u64) -> bool) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    fs::create_dir_all(&folder).unwrap();
    // If LLVM ends the process, this file holds the module that made it.
    let current = folder.join(format!("{seed}.spv"));
    let file = fs::File::create(&current).unwrap();
    println!("seed {seed}, {} modules; the current mutant is {}", seeds.len(), current.display());
    let (mut rng, mut faults) = (Rng::with_seed(seed), BTreeMap::new());
    let (mut count, mut accepted, mut tally) = (0_u64, 0, Tally::default());
    while goes_on(count) {
        let mutant = rng.choice(seeds).unwrap().mutant(&mut rng);
        // Emptying a file and filling it again makes some file systems wait for the disk.
        file.write_all_at(&mutant, 0).unwrap();
        file.set_len(mutant.len() as u64).unwrap();
        count += 1;
        let lowerings = count.is_multiple_of(lower_every).then_some(&mut tally);
        let fault = match catch_unwind(AssertUnwindSafe(|| exercise(&mutant, count, lowerings))) {
            Ok(Ok(())) => {
                accepted += 1;
                continue;
            }
            Ok(Err(error)) if error.kind() != ErrorKind::Internal => continue,
            Ok(Err(error)) => error.problem().to_owned(),
            Err(panic) => {
                panic.downcast_ref::<String>().cloned().unwrap_or_else(|| "panic".to_owned())
            }
        };
        let kind: String =
            fault.chars().take_while(|&it| it != '\n').filter(|it| !it.is_ascii_digit()).collect();
        faults.entry(kind).or_insert_with(|| {
            let saved = folder.join(format!("{seed}-{count}.spv"));
            fs::write(&saved, &mutant).unwrap();
            println!("{}: {fault}", saved.display());
        });
    }
    fs::remove_file(current).unwrap();
    println!("{count} mutants, of which {accepted} were accepted and {tally}");
    assert!(faults.is_empty(), "{} kinds of fault", faults.len());
    assert!(
        accepted > count / 20,
        "too few mutants get past the validator to test what follows it"
    );
}

#[test]
fn mutants_get_a_result_or_an_error() {
    fuzz(&own_seeds(), 1, LOWER_EVERY, |count| count < 3000);
}

#[test]
#[ignore = "runs for as long as asked: make fuzz"]
fn for_as_long_as_asked() {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let number = |name| setting(name).map(|value| value.parse::<u64>().expect(name));
    let mut all = own_seeds();
    all.extend(setting("FUZZ_DIR").iter().flat_map(|folder| seeds(Path::new(folder))));
    let seed =
        number("FUZZ_SEED").unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let end = Instant::now() + Duration::from_secs(number("FUZZ_SECONDS").unwrap_or(60));
    fuzz(&all, seed, number("FUZZ_LOWER_EVERY").unwrap_or(LOWER_EVERY), |_| Instant::now() < end);
}

#[test]
#[ignore = "takes a saved mutant through every stage again: FUZZ_FILE=saved.spv"]
fn again() {
    let Some(path) = std::env::var_os("FUZZ_FILE") else { return };
    let (bytes, mut tally) = (fs::read(path).unwrap(), Tally::default());
    exercise(&bytes, 0, Some(&mut tally)).unwrap();
    println!("{tally}");
}
