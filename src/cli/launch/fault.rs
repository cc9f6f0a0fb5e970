//! Turns a kernel's fault into a message and status 1.

use std::ffi::c_int;

use crate::signal;

const SIGNALS: [c_int; 5] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP, libc::SIGFPE];

/// While this lives, a fault on any thread is blamed on the kernel.
pub struct FaultReport {
    previous: [libc::sigaction; SIGNALS.len()],
}

impl FaultReport {
    pub fn install() -> Self {
        Self { previous: SIGNALS.map(|number| signal::handle(number, report)) }
    }
}

impl Drop for FaultReport {
    fn drop(&mut self) {
        for (number, previous) in SIGNALS.into_iter().zip(&self.previous) {
            signal::restore(number, previous);
        }
    }
}

extern "C" fn report(number: c_int) {
    signal::exit_with(match number {
        libc::SIGSEGV | libc::SIGBUS => {
            "spirl: the kernel accessed memory outside its buffers; --checked says where\n"
        }
        libc::SIGFPE => "spirl: the kernel made an arithmetic fault\n",
        _ => "spirl: the kernel reached code that it declares unreachable; --checked says where\n",
    })
}
