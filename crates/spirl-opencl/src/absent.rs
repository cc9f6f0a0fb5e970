//! The calls of optional parts that the device lacks, which fail as OpenCL 3.0 says that they then do.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use crate::context::Context;
use crate::device::{self, Device};
use crate::event::Event;
use crate::ffi::*;
use crate::memory::Memory;
use crate::program::Program;
use crate::queue::Queue;

fn refuse<T: Class>(handle: Handle<T>, code: cl_int) -> cl_int {
    handle.get().err().unwrap_or(code)
}

pub extern "C" fn sub_devices(
    device: Handle<Device>,
    _: In<cl_device_partition_property>,
    _: cl_uint,
    _: Out<Handle<Device>>,
    _: Out<cl_uint>,
) -> cl_int {
    refuse(device, CL_INVALID_VALUE)
}

pub extern "C" fn pipe(
    context: Handle<Context>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_uint,
    _: In<cl_pipe_properties>,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(code, || Err(refuse(context, CL_INVALID_OPERATION)))
}

/// No object is a pipe.
pub extern "C" fn pipe_info(
    _: Handle<Memory>,
    _: cl_pipe_info,
    _: usize,
    _: Out<u8>,
    _: Out<usize>,
) -> cl_int {
    CL_INVALID_MEM_OBJECT
}

pub extern "C" fn device_queue(
    context: Handle<Context>,
    _: Handle<Device>,
    _: Handle<Queue>,
) -> cl_int {
    refuse(context, CL_INVALID_OPERATION)
}

pub extern "C" fn program_destructor(program: Handle<Program>, _: Notify, _: Address) -> cl_int {
    refuse(program, CL_INVALID_OPERATION)
}

pub extern "C" fn built_in_kernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    _: In<c_char>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(code, || {
        context.get()?;
        device::check_all(devices.items(count)?)?;
        Err(CL_INVALID_VALUE)
    })
}

pub extern "C" fn native_kernel(
    queue: Handle<Queue>,
    _: Option<unsafe extern "C" fn(*mut c_void)>,
    _: Address,
    _: usize,
    _: cl_uint,
    _: In<Handle<Memory>>,
    _: In<Address>,
    _: cl_uint,
    _: In<Handle<Event>>,
    _: Out<Handle<Event>>,
) -> cl_int {
    refuse(queue, CL_INVALID_OPERATION)
}
