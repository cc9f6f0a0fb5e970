//! Images and samplers, as a caller describes them.

use std::fmt;
use std::str::FromStr;

use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};
use spirv::{SamplerAddressingMode, SamplerFilterMode};

use crate::{Error, Result, abi};

/// How a texel is stored: an order of channels, and their type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat(abi::Format);

/// The starts of the formats' names.
const ORDER_NAMES: [(&str, Order); 15] = [
    ("r", Order::R),
    ("a", Order::A),
    ("rg", Order::RG),
    ("ra", Order::RA),
    ("rgb", Order::RGB),
    ("rgbx", Order::RGBx),
    ("rgba", Order::RGBA),
    ("bgra", Order::BGRA),
    ("argb", Order::ARGB),
    ("abgr", Order::ABGR),
    ("intensity", Order::Intensity),
    ("luminance", Order::Luminance),
    ("depth", Order::Depth),
    ("srgba", Order::sRGBA),
    ("sbgra", Order::sBGRA),
];

/// The ends of the formats' names, which are GLSL's.
const CHANNEL_NAMES: [(&str, Channel); 16] = [
    ("8", Channel::UnormInt8),
    ("16", Channel::UnormInt16),
    ("8_snorm", Channel::SnormInt8),
    ("16_snorm", Channel::SnormInt16),
    ("8i", Channel::SignedInt8),
    ("16i", Channel::SignedInt16),
    ("32i", Channel::SignedInt32),
    ("8ui", Channel::UnsignedInt8),
    ("16ui", Channel::UnsignedInt16),
    ("32ui", Channel::UnsignedInt32),
    ("16f", Channel::HalfFloat),
    ("32f", Channel::Float),
    ("565", Channel::UnormShort565),
    ("555", Channel::UnormShort555),
    ("101010", Channel::UnormInt101010),
    ("1010102", Channel::UnormInt101010_2),
];

impl ImageFormat {
    /// The format with SPIR-V's numbers for an order and a type, if it is supported. OpenCL's
    /// numbers are these plus `CL_R` and `CL_SNORM_INT8`.
    pub fn from_spirv(order: u32, channel_type: u32) -> Option<Self> {
        abi::Format::new(Order::from_u32(order)?, Channel::from_u32(channel_type)?).map(Self)
    }

    /// The size of a texel.
    pub fn texel_bytes(self) -> u32 {
        self.0.texel_bytes()
    }

    /// The bits of each channel, from the highest down, if they share one word.
    pub fn packed_widths(self) -> Option<&'static [u32]> {
        self.0.widths()
    }

    pub(super) fn order(self) -> Order {
        self.0.order
    }

    pub(super) fn channel(self) -> Channel {
        self.0.channel
    }

    pub(super) fn holds_integers(self) -> bool {
        self.0.holds_integers()
    }

    pub(super) fn bits(self) -> u32 {
        self.0.bits()
    }
}

/// Reads a name in GLSL's style: `rgba8`, `srgba8`, `bgra8_snorm`, `rg16ui`, `r32f`.
impl FromStr for ImageFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (order, channel) =
            name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
        let order = ORDER_NAMES.iter().find(|row| row.0.eq_ignore_ascii_case(order));
        let channel = CHANNEL_NAMES.iter().find(|row| row.0.eq_ignore_ascii_case(channel));
        let format =
            order.zip(channel).and_then(|(order, channel)| abi::Format::new(order.1, channel.1));
        format
            .map(Self)
            .ok_or_else(|| Error::usage(format_args!("no image format is called {name:?}")))
    }
}

/// Writes the name that [`FromStr`] reads.
impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = ORDER_NAMES.iter().find(|row| row.1 == self.order()).map_or("", |row| row.0);
        let channel =
            CHANNEL_NAMES.iter().find(|row| row.1 == self.channel()).map_or("", |row| row.0);
        write!(f, "{order}{channel}")
    }
}

