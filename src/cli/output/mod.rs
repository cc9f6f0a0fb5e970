//! All that the command writes. `-` is standard output, and a file appears whole or not at all.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::input::is_standard;
use crate::{Usage, text};
use draft::Draft;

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

/// Produces the contents of an output.
pub trait Fill: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Fill for F {}

/// Makes a write past `ulimit -f` fail, as one to a full disk does.
#[allow(unsafe_code)]
pub fn survive_file_size_limit() {
    // SAFETY: no code runs for a signal that is ignored.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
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

fn buffered(out: impl Write, fill: impl Fill) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    fill(&mut out)?;
    out.flush()
}
