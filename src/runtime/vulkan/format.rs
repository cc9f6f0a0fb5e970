//! Vulkan's and SPIR-V's names for the formats of images.

use ash::vk::Format as F;
use spirv::ImageFormat::*;
use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};

use crate::Scalar;
use crate::runtime::ImageFormat;

/// Vulkan's format, and the one that a shader declares for a storage image of it. That is `Unknown` where
/// SPIR-V has no name for it.
pub(super) fn equivalents(format: ImageFormat) -> Option<(F, spirv::ImageFormat)> {
    let [one, two, four] = by_channel_count(format.channel())?;
    Some(match (format.order(), format.channel()) {
        (Order::R, _) => one,
        (Order::RG, _) => two,
        (Order::RGBA, _) => four,
        (Order::BGRA, Channel::UnormInt8) => (F::B8G8R8A8_UNORM, Unknown),
        (Order::sRGBA, Channel::UnormInt8) => (F::R8G8B8A8_SRGB, Unknown),
        (Order::sBGRA, Channel::UnormInt8) => (F::B8G8R8A8_SRGB, Unknown),
        _ => return None,
    })
}

/// Vulkan's format for an image that holds depths.
pub(super) fn of_depths(format: ImageFormat) -> Option<F> {
    match (format.order(), format.channel()) {
        (Order::R | Order::Depth, Channel::UnormInt16) => Some(F::D16_UNORM),
        (Order::R | Order::Depth, Channel::Float) => Some(F::D32_SFLOAT),
        _ => None,
    }
}

/// The formats of one, two and four such channels.
#[rustfmt::skip]
fn by_channel_count(channel: Channel) -> Option<[(F, spirv::ImageFormat); 3]> {
    Some(match channel {
        Channel::UnormInt8 => [(F::R8_UNORM, R8), (F::R8G8_UNORM, Rg8), (F::R8G8B8A8_UNORM, Rgba8)],
        Channel::UnormInt16 => [(F::R16_UNORM, R16), (F::R16G16_UNORM, Rg16), (F::R16G16B16A16_UNORM, Rgba16)],
        Channel::SnormInt8 => [(F::R8_SNORM, R8Snorm), (F::R8G8_SNORM, Rg8Snorm), (F::R8G8B8A8_SNORM, Rgba8Snorm)],
        Channel::SnormInt16 => [(F::R16_SNORM, R16Snorm), (F::R16G16_SNORM, Rg16Snorm), (F::R16G16B16A16_SNORM, Rgba16Snorm)],
        Channel::SignedInt8 => [(F::R8_SINT, R8i), (F::R8G8_SINT, Rg8i), (F::R8G8B8A8_SINT, Rgba8i)],
        Channel::SignedInt16 => [(F::R16_SINT, R16i), (F::R16G16_SINT, Rg16i), (F::R16G16B16A16_SINT, Rgba16i)],
        Channel::SignedInt32 => [(F::R32_SINT, R32i), (F::R32G32_SINT, Rg32i), (F::R32G32B32A32_SINT, Rgba32i)],
        Channel::UnsignedInt8 => [(F::R8_UINT, R8ui), (F::R8G8_UINT, Rg8ui), (F::R8G8B8A8_UINT, Rgba8ui)],
        Channel::UnsignedInt16 => [(F::R16_UINT, R16ui), (F::R16G16_UINT, Rg16ui), (F::R16G16B16A16_UINT, Rgba16ui)],
        Channel::UnsignedInt32 => [(F::R32_UINT, R32ui), (F::R32G32_UINT, Rg32ui), (F::R32G32B32A32_UINT, Rgba32ui)],
        Channel::HalfFloat => [(F::R16_SFLOAT, R16f), (F::R16G16_SFLOAT, Rg16f), (F::R16G16B16A16_SFLOAT, Rgba16f)],
        Channel::Float => [(F::R32_SFLOAT, R32f), (F::R32G32_SFLOAT, Rg32f), (F::R32G32B32A32_SFLOAT, Rgba32f)],
        _ => return None,
    })
}

/// The type of number that a shader reads from an image of this format.
pub(super) fn read_as(format: ImageFormat) -> Scalar {
    match format.channel() {
        Channel::UnsignedInt8 | Channel::UnsignedInt16 | Channel::UnsignedInt32 => {
            Scalar::Unsigned(32)
        }
        Channel::SignedInt8 | Channel::SignedInt16 | Channel::SignedInt32 => Scalar::Signed(32),
        _ => Scalar::Float(32),
    }
}
