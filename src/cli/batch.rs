//! Converts many modules into a folder, on all cores.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use walkdir::WalkDir;

use crate::output::{complain, write_in_folder};
use crate::{Usage, input};

/// What the main thread has on Linux, so that a module fares the same alone and in a batch.
const STACK_BYTES: usize = 8 << 20;

/// Writes what `convert` makes of each module, and goes on past those that fail.
pub fn convert(
    inputs: &[PathBuf],
    folder: &Path,
    suffix: &str,
    convert: impl Fn(&Path, &ProgressBar) -> Result<Vec<u8>> + Sync,
) -> Result<()> {
    let (found, unreadable) = find(inputs)?;
    unreadable.iter().for_each(complain);
    let jobs = plan(found, folder, suffix)?;
    let total = jobs.len() + unreadable.len();
    if total == 0 {
        bail!("found no SPIR-V module");
    }
    // The bar hides itself unless standard error is a terminal.
    let progress = ProgressBar::new(jobs.len() as u64);
    let failed = AtomicUsize::new(unreadable.len());
    in_parallel(jobs, |(output, input)| {
        let converted = convert(&input, &progress);
        if let Err(error) = converted.and_then(|bytes| write_in_folder(&output, &bytes)) {
            failed.fetch_add(1, Ordering::Relaxed);
            progress.suspend(|| complain(&error));
        }
        progress.inc(1);
    })?;
    progress.finish_and_clear();
    let (failed, noun) = (failed.into_inner(), if total == 1 { "module" } else { "modules" });
    if failed > 0 {
        bail!("translated {} of {total} {noun}; {failed} failed", total - failed);
    }
    // The files are written, whether or not anyone hears of it.
    let _ = writeln!(io::stderr(), "spirl: translated {total} {noun}");
    Ok(())
}

/// A module, and its path under the output folder.
pub struct Found {
    pub input: PathBuf,
    pub relative: PathBuf,
}

/// The files that are named and the modules in the folders, then what could not be read there.
pub fn find(inputs: &[PathBuf]) -> Result<(Vec<Found>, Vec<anyhow::Error>)> {
    let (mut found, mut unreadable) = (Vec::new(), Vec::new());
    for input in inputs {
        if input::is_standard(input) {
            return Err(Usage("standard input has no name to write under --out-dir".into()).into());
        } else if !input.is_dir() {
            let relative = input.file_name().unwrap_or_default().into();
            found.push(Found { input: input.clone(), relative });
            continue;
        }
        for entry in WalkDir::new(input).sort_by_file_name() {
            match entry.map_err(Into::into).and_then(|entry| as_module(entry.into_path())) {
                Ok(Some(path)) => {
                    found.push(Found { relative: path.strip_prefix(input)?.into(), input: path });
                }
                Ok(None) => {}
                Err(error) => unreadable.push(error),
            }
        }
    }
    Ok((found, unreadable))
}

/// The path of a file that starts with SPIR-V's magic number, or whose name says that it should.
fn as_module(path: PathBuf) -> Result<Option<PathBuf>> {
    // Opening a named pipe would wait for a writer.
    if !path.is_file() {
        return Ok(None);
    }
    let mut start = Vec::new();
    File::open(&path)
        .and_then(|file| file.take(4).read_to_end(&mut start))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let magic = spirv::MAGIC_NUMBER;
    let has_magic = start == magic.to_le_bytes() || start == magic.to_be_bytes();
    Ok((has_magic || input::has_suffix(&path, "spv")).then_some(path))
}

/// The input of each output. Nothing is written if that would lose a file.
fn plan(found: Vec<Found>, folder: &Path, suffix: &str) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let inputs: HashSet<_> = found.iter().map(|one| real(&one.input)).collect();
    let mut jobs = BTreeMap::new();
    for Found { input, relative } in found {
        let output = folder.join(if input::has_suffix(&relative, "spv") {
            relative.with_extension(suffix)
        } else {
            relative.with_added_extension(suffix)
        });
        let first = jobs.entry(output.clone()).or_insert_with(|| input.clone());
        let [first_name, input_name, output_name] =
            [&*first, &input, &output].map(|it| it.display());
        if real(first) != real(&input) {
            let problem = format!("{first_name} and {input_name} would both be {output_name}");
            return Err(Usage(problem).into());
        } else if inputs.contains(&real(&output)) {
            return Err(Usage(format!("{input_name} would replace the input {output_name}")).into());
        }
    }
    Ok(jobs)
}

/// Does the jobs on all cores, in no fixed order.
pub fn in_parallel<Jobs>(jobs: Jobs, work: impl Fn(Jobs::Item) + Sync) -> Result<()>
where
    Jobs: IntoIterator<IntoIter: Send>,
{
    let queue = Mutex::new(jobs.into_iter());
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from) {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain)?;
        }
        drain();
        Ok(())
    })
}
