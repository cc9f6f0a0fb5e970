//! Addressing modes and filters.

use spirv::SamplerAddressingMode::{self, Clamp, Repeat, RepeatMirrored};

use super::cube;
use super::descriptor::{ImageAxis, ImageFields};
use super::texel::{Texels, choose};
use crate::abi::{Image, Sampler, SamplerField};
use crate::library::{Expr, integer};

/// A sampled image and a point in it.
#[derive(Clone)]
pub struct Sampling<'a> {
    pub image: ImageFields<'a>,
    pub texels: Texels<'a>,
    /// Its 64 bits, as [`Sampler`] lays them out.
    pub sampler: Expr<'a>,
    pub coordinates: Vec<Expr<'a>>,
    /// In a cube, the face that the point is on. The layer is then that of the cube's first face.
    pub face: Option<Expr<'a>>,
    /// The derivatives of the coordinates along x and y.
    pub gradients: Option<[Vec<Expr<'a>>; 2]>,
    /// What each depth is compared with.
    pub reference: Option<Expr<'a>>,
}

/// A whole float as an integer, which is far outside the image if the float is.
fn index(whole: Expr<'_>) -> Expr<'_> {
    let limit = f64::from(Image::MAX_EXTENT) * 1.5;
    whole.constant(-limit).max(whole).min(limit).to_int(32)
}

impl<'a> Sampling<'a> {
    /// Takes the coordinates as a direction in the cube with this index. Cubes ignore the sampler's
    /// addressing mode.
    pub fn on_cube(self, cube: Option<Expr<'a>>) -> Self {
        let three = |it: &[Expr<'a>]| [it[0], it[1], it[2]];
        let direction = three(&self.coordinates);
        let (face, [right, down]) = cube::project(direction);
        let project = |gradient: Vec<_>| cube::project_gradient(direction, three(&gradient)).into();
        let gradients = self.gradients.map(|both| both.map(project));
        let cubes = ImageAxis { length: self.image.axes[2].length / 6, ..self.image.axes[2] };
        let layer = cube.map_or(face.constant(0), |cube| cubes.clamp(index(cube.rint())) * 6);
        let later = Sampler::LATER_ADDRESSING.map(|(shift, width)| !(-1_i64 << width) << shift);
        let modes = i64::from(Sampler::ADDRESSING) | later[0] | later[1];
        let sampler = (self.sampler & !modes) | i64::from(Sampler::NORMALIZED);
        Self { sampler, coordinates: vec![right, down, layer], face: Some(face), gradients, ..self }
    }

    fn field(&self, (shift, width): SamplerField) -> Expr<'a> {
        (self.sampler >> i64::from(shift)) & !(-1_i64 << width)
    }

    pub fn has(&self, flag: SamplerField) -> Expr<'a> {
        self.field(flag).ne(0)
    }

    /// Where the image is magnified.
    pub fn is_linear(&self) -> Expr<'a> {
        (self.sampler & i64::from(Sampler::LINEAR)).ne(0)
    }

    fn addresses_by(&self, axis: usize, mode: SamplerAddressingMode) -> Expr<'a> {
        let first = (self.sampler & i64::from(Sampler::ADDRESSING)) >> 1;
        let own = axis.checked_sub(1).map(|later| self.field(Sampler::LATER_ADDRESSING[later]));
        own.map_or(first, |own| first.unless(own.ne(0), own - 1)).eq(mode as i64)
    }

    /// A float coordinate in texels. One that repeats is brought within a period of the origin.
    fn unnormalized(&self, axis: usize) -> Expr<'a> {
        let x = self.coordinates[axis];
        let reduced = x
            .unless(self.addresses_by(axis, Repeat), x - x.floor())
            .unless(self.addresses_by(axis, RepeatMirrored), x - (x * 0.5).rint() * 2.0);
        let is_normalized = (self.sampler & i64::from(Sampler::NORMALIZED)).ne(0);
        x.unless(is_normalized, reduced * self.image.axes[axis].length.to_float(32))
    }

    /// The index of the texel that holds the point.
    fn nearest(&self, axis: usize) -> Expr<'a> {
        if !self.coordinates[axis].is_float() {
            return self.coordinates[axis];
        }
        // A point between two texels belongs to the higher one, after it is mirrored.
        let x = self.unnormalized(axis);
        let mirrored = self.addresses_by(axis, RepeatMirrored) & x.lt(0.0);
        let nearest = index(x.floor().unless(mirrored, x.ceil() - 1.0));
        if self.face.is_some() { self.image.axes[axis].clamp(nearest) } else { nearest }
    }

    /// The index of the last texel whose centre is before the point, and how far before.
    fn lower(&self, axis: usize) -> (Expr<'a>, Expr<'a>) {
        let x = self.unnormalized(axis) - 0.5;
        (index(x.floor()), x - x.floor())
    }

    /// Where an index, moved by an offset, lands in the image, and whether it is on the border.
    fn wrap(&self, axis: usize, index: Expr<'a>, offset: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let along = self.image.axes[axis];
        let mirrors = self.addresses_by(axis, RepeatMirrored);
        let period = along.length.unless(mirrors, along.length * 2);
        let near = index + integer::modulo([offset, period]);
        let within = near.unless(near.lt(0), near + period).unless(near.ge(period), near - period);
        let repeated = within.unless(mirrors, within.min(period - 1 - within));
        let index = (index + offset).unless(mirrors | self.addresses_by(axis, Repeat), repeated);
        (along.clamp(index), self.addresses_by(axis, Clamp) & !along.contains(index))
    }

    /// The position of the texel at these indices, and whether the border stands for it.
    fn locate(&self, indices: &[Expr<'a>], offset: Expr<'a>) -> (Vec<Expr<'a>>, Expr<'a>) {
        let (axes, dimensions) = (&self.image.axes, self.image.dimensions);
        let inside = self.sampler.body.bool(false);
        if let Some(face) = self.face {
            let (face, [x, y]) = cube::cross_edge(face, [indices[0], indices[1]], axes[0].length);
            let position = axes.iter().zip([x, y, self.coordinates[2] + face]);
            return (position.map(|(axis, index)| axis.clamp(index)).collect(), inside);
        }
        let wrap = |at: usize| self.wrap(at, indices[at], offset.at(at));
        let (mut position, borders): (Vec<_>, Vec<_>) = (0..dimensions).map(wrap).unzip();
        position.extend(self.coordinates.get(dimensions).map(|&layer| {
            axes[dimensions].clamp(if layer.is_float() { index(layer.rint()) } else { layer })
        }));
        (position, borders.into_iter().fold(inside, |any, one| any | one))
    }

    /// The four channels of the texel at each of these indices, with its offset.
    fn fetch(&self, taps: &[(Vec<Expr<'a>>, Expr<'a>)]) -> Vec<Vec<Expr<'a>>> {
        let located = taps.iter().map(|(indices, offset)| self.locate(indices, *offset));
        let (addresses, borders): (Vec<_>, Vec<_>) =
            located.map(|(position, on_border)| (self.image.address(&position), on_border)).unzip();
        let [colour, alpha] = [Sampler::WHITE_BORDER, Sampler::OPAQUE_BORDER]
            .map(|flag| self.has(flag).to_int(32).to(self.texels.zero().ty()));
        let border = self.texels.channels(&[colour, colour, colour, alpha]);
        let finish = |(channels, on_border): (&[Expr<'a>], Expr<'a>)| {
            let channels =
                channels.iter().zip(border).map(|(own, border)| own.unless(on_border, border));
            let mut channels: Vec<_> = channels.collect();
            if let Some(reference) = self.reference {
                channels[0] = self.passes(reference, channels[0]).to_float(32);
            }
            channels
        };
        let texels = self.texels.load(&addresses).chunks(4).zip(borders).map(finish).collect();
        if self.face.is_some() && taps.len() == 4 && self.texels.are_floats {
            return self.average_corner(taps, texels);
        }
        texels
    }

    /// No texel lies over the corner of a cube. The mean of the three that meet there stands for it, and those
    /// are the other three taps.
    fn average_corner(
        &self,
        taps: &[(Vec<Expr<'a>>, Expr<'a>)],
        texels: Vec<Vec<Expr<'a>>>,
    ) -> Vec<Vec<Expr<'a>>> {
        let mend = |(tap, (indices, _)): (usize, &(Vec<Expr<'a>>, Expr<'a>))| {
            let [is_beside, is_above] =
                [0, 1].map(|axis| !self.image.axes[axis].contains(indices[axis]));
            let channel = |at: usize| {
                let [first, second, third] = [1, 2, 3].map(|other| texels[(tap + other) % 4][at]);
                let mean = (first + second + third) * (1.0 / 3.0);
                // Vulkan requires an exact result here.
                let are_equal = first.eq(second) & first.eq(third);
                texels[tap][at].unless(is_beside & is_above, mean.unless(are_equal, first))
            };
            (0..4).map(channel).collect()
        };
        taps.iter().enumerate().map(mend).collect()
    }

    fn passes(&self, reference: Expr<'a>, depth: Expr<'a>) -> Expr<'a> {
        let reference = reference.unless(self.texels.is_normalized(), reference.clamp(0.0, 1.0));
        let comparison = self.field(Sampler::COMPARISON) ^ Sampler::USUAL_COMPARISON as i64;
        let accepts = |bit: i64| (comparison & bit).ne(0);
        let (is_less, is_equal, is_greater) =
            (reference.lt(depth), reference.eq(depth), reference.gt(depth));
        // Only "not equal" and "always" accept a NaN.
        let is_either = accepts(1) & accepts(4) & !is_equal;
        (accepts(1) & is_less) | (accepts(2) & is_equal) | (accepts(4) & is_greater) | is_either
    }

    fn filter_nearest(&self, offset: Expr<'a>) -> Vec<Expr<'a>> {
        let indices = (0..self.image.dimensions).map(|axis| self.nearest(axis)).collect();
        self.fetch(&[(indices, offset)]).concat()
    }

    fn filter_linear(&self, offset: Expr<'a>) -> Vec<Expr<'a>> {
        let (lowest, weights): (Vec<_>, Vec<_>) =
            (0..self.image.dimensions).map(|axis| self.lower(axis)).unzip();
        let corner = |bits: i64| {
            (
                lowest
                    .iter()
                    .enumerate()
                    .map(|(axis, &index)| index + (bits >> axis & 1))
                    .collect(),
                offset,
            )
        };
        let corners = self.fetch(&(0..1 << lowest.len()).map(corner).collect::<Vec<_>>());
        // Each pass blends the neighbours along one axis.
        let halve = |texels: Vec<Vec<Expr<'a>>>, t: Expr<'a>| {
            let blend = |pair: &[Vec<Expr<'a>>]| {
                pair[0].iter().zip(&pair[1]).map(|(&x, &y)| y.mad(t, x * (1.0 - t))).collect()
            };
            texels.chunks(2).map(blend).collect()
        };
        weights.into_iter().fold(corners, halve).concat()
    }

    /// The four channels at the point, in this level.
    pub fn filter(&self, is_linear: Expr<'a>, offset: Expr<'a>) -> Vec<Expr<'a>> {
        if !(self.texels.are_floats && self.coordinates[0].is_float()) {
            return self.filter_nearest(offset);
        }
        self.sampler.body.branch(is_linear, |linear| {
            if linear { self.filter_linear(offset) } else { self.filter_nearest(offset) }
        })
    }

    /// The colour that filtered channels stand for. A comparison is one number.
    pub fn colour(&self, channels: &[Expr<'a>]) -> [Expr<'a>; 4] {
        if self.reference.is_some() { [channels[0]; 4] } else { self.texels.colour(channels) }
    }

    /// One component of the four texels that a linear filter would blend, or with four offsets, of
    /// the lowest texel at each.
    pub fn gather(&self, offsets: &[Expr<'a>], component: Expr<'a>) -> Vec<Expr<'a>> {
        let (x, y) = (self.lower(0).0, self.lower(1).0);
        let taps: Vec<_> = match offsets {
            [offset] => {
                [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(i, j)| (vec![x + i, y + j], *offset)).into()
            }
            _ => offsets.iter().map(|&offset| (vec![x, y], offset)).collect(),
        };
        self.fetch(&taps).iter().map(|texel| choose(component, &self.colour(texel))).collect()
    }
}
