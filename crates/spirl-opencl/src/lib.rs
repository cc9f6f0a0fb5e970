//! An OpenCL 3.0 driver for the CPU, which an ICD loader opens as `libspirl_opencl.so`.
//!
//! Each call of the API is a function in the module of its object, and `table` lists them. They take
//! the typed pointers of `ffi` in place of C's, and return the specification's codes through `?`.
//! Compiling and launching are left to spirl's public API, and OpenCL C to clang.
#![allow(unsafe_code)]

mod absent;
mod context;
mod device;
mod event;
mod ffi;
mod image;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod table;

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The one exported symbol, through which a loader finds the platform.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
pub unsafe extern "C" fn extension_function(name: *const c_char) -> *mut c_void {
    let find = table::TABLE.clGetExtensionFunctionAddress;
    // SAFETY: the caller vouches for the name.
    find.map_or(std::ptr::null_mut(), |find| unsafe { find(name) })
}

/// Locks data that is whole between any two statements, so that a panic cannot have spoilt it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
