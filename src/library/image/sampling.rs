//! Addressing modes and filters.

use spirv::SamplerAddressingMode::{self, Clamp, Repeat, RepeatMirrored};

use super::cube;
use super::descriptor::{ImageAxis, ImageFields};
use super::texel::{Texels, choose};
use crate::abi::{Image, Sampler};
use crate::library::{Expr, integer};

/// A sampled image and a point in it.
pub struct Sampling<'a> {
    pub image: ImageFields<'a>,
    pub texels: Texels<'a>,
    /// [`Sampler::bits`].
    pub sampler: Expr<'a>,
    pub coordinates: Vec<Expr<'a>>,
    /// In a cube, the face that the point is on. The layer is then that of the cube's first face.
    pub face: Option<Expr<'a>>,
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
        let (face, [right, down]) = cube::project([0, 1, 2].map(|axis| self.coordinates[axis]));
        let cubes = ImageAxis { length: self.image.axes[2].length / 6, ..self.image.axes[2] };
        let layer = cube.map_or(face.constant(0), |cube| cubes.clamp(index(cube.rint())) * 6);
        let sampler = (self.sampler & i64::from(Sampler::LINEAR)) | i64::from(Sampler::NORMALIZED);
        Self { sampler, coordinates: vec![right, down, layer], face: Some(face), ..self }
    }

    fn has(&self, bit: u32) -> Expr<'a> {
        (self.sampler & i64::from(bit)).ne(0)
    }

    fn addresses_by(&self, mode: SamplerAddressingMode) -> Expr<'a> {
        (self.sampler & i64::from(Sampler::ADDRESSING)).eq((mode as i64) << 1)
    }

    /// A float coordinate in texels. One that repeats is brought within a period of the origin.
    fn unnormalized(&self, axis: usize) -> Expr<'a> {
        let x = self.coordinates[axis];
        let reduced = x
            .unless(self.addresses_by(Repeat), x - x.floor())
            .unless(self.addresses_by(RepeatMirrored), x - (x * 0.5).rint() * 2.0);
        x.unless(self.has(Sampler::NORMALIZED), reduced * self.image.axes[axis].length.to_float(32))
    }

    /// The index of the texel that holds the point.
    fn nearest(&self, axis: usize) -> Expr<'a> {
        if !self.coordinates[axis].is_float() {
            return self.coordinates[axis];
        }
        // A point between two texels belongs to the higher one, after it is mirrored.
        let x = self.unnormalized(axis);
        let mirrored = self.addresses_by(RepeatMirrored) & x.lt(0.0);
        let nearest = index(x.floor().unless(mirrored, x.ceil() - 1.0));
        if self.face.is_some() { self.image.axes[axis].clamp(nearest) } else { nearest }
    }

    /// The index of the last texel whose centre is before the point, and how far before.
    fn lower(&self, axis: usize) -> (Expr<'a>, Expr<'a>) {
        let x = self.unnormalized(axis) - 0.5;
        (index(x.floor()), x - x.floor())
    }

    /// Where an index, moved by an offset, lands in the image, and whether it is on the border.
    fn wrap(&self, axis: ImageAxis<'a>, index: Expr<'a>, offset: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let mirrors = self.addresses_by(RepeatMirrored);
        let period = axis.length.unless(mirrors, axis.length * 2);
        let near = index + integer::modulo([offset, period]);
        let within = near.unless(near.lt(0), near + period).unless(near.ge(period), near - period);
        let repeated = within.unless(mirrors, within.min(period - 1 - within));
        let index = (index + offset).unless(mirrors | self.addresses_by(Repeat), repeated);
        (axis.clamp(index), self.addresses_by(Clamp) & !axis.contains(index))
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
        let wrap = |at: usize| self.wrap(axes[at], indices[at], offset.at(at));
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
        let masked = |(channels, on_border): (&[Expr<'a>], Expr<'a>)| {
            channels.iter().map(|each| each.unless(on_border, self.texels.zero())).collect()
        };
        self.texels.load(&addresses).chunks(4).zip(borders).map(masked).collect()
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

    pub fn sample(&self, offset: Expr<'a>) -> [Expr<'a>; 4] {
        if !(self.texels.are_floats && self.coordinates[0].is_float()) {
            return self.texels.colour(&self.filter_nearest(offset));
        }
        let channels = self.sampler.body.branch(self.has(Sampler::LINEAR), |linear| {
            if linear { self.filter_linear(offset) } else { self.filter_nearest(offset) }
        });
        self.texels.colour(&channels)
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
        self.fetch(&taps)
            .iter()
            .map(|texel| choose(component, &self.texels.colour(texel)))
            .collect()
    }
}
