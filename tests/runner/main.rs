//! Runs the file tests: every `.spvasm`, `.cl`, `.ll` and GLSL file in a folder under `tests/`.
//!
//! A file is built into a module, and its comments (`;` or `//`) say what to do with that:
//!
//! ```text
//! // input: a.npy i32 1 2 3 4
//! // test: run --global 4 --arg a.npy --save 0=- --width {1|4}
//! // line: 2 4 6 8
//! kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
//! ```
//!
//! | Directive | Meaning |
//! |---|---|
//! | `test: COMMAND OPTIONS` | Runs `spirl COMMAND MODULE OPTIONS` in a folder of its own. `{a\|b}` runs it once with each, and `{cpus}` with each level of CPU that this machine can execute |
//! | `test: spirv-dis` | Disassembles the module |
//! | `build: FLAGS` | Flags for the producer. With several of these, every test runs on each build |
//! | `input: FILE.npy TYPE[:SHAPE] VALUES` | An array for the tests to read. `a..b` is the integers from a up to b, and `v*n` is n times v |
//!
//! The expectations that follow a `test:`, or several in a row, are about its output:
//!
//! | Expectation | Meaning |
//! |---|---|
//! | `check: TEXT` | The text comes after the last match |
//! | `next: TEXT` | The text is on the line after the last match |
//! | `line: TEXT` | A line after the last match is exactly the text |
//! | `near: TOLERANCE NUMBERS` | The next line has these numbers, each within the tolerance, which is relative above 1 |
//! | `not: TEXT` | The text is nowhere in the output |
//! | `count: N TEXT` | The text is in the output N times |
//! | `error: TEXT` | The status is 1 and the output is standard error; otherwise as `check:` |
//! | `usage: TEXT` | The same, with status 2 |
//!
//! In a text, `{{...}}` is a regular expression, and a run of spaces matches any other.
//!
//! `spirv-as` builds `.spvasm` (SPIR-V 1.2 unless the flags have `--target-env`), and `glslc` builds
//! GLSL. OpenCL C 2.0 goes through `clang-15 -O2` and `llvm-spirv-15`, which gets the flags that
//! start with `--spirv`; `build: clang-22 FLAGS` takes LLVM's own SPIR-V back end, and
//! `build: glslang FLAGS` takes glslang itself, for the flags that `glslc` lacks.
//! `build: writer FLAGS` takes `spirl translate`, and `spirv-val` must accept what that writes;
//! `build: clang+writer FLAGS` gives the flags to clang, and its bitcode to that. Without a `build:`,
//! the commands get an `.ll` file as it is.
//!
//! `cargo test --test files -- WORD` runs the files with that word in their path.

mod expect;
mod input;
mod produce;
mod script;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use spirl::{Format, Module, Support};

use script::{Script, Test};

const SUFFIXES: &[&str] = &[
    "spvasm", "cl", "ll", "comp", "frag", "vert", "geom", "tesc", "tese", "mesh", "task", "rgen",
    "rint", "rahit", "rchit", "rmiss", "rcall",
];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || run_file(&path))
    };
    let trials = sources(&root).into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(sources(&path));
        } else if SUFFIXES.iter().any(|suffix| path.extension() == Some(suffix.as_ref())) {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn run_file(source: &Path) -> Result<(), Failed> {
    let script = Script::parse(&fs::read_to_string(source)?)?;
    for flags in &script.builds {
        let folder = tempfile::tempdir()?;
        produce::build(source, flags, folder.path())?;
        for words in &script.inputs {
            input::write(words, folder.path())?;
        }
        for test in &script.tests {
            for command in &test.commands {
                run_command(command, test, folder.path()).map_err(|problem| {
                    format!("spirl {} (build: {})\n{problem}", command.join(" "), flags.join(" "))
                })?;
            }
        }
        check_advertised(&script, folder.path())?;
    }
    Ok(())
}

/// A runtime that allows only what [`Support`] lists must still take each module that is seen to work.
fn check_advertised(script: &Script, folder: &Path) -> Result<(), Failed> {
    let bytes = fs::read(folder.join(produce::MODULE))?;
    if Format::of(&bytes) != Some(Format::Spirv) {
        return Ok(());
    }
    for (name, listed) in [("run", Support::running()), ("translate", Support::translating())] {
        let uses_it = |test: &&Test| test.commands.iter().any(|words| words[0] == name);
        if script.tests.iter().filter(uses_it).map(|test| test.status).max() == Some(0) {
            listed.check(&Module::parse(&bytes)?)?;
        }
    }
    Ok(())
}

fn run_command(words: &[String], test: &Test, folder: &Path) -> Result<(), String> {
    let (program, command) = match words[0].as_str() {
        "spirv-dis" => ("spirv-dis", None),
        command => (env!("CARGO_BIN_EXE_spirl"), Some(command)),
    };
    let output = Command::new(program)
        .args(command)
        .arg(produce::MODULE)
        .args(&words[1..])
        .env("SPIRL_CACHE", "off")
        .current_dir(folder)
        .output()
        .map_err(|error| error.to_string())?;
    let errors = String::from_utf8_lossy(&output.stderr);
    if output.status.code() != Some(test.status) {
        return Err(format!("{}, expected {}\n{errors}", output.status, test.status));
    }
    let text = if test.status == 0 { String::from_utf8_lossy(&output.stdout) } else { errors };
    expect::check(&test.expectations, &text).map_err(|problem| format!("{problem}\n\n{text}"))
}
