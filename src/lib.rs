//! Translates SPIR-V to LLVM IR, and expands kernels into loops that run fast on a CPU.
//!
//! Everything starts from a [`Module`], which [`Module::parse`] reads and validates.
//!
//! | To | Use |
//! |---|---|
//! | Learn what a module offers and needs | [`Module::reflect`] |
//! | Get LLVM IR | [`Module::translate`], or [`Module::translate_for`] for a GPU |
//! | Get SPIR-V from LLVM IR, or from OpenCL C | [`Ir::write`], [`source`] |
//! | Get vectorised code, or an object with a C header | [`Compiler`] |
//! | Run a kernel or a shader, which is running native code | [`runtime`] |
//! | Give a kernel typed arrays, such as NumPy's | [`mod@array`] |
//! | Map and reduce arrays with a module's functions | [`element`] |
//! | Tell whether two modules mean the same | [`Module::diff`] |
//!
//! All but the first need the feature `llvm22` or `llvm19`.

mod error;
mod limits;
mod link;
mod model;
mod parse;
pub mod reflect;
mod support;

#[cfg(feature = "llvm")]
mod llvm;

#[cfg(feature = "llvm")]
mod abi;
#[cfg(feature = "llvm")]
pub mod array;
#[cfg(feature = "llvm")]
mod builtin;
#[cfg(feature = "llvm")]
mod cache;
#[cfg(feature = "llvm")]
mod codegen;
#[cfg(feature = "llvm")]
mod cpu;
#[cfg(feature = "llvm")]
mod diff;
#[cfg(feature = "llvm")]
pub mod element;
#[cfg(feature = "llvm")]
mod gpu;
#[cfg(feature = "llvm")]
mod library;
#[cfg(feature = "llvm")]
mod lower;
#[cfg(feature = "llvm")]
mod primitive;
#[cfg(feature = "llvm")]
pub mod runtime;
#[cfg(feature = "llvm")]
mod scalar;
#[cfg(feature = "llvm")]
pub mod source;
#[cfg(feature = "llvm")]
mod translate;
#[cfg(feature = "llvm")]
mod write;

/// The options and the findings of [`Module::diff`], which tells whether two modules mean the same.
#[cfg(feature = "llvm")]
pub mod roundtrip {
    pub use crate::diff::{
        Diff, DiffOptions, Discard, Evidence, Input, Mismatch, Outcome, Rounding, Tolerance,
        Verdict, Witness, from_bitcode, new_import, to_bitcode,
    };
}

#[cfg(feature = "llvm")]
pub use abi::{ABI_VERSION, Binding, ImageAxes, Interface, Parameter, ParameterKind, Port, Scalar};
#[cfg(feature = "llvm")]
pub use cache::Cache;
#[cfg(feature = "llvm")]
pub use codegen::stub::{MemRefType, Stub, StubOptions};
#[cfg(feature = "llvm")]
pub use codegen::{Bundle, CodeForm, Compiler, Export, Lowering};
pub use error::{Error, ErrorKind, Place, Result, SourcePosition};
#[cfg(feature = "llvm")]
pub use gpu::Gpu;
pub use limits::Limits;
pub use model::Module;
pub use parse::Specialization;
pub use support::Support;
#[cfg(feature = "llvm")]
pub use translate::{Dialect, TranslateOptions, Translation, llvm_version};
#[cfg(feature = "llvm")]
pub use write::{Format, Ir, KernelArgument, WriteOptions};

#[cfg(all(doctest, feature = "llvm"))]
#[doc = include_str!("../docs/guides/embedding-a-runtime.md")]
struct Guide;
