//! The tests that need Rust. They are one binary, since each would link all of LLVM.

mod assemble;
mod children;
mod lowerings;
mod mutate;
#[path = "../runner/produce.rs"]
mod produce;
mod settings;
mod support;

mod arrays;
mod batch;
mod command;
mod compile;
mod conformance;
mod debug;
mod debugger;
mod devices;
mod element;
mod fuzz;
#[cfg(not(feature = "llvm19"))]
mod gpu;
mod guides;
mod hints;
mod isolation;
mod layers;
mod limits;
mod link;
mod llvm_spirv;
mod lowering_limits;
mod maths;
mod oracle;
mod outputs;
mod parse;
mod plans;
mod planted;
mod ranges;
mod recompiling;
mod refusals;
mod render;
mod runtime;
mod samples;
mod specialize;
mod stub;
mod sweep;
mod validate;
mod waiting;
mod write;
