//! Images and samplers in OpenCL C.

use spirv::{Dim, ImageOperands, Op};

use super::{Argument, Call, Operand, Role};
use crate::abi::Sampler;
use crate::builtin::{CType, Effects, Row, Sign, first_enumerant};
use crate::llvm::{Opcode, Value};
use crate::model::Image;
use crate::translate::Output;
use crate::translate::declaration::opaque::Opaque;
use crate::{Error, Result};

/// The image operands that are arguments of an OpenCL C function, or that change no result.
const SPELLED: ImageOperands = ImageOperands::LOD
    .union(ImageOperands::GRAD)
    .union(ImageOperands::SAMPLE)
    .union(ImageOperands::SIGN_EXTEND)
    .union(ImageOperands::ZERO_EXTEND)
    .union(ImageOperands::NONTEMPORAL);

impl<'c> Call<'c> {
    /// The mask of image operands, and the operands after it.
    fn image_operands(&self) -> (ImageOperands, &[Operand<'c>]) {
        let at = if self.op() == Op::ImageWrite { 3 } else { 2 };
        let mask = self.operands.get(at).and_then(Operand::constant).unwrap_or_default();
        (ImageOperands::from_bits_retain(mask), self.operands.get(at + 1..).unwrap_or_default())
    }

    /// Whether the operands of Vulkan's memory model say what `Coherent` or `Volatile` would.
    pub(super) fn shares_texels(&self) -> bool {
        let sharing = ImageOperands::MAKE_TEXEL_AVAILABLE
            | ImageOperands::MAKE_TEXEL_VISIBLE
            | ImageOperands::VOLATILE_TEXEL;
        self.image_operands().0.intersects(sharing)
    }

    pub(super) fn has_unsigned_texels(&self) -> bool {
        matches!(self.op(), Op::ImageRead | Op::ImageSampleExplicitLod | Op::ImageWrite)
            && self.image_operands().0.contains(ImageOperands::ZERO_EXTEND)
    }
}

impl<'c> Output<'c> {
    /// The sampler with the bits that OpenCL C's `CLK_` constants would give it.
    pub(super) fn constant_sampler(&self, call: &Call<'c>) -> Value<'c> {
        let [addressing, normalized, filter] =
            [0, 1, 2].map(|at| call.operands[at].constant().unwrap_or_default());
        let bits = Sampler::from_spirv(addressing, normalized, filter).map_or(0, Sampler::bits);
        let arguments = [self.context.i32(bits as i32)];
        self.call_plain("__translate_sampler_initializer", &arguments, call.result, Effects::Memory)
    }

    /// The image and the sampler in a pair, if OpenCL C has such an image.
    pub(super) fn unpair(&self, pair: Value<'c>, image: Image) -> Option<[Argument<'c>; 2]> {
        let part = |at, part: Opaque| {
            part.opencl_name().map(|name| (self.builder.member(pair, at), CType::Named(name)))
        };
        Some([part(0, Opaque::Image(image))?, part(1, Opaque::Sampler)?])
    }

    pub(super) fn image(&self, call: &Call<'c>, row: Row) -> Result<Value<'c>> {
        let (b, first) = (&self.builder, &call.operands[0]);
        let (image, arguments) = match first.role {
            Role::Opaque(Opaque::Image(image)) => (image, vec![first.argument()]),
            Role::Opaque(Opaque::SampledImage(image)) => {
                (image, self.unpair(first.value, image).into_iter().flatten().collect())
            }
            _ => return Err(Error::unsupported("an image instruction on what is no image")),
        };
        if image.opencl_name().is_none() {
            return Err(Error::unsupported(format_args!(
                "an image of {:?} in OpenCL C",
                image.dim
            )));
        }
        let query = || {
            let value = self.call_mangled(row.opencl, &arguments, self.context.int(32), row);
            let value = b.resize_unsigned(value, call.result);
            first_enumerant(call.op())
                .map_or(value, |first| b.sub(value, call.result.const_int(first)))
        };
        match call.op() {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                self.image_size(call, row, image, &arguments)
            }
            Op::ImageRead | Op::ImageSampleExplicitLod | Op::ImageWrite => {
                self.access_image(call, row, image, arguments)
            }
            _ => Ok(query()),
        }
    }

    fn access_image(
        &self,
        call: &Call<'c>,
        row: Row,
        image: Image,
        mut arguments: Vec<Argument<'c>>,
    ) -> Result<Value<'c>> {
        let (mask, extra) = call.image_operands();
        if let Some((name, _)) = mask.difference(SPELLED).iter_names().next() {
            return Err(Error::unsupported(format!("the image operand {name} in OpenCL C")));
        }
        arguments.push(call.operands[1].argument());
        // A device without mipmaps has no function that takes a level, so level 0 is left out.
        let level_zero = mask.contains(ImageOperands::LOD)
            && extra.first().is_some_and(|level| level.value.is_zero());
        arguments.extend(extra.iter().skip(level_zero.into()).map(Operand::argument));
        let sign = if call.has_unsigned_texels() { Sign::UNSIGNED } else { Sign::SIGNED };
        let written = call.operands.get(2).filter(|_| call.op() == Op::ImageWrite);
        let texel = written.map_or(&call.c_result, |texel| &texel.ty).clone().with_sign(sign);
        let code = match texel.component() {
            CType::Float { bits: 16 } => "h",
            CType::Int { signed: true, .. } => "i",
            CType::Int { signed: false, .. } => "ui",
            _ => "f",
        };
        let name = format!("{}{code}", row.opencl);
        arguments.extend(written.map(|written| (written.value, texel)));
        if written.is_some() {
            return Ok(self.call_mangled(&name, &arguments, call.result, row));
        }
        // A depth image has one channel and every other has four, whatever the result's type.
        let (b, scalar) = (&self.builder, call.result.scalar());
        let natural = if image.depth == 1 { scalar } else { scalar.vector(4) };
        let texel = self.call_mangled(&name, &arguments, natural, row);
        Ok(match (natural.lanes(), call.result.lanes()) {
            _ if natural == call.result => texel,
            (None, _) => b.insert(call.result.zero(), texel, 0),
            (_, None) => b.extract(texel, 0),
            (_, Some(length)) => {
                b.compose(call.result, (0..length.min(4)).map(|at| b.extract(texel, at)))
            }
        })
    }

