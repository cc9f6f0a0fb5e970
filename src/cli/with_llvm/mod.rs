//! The commands that need LLVM.
//!
//! Each has a file or a folder of its name; `map` and `reduce` are in `element`, `render` is in
//! `run`, and `diff` in `roundtrip`. The other modules are what they share.

mod array;
mod batch;
mod compile;
mod compiler;
mod element;
mod fault;
mod heap;
mod llvm_spirv;
mod lower;
mod roundtrip;
mod run;
mod stub;
mod timing;
mod tolerance;
mod translate;

use anyhow::Result;

pub use llvm_spirv::LlvmSpirv;

#[derive(clap::Subcommand)]
pub enum Command {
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
}

impl Command {
    pub fn run(self) -> Result<()> {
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
