//! The geometry of an image.

use opencl_sys::*;
use spirl::runtime;

use super::format::Format;
use crate::device::features::{MAX_IMAGE_BUFFER_TEXELS, MAX_IMAGE_DEPTH, MAX_IMAGE_SIDE};
use crate::ffi::{Result, require};
use crate::memory::Memory;
use crate::memory::window::{Pitches, settle_pitches};

#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: cl_mem_object_type,
    pub format: Format,
    /// Texels, rows, and slices or layers. What the kind lacks is 1.
    pub size: [usize; 3],
    pub pitches: Pitches,
}

impl Shape {
    /// The image as it lies in the application's memory, or in another object's.
    pub fn new(format: Format, given: &cl_image_desc, has_memory: bool) -> Result<Self> {
        let (width, height, layers) =
            (given.image_width, given.image_height, given.image_array_size);
        let flat = [MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, MAX_IMAGE_DEPTH];
        let (size, limits) = match given.image_type {
            CL_MEM_OBJECT_IMAGE1D => ([width, 1, 1], flat),
            CL_MEM_OBJECT_IMAGE1D_BUFFER => ([width, 1, 1], [MAX_IMAGE_BUFFER_TEXELS; 3]),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => ([width, 1, layers], flat),
            CL_MEM_OBJECT_IMAGE2D => ([width, height, 1], flat),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => ([width, height, layers], flat),
            CL_MEM_OBJECT_IMAGE3D => ([width, height, given.image_depth], [MAX_IMAGE_DEPTH; 3]),
            _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
        };
        let is_plain = given.num_mip_levels == 0 && given.num_samples == 0;
        require(is_plain && !size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR)?;
        require((0..3).all(|axis| size[axis] <= limits[axis]), CL_INVALID_IMAGE_SIZE)?;
        require(format.suits(given.image_type), CL_IMAGE_FORMAT_NOT_SUPPORTED)?;

        let shape = Self { kind: given.image_type, format, size, pitches: [0; 2] };
        let asked = shape.meant([given.image_row_pitch, given.image_slice_pitch]);
        let is_whole = |&[row, slice]: &Pitches| {
            row.is_multiple_of(format.texel_bytes()) && slice.is_multiple_of(row)
        };
        let pitches = settle_pitches(shape.in_bytes(size), asked).filter(is_whole);
        let pitches = pitches.filter(|_| has_memory || asked == [0; 2]);
        Ok(Self { pitches: pitches.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?, ..shape })
    }

    /// The image on the bytes of a buffer, or of a 2D image that it sees with another order of channels.
    pub fn over(self, parent: &Memory, row_pitch: usize) -> Result<Self> {
        let is_flat = self.kind == CL_MEM_OBJECT_IMAGE2D;
        let Some(other) = parent.image else {
            require(
                is_flat || self.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER,
                CL_INVALID_IMAGE_DESCRIPTOR,
            )?;
            let shape = if is_flat { self } else { self.packed() };
            require(shape.bytes() <= parent.size, CL_INVALID_IMAGE_SIZE)?;
            return Ok(shape);
        };
        let is_alike = is_flat && (self.kind, self.size) == (other.kind, other.size);
        require(
            is_alike && [0, other.pitches[0]].contains(&row_pitch),
            CL_INVALID_IMAGE_DESCRIPTOR,
        )?;
        require(self.format.can_view(other.format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        Ok(Self { pitches: other.pitches, ..self })
    }

    /// The same image with no gaps.
    pub fn packed(self) -> Self {
        let [row, rows, _] = self.in_bytes(self.size);
        Self { pitches: [row, row * rows], ..self }
    }

    pub fn bytes(&self) -> usize {
        self.pitches[1].saturating_mul(self.size[2])
    }

    pub fn is_layered(&self) -> bool {
        matches!(self.kind, CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY)
    }

    pub fn dimensions(&self) -> u32 {
        match self.kind {
            CL_MEM_OBJECT_IMAGE3D => 3,
            CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY => 2,
            _ => 1,
        }
    }

    /// Pitches as the API passes them, where an image with no slices has no slice pitch.
    pub fn meant(&self, [row, slice]: Pitches) -> Pitches {
        [row, if self.is_layered() || self.dimensions() == 3 { slice } else { 0 }]
    }

    /// Puts the layer of a 1D array third, where the API has it second.
    pub fn upright(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] }
    }

    /// Turns the texels of a place inside the image into bytes.
    pub fn in_bytes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        [x * self.format.texel_bytes(), y, z]
    }

    pub fn describe(&self, texels: *mut [u8]) -> runtime::Image {
        let [width, height, slices] = self.size.map(|length| length as u32);
        let (depth, layers) = if self.is_layered() { (1, slices) } else { (slices, 1) };
        let mut image = runtime::Image::new(texels, self.format.runtime, [width, height, depth]);
        image.layers = layers;
        [image.row_pitch, image.slice_pitch] = self.pitches.map(|pitch| pitch as u64);
        image
    }
}
