//! Translates SPIR-V to LLVM IR, and expands kernels into loops that run fast on a CPU.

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
mod builtin;
#[cfg(feature = "llvm")]
mod codegen;
#[cfg(feature = "llvm")]
pub mod element;
#[cfg(feature = "llvm")]
mod lower;
#[cfg(feature = "llvm")]
pub mod roundtrip;
#[cfg(feature = "llvm")]
pub mod runtime;
#[cfg(feature = "llvm")]
mod translate;

#[cfg(feature = "llvm")]
pub use abi::{ABI_VERSION, Binding, ImageAxes, Interface, Parameter, ParameterKind, Port, Scalar};
#[cfg(feature = "llvm")]
pub use codegen::stub::{MemRefType, Stub, StubOptions};
#[cfg(feature = "llvm")]
pub use codegen::{Bundle, CodeForm, Compiler, Export, Lowering};
pub use error::{Error, ErrorKind, Place, Result, SourcePosition};
pub use limits::Limits;
#[cfg(feature = "llvm")]
pub use lower::Gpu;
pub use model::Module;
pub use parse::Specialization;
pub use support::Support;
#[cfg(feature = "llvm")]
pub use translate::{Dialect, TranslateOptions, Translation, llvm_version};
