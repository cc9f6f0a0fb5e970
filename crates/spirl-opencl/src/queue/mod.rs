//! Command queues.

pub mod fork;
mod schedule;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use opencl_sys::*;

use crate::context::Context;
use crate::device::{DEVICE, Device};
use crate::event::{self, Event};
use crate::ffi::answer::*;
use crate::ffi::*;
pub use schedule::Schedule;
use schedule::Task;

/// What a queue on the host can be.
pub const HOST_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub schedule: Arc<Schedule>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
    commands: AtomicU64,
}

impl Class for Queue {
    const KIND: Kind = Kind::Queue;
}

impl Queue {
    fn new(
        context: Handle<Context>,
        device: Handle<Device>,
        flags: cl_command_queue_properties,
        properties: &[cl_queue_properties],
    ) -> Result<Self> {
        let context = context.get()?.share();
        device.get()?;
        check_flags(flags)?;
        let is_in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let schedule = Schedule::start(is_in_order).map_err(|error| {
            context.explain(CL_OUT_OF_RESOURCES, format_args!("cannot start a thread: {error}"))
        })?;
        context.add_schedule(&schedule);
        Ok(Self { context, schedule, flags, properties: properties.to_vec(), commands: 0.into() })
    }

    pub fn next_number(&self) -> u64 {
        self.commands.fetch_add(1, Relaxed)
    }

    pub fn is_profiled(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.schedule.close();
    }
}

fn check_flags(flags: cl_command_queue_properties) -> Result {
    let absent = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    require(flags & !(absent | HOST_FLAGS) == 0, CL_INVALID_VALUE)?;
    require(flags & absent == 0, CL_INVALID_QUEUE_PROPERTIES)
}

/// Work whose arguments have been checked.
pub struct Command {
    kind: cl_command_type,
    work: Box<dyn FnOnce() -> Result + Send>,
    is_blocking: bool,
}

impl Command {
    pub fn fallible(kind: cl_command_type, work: impl FnOnce() -> Result + Send + 'static) -> Self {
        Self { kind, work: Box::new(work), is_blocking: false }
    }

    pub fn new(kind: cl_command_type, work: impl FnOnce() + Send + 'static) -> Self {
        Self::fallible(kind, || {
            work();
            Ok(())
        })
    }

    /// One that only takes its turn, as a map does where the host and the device share memory.
    pub fn empty(kind: cl_command_type) -> Self {
        Self::new(kind, || {})
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { is_blocking: blocking != CL_FALSE, ..self }
    }
}

/// The last three arguments of every `clEnqueue…`: the events to wait for, and where the new one goes.
pub type Events = (cl_uint, In<Handle<Event>>, Out<Handle<Event>>);

/// The body of a `clEnqueue…`.
pub fn enqueue(
    queue: Handle<Queue>,
    (count, after, result): Events,
    command: impl FnOnce(&Queue) -> Result<Command>,
) -> cl_int {
    status(|| {
        let queue = queue.get()?;
        let after = after.optional_items(count, CL_INVALID_EVENT_WAIT_LIST)?;
        let after = event::gather(&queue.context, after, CL_INVALID_EVENT_WAIT_LIST)?;
        let command = command(queue)?;
        let (event, is_blocking) =
            (Object::new(Event::queued(queue, command.kind)), command.is_blocking);
        queue.schedule.add(Task { command, after, event: event.clone() });
        if is_blocking {
            event.wait()?;
        }
        if !result.is_null() {
            result.write(event.publish());
        }
        Ok(())
    })
}

pub extern "C" fn with_flags(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    code: Out<cl_int>,
) -> Handle<Queue> {
    create(code, || Queue::new(context, device, flags, &[]))
}

pub extern "C" fn with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
    code: Out<cl_int>,
) -> Handle<Queue> {
    create(code, || {
        let properties = properties.properties();
        let flags = match *properties {
            [] | [_] => 0,
            [name, flags, _] if name == u64::from(CL_QUEUE_PROPERTIES) => flags,
            _ => return Err(CL_INVALID_VALUE),
        };
        Queue::new(context, device, flags, properties)
    })
}

/// OpenCL 1.0's way to change a queue, which a later device may refuse.
pub extern "C" fn set_flags(
    queue: Handle<Queue>,
    flags: cl_command_queue_properties,
    _enable: cl_bool,
    old: Out<cl_command_queue_properties>,
) -> cl_int {
    status(|| {
        old.write(queue.get()?.flags);
        check_flags(flags)?;
        Err(CL_INVALID_OPERATION)
    })
}

pub extern "C" fn info(
    queue: Handle<Queue>,
    name: cl_command_queue_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let queue = queue.get()?;
        Ok(match name {
            CL_QUEUE_CONTEXT => handle(&queue.context),
            CL_QUEUE_DEVICE => handle(&DEVICE),
            CL_QUEUE_REFERENCE_COUNT => uint(queue.references()),
            CL_QUEUE_PROPERTIES => ulong(queue.flags),
            CL_QUEUE_PROPERTIES_ARRAY => list(&queue.properties),
            CL_QUEUE_DEVICE_DEFAULT => null(),
            // Only a queue on the device has a size.
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn flush(queue: Handle<Queue>) -> cl_int {
    status(|| {
        fork::resume();
        queue.get().map(|queue| queue.schedule.flush())
    })
}

pub extern "C" fn finish(queue: Handle<Queue>) -> cl_int {
    status(|| queue.get().map(|queue| queue.schedule.finish()))
}

/// A marker or a barrier, which the schedule knows by its kind.
pub extern "C" fn synchronise<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| Ok(Command::empty(KIND)))
}

pub extern "C" fn marker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> cl_int {
    enqueue(queue, (0, In::NULL, event), |_| {
        require(!event.is_null(), CL_INVALID_VALUE)?;
        Ok(Command::empty(CL_COMMAND_MARKER))
    })
}

pub extern "C" fn barrier(queue: Handle<Queue>) -> cl_int {
    synchronise::<CL_COMMAND_BARRIER>(queue, 0, In::NULL, Out::NULL)
}

pub extern "C" fn wait_for(
    queue: Handle<Queue>,
    count: cl_uint,
    after: In<Handle<Event>>,
) -> cl_int {
    if count == 0 || after.is_null() {
        return CL_INVALID_VALUE;
    }
    match synchronise::<CL_COMMAND_BARRIER>(queue, count, after, Out::NULL) {
        CL_INVALID_EVENT_WAIT_LIST => CL_INVALID_EVENT,
        code => code,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context;

    #[test]
    fn a_panic_fails_its_call_or_its_command_and_the_queue_goes_on() {
        let (types, data) = (CL_DEVICE_TYPE_CPU, Address::default());
        let context = context::from_type(In::NULL, types, None, data, Out::NULL);
        let queue = with_flags(context, DEVICE.handle(), 0, Out::NULL);
        let call = |make: fn() -> Command| {
            enqueue(queue, (0, In::NULL, Out::NULL), |_| Ok(make().blocking(CL_TRUE)))
        };
        assert_eq!(call(|| panic!("planted")), CL_OUT_OF_RESOURCES);
        assert_eq!(
            call(|| Command::new(CL_COMMAND_MARKER, || panic!("planted"))),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        );
        assert_eq!(call(|| Command::empty(CL_COMMAND_MARKER)), CL_SUCCESS);
    }
}
