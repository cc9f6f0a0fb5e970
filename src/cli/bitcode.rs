//! Reads LLVM IR from a file that may be damaged. LLVM's reader trusts the counts and the references in
//! bitcode, so one wrong bit can make it fault or abort.

use std::cell::Cell;
use std::ffi::c_int;
use std::path::Path;
use std::sync::OnceLock;

use spirl::{Format, Ir};

use crate::{input, signal};

const SIGNALS: [c_int; 5] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

static PREVIOUS_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    /// What to say of a fault, while this thread reads bitcode.
    static MESSAGE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Like [`Ir::parse`]. If the reader faults, the command ends with a message that names the file.
pub fn parse(path: &Path, bytes: &[u8]) -> spirl::Result<Ir> {
    if Format::of(bytes) != Some(Format::LlvmBitcode) {
        return Ir::parse(bytes);
    }
    PREVIOUS_ACTIONS.get_or_init(|| SIGNALS.map(|number| signal::handle(number, report)));
    let name = input::name(path);
    MESSAGE.set(Some(format!("spirl: {name}: the bitcode is damaged: LLVM cannot read it\n")));
    let ir = Ir::parse(bytes);
    MESSAGE.set(None);
    ir
}

extern "C" fn report(number: c_int) {
    if let Some(message) = MESSAGE.take() {
        signal::exit_with(&message);
    }
    // The fault is not the reader's. It comes again on return, and then has its former effect.
    let index = SIGNALS.iter().position(|&it| it == number);
    if let (Some(actions), Some(index)) = (PREVIOUS_ACTIONS.get(), index) {
        signal::restore(number, &actions[index]);
    }
}
