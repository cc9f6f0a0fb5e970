//! Who runs a queue's commands, and when.
//!
//! Commands run one at a time, in order. Waking a thread costs more than a small launch, so a thread that
//! waits for a command runs it itself. The queue's own thread takes what has been flushed, or has been
//! left for a nap; and while commands keep coming it naps, so that none has to wake it.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use opencl_sys::{CL_COMPLETE, CL_RUNNING};

use super::Command;
use crate::event::{self, Event};
use crate::ffi::{Ref, contain};
use crate::lock;

const NAP: Duration = Duration::from_micros(200);
/// A large kernel spills many registers. Only the pages that are used take memory.
const STACK_BYTES: usize = 16 << 20;

pub struct Task {
    pub command: Command,
    pub after: Vec<Ref<Event>>,
    pub event: Ref<Event>,
}

impl Task {
    /// What the command holds is let go before anyone can see that it has ended.
    fn run(self) {
        let Self { command, after, event } = self;
        let outcome = contain(|| {
            event::wait_for_all(&{ after })?;
            event.advance(CL_RUNNING);
            (command.work)()
        });
        event.advance(outcome.err().unwrap_or(CL_COMPLETE));
    }
}

#[derive(Default)]
pub struct Schedule {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Task>,
    running: Option<Ref<Event>>,
    /// How many tasks there have been.
    added: u64,
    /// How many of them the queue's thread may take.
    submitted: u64,
    is_asleep: bool,
    is_closed: bool,
}

impl State {
    fn can_start(&self) -> bool {
        self.running.is_none() && !self.waiting.is_empty()
    }
}

impl Schedule {
    pub fn start() -> io::Result<Arc<Self>> {
        let schedule = Arc::<Self>::default();
        let served = Arc::clone(&schedule);
        let builder = thread::Builder::new().name("spirl-queue".into()).stack_size(STACK_BYTES);
        builder.spawn(move || served.serve())?;
        Ok(schedule)
    }

    pub fn add(&self, task: Task) {
        let mut state = lock(&self.state);
        state.waiting.push_back(task);
        state.added += 1;
        if std::mem::take(&mut state.is_asleep) {
            self.changed.notify_one();
        }
    }

    pub fn flush(&self) {
        self.submit(&mut lock(&self.state));
    }

    /// The event of the newest command that may not have ended.
    pub fn last(&self) -> Option<Ref<Event>> {
        let state = lock(&self.state);
        state.waiting.back().map(|task| &task.event).or(state.running.as_ref()).cloned()
    }

    /// Runs commands here until `goal` has ended, unless another thread is running them.
    pub fn work_until(&self, goal: &Event) {
        let mut state = lock(&self.state);
        while state.can_start() && !goal.has_ended() {
            state = self.run_next(state);
        }
        self.submit(&mut state);
    }

    /// Ends the queue's thread. Every task holds the queue, so none is left by now.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.changed.notify_one();
    }

    fn submit(&self, state: &mut State) {
        if !state.waiting.is_empty() {
            state.submitted = state.added;
            self.changed.notify_one();
        }
    }

    fn run_next<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let Some(task) = state.waiting.pop_front() else { return state };
        state.running = Some(task.event.clone());
        drop(state);
        task.run();
        // The event may hold the queue's last share, whose end takes the lock.
        let ended = lock(&self.state).running.take();
        drop(ended);
        lock(&self.state)
    }

    fn serve(&self) {
        let mut state = lock(&self.state);
        while !state.is_closed {
            let (added, started) = (state.added, state.added - state.waiting.len() as u64);
            if state.can_start() && started < state.submitted {
                state.submitted = added;
                state = self.run_next(state);
            } else if state.submitted < added {
                let nap = self.changed.wait_timeout(state, NAP);
                state = nap.unwrap_or_else(PoisonError::into_inner).0;
                state.submitted = state.submitted.max(added);
            } else {
                state.is_asleep = true;
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.is_asleep = false;
            }
        }
    }
}
