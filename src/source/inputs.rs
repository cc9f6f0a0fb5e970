//! What a compilation took from the file system.
//!
//! Clang lists the files that it read, but not the places where it looked first and found nothing. So each
//! name that a program may have asked for is tried in each folder that clang may have searched.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use xxhash_rust::xxh3::xxh3_128;

use super::{Clang, Job};
use crate::cache::{open_regular, pack, unpack};

/// The variables that add to clang's search path.
pub(super) const INCLUDE_VARIABLES: &[&str] = &["CPATH", "C_INCLUDE_PATH"];
/// The folders that clang searches unasked, beside that of its own headers. The first is the current one.
const DEFAULT_FOLDERS: [&str; 3] = ["", "/usr/local/include", "/usr/include"];
const PROBE: &str = "__has_include";

/// What is at a path.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Absent,
    /// A file that was not read.
    Present,
    /// A file that was read, with the digest of its contents.
    Read(u128),
}

/// A relative path is relative to the current folder of each process.
pub(super) struct Inputs(BTreeMap<PathBuf, State>);

impl Inputs {
    /// `None` if they cannot all be known. `probes` says that the program uses `__has_include`.
    pub fn gather(clang: &Clang, text: &[u8], job: &Job, probes: bool) -> Option<Self> {
        let files = dependencies(&fs::read(job.path(Job::DEPENDENCIES)).ok()?)?;
        let started = changed(&job.path(Job::PRELUDE))?;
        let mut folders = search_path(&clang.arguments)?;
        folders.extend(files.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        folders.insert(job.path(Job::HEADERS));

        let (mut inputs, mut names) = (BTreeMap::new(), BTreeSet::new());
        if probes {
            names.extend(probed_names(text)?);
        }
        for file in &files {
            let contents = read(file)?;
            if probes && *file != job.path(Job::PRELUDE) {
                names.extend(probed_names(&contents)?);
            }
            inputs.insert(file.clone(), State::Read(xxh3_128(&contents)));
        }
        if probes && names.is_empty() {
            return None;
        }
        for file in files.iter().filter(|&file| *file != job.path(Job::PRELUDE)) {
            let within = folders.iter().filter_map(|folder| file.strip_prefix(folder).ok());
            names.extend(within.map(Path::to_owned));
        }
        for path in folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))) {
            inputs.entry(path).or_insert_with_key(|path| presence(path));
        }
        // The key covers the job's own files.
        inputs.retain(|path, _| !path.starts_with(job.folder.path()));
        // Clang may have seen another state of a file that has changed since it started.
        let is_older = |path| changed(path).is_some_and(|time| time <= started);
        let are_settled =
            inputs.iter().all(|(path, &state)| state == State::Absent || is_older(path));
        are_settled.then_some(Self(inputs))
    }

    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, &state)| match state {
            State::Read(digest) => read(path).is_some_and(|now| xxh3_128(&now) == digest),
            _ => presence(path) == state,
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        pack(self.0.iter().flat_map(|(path, state)| {
            let state = match state {
                State::Absent => vec![],
                State::Present => vec![1],
                State::Read(digest) => digest.to_le_bytes().into(),
            };
            [path.as_os_str().as_bytes().into(), state]
        }))
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let input = |&[path, state]: &[&[u8]; 2]| {
            let state = match state {
                [] => State::Absent,
                [_] => State::Present,
                digest => State::Read(u128::from_le_bytes(digest.try_into().ok()?)),
            };
            Some((OsStr::from_bytes(path).into(), state))
        };
        unpack(bytes)?.as_chunks().0.iter().map(input).collect::<Option<_>>().map(Self)
    }
}

pub(super) fn contains(text: &[u8], word: &str) -> bool {
    text.windows(word.len()).any(|window| window == word.as_bytes())
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    open_regular(path)?.0.read_to_end(&mut contents).ok()?;
    Some(contents)
}

/// Clang passes over a folder that has a header's name.
fn presence(path: &Path) -> State {
    if path.metadata().is_ok_and(|it| !it.is_dir()) { State::Present } else { State::Absent }
}

