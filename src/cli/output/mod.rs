//! All that the command writes: the standard streams here, and `files`, where `-` is standard output.

#[cfg(feature = "llvm")]
mod draft;
#[cfg(feature = "llvm")]
mod files;

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};

use crate::text;
#[cfg(feature = "llvm")]
pub use files::{Outputs, write, write_all, write_in_folder};

/// Produces the contents of an output.
pub trait Fill: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Fill for F {}

/// Makes a write past `ulimit -f` fail, as one to a full disk does.
#[allow(unsafe_code)]
pub fn survive_file_size_limit() {
    // SAFETY: no code runs for a signal that is ignored.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    print_with(|out| out.write_all(bytes.as_ref()))
}

/// Writes a message to standard error.
pub fn complain(error: &anyhow::Error) {
    // There is nowhere left to report a failure to.
    let _ = write!(io::stderr(), "spirl: {}", text::lines(format!("{error:#}").lines()));
}

pub fn print_with(fill: impl Fill) -> Result<()> {
    match buffered(io::stdout().lock(), fill) {
        // The reader has seen enough, as `head` has. The command's files and its status still count.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write standard output"),
    }
}

fn buffered(out: impl Write, fill: impl Fill) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    fill(&mut out)?;
    out.flush()
}
