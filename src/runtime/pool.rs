//! Threads that stay between launches.
//!
//! A job is offered, not handed out: the caller works on it too, and waits only for the workers that
//! joined while it was open. So a worker that is asleep or has no core delays nothing.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, io, mem, process, ptr};

use super::lock;

/// Work that any number of threads share. Each passes its number; the caller's is 0. On a worker it must
/// not unwind, or the caller would wait for ever.
type SharedJob<'a> = &'a (dyn Fn(usize) + Sync);

/// How long a thread polls before it sleeps: a few times what waking it would take.
const SPIN: Duration = Duration::from_micros(200);
/// A large kernel spills many registers. Only the pages that are used take memory.
const STACK_BYTES: usize = 16 << 20;

pub(super) struct Pool {
    threads: usize,
    /// The workers of this process, or of the one that it was forked from. It is never null.
    crew: AtomicPtr<Crew>,
}

struct Crew {
    process: u32,
    shared: Arc<PoolState>,
    workers: Vec<JoinHandle<()>>,
    /// Held by the one caller whose job is on offer.
    turn: Mutex<()>,
}

#[derive(Default)]
struct PoolState {
    /// The open job, or null. It points into the stack of [`Pool::run`].
    job: AtomicPtr<SharedJob<'static>>,
    /// Counts the jobs, so that a worker joins each only once.
    epoch: AtomicUsize,
    /// How many workers may hold the job.
    joined: AtomicUsize,
    stop: AtomicBool,
    sleep: Mutex<()>,
    all_left: Condvar,
}

impl Pool {
    /// A pool of `threads`, of which the caller is one.
    pub fn new(threads: usize) -> io::Result<Self> {
        let mut crew = Crew::new();
        crew.hire(threads)?;
        Ok(Self { threads, crew: Box::into_raw(crew).into() })
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Runs `job` here and on whichever workers come in time.
    pub fn run(&self, job: SharedJob<'_>) {
        let crew = self.crew();
        let _turn = lock(&crew.turn);
        let _offer = Offer(&crew.shared);
        crew.shared.job.store(ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        crew.wake();
        job(0);
    }

    /// The child of a fork has none of its parent's workers, and their locks may be held. So it starts its
    /// own, and never frees the others.
    fn crew(&self) -> &Crew {
        loop {
            let known = self.crew.load(SeqCst);
            // SAFETY: no crew that has been stored is freed before the pool.
            let crew = unsafe { &*known };
            if crew.process == process::id() {
                return crew;
            }
            let mut fresh = Crew::new();
            // A job needs no worker.
            let _ = fresh.hire(self.threads);
            let fresh = Box::into_raw(fresh);
            if self.crew.compare_exchange(known, fresh, SeqCst, SeqCst).is_err() {
                // SAFETY: another thread was first, so nothing else has seen this one.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and nothing borrows the pool.
        let crew = unsafe { Box::from_raw(*self.crew.get_mut()) };
        if crew.process != process::id() {
            mem::forget(crew);
        }
    }
}

impl Crew {
    fn new() -> Box<Self> {
        let (shared, workers, turn) = Default::default();
        Box::new(Self { process: process::id(), shared, workers, turn })
    }

    fn hire(&mut self, threads: usize) -> io::Result<()> {
        for number in 1..threads {
            let shared = Arc::clone(&self.shared);
            let builder = thread::Builder::new().name("spirl".into()).stack_size(STACK_BYTES);
            self.workers.push(builder.spawn(move || shared.serve(number))?);
        }
        Ok(())
    }

    fn wake(&self) {
        self.shared.epoch.fetch_add(1, SeqCst);
        for worker in &self.workers {
            worker.thread().unpark();
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.shared.stop.store(true, SeqCst);
        self.wake();
        // Jobs do not unwind, so no worker has a panic to pass on.
        for worker in self.workers.drain(..) {
            _ = worker.join();
        }
    }
}

/// Closes the open job and waits for those who joined it, even if the caller's part unwinds.
struct Offer<'a>(&'a PoolState);

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        let Self(shared) = *self;
        shared.job.store(ptr::null_mut(), SeqCst);
        let is_busy = || shared.joined.load(SeqCst) != 0;
        if !spin_while(is_busy) {
            drop(shared.all_left.wait_while(lock(&shared.sleep), |()| is_busy()));
        }
    }
}

impl PoolState {
    fn serve(&self, number: usize) {
        let mut seen = 0;
        while !self.stop.load(SeqCst) {
            let is_idle = || self.epoch.load(SeqCst) == seen;
            if !spin_while(is_idle) {
                while is_idle() {
                    thread::park();
                }
            }
            seen = self.epoch.load(SeqCst);
            self.join(number);
        }
    }

    fn join(&self, number: usize) {
        self.joined.fetch_add(1, SeqCst);
        // SAFETY: its `Offer` clears the pointer and then waits for `joined` to be zero. We counted
        // ourselves before reading it, so a job that we see outlives this call.
        if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
            job(number);
        }
        if self.joined.fetch_sub(1, SeqCst) == 1 {
            // Without the lock, the wake-up could come between the caller's test and its sleep, and be lost.
            drop(lock(&self.sleep));
            self.all_left.notify_one();
        }
    }
}

/// Polls for a short time, and says whether the condition ended.
fn spin_while(condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < SPIN {
        for _ in 0..64 {
            if !condition() {
                return true;
            }
            hint::spin_loop();
        }
        // The thread that we wait for may need this core.
        thread::yield_now();
    }
    false
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn sleeping_workers_join_and_are_waited_for() {
        let pool = Pool::new(4).unwrap();
        for _ in 0..5 {
            thread::sleep(SPIN * 5);
            let (all_here, finished) = (Barrier::new(4), AtomicUsize::new(0));
            pool.run(&|number| {
                all_here.wait();
                thread::sleep(SPIN * number as u32);
                finished.fetch_or(1 << number, SeqCst);
            });
            assert_eq!(finished.into_inner(), 0b1111);
        }
    }
}
