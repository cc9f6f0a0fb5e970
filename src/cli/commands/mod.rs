//! The subcommands, a file or a folder each. `map` and `reduce` share `element`.

mod completions;
mod inspect;

#[cfg(feature = "llvm")]
mod back_end;
#[cfg(feature = "llvm")]
mod compile;
#[cfg(feature = "llvm")]
mod diff;
#[cfg(feature = "llvm")]
mod element;
#[cfg(feature = "llvm")]
mod llvm_spirv;
#[cfg(feature = "llvm")]
mod lower;
#[cfg(feature = "llvm")]
mod render;
#[cfg(feature = "llvm")]
mod roundtrip;
#[cfg(feature = "llvm")]
mod run;
#[cfg(feature = "llvm")]
mod stub;
#[cfg(feature = "llvm")]
mod translate;

use anyhow::Result;

#[cfg(feature = "llvm")]
pub use llvm_spirv::LlvmSpirv;

/// Translates SPIR-V to LLVM IR and back, and runs kernels and shaders on the CPU.
#[derive(clap::Parser)]
#[command(name = "spirl", version)]
#[command(after_help = "Each command's --help has an example, for the files in spirv-samples.")]
pub enum Command {
    Inspect(inspect::Inspect),
    #[cfg(feature = "llvm")]
    #[command(flatten)]
    Compiling(Box<Compiling>),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Inspect(command) => command.run(),
            #[cfg(feature = "llvm")]
            Self::Compiling(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

// The commands that compile, and so need LLVM.
#[cfg(feature = "llvm")]
#[derive(clap::Subcommand)]
pub enum Compiling {
    Translate(translate::Translate),
    Lower(lower::Lower),
    Run(run::Run),
    Diff(diff::Diff),
    Roundtrip(roundtrip::Roundtrip),
    BackEnd(back_end::BackEnd),
    Render(render::Render),
    Stub(stub::Stub),
    Map(element::Map),
    Reduce(element::Reduce),
    Compile(compile::Compile),
}

#[cfg(feature = "llvm")]
impl Compiling {
    fn run(self) -> Result<()> {
        match self {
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
        }
    }
}
