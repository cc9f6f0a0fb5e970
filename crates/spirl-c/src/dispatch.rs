//! Launching.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use spirl::runtime::{Addressing, Argument, Dispatch, Filter, Grid, Image, ImageFormat, Sampler};

use crate::error::{Result, SPIRL_UNSUPPORTED, create, guard, spirl_error};
use crate::ffi::{self, required};
use crate::layout::{
    SPIRL_BUFFER, SPIRL_IMAGE, SPIRL_LOCAL, SPIRL_SAMPLED_IMAGE, SPIRL_SAMPLER, SPIRL_VALUE,
    spirl_image, spirl_interface, spirl_kind,
};
use crate::runtime::spirl_kernel;

/// The `bytes` of a buffer whose extent is not known, and that may overlap any other. It costs speed.
pub const SPIRL_UNKNOWN_SIZE: u64 = 0x7fff_ffff_ffff_ffff;

/// Compiled code with its range and arguments. It can run any number of times.
pub struct spirl_dispatch {
    dispatch: Dispatch,
    interface: spirl_interface,
}

/// A range of work-items. Where it is no multiple of the group size, the last groups are smaller.
#[repr(C)]
pub struct spirl_grid {
    /// `sizeof(spirl_grid)`.
    pub size: usize,
    /// From 1 to 3. The numbers past it are ignored.
    pub dimensions: u32,
    /// The number of work-items, which may be 0. With the offset, a shader's must fit in 32 bits.
    pub global_size: [u64; 3],
    /// Zeros take the size that the module requires, or else a divisor of the range.
    pub group_size: [u64; 3],
    /// The first global id.
    pub global_offset: [u64; 3],
}

/// What a launch gives for one parameter.
#[repr(C)]
pub struct spirl_argument {
    /// The parameter's kind.
    pub kind: spirl_kind,
    /// The bits of OpenCL C's `CLK_` constants, for a sampler or a sampled image.
    pub sampler: u32,
    /// A buffer, a value's bytes or a `spirl_image`. The last two are copied at once.
    pub data: *const c_void,
    /// The size of the buffer, the value, the image's texels or the local memory.
    pub bytes: u64,
}

impl spirl_argument {
    unsafe fn read(&self) -> Result<Argument<'_>> {
        let (start, length) = (self.data.cast::<u8>().cast_mut(), self.bytes as usize);
        // SAFETY: `data` points at what `kind` says.
        Ok(unsafe {
            match self.kind {
                SPIRL_BUFFER if self.bytes == SPIRL_UNKNOWN_SIZE => Argument::Pointer(start),
                SPIRL_BUFFER => Argument::Buffer(memory(start, length, "a buffer")?),
                SPIRL_LOCAL => Argument::Local(self.bytes),
                SPIRL_VALUE => Argument::Value(ffi::array(start, length, "a value")?),
                SPIRL_IMAGE => Argument::Image(self.image()?),
                SPIRL_SAMPLER => Argument::Sampler(self.sampler()?),
                SPIRL_SAMPLED_IMAGE => Argument::SampledImage(self.image()?, self.sampler()?),
                other => return Err(spirl_error::unknown("kind of argument", other)),
            }
        })
    }

    unsafe fn image(&self) -> Result<Image> {
        // SAFETY: `data` is null or a descriptor.
        let given = required(unsafe { self.data.cast::<spirl_image>().as_ref() }, "an image")?;
        if given.size as usize != size_of::<spirl_image>() {
            return Err(spirl_error::unknown("size of a spirl_image", given.size));
        }
        let format = ImageFormat::from_spirv(given.format & 0xff, given.format >> 8);
        let format = format.ok_or_else(|| {
            let problem = format_args!("the image format {:#x} is not supported", given.format);
            spirl_error::new(SPIRL_UNSUPPORTED, problem)
        })?;
        let texels = memory(given.texels.cast(), self.bytes as usize, "an image's texels")?;
        let mut image = Image::new(texels, format, given.extent);
        (image.layers, image.row_pitch, image.slice_pitch) =
            (given.layers, given.row_pitch, given.slice_pitch);
        Ok(image)
    }

    fn sampler(&self) -> Result<Sampler> {
        use Addressing::{Clamp, ClampToEdge, Mirror, Repeat};
        let bits = self.sampler;
        let modes = [Addressing::None, ClampToEdge, Clamp, Repeat, Mirror];
        let filter = match bits >> 4 {
            1 => Some(Filter::Nearest),
            2 => Some(Filter::Linear),
            _ => None,
        };
        let (filter, &addressing) = (filter.zip(modes.get(bits as usize >> 1 & 7)))
            .ok_or_else(|| spirl_error::unknown("sampler", bits))?;
        Ok(Sampler::new(filter, addressing, bits & 1 != 0))
    }
}

