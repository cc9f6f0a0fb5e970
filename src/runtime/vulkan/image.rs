//! Images and samplers, which last for one launch. Texels go through a slot, as a buffer's bytes do.

use std::sync::Arc;

use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use spirv::Dim;

use super::memory::{LaunchBuffer, allocate};
use super::queue::Commands;
use super::{DeviceContext, Owned, format};
use crate::runtime::{Addressing, Border, Filter, Image, ImageFormat, Sampler};
use crate::{Error, Result, Scalar, model};

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// An image as a shader declares it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct DeclaredImage {
    pub ty: model::Image,
    pub numbers: Option<Scalar>,
    /// It is sampled with a depth comparison, which takes a format of depths.
    pub compares: bool,
}

pub(super) struct Texture {
    pub view: Owned<vk::ImageView>,
    image: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    /// For each mip level.
    copies: Vec<vk::BufferImageCopy>,
}

impl DeclaredImage {
    pub fn is_storage(&self) -> bool {
        self.ty.sampled == 2
    }

    fn view_type(&self) -> Result<(vk::ImageType, vk::ImageViewType)> {
        use vk::{ImageType as Type, ImageViewType as View};
        Ok(match (self.ty.dim, self.ty.arrayed) {
            _ if self.ty.multisampled => return Err(Error::unsupported("a multisampled image")),
            (Dim::Dim1D, false) => (Type::TYPE_1D, View::TYPE_1D),
            (Dim::Dim1D, true) => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
            (Dim::Dim2D, false) => (Type::TYPE_2D, View::TYPE_2D),
            (Dim::Dim2D, true) => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            (Dim::Dim3D, false) => (Type::TYPE_3D, View::TYPE_3D),
            (Dim::DimCube, false) => (Type::TYPE_2D, View::CUBE),
            (Dim::DimCube, true) => (Type::TYPE_2D, View::CUBE_ARRAY),
            (dim, _) => return Err(Error::unsupported(format_args!("an image of {dim:?}"))),
        })
    }

    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.compares { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }

    /// Vulkan converts nothing: the format must be the declared one, and hold the shader's kind of number.
    fn format(&self, given: ImageFormat) -> Result<vk::Format> {
        if self.compares {
            return format::of_depths(given).ok_or_else(|| {
                Error::unsupported(format_args!(
                    "a depth comparison with {given}, which is not r16 or r32f,"
                ))
            });
        }
        let (format, declarable) = format::equivalents(given)
            .ok_or_else(|| Error::unsupported("that order of channels"))?;
        let declared = self.ty.format;
        if self.is_storage() && declared != spirv::ImageFormat::Unknown && declared != declarable {
            let in_glsl = format!("{declared:?}").replace("Snorm", "_snorm").to_lowercase();
            return Err(Error::usage(format_args!("it is {in_glsl}, and was given {given}")));
        }
        match self.numbers {
            Some(read) if read != format::read_as(given) => {
                Err(Error::usage(format_args!("it has {read}, and was given {given}")))
            }
            _ => Ok(format),
        }
    }
}

