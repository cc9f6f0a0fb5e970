//! Runs a program with a time limit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

const LONGEST_PAUSE: Duration = Duration::from_millis(20);
const MOST_OUTPUT: u64 = 64 << 20;
const MOST_ERRORS: u64 = 16 << 10;

pub struct Ended {
    /// Or the limit that it was stopped at.
    status: Result<ExitStatus, Duration>,
    pub output: Vec<u8>,
    pub errors: String,
}

impl Ended {
    pub fn code(&self) -> Option<i32> {
        self.status.ok()?.code()
    }

    /// How it went wrong, to follow its name in a sentence.
    pub fn failure(&self) -> Option<String> {
        let how = match self.status {
            Ok(status) if status.success() => return None,
            Ok(status) if let Some(code) = status.code() => format!("ended with status {code}"),
            Ok(status) => format!("crashed ({status})"),
            Err(limit) => format!("timed out after {limit:?}"),
        };
        let complaint = self.errors.lines().map(str::trim).find(|line| !line.is_empty());
        Some(complaint.map_or(how.clone(), |line| format!("{how}: {line}")))
    }
}

pub fn run(words: &[OsString], limit: Duration) -> Result<Ended> {
    try_run(words, limit).with_context(|| format!("cannot run {}", words[0].display()))
}

fn try_run(words: &[OsString], limit: Duration) -> io::Result<Ended> {
    // Unlike pipes, files neither fill up nor stay open in a grandchild.
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    let mut child = command.stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break Ok(status),
            None if start.elapsed() >= limit => {
                child.kill().and_then(|()| child.wait())?;
                break Err(limit);
            }
            None => thread::sleep((start.elapsed() / 8).clamp(LONGEST_PAUSE / 20, LONGEST_PAUSE)),
        }
    };
    let errors = String::from_utf8_lossy(&read(errors, MOST_ERRORS)?).into_owned();
    Ok(Ended { status, output: read(output, MOST_OUTPUT)?, errors })
}

fn read(mut file: File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
