//! Images and samplers, for kernels and shaders alike.
//!
//! The code serves every format and sampler, and chooses by branches and selects on their bits.
//! Those are the same for all work-items, and all but one choice folds away where they are known.
//!
//! An image has one mip level, so any level of detail gives that one. No coordinate reaches
//! outside the texels: a read there gives the border, and a write does nothing.

pub mod block;
mod cube;
mod descriptor;
mod sampling;
mod texel;

use spirv::ImageOperands;

use self::descriptor::ImageFields;
use self::sampling::Sampling;
use self::texel::Texels;
use super::Expr;
use super::call::{Call, Outcome, Refusal, require};
use crate::abi::Sampler;
use crate::llvm::Opcode;

/// The operand at this place, which must be there.
fn operand(call: Call<'_>, place: usize) -> Outcome<'_> {
    call.operands.get(place).copied().ok_or(Refusal::Types)
}

/// The image of the first operand.
fn image(call: Call<'_>) -> Result<ImageFields<'_>, Refusal> {
    ImageFields::new(call, operand(call, 0)?.at(0))
}

/// The offsets among the image operands, whose values start at `first`: one, or four for a gather.
fn offsets(call: Call<'_>, first: usize) -> Result<Vec<Expr<'_>>, Refusal> {
    use ImageOperands as Has;
    let mask = Has::from_bits_retain(call.builtin.constants.last().copied().unwrap_or(0));
    let has = |any| usize::from(mask.intersects(any));
    let place = first + has(Has::BIAS) + has(Has::LOD) + 2 * has(Has::GRAD);
    let offsets =
        match (has(Has::CONST_OFFSET | Has::OFFSET), has(Has::CONST_OFFSETS | Has::OFFSETS)) {
            (0, 0) => vec![call.body.i32(0)],
            (_, 0) => vec![operand(call, place)?],
            _ if mask.contains(Has::CONST_OFFSETS) => operand(call, place)?.members(),
            _ => operand(call, call.operands.len() - 1)?.members(),
        };
    require(offsets.iter().all(|offset| offset.ty().scalar().is_int()))?;
    Ok(offsets.into_iter().map(|offset| offset.to_int(32)).collect())
}

/// The integer coordinates in the second operand, moved by the offset.
fn position<'a>(
    call: Call<'a>,
    image: &ImageFields<'a>,
    first: usize,
) -> Result<Vec<Expr<'a>>, Refusal> {
    let coordinates = image.coordinates(operand(call.expect(false, 1..2)?, 1)?)?;
    let offset = offsets(call, first)?[0];
    let moved = |(axis, x): (usize, Expr<'a>)| {
        if axis < image.dimensions { x + offset.at(axis) } else { x }
    };
    Ok(coordinates.into_iter().enumerate().map(moved).collect())
}

/// A colour as the result, which may have fewer components.
fn result<'a>(call: Call<'a>, colour: &[Expr<'a>]) -> Outcome<'a> {
    let length = call.result.lanes().unwrap_or(1) as usize;
    call.gather(call.result, colour.iter().copied().take(length))
}

pub fn constant_sampler(call: Call<'_>) -> Outcome<'_> {
    let sampler = Sampler::from_spirv(call.constant(0)?, call.constant(1)?, call.constant(2)?);
    let bits = call.body.context().i64(sampler.ok_or(Refusal::Types)?.bits().into());
    Ok(call.body.expr(call.body.ir.cast(Opcode::IntToPtr, bits, call.body.context().pointer(0))))
}

pub fn read(call: Call<'_>) -> Outcome<'_> {
    let image = image(call)?;
    let (texels, position) = (Texels::new(call, &image, call.result)?, position(call, &image, 2)?);
    // A branch, unlike a clamp, leaves neighbouring work-items with neighbouring addresses.
    let channels = call.body.branch(image.contains(&position), |inside| {
        if inside { texels.load(&[image.address(&position)]) } else { vec![texels.zero(); 4] }
    });
    result(call, &texels.colour(&channels))
}

pub fn write(call: Call<'_>) -> Outcome<'_> {
    let (image, colour) = (image(call)?, operand(call, 2)?);
    let (texels, position) = (Texels::new(call, &image, colour.ty())?, position(call, &image, 3)?);
    call.body.branch(image.contains(&position), |inside| {
        if inside {
            texels.store(image.address(&position), colour);
        }
        Vec::new()
    });
    Ok(call.nothing())
}

/// The sampled image and the coordinates in the first two operands.
fn sampling<'a>(call: Call<'a>, projective: bool) -> Result<Sampling<'a>, Refusal> {
    let (image, sampled, point) = (image(call)?, operand(call, 0)?, operand(call, 1)?);
    require(sampled.ty().member_count() == 2)?;
    let sampler =
        call.body.ir.cast(Opcode::PtrToInt, sampled.at(1).value, call.body.context().int(32));
    let mut coordinates = image.coordinates(point)?;
    if projective {
        require(point.is_float() && point.members().len() > coordinates.len())?;
        let divisor = point.at(coordinates.len()).to_float(32);
        coordinates.iter_mut().for_each(|x| *x = *x / divisor);
    }
    let texels = Texels::new(call, &image, call.result)?;
    let sampling =
        Sampling { image, texels, sampler: call.body.expr(sampler), coordinates, face: None };
    if !sampling.image.is_cube {
        return Ok(sampling);
    }
    require(point.is_float())?;
    Ok(sampling.on_cube(point.members().get(3).map(|cube| cube.to_float(32))))
}

pub fn sample(call: Call<'_>, projective: bool) -> Outcome<'_> {
    result(call, &sampling(call, projective)?.sample(offsets(call, 2)?[0]))
}

pub fn gather(call: Call<'_>) -> Outcome<'_> {
    let (sampling, component) = (sampling(call, false)?, operand(call, 2)?);
    require(sampling.image.dimensions == 2 && sampling.coordinates[0].is_float())?;
    require(component.ty().is_int())?;
    result(call, &sampling.gather(&offsets(call, 3)?, component))
}

/// The address of a texel, for an atomic. One outside the image is moved to its edge.
pub fn texel_pointer(call: Call<'_>) -> Outcome<'_> {
    let image = image(call)?;
    let position = position(call, &image, 3)?.into_iter().zip(&image.axes);
    Ok(image.address(&position.map(|(x, axis)| axis.clamp(x)).collect::<Vec<_>>()))
}

pub fn size(call: Call<'_>) -> Outcome<'_> {
    let image = image(call)?;
    let mut sizes: Vec<_> = image.axes.iter().map(|axis| axis.length).collect();
    if image.is_cube {
        sizes[2] = sizes[2] / 6;
    }
    result(call, &sizes)
}

pub fn channel_type(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.channel])
}

pub fn channel_order(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.order])
}
