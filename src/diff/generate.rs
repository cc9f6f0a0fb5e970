//! Seeded inputs.
//!
//! Random bits alone would mostly make a kernel fault or return at once. So each run follows a
//! [`Recipe`], and most recipes keep integers small enough to be sizes and indices.

use fastrand::Rng;

use super::comparands::Comparands;
use super::contents::{Contents, Field};
use super::input::{Input, InputKind};
use super::tolerance::byte_count;
use crate::model::number::Float;
use crate::runtime::{Addressing, Filter, Image, Sampler};
use crate::{Binding, ImageAxes, Limits, Parameter, ParameterKind, Result, Scalar};

const LOCAL_BYTES: u64 = 64 << 10;
const MOST_BYTES: u64 = 1 << 28;
/// A buffer repeats after this many elements. It is a prime, so that no likely stride hides a wrong index.
const PERIOD: usize = 1021;

#[derive(Clone, Copy)]
enum Ints {
    /// The length of the range along x.
    Side,
    /// From half of that length to all of it.
    UpToSide,
    Between(i64, i64),
    Any,
    Edges,
    /// The comparand with this number; with `true`, as often the length of the range.
    Comparand(usize, bool),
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
    /// How many elements a buffer has.
    elements: usize,
}

const fn recipe(settings: Ints, data: Ints, floats: Floats) -> Recipe {
    Recipe { settings, data, floats, elements: 1 << 15 }
}

pub(super) const RECIPES: [Recipe; 10] = [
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
];

/// For a kernel that has faulted or written nothing on all the others.
pub(super) const LAST_RESORTS: [Recipe; 4] = [
    Recipe { elements: 1 << 21, ..RECIPES[0] },
    Recipe {
        elements: 1 << 21,
        ..recipe(Ints::Between(1, 1), Ints::Between(1, 1), Floats::Between(0.0, 1.0))
    },
    recipe(Ints::Between(0, 0), Ints::Between(0, 0), Floats::Between(0.0, 1.0)),
    recipe(Ints::Between(0, 1), Ints::Between(-1, 0), Floats::Quarters),
];

/// How many comparands get runs of their own.
const MOST_AIMED: usize = 16;

/// Recipes that give the settings the value of each comparand in turn.
pub(super) fn aimed_recipes(comparands: &Comparands) -> Vec<Recipe> {
    let count = comparands.ints.len().max(comparands.floats.len()).min(MOST_AIMED);
    let aimed = |number| [false, true].map(|is_mixed| Ints::Comparand(number, is_mixed));
    (0..count)
        .flat_map(aimed)
        .map(|settings| recipe(settings, Ints::Comparands, Floats::Comparands))
        .collect()
}

pub(super) struct Generator<'a> {
    pub comparands: &'a Comparands,
    pub rng: Rng,
    pub recipe: Recipe,
    /// The length of the range along x.
    pub side: u64,
    pub is_shader: bool,
    /// Whether samplers blend texels.
    pub blends: bool,
}

impl Generator<'_> {
    /// `least_bytes` is the most that either side needs of it.
    pub fn input(
        &mut self,
        parameter: &Parameter,
        contents: &Contents,
        least_bytes: u64,
    ) -> Result<Input> {
        Limits::check("the size of a generated argument", least_bytes, MOST_BYTES)?;
        let least = least_bytes as usize;
        let (kind, bytes) = match parameter.kind {
            ParameterKind::Value => (InputKind::Value, least),
            ParameterKind::Local => (InputKind::Local(LOCAL_BYTES), 0),
            ParameterKind::Sampler => (InputKind::Sampler(self.sampler(parameter)), 0),
            ParameterKind::Image(axes) | ParameterKind::SampledImage(axes) => {
                let has_levels = self.is_shader && parameter.port.is_none();
                let image = image(axes, contents.element[0].ty, has_levels)?;
                let bytes = image.bytes_of_levels(image.levels) as usize * image.samples as usize;
                (InputKind::Image(image, Some(self.sampler(parameter))), bytes)
            }
            ParameterKind::Buffer if parameter.port.is_some() => {
                let bytes = least.saturating_mul(self.side as usize);
                Limits::check("the size of a generated argument", bytes as u64, MOST_BYTES)?;
                if parameter.port != Some(crate::Port::Input) {
                    return Ok(Input { kind: InputKind::Buffer, bytes: vec![0; bytes] });
                }
                (InputKind::Buffer, bytes)
            }
            ParameterKind::Buffer => {
                // A whole number of elements. Those of more than 16 bytes are fewer, to bound the size.
                let room = self.recipe.elements * contents.stride.clamp(4, 16);
                let count = (room / contents.stride.max(1)).max(512);
                let bytes = contents.start.saturating_add(count.saturating_mul(contents.stride));
                (InputKind::Buffer, bytes.min(MOST_BYTES as usize).max(least))
            }
        };
        Ok(Input { kind, bytes: self.fill(contents, bytes) })
    }

    fn fill(&mut self, contents: &Contents, length: usize) -> Vec<u8> {
        let period = contents.stride.saturating_mul(PERIOD);
        let fresh =
            if period == 0 { length } else { contents.start.saturating_add(period).min(length) };
        let mut bytes = vec![0; fresh];
        for field in contents.fields(fresh) {
            let count = byte_count(field.ty);
            bytes[field.offset..][..count]
                .copy_from_slice(&self.number(field).to_le_bytes()[..count]);
        }
        while bytes.len() < length {
            bytes.extend_from_within(contents.start..fresh);
        }
        bytes.truncate(length);
        bytes
    }

    /// A shader's samplers differ by their binding, so that taking another one shows.
    fn sampler(&self, parameter: &Parameter) -> Sampler {
        let Some(Binding { set, binding }) = parameter.binding else {
            return match self.blends {
                true => Sampler::new(Filter::Linear, Addressing::ClampToEdge, true),
                false => Sampler::new(Filter::Nearest, Addressing::Clamp, false),
            };
        };
        let modes =
            [Addressing::Clamp, Addressing::Repeat, Addressing::Mirror, Addressing::ClampToEdge];
        let number =
            (binding as usize + 5 * set as usize + parameter.array_index.unwrap_or(0) as usize)
                + usize::from(self.blends);
        let filter = if self.blends { Filter::Linear } else { Filter::Nearest };
        let mut sampler = Sampler::new(filter, modes[number % 4], true);
        (sampler.mip_filter, sampler.later_addressing[0]) =
            (filter, Some(modes[(number + number / 4) % 4]));
        sampler
    }

    fn number(&mut self, field: Field) -> u64 {
        match field.ty {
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
            Ints::Comparand(number, is_mixed) => {
                let aim = self.comparands.ints.get(number).filter(|_| !is_mixed || rng.bool());
                aim.map_or(self.side, |&it| it as u64)
            }
            Ints::Comparands => {
                let centre = rng.choice(&self.comparands.ints).copied().unwrap_or(0);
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
                let centre = rng.choice(&self.comparands.floats).copied().unwrap_or(0.5);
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
