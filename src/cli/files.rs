//! Input and output files. `-` is a standard stream, and a file appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

/// Whoever read standard output has stopped reading.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct ClosedPipe;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the file's name ends in `.suffix`, in either case.
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(suffix))
}

/// What a message calls an input.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = if is_standard(path) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    bytes.with_context(|| format!("cannot read {}", name(path)))
}

pub fn print(bytes: &[u8]) -> Result<()> {
    write(Path::new("-"), bytes)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// Writes what `fill` produces. A failure leaves an older file as it was.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if !is_standard(path) {
        return replace(path, fill).with_context(|| format!("cannot write {}", path.display()));
    }
    match buffered(io::stdout().lock(), fill) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        result => result.context("cannot write standard output"),
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let older = fs::metadata(path).ok();
    // A device or a named pipe is written to, never replaced.
    if older.as_ref().is_some_and(|older| !older.is_file()) {
        return buffered(File::options().write(true).open(path)?, fill);
    }
    // A symbolic link stays, and what it points at changes.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let file = tempfile::Builder::new()
        .prefix(".spirl")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))
        // The name of the temporary file would only confuse.
        .map_err(|error| io::Error::from(error.kind()))?;
    if let Some(older) = older {
        file.as_file().set_permissions(older.permissions())?;
    }
    buffered(file.as_file(), fill)?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

fn buffered(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    fill(&mut out)?;
    out.flush()
}
