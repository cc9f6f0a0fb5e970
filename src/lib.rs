//! Translates SPIR-V to LLVM IR, and expands kernels into loops that run fast on a CPU.

mod error;
mod limits;
mod model;
mod parse;

#[cfg(feature = "llvm")]
mod llvm;

#[cfg(feature = "llvm")]
mod abi;
#[cfg(feature = "llvm")]
mod builtin;
#[cfg(feature = "llvm")]
mod lower;

pub use error::{Error, ErrorKind, Place, Result, SourcePosition};
pub use limits::Limits;
pub use model::Module;
pub use parse::Specialization;