impl Texture {
    pub fn new(
        context: &Arc<DeviceContext>,
        declared: DeclaredImage,
        given: &Image,
        is_blended: bool,
    ) -> Result<Self> {
        let ((ty, view_type), format) = (declared.view_type()?, declared.format(given.format)?);
        let copies = level_copies(given, declared.aspect())?;
        let usage = if declared.is_storage() { Usage::STORAGE } else { Usage::SAMPLED };
        let flags = match declared.ty.dim {
            Dim::DimCube => vk::ImageCreateFlags::CUBE_COMPATIBLE,
            _ => vk::ImageCreateFlags::empty(),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(ty)
            .format(format)
            .extent(copies[0].image_extent)
            .mip_levels(given.levels)
            .array_layers(given.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // Any format of depths can be filtered after a comparison.
        check_support(context, &info, is_blended && !declared.compares)?;
        let image = context.own(call!(context, create_image(&info, None))?);
        // SAFETY: the image is live.
        let needs = unsafe { context.device.get_image_memory_requirements(image.raw) };
        let memory = allocate(context, needs, &[vk::MemoryPropertyFlags::DEVICE_LOCAL])?;
        call!(context, bind_image_memory(image.raw, memory.raw, 0))?;
        let info = vk::ImageViewCreateInfo::default()
            .image(image.raw)
            .view_type(view_type)
            .format(format)
            .subresource_range(every_layer(declared.aspect()));
        let view = context.own(call!(context, create_image_view(&info, None))?);
        Ok(Self { view, image, _memory: memory, copies })
    }

    pub fn fill(&self, Commands { device, raw }: Commands, slot: &LaunchBuffer) {
        let barrier = [vk::ImageMemoryBarrier::default()
            .image(self.image.raw)
            .new_layout(LAYOUT)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .subresource_range(every_layer(self.copies[0].image_subresource.aspect_mask))];
        let (stage, buffer) = (vk::PipelineStageFlags::TRANSFER, slot.local.handle.raw);
        // SAFETY: the buffer is being recorded, and the slot holds every texel.
        unsafe {
            device.cmd_pipeline_barrier(raw, stage, stage, Default::default(), &[], &[], &barrier);
            device.cmd_copy_buffer_to_image(raw, buffer, self.image.raw, LAYOUT, &self.copies);
        }
    }

    pub fn drain(&self, Commands { device, raw }: Commands, slot: &LaunchBuffer) {
        let buffer = slot.local.handle.raw;
        // SAFETY: as above.
        unsafe {
            device.cmd_copy_image_to_buffer(raw, self.image.raw, LAYOUT, buffer, &self.copies)
        }
    }
}

fn every_layer(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(aspect)
        .level_count(vk::REMAINING_MIP_LEVELS);
    range.layer_count(vk::REMAINING_ARRAY_LAYERS)
}

fn level_copies(image: &Image, aspect: vk::ImageAspectFlags) -> Result<Vec<vk::BufferImageCopy>> {
    let first = first_level(image, aspect)?;
    let later = (1..image.levels).map(|level| {
        let [width, height, depth] = image.extent_of(level);
        vk::BufferImageCopy::default()
            .buffer_offset(image.bytes_of_levels(level) as u64)
            .image_subresource(first.image_subresource.mip_level(level))
            .image_extent(vk::Extent3D { width, height, depth })
    });
    Ok([first].into_iter().chain(later).collect())
}

fn first_level(image: &Image, aspect: vk::ImageAspectFlags) -> Result<vk::BufferImageCopy> {
    let laid_out = image.descriptor().map_err(Error::usage)?;
    let [width, height, depth] = image.extent;
    let count = |pitch: u64, unit: u64, least: u32| {
        let count = u32::try_from(pitch / unit).ok();
        (count.filter(|&count| pitch.is_multiple_of(unit) && count >= least))
            .ok_or_else(|| Error::unsupported("a pitch that is not of whole texels and rows"))
    };
    let layers =
        vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(image.layers);
    Ok(vk::BufferImageCopy::default()
        .buffer_row_length(count(laid_out.row_pitch, image.format.texel_bytes().into(), width)?)
        .buffer_image_height(count(laid_out.slice_pitch, laid_out.row_pitch, height)?)
        .image_subresource(layers)
        .image_extent(vk::Extent3D { width, height, depth }))
}

fn check_support(
    context: &DeviceContext,
    info: &vk::ImageCreateInfo,
    is_blended: bool,
) -> Result<()> {
    let (instance, adapter) = (&context.instance.raw, &context.adapter);
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = *info;
    // SAFETY: the adapter is of this instance.
    let (features, limits) = unsafe {
        (
            instance.get_physical_device_format_properties(adapter.raw, format),
            instance.get_physical_device_image_format_properties(
                adapter.raw,
                format,
                image_type,
                tiling,
                usage,
                flags,
            ),
        )
    };
    let blends = features.optimal_tiling_features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR);
    let limits = (limits.ok().filter(|_| blends || !is_blended))
        .ok_or_else(|| Error::unsupported(format_args!("this use of {format:?}")))?;
    adapter.check_limit("its width", extent.width.into(), limits.max_extent.width)?;
    adapter.check_limit("its height", extent.height.into(), limits.max_extent.height)?;
    adapter.check_limit("its depth", extent.depth.into(), limits.max_extent.depth)?;
    adapter.check_limit("its count of layers", info.array_layers.into(), limits.max_array_layers)
}

pub(super) fn sampler(
    context: &Arc<DeviceContext>,
    sampler: Sampler,
    numbers: Option<Scalar>,
    compares: bool,
) -> Result<Owned<vk::Sampler>> {
    use vk::SamplerAddressMode as Mode;
    if !sampler.normalized {
        return Err(Error::unsupported("a sampler whose coordinates are not normalised"));
    }
    let filter = |filter| match filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    };
    let mode = |own: Option<Addressing>| match own.unwrap_or(sampler.addressing) {
        Addressing::None | Addressing::ClampToEdge => Mode::CLAMP_TO_EDGE,
        Addressing::Clamp => Mode::CLAMP_TO_BORDER,
        Addressing::Repeat => Mode::REPEAT,
        Addressing::Mirror => Mode::MIRRORED_REPEAT,
    };
    let border = match (sampler.border, numbers.is_none_or(Scalar::is_float)) {
        (Border::Transparent, true) => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        (Border::Transparent, false) => vk::BorderColor::INT_TRANSPARENT_BLACK,
        (Border::Black, true) => vk::BorderColor::FLOAT_OPAQUE_BLACK,
        (Border::Black, false) => vk::BorderColor::INT_OPAQUE_BLACK,
        (Border::White, true) => vk::BorderColor::FLOAT_OPAQUE_WHITE,
        (Border::White, false) => vk::BorderColor::INT_OPAQUE_WHITE,
    };
    let between_levels = match sampler.mip_filter {
        Filter::Nearest => vk::SamplerMipmapMode::NEAREST,
        Filter::Linear => vk::SamplerMipmapMode::LINEAR,
    };
    if sampler.min_lod > sampler.max_lod {
        return Err(Error::usage("the sampler's least level of detail is above its greatest"));
    }
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter(sampler.filter))
        .min_filter(filter(sampler.min_filter.unwrap_or(sampler.filter)))
        .mipmap_mode(between_levels)
        .mip_lod_bias(sampler.bias.get())
        .min_lod(sampler.min_lod.get())
        .max_lod(sampler.max_lod.get())
        .address_mode_u(mode(None))
        .address_mode_v(mode(sampler.later_addressing[0]))
        .address_mode_w(mode(sampler.later_addressing[1]))
        .compare_enable(compares)
        .compare_op(vk::CompareOp::from_raw(sampler.comparison as i32))
        .border_color(border);
    Ok(context.own(call!(context, create_sampler(&info, None))?))
}
