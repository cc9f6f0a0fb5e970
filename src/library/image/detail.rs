//! The level of detail, as Vulkan defines it, and the filter between mip levels.

use super::operands::OptionalOperands;
use super::sampling::Sampling;
use crate::abi::{Image, Sampler, SamplerField};
use crate::library::{Expr, math};

impl<'a> Sampling<'a> {
    fn level_field(&self, (shift, width): SamplerField) -> Expr<'a> {
        let at_top = self.sampler << i64::from(64 - shift - width);
        (at_top.with_sign(true) >> i64::from(64 - width)).to_float(32) * (1.0 / 256.0)
    }

    /// With its biases, and not clamped. Without gradients or a level it is that of a magnified image.
    pub fn level_of_detail(&self, given: &OptionalOperands<'a>) -> Expr<'a> {
        let bias = self.level_field(Sampler::LEVEL_BIAS);
        let bias = given.bias.map_or(bias, |own| bias + own.to_float(32));
        let squared_length = |gradient: &Vec<Expr<'a>>| {
            let in_texels = gradient
                .iter()
                .zip(&self.image.axes)
                .map(|(&it, axis)| it * axis.length.to_float(32));
            in_texels.fold(bias.constant(0.0), |sum, it| it.mad(it, sum))
        };
        match (given.level, &self.gradients) {
            (Some(level), _) => level.to_float(32) + bias,
            (_, Some([x, y])) => {
                math::log2(squared_length(x).max(squared_length(y))).mad(0.5, bias)
            }
            _ => bias,
        }
    }

    /// Within the sampler's limits and the instruction's. A NaN becomes the least.
    fn clamped(&self, detail: Expr<'a>, given: &OptionalOperands<'a>) -> Expr<'a> {
        let least = self.level_field(Sampler::LEAST_LEVEL);
        let least = given.least_level.map_or(least, |own| least.max(own.to_float(32)));
        least
            .max(detail)
            .min(f64::from(Image::MAX_LEVELS) - self.level_field(Sampler::LEVELS_LEFT_OUT))
    }

    /// The level that is read, or the place between two.
    fn accessed_level(&self, clamped: Expr<'a>) -> Expr<'a> {
        let within = clamped.clamp(0.0, self.image.last_level.to_float(32));
        self.has(Sampler::BLENDS_LEVELS).select(within, (within + 0.5).ceil() - 1.0)
    }

    /// What `OpImageQueryLod` gives.
    pub fn query_levels(&self, given: &OptionalOperands<'a>) -> [Expr<'a>; 2] {
        let detail = self.level_of_detail(given);
        [self.accessed_level(self.clamped(detail, given)), detail]
    }

    /// The four channels at the point, filtered within each level and between two.
    pub fn filter_levels(&self, given: &OptionalOperands<'a>) -> Vec<Expr<'a>> {
        let body = self.sampler.body;
        let detail = self.clamped(self.level_of_detail(given), given);
        let is_linear = self.is_linear() ^ (self.has(Sampler::MINIFIES_OTHERWISE) & detail.gt(0.0));
        let place = self.accessed_level(detail);
        let (lower, weight) = (place.floor(), place - place.floor());
        let filter = |level| {
            Self { image: self.image.level(level), ..self.clone() }
                .filter(is_linear, given.offsets[0])
        };
        let first = filter(lower.to_int(32));
        if !self.texels.are_floats {
            return first;
        }
        let may_blend = self.has(Sampler::BLENDS_LEVELS) & self.image.last_level.ne(0);
        body.branch(may_blend & weight.gt(0.0), |blends| {
            if !blends {
                return first.clone();
            }
            let second = filter(lower.to_int(32) + 1);
            first.iter().zip(second).map(|(&x, y)| y.mad(weight, x * (1.0 - weight))).collect()
        })
    }
}
