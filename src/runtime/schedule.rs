//! Divides a launch's groups among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::pool::Pool;

/// A launch that takes less than this gains nothing from other threads.
const TINY: Duration = Duration::from_micros(20);
/// A thread claims an eighth of what is left of a share at a time, as in guided self-scheduling. That
/// needs few claims, and makes the last ones small.
const CLAIM_FRACTION: u64 = 8;

/// How many of a kernel's groups ran within [`TINY`] the last time.
#[derive(Default)]
pub(super) struct Pace(AtomicU64);

impl Pace {
    fn record(&self, groups: u64, start: Instant) {
        let within = u128::from(groups) * TINY.as_nanos() / start.elapsed().as_nanos().max(1);
        self.0.store(within as u64, Relaxed);
    }

    fn is_tiny(&self, groups: u64) -> bool {
        groups <= self.0.load(Relaxed)
    }
}

/// Calls `work(thread, range)` on ranges that cover `0..groups` once.
pub(super) fn spread(
    pool: &Pool,
    groups: u64,
    pace: &Pace,
    work: impl Fn(usize, Range<u64>) + Sync,
) {
    if pool.threads() == 1 || groups <= 1 {
        return work(0, 0..groups);
    }
    let mut first = 0;
    if pace.is_tiny(groups) {
        // Other arguments may make this launch a long one, so try a part of it first.
        let start = Instant::now();
        first = groups.div_ceil(CLAIM_FRACTION);
        work(0, 0..first);
        if start.elapsed() < TINY {
            work(0, first..groups);
            return pace.record(groups, start);
        }
    }
    let shares = Share::divide(first..groups, pool.threads());
    pool.run(&|thread| {
        let (start, mut done) = (Instant::now(), 0);
        // A thread starts on the same share at every launch, so that its data is still in the core's
        // cache. Then it steals from the others.
        for share in shares[thread..].iter().chain(&shares[..thread]) {
            while let Some(range) = share.claim() {
                done += range.end - range.start;
                work(thread, range);
            }
        }
        if thread == 0 {
            pace.record(done, start);
        }
    });
}

/// The groups that one thread starts on, in a cache line of their own.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Share {
    fn divide(groups: Range<u64>, threads: usize) -> Vec<Self> {
        let length = u128::from(groups.end - groups.start);
        let bound =
            |index| groups.start + (length * index as u128).div_ceil(threads as u128) as u64;
        (0..threads)
            .map(|index| Self { next: bound(index).into(), end: bound(index + 1) })
            .collect()
    }

    fn claim(&self) -> Option<Range<u64>> {
        let after = |next: u64| next + (self.end - next).div_ceil(CLAIM_FRACTION);
        let take = |next| (next < self.end).then(|| after(next));
        let first = self.next.fetch_update(Relaxed, Relaxed, take).ok()?;
        Some(first..after(first))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn every_group_runs_once() {
        for threads in [1, 2, 5] {
            let (pool, pace) = (Pool::new(threads).unwrap(), Pace::default());
            for groups in (1..200).chain([1 << 40, u64::MAX]) {
                let ranges = Mutex::new(Vec::new());
                spread(&pool, groups, &pace, |_, range| ranges.lock().unwrap().push(range));
                let mut ranges = ranges.into_inner().unwrap();
                ranges.sort_by_key(|range| range.start);
                let end = ranges
                    .iter()
                    .try_fold(0, |end, range| (range.start == end).then_some(range.end));
                assert_eq!(end, Some(groups), "{ranges:?}");
            }
        }
    }
}
