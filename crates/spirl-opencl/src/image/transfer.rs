//! Reads, writes, copies, fills and maps of images.

use opencl_sys::*;

use super::Shape;
use crate::event::Event;
use crate::ffi::*;
use crate::memory::transfer::{exchange, triple};
use crate::memory::window::{Place, Window};
use crate::memory::{self, Memory};
use crate::queue::{Command, Queue, enqueue};

/// The shape of an image on this queue, and a window on a region of it.
fn open(
    image: Handle<Memory>,
    queue: &Queue,
    origin: In<usize>,
    region: In<usize>,
) -> Result<(Shape, Window)> {
    let shape = image.get()?.image.ok_or(CL_INVALID_MEM_OBJECT)?;
    let place = Place::Object(image.on(queue)?);
    let (origin, region) = (shape.upright(triple(origin)?), shape.upright(triple(region)?));
    let is_inside = |axis: usize| origin[axis].saturating_add(region[axis]) <= shape.size[axis];
    require((0..3).all(is_inside), CL_INVALID_VALUE)?;
    Ok((shape, place.window(shape.in_bytes(origin), shape.in_bytes(region), shape.pitches)?))
}

pub extern "C" fn read_or_write<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (shape, object) = open(image, queue, origin, region)?;
        let host = Place::Host(host).window(
            [0; 3],
            object.extent,
            shape.meant([row_pitch, slice_pitch]),
        )?;
        Ok(exchange(KIND, image.get()?, object, host)?.blocking(blocking))
    })
}

pub extern "C" fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (source, from) = open(source, queue, source_origin, region)?;
        let (target, to) = open(target, queue, target_origin, region)?;
        require(source.format == target.format, CL_IMAGE_FORMAT_MISMATCH)?;
        from.copy(CL_COMMAND_COPY_IMAGE, to)
    })
}

pub extern "C" fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (_, from) = open(image, queue, origin, region)?;
        let to = Place::Object(buffer.buffer_on(queue)?).packed(offset, from.extent)?;
        from.copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, to)
    })
}

pub extern "C" fn copy_from_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (_, to) = open(image, queue, origin, region)?;
        let from = Place::Object(buffer.buffer_on(queue)?).packed(offset, to.extent)?;
        from.copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, to)
    })
}

pub extern "C" fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<u8>,
    origin: In<usize>,
    region: In<usize>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (Shape { format, .. }, window) = open(image, queue, origin, region)?;
        let texel = format.encode(colour).ok_or(CL_INVALID_VALUE)?;
        Ok(window.fill(CL_COMMAND_FILL_IMAGE, &texel))
    })
}

pub extern "C" fn map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    code: Out<cl_int>,
) -> Address {
    produce(code, || {
        let command = Command::empty(CL_COMMAND_MAP_IMAGE).blocking(blocking);
        memory::map::map(queue, image, (command, flags), (count, after, event), |queue| {
            let (shape, window) = open(image, queue, origin, region)?;
            let [row, slice] = shape.meant(shape.pitches);
            require(
                !row_pitch.is_null() && (slice == 0 || !slice_pitch.is_null()),
                CL_INVALID_VALUE,
            )?;
            row_pitch.write(row);
            slice_pitch.write(slice);
            Ok(window)
        })
    })
}
