//! Writes LLVM IR as a SPIR-V module for OpenCL.
//!
//! **Legalise, then walk.** `legalize` rewrites the IR, in a small step for each thing that SPIR-V
//! lacks, until each instruction has a counterpart. `emit` then only spells it out.
//!
//! **No guess changes the meaning.** LLVM's pointers have no type and SPIR-V's have. A variable has its
//! allocated type, always. `referents` gives any other pointer one natural type, and each use that
//! needs another casts, so a poor choice costs a cast and nothing else.
//!
//! **What is written is read again**, so the result is a [`Module`](crate::Module) that has passed
//! validation like any other.

mod address;
mod api;
mod arguments;
mod builtin_calls;
mod check;
mod emit;
mod legalize;
mod place;
mod read;
mod referents;
mod requirements;
mod target;

pub use api::{Ir, WriteOptions};
pub use arguments::KernelArgument;
pub use read::Format;
