//! Samplers, as a caller describes them.

mod text;

use spirv::{SamplerAddressingMode, SamplerFilterMode};

use crate::abi::{self, SamplerField};
use crate::{Error, Result};

/// How an image is sampled. An OpenCL kernel's has only the first three fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// What lies between texels.
    pub filter: Filter,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Coordinates run from 0 to 1, not over the texels.
    pub normalized: bool,
    /// The filter where the image is made smaller, if that is another.
    pub min_filter: Option<Filter>,
    /// What lies between mip levels.
    pub mip_filter: Filter,
    /// What lies outside along y and along z, if that differs from x.
    pub later_addressing: [Option<Addressing>; 2],
    /// The colour of [`Addressing::Clamp`].
    pub border: Border,
    /// How a shader's reference compares with a depth, for that to count as 1.
    pub comparison: Comparison,
    /// It is added to each level of detail.
    pub bias: Lod,
    /// The least level of detail.
    pub min_lod: Lod,
    /// The greatest level of detail.
    pub max_lod: Lod,
}

/// What a [`Sampler`] finds between texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the neighbours.
    Linear,
}

/// What a [`Sampler`] finds outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The kernel promises to stay inside.
    None,
    /// The nearest texel of the edge.
    ClampToEdge,
    /// The border colour.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, mirrored each time.
    Mirror,
}

/// The colour outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// All zeros.
    Transparent,
    /// Zeros, and an alpha of 1.
    Black,
    /// All ones.
    White,
}

/// A test of a reference, on the left, against a depth. The values are Vulkan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// A level of detail, in steps of 1/256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lod(i16);

impl Lod {
    /// Beyond the last level of any image.
    pub const MAX: Self = Self(abi::Image::MAX_LEVELS as i16 * 256);

    /// The nearest one. No image tells a level beyond ±16 from that.
    pub fn new(level: f32) -> Result<Self> {
        if level.is_nan() {
            return Err(Error::usage("a level of detail cannot be a NaN"));
        }
        Ok(Self(((level * 256.0).round() as i16).clamp(1 - Self::MAX.0, Self::MAX.0)))
    }

    /// As a number of levels.
    pub fn get(self) -> f32 {
        f32::from(self.0) / 256.0
    }
}

impl Addressing {
    fn mode(self) -> SamplerAddressingMode {
        match self {
            Self::None => SamplerAddressingMode::None,
            Self::ClampToEdge => SamplerAddressingMode::ClampToEdge,
            Self::Clamp => SamplerAddressingMode::Clamp,
            Self::Repeat => SamplerAddressingMode::Repeat,
            Self::Mirror => SamplerAddressingMode::RepeatMirrored,
        }
    }
}

impl Sampler {
    /// A sampler with these fields. It takes the nearest of all mip levels, has a transparent border, and
    /// compares by [`Comparison::LessOrEqual`].
    pub fn new(filter: Filter, addressing: Addressing, normalized: bool) -> Self {
        Self {
            filter,
            addressing,
            normalized,
            min_filter: None,
            mip_filter: Filter::Nearest,
            later_addressing: [None; 2],
            border: Border::Transparent,
            comparison: Comparison::LessOrEqual,
            bias: Lod::default(),
            min_lod: Lod::default(),
            max_lod: Lod::MAX,
        }
    }

    pub(super) fn bits(self) -> u64 {
        use abi::Sampler as Bits;
        let filter = match self.filter {
            Filter::Nearest => SamplerFilterMode::Nearest,
            Filter::Linear => SamplerFilterMode::Linear,
        };
        let basic =
            Bits { addressing: self.addressing.mode(), normalized: self.normalized, filter };
        let [y, z] = self.later_addressing.map(|it| it.map_or(0, |it| it.mode() as u64 + 1));
        let fields: [(SamplerField, u64); _] = [
            (Bits::LATER_ADDRESSING[0], y),
            (Bits::LATER_ADDRESSING[1], z),
            (Bits::MINIFIES_OTHERWISE, self.min_filter.is_some_and(|it| it != self.filter).into()),
            (Bits::BLENDS_LEVELS, (self.mip_filter == Filter::Linear).into()),
            (Bits::OPAQUE_BORDER, (self.border != Border::Transparent).into()),
            (Bits::WHITE_BORDER, (self.border == Border::White).into()),
            (Bits::COMPARISON, self.comparison as u64 ^ Bits::USUAL_COMPARISON),
            (Bits::LEVEL_BIAS, self.bias.0 as u64),
            (Bits::LEAST_LEVEL, self.min_lod.0 as u64),
            (Bits::LEVELS_LEFT_OUT, (Lod::MAX.0 - self.max_lod.0) as u64),
        ];
        let place =
            |((shift, width), value): (SamplerField, u64)| (value & !(u64::MAX << width)) << shift;
        fields.into_iter().map(place).fold(basic.bits().into(), |all, field| all | field)
    }
}
