//! The tests that need Rust. They are one binary, since each would link all of LLVM.

#[path = "../runner/produce.rs"]
mod produce;
mod support;

mod arrays;
mod command;
mod runtime;
mod samples;
