//! Shared virtual memory. Kernels can reach all of the process's, so an allocation is nothing special.

use std::ffi::c_void;

use opencl_sys::*;

use super::KERNEL_ACCESS;
use super::map::{check_map_flags, check_migration_flags};
use super::transfer::pattern;
use super::window::Place;
use crate::context::Context;
use crate::event::Event;
use crate::ffi::*;
use crate::queue::{Command, Queue, enqueue};

const FINE_WITH_ATOMICS: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;

type Free = Option<unsafe extern "C" fn(*mut c_void, cl_uint, *mut *mut c_void, *mut c_void)>;

pub extern "C" fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Address {
    produce(Out::NULL, || {
        let is_valid =
            matches!(flags & !KERNEL_ACCESS, 0 | CL_MEM_SVM_FINE_GRAIN_BUFFER | FINE_WITH_ATOMICS)
                && (flags & KERNEL_ACCESS).count_ones() <= 1;
        require(is_valid, CL_INVALID_VALUE)?;
        context.get()?.allocations.add(size, alignment, None)
    })
}

pub extern "C" fn free(context: Handle<Context>, address: Address) {
    if let Ok(context) = context.get() {
        context.allocations.free(address);
    }
}

pub extern "C" fn free_later(
    queue: Handle<Queue>,
    address_count: cl_uint,
    addresses: In<Address>,
    free: Free,
    data: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        let mut addresses = addresses.optional_items(address_count, CL_INVALID_VALUE)?.to_vec();
        let queue = queue.get()?.share();
        Ok(Command::new(CL_COMMAND_SVM_FREE, move || match free {
            // SAFETY: the application gave this function for this purpose.
            Some(free) => unsafe {
                free(queue.handle().raw(), address_count, addresses.as_mut_ptr().cast(), data.raw())
            },
            None => {
                for address in addresses {
                    queue.context.allocations.free(address);
                }
            }
        }))
    })
}

/// This and [`fill`] serve unified shared memory too.
pub extern "C" fn copy<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: Address,
    source: Address,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        let (from, to) = (Place::Host(source).line(0, size)?, Place::Host(target).line(0, size)?);
        Ok(from.copy(KIND, to)?.blocking(blocking))
    })
}

pub extern "C" fn fill<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    target: Address,
    bytes: In<u8>,
    pattern_size: usize,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        let pattern = pattern(&bytes, pattern_size, [target.0.addr(), size])?;
        Ok(Place::Host(target).line(0, size)?.fill(KIND, pattern))
    })
}

pub extern "C" fn map(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    start: Address,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        require(!start.is_null() && size != 0, CL_INVALID_VALUE)?;
        check_map_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_SVM_MAP).blocking(blocking))
    })
}

pub extern "C" fn unmap(
    queue: Handle<Queue>,
    start: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        require(!start.is_null(), CL_INVALID_VALUE)?;
        Ok(Command::empty(CL_COMMAND_SVM_UNMAP))
    })
}

pub extern "C" fn migrate(
    queue: Handle<Queue>,
    address_count: cl_uint,
    addresses: In<Address>,
    _sizes: In<usize>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |_| {
        require(!addresses.items(address_count)?.contains(&Address::default()), CL_INVALID_VALUE)?;
        check_migration_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
    })
}
