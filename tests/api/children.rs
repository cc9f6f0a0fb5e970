//! Runs cases in child processes, so that a crash or a hang is only a failed case.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, ptr, thread};

/// Set in a process that runs one test and no other.
const ALONE: &str = "SPIRL_TEST_ALONE";

/// What a case reports. A failure is all that its process wrote to standard error.
pub type Outcome = Result<(), String>;

/// The right to fork. Beside other tests, a child could inherit a lock that one of them holds.
#[derive(Clone, Copy)]
pub struct Children(());

/// Runs the calling test again as the only one of a new process, and `test` there.
pub fn alone(test: impl FnOnce(Children)) {
    if env::var_os(ALONE).is_some() {
        return test(Children(()));
    }
    let name = thread::current().name().expect("a test's thread has its name").to_owned();
    let mut process = Command::new(env::current_exe().unwrap())
        .args(["--exact", &name, "--include-ignored", "--nocapture"])
        .env(ALONE, "1")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    for line in BufReader::new(process.stderr.take().unwrap()).lines() {
        eprintln!("{}", line.unwrap());
    }
    let summary = String::from_utf8(process.wait_with_output().unwrap().stdout).unwrap();
    assert!(summary.contains("test result: ok. 1 passed"), "{summary}");
}

/// Ends this child once it has computed for so long from now on. A busy machine does not count.
pub fn limit_time(limit: Duration) {
    let timer = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval {
            tv_sec: limit.as_secs() as libc::time_t,
            tv_usec: limit.subsec_micros().into(),
        },
    };
    // SAFETY: the call only reads the timer.
    assert_eq!(unsafe { libc::setitimer(libc::ITIMER_VIRTUAL, &timer, ptr::null_mut()) }, 0);
}

impl Children {
    pub fn run(self, case: impl FnOnce() -> Outcome) -> Outcome {
        let (child, log) = start(case);
        outcome(wait(child).1, log)
    }

    /// Checks each case in a child of its own, `jobs` at a time, and reports it when it ends.
    pub fn run_all<T>(
        self,
        jobs: usize,
        mut cases: impl Iterator<Item = T>,
        check: impl Fn(&T) -> Outcome,
        mut report: impl FnMut(T, Outcome),
    ) {
        const ANY_CHILD: libc::pid_t = -1;
        let mut running = HashMap::new();
        loop {
            for case in cases.by_ref().take(jobs - running.len()) {
                let (child, log) = start(|| check(&case));
                running.insert(child, (case, log));
            }
            if running.is_empty() {
                return;
            }
            let (child, status) = wait(ANY_CHILD);
            let (case, log) = running.remove(&child).expect("there are no other children");
            report(case, outcome(status, log));
        }
    }
}

/// A new child, and the file that is its standard error.
fn start(case: impl FnOnce() -> Outcome) -> (libc::pid_t, File) {
    let log = tempfile::tempfile().unwrap();
    // SAFETY: the only other thread is the harness's, which waits and holds no lock.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork");
    if child > 0 {
        return (child, log);
    }
    // SAFETY: both files are open.
    unsafe { libc::dup2(log.as_raw_fd(), libc::STDERR_FILENO) };
    let outcome = catch_unwind(AssertUnwindSafe(case));
    if let Ok(Err(failure)) = &outcome {
        eprintln!("{failure}");
    }
    // SAFETY: this ends the child without the parent's destructors.
    unsafe { libc::_exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 }) }
}

fn wait(child: libc::pid_t) -> (libc::pid_t, ExitStatus) {
    let mut status = 0;
    // SAFETY: the call only writes the status.
    let ended = unsafe { libc::waitpid(child, &mut status, 0) };
    assert!(ended > 0, "cannot wait for a child");
    (ended, ExitStatus::from_raw(status))
}

fn outcome(status: ExitStatus, mut log: File) -> Outcome {
    if status.success() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    log.rewind().unwrap();
    log.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    Err(match status.signal() {
        Some(libc::SIGVTALRM) => format!("{text}it does not end"),
        Some(_) => format!("{text}it ends with {status}"),
        None => text.trim_end().to_owned(),
    })
}

#[test]
fn an_error_a_panic_a_crash_and_a_hang_are_failures() {
    alone(|children| {
        assert_eq!(children.run(|| Ok(())), Ok(()));
        assert_eq!(children.run(|| Err("wrong".into())), Err("wrong".into()));
        assert!(children.run(|| panic!("surprise")).unwrap_err().contains("surprise"));
        assert!(children.run(|| std::process::abort()).unwrap_err().contains("SIGABRT"));
        let hang = children.run(|| {
            limit_time(Duration::from_millis(10));
            loop {
                std::hint::spin_loop();
            }
        });
        assert_eq!(hang, Err("it does not end".into()));
    });
}