fn changed(path: &Path) -> Option<(i64, i64)> {
    path.metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()))
}

/// The path without a leading `./`, as clang lists files.
fn plain(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

/// `None` if an argument may change the search in a way that is not known here.
fn search_path(arguments: &[OsString]) -> Option<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::from(DEFAULT_FOLDERS.map(PathBuf::from));
    for list in INCLUDE_VARIABLES.iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&list).map(|folder| plain(&folder)));
    }
    for argument in arguments {
        match argument.as_bytes() {
            [b'-', b'I', folder @ ..] if folder.first().is_some_and(|&first| first != b'=') => {
                folders.insert(plain(OsStr::from_bytes(folder).as_ref()));
            }
            [b'-', b'D' | b'U', _, ..] | b"-w" => {}
            other if other.starts_with(b"-cl-") || other.starts_with(b"-Werror") => {}
            _ => return None,
        }
    }
    Some(folders)
}

/// The files of a rule for `make`, in which clang escapes spaces, `#` and `$`.
fn dependencies(rule: &[u8]) -> Option<Vec<PathBuf>> {
    let start = rule.iter().position(|&byte| byte == b':')? + 1;
    let (mut rest, mut words) = (&rule[start..], vec![Vec::new()]);
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'\n', ..] => (None, 2),
            [b' ' | b'\n', ..] => (None, 1),
            [b'\\', byte @ (b' ' | b'#'), ..] | [b'$', byte @ b'$', ..] => (Some(byte), 2),
            _ => (Some(rest[0]), 1),
        };
        match byte {
            Some(byte) => words.last_mut()?.push(byte),
            None => words.push(Vec::new()),
        }
        rest = &rest[length..];
    }
    words.retain(|word| !word.is_empty());
    Some(words.into_iter().map(|word| plain(OsString::from_vec(word).as_ref())).collect())
}

/// The names that a text gives to `__has_include`, or `None` if one is not spelled out.
fn probed_names(text: &[u8]) -> Option<Vec<PathBuf>> {
    let text = String::from_utf8_lossy(text).replace("\\\r\n", "").replace("\\\n", "");
    let is_piece = |word: &str| word.len() > 2 && word != PROBE && PROBE.starts_with(word);
    let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    // The start of the name alone is there to be pasted to the rest.
    if words.any(is_piece) {
        return None;
    }
    let mut names = Vec::new();
    for (at, word) in text.match_indices(PROBE) {
        let before = text[..at].trim_end_matches([' ', '\t', '(']);
        if ["defined", "ifdef", "ifndef"].iter().any(|test| before.ends_with(test)) {
            continue;
        }
        let rest = text[at + word.len()..].trim_start_matches("_next").trim_start();
        let quoted = rest.strip_prefix('(')?.trim_start();
        let name = quoted.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
        // Within a macro, the parts of a name in angle brackets may be its parameters.
        let line = before.rsplit('\n').next()?.replace("defined", "");
        if quoted.starts_with('<') && line.contains("define") || name.contains('\u{FFFD}') {
            return None;
        }
        names.push(name.into());
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_gives_its_files() {
        let files = dependencies(b"program: ./a.h my\\ b.h \\\n  /c$$\\#.h\n").unwrap();
        assert_eq!(files, ["a.h", "my b.h", "/c$#.h"].map(PathBuf::from));
    }

    #[test]
    fn only_names_that_are_spelled_out_are_known() {
        let text = b"#if defined(__has_include) && __has_include (<a.h>) || __has_\\\ninclude_next(\"b/c.h\")";
        assert_eq!(probed_names(text).unwrap(), ["a.h", "b/c.h"].map(PathBuf::from));
        for hidden in [
            "#if __has_include(NAME)",
            "#define H __has_include",
            "#define H(x) __has_include(<x>)",
            "#if __has_include(<a.h>) && PASTE(__has_, include)(<b.h>)",
        ] {
            assert_eq!(probed_names(hidden.as_bytes()), None);
        }
    }
}
