//! An image's descriptor, loaded, and the addresses of its texels.

use std::mem::offset_of;

use spirv::Dim;

use crate::abi::{Format, Image};
use crate::library::call::{Call, Refusal, require};
use crate::library::{Expr, integer};
use crate::llvm::Type;

/// A direction in an image: one of its dimensions, or its layers.
#[derive(Clone, Copy)]
pub struct ImageAxis<'a> {
    pub length: Expr<'a>,
    /// The bytes of one step.
    pub pitch: Expr<'a>,
}

impl<'a> ImageAxis<'a> {
    pub fn contains(self, index: Expr<'a>) -> Expr<'a> {
        index.unsigned().lt(self.length)
    }

    pub fn clamp(self, index: Expr<'a>) -> Expr<'a> {
        integer::clamp([index.with_sign(true), index.constant(0), self.length - 1])
    }
}

#[derive(Clone)]
pub struct ImageFields<'a> {
    texels: Expr<'a>,
    /// SPIR-V's numbers for the two halves of the format.
    pub order: Expr<'a>,
    pub channel: Expr<'a>,
    pub texel_bytes: Expr<'a>,
    /// The dimensions, and then the layers if there are any.
    pub axes: Vec<ImageAxis<'a>>,
    pub dimensions: usize,
    /// Each layer is a face.
    pub is_cube: bool,
    /// The number of its last mip level.
    pub last_level: Expr<'a>,
    pub samples: Expr<'a>,
    /// The bytes from one sample of a texel to the next.
    sample_pitch: Expr<'a>,
}

/// Looks up a number below 8 in a table with keys below 21, which fits in one constant.
pub fn look_up<'a>(key: Expr<'a>, table: impl IntoIterator<Item = (u32, u32)>) -> Expr<'a> {
    let packed: i64 = table.into_iter().map(|(key, value)| i64::from(value) << (3 * key)).sum();
    ((packed >> (key.to_int(64) * 3)) & 7).to_int(32)
}

