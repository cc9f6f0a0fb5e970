//! Errors, and the guard that turns every failure of a call into one.

use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use spirl::ErrorKind;

use crate::ffi::{c_string, required};

/// Who can mend an error. Later versions may add values.
pub type spirl_status = u32;
/// No error.
pub const SPIRL_OK: spirl_status = 0;
/// The input is not a valid SPIR-V module.
pub const SPIRL_INVALID: spirl_status = 1;
/// The module uses what spirl does not implement, or what you do not allow.
pub const SPIRL_UNSUPPORTED: spirl_status = 2;
/// The module or the launch is past a limit.
pub const SPIRL_LIMIT: spirl_status = 3;
/// An argument is wrong, or does not fit the module.
pub const SPIRL_USAGE: spirl_status = 4;
/// A checked launch was about to do what is undefined, or ran out of steps.
pub const SPIRL_FAULT: spirl_status = 5;
/// The operating system refused something, such as a thread.
pub const SPIRL_SYSTEM: spirl_status = 6;
/// A fault of spirl itself.
pub const SPIRL_INTERNAL: spirl_status = 7;

/// Why a call failed.
pub struct spirl_error {
    status: spirl_status,
    message: CString,
}

pub(crate) type Result<T> = std::result::Result<T, spirl_error>;

impl spirl_error {
    pub(crate) fn new(status: spirl_status, message: impl Display) -> Self {
        Self { status, message: c_string(&message.to_string()) }
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        Self::new(SPIRL_USAGE, message)
    }

    pub(crate) fn unknown(what: &str, value: u32) -> Self {
        Self::usage(format_args!("{value} is no {what}"))
    }
}

impl From<spirl::Error> for spirl_error {
    fn from(error: spirl::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Invalid => SPIRL_INVALID,
            ErrorKind::Unsupported => SPIRL_UNSUPPORTED,
            ErrorKind::Limit => SPIRL_LIMIT,
            ErrorKind::Usage => SPIRL_USAGE,
            ErrorKind::Fault => SPIRL_FAULT,
            ErrorKind::System => SPIRL_SYSTEM,
            _ => SPIRL_INTERNAL,
        };
        Self::new(status, error)
    }
}

/// Runs the body of a call, and lets no panic out.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> Option<Box<spirl_error>> {
    // The library has its own copy of Rust's runtime, so this silences no other code's panics.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));

    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(spirl_error::new(SPIRL_INTERNAL, format_args!("internal error: {text}")))
    });
    outcome.err().map(Box::new)
}

/// Runs the body of a call that gives a handle.
pub(crate) fn create<T>(
    out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    body: impl FnOnce() -> Result<T>,
) -> Option<Box<spirl_error>> {
    guard(|| {
        let out = required(out, "the place for the result")?.write(None);
        *out = Some(Box::new(body()?));
        Ok(())
    })
}

/// The class of an error, which is `SPIRL_OK` for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_error_status(error: Option<&spirl_error>) -> spirl_status {
    error.map_or(SPIRL_OK, |error| error.status)
}

/// The cause and its place in the module, in one or more lines. It is empty for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_error_message(error: Option<&spirl_error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_error_free(error: Option<Box<spirl_error>>) {
    drop(error);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error_and_a_null_handle() {
        let mut out = MaybeUninit::new(Some(Box::new(1)));
        let error =
            create(Some(&mut out), || panic!("planted {}", std::hint::black_box(7))).unwrap();
        drop(panic::take_hook());
        assert_eq!((error.status, &*error.message), (SPIRL_INTERNAL, c"internal error: planted 7"));
        // SAFETY: it was given a value above.
        assert_eq!(unsafe { out.assume_init() }, None);
    }
}
