//! Reads, writes, copies and fills of buffers.

use opencl_sys::*;

use super::window::{Extent, Pitches, Place, Window};
use super::{Access, Memory};
use crate::event::Event;
use crate::ffi::*;
use crate::queue::{Command, Queue, enqueue};

/// A read or a write by the host, as its kind says, of a window on `memory`.
pub fn exchange(
    kind: cl_command_type,
    memory: &Memory,
    object: Window,
    host: Window,
) -> Result<Command> {
    match kind {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => {
            memory.allow(Access::Read).map(|()| object.transfer(kind, host))
        }
        _ => memory.allow(Access::Write).map(|()| host.transfer(kind, object)),
    }
}

/// An origin or a region.
pub fn triple(numbers: In<usize>) -> Result<[usize; 3]> {
    numbers.cast().read().ok_or(CL_INVALID_VALUE)
}

/// A pattern of the size of one of OpenCL's types, which divides each of `multiples`.
pub fn pattern(bytes: &In<u8>, size: usize, multiples: [usize; 2]) -> Result<&[u8]> {
    let divides = multiples.iter().all(|multiple| multiple.is_multiple_of(size));
    require(size.is_power_of_two() && size <= 128 && divides, CL_INVALID_VALUE)?;
    bytes.slice(size).ok_or(CL_INVALID_VALUE)
}

fn rectangle(place: Place, origin: In<usize>, extent: Extent, pitches: Pitches) -> Result<Window> {
    let row_pitch = if pitches[0] == 0 { extent[0] } else { pitches[0] };
    require(pitches[1].is_multiple_of(row_pitch), CL_INVALID_VALUE)?;
    place.window(triple(origin)?, extent, pitches)
}

pub extern "C" fn read_or_write<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let buffer = buffer.buffer_on(queue)?;
        let (object, host) =
            (Place::Object(buffer).line(offset, size)?, Place::Host(host).line(0, size)?);
        Ok(exchange(KIND, buffer, object, host)?.blocking(blocking))
    })
}

pub extern "C" fn read_or_write_rectangle<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Address,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (buffer, extent) = (buffer.buffer_on(queue)?, triple(region)?);
        let object = rectangle(Place::Object(buffer), origin, extent, [row_pitch, slice_pitch])?;
        let host =
            rectangle(Place::Host(host), host_origin, extent, [host_row_pitch, host_slice_pitch])?;
        Ok(exchange(KIND, buffer, object, host)?.blocking(blocking))
    })
}

pub extern "C" fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (source, target) = (source.buffer_on(queue)?, target.buffer_on(queue)?);
        let from = Place::Object(source).line(source_offset, size)?;
        from.copy(CL_COMMAND_COPY_BUFFER, Place::Object(target).line(target_offset, size)?)
    })
}

pub extern "C" fn copy_rectangle(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let (source, target) = (source.buffer_on(queue)?, target.buffer_on(queue)?);
        let (extent, source_pitches, target_pitches) = (
            triple(region)?,
            [source_row_pitch, source_slice_pitch],
            [target_row_pitch, target_slice_pitch],
        );
        let from = rectangle(Place::Object(source), source_origin, extent, source_pitches)?;
        let to = rectangle(Place::Object(target), target_origin, extent, target_pitches)?;
        let share_a_pitch = (0..2).any(|axis| from.pitches[axis] == to.pitches[axis]);
        require(share_a_pitch || !source.is(target), CL_INVALID_VALUE)?;
        from.copy(CL_COMMAND_COPY_BUFFER_RECT, to)
    })
}

pub extern "C" fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    bytes: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let window = Place::Object(buffer.buffer_on(queue)?).line(offset, size)?;
        Ok(window.fill(CL_COMMAND_FILL_BUFFER, pattern(&bytes, pattern_size, [offset, size])?))
    })
}