impl<'a> ImageFields<'a> {
    pub fn new(call: Call<'a>, handle: Expr<'a>) -> Result<Self, Refusal> {
        let (body, shape) = (call.body, call.builtin.image.ok_or(Refusal::Types)?);
        let dimensions = match shape.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim2D | Dim::DimRect | Dim::DimCube | Dim::DimSubpassData => 2,
            Dim::Dim3D => 3,
            other => return Err(Refusal::Feature(format!("an image of {other:?}"))),
        };
        require(handle.ty().is_pointer())?;
        let context = body.context();
        let field = |ty: Type<'a>, offset: usize| {
            handle.step(context.int(8), body.i32(offset as i32)).load(ty)
        };
        let (int, long) = (context.int(32), context.int(64));

        let format = field(int, offset_of!(Image, format));
        let (order, channel) = (format & 0xFF, (format >> 8) & 0xFF);
        let last_level = (format >> i64::from(Image::LEVELS_SHIFT)) & 0xFF;
        let samples_shift = if shape.multisampled {
            format >> i64::from(Image::SAMPLES_SHIFT)
        } else {
            body.i32(0)
        };
        let counts = Format::ORDERS.map(|(order, _)| (order as u32, Format::channel_count(order)));
        let sizes = Format::CHANNELS.map(|(channel, bytes)| (channel as u32, bytes));
        let packed = Format::PACKED.map(|(channel, it)| (channel as u32, Format::packed_bytes(it)));
        // Each type of channel is in one of the two tables, and is 0 in the other.
        let texel_bytes =
            look_up(order, counts) * look_up(channel, sizes) + look_up(channel, packed);

        let slice_pitch = field(long, offset_of!(Image, slice_pitch));
        let pitches =
            [texel_bytes.to(long), field(long, offset_of!(Image, row_pitch)), slice_pitch];
        let axis = |index: usize| ImageAxis {
            length: field(int, offset_of!(Image, extent) + 4 * index),
            pitch: pitches[index],
        };
        let mut axes: Vec<_> = (0..dimensions).map(axis).collect();
        let is_cube = shape.dim == Dim::DimCube;
        if shape.arrayed || is_cube {
            axes.push(ImageAxis {
                length: field(int, offset_of!(Image, layers)) >> samples_shift,
                pitch: slice_pitch << samples_shift.to(long),
            });
        }
        let texels = field(context.pointer(0), offset_of!(Image, texels));
        let (samples, sample_pitch) = (1 << samples_shift, slice_pitch);
        Ok(Self {
            texels,
            order,
            channel,
            texel_bytes,
            axes,
            dimensions,
            is_cube,
            last_level,
            samples,
            sample_pitch,
        })
    }

    /// The nearest mip level that there is, as an image of its own.
    pub fn level(&self, level: Expr<'a>) -> Self {
        let body = self.texels.body;
        let level =
            integer::clamp([level.to_int(32).with_sign(true), body.i32(0), self.last_level]);
        let lengths = |level: Expr<'a>| {
            let halved = |(index, axis): (usize, &ImageAxis<'a>)| {
                if index < self.dimensions { (axis.length >> level).max(1) } else { axis.length }
            };
            self.axes.iter().enumerate().map(halved).collect::<Vec<_>>()
        };
        // The start, and the length and the pitch of each axis. Only an image of one level can have gaps.
        let fields = body.branch(self.last_level.eq(0), |is_only| {
            if is_only {
                let axes = self.axes.iter().flat_map(|axis| [axis.length, axis.pitch]);
                return [self.sample_pitch.constant(0)].into_iter().chain(axes).collect();
            }
            let texel = self.texel_bytes.to_int(64);
            let bytes = |earlier: i32| {
                let all = lengths(body.i32(earlier))
                    .into_iter()
                    .fold(texel, |all, it| all * it.to_int(64));
                all.unless(level.le(i64::from(earlier)) | self.last_level.le(i64::from(earlier)), 0)
            };
            let start =
                (1..Image::MAX_LEVELS as i32 - 1).fold(bytes(0), |start, it| start + bytes(it));
            let (mut fields, mut pitch) = (vec![start], texel);
            for length in lengths(level) {
                fields.extend([length, pitch]);
                pitch = pitch * length.to_int(64);
            }
            fields
        });
        let axes =
            fields[1..].chunks(2).map(|it| ImageAxis { length: it[0], pitch: it[1] }).collect();
        Self { texels: self.texels.step(body.context().int(8), fields[0]), axes, ..self.clone() }
    }

    /// The nearest sample that there is of each texel, as an image of its own.
    pub fn sample(&self, sample: Expr<'a>) -> Self {
        let sample = sample.to_int(32).unsigned().min(self.samples - 1);
        let byte = self.texels.body.context().int(8);
        Self {
            texels: self.texels.step(byte, sample.to_int(64) * self.sample_pitch),
            ..self.clone()
        }
    }

    /// A point's coordinate on each axis, as `i32`s or as floats.
    pub fn coordinates(&self, point: Expr<'a>) -> Result<Vec<Expr<'a>>, Refusal> {
        require(point.ty().bits().is_some() && point.members().len() >= self.axes.len())?;
        let point = if point.is_float() { point.to_float(32) } else { point.to_int(32) };
        Ok((0..self.axes.len()).map(|axis| point.at(axis)).collect())
    }

    pub fn contains(&self, position: &[Expr<'a>]) -> Expr<'a> {
        let within = self.axes.iter().zip(position).map(|(axis, &index)| axis.contains(index));
        within.fold(self.texels.body.bool(true), |all, one| all & one)
    }

    /// The address of a texel that the image contains.
    pub fn address(&self, position: &[Expr<'a>]) -> Expr<'a> {
        let byte = self.texels.body.context().int(8);
        let steps = self.axes.iter().zip(position).rev();
        steps.fold(self.texels, |row, (axis, index)| row.step(byte, index.to_int(64) * axis.pitch))
    }
}
