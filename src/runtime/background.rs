//! Threads that compile while launches go on. They start when there is work, and end when there is none.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{mem, process};

use super::lock;
use crate::codegen::Cancelled;

/// A kernel is often launched as soon as it is created. Guessing at its launch would then be wasted.
const IDLE_DELAY: Duration = Duration::from_millis(5);

/// Jobs hold this to read. `fork` and `exit` take it to write, since a child would inherit LLVM's locks as
/// they are, and `exit` destroys LLVM's static objects.
static GATE: RwLock<()> = RwLock::new(());
static IS_EXITING: AtomicBool = AtomicBool::new(false);

type Job = Box<dyn FnOnce(Cancelled<'_>) + Send>;

pub(super) struct Background {
    /// With none, a job runs on the thread that gives it.
    most_workers: usize,
    shared: Arc<SharedQueue>,
}

#[derive(Default)]
struct SharedQueue {
    queue: Mutex<Queue>,
    launches: AtomicUsize,
    is_closed: AtomicBool,
}

#[derive(Default)]
struct Queue {
    urgent: VecDeque<Job>,
    /// Each with the time at which it was given.
    when_idle: VecDeque<(Instant, Job)>,
    /// The process whose workers these are.
    process: u32,
    workers: Vec<JoinHandle<()>>,
    /// How many of them will look at the queue again.
    active: usize,
}

/// What a worker does next.
enum Next {
    Run(Job),
    Wait,
    End,
}

/// Marks the cores as busy for as long as it lives.
pub(super) struct Launching<'a>(&'a AtomicUsize);

impl Background {
    pub fn new(most_workers: usize) -> Self {
        Self { most_workers, shared: Arc::default() }
    }

    /// Runs a job soon. It is to give up once its argument returns true.
    pub fn run(&self, job: impl FnOnce(Cancelled<'_>) + Send + 'static) {
        if self.most_workers == 0 {
            return job(&|| false);
        }
        self.enqueue(|queue| queue.urgent.push_back(Box::new(job)));
    }

    /// Runs a job when no launch does, or never.
    pub fn run_when_idle(&self, job: impl FnOnce(Cancelled<'_>) + Send + 'static) {
        if self.most_workers > 0 {
            self.enqueue(|queue| queue.when_idle.push_back((Instant::now(), Box::new(job))));
        }
    }

    pub fn launching(&self) -> Launching<'_> {
        self.shared.launches.fetch_add(1, Relaxed);
        Launching(&self.shared.launches)
    }

    fn enqueue(&self, add: impl FnOnce(&mut Queue)) {
        guard_process();
        let mut queue = lock(&self.shared.queue);
        queue.forget_parent();
        add(&mut queue);
        queue.workers.retain(|worker| !worker.is_finished());
        if queue.active < self.most_workers {
            let shared = Arc::clone(&self.shared);
            // Without a thread the job stays queued, and launches keep the code that they have.
            let builder = thread::Builder::new().name("spirl-compile".into());
            if let Ok(worker) = builder.spawn(move || shared.serve()) {
                queue.workers.push(worker);
                queue.active += 1;
            }
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Relaxed);
        let workers = {
            let mut queue = lock(&self.shared.queue);
            queue.forget_parent();
            mem::take(&mut queue.workers)
        };
        for worker in workers {
            _ = worker.join();
        }
    }
}

impl Drop for Launching<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Queue {
    /// The child of a fork has none of its parent's threads.
    fn forget_parent(&mut self) {
        if mem::replace(&mut self.process, process::id()) != self.process {
            mem::forget(mem::take(&mut self.workers));
            self.active = 0;
        }
    }
}

impl SharedQueue {
    fn is_cancelled(&self) -> bool {
        self.is_closed.load(Relaxed) || IS_EXITING.load(Relaxed)
    }

