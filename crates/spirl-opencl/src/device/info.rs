//! The answers to `clGetDeviceInfo`.

use opencl_sys::*;
use spirl::runtime::Options;

use super::features::*;
use super::{Device, extensions, host};
use crate::ffi::answer::*;
use crate::ffi::{Handle, Out};
use crate::{platform, queue};

pub extern "C" fn info(
    device: Handle<Device>,
    name: cl_device_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        device.get()?;
        let topics = [identity, execution, numbers, memory, images, extensions::info, absent];
        topics.iter().find_map(|topic| topic(name)).ok_or(CL_INVALID_VALUE)
    })
}

fn identity(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_TYPE => ulong(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_NAME => text(host::name()),
        CL_DEVICE_VENDOR => text(host::vendor().0),
        CL_DEVICE_VENDOR_ID => uint(host::vendor().1),
        CL_DEVICE_PLATFORM => handle(&platform::PLATFORM),
        CL_DEVICE_PROFILE => text(platform::PROFILE),
        CL_DEVICE_VERSION => text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => uint(version(3, 0)),
        CL_DRIVER_VERSION => text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_EXTENSIONS => platform::extension_names(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::extension_versions(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => boolean(true),
        CL_DEVICE_COMPILER_AVAILABLE => boolean(spirl::source::Clang::require().is_ok()),
        // The newest version that has no optional parts, and of which nothing is missing.
        CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(version(1, 2)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0)]
                .map(|(major, minor)| ("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            versioned(FEATURES.iter().map(|&name| (name, version(3, 0))))
        }
        CL_DEVICE_IL_VERSION => text(
            SPIRV_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => {
            versioned(SPIRV_VERSIONS.map(|minor| ("SPIR-V", version(1, minor))))
        }
        // The date that stands for none.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => text("v0000-01-01-00"),
        CL_DEVICE_REFERENCE_COUNT => uint(1),
        _ => return None,
    })
}

fn execution(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => uint(Options::for_application().threads as u32),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(host::megahertz()),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => list(&[MAX_GROUP_ITEMS; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(MAX_GROUP_ITEMS),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => uint(MAX_GROUP_ITEMS as u32),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(host::vector_bytes() as usize / 4),
        CL_DEVICE_MAX_PARAMETER_SIZE => size(MAX_PARAMETER_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(16 << 20),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => size(1),
        CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(queue::HOST_FLAGS),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => boolean(true),
        _ => return None,
    })
}

fn numbers(name: cl_device_info) -> Option<Answer> {
    let ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let native = |bytes: u32| uint((host::vector_bytes() / bytes).min(16));
    Some(match name {
        CL_DEVICE_HALF_FP_CONFIG => ulong(ieee),
        // OpenCL lets a kernel ask for these two in conversions alone.
        CL_DEVICE_DOUBLE_FP_CONFIG => ulong(ieee | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF),
        CL_DEVICE_SINGLE_FP_CONFIG => ulong(ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        // Work-items are the lanes, so a kernel gains nothing from vectors of its own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => uint(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => native(2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => native(4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => native(8),
        _ => return None,
    })
}

fn memory(name: cl_device_info) -> Option<Answer> {
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => uint(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => boolean(cfg!(target_endian = "little")),
        CL_DEVICE_HOST_UNIFIED_MEMORY => boolean(true),
        CL_DEVICE_GLOBAL_MEM_SIZE => ulong(host::memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(host::max_allocation() as u64),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => ulong(host::max_allocation().min(128 << 20) as u64),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(128),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            size(16 << 20)
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(ALIGNMENT as u32 * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(ALIGNMENT as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(host::cache_bytes()),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => uint(host::cache_line_bytes()),
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
        CL_DEVICE_LOCAL_MEM_TYPE => uint(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(MAX_LOCAL_BYTES),
        CL_DEVICE_SVM_CAPABILITIES => ulong(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ulong(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => ulong(atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        _ => return None,
    })
}

fn images(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => boolean(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => uint(128),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => uint(1),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(MAX_IMAGE_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(MAX_IMAGE_DEPTH),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(MAX_IMAGE_BUFFER_TEXELS),
        _ => return None,
    })
}

/// Sub-devices, pipes, device-side queues and built-in kernels.
fn absent(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_PIPE_SUPPORT => boolean(false),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => uint(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => ulong(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => null(),
        CL_DEVICE_PARTITION_TYPE | CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::default(),
        CL_DEVICE_BUILT_IN_KERNELS => text(""),
        _ => return None,
    })
}
