//! Lets the caller stop a launch between its groups.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

const MILLISECONDS_BETWEEN_QUESTIONS: u64 = 50;
/// Pieces grow until one takes this long, so that a launch of short groups has few.
const LONG_PIECE: Duration = Duration::from_millis(2);
const GROWTH: u64 = 8;

pub(super) struct Watch<'a> {
    should_stop: &'a (dyn Fn() -> bool + Sync),
    start: Instant,
    /// In milliseconds from the start.
    asked_at: AtomicU64,
    /// How many groups run between two looks at the clock.
    piece: AtomicU64,
    is_stopped: AtomicBool,
}

impl<'a> Watch<'a> {
    pub fn new(should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let (asked_at, is_stopped) = Default::default();
        Self { should_stop, start: Instant::now(), asked_at, piece: 1.into(), is_stopped }
    }

    /// Calls `work` on pieces that cover the groups, until the launch is stopped. Thread 0 is the caller's.
    pub fn in_pieces(&self, thread: usize, mut groups: Range<u64>, work: impl Fn(Range<u64>)) {
        while !groups.is_empty() && !self.is_stopped.load(Relaxed) {
            let (start, length) = (Instant::now(), self.piece.load(Relaxed));
            let end = groups.start.saturating_add(length).min(groups.end);
            work(groups.start..end);
            let time = start.elapsed();
            if time >= LONG_PIECE * GROWTH as u32 {
                self.piece.store(length.div_ceil(GROWTH), Relaxed);
            } else if end < groups.end && time < LONG_PIECE {
                self.piece.store(length.saturating_mul(GROWTH), Relaxed);
            }
            groups.start = end;
            if thread == 0 && self.ask().is_err() {
                break;
            }
        }
    }

    /// Asks the caller, if it is time to.
    pub fn ask(&self) -> Result<()> {
        let now = self.start.elapsed().as_millis() as u64;
        if now >= self.asked_at.load(Relaxed) + MILLISECONDS_BETWEEN_QUESTIONS {
            self.asked_at.store(now, Relaxed);
            self.is_stopped.fetch_or((self.should_stop)(), Relaxed);
        }
        self.outcome()
    }

    pub fn outcome(&self) -> Result<()> {
        if self.is_stopped.load(Relaxed) {
            return Err(Error::new(ErrorKind::Stopped, "the launch was stopped"));
        }
        Ok(())
    }
}
