//! All that follows from one seed: a program, how it is built, and its launch.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use spirl::Module;

use super::generate::{PRELUDE, Program, generate};
use super::language::Language;
use super::launch::Launch;
use super::run;
use crate::children::{Children, Outcome};
use crate::produce;

/// The programs view their memory at several types, and no sum may be fused with a product.
const OPENCL_FLAGS: &str = "-w -fno-strict-aliasing --spirv-fp-contract=off";
const OWN_WRITER_FLAGS: &str = "clang+writer -w -fno-strict-aliasing -ffp-contract=off";

/// What writes the SPIR-V of the programs in OpenCL C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Own,
    Khronos,
    /// Chosen by the seed.
    Either,
}

pub struct Case {
    seed: u64,
    program: Program,
    /// The producer's flags.
    flags: String,
    module: Vec<u8>,
    launch: Launch,
}

/// The flags to try in turn. An optimiser's output may be more than its producer can write.
fn builds(program: &Program, rng: &mut Rng) -> Vec<String> {
    let optimised = match program.language {
        // The producers' passes exploit undefined values themselves. These flags only add lifetimes.
        Language::OpenCl if program.has_undefined_values => "-O2 -Xclang -disable-llvm-passes",
        // clang 15 would merge like calls in the arms of a branch, and so change who takes part.
        Language::OpenCl if program.has_sub_groups => {
            "-O2 -mllvm -simplifycfg-hoist-common=false -mllvm -simplifycfg-sink-common=false"
        }
        Language::OpenCl => "-O2",
        // `spirv-opt` inlines every call.
        Language::Glsl if program.has_undefined_values || program.has_callees => "-O0",
        // `spirv-opt` takes liberties with floats that Vulkan allows and the reference does not.
        Language::Glsl if program.has_floats => "-O0",
        Language::Glsl => "-O",
    };
    let common = if program.language == Language::OpenCl { OPENCL_FLAGS } else { "-w" };
    [optimised, "-O0"][rng.usize(..2)..].iter().map(|level| format!("{common} {level}")).collect()
}

/// The one build through spirl's own writer, which has to take whatever the optimiser makes.
fn own_build(program: &Program, rng: &mut Rng) -> String {
    let passes = if program.has_undefined_values { " -Xclang -disable-llvm-passes" } else { "" };
    format!("{OWN_WRITER_FLAGS} -O{}{passes}", rng.u8(..=3))
}

/// Leaves the sources and the module in `folder`.
fn build_in(folder: &Path, program: &Program, flags: &str) -> Result<Vec<u8>, String> {
    let source = folder.join("generated").with_extension(program.language.suffix());
    fs::write(&source, &program.source).unwrap();
    fs::write(folder.join(PRELUDE), program.language.prelude()).unwrap();
    produce::build(&source, &flags.split(' ').map(String::from).collect::<Vec<_>>(), folder)?;
    let path = folder.join(produce::MODULE);
    let module = fs::read(&path).unwrap();
    match Module::parse(&module) {
        Err(error) if !is_valid(&path) => Err(format!("the producer's module is invalid: {error}")),
        _ => Ok(module),
    }
}

fn is_valid(module: &Path) -> bool {
    let mut validator = Command::new("spirv-val");
    validator.arg("--scalar-block-layout").arg(module).output().unwrap().status.success()
}

fn build(program: &Program, flags: &str) -> Result<Vec<u8>, String> {
    build_in(tempfile::tempdir().unwrap().path(), program, flags)
}

impl Case {
    pub fn new(seed: u64, writer: Writer) -> Result<Self, String> {
        let (program, mut rng) = (generate(seed, &BTreeSet::new()), Rng::with_seed(!seed));
        let launch = Launch::new(&mut rng, &program);
        let mut builds = builds(&program, &mut rng);
        let is_own = match writer {
            Writer::Own => true,
            Writer::Khronos => false,
            Writer::Either => rng.bool(),
        };
        if is_own && program.language == Language::OpenCl {
            builds = vec![own_build(&program, &mut rng)];
        }
        let mut refusal = String::new();
        for flags in builds {
            match build(&program, &flags) {
                Ok(module) => return Ok(Self { seed, program, flags, module, launch }),
                Err(error) => refusal = error,
            }
        }
        Err(format!("{}\n{refusal}", program.source))
    }

    /// Must run in a child process.
    pub fn check(&self) -> Outcome {
        run::check(&self.program, &self.module, &self.launch)
    }

    /// Leaves out every piece that a failure does not need, keeps the files, and describes what is left.
    pub fn shrink(mut self, children: Children, mut failure: String) -> String {
        let mut omitted = BTreeSet::new();
        let pieces: Vec<_> = (0..self.program.pieces).collect();
        for run in [64, 8, 1].into_iter().flat_map(|length| pieces.chunks(length)) {
            let more = omitted.iter().chain(run).copied().collect();
            let smaller = generate(self.seed, &more);
            if smaller.source != self.program.source
                && let Ok(module) = build(&smaller, &self.flags)
                && let Err(again) = children.run(|| run::check(&smaller, &module, &self.launch))
            {
                (omitted, self.program, failure) = (more, smaller, again);
            }
        }
        let Self { seed, program, flags, launch, .. } = self;
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("oracle/{seed}"));
        fs::create_dir_all(&folder).unwrap();
        build_in(&folder, &program, &flags).unwrap();
        let (source, folder) = (program.source, folder.display());
        format!("{source}\nbuilt with {flags} in {folder}\n{launch:?}\nseed {seed}: {failure}")
    }
}
