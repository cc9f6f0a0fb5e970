//! Reading, writing and measuring images.

use spirv::{Dim, ImageOperands, Op};

use super::{Call, Decoded, Operand, require};
use crate::Result;
use crate::builtin::names::rows;
use crate::builtin::{Handle, ImageShape, Operation, first_enumerant};
use crate::llvm::Value;

impl<'c> Call<'_, 'c> {
    pub(super) fn image(&self, name: &str) -> Decoded<'c> {
        let shape = Handle::of_parameter(self.types.first()?)?.image_shape()?;
        let extension = |code| match code {
            "f" | "h" | "i" => Some(ImageOperands::NONE),
            "ui" => Some(ImageOperands::ZERO_EXTEND),
            _ => None,
        };
        if let Some(code) = name.strip_prefix("read_image") {
            return self.read_image(shape, extension(code)?);
        }
        if let Some(code) = name.strip_prefix("write_image") {
            return self.write_image(extension(code)?);
        }
        require(self.arguments.len() == 1 && self.result.scalar().is_int())?;
        self.image_size(shape, name).or_else(|| self.image_query(name))
    }

    /// The mask, unless it is empty, and the operands that it announces.
    fn image_operands(&self, mask: ImageOperands, values: &[Operand<'c>]) -> Vec<Operand<'c>> {
        if mask.is_empty() { Vec::new() } else { [&[self.word(mask.bits())], values].concat() }
    }

    fn read_image(&self, shape: ImageShape, extension: ImageOperands) -> Decoded<'c> {
        let arguments = self.all_arguments();
        if Handle::of_parameter(self.types.get(1)?) == Some(Handle::SAMPLER) {
            return self.sample(extension, &arguments[2..]);
        }
        let mask = match arguments[2..] {
            [] => ImageOperands::NONE,
            [_] if shape.multisampled => ImageOperands::SAMPLE,
            [_] => ImageOperands::LOD,
            _ => return None,
        };
        let last = self.image_operands(mask | extension, &arguments[2..]);
        self.core(Op::ImageRead, [&arguments[..2], &last].concat())
    }

    /// `arguments` are the coordinate, and then nothing, a level, or two gradients.
    fn sample(&self, extension: ImageOperands, arguments: &[Operand<'c>]) -> Decoded<'c> {
        let (&coordinate, rest) = arguments.split_first()?;
        let level_zero = [Operand::Value(self.context.float(32).zero())];
        let last = match rest {
            [] => self.image_operands(ImageOperands::LOD | extension, &level_zero),
            [_] => self.image_operands(ImageOperands::LOD | extension, rest),
            [_, _] => self.image_operands(ImageOperands::GRAD | extension, rest),
            _ => return None,
        };
        // The instruction gives four channels, also of a depth image.
        require(self.result.bits().is_some() && matches!(self.result.lanes(), None | Some(4)))?;
        let operands = [vec![Operand::SampledImage, coordinate], last].concat();
        let operation = Operation::Core(Op::ImageSampleExplicitLod);
        let texel = self.write(operation, operands, self.result.scalar().vector(4));
        Some(texel.map(|it| if it.ty() == self.result { it } else { self.builder.extract(it, 0) }))
    }

    fn write_image(&self, extension: ImageOperands) -> Decoded<'c> {
        let (image, coordinate, texel, last) = match self.all_arguments()[..] {
            [image, at, texel] => (image, at, texel, self.image_operands(extension, &[])),
            [image, at, _, texel] if self.arguments[2].is_zero() => {
                (image, at, texel, self.image_operands(extension, &[]))
            }
            [image, at, level, texel] => {
                (image, at, texel, self.image_operands(ImageOperands::LOD | extension, &[level]))
            }
            _ => return None,
        };
        self.core(Op::ImageWrite, [vec![image, coordinate, texel], last].concat())
    }

    /// The instruction gives the length of each axis, and then the number of layers.
    fn image_size(&self, shape: ImageShape, name: &str) -> Decoded<'c> {
        let axes = match shape.dim {
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => 1,
        };
        let wanted = match name.strip_prefix("get_image_")? {
            "width" => 0..1,
            "height" if axes >= 2 => 1..2,
            "depth" if axes == 3 => 2..3,
            "array_size" if shape.arrayed => axes..axes + 1,
            "dim" if axes >= 2 => 0..axes,
            _ => return None,
        };
        // `get_image_dim` of a volume gives four components, of which the last is 0.
        require(self.result.lanes().unwrap_or(1) == (wanted.len() as u32).next_power_of_two())?;
        Some(self.sizes(shape, axes + u32::from(shape.arrayed)).map(|sizes| {
            let b = self.builder;
            let size = |at| {
                let size = if sizes.ty().is_int() { sizes } else { b.extract(sizes, at) };
                b.resize(size, self.result.scalar(), false)
            };
            match self.result.lanes() {
                None => size(wanted.start),
                Some(_) => wanted.fold(self.result.zero(), |all, at| b.insert(all, size(at), at)),
            }
        }))
    }

    fn sizes(&self, shape: ImageShape, count: u32) -> Result<Value<'c>> {
        let (int, image) = (self.context.int(32), Operand::Argument(0));
        let ty = if count == 1 { int } else { int.vector(count) };
        if shape.dim == Dim::DimBuffer || shape.multisampled {
            self.write(Operation::Core(Op::ImageQuerySize), vec![image], ty)
        } else {
            self.write(Operation::Core(Op::ImageQuerySizeLod), vec![image, self.word(0)], ty)
        }
    }

    fn image_query(&self, name: &str) -> Decoded<'c> {
        require(name.starts_with("get_image_") && name != "get_image_dim" && self.result.is_int())?;
        let (Operation::Core(op), _) = rows(name).next()? else { return None };
        let answer = self.core(op, self.all_arguments())?;
        Some(answer.map(|answer| match first_enumerant(op) {
            Some(first) => self.builder.add(answer, self.result.const_int(first)),
            None => answer,
        }))
    }
}
