//! The answers to `clGetDeviceInfo` that extensions add.

use std::ffi::CString;
use std::sync::LazyLock;

use opencl_sys::*;
use spirl::Support;
use xxhash_rust::xxh3::xxh3_128;

use super::features::SUB_GROUP_SIZES;
use super::host;
use crate::ffi::answer::*;
use crate::platform;

const PACKED_DOT_PRODUCT_ACCELERATION: cl_device_info =
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR;
// From `cl_ext_float_atomics`, which `opencl_sys` lacks.
const SINGLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
const DOUBLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
const HALF_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
/// Loads and stores, sums, and minima and maxima, in global and in local memory.
const ALL_FP_ATOMICS: cl_ulong = 0x7_0007;

pub fn info(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            // Access and atomics, each also at the same time as the host.
            ulong(0xF)
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => list(SUB_GROUP_SIZES),
        CL_DEVICE_UUID_KHR => uuid(&format!("{} {}", platform::NAME, host::name())),
        CL_DRIVER_UUID_KHR => uuid(platform::VERSION),
        CL_DEVICE_LUID_VALID_KHR => boolean(false),
        CL_DEVICE_LUID_KHR => list(&[0_u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => uint(0),
        SINGLE_FP_ATOMIC_CAPABILITIES | DOUBLE_FP_ATOMIC_CAPABILITIES => ulong(ALL_FP_ATOMICS),
        HALF_FP_ATOMIC_CAPABILITIES => ulong(0),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => ulong(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR,
        ),
        // None is faster than the products and sums that a kernel could write.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | PACKED_DOT_PRODUCT_ACCELERATION => list(&[CL_FALSE; 6]),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => {
            list(&[c"OpenCL.std".as_ptr(), c"OpenCL.DebugInfo.100".as_ptr()])
        }
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => {
            list(&SPIRV_EXTENSIONS.iter().map(|name| name.as_ptr()).collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => list(&Support::running_kernels().capabilities),
        _ => return None,
    })
}

/// A query gives pointers to the names, which must stay valid.
static SPIRV_EXTENSIONS: LazyLock<Vec<CString>> = LazyLock::new(|| {
    let names = Support::running_kernels().extensions.into_iter();
    names.filter_map(|name| CString::new(name).ok()).collect()
});

/// The same for the same name in every process: version 8 of RFC 9562.
fn uuid(name: &str) -> Answer {
    let mut bytes = xxh3_128(name.as_bytes()).to_be_bytes();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x80, bytes[8] & 0x3F | 0x80);
    list(&bytes)
}
