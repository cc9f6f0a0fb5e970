//! Translates SPIR-V to LLVM IR, and expands kernels into loops that run fast on a CPU.

#[cfg(feature = "llvm")]
mod llvm;

#[cfg(feature = "llvm")]
mod abi;
#[cfg(feature = "llvm")]
mod builtin;
#[cfg(feature = "llvm")]
mod lower;
