//! The two sets of calls through which MLIR launches compute shaders: see `include/spirl_launch.h`.
//!
//! Neither returns a status, and the older one starts afresh for each launch, so this library has what
//! spirl's own has not: state for the process, in `cache`, and a last error for each thread, in `failure`.
#![allow(unsafe_code, non_snake_case)]

mod cache;
mod failure;
mod launch;
mod memref;
mod mgpu;
mod vulkan_runner;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks data that is whole between any two statements, so that a panic cannot have spoilt it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
