//! The `spirl` command. It uses only the library's public API.
//!
//! `inspect` and `completions` build without LLVM, and the other commands are in `with_llvm`. All
//! read through `input`, write through `output`, and spell numbers as `values` does.
//!
//! Status 0 is success, 1 a bad input or a failed check, 2 wrong usage.

mod input;
mod inspect;
mod module;
mod output;
mod text;
mod values;
#[cfg(feature = "llvm")]
mod with_llvm;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Translates SPIR-V to LLVM IR, and runs kernels and compute shaders on the CPU.
#[derive(Parser)]
#[command(name = "spirl", version)]
#[command(after_help = "Each command's --help has an example, for the files in spirv-samples.")]
enum Command {
    Inspect(inspect::Inspect),
    #[cfg(feature = "llvm")]
    #[command(flatten)]
    WithLlvm(Box<with_llvm::Command>),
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
            #[cfg(feature = "llvm")]
            Self::WithLlvm(command) => command.run(),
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

fn run() -> Result<()> {
    #[cfg(feature = "llvm")]
    if let Some(command) = with_llvm::LlvmSpirv::if_called() {
        return command.run();
    }
    match Command::try_parse() {
        Ok(command) => command.run(),
        Err(error) if error.use_stderr() => error.exit(),
        // Left to itself, clap would ignore a failure to print.
        Err(help) => output::print_with(|_| help.print()),
    }
}

fn main() -> ExitCode {
    output::survive_file_size_limit();
    let Err(error) = run() else { return ExitCode::SUCCESS };
    output::complain(&error);
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
