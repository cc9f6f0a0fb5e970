//! Image formats, and colours as texels.

use half::f16;
use opencl_sys::{CL_RGBx as CL_RGBX, CL_sBGRA as CL_SBGRA, CL_sRGBA as CL_SRGBA, *};
use spirl::runtime::ImageFormat;

use crate::ffi::{In, Result, require};

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel: cl_channel_type,
    pub runtime: ImageFormat,
}

const ORDERS: std::ops::RangeInclusive<cl_channel_order> = CL_R..=CL_ABGR;
const CHANNELS: std::ops::RangeInclusive<cl_channel_type> = CL_SNORM_INT8..=CL_UNORM_INT_101010_2;

/// Whether OpenCL defines the pair.
fn is_defined(order: cl_channel_order, channel: cl_channel_type) -> bool {
    let is_packed =
        matches!(channel, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match order {
        CL_INTENSITY | CL_LUMINANCE => {
            matches!(channel, CL_SNORM_INT8..=CL_UNORM_INT16 | CL_HALF_FLOAT | CL_FLOAT)
        }
        CL_DEPTH => matches!(channel, CL_UNORM_INT16 | CL_FLOAT),
        CL_ARGB | CL_BGRA | CL_ABGR => {
            matches!(channel, CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8)
        }
        CL_RGB | CL_RGBX => is_packed,
        _ if channel == CL_UNORM_INT_101010_2 => order == CL_RGBA,
        _ => ORDERS.contains(&order) && CHANNELS.contains(&channel) && !is_packed,
    }
}

impl Format {
    pub fn new(order: cl_channel_order, channel: cl_channel_type) -> Result<Self> {
        require(is_defined(order, channel), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        // The specification gives its border an alpha of 0, and the conformance suite one of 1. It is
        // optional, and `CL_RGB` has the same texels.
        require(order != CL_RGBX, CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
        let runtime = ImageFormat::from_spirv(order - CL_R, channel - CL_SNORM_INT8);
        Ok(Self { order, channel, runtime: runtime.ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)? })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.flat_map(|order| CHANNELS.filter_map(move |channel| Self::new(order, channel).ok()))
    }

    pub fn suits(self, kind: cl_mem_object_type) -> bool {
        self.order != CL_DEPTH
            || matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY)
    }

    /// Whether an image may be made on the bytes of one in the other format.
    pub fn can_view(self, other: Self) -> bool {
        let plain = |order| match order {
            CL_SRGBA => CL_RGBA,
            CL_SBGRA => CL_BGRA,
            CL_DEPTH => CL_R,
            _ => order,
        };
        self.channel == other.channel && plain(self.order) == plain(other.order)
    }

    pub fn raw(self) -> cl_image_format {
        cl_image_format { image_channel_order: self.order, image_channel_data_type: self.channel }
    }

    pub fn texel_bytes(self) -> usize {
        self.runtime.texel_bytes() as usize
    }

    /// The texel for a colour: one number for a depth, and else red, green, blue and alpha.
    pub fn encode(self, colour: In<u8>) -> Option<Vec<u8>> {
        const ALPHA: usize = 3;
        let components: &[usize] = match self.order {
            CL_A => &[ALPHA],
            CL_RG => &[0, 1],
            CL_RA => &[0, ALPHA],
            CL_RGBA | CL_SRGBA => &[0, 1, 2, ALPHA],
            CL_BGRA | CL_SBGRA => &[2, 1, 0, ALPHA],
            CL_ARGB => &[ALPHA, 0, 1, 2],
            CL_ABGR => &[ALPHA, 2, 1, 0],
            _ => &[0],
        };
        let words = colour.slice(if self.order == CL_DEPTH { 4 } else { 16 })?.as_chunks().0;
        if let Some(texel) = self.pack(words) {
            return Some(texel.to_le_bytes()[..self.texel_bytes()].to_vec());
        }
        let channel = |&component: &usize| {
            let mut word = u32::from_ne_bytes(words[component]);
            if matches!(self.order, CL_SRGBA | CL_SBGRA) && component != ALPHA {
                word = to_srgb(f32::from_bits(word)).to_bits();
            }
            encode_channel(self.channel, word)
        };
        Some(components.iter().flat_map(channel).collect())
    }

    /// The texel for a colour, if its channels share one word.
    fn pack(self, colour: &[[u8; 4]]) -> Option<u32> {
        let widths = self.runtime.packed_widths()?;
        Some(widths.iter().zip(colour).fold(0, |texel, (&bits, &component)| {
            let one = (1 << bits) - 1;
            let code = (f32::from_ne_bytes(component) * one as f32).round_ties_even() as u32;
            texel << bits | code.min(one)
        }))
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Converts as `write_image` does. A cast from a float saturates, and takes NaN to 0.
fn encode_channel(channel: cl_channel_type, word: u32) -> Vec<u8> {
    let (float, signed) = (f32::from_bits(word), word.cast_signed());
    let scaled = |one: f32| (float * one).round_ties_even();
    match channel {
        CL_SNORM_INT8 => (scaled(127.0) as i8).to_ne_bytes().into(),
        CL_SNORM_INT16 => (scaled(32767.0) as i16).to_ne_bytes().into(),
        CL_UNORM_INT8 => (scaled(255.0) as u8).to_ne_bytes().into(),
        CL_UNORM_INT16 => (scaled(65535.0) as u16).to_ne_bytes().into(),
        CL_SIGNED_INT8 => (signed.clamp(-128, 127) as i8).to_ne_bytes().into(),
        CL_SIGNED_INT16 => (signed.clamp(-32768, 32767) as i16).to_ne_bytes().into(),
        CL_UNSIGNED_INT8 => (word.min(255) as u8).to_ne_bytes().into(),
        CL_UNSIGNED_INT16 => (word.min(65535) as u16).to_ne_bytes().into(),
        CL_HALF_FLOAT => f16::from_f32(float).to_ne_bytes().into(),
        _ => word.to_ne_bytes().into(),
    }
}
