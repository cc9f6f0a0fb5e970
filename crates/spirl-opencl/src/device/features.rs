//! What the device offers. The queries and the compiler's macros both come from these lists.

pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// The optional features of OpenCL C 3.0.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The minor versions of SPIR-V 1.
pub const SPIRV_VERSIONS: std::ops::RangeInclusive<u32> = 0..=6;

/// The alignment of every allocation, which is that of `long16`.
pub const ALIGNMENT: usize = 128;
pub const MAX_GROUP_ITEMS: usize = 4096;
pub const MAX_LOCAL_BYTES: u64 = 1 << 20;
/// The largest width and height of a 1D or 2D image.
pub const MAX_IMAGE_SIDE: usize = 1 << 16;
/// The largest side of a 3D image, and the most layers of an array.
pub const MAX_IMAGE_DEPTH: usize = 1 << 13;
pub const MAX_IMAGE_BUFFER_TEXELS: usize = 1 << 27;
