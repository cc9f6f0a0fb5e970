//! Seeded inputs.
//!
//! Random bits alone would mostly make a kernel fault or return at once. So each run follows a
//! [`Recipe`], and most recipes keep integers small enough to be sizes and indices.

use fastrand::Rng;

use super::case::Slot;
use super::comparands::Comparands;
use super::contents::{Contents, Field};
use super::input::{Input, InputKind};
use super::key::ParameterKey;
use crate::model::TypeId;
use crate::model::number::Float;
use crate::runtime::{Addressing, Filter, Image, Lod, Sampler};
use crate::{Binding, ImageAxes, ParameterKind, Port, Result, Scalar};

/// A buffer repeats after this many elements. It is a prime, so that no likely stride hides a wrong index.
const PERIOD: usize = 1021;
/// A buffer starts with that many elements, or with as many as fit in this.
const FIRST_BYTES: usize = 32 << 10;
const FIRST_LOCAL_BYTES: usize = 4 << 10;

#[derive(Clone, Copy)]
enum Ints {
    /// The length of the range along x.
    Side,
    /// From half of that length to all of it.
    UpToSide,
    Between(i64, i64),
    Any,
    Edges,
    /// Any comparand, or a neighbour of one.
    Comparands,
}

#[derive(Clone, Copy)]
enum Floats {
    Between(f64, f64),
    /// Quarters up to 4, among which ties and exact results are common.
    Quarters,
    /// Both signs, and magnitudes from 2⁻²⁰ to 2²⁰.
    Wide,
    Edges,
    Comparands,
}

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    /// For integers outside arrays, and for those within.
    settings: Ints,
    data: Ints,
    floats: Floats,
}

const fn recipe(settings: Ints, data: Ints, floats: Floats) -> Recipe {
    Recipe { settings, data, floats }
}

/// It hardly ever gives one number twice.
pub(super) const DISTINCT: Recipe = recipe(Ints::Any, Ints::Any, Floats::Between(-4.0, 4.0));

pub(super) const RECIPES: [Recipe; 14] = [
    recipe(Ints::Side, Ints::Between(0, 15), Floats::Between(-1.0, 1.0)),
    recipe(Ints::UpToSide, Ints::Between(0, 1), Floats::Between(0.0, 1.0)),
    recipe(Ints::Between(0, 4), Ints::Between(0, 255), Floats::Between(-100.0, 100.0)),
    recipe(Ints::Between(20, 300), Ints::Any, Floats::Wide),
    recipe(Ints::Between(-8, 8), Ints::Between(-8, 8), Floats::Quarters),
    recipe(Ints::Side, Ints::Edges, Floats::Edges),
    recipe(Ints::Between(1, 8), Ints::Between(0, 3), Floats::Between(0.0, 8.0)),
    recipe(Ints::Between(300, 3000), Ints::Any, Floats::Between(0.0, 1.0)),
    recipe(Ints::Edges, Ints::Edges, Floats::Edges),
    recipe(Ints::Any, Ints::Any, Floats::Wide),
    recipe(Ints::Comparands, Ints::Comparands, Floats::Comparands),
    recipe(Ints::Between(1, 1), Ints::Between(1, 1), Floats::Between(0.0, 1.0)),
    recipe(Ints::Between(0, 0), Ints::Between(0, 0), Floats::Between(0.0, 0.1)),
    recipe(Ints::Between(0, 1), Ints::Between(-1, 0), Floats::Quarters),
];

/// The size that a slot's buffer or local memory starts with.
pub(super) fn first_bytes(kind: ParameterKind, contents: &Contents, least: usize) -> usize {
    if kind == ParameterKind::Local {
        return FIRST_LOCAL_BYTES;
    }
    let count = (FIRST_BYTES / contents.stride.max(1)).clamp(1, 4 * PERIOD);
    contents.start.saturating_add(count * contents.stride).max(least)
}

/// Makes an input of so many bytes out of a shorter or a longer one, by repeating its elements.
pub(super) fn resize(bytes: &mut Vec<u8>, start: usize, length: usize) {
    let repeated = start..bytes.len();
    while bytes.len() < length && !repeated.is_empty() {
        bytes.extend_from_within(repeated.clone());
    }
    bytes.resize(length, 0);
}

