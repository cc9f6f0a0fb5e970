//! Images and samplers, as generated code reads them.
//!
//! An image is passed as the address of its [`Image`], a sampler as its [`Sampler::bits`] in 8
//! bytes, and a combined one as both, in that order.

use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};
use spirv::{SamplerAddressingMode, SamplerFilterMode};

/// An image. It starts with its own size, so that it can grow at its end.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Image {
    pub size: u32,
    /// [`Format::bits`], and above those a byte with the number of further mip levels, and one with the
    /// logarithm of the number of samples. Each level follows the last, and none then has gaps.
    pub format: u32,
    /// The first texel. It and the pitches are multiples of 4, or of a smaller texel's size.
    pub texels: *mut u8,
    /// Width, height and depth, each from 1 to [`Image::MAX_EXTENT`].
    pub extent: [u32; 3],
    /// At least 1. Each face of a cube counts as a layer, and so does each sample.
    pub layers: u32,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
    /// The bytes from one slice or layer to the next.
    pub slice_pitch: u64,
}

impl Image {
    pub const MAX_EXTENT: u32 = 1 << 29;
    pub const MAX_LEVELS: u32 = 16;
    /// Where the numbers of levels and of samples lie in `format`.
    pub const LEVELS_SHIFT: u32 = 16;
    pub const SAMPLES_SHIFT: u32 = 24;

    /// An image with no gaps between its texels.
    pub fn packed(texels: *mut u8, format: Format, extent: [u32; 3], layers: u32) -> Self {
        let row_pitch = u64::from(extent[0]) * u64::from(format.texel_bytes());
        Self {
            size: size_of::<Self>() as u32,
            format: format.bits(),
            texels,
            extent,
            layers,
            row_pitch,
            slice_pitch: row_pitch * u64::from(extent[1]),
        }
    }
}

/// A component of a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The channel at this place in the texel.
    Channel(u8),
    Zero,
    One,
}

/// How a texel is stored. [`Format::new`] gives only those that can be read and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    pub order: Order,
    pub channel: Channel,
}

impl Format {
    /// Each order, with where its red, green, blue and alpha come from.
    pub const ORDERS: [(Order, [Source; 4]); 15] = {
        use Source::{Channel as At, One, Zero};
        [
            (Order::R, [At(0), Zero, Zero, One]),
            (Order::A, [Zero, Zero, Zero, At(0)]),
            (Order::RG, [At(0), At(1), Zero, One]),
            (Order::RA, [At(0), Zero, Zero, At(1)]),
            (Order::RGB, [At(0), At(1), At(2), One]),
            // The fourth channel is 1 in every texel, and 0 in the border.
            (Order::RGBx, [At(0), At(1), At(2), At(3)]),
            (Order::RGBA, [At(0), At(1), At(2), At(3)]),
            (Order::BGRA, [At(2), At(1), At(0), At(3)]),
            (Order::ARGB, [At(1), At(2), At(3), At(0)]),
            (Order::ABGR, [At(3), At(2), At(1), At(0)]),
            (Order::Intensity, [At(0), At(0), At(0), At(0)]),
            (Order::Luminance, [At(0), At(0), At(0), One]),
            (Order::Depth, [At(0), Zero, Zero, One]),
            (Order::sRGBA, [At(0), At(1), At(2), At(3)]),
            (Order::sBGRA, [At(2), At(1), At(0), At(3)]),
        ]
    };

    /// Each type of channel, with its size in bytes.
    pub const CHANNELS: [(Channel, u32); 12] = [
        (Channel::SnormInt8, 1),
        (Channel::SnormInt16, 2),
        (Channel::UnormInt8, 1),
        (Channel::UnormInt16, 2),
        (Channel::SignedInt8, 1),
        (Channel::SignedInt16, 2),
        (Channel::SignedInt32, 4),
        (Channel::UnsignedInt8, 1),
        (Channel::UnsignedInt16, 2),
        (Channel::UnsignedInt32, 4),
        (Channel::HalfFloat, 2),
        (Channel::Float, 4),
    ];

    /// Each type whose channels share one word, with their widths from the highest bits down.
    pub const PACKED: [(Channel, &[u32]); 4] = [
        (Channel::UnormShort565, &[5, 6, 5]),
        (Channel::UnormShort555, &[5, 5, 5]),
        (Channel::UnormInt101010, &[10, 10, 10]),
        (Channel::UnormInt101010_2, &[10, 10, 10, 2]),
    ];

    /// The size of a texel with channels of these widths.
    pub fn packed_bytes(widths: &[u32]) -> u32 {
        widths.iter().sum::<u32>().div_ceil(8)
    }

