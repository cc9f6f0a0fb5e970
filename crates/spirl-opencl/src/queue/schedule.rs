//! Who runs a queue's commands, and when.
//!
//! Waking a thread costs more than a small launch, so a thread that waits for a command runs it itself.
//! The queue's own thread takes what has been flushed, or has been left for a nap; and while commands
//! keep coming it naps, so that none has to wake it.
//!
//! In order, commands run one at a time. Out of order, one joins the line only when all that it waits for
//! has ended, and a thread that waits for it may run it beside the one on the queue's thread.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, ptr, thread};

use opencl_sys::*;

use super::{Command, fork};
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

/// A task that each event before it has a share of, and that joins the line when the last has ended.
struct Blocked {
    schedule: Arc<Schedule>,
    task: Mutex<Option<Task>>,
}

impl Drop for Blocked {
    fn drop(&mut self) {
        if let Some(task) = lock(&self.task).take() {
            self.schedule.line_up(&mut lock(&self.schedule.state), task);
            self.schedule.flush();
        }
    }
}

pub struct Schedule {
    is_in_order: bool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub struct State {
    line: VecDeque<Task>,
    running: Vec<Ref<Event>>,
    /// How many tasks have joined the line.
    added: u64,
    /// How many of them the queue's thread may take.
    submitted: u64,
    is_asleep: bool,
    is_closed: bool,
    /// Out of order: the commands that have not ended and that no marker stands for, by their numbers.
    open: BTreeMap<u64, Ref<Event>>,
    /// Out of order: the latest barrier, until it has ended.
    barrier: Option<Ref<Event>>,
    /// What other threads were running when this process was forked from theirs.
    lost: Vec<Ref<Event>>,
}

impl State {
    /// In the child of a fork, which has only the thread that called it.
    pub fn lose_threads(&mut self) {
        self.lost.append(&mut self.running);
        self.is_asleep = false;
    }

    /// Drops the events that stood for this one. The caller has a share of it, so none is the last.
    fn forget(&mut self, event: &Ref<Event>) {
        self.running.retain(|it| !it.is(event));
        self.open.remove(&event.number);
        self.barrier.take_if(|it| it.is(event));
    }

    /// Out of order: records a task, and gives the events that it must follow, whether or not they fail.
    fn predecessors(&mut self, Task { command, after, event }: &Task) -> Vec<Ref<Event>> {
        let mut before: Vec<_> = after.iter().chain(&self.barrier).cloned().collect();
        if matches!(command.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && after.is_empty() {
            before.extend(mem::take(&mut self.open).into_values());
        }
        if command.kind == CL_COMMAND_BARRIER {
            self.barrier = Some(event.clone());
        }
        self.open.insert(event.number, event.clone());
        before
    }
}

impl Schedule {
    pub fn start(is_in_order: bool) -> io::Result<Arc<Self>> {
        let schedule =
            Arc::new(Self { is_in_order, state: Mutex::default(), changed: Condvar::new() });
        fork::register(&schedule);
        schedule.start_thread()?;
        Ok(schedule)
    }

    fn start_thread(self: &Arc<Self>) -> io::Result<()> {
        let served = Arc::clone(self);
        let builder = thread::Builder::new().name("spirl-queue".into()).stack_size(STACK_BYTES);
        builder.spawn(move || served.serve()).map(drop)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Goes on after [`State::lose_threads`]. A command that was cut off has failed.
    pub fn restart(self: &Arc<Self>) {
        let lost = mem::take(&mut self.lock().lost);
        for event in lost {
            event.advance(CL_OUT_OF_RESOURCES);
            self.lock().forget(&event);
        }
        // Without a thread, a command still runs when it is waited for.
        let _ = self.start_thread();
    }

    pub fn add(self: &Arc<Self>, task: Task) {
        fork::resume();
        if self.is_in_order {
            return self.line_up(&mut self.lock(), task);
        }
        let mut before = self.lock().predecessors(&task);
        before.retain(|event| !event.has_ended());
        if before.is_empty() {
            return self.line_up(&mut self.lock(), task);
        }
        let blocked = Arc::new(Blocked { schedule: Arc::clone(self), task: Some(task).into() });
        for event in before {
            event.keep_until_ended(blocked.clone());
        }
    }

    fn line_up(&self, state: &mut State, task: Task) {
        state.line.push_back(task);
        state.added += 1;
        if mem::take(&mut state.is_asleep) {
            self.changed.notify_one();
        }
    }

    pub fn flush(&self) {
        self.submit(&mut self.lock());
    }

    /// Waits for every command so far. One that fails says so through its event.
    pub fn finish(&self) {
        fork::resume();
        let state = self.lock();
        if self.is_in_order {
            let last = state.line.back().map(|task| &task.event).or(state.running.last()).cloned();
            drop(state);
            _ = last.map(|event| event.wait());
        } else {
            let open: Vec<_> = state.open.values().cloned().collect();
            drop(state);
            _ = event::wait_for_all(&open);
        }
    }

    /// Runs `goal` here, and in order all before it, unless another thread is running them.
    pub fn work_until(&self, goal: &Event) {
        fork::resume();
        let mut state = self.lock();
        if self.is_in_order {
            while self.can_start(&state) && !goal.has_ended() {
                state = self.run(state, 0);
            }
        } else if let Some(place) = state.line.iter().position(|it| ptr::eq(&**it.event, goal)) {
            state = self.run(state, place);
        }
        self.submit(&mut state);
    }

    /// Ends the queue's thread. Every task holds the queue, so none is left by now.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    fn can_start(&self, state: &State) -> bool {
        !state.line.is_empty() && (state.running.is_empty() || !self.is_in_order)
    }

    fn submit(&self, state: &mut State) {
        if !state.line.is_empty() {
            state.submitted = state.added;
            self.changed.notify_one();
        }
    }

    fn run<'a>(&'a self, mut state: MutexGuard<'a, State>, place: usize) -> MutexGuard<'a, State> {
        let Some(task) = state.line.remove(place) else { return state };
        let event = task.event.clone();
        state.running.push(event.clone());
        drop(state);
        task.run();
        self.lock().forget(&event);
        // The event may hold the queue's last share, whose end takes the lock.
        drop(event);
        self.lock()
    }

    fn serve(&self) {
        let mut state = self.lock();
        while !state.is_closed {
            let (added, started) = (state.added, state.added - state.line.len() as u64);
            if self.can_start(&state) && started < state.submitted {
                state.submitted = added;
                state = self.run(state, 0);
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
