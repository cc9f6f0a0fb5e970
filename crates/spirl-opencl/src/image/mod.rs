//! Making images, and asking about them.

mod format;
mod shape;
pub mod transfer;

use opencl_sys::*;

use crate::context::Context;
use crate::device::host;
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::memory::window::Place;
use crate::memory::{self, Memory};
use format::Format;
pub use shape::Shape;

const NO_DESCRIPTION: cl_image_desc = cl_image_desc {
    image_type: 0,
    image_width: 0,
    image_height: 0,
    image_depth: 0,
    image_array_size: 0,
    image_row_pitch: 0,
    image_slice_pitch: 0,
    num_mip_levels: 0,
    num_samples: 0,
    buffer: std::ptr::null_mut(),
};

fn new(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: Address,
) -> Result<Memory> {
    let context = context.get()?.share();
    memory::check_creation(properties, flags, host)?;
    let format = format.read().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let description = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    // SAFETY: the application put it there as a memory object, or null.
    let parent = unsafe { Handle::<Memory>::from_raw(description.buffer) };
    let has_memory = !host.is_null() || !parent.is_null();
    let given = Shape::new(format, &description, has_memory)?;
    let is_lent = flags & CL_MEM_USE_HOST_PTR != 0 || !parent.is_null();
    let mut shape = if is_lent { given } else { given.packed() };
    require(shape.bytes() <= host::max_allocation(), CL_INVALID_IMAGE_SIZE)?;

    let mut image = if shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER || !parent.is_null() {
        let parent = parent.get().ok().filter(|parent| parent.context.is(&context));
        let parent = parent.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        shape = shape.over(parent, description.image_row_pitch)?;
        Memory::within(parent, flags, 0, shape.bytes())?
    } else {
        Memory::new(context, flags, shape.bytes(), host)?
    };
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let extent = shape.in_bytes(shape.size);
        let source = Place::Host(host).window([0; 3], extent, given.pitches)?;
        Place::Host(image.address).packed(0, extent)?.copy_from(&source);
    }
    (image.image, image.has_properties) = (Some(shape), !properties.is_null());
    Ok(image)
}

pub extern "C" fn with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(code, || new(context, properties, flags, format, description.read(), host))
}

pub extern "C" fn with_description(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    with_properties(context, In::NULL, flags, format, description, host, code)
}

/// OpenCL 1.1 has no descriptions, and calls a fault in one a wrong size.
fn as_size(code: cl_int) -> cl_int {
    if code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { code }
}

pub extern "C" fn flat(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    let image_type = CL_MEM_OBJECT_IMAGE2D;
    let description =
        cl_image_desc { image_type, image_width, image_height, image_row_pitch, ..NO_DESCRIPTION };
    create(code, || new(context, In::NULL, flags, format, Some(description), host).map_err(as_size))
}

pub extern "C" fn solid(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    host: Address,
    code: Out<cl_int>,
) -> Handle<Memory> {
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE3D,
        image_width,
        image_height,
        image_depth,
        image_row_pitch,
        image_slice_pitch,
        ..NO_DESCRIPTION
    };
    create(code, || new(context, In::NULL, flags, format, Some(description), host).map_err(as_size))
}

pub extern "C" fn formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    list: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        context.get()?;
        memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
        require(is_image && (room != 0 || list.is_null()), CL_INVALID_VALUE)?;
        let all: Vec<_> =
            Format::all().filter(|format| format.suits(kind)).map(Format::raw).collect();
        list.write_all(&all[..all.len().min(room as usize)]);
        count.write(all.len() as u32);
        Ok(())
    })
}

pub extern "C" fn info(
    image: Handle<Memory>,
    name: cl_image_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let image = image.get()?;
        let shape = image.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let length = |axis: usize, exists: bool| size(if exists { shape.size[axis] } else { 0 });
        Ok(match name {
            CL_IMAGE_FORMAT => list(&[shape.format.raw()]),
            CL_IMAGE_ELEMENT_SIZE => size(shape.format.texel_bytes()),
            CL_IMAGE_ROW_PITCH => size(shape.pitches[0]),
            CL_IMAGE_SLICE_PITCH => size(shape.meant(shape.pitches)[1]),
            CL_IMAGE_WIDTH => length(0, true),
            CL_IMAGE_HEIGHT => length(1, shape.dimensions() >= 2),
            CL_IMAGE_DEPTH => length(2, shape.dimensions() == 3),
            CL_IMAGE_ARRAY_SIZE => length(2, shape.is_layered()),
            CL_IMAGE_BUFFER => {
                image.parent().filter(|it| it.image.is_none()).map_or_else(null, handle)
            }
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => uint(0),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
