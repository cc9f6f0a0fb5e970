//! Images and samplers, for kernels and shaders alike.
//!
//! The code serves every format and sampler, and chooses by branches and selects on their bits.
//! Those are the same for all work-items, and all but one choice folds away where they are known.
//!
//! No coordinate, level or sample reaches outside the texels. The last two are clamped. For the first,
//! a read there gives the border, and a write does nothing.

pub mod block;
mod cube;
mod descriptor;
mod detail;
mod operands;
mod sampling;
mod texel;

use self::descriptor::ImageFields;
use self::operands::OptionalOperands;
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

/// The level and the sample that the optional operands from `first` on name, and the integer coordinates in
/// the second operand, moved by the offset.
fn texel(call: Call<'_>, first: usize) -> Result<(ImageFields<'_>, Vec<Expr<'_>>), Refusal> {
    let (image, given) = (image(call)?, OptionalOperands::new(call, first)?);
    let image = given.level.map_or(image.clone(), |level| image.level(level));
    let image = given.sample.map_or(image.clone(), |sample| image.sample(sample));
    let mut position = image.coordinates(operand(call.expect(false, 1..2)?, 1)?)?;
    for (axis, x) in position.iter_mut().enumerate().take(image.dimensions) {
        *x = *x + given.offsets[0].at(axis);
    }
    Ok((image, position))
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
    let (image, position) = texel(call, 2)?;
    let texels = Texels::new(call, &image, call.result)?;
    // A branch, unlike a clamp, leaves neighbouring work-items with neighbouring addresses.
    let channels = call.body.branch(image.contains(&position), |inside| {
        if inside { texels.load(&[image.address(&position)]) } else { vec![texels.zero(); 4] }
    });
    result(call, &texels.colour(&channels))
}

pub fn write(call: Call<'_>) -> Outcome<'_> {
    let ((image, position), colour) = (texel(call, 3)?, operand(call, 2)?);
    let texels = Texels::new(call, &image, colour.ty())?;
    call.body.branch(image.contains(&position), |inside| {
        if inside {
            texels.store(image.address(&position), colour);
        }
        Vec::new()
    });
    Ok(call.nothing())
}

/// What an instruction that samples does beside that.
#[derive(Clone, Copy)]
pub struct SampleForm {
    /// The coordinates are divided by the one after them.
    pub is_projective: bool,
    /// The third operand is a reference for depths.
    pub compares: bool,
}

/// The sampled image of the first operand, at a point.
fn sampling<'a>(
    call: Call<'a>,
    point: Expr<'a>,
    form: SampleForm,
    given: &OptionalOperands<'a>,
) -> Result<Sampling<'a>, Refusal> {
    let (image, sampled) = (image(call)?, operand(call, 0)?);
    require(sampled.ty().member_count() == 2)?;
    let sampler =
        call.body.ir.cast(Opcode::PtrToInt, sampled.at(1).value, call.body.context().int(64));
    let mut coordinates = image.coordinates(point)?;
    let texels = Texels::new(call, &image, call.result)?;
    let reference = form.compares.then(|| operand(call, 2)).transpose()?;
    require(reference.is_none_or(|it| it.ty().is_float() && texels.are_floats))?;
    let mut reference = reference.map(|it| it.to_float(32));
    let count = image.dimensions + usize::from(image.is_cube);
    require(given.gradients.iter().flatten().all(|it| it.members().len() >= count))?;
    let components = |gradient: Expr<'a>| gradient.to_float(32).members()[..count].to_vec();
    let mut gradients = given.gradients.map(|both| both.map(components));

    if form.is_projective {
        require(point.is_float() && point.members().len() > coordinates.len())?;
        let last = coordinates.len();
        let divisor = point.at(last).to_float(32);
        coordinates.iter_mut().chain(&mut reference).for_each(|x| *x = *x / divisor);
        // Given gradients are those of the quotients, and implicit ones those of the operand.
        let implicit = given.gradients.filter(|it| it[0].ty() == point.ty());
        gradients = implicit.map_or(gradients, |both| {
            Some(both.map(|it| {
                let it = it.to_float(32);
                (0..count)
                    .map(|axis| (it.at(axis) - coordinates[axis] * it.at(last)) / divisor)
                    .collect()
            }))
        });
    }
    let sampler = call.body.expr(sampler);
    let sampling =
        Sampling { image, texels, sampler, coordinates, face: None, gradients, reference };
    if !sampling.image.is_cube {
        return Ok(sampling);
    }
    require(point.is_float())?;
    Ok(sampling.on_cube(point.members().get(3).map(|cube| cube.to_float(32))))
}

pub fn sample(call: Call<'_>, form: SampleForm) -> Outcome<'_> {
    let given = OptionalOperands::new(call, 2 + usize::from(form.compares))?;
    let sampling = sampling(call, operand(call, 1)?, form, &given)?;
    let channels = if call.builtin.texels.is_opencl {
        sampling.filter(sampling.is_linear(), given.offsets[0])
    } else {
        sampling.filter_levels(&given)
    };
    result(call, &sampling.colour(&channels))
}

pub fn gather(call: Call<'_>, compares: bool) -> Outcome<'_> {
    let given = OptionalOperands::new(call, 3)?;
    if given.bias.or(given.level).is_some() {
        return Err(Refusal::Feature("a level of detail".into()));
    }
    let sampling =
        sampling(call, operand(call, 1)?, SampleForm { is_projective: false, compares }, &given)?;
    let component = if compares { call.body.i32(0) } else { operand(call, 2)? };
    require(sampling.image.dimensions == 2 && sampling.coordinates[0].is_float())?;
    require(component.ty().is_int())?;
    result(call, &sampling.gather(&given.offsets, component))
}

/// `OpImageQueryLod`, which only a fragment shader can have.
pub fn level_of_detail(call: Call<'_>) -> Outcome<'_> {
    let given = OptionalOperands::new(call, 2)?;
    if given.gradients.is_none() {
        return Err(Refusal::Feature("coordinates that have no derivatives".into()));
    }
    // Its coordinates have no layer.
    let point = operand(call.expect(true, 1..2)?, 1)?;
    let padded = call.body.vector(&[point.members(), vec![point.at(0).constant(0.0)]].concat());
    let form = SampleForm { is_projective: false, compares: false };
    let sampling = sampling(call, padded, form, &given)?;
    result(call, &sampling.query_levels(&given))
}

/// The address of a texel, for an atomic. One outside the image is moved to its edge.
pub fn texel_pointer(call: Call<'_>) -> Outcome<'_> {
    let (image, position) = texel(call.expect(false, 2..3)?, 3)?;
    let image = image.sample(operand(call, 2)?);
    let position = position.into_iter().zip(&image.axes);
    Ok(image.address(&position.map(|(x, axis)| axis.clamp(x)).collect::<Vec<_>>()))
}

/// That of the level in the second operand, if there is one.
pub fn size(call: Call<'_>) -> Outcome<'_> {
    let (image, level) = (image(call.expect(false, 1..2)?)?, call.operands.get(1));
    let image = level.map_or(image.clone(), |&level| image.level(level));
    let mut sizes: Vec<_> = image.axes.iter().map(|axis| axis.length).collect();
    if image.is_cube {
        sizes[2] = sizes[2] / 6;
    }
    result(call, &sizes)
}

pub fn levels(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.last_level + 1])
}

pub fn samples(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.samples])
}

pub fn channel_type(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.channel])
}

pub fn channel_order(call: Call<'_>) -> Outcome<'_> {
    result(call, &[image(call)?.order])
}
