//! A file that is being written, and that nobody sees before it is whole.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, OFlags, linkat};
use tempfile::{Builder, TempPath};

/// The way to a file that has no name.
const OPEN_FILES: &str = "/proc/self/fd";

/// Where the file system allows, it has no name, so that even a kill leaves nothing behind.
pub struct Draft {
    file: File,
    name: Option<TempPath>,
    place: PathBuf,
}

/// A whole file, beside its place.
pub struct Named {
    name: TempPath,
    place: PathBuf,
}

impl Draft {
    /// An empty file for an absolute `place`, with the mode and the owner of the `older` one there.
    pub fn new(place: PathBuf, older: Option<&Metadata>) -> Result<Self> {
        let folder = folder_of(&place);
        let nameless =
            || File::options().write(true).custom_flags(OFlags::TMPFILE.bits() as i32).open(folder);
        let (file, name) = match Path::new(OPEN_FILES).exists().then(nameless) {
            Some(Ok(file)) => (file, None),
            _ => hidden(folder, |name| File::create_new(name))
                .map(|(file, name)| (file, Some(name)))
                .with_context(|| format!("cannot make a file in {}", folder.display()))?,
        };
        if let Some(older) = older {
            // Only root may give a file away, and others only to a group of their own.
            let _ = fchown(&file, Some(older.uid()), Some(older.gid()))
                .or_else(|_| fchown(&file, None, Some(older.gid())));
            file.set_permissions(older.permissions())?;
        }
        Ok(Self { file, name, place })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn place(&self) -> &Path {
        &self.place
    }

    pub fn name(self) -> io::Result<Named> {
        let open = format!("{OPEN_FILES}/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &open, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        let name = match self.name {
            Some(name) => name,
            None => hidden(folder_of(&self.place), link)?.1,
        };
        Ok(Named { name, place: self.place })
    }
}

impl Named {
    /// Takes the place of any older file, in one step.
    pub fn publish(self) -> io::Result<()> {
        Ok(self.name.persist(self.place)?)
    }
}

fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

/// Calls `make` with a fresh name, which is removed again when it is dropped.
fn hidden<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(Builder::new().prefix(".spirl").make_in(folder, make)?.into_parts())
}
