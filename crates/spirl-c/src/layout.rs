//! What lowered code reads: the argument block, the launch record and the image descriptor.

use std::ffi::{c_char, c_void};

use spirl::{Interface, Parameter, ParameterKind};

use crate::error::{Result, SPIRL_UNSUPPORTED, spirl_error};
use crate::ffi::Strings;

/// The version of the argument block, `spirl_launch` and `spirl_image`. Keep it with code that you store.
pub const SPIRL_ABI_VERSION: u32 = 1;
const _: () = assert!(SPIRL_ABI_VERSION == spirl::ABI_VERSION);

/// The alignment of the argument block and of scratch memory.
pub const SPIRL_ALIGNMENT: u32 = 128;

/// What a parameter is. Each comment gives its form in the argument block.
pub type spirl_kind = u32;
/// An address, and then a size in bytes: 8 bytes each.
pub const SPIRL_BUFFER: spirl_kind = 1;
/// An aligned offset into scratch memory, past the code's own part, and then a size: 8 bytes each.
pub const SPIRL_LOCAL: spirl_kind = 2;
/// The bytes of a scalar, a vector, a struct or a block of push constants.
pub const SPIRL_VALUE: spirl_kind = 3;
/// The address of a `spirl_image`.
pub const SPIRL_IMAGE: spirl_kind = 4;
/// The bits of OpenCL C's `CLK_` constants for a sampler, in 8 bytes.
pub const SPIRL_SAMPLER: spirl_kind = 5;
/// An image and then a sampler.
pub const SPIRL_SAMPLED_IMAGE: spirl_kind = 6;

/// Something that a launch must be given: a kernel's argument, or a resource that a shader uses.
#[repr(C)]
pub struct spirl_parameter {
    /// Its name in the module, or else its id.
    pub name: *const c_char,
    /// What it is.
    pub kind: spirl_kind,
    /// Whether it is in one of a shader's descriptor sets.
    pub is_bound: bool,
    /// If so, which.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// Where it starts in the argument block.
    pub offset: u64,
    /// How many bytes of the block it takes.
    pub bytes: u64,
}

/// What a compiled kernel needs.
#[repr(C)]
pub struct spirl_interface {
    /// How many work-items run at once, as SIMD lanes.
    pub width: u32,
    /// The size of a whole sub-group, which is the same at every launch.
    pub sub_group_size: u32,
    /// The group size to launch with, or zeros for any. It differs from the size that you asked for
    /// only if the kernel cannot tell.
    pub group_size: [u64; 3],
    /// The kernel's own local variables, which are part of its scratch memory.
    pub local_bytes: u64,
    /// The private memory of one work-item.
    pub private_bytes: u64,
}

/// An image with one mip level.
#[repr(C)]
pub struct spirl_image {
    /// `sizeof(spirl_image)`.
    pub size: u32,
    /// SPIR-V's number for the channel order, plus 256 times its number for the channel type.
    pub format: u32,
    /// The first texel. It and the pitches are multiples of 4, or of a smaller texel's size.
    pub texels: *mut c_void,
    /// Width, height and depth; those that the image lacks are 1.
    pub extent: [u32; 3],
    /// At least 1. Each face of a cube is a layer.
    pub layers: u32,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
    /// The bytes from one slice or layer to the next.
    pub slice_pitch: u64,
}

/// The part of a launch record that `spirl_program_environment` gives. It may be all NULL for a kernel
/// that has no program-scope variables and no `printf`.
#[repr(C)]
pub struct spirl_environment {
    /// The block of program-scope variables.
    pub variables: *mut c_void,
    /// The function that formats a `printf`.
    pub print: *const c_void,
    /// Where that sends the text.
    pub sink: *mut c_void,
}

/// The launch record. Past `dimensions`, offsets are 0, and sizes and counts are 1.
#[repr(C)]
pub struct spirl_launch {
    /// `sizeof(spirl_launch)`.
    pub size: u32,
    /// From 1 to 3.
    pub dimensions: u32,
    /// The first global id.
    pub global_offset: [u64; 3],
    /// The number of work-items.
    pub global_size: [u64; 3],
    /// The size of a whole group, which has at most 65,536 work-items.
    pub group_size: [u64; 3],
    /// `global_size` over `group_size`, rounded up.
    pub group_count: [u64; 3],
    /// The program's variables and `printf`.
    pub environment: spirl_environment,
    /// NULL.
    pub reserved: *mut c_void,
}

/// Runs the groups from `first_group` to before `end_group`, which must be larger, counted with x
/// fastest. It returns 0, or 1 if a work-item has overflowed its stack. Each thread needs its own scratch,
/// and must round to nearest and keep denormals.
pub type spirl_group_function = Option<
    unsafe extern "C" fn(
        arguments: *const c_void,
        launch: *const spirl_launch,
        scratch: *mut c_void,
        first_group: u64,
        end_group: u64,
    ) -> u32,
>;

/// The `SPIRL_ABI_VERSION` of the code that this library makes.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_abi_version() -> u32 {
    SPIRL_ABI_VERSION
}

impl From<&Interface> for spirl_interface {
    fn from(interface: &Interface) -> Self {
        let &Interface { width, sub_group_size, group_size, local_bytes, private_bytes, .. } =
            interface;
        let group_size = group_size.unwrap_or_default();
        Self { width, sub_group_size, group_size, local_bytes, private_bytes }
    }
}

/// A list of parameters, with their names.
#[derive(Default)]
pub(crate) struct Parameters {
    pub list: Vec<spirl_parameter>,
    _names: Strings,
}

impl Parameters {
    pub(crate) fn new(parameters: &[Parameter]) -> Result<Self> {
        let mut names = Strings::default();
        let describe = |parameter: &Parameter| {
            let (kind, bytes) = match parameter.kind {
                ParameterKind::Buffer => (SPIRL_BUFFER, 16),
                ParameterKind::Local => (SPIRL_LOCAL, 16),
                ParameterKind::Value => (SPIRL_VALUE, parameter.bytes),
                ParameterKind::Image(_) => (SPIRL_IMAGE, 8),
                ParameterKind::Sampler => (SPIRL_SAMPLER, 8),
                ParameterKind::SampledImage(_) => (SPIRL_SAMPLED_IMAGE, 16),
                _ => {
                    let problem = format_args!("the C API cannot pass {parameter}");
                    return Err(spirl_error::new(SPIRL_UNSUPPORTED, problem));
                }
            };
            let (set, binding) = parameter.binding.map_or((0, 0), |it| (it.set, it.binding));
            let (name, is_bound) = (names.keep(&parameter.name), parameter.binding.is_some());
            Ok(spirl_parameter {
                name,
                kind,
                is_bound,
                set,
                binding,
                offset: parameter.offset,
                bytes,
            })
        };
        Ok(Self { list: parameters.iter().map(describe).collect::<Result<_>>()?, _names: names })
    }
}
