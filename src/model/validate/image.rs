//! The types of the image instructions.

use spirv::{Dim, ImageOperands, Op};

use super::operands::TypeCheck;
use super::pattern::Component::{Float, Int, Number};
use super::pattern::Count::{Between, Exactly};
use super::pattern::Pattern::{Either, Pair, PointerTo, Such, Value};
use super::pattern::*;
use crate::model::{Image, Type, TypeId};
use crate::{Error, Result};

const IMAGE: Pattern = Such(|ty| matches!(ty, Type::Image(_)), "an image");
const SAMPLED: Pattern = Such(|ty| matches!(ty, Type::SampledImage { .. }), "a sampled image");
const SAMPLER: Pattern = Such(|ty| *ty == Type::Sampler, "a sampler");
const TEXEL: Pattern = Value(Number, Between(1, 4));
const FOUR: Pattern = Value(Number, Exactly(4));
/// OpenCL reads a depth image as a scalar.
const SAMPLE: Pattern = Either(&FOUR, &NUMBER);
const COORDINATE: Pattern = Value(Number, Between(1, 4));
const POSITION: Pattern = Value(Int, Between(1, 4));

/// What an instruction's coordinate holds, beyond one component for each dimension.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coordinate {
    /// It takes no coordinate.
    None,
    /// Nothing more.
    Plain,
    /// The layer of an array.
    Layered,
    /// A divisor.
    Projected,
    /// The layer, which for a cube holds the face too.
    Texel,
}

#[rustfmt::skip]
fn form(op: Op) -> Option<(Patterns, Coordinate)> {
    use Op::*;
    use Coordinate::{Layered, Plain, Projected, Texel};
    Some(match op {
        SampledImage => (&[SAMPLED, IMAGE, SAMPLER], Coordinate::None),
        Image => (&[IMAGE, SAMPLED], Coordinate::None),
        ImageSampleImplicitLod | ImageSampleExplicitLod => (&[SAMPLE, SAMPLED, COORDINATE], Layered),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (&[NUMBER, SAMPLED, COORDINATE, FLOAT], Layered),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (&[FOUR, SAMPLED, FLOATS], Projected),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (&[NUMBER, SAMPLED, FLOATS, FLOAT], Projected),
        ImageGather => (&[FOUR, SAMPLED, FLOATS, INT], Layered),
        ImageDrefGather => (&[FOUR, SAMPLED, FLOATS, FLOAT], Layered),
        ImageFetch | ImageRead => (&[TEXEL, IMAGE, POSITION], Texel),
        ImageWrite => (&[NONE, IMAGE, POSITION, TEXEL], Texel),
        ImageTexelPointer => (&[PointerTo(&NUMBERS), PointerTo(&IMAGE), POSITION, INT], Texel),
        ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => (&[Pair(&INT, &FOUR), SAMPLED, COORDINATE], Layered),
        ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod =>
            (&[Pair(&INT, &NUMBER), SAMPLED, COORDINATE, FLOAT], Layered),
        ImageSparseSampleProjImplicitLod | ImageSparseSampleProjExplicitLod => (&[Pair(&INT, &FOUR), SAMPLED, FLOATS], Projected),
        ImageSparseSampleProjDrefImplicitLod | ImageSparseSampleProjDrefExplicitLod =>
            (&[Pair(&INT, &NUMBER), SAMPLED, FLOATS, FLOAT], Projected),
        ImageSparseGather => (&[Pair(&INT, &FOUR), SAMPLED, FLOATS, INT], Layered),
        ImageSparseDrefGather => (&[Pair(&INT, &FOUR), SAMPLED, FLOATS, FLOAT], Layered),
        ImageSparseFetch | ImageSparseRead => (&[Pair(&INT, &TEXEL), IMAGE, POSITION], Texel),
        ImageQueryFormat | ImageQueryOrder | ImageQueryLevels | ImageQuerySamples => (&[INT, IMAGE], Coordinate::None),
        ImageQuerySize | ImageQuerySizeLod => (&[POSITION, IMAGE, INT], Coordinate::None),
        ImageQueryLod => (&[Value(Float, Exactly(2)), SAMPLED, COORDINATE], Plain),
        SubgroupImageBlockReadINTEL | SubgroupImageMediaBlockReadINTEL => (&[NUMBERS, IMAGE, POSITION], Plain),
        SubgroupImageBlockWriteINTEL | SubgroupImageMediaBlockWriteINTEL => (&[NONE, IMAGE, POSITION, NUMBERS], Plain),
        _ => return None,
    })
}

