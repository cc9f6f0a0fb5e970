//! A shader's bindings, and what a launch puts in them.

use std::sync::Arc;

use ash::vk::{self, DescriptorType};
use spirv::{Decoration, StorageClass};

use super::image::{self, DeclaredImage, Texture};
use super::memory::LaunchBuffer;
use super::transfer::Transfer;
use super::{DeviceContext, Owned};
use crate::model::{EntryPoint, Type, ValueFlow};
use crate::runtime::{Argument, Filter};
use crate::{Binding, Error, Module, Parameter, ParameterKind, Result};

/// One binding, which several variables may view.
pub(super) struct Descriptor {
    pub binding: Binding,
    pub ty: DescriptorType,
    pub is_writable: bool,
    /// The index of its first parameter.
    pub parameter: usize,
    image: Option<DeclaredImage>,
    /// It is sampled with a depth comparison.
    compares: bool,
}

/// What a descriptor points at during one launch.
#[derive(Default)]
pub(super) struct BoundResource {
    /// The index of its [`LaunchBuffer`], unless it is only a sampler.
    pub slot: usize,
    /// How much of a buffer the shader sees.
    range: u64,
    pub texture: Option<Texture>,
    sampler: Option<Owned<vk::Sampler>>,
}

impl Descriptor {
    /// In the order of their bindings, as the parameters are.
    pub fn all(module: &Module, entry: &EntryPoint, parameters: &[Parameter]) -> Result<Vec<Self>> {
        let (flow, mut all) = (ValueFlow::new(module, entry), Vec::<Self>::new());
        for (index, parameter) in parameters.iter().enumerate() {
            let sampling = flow.sampling(parameter.id);
            let Some(new) = Self::new(module, parameter, index, sampling.compares) else {
                continue;
            };
            let has_sampler =
                matches!(new.ty, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER);
            if has_sampler && sampling.compares && sampling.reads {
                return Err(Error::unsupported(format_args!(
                    "on a Vulkan device, using the sampler at {} both with and without a depth comparison",
                    new.binding
                )));
            }
            match all.last_mut().filter(|last| last.binding == new.binding) {
                Some(last)
                    if (last.ty, last.image, last.compares)
                        == (new.ty, new.image, new.compares) =>
                {
                    last.is_writable |= new.is_writable;
                }
                Some(_) => {
                    let what = format_args!(
                        "on a Vulkan device, two kinds of resource at {}",
                        new.binding
                    );
                    return Err(Error::unsupported(what));
                }
                None => all.push(new),
            }
        }
        Ok(all)
    }

    fn new(module: &Module, parameter: &Parameter, index: usize, compares: bool) -> Option<Self> {
        let (binding, variable) = (parameter.binding?, module.variable(parameter.id)?);
        let inner = variable.contents.map(|ty| match *module.ty(ty) {
            Type::SampledImage { image } => image,
            _ => ty,
        });
        let image = inner.and_then(|ty| match *module.ty(ty) {
            Type::Image(ty) => Some(DeclaredImage { ty, numbers: parameter.element, compares }),
            _ => None,
        });
        let is_storage = variable.storage == StorageClass::StorageBuffer
            || inner.is_some_and(|ty| module.has_decoration(ty, Decoration::BufferBlock))
            || image.is_some_and(|image| image.is_storage());
        let ty = match (parameter.kind, is_storage) {
            (ParameterKind::Image(_), true) => DescriptorType::STORAGE_IMAGE,
            (ParameterKind::Image(_), false) => DescriptorType::SAMPLED_IMAGE,
            (ParameterKind::SampledImage(_), _) => DescriptorType::COMBINED_IMAGE_SAMPLER,
            (ParameterKind::Sampler, _) => DescriptorType::SAMPLER,
            (_, true) => DescriptorType::STORAGE_BUFFER,
            (_, false) => DescriptorType::UNIFORM_BUFFER,
        };
        let is_writable = is_storage && !module.is_read_only(variable);
        Some(Self { binding, ty, is_writable, parameter: index, image, compares })
    }

    /// Makes what a checked argument needs on the device.
    pub fn prepare(
        &self,
        context: &Arc<DeviceContext>,
        parameter: &Parameter,
        argument: Argument,
        transfer: &mut Transfer,
    ) -> Result<BoundResource> {
        let (given, sampler) = match argument {
            Argument::Buffer(bytes) => {
                let range = self.range(context, parameter, bytes.len() as u64)?;
                return Ok(BoundResource {
                    slot: transfer.add(bytes, self)?,
                    range,
                    ..BoundResource::default()
                });
            }
            Argument::Image(image) => (Some(image), None),
            Argument::SampledImage(image, sampler) => (Some(image), Some(sampler)),
            Argument::Sampler(sampler) => (None, Some(sampler)),
            _ => return Err(Error::unsupported("memory of unknown size")),
        };
        let mut bound = BoundResource::default();
        if let (Some(given), Some(declared)) = (given, self.image) {
            let is_blended = sampler.is_some_and(|it| {
                [Some(it.filter), it.min_filter, Some(it.mip_filter)]
                    .contains(&Some(Filter::Linear))
            });
            bound.texture = Some(Texture::new(context, declared, &given, is_blended)?);
            bound.slot = transfer.add(given.texels, self)?;
        }
        if let Some(sampler) = sampler {
            bound.sampler =
                Some(image::sampler(context, sampler, parameter.element, self.compares)?);
        }
        Ok(bound)
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.ty, DescriptorType::STORAGE_BUFFER | DescriptorType::UNIFORM_BUFFER)
    }

    fn range(&self, context: &DeviceContext, parameter: &Parameter, given: u64) -> Result<u64> {
        let limits = context.adapter.limits();
        let (needed, limit) = match self.ty {
            DescriptorType::UNIFORM_BUFFER => (parameter.bytes, limits.max_uniform_buffer_range),
            _ => (given, limits.max_storage_buffer_range),
        };
        context.adapter.check_limit("its size", needed, limit)?;
        // Vulkan has no empty range, so an empty buffer gets one byte. The shader still sees a length of
        // 0, unless its elements are bytes.
        if given == 0 && parameter.element.is_some_and(|element| element.bits() == 8) {
            return Err(Error::unsupported("an empty buffer of bytes"));
        }
        Ok(given.clamp(1, limit.into()))
    }

    /// # Safety
    /// The set has this descriptor, and no launch is using it.
    pub unsafe fn write(
        &self,
        context: &DeviceContext,
        set: vk::DescriptorSet,
        bound: &BoundResource,
        slots: &[LaunchBuffer],
    ) {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(self.binding.binding)
            .descriptor_type(self.ty);
        let (buffer, image);
        let write = if self.is_buffer() {
            let raw = slots[bound.slot].local.handle.raw;
            buffer = [vk::DescriptorBufferInfo::default().buffer(raw).range(bound.range)];
            write.buffer_info(&buffer)
        } else {
            image = [vk::DescriptorImageInfo {
                sampler: bound.sampler.as_ref().map(|it| it.raw).unwrap_or_default(),
                image_view: bound.texture.as_ref().map(|it| it.view.raw).unwrap_or_default(),
                image_layout: image::LAYOUT,
            }];
            write.image_info(&image)
        };
        // SAFETY: the caller vouches for the set, and the slot holds the range.
        unsafe { context.device.update_descriptor_sets(&[write], &[]) };
    }
}
