//! The C API, as `libspirl_c.so`. cbindgen writes `include/spirl.h` from these sources, so the items
//! have their C names, and their comments are written for the reader of the header.
//!
//! Handles arrive as references and boxes, and other pointers are read only by `ffi`.
#![allow(unsafe_code, non_camel_case_types)]
// All functions ask the same of their caller, which the top of the header says.
#![allow(clippy::missing_safety_doc)]

pub mod code;
pub mod dispatch;
pub mod error;
mod ffi;
pub mod layout;
pub mod module;
pub mod reflect;
pub mod runtime;
pub mod support;

use std::ffi::c_char;

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\0");

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn spirl_version() -> *const c_char {
    VERSION.as_ptr().cast()
}

/// The major version of the LLVM inside. No older one can read its bitcode.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_llvm_version() -> u32 {
    spirl::llvm_version().0
}