pub(super) fn check(it: &TypeCheck) -> Result<()> {
    let op = it.instruction.op;
    if op == Op::ImageSparseTexelsResident {
        return it.check(&[BOOL, INT]);
    }
    let Some((signature, coordinate)) = form(op) else { return Ok(()) };
    it.check(signature)?;
    let (image_type, image) =
        image_of(it, it.operand(0)).ok_or_else(|| it.wrong_operand(0, "a pointer to an image"))?;
    let (dimensions, layers) = (dimensions(image.dim), u32::from(image.arrayed));
    let needed = match coordinate {
        Coordinate::None => 1,
        Coordinate::Plain => dimensions,
        Coordinate::Projected => dimensions + 1,
        Coordinate::Texel if image.dim == Dim::DimCube => dimensions,
        Coordinate::Layered | Coordinate::Texel => dimensions + layers,
    };
    if coordinate != Coordinate::None {
        it.check_at(2, &Value(Number, Between(needed, 4)))?;
    }
    match op {
        Op::Image => it.result_is(image_type),
        Op::SampledImage => match image_of(it, it.result()) {
            Some((_, sampled)) if (sampled.dim, sampled.arrayed) == (image.dim, image.arrayed) => {
                Ok(())
            }
            _ => Err(it.wrong_result(format_args!(
                "a sampled image of {}",
                it.module.describe(image_type)
            ))),
        },
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let extents = if image.dim == Dim::DimCube { 2 } else { dimensions };
            it.check_at(0, &Value(Int, Exactly(extents + layers)))
        }
        Op::SubgroupImageMediaBlockReadINTEL | Op::SubgroupImageMediaBlockWriteINTEL => Ok(()),
        // Only the image operands follow those of the signature.
        _ => match it.instruction.optional(signature.len() - 1) {
            Some(mask) => image_operands(
                it,
                ImageOperands::from_bits_retain(mask),
                signature.len(),
                dimensions,
            ),
            None => Ok(()),
        },
    }
}

/// The image of an image, a sampled image or a pointer to an image.
fn image_of(it: &TypeCheck, ty: TypeId) -> Option<(TypeId, Image)> {
    let ty = match *it.module.ty(ty) {
        Type::SampledImage { image } => image,
        Type::Pointer { pointee, .. } => pointee?,
        _ => ty,
    };
    match *it.module.ty(ty) {
        Type::Image(image) => Some((ty, image)),
        _ => None,
    }
}

fn dimensions(dim: Dim) -> u32 {
    match dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}

/// Checks the operands that `mask` announces, the first of which is at `position`.
fn image_operands(
    it: &TypeCheck,
    mask: ImageOperands,
    position: PatternIndex,
    dimensions: u32,
) -> Result<()> {
    const OFFSETS: Pattern =
        Such(|ty| matches!(ty, Type::Array { length: 4, .. }), "an array of 4 offsets");
    let (gradient, offset) =
        (Value(Float, Between(dimensions, 4)), Value(Int, Between(dimensions, 4)));
    let operands = [
        (ImageOperands::BIAS, FLOAT),
        (ImageOperands::LOD, NUMBER),
        (ImageOperands::GRAD, gradient),
        (ImageOperands::GRAD, gradient),
        (ImageOperands::CONST_OFFSET, offset),
        (ImageOperands::OFFSET, offset),
        (ImageOperands::CONST_OFFSETS, OFFSETS),
        (ImageOperands::SAMPLE, INT),
        (ImageOperands::MIN_LOD, FLOAT),
        (ImageOperands::OFFSETS, OFFSETS),
    ];
    for ((bit, pattern), position) in
        operands.iter().filter(|(bit, _)| mask.contains(*bit)).zip(position..)
    {
        it.check_at(position, pattern)?;
        if bit.intersects(ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS) {
            let is_pair = |ty| {
                it.module.components(ty).1 == 2 && matches!(it.module.scalar(ty), Type::Int { .. })
            };
            if !it.module.ty(it.operand(position - 1)).part(0).is_some_and(is_pair) {
                return Err(Error::invalid("each of its offsets must be a vector of 2 integers"));
            }
        }
    }
    Ok(())
}
