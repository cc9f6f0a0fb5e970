//! The optional operands of an instruction on an image, which follow its own in the order of their mask.

use spirv::ImageOperands as Has;

use crate::library::Expr;
use crate::library::call::{Call, Refusal, require};

#[derive(Default)]
pub struct OptionalOperands<'a> {
    pub bias: Option<Expr<'a>>,
    pub level: Option<Expr<'a>>,
    /// The coordinates' derivatives along x and y. The wrapper of a fragment shader appends them where the
    /// level of detail is implicit.
    pub gradients: Option<[Expr<'a>; 2]>,
    /// One, or four for a gather.
    pub offsets: Vec<Expr<'a>>,
    pub sample: Option<Expr<'a>>,
    pub least_level: Option<Expr<'a>>,
}

impl<'a> OptionalOperands<'a> {
    /// `first` is the number of the instruction's own operands.
    pub fn new(call: Call<'a>, first: usize) -> Result<Self, Refusal> {
        // The scopes of the memory model follow the mask among the constants.
        let mask = Has::from_bits_retain(call.builtin.constants.first().copied().unwrap_or(0));
        let mut rest = call.operands.iter().copied().skip(first);
        let mut take =
            |any| mask.intersects(any).then(|| rest.next().ok_or(Refusal::Types)).transpose();
        let (bias, level) = (take(Has::BIAS)?, take(Has::LOD)?);
        let gradients = take(Has::GRAD)?.zip(take(Has::GRAD)?);
        let (offset, four) = (take(Has::CONST_OFFSET | Has::OFFSET)?, take(Has::CONST_OFFSETS)?);
        let (sample, least_level) = (take(Has::SAMPLE)?, take(Has::MIN_LOD)?);
        let four = four.or(take(Has::OFFSETS)?);
        let gradients = gradients.or(rest.next().zip(rest.next())).map(<[_; 2]>::from);

        let offsets = four.map_or_else(|| vec![offset.unwrap_or(call.body.i32(0))], Expr::members);
        let is_scalar = |it: &Expr<'_>| it.ty().is_int() || it.ty().is_float();
        require(offsets.iter().all(|offset| offset.ty().scalar().is_int()))?;
        require([bias, level, sample, least_level].iter().flatten().all(is_scalar))?;
        require(gradients.iter().flatten().all(|it| it.is_float()))?;
        let offsets = offsets.into_iter().map(|offset| offset.to_int(32)).collect();
        Ok(Self { bias, level, gradients, offsets, sample, least_level })
    }
}
