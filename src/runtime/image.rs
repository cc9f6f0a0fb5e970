//! Images, as a caller describes them.

use std::fmt;
use std::str::FromStr;

use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};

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

/// Texels in the caller's memory.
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
    /// The mip levels, which only shaders see. Each follows the last in memory, with all its layers and half the
    /// extent, rounded down. An image with several has no gaps.
    pub levels: u32,
    /// The samples of a texel, a power of two. They lie as layers do, within each layer.
    pub samples: u32,
}

impl Image {
    /// The largest width, height, depth and number of layers.
    pub const MAX_EXTENT: u32 = abi::Image::MAX_EXTENT;

    /// An image of one layer, with no gaps.
    pub fn new(texels: *mut [u8], format: ImageFormat, extent: [u32; 3]) -> Self {
        Self {
            texels,
            format,
            extent,
            layers: 1,
            row_pitch: 0,
            slice_pitch: 0,
            levels: 1,
            samples: 1,
        }
    }

    /// The levels of a whole chain, down to one texel.
    pub fn most_levels(&self) -> u32 {
        (self.extent.into_iter().fold(1, u32::max).ilog2() + 1).min(abi::Image::MAX_LEVELS)
    }

    /// The width, height and depth of a mip level.
    pub fn extent_of(&self, level: u32) -> [u32; 3] {
        self.extent.map(|length| length.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The bytes of that many first levels, which is where the next starts.
    pub fn bytes_of_levels(&self, count: u32) -> u128 {
        let texels = |level| self.extent_of(level).map(u128::from).into_iter().product::<u128>();
        let planes = u128::from(self.layers) * u128::from(self.format.texel_bytes());
        (0..count).map(texels).sum::<u128>().saturating_mul(planes)
    }

    /// [`abi::Image::format`].
    pub(super) fn format_bits(&self) -> u32 {
        self.format.0.bits()
            | self.levels.saturating_sub(1) << abi::Image::LEVELS_SHIFT
            | self.samples.trailing_zeros() << abi::Image::SAMPLES_SHIFT
    }

    fn check_levels_and_samples(&self) -> Result<(), String> {
        let (levels, most) = (self.levels, self.most_levels());
        if !(1..=most).contains(&levels) {
            return Err(format!("it has {levels} mip levels, and its extent allows 1 to {most}"));
        }
        if !self.samples.is_power_of_two() || self.samples > 64 {
            return Err(format!("its {} samples are no power of two up to 64", self.samples));
        }
        if levels > 1 && (self.samples > 1 || self.row_pitch != 0 || self.slice_pitch != 0) {
            return Err("an image with mip levels has one sample, and no pitches".into());
        }
        Ok(())
    }

    /// Checks that every texel lies in the memory.
    pub(super) fn descriptor(&self) -> Result<abi::Image, String> {
        self.check_levels_and_samples()?;
        let Self { texels, format: ImageFormat(format), extent: [width, height, depth], .. } =
            *self;
        let layers = self.layers.saturating_mul(self.samples);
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
        let needed = if self.levels > 1 { self.bytes_of_levels(self.levels) } else { needed };
        if needed > texels.len() as u128 {
            return Err(format!(
                "its texels take {needed} bytes, and its memory has {}",
                texels.len()
            ));
        }
        let packed = abi::Image::packed(texels.cast(), format, self.extent, layers);
        let (row_pitch, slice_pitch) = (row_pitch as u64, slice_pitch as u64);
        Ok(abi::Image { format: self.format_bits(), row_pitch, slice_pitch, ..packed })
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