fn memory(start: *mut u8, length: usize, what: &str) -> Result<*mut [u8]> {
    let is_there = length == 0 || !start.is_null();
    required(is_there.then_some(ptr::slice_from_raw_parts_mut(start, length)), what)
}

impl spirl_grid {
    fn read(&self) -> Result<Grid<'_>> {
        let used = ..self.dimensions as usize;
        let size = (self.global_size.get(used))
            .ok_or_else(|| spirl_error::unknown("number of dimensions", self.dimensions))?;
        let (grid, group) =
            (Grid::items(size).with_offset(&self.global_offset[used]), &self.group_size[used]);
        Ok(if group.iter().all(|&length| length == 0) { grid } else { grid.with_group_size(group) })
    }
}

/// Checks a launch, with an argument for each parameter, and compiles for it if need be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_dispatch_create(
    kernel: Option<&spirl_kernel>,
    grid: *const spirl_grid,
    arguments: *const spirl_argument,
    count: usize,
    out: Option<&mut MaybeUninit<Option<Box<spirl_dispatch>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let (grid, arguments) = unsafe {
            let arguments = ffi::array(arguments, count, "arguments")?.iter().map(|it| it.read());
            (ffi::growable(grid, "spirl_grid")?, arguments.collect::<Result<Vec<_>>>()?)
        };
        let dispatch = required(kernel, "kernel")?.kernel.prepare(grid.read()?, &arguments)?;
        Ok(spirl_dispatch { interface: dispatch.interface().into(), dispatch })
    })
}

/// Runs every group on the runtime's threads, and returns when all are done. Unless the runtime is
/// checked, this runs the module as native code that can touch any memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_dispatch_run(
    dispatch: Option<&spirl_dispatch>,
) -> Option<Box<spirl_error>> {
    // SAFETY: the caller vouches for the kernel and its memory.
    guard(|| Ok(unsafe { required(dispatch, "dispatch")?.dispatch.run() }?))
}

/// Runs the groups from `first` to before `end` on this thread. `scratch` is this thread's own, of
/// `spirl_dispatch_scratch_bytes` and aligned to `SPIRL_ALIGNMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_dispatch_run_groups(
    dispatch: Option<&spirl_dispatch>,
    first: u64,
    end: u64,
    scratch: *mut c_void,
    scratch_bytes: usize,
) -> Option<Box<spirl_error>> {
    guard(|| {
        let dispatch = &required(dispatch, "dispatch")?.dispatch;
        let scratch = match memory(scratch.cast(), scratch_bytes, "scratch")? {
            empty if empty.is_empty() => &mut [],
            // SAFETY: the memory is this thread's own, and only the kernel reads it.
            given => unsafe { slice::from_raw_parts_mut(given.cast(), given.len()) },
        };
        // SAFETY: the caller vouches for the kernel and its memory.
        Ok(unsafe { dispatch.run_groups(first..end, scratch) }?)
    })
}

/// How many groups there are. A kernel that cannot tell may have other groups than you asked for.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_dispatch_groups(dispatch: Option<&spirl_dispatch>) -> u64 {
    dispatch.map_or(0, |it| it.dispatch.groups())
}

/// The scratch memory that each thread needs, local arguments included.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_dispatch_scratch_bytes(dispatch: Option<&spirl_dispatch>) -> usize {
    dispatch.map_or(0, |it| it.dispatch.scratch_bytes())
}

/// The sub-group size and the needs of the code that it runs.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_dispatch_interface(
    dispatch: Option<&spirl_dispatch>,
) -> Option<&spirl_interface> {
    Some(&dispatch?.interface)
}

/// Frees a dispatch.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_dispatch_free(dispatch: Option<Box<spirl_dispatch>>) {
    drop(dispatch);
}
