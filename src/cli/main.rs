//! The `spirl` command. It uses only the library's public API.
//!
//! Status 0 is success, 1 a bad input or a failed check, 2 wrong usage.

mod files;
mod inspect;
mod module;

#[cfg(feature = "llvm")]
mod array;
#[cfg(feature = "llvm")]
mod batch;
#[cfg(feature = "llvm")]
mod compile;
#[cfg(feature = "llvm")]
mod compiler;
#[cfg(feature = "llvm")]
mod element;
#[cfg(feature = "llvm")]
mod fault;
#[cfg(feature = "llvm")]
mod llvm_spirv;
#[cfg(feature = "llvm")]
mod lower;
#[cfg(feature = "llvm")]
mod roundtrip;
#[cfg(feature = "llvm")]
mod run;
#[cfg(feature = "llvm")]
mod stub;
#[cfg(feature = "llvm")]
mod timing;
#[cfg(feature = "llvm")]
mod tolerance;
#[cfg(feature = "llvm")]
mod translate;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// Translates SPIR-V to LLVM IR, and runs kernels and compute shaders on the CPU.
#[derive(Parser)]
#[command(name = "spirl", version)]
enum Command {
    Inspect(inspect::Inspect),
    #[cfg(feature = "llvm")]
    Translate(translate::Translate),
    #[cfg(feature = "llvm")]
    Lower(lower::Lower),
    #[cfg(feature = "llvm")]
    Run(run::Run),
    #[cfg(feature = "llvm")]
    Diff(run::Diff),
    #[cfg(feature = "llvm")]
    Roundtrip(roundtrip::Roundtrip),
    #[cfg(feature = "llvm")]
    BackEnd(roundtrip::BackEnd),
    #[cfg(feature = "llvm")]
    Render(run::Render),
    #[cfg(feature = "llvm")]
    Stub(stub::Stub),
    #[cfg(feature = "llvm")]
    Map(element::Map),
    #[cfg(feature = "llvm")]
    Reduce(element::Reduce),
    #[cfg(feature = "llvm")]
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
            #[cfg(feature = "llvm")]
            Self::Translate(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Lower(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Run(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Diff(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Roundtrip(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::BackEnd(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Render(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Stub(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Map(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Reduce(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Compile(command) => command.run(),

            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "spirl", &mut script);
                files::print(&script)
            }
        }
    }
}

/// Options that do not go together in a way that clap cannot see. It gives status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Escapes control characters, so that names from a module cannot steer the terminal.
fn printable(line: &str) -> String {
    let escaped =
        |it: char| if it.is_control() { it.escape_default().to_string() } else { it.into() };
    line.chars().map(escaped).collect()
}

/// Writes a message to standard error.
fn complain(error: &anyhow::Error) {
    let lines: Vec<_> = format!("{error:#}").split('\n').map(printable).collect();
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "spirl: {}", lines.join("\n"));
}

fn run() -> Result<()> {
    #[cfg(feature = "llvm")]
    if let Some(command) = llvm_spirv::LlvmSpirv::if_called() {
        return command.run();
    }
    Command::parse().run()
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` has.
        Err(error) if error.is::<files::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            complain(&error);
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
