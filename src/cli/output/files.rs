//! Files that appear whole or not at all, and never in the place of a module that was read.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::draft::Draft;
use super::{Fill, buffered, print_with};
use crate::Usage;
use crate::input::{is_standard, was_read};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Files that belong together: none takes the place of an older one until all are written.
#[derive(Default)]
pub struct Outputs {
    /// Each with the name that it was given.
    drafts: Vec<(PathBuf, Draft)>,
}

impl Outputs {
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let is_shown = is_standard(path) && io::stdout().is_terminal();
        ensure!(
            !is_shown || str::from_utf8(bytes).is_ok(),
            Usage("a terminal cannot show binary output; name a file".into())
        );
        self.add_with(path, |out| out.write_all(bytes))
    }

    /// Takes what `fill` produces. A stream or a device gets it at once.
    pub fn add_with(&mut self, path: &Path, fill: impl Fill) -> Result<()> {
        if is_standard(path) {
            return print_with(fill);
        }
        let Some(draft) = start(path, fill).with_context(|| failure(path))? else { return Ok(()) };
        ensure!(
            self.drafts.iter().all(|(_, other)| other.place() != draft.place()),
            Usage(format!("two outputs would both be {}", path.display()))
        );
        self.drafts.push((path.into(), draft));
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        // A name may need room on the disk, so all get one before the first older file goes.
        let mut named = Vec::new();
        for (path, draft) in self.drafts {
            named.push((draft.name().with_context(|| failure(&path))?, path));
        }
        named.into_iter().try_for_each(|(it, path)| it.publish().with_context(|| failure(&path)))
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_all([(path, bytes)])
}

pub fn write_all<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> Result<()> {
    let mut outputs = Outputs::default();
    files.into_iter().try_for_each(|(path, bytes)| outputs.add(path, bytes))?;
    outputs.finish()
}

/// As [`write`], after making the folders on the way.
pub fn write_in_folder(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).with_context(|| format!("cannot make {}", parent.display()))?;
    }
    write(path, bytes)
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Writes a draft of a file, or else straight to what cannot be replaced.
fn start(path: &Path, fill: impl Fill) -> Result<Option<Draft>> {
    // This also fails for a file that is protected, which a rename would not respect.
    let older = match File::options().append(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let (place, metadata) = (follow_links(path)?, older.as_ref().map(File::metadata).transpose()?);
    let is_stream = metadata.as_ref().is_some_and(|it| !it.is_file()) || place.starts_with("/proc");
    if let Some(stream) = older.filter(|_| is_stream) {
        buffered(stream, fill)?;
        return Ok(None);
    }
    ensure!(!was_read(&place), Usage("it is an input, which would be lost".into()));
    let draft = Draft::new(place, metadata.as_ref())?;
    buffered(draft.file(), fill)?;
    Ok(Some(draft))
}

/// Where a path leads, whether or not a file is there yet. A link in `/proc`, where `/dev/stdout`
/// leads, stands for a file that is open already, and is not followed.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let parts = path.parent().zip(path.file_name());
        let names_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let (folder, name) = parts.filter(|_| !names_folder).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = fs::canonicalize(folder)?;
        let place = folder.join(name);
        match fs::read_link(&place) {
            Ok(target) if !place.starts_with("/proc") => path = folder.join(target),
            _ => return Ok(place),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}
