//! Every mutant gets a result or an error: no panic, no abort in LLVM, and no IR that LLVM rejects.

use std::collections::BTreeMap;
use std::fs;
use std::hash::BuildHasher;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use spirl::{Dialect, ErrorKind, Module, Specialization, TranslateOptions};

use crate::assemble::assemble;
use crate::lowerings::Tally;
use crate::mutate::Mutable;
use crate::produce;
use crate::settings::{self, number};

/// Larger modules make each mutant slow and find nothing more.
const MOST_SEED_BYTES: usize = 32 << 10;

/// Lowering takes far longer than the other stages, so by default it gets one mutant in this many.
const LOWER_EVERY: u64 = 20;

/// Its symbols are among the names that the mutator gives.
const LIBRARY: &str = r#"
    OpCapability Linkage OpMemoryModel MODEL
    OpDecorate %f LinkageAttributes "main" Export OpDecorate %v LinkageAttributes "printf" Export
    %void = OpTypeVoid %int = OpTypeInt 32 0 %signature = OpTypeFunction %void
    %pointer = OpTypePointer Workgroup %int %v = OpVariable %pointer Workgroup
    %f = OpFunction %void None %signature %entry = OpLabel OpReturn OpFunctionEnd"#;

/// Takes a mutant through the stages, with options that follow from its bytes.
fn exercise(bytes: &[u8], lowerings: Option<&mut Tally>) -> spirl::Result<()> {
    let rng = &mut Rng::with_seed(FxBuildHasher.hash_one(bytes));
    let mut module = Module::parse(bytes)?;
    let reflection = module.reflect();
    if let Some(constant) = rng.choice(&reflection.spec_constants).filter(|_| rng.bool()) {
        let bits = [0, 1, 3, 200, u32::MAX.into()][rng.usize(..5)];
        module = module.specialize(Specialization::default().set_bits(constant.id, bits))?;
    }
    let mut options = options(rng);
    let entry = rng.choice(&reflection.entry_points).filter(|_| rng.u8(..4) == 0);
    options.entry = entry.map(|entry| entry.name.clone());
    translate(&module, &options, rng)?;
    if rng.u8(..4) == 0 {
        link(&module, rng)?;
    }
    lowerings.map_or(Ok(()), |tally| tally.lower(&module, bytes))
}

fn options(rng: &mut Rng) -> TranslateOptions {
    let mut options = TranslateOptions::default();
    let dialects = [Dialect::OpenCl12, Dialect::OpenCl20, Dialect::Spirv, Dialect::BackEnd];
    options.dialect = dialects[rng.usize(..dialects.len())];
    options.keep_spec = rng.bool();
    options.auxiliary_data = rng.bool();
    options.source_argument_types = options.auxiliary_data;
    options.builtin_globals = rng.u8(..4) == 0;
    options.optimize = rng.u8(..16) == 0;
    options.address_spaces.extend((rng.u8(..8) == 0).then(|| (rng.u32(..5), rng.u32(..6))));
    options
}

fn translate(module: &Module, options: &TranslateOptions, rng: &mut Rng) -> spirl::Result<()> {
    let translation = module.translate(options)?;
    // Broken debug information is dropped with a note, but LLVM must not be the one to find it.
    let rejected = translation.notes().iter().find(|note| note.contains("internal error"));
    assert!(rejected.is_none(), "{}", rejected.unwrap());
    match rng.u8(..4) {
        0 => assert!(translation.text().contains("target triple")),
        1 => assert!(translation.bitcode().starts_with(b"BC")),
        _ => {}
    }
    Ok(())
}

/// Links a module alone, or with a small library of its own kind. Linking may refuse them, but what
/// it writes must be valid.
fn link(module: &Module, rng: &mut Rng) -> spirl::Result<()> {
    static LIBRARIES: LazyLock<[Module; 2]> = LazyLock::new(|| {
        ["Physical64 OpenCL", "Logical GLSL450"]
            .map(|model| Module::parse(&assemble(&LIBRARY.replace("MODEL", model))).unwrap())
    });
    let library = &LIBRARIES
        [usize::from(module.reflect().memory_model != spirl::reflect::MemoryModel::OpenCL)];
    let choices =
        [vec![module], vec![module, library], vec![library, module], vec![module, module]];
    match Module::link(&choices[rng.usize(..choices.len())]) {
        Ok(linked) => translate(&linked, &options(rng), rng),
        Err(error) if error.kind() == ErrorKind::Invalid => panic!("linking: {}", error.problem()),
        Err(_) => Ok(()),
    }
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

/// The samples, the tests in assembly, and a kernel and a shader with debug information.
fn own_seeds() -> Vec<Mutable> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut all = [seeds(&root.join("spirv-samples")), seeds(&root.join("tests"))].concat();
    for (source, flags) in [
        ("kernel.cl", ["-g", "--spirv-debug-info-version=ocl-100"]),
        ("shader.comp", ["glslang", "-gVS"]),
    ] {
        let (source, folder) =
            (root.join("tests/debug").join(source), tempfile::tempdir().unwrap());
        produce::build(&source, &flags.map(String::from), folder.path()).unwrap();
        all.push(Mutable::new(&fs::read(folder.path().join(produce::MODULE)).unwrap()));
    }
    all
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
        let fault = match catch_unwind(AssertUnwindSafe(|| exercise(&mutant, lowerings))) {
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
fn fuzz_with_mutants() {
    let mut all = own_seeds();
    all.extend(settings::text("FUZZ_DIR").iter().flat_map(|folder| seeds(Path::new(folder))));
    let seed =
        number("FUZZ_SEED").unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let most = number("FUZZ_MUTANTS").unwrap_or(u64::MAX);
    let end = settings::deadline();
    fuzz(&all, seed, number("FUZZ_LOWER_EVERY").unwrap_or(LOWER_EVERY), |count| {
        count < most && Instant::now() < end
    });
}

#[test]
#[ignore = "takes a saved mutant through every stage again: FUZZ_FILE=saved.spv"]
fn again() {
    let Some(path) = std::env::var_os("FUZZ_FILE") else { return };
    let (bytes, mut tally) = (fs::read(path).unwrap(), Tally::default());
    exercise(&bytes, Some(&mut tally)).unwrap();
    println!("{tally}");
}
