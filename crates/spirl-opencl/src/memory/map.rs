//! Maps and migrations. The host and the device share their memory, so these move nothing.

use opencl_sys::*;

use super::window::{Place, Window};
use super::{Access, Memory};
use crate::event::Event;
use crate::ffi::*;
use crate::lock;
use crate::queue::{Command, Events, Queue, enqueue};

pub fn check_map_flags(flags: cl_map_flags) -> Result {
    let is_plain = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    require(is_plain || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE)
}

/// The body of a call that maps a window on `memory`.
pub fn map(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    (command, flags): (Command, cl_map_flags),
    events: Events,
    window: impl FnOnce(&Queue) -> Result<Window>,
) -> Result<Address> {
    let mut start = Address::default();
    let code = enqueue(queue, events, |queue| {
        start = window(queue)?.start;
        check_map_flags(flags)?;
        let accesses = [(flags & CL_MAP_READ, Access::Read), (flags & !CL_MAP_READ, Access::Write)];
        for (_, access) in accesses.into_iter().filter(|&(asked, _)| asked != 0) {
            memory.get()?.allow(access)?;
        }
        Ok(command)
    });
    require(code == CL_SUCCESS, code)?;
    lock(&memory.get()?.maps).push(start);
    Ok(start)
}

pub extern "C" fn buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    code: Out<cl_int>,
) -> Address {
    produce(code, || {
        let command = Command::empty(CL_COMMAND_MAP_BUFFER).blocking(blocking);
        map(queue, buffer, (command, flags), (count, after, event), |queue| {
            Place::Object(buffer.buffer_on(queue)?).packed(offset, [size, 1, 1])
        })
    })
}

pub extern "C" fn unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    start: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let mut maps = lock(&memory.on(queue)?.maps);
        let index = maps.iter().rposition(|&open| open == start).ok_or(CL_INVALID_VALUE)?;
        maps.swap_remove(index);
        Ok(Command::empty(CL_COMMAND_UNMAP_MEM_OBJECT))
    })
}

pub extern "C" fn migrate(
    queue: Handle<Queue>,
    object_count: cl_uint,
    objects: In<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        objects.items(object_count)?.iter().try_for_each(|memory| memory.on(queue).map(drop))?;
        check_migration_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_MIGRATE_MEM_OBJECTS))
    })
}
