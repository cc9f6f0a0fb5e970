//! Queues in the child of a `fork`, which inherits them without their threads.
//!
//! Every schedule is locked across the fork, so the child finds each whole. Its threads start when it
//! first uses a queue, since most children only call `exec`.

use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, Weak};

use super::schedule::{Schedule, State};
use crate::lock;

static SCHEDULES: Mutex<Vec<Weak<Schedule>>> = Mutex::new(Vec::new());
static LACKS_THREADS: AtomicBool = AtomicBool::new(false);

/// The locks that the forking thread holds. The fields are dropped in this order.
struct Locks {
    states: Vec<MutexGuard<'static, State>>,
    _schedules: Vec<Arc<Schedule>>,
    _list: MutexGuard<'static, Vec<Weak<Schedule>>>,
}

thread_local! {
    static HELD: RefCell<Option<Locks>> = const { RefCell::new(None) };
}

pub fn register(schedule: &Arc<Schedule>) {
    static HANDLERS: Once = Once::new();
    // SAFETY: the C library drops the handlers if the driver is unloaded.
    HANDLERS.call_once(|| unsafe {
        libc::pthread_atfork(Some(prepare), Some(in_parent), Some(in_child));
    });
    // First, or this schedule would get two threads.
    resume();
    let mut list = lock(&SCHEDULES);
    list.retain(|it| it.strong_count() > 0);
    list.push(Arc::downgrade(schedule));
}

/// Starts the threads that a fork has left out, if there was one.
pub fn resume() {
    if LACKS_THREADS.load(Relaxed) && LACKS_THREADS.swap(false, Relaxed) {
        let schedules: Vec<_> = lock(&SCHEDULES).iter().filter_map(Weak::upgrade).collect();
        schedules.iter().for_each(Schedule::restart);
    }
}

extern "C" fn prepare() {
    let list = lock(&SCHEDULES);
    let schedules: Vec<_> = list.iter().filter_map(Weak::upgrade).collect();
    // SAFETY: `Locks` keeps each schedule for longer than its guard.
    let states = schedules.iter().map(|it| unsafe { &*ptr::from_ref(&**it) }.lock()).collect();
    let locks = Locks { states, _schedules: schedules, _list: list };
    // A thread that forks while it exits has no place for them.
    let _ = HELD.try_with(|held| held.replace(Some(locks)));
}

extern "C" fn in_parent() {
    let _ = HELD.try_with(RefCell::take);
}

extern "C" fn in_child() {
    if let Ok(Some(mut locks)) = HELD.try_with(RefCell::take) {
        locks.states.iter_mut().for_each(|state| state.lose_threads());
        LACKS_THREADS.store(true, Relaxed);
    }
}
