//! Unified shared memory, from `cl_intel_unified_shared_memory`, in which SYCL keeps its arrays.

use opencl_sys::*;

use super::allocations::Unified;
use super::map::check_migration_flags;
use super::window::Place;
use crate::context::Context;
use crate::device::{DEVICE, Device};
use crate::event::Event;
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::queue::{Command, Queue, enqueue};

const PLACEMENTS: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

pub extern "C" fn on_host(
    context: Handle<Context>,
    properties: In<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    code: Out<cl_int>,
) -> Address {
    let device = Handle::default();
    allocate::<CL_MEM_TYPE_HOST_INTEL>(context, device, properties, size, alignment, code)
}

pub extern "C" fn allocate<const KIND: cl_unified_shared_memory_type_intel>(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
    code: Out<cl_int>,
) -> Address {
    produce(code, || {
        let (context, has_device) = (context.get()?, !device.is_null());
        if has_device || KIND == CL_MEM_TYPE_DEVICE_INTEL {
            device.get()?;
        }
        let flags = match *properties.properties() {
            [] | [_] => 0,
            [CL_MEM_ALLOC_FLAGS_INTEL, flags, _] => flags,
            _ => return Err(CL_INVALID_PROPERTY),
        };
        let placement = flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
        let allowed = if KIND == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
        require(placement & !allowed == 0 && placement != PLACEMENTS, CL_INVALID_PROPERTY)?;
        context.allocations.add(size, alignment, Some(Unified { kind: KIND, has_device, flags }))
    })
}

/// Any kernel may reach any allocation, so one that blocks waits for all of the context's commands.
pub extern "C" fn free<const BLOCKS: bool>(context: Handle<Context>, start: Address) -> cl_int {
    status(|| {
        let context = context.get()?;
        if start.is_null() {
            return Ok(());
        }
        let found = context.allocations.find(start);
        require(
            found.is_some_and(|it| it.start == start && it.unified.is_some()),
            CL_INVALID_VALUE,
        )?;
        if BLOCKS {
            context.finish();
        }
        context.allocations.free(start);
        Ok(())
    })
}

pub extern "C" fn info(
    context: Handle<Context>,
    address: Address,
    name: cl_mem_info_intel,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let found = context.get()?.allocations.find(address);
        let unknown = Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, has_device: false, flags: 0 };
        let (start, bytes, unified) = found
            .and_then(|it| Some((it.start, it.size, it.unified?)))
            .unwrap_or((Address::default(), 0, unknown));
        Ok(match name {
            CL_MEM_ALLOC_TYPE_INTEL => uint(unified.kind),
            CL_MEM_ALLOC_BASE_PTR_INTEL => list(&[start]),
            CL_MEM_ALLOC_SIZE_INTEL => size(bytes),
            CL_MEM_ALLOC_DEVICE_INTEL if unified.has_device => handle(&DEVICE),
            CL_MEM_ALLOC_DEVICE_INTEL => null(),
            _ if CL_MEM_ALLOC_FLAGS_INTEL == u64::from(name) => ulong(unified.flags),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// A fill with one byte, from the extension's first drafts, which programs still ask for.
pub extern "C" fn set(
    queue: Handle<Queue>,
    target: Address,
    value: cl_int,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        let window = Place::Host(target).line(0, size)?;
        Ok(window.fill(CL_COMMAND_MEMFILL_INTEL, &[value as u8]))
    })
}

pub extern "C" fn migrate(
    queue: Handle<Queue>,
    start: Address,
    _size: usize,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        require(!start.is_null(), CL_INVALID_VALUE)?;
        check_migration_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_MIGRATEMEM_INTEL))
    })
}

/// The extension defines no advice, so only its absence is valid.
pub extern "C" fn advise(
    queue: Handle<Queue>,
    start: Address,
    _size: usize,
    advice: cl_mem_advice_intel,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        require(!start.is_null() && advice == 0, CL_INVALID_VALUE)?;
        Ok(Command::empty(CL_COMMAND_MEMADVISE_INTEL))
    })
}
