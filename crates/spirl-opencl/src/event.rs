//! Events: the progress of a command, or of something that the application does.

use std::ffi::c_void;
use std::mem;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use opencl_sys::*;

use crate::context::Context;
use crate::device::host;
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::lock;
use crate::queue::{Queue, fork};

type Function = unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void);

pub struct Event {
    pub context: Ref<Context>,
    /// A user event has none.
    queue: Option<Ref<Queue>>,
    /// Its place among its queue's commands.
    pub number: u64,
    command: cl_command_type,
    is_timed: bool,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    /// It falls from `CL_QUEUED` to `CL_COMPLETE`, or below that to an error.
    status: cl_int,
    /// When it reached each status, by that status.
    times: [u64; 4],
    callbacks: Vec<Callback>,
    /// What is let go when it ends.
    kept: Vec<Arc<dyn Send + Sync>>,
    /// Spares the system call of a wake that nobody needs.
    is_awaited: bool,
}

struct Callback {
    status: cl_int,
    function: Function,
    data: Address,
}

impl Class for Event {
    const KIND: Kind = Kind::Event;
}

impl Event {
    pub fn queued(queue: &Object<Queue>, command: cl_command_type) -> Self {
        let is_timed = queue.is_profiled();
        let times = [if is_timed { host::now() } else { 0 }; 4];
        Self {
            context: queue.context.clone(),
            queue: Some(queue.share()),
            number: queue.next_number(),
            command,
            is_timed,
            state: State { status: CL_QUEUED, times, ..State::default() }.into(),
            ended: Condvar::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.state).status <= CL_COMPLETE
    }

    pub fn keep_until_ended(&self, share: Arc<dyn Send + Sync>) {
        let mut state = lock(&self.state);
        if state.status > CL_COMPLETE {
            state.kept.push(share);
        }
    }

    /// Waits until it has ended, and fails if it has failed.
    pub fn wait(&self) -> Result {
        if let Some(queue) = &self.queue {
            queue.schedule.work_until(self);
        }
        let mut state = lock(&self.state);
        while state.status > CL_COMPLETE {
            state.is_awaited = true;
            state = self.ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        require(state.status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }
}

impl Object<Event> {
    /// Moves on to `status`, and says whether it could, which it cannot once it has ended.
    pub fn advance(&self, status: cl_int) -> bool {
        let mut state = lock(&self.state);
        if state.status <= CL_COMPLETE {
            return false;
        }
        if self.is_timed {
            let passed = status.max(CL_COMPLETE) as usize..state.status as usize;
            state.times[passed].fill(host::now());
        }
        state.status = status;
        if state.is_awaited && status <= CL_COMPLETE {
            self.ended.notify_all();
        }
        let mut due: Vec<_> =
            state.callbacks.extract_if(.., |each| status <= each.status).collect();
        let kept = if status <= CL_COMPLETE { mem::take(&mut state.kept) } else { Vec::new() };
        drop(state);
        drop(kept);
        due.sort_by_key(|callback| -callback.status);
        for callback in due {
            self.call(callback, status);
        }
        true
    }

    fn call(&self, callback: Callback, status: cl_int) {
        let told = if status < CL_COMPLETE { status } else { callback.status };
        // SAFETY: the application gave this function for this purpose.
        unsafe { (callback.function)(self.handle().raw(), told, callback.data.raw()) };
    }
}

/// The events of a list, which must all be of this context.
pub fn gather(
    context: &Object<Context>,
    handles: &[Handle<Event>],
    invalid: cl_int,
) -> Result<Vec<Ref<Event>>> {
    let share = |handle: &Handle<Event>| {
        let event = handle.get().or(Err(invalid))?;
        require(event.context.is(context), CL_INVALID_CONTEXT)?;
        Ok(event.share())
    };
    handles.iter().map(share).collect()
}

/// Waits for every event, even after one has failed.
pub fn wait_for_all(events: &[Ref<Event>]) -> Result {
    let mut outcome = Ok(());
    for event in events {
        outcome = event.wait().and(outcome);
    }
    outcome
}

pub extern "C" fn wait(count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    status(|| {
        let events = events.items(count)?;
        wait_for_all(&gather(&events[0].get()?.context, events, CL_INVALID_EVENT)?)
    })
}

pub extern "C" fn user(context: Handle<Context>, code: Out<cl_int>) -> Handle<Event> {
    create(code, || {
        Ok(Event {
            context: context.get()?.share(),
            queue: None,
            number: 0,
            command: CL_COMMAND_USER,
            is_timed: false,
            state: State { status: CL_SUBMITTED, ..State::default() }.into(),
            ended: Condvar::new(),
        })
    })
}

pub extern "C" fn end_user(event: Handle<Event>, outcome: cl_int) -> cl_int {
    status(|| {
        // A callback may release the application's last reference.
        let event = event.get()?.share();
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(outcome <= CL_COMPLETE, CL_INVALID_VALUE)?;
        fork::resume();
        require(event.advance(outcome), CL_INVALID_OPERATION)
    })
}

pub extern "C" fn on_status(
    event: Handle<Event>,
    wanted: cl_int,
    function: Option<Function>,
    data: Address,
) -> cl_int {
    status(|| {
        let event = event.get()?.share();
        require((CL_COMPLETE..=CL_SUBMITTED).contains(&wanted), CL_INVALID_VALUE)?;
        let callback =
            Callback { status: wanted, function: function.ok_or(CL_INVALID_VALUE)?, data };
        let mut state = lock(&event.state);
        match state.status {
            reached if reached <= wanted => {
                drop(state);
                event.call(callback, reached);
            }
            _ => state.callbacks.push(callback),
        }
        Ok(())
    })
}

pub extern "C" fn info(
    event: Handle<Event>,
    name: cl_event_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let event = event.get()?;
        fork::resume();
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => event.queue.as_deref().map_or_else(null, handle),
            CL_EVENT_CONTEXT => handle(&event.context),
            CL_EVENT_COMMAND_TYPE => uint(event.command),
            CL_EVENT_COMMAND_EXECUTION_STATUS => int(lock(&event.state).status),
            CL_EVENT_REFERENCE_COUNT => uint(event.references()),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn profile(
    event: Handle<Event>,
    name: cl_profiling_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let event = event.get()?;
        let reached = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return Err(CL_INVALID_VALUE),
        };
        let state = lock(&event.state);
        require(event.is_timed && state.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        Ok(ulong(state.times[reached as usize]))
    })
}