    /// The widths of its channels, if they share one word.
    pub fn widths(self) -> Option<&'static [u32]> {
        Self::PACKED.iter().find(|row| row.0 == self.channel).map(|row| row.1)
    }

    /// The format, if it is supported.
    pub fn new(order: Order, channel: Channel) -> Option<Self> {
        let has_three = matches!(order, Order::RGB | Order::RGBx);
        if let Some(widths) = (Self { order, channel }).widths() {
            let fits = if widths.len() == 3 { has_three } else { order == Order::RGBA };
            return fits.then_some(Self { order, channel });
        }
        let listed = !has_three
            && Self::ORDERS.iter().any(|row| row.0 == order)
            && Self::CHANNELS.iter().any(|row| row.0 == channel);
        let srgb = matches!(order, Order::sRGBA | Order::sBGRA);
        (listed && (!srgb || channel == Channel::UnormInt8)).then_some(Self { order, channel })
    }

    /// SPIR-V's number for the order in the low byte, and for the channel type in the next.
    pub fn bits(self) -> u32 {
        self.order as u32 | (self.channel as u32) << 8
    }

    /// How many channels a texel of that order stores, unless they are packed.
    pub fn channel_count(order: Order) -> u32 {
        match order {
            Order::R | Order::A | Order::Intensity | Order::Luminance | Order::Depth => 1,
            Order::RG | Order::RA => 2,
            _ => 4,
        }
    }

    /// Whether its texels are read as integers, and not as floats.
    pub fn holds_integers(self) -> bool {
        use Channel::*;
        matches!(
            self.channel,
            SignedInt8 | SignedInt16 | SignedInt32 | UnsignedInt8 | UnsignedInt16 | UnsignedInt32
        )
    }

    pub fn texel_bytes(self) -> u32 {
        let bytes = Self::CHANNELS.iter().find(|row| row.0 == self.channel).map_or(0, |row| row.1);
        self.widths().map_or(bytes * Self::channel_count(self.order), Self::packed_bytes)
    }
}

pub(crate) type SamplerField = (u32, u32);

/// How an image is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sampler {
    pub addressing: SamplerAddressingMode,
    /// Coordinates run from 0 to 1, not over the texels.
    pub normalized: bool,
    pub filter: SamplerFilterMode,
}

impl Sampler {
    pub const NORMALIZED: u32 = 1;
    /// Twice SPIR-V's number for the mode.
    pub const ADDRESSING: u32 = 0xE;
    pub const NEAREST: u32 = 0x10;
    pub const LINEAR: u32 = 0x20;

    /// The fields that only a shader's sampler has, each as its lowest bit and its width. Zeros give the
    /// sampler that the bits below describe.
    ///
    /// One more than SPIR-V's number for the mode along y and along z, where that differs.
    pub const LATER_ADDRESSING: [SamplerField; 2] = [(6, 3), (9, 3)];
    /// A minified image takes the other filter.
    pub const MINIFIES_OTHERWISE: SamplerField = (12, 1);
    pub const BLENDS_LEVELS: SamplerField = (13, 1);
    /// The border's alpha is 1, and its other components are.
    pub const OPAQUE_BORDER: SamplerField = (14, 1);
    pub const WHITE_BORDER: SamplerField = (15, 1);
    /// Whether a reference passes that is less than the depth, equal to it or greater, as in Vulkan's
    /// `VkCompareOp`. The first two bits are inverted.
    pub const COMPARISON: SamplerField = (16, 3);
    pub const USUAL_COMPARISON: u64 = 0b011;
    /// The bias, the least level, and [`Image::MAX_LEVELS`] less the greatest: signed, in 256ths.
    pub const LEVEL_BIAS: SamplerField = (19, 14);
    pub const LEAST_LEVEL: SamplerField = (33, 14);
    pub const LEVELS_LEFT_OUT: SamplerField = (47, 14);

    /// The sampler of an `OpConstantSampler` with these literals.
    pub fn from_spirv(addressing: u32, normalized: u32, filter: u32) -> Option<Self> {
        Some(Self {
            addressing: SamplerAddressingMode::from_u32(addressing)?,
            normalized: normalized != 0,
            filter: SamplerFilterMode::from_u32(filter)?,
        })
    }

    /// The sampler as OpenCL C's `CLK_` constants spell it.
    pub fn bits(self) -> u32 {
        let filter = match self.filter {
            SamplerFilterMode::Nearest => Self::NEAREST,
            SamplerFilterMode::Linear => Self::LINEAR,
        };
        u32::from(self.normalized) | (self.addressing as u32) << 1 | filter
    }
}
