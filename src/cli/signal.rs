//! Turns a fatal signal into a message and status 1. The library installs no handler; the command does.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::{mem, ptr};

/// Gives the action that the signal had. The handler may do only what this module offers.
pub fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler calls only what a handler may.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, _) = mem::zeroed();
        action.sa_sigaction = handler as usize;
        // The fault may be that the stack is full. Rust gives each of its threads another.
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

/// Puts back an action that [`handle`] gave.
pub fn restore(signal: c_int, previous: &libc::sigaction) {
    // SAFETY: this is the action that the signal had.
    unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
}

/// Ends the process from within a handler.
pub fn exit_with(message: &str) -> ! {
    // SAFETY: both calls are async-signal-safe, and the message outlives them.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1)
    }
}