/// What all the inputs of one comparison are made with.
pub(super) struct Supplies {
    pub comparands: Comparands,
    pub is_shader: bool,
    /// Whether floats may be infinite, NaN, subnormal or huge. Vulkan promises little for those.
    pub has_extremes: bool,
    /// Whether samplers blend texels.
    pub blends: bool,
    /// Whether the code samples at a level that derivatives choose.
    pub has_implicit_levels: bool,
    /// The buffers that addresses lead to, by what they hold.
    pub addresses: Vec<(TypeId, u64)>,
    /// Whether the code makes addresses out of integers, so that any of 64 bits may be one.
    pub converts_integers: bool,
}

pub(super) struct Generator<'a> {
    pub supplies: &'a Supplies,
    pub rng: &'a mut Rng,
    pub recipe: Recipe,
    /// The length of the range along x.
    pub side: u64,
}

impl Generator<'_> {
    pub fn input(&mut self, slot: &Slot, records: usize) -> Result<Input> {
        let Slot { parameter, contents, .. } = slot;
        let (kind, bytes) = match parameter.kind {
            ParameterKind::Value => (InputKind::Value, slot.least_bytes),
            ParameterKind::Local => (InputKind::Local(slot.bytes as u64), 0),
            ParameterKind::Sampler => (InputKind::Sampler(self.sampler(slot.key)), 0),
            ParameterKind::Image(axes) | ParameterKind::SampledImage(axes) => {
                let image = image(axes, contents.element[0].ty, self.supplies.is_shader)?;
                let bytes = image.bytes_of_levels(image.levels) as usize * image.samples as usize;
                (InputKind::Image(image, Some(self.sampler(slot.key))), bytes)
            }
            ParameterKind::Buffer if parameter.port == Some(Port::Input) => {
                (InputKind::Buffer, slot.least_bytes * records)
            }
            ParameterKind::Buffer if parameter.has_records() => {
                return Ok(Input {
                    kind: InputKind::Buffer,
                    bytes: vec![0; slot.least_bytes * records],
                });
            }
            ParameterKind::Buffer => (InputKind::Buffer, slot.bytes),
        };
        Ok(Input { kind, bytes: self.fill(contents, bytes) })
    }

    fn fill(&mut self, contents: &Contents, length: usize) -> Vec<u8> {
        let period = contents.stride.saturating_mul(PERIOD);
        let fresh =
            if period == 0 { length } else { contents.start.saturating_add(period).min(length) };
        let mut bytes = vec![0; fresh];
        for field in contents.fields(fresh) {
            field.write(&mut bytes, self.number(field));
        }
        resize(&mut bytes, contents.start, length);
        bytes
    }

    /// Each sampler differs from its fellows, so that taking another one shows.
    fn sampler(&self, key: ParameterKey) -> Sampler {
        let Supplies { is_shader, blends, has_implicit_levels, .. } = *self.supplies;
        let number = match key {
            ParameterKey::Binding { binding: Binding { set, binding }, array_index, .. } => {
                binding as usize + 5 * set as usize + array_index.unwrap_or(0) as usize
            }
            ParameterKey::Argument(index) => index,
            _ => 0,
        };
        let modes =
            [Addressing::ClampToEdge, Addressing::Clamp, Addressing::Repeat, Addressing::Mirror];
        let filter = if blends { Filter::Linear } else { Filter::Nearest };
        if !is_shader {
            // Only coordinates from 0 to 1 can repeat.
            return Sampler::new(filter, modes[number % if blends { 4 } else { 2 }], blends);
        }
        let mut sampler = Sampler::new(filter, modes[2 + number % 2], true);
        (sampler.mip_filter, sampler.later_addressing[0]) =
            (filter, Some(modes[[2, 3, 0][number / 2 % 3]]));
        // Neighbouring records are far apart, which would leave all but the last level unread.
        // Such a bias hides explicit levels, so the samplers that do not blend are without it.
        let shift = if has_implicit_levels && blends { 3.0 } else { 0.0 };
        sampler.bias = Lod::new(-shift - (number / 6 % 8) as f32 / 16.0).unwrap_or_default();
        sampler
    }

    pub fn number(&mut self, field: Field) -> u64 {
        let Supplies { addresses, converts_integers, .. } = self.supplies;
        if let Some(&(_, address)) = addresses.iter().find(|it| Some(it.0) == field.target) {
            return address;
        }
        let is_address =
            field.target.is_some() || *converts_integers && field.ty == Scalar::Unsigned(64);
        match field.ty {
            _ if is_address && !addresses.is_empty() => {
                addresses[field.column.wrapping_add(self.rng.u32(..2)) as usize % addresses.len()].1
            }
            Scalar::Float(width) => self.float(width),
            Scalar::Unsigned(1) => self.rng.u64(..2),
            ty if field.is_single => self.int(self.recipe.settings, ty.bits()),
            ty => self.int(self.recipe.data, ty.bits()),
        }
    }

    fn int(&mut self, kind: Ints, bits: u32) -> u64 {
        let rng = &mut self.rng;
        match kind {
            Ints::Side => self.side,
            Ints::UpToSide => rng.u64(self.side.div_ceil(2)..=self.side),
            Ints::Between(low, high) => rng.i64(low..=high) as u64,
            Ints::Any => rng.u64(..),
            Ints::Comparands => {
                let centre = rng.choice(&self.supplies.comparands.ints).copied().unwrap_or(0);
                centre.wrapping_add([0, 0, 1, -1][rng.usize(..4)]) as u64
            }
            Ints::Edges => {
                let centres = [0, 0, 1 << (bits - 1), 1 << rng.u32(..bits)];
                u64::wrapping_add_signed(centres[rng.usize(..4)], rng.i64(-1..=1))
            }
        }
    }

    fn float(&mut self, width: u32) -> u64 {
        let (rng, format) = (&mut self.rng, Float::new(width, None));
        let sign = u64::from(rng.bool()) << (width - 1);
        match self.recipe.floats {
            Floats::Between(low, high) => format.encode(low + (high - low) * rng.f64()),
            Floats::Quarters => format.encode(f64::from(rng.i32(-16..=16)) / 4.0),
            Floats::Comparands => {
                let centre = rng.choice(&self.supplies.comparands.floats).copied().unwrap_or(0.5);
                format.encode(
                    centre + [0.0, 0.0, 0.25, -0.25][rng.usize(..4)] * centre.abs().max(1.0),
                )
            }
            Floats::Wide => sign | format.encode((40.0 * rng.f64() - 20.0).exp2()),
            Floats::Edges => {
                let [infinity, nan, half, one] =
                    [f64::INFINITY, f64::NAN, 0.5, 1.0].map(|it| format.encode(it));
                let least_normal = one - half;
                let edges =
                    [0, 1, least_normal, half, one - 1, one, one + 1, infinity - 1, infinity, nan];
                let tame =
                    [0, half, one - 1, one, one + 1, format.encode(2.0), format.encode(255.0)];
                let edges = if self.supplies.has_extremes { &edges[..] } else { &tame };
                sign | edges[rng.usize(..edges.len())]
            }
        }
    }
}

/// An image whose axes have different lengths, so that code which swaps them gives other results. One
/// with layers may be a cube, so it has six that are square.
fn image(axes: ImageAxes, texel: Scalar, has_levels: bool) -> Result<Image> {
    let format = match texel {
        Scalar::Float(_) => "rgba32f",
        Scalar::Signed(_) => "rgba32i",
        Scalar::Unsigned(_) => "rgba32ui",
    };
    let extent = match axes.dimensions {
        1 => [128, 1, 1],
        2 => [if axes.layered { 20 } else { 28 }, 20, 1],
        _ => [12, 10, 6],
    };
    let image = Image::new(&raw mut *<&mut [u8]>::default(), format.parse()?, extent);
    let (levels, samples) =
        if axes.multisampled { (1, 4) } else { (if has_levels { 4 } else { 1 }, 1) };
    Ok(Image { layers: if axes.layered { 6 } else { 1 }, levels, samples, ..image })
}
