//! The options that several commands share, and how their values are spelt.

pub mod module;
pub mod values;

#[cfg(feature = "llvm")]
pub mod calls;
#[cfg(feature = "llvm")]
pub mod compiler;
#[cfg(feature = "llvm")]
pub mod range;
#[cfg(feature = "llvm")]
pub mod source;
#[cfg(feature = "llvm")]
pub mod spelling;
#[cfg(feature = "llvm")]
pub mod tolerance;
