//! The `spirl` command. It uses only the library's public API.
//!
//! Each subcommand has a file or a folder of its name; `map` and `reduce` are in `element`. What
//! they share is in `input`, `output`, `values`, `array` and the groups of options.
//!
//! Status 0 is success, 1 a bad input or a failed check, 2 wrong usage.

mod array;
mod batch;
mod compile;
mod compiler;
mod element;
mod heap;
mod input;
mod inspect;
mod llvm_spirv;
mod lower;
mod module;
mod output;
mod roundtrip;
mod run;
mod signals;
mod stub;
mod text;
mod timing;
mod tolerance;
mod translate;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Translates SPIR-V to LLVM IR, and runs kernels and compute shaders on the CPU.
#[derive(Parser)]
#[command(name = "spirl", version)]
#[command(after_help = "Each command's --help has an example, for the files in spirv-samples.")]
enum Command {
    Inspect(inspect::Inspect),
    Translate(translate::Translate),
    Lower(lower::Lower),
    Run(run::Run),
    Diff(roundtrip::Diff),
    Roundtrip(roundtrip::Roundtrip),
    BackEnd(roundtrip::BackEnd),
    Render(run::Render),
    Stub(stub::Stub),
    Map(element::Map),
    Reduce(element::Reduce),
    Compile(compile::Compile),
    /// Print a script that completes this command's options in a shell
    #[command(after_help = "Example:\n  source <(spirl completions bash)")]
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Inspect(command) => command.run(),
            Self::Translate(command) => command.run(),
            Self::Lower(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Roundtrip(command) => command.run(),
            Self::BackEnd(command) => command.run(),
            Self::Render(command) => command.run(),
            Self::Stub(command) => command.run(),
            Self::Map(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Compile(command) => command.run(),
            Self::Completions { shell } => print_completions(shell),
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator would offer hidden commands too.
    let all = Command::command();
    let shown = all.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
    let mut command =
        clap::Command::new("spirl").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "spirl", &mut script);
    output::print(script)
}

/// Options that do not go together in a way that clap cannot see. It gives status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let outcome = match llvm_spirv::LlvmSpirv::if_called() {
        Some(command) => command.run(),
        None => Command::parse().run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    output::complain(&error);
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