    fn image_size(
        &self,
        call: &Call<'c>,
        row: Row,
        image: Image,
        arguments: &[Argument<'c>],
    ) -> Result<Value<'c>> {
        let (b, int) = (&self.builder, self.context.int(32));
        let all = |lanes, count| {
            let sizes = self.call_mangled(row.opencl, arguments, int.vector(lanes), row);
            (0..count).map(|at| b.extract(sizes, at)).collect()
        };
        let mut sizes: Vec<_> = match image.dim {
            Dim::Dim2D => all(2, 2),
            Dim::Dim3D => all(4, 3),
            _ => vec![self.call_mangled("get_image_width", arguments, int, row)],
        };
        if let Some(level) = call.operands.get(1).filter(|level| !level.value.is_zero()) {
            let level = b.resize_unsigned(level.value, int);
            for size in &mut sizes {
                let halved = b.total_shift(Opcode::LShr, *size, level);
                *size = b.apply("llvm.umax", &[halved, int.const_int(1)]);
            }
        }
        if image.arrayed {
            sizes.push(self.call_mangled("get_image_array_size", arguments, self.size_type(), row));
        }
        if sizes.len() != call.result.lanes().unwrap_or(1) as usize {
            return Err(Error::unsupported("a size with other components than the image has"));
        }
        let sizes: Vec<_> =
            sizes.into_iter().map(|size| b.resize_unsigned(size, call.result.scalar())).collect();
        Ok(if let [size] = sizes[..] { size } else { b.compose(call.result, sizes) })
    }
}