/// Texels in the caller's memory, with one mip level.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Image {
    /// The memory, which starts with the first texel.
    pub texels: *mut [u8],
    /// How a texel is stored.
    pub format: ImageFormat,
    /// Width, height and depth; those that the image lacks are 1.
    pub extent: [u32; 3],
    /// At least 1. Each face of a cube is a layer.
    pub layers: u32,
    /// The bytes from one row to the next, or 0 if there is no gap.
    pub row_pitch: u64,
    /// The bytes from one slice or layer to the next, or 0 if there is no gap.
    pub slice_pitch: u64,
}

impl Image {
    /// The largest width, height, depth and number of layers.
    pub const MAX_EXTENT: u32 = abi::Image::MAX_EXTENT;

    /// An image of one layer, with no gaps.
    pub fn new(texels: *mut [u8], format: ImageFormat, extent: [u32; 3]) -> Self {
        Self { texels, format, extent, layers: 1, row_pitch: 0, slice_pitch: 0 }
    }

    /// Checks that every texel lies in the memory.
    pub(super) fn descriptor(&self) -> Result<abi::Image, String> {
        let Self {
            texels,
            format: ImageFormat(format),
            extent: [width, height, depth],
            layers,
            ..
        } = *self;
        if ![width, height, depth, layers]
            .iter()
            .all(|length| (1..=Self::MAX_EXTENT).contains(length))
        {
            return Err(format!("its sizes are not all from 1 to {}", Self::MAX_EXTENT));
        }
        let or_packed = |pitch: u64, packed: u128| if pitch == 0 { packed } else { pitch.into() };
        let row = u128::from(width) * u128::from(format.texel_bytes());
        let row_pitch = or_packed(self.row_pitch, row);
        let slice_pitch = or_packed(self.slice_pitch, row_pitch * u128::from(height));
        let slices = u128::from(depth) * u128::from(layers);
        let needed = slice_pitch
            .saturating_mul(slices - 1)
            .saturating_add(row_pitch * u128::from(height - 1) + row);
        if needed > texels.len() as u128 {
            return Err(format!(
                "its texels take {needed} bytes, and its memory has {}",
                texels.len()
            ));
        }
        let packed = abi::Image::packed(texels.cast(), format, self.extent, layers);
        Ok(abi::Image { row_pitch: row_pitch as u64, slice_pitch: slice_pitch as u64, ..packed })
    }
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// What lies between texels.
    pub filter: Filter,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Coordinates run from 0 to 1, not over the texels.
    pub normalized: bool,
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

impl Sampler {
    /// A sampler with these fields.
    pub fn new(filter: Filter, addressing: Addressing, normalized: bool) -> Self {
        Self { filter, addressing, normalized }
    }

    pub(super) fn bits(self) -> u32 {
        let filter = match self.filter {
            Filter::Nearest => SamplerFilterMode::Nearest,
            Filter::Linear => SamplerFilterMode::Linear,
        };
        let addressing = match self.addressing {
            Addressing::None => SamplerAddressingMode::None,
            Addressing::ClampToEdge => SamplerAddressingMode::ClampToEdge,
            Addressing::Clamp => SamplerAddressingMode::Clamp,
            Addressing::Repeat => SamplerAddressingMode::Repeat,
            Addressing::Mirror => SamplerAddressingMode::RepeatMirrored,
        };
        abi::Sampler { addressing, normalized: self.normalized, filter }.bits()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_a_name_that_reads_back() {
        for (order, _) in abi::Format::ORDERS {
            let packed = abi::Format::PACKED.map(|row| row.0);
            for channel in abi::Format::CHANNELS.map(|row| row.0).into_iter().chain(packed) {
                if let Some(format) = abi::Format::new(order, channel).map(ImageFormat) {
                    assert_eq!(format.to_string().parse(), Ok(format));
                }
            }
        }
    }
}
