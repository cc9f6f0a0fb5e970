//! Files to read, and what a path says. `-` is a standard stream.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use spirl::Limits;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the file's name ends in `.suffix`, in either case.
#[cfg(feature = "llvm")]
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(suffix))
}

/// What a message calls an input.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// What `decode` makes of a file. An error has the file's name.
pub fn read_with<T>(path: &Path, decode: impl FnOnce(BufReader<File>) -> Result<T>) -> Result<T> {
    let decoded = open(path).map(BufReader::new).and_then(decode);
    decoded.with_context(|| format!("cannot read {}", name(path)))
}

/// The whole file. One that is larger than a module may be is refused before it is read, and a
/// stream as soon as it passes that limit.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = Limits::default().module_bytes;
    let source = if is_standard(path) { Path::new("/dev/stdin") } else { path };
    places_read().extend(fs::canonicalize(source));
    read_with(path, |file| {
        let (length, mut bytes) = (file.get_ref().metadata()?.len(), Vec::new());
        if length <= limit {
            bytes.try_reserve_exact(length as usize)?;
            file.take(limit + 1).read_to_end(&mut bytes)?;
        }
        ensure!(length.max(bytes.len() as u64) <= limit, "it is past the limit of {limit} bytes");
        Ok(bytes)
    })
}

/// Whether [`read`] has read the file at this canonical path.
#[cfg(feature = "llvm")]
pub fn was_read(place: &Path) -> bool {
    places_read().contains(place)
}

fn places_read() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static PLACES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    PLACES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(path: &Path) -> Result<File> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if !is_standard(path) {
        return Ok(File::open(path)?);
    }
    ensure!(!IS_TAKEN.swap(true, Ordering::Relaxed), "only one input can be -");
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}
