//! How a failure reaches the user: printed once, and kept for the error call.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A failure whose message has been printed.
#[derive(Clone)]
pub struct Reported(CString);

thread_local! {
    static UNREAD: RefCell<Option<CString>> = const { RefCell::new(None) };
    /// Keeps the text that the caller was last given.
    static READ: Cell<Option<CString>> = const { Cell::new(None) };
}

/// Does some work, and reports its failure. No panic leaves it.
pub fn attempt<T>(work: impl FnOnce() -> Result<T>) -> std::result::Result<T, Reported> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or_else(|_| Err("an internal error stopped the launch".into()));
    outcome.map_err(|error| Reported::new(&error.to_string()))
}

impl Reported {
    fn new(message: &str) -> Self {
        let escape = |it: char| match it {
            _ if it.is_control() && it != '\n' => it.escape_default().to_string(),
            _ => it.into(),
        };
        let text: String = message.chars().map(escape).collect();
        // There is nowhere left to report a failure to.
        let _ = writeln!(io::stderr(), "spirl-launch: {text}");
        let reported = Self(CString::new(text).unwrap_or_default());
        reported.record();
        reported
    }

    /// Makes it this thread's error, unless an earlier one has not been read.
    pub fn record(&self) {
        // A thread that is ending has no one left to ask.
        let _ = UNREAD.try_with(|unread| {
            unread.borrow_mut().get_or_insert_with(|| self.0.clone());
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn spirlLaunchError() -> *const c_char {
    let message = UNREAD.try_with(RefCell::take).ok().flatten();
    let text = message.as_ref().map_or(ptr::null(), |message| message.as_ptr());
    READ.try_with(|read| read.set(message)).map_or(ptr::null(), |()| text)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_the_threads_error() {
        assert!(attempt::<()>(|| panic!("planted")).is_err());
        // SAFETY: there is an error, whose text lasts until the next call.
        let message = unsafe { CStr::from_ptr(spirlLaunchError()) };
        assert_eq!(message, c"an internal error stopped the launch");
    }
}
