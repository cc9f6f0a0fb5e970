//! The one platform, and how a loader finds it.

use std::ffi::c_char;

use opencl_sys::*;

use crate::device::features::EXTENSIONS;
use crate::ffi::answer::*;
use crate::ffi::{Address, Class, Handle, In, Kind, Object, Out, Result, require, status};
use crate::memory::{svm, usm};
use crate::{kernel, program, queue};

pub const NAME: &str = "spirl";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 spirl ", env!("CARGO_PKG_VERSION"));

pub struct Platform;

impl Class for Platform {
    const KIND: Kind = Kind::Platform;
}

pub static PLATFORM: Object<Platform> = Object::fixed(Platform);

/// Null stands for this platform.
pub fn check(platform: Handle<Platform>) -> Result {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

/// Checks the arguments of a call that lists platforms or devices.
pub fn check_listing<T>(room: cl_uint, list: Out<Handle<T>>, count: Out<cl_uint>) -> Result {
    require(if list.is_null() { !count.is_null() } else { room != 0 }, CL_INVALID_VALUE)
}

pub extern "C" fn ids(room: cl_uint, list: Out<Handle<Platform>>, count: Out<cl_uint>) -> cl_int {
    status(|| {
        check_listing(room, list, count)?;
        list.write(PLATFORM.handle());
        count.write(1);
        Ok(())
    })
}

pub extern "C" fn info(
    platform: Handle<Platform>,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        check(platform)?;
        Ok(match name {
            CL_PLATFORM_PROFILE => text(PROFILE),
            CL_PLATFORM_VERSION => text(VERSION),
            CL_PLATFORM_NUMERIC_VERSION => uint(version(3, 0)),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => text(NAME),
            CL_PLATFORM_EXTENSIONS => extension_names(),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => extension_versions(),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => ulong(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => text("SPIRL"),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub fn extension_names() -> Answer {
    text(EXTENSIONS.join(" "))
}

pub fn extension_versions() -> Answer {
    let version_of = |name| match name {
        "cl_khr_integer_dot_product" => version(2, 0),
        "cl_intel_unified_shared_memory" => version(1, 2),
        _ => version(1, 0),
    };
    versioned(EXTENSIONS.iter().map(|&name| (name, version_of(name))))
}

pub extern "C" fn extension_function(name: In<c_char>) -> Address {
    Address(match name.text().unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => ids as _,
        // The ocl-icd loader asks for this before it trusts the dispatch table.
        b"clGetPlatformInfo" => info as _,
        b"clCreateProgramWithILKHR" => program::with_il as _,
        b"clCreateCommandQueueWithPropertiesKHR" => queue::with_properties as _,
        b"clGetKernelSubGroupInfoKHR" => kernel::info::sub_group as _,
        b"clGetKernelSuggestedLocalWorkSizeKHR" => kernel::launch::suggest as _,
        b"clHostMemAllocINTEL" => usm::on_host as _,
        b"clDeviceMemAllocINTEL" => usm::allocate::<CL_MEM_TYPE_DEVICE_INTEL> as _,
        b"clSharedMemAllocINTEL" => usm::allocate::<CL_MEM_TYPE_SHARED_INTEL> as _,
        b"clMemFreeINTEL" => usm::free::<false> as _,
        b"clMemBlockingFreeINTEL" => usm::free::<true> as _,
        b"clGetMemAllocInfoINTEL" => usm::info as _,
        b"clSetKernelArgMemPointerINTEL" => kernel::argument::set_pointer as _,
        b"clEnqueueMemFillINTEL" => svm::fill::<CL_COMMAND_MEMFILL_INTEL> as _,
        b"clEnqueueMemsetINTEL" => usm::set as _,
        b"clEnqueueMemcpyINTEL" => svm::copy::<CL_COMMAND_MEMCPY_INTEL> as _,
        b"clEnqueueMigrateMemINTEL" => usm::migrate as _,
        b"clEnqueueMemAdviseINTEL" => usm::advise as _,
        // SYCL sets specialisation constants through this.
        b"clSetProgramSpecializationConstant" => program::specialize as _,
        _ => std::ptr::null_mut(),
    })
}

pub extern "C" fn own_extension_function(platform: Handle<Platform>, name: In<c_char>) -> Address {
    platform.get().map_or_else(|_| Address::default(), |_| extension_function(name))
}

/// The compiler is a child process, so nothing of it stays loaded.
pub extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}

pub extern "C" fn unload_own_compiler(platform: Handle<Platform>) -> cl_int {
    status(|| platform.get().map(drop))
}
