//! What the device offers.

pub use spirl::source::{EXTENSIONS, FEATURES};

/// The minor versions of SPIR-V 1.
pub const SPIRV_VERSIONS: std::ops::RangeInclusive<u32> = 0..=6;

/// The alignment of every allocation, which is that of `long16`.
pub const ALIGNMENT: usize = 128;
pub const MAX_GROUP_ITEMS: usize = 4096;
/// The sizes that a kernel may require of its sub-groups. Each runs on every CPU.
pub const SUB_GROUP_SIZES: &[usize] = &[4, 8, 16, 32, 64];
/// The least that OpenCL allows, since SPIR-V gives a function only 255 parameters. Nothing refuses more bytes.
pub const MAX_PARAMETER_BYTES: usize = 1024;
pub const MAX_LOCAL_BYTES: u64 = 1 << 20;
/// The largest width and height of a 1D or 2D image.
pub const MAX_IMAGE_SIDE: usize = 1 << 16;
/// The largest side of a 3D image, and the most layers of an array.
pub const MAX_IMAGE_DEPTH: usize = 1 << 13;
pub const MAX_IMAGE_BUFFER_TEXELS: usize = 1 << 27;
