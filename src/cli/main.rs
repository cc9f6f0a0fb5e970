//! The `spirl` command. It uses only the library's public API.
//!
//! | Module | Job |
//! |---|---|
//! | `commands` | One file or folder for each subcommand. `inspect` and `completions` build without LLVM |
//! | `arguments` | The options that several commands share |
//! | `input`, `output`, `text` | All reading and writing |
//! | `array`, `launch` | The buffers and the launches of the commands that run code |
//! | `bitcode`, `signal` | Faults of LLVM's reader and of kernels, as messages |
//! | `batch`, `heap` | Speed for many modules, and for a large one |
//!
//! Status 0 is success, 1 a bad input or a failed check, 2 wrong usage.

mod arguments;
mod commands;
mod input;
mod output;
mod text;

#[cfg(feature = "llvm")]
mod array;
#[cfg(feature = "llvm")]
mod batch;
#[cfg(feature = "llvm")]
mod bitcode;
#[cfg(feature = "llvm")]
mod heap;
#[cfg(feature = "llvm")]
mod launch;
#[cfg(feature = "llvm")]
mod signal;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use commands::Command;

/// Options that do not go together in a way that clap cannot see. It gives status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

fn run() -> Result<()> {
    #[cfg(feature = "llvm")]
    if let Some(command) = commands::LlvmSpirv::if_called() {
        return command.run();
    }
    let words = std::env::args_os();
    #[cfg(feature = "llvm")]
    let words = words.map(arguments::source::with_two_dashes);
    match Command::try_parse_from(words) {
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