    fn serve(&self) {
        loop {
            let gate = GATE.read();
            match self.next() {
                // A panic loses only code that no launch needs.
                Next::Run(job) => {
                    _ = panic::catch_unwind(AssertUnwindSafe(|| job(&|| self.is_cancelled())));
                }
                Next::Wait => {
                    drop(gate);
                    thread::sleep(IDLE_DELAY);
                }
                Next::End => return,
            }
        }
    }

    fn next(&self) -> Next {
        let mut queue = lock(&self.queue);
        if self.is_cancelled() || queue.urgent.is_empty() && queue.when_idle.is_empty() {
            queue.active -= 1;
            return Next::End;
        }
        let is_due = |(given, _): &mut (Instant, Job)| {
            self.launches.load(Relaxed) == 0 && given.elapsed() >= IDLE_DELAY
        };
        let urgent = queue.urgent.pop_front();
        urgent
            .or_else(|| Some(queue.when_idle.pop_front_if(is_due)?.1))
            .map_or(Next::Wait, Next::Run)
    }
}

/// Makes `fork` and `exit` wait for the jobs that are running.
fn guard_process() {
    static HANDLERS: Once = Once::new();
    // SAFETY: the handlers are functions of this library, and glibc removes them if that is unloaded.
    HANDLERS.call_once(|| unsafe {
        libc::atexit(before_exit);
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork));
    });

    // Static objects that LLVM makes later are destroyed before that handler runs. The destructors of the
    // exiting thread come before all of them, and that thread is nearly always the first one.
    struct ExitGuard;
    impl Drop for ExitGuard {
        fn drop(&mut self) {
            before_exit();
        }
    }
    thread_local!(static GUARD: ExitGuard = const { ExitGuard });
    // SAFETY: the call has no preconditions.
    if unsafe { libc::gettid() } as u32 == process::id() {
        _ = GUARD.try_with(|_| {});
    }
}

thread_local! {
    static CLOSED_GATE: RefCell<Option<RwLockWriteGuard<'static, ()>>> = const { RefCell::new(None) };
}

extern "C" fn before_exit() {
    IS_EXITING.store(true, Relaxed);
    drop(GATE.write());
}

extern "C" fn before_fork() {
    let guard = GATE.write().unwrap_or_else(PoisonError::into_inner);
    _ = CLOSED_GATE.try_with(|slot| slot.replace(Some(guard)));
}

extern "C" fn after_fork() {
    _ = CLOSED_GATE.try_with(RefCell::take);
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn without_workers_only_urgent_jobs_run_and_on_the_caller() {
        let (background, (sender, ran)) = (Background::new(0), mpsc::channel());
        let idle = sender.clone();
        background.run_when_idle(move |_| idle.send(thread::current().id()).unwrap());
        background.run(move |_| sender.send(thread::current().id()).unwrap());
        assert_eq!(ran.iter().collect::<Vec<_>>(), [thread::current().id()]);
    }

    #[test]
    fn an_idle_job_waits_for_launches_and_an_urgent_one_does_not() {
        let (background, (sender, ran)) = (Background::new(1), mpsc::channel());
        let (launch, idle) = (background.launching(), sender.clone());
        background.run_when_idle(move |_| idle.send("idle").unwrap());
        thread::sleep(IDLE_DELAY * 3);
        background.run(move |_| sender.send("urgent").unwrap());
        assert_eq!(ran.recv(), Ok("urgent"));
        drop(launch);
        assert_eq!(ran.recv(), Ok("idle"));
    }

    #[test]
    fn dropping_cancels_the_running_job_and_waits_for_it() {
        let (background, (sender, steps)) = (Background::new(1), mpsc::channel());
        background.run(move |cancelled| {
            sender.send("started").unwrap();
            while !cancelled() {
                thread::yield_now();
            }
            sender.send("cancelled").unwrap();
        });
        assert_eq!(steps.recv(), Ok("started"));
        drop(background);
        assert_eq!(steps.try_recv(), Ok("cancelled"));
    }
}
