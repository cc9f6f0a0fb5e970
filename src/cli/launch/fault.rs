//! Turns a kernel's fault into a message and status 1. The library installs no handler; the command does.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::{mem, ptr};

const SIGNALS: [c_int; 5] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP, libc::SIGFPE];

/// While this lives, a fault on any thread is blamed on the kernel.
pub struct FaultReport {
    previous: [libc::sigaction; SIGNALS.len()],
}

impl FaultReport {
    pub fn install() -> Self {
        // SAFETY: zeros are a valid `sigaction`, and the handler calls only what a handler may.
        let previous = SIGNALS.map(|signal| unsafe {
            let (mut action, mut previous): (libc::sigaction, _) = mem::zeroed();
            action.sa_sigaction = report as *const () as usize;
            // The fault may be that the stack is full. Rust gives each of its threads another.
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut previous);
            previous
        });
        Self { previous }
    }
}

impl Drop for FaultReport {
    fn drop(&mut self) {
        for (signal, previous) in SIGNALS.into_iter().zip(&self.previous) {
            // SAFETY: this is the action that the signal had.
            unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
        }
    }
}

extern "C" fn report(signal: c_int) {
    let message = match signal {
        libc::SIGSEGV | libc::SIGBUS => {
            "spirl: the kernel accessed memory outside its buffers; --checked says where\n"
        }
        libc::SIGFPE => "spirl: the kernel made an arithmetic fault\n",
        _ => "spirl: the kernel reached code that it declares unreachable; --checked says where\n",
    };
    // SAFETY: both calls are async-signal-safe, and the message is static.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1);
    }
}
