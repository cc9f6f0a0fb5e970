//! A compute pipeline with its descriptor sets, and its launch.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk::{self, DescriptorType, ShaderStageFlags};
use spirv::StorageClass;

use super::descriptor::Descriptor;
use super::queue::Commands;
use super::transfer::Transfer;
use super::{Adapter, DeviceContext, Owned, Vulkan};
use crate::runtime::{Argument, Grid, Kernel, argument, lock};
use crate::{Binding, Error, Result};

/// Drivers keep a table as long as the highest binding.
const MAX_BINDING: u32 = 1 << 16;

pub(crate) struct Pipeline {
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    /// Written only under the queue's lock.
    sets: Vec<vk::DescriptorSet>,
    _pool: Option<Owned<vk::DescriptorPool>>,
    _set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
    descriptors: Vec<Descriptor>,
    push_bytes: u32,
    vulkan: Arc<Vulkan>,
}

impl Pipeline {
    /// # Safety
    /// As for [`Device::load`](crate::runtime::Device::load).
    pub unsafe fn new(vulkan: &Arc<Vulkan>, kernel: &Kernel) -> Result<Self> {
        let (context, module) = (&vulkan.context, kernel.program.module());
        context.support.check(module, &kernel.state.source.entry, vulkan.name())?;
        if kernel.parameters().iter().any(|parameter| parameter.array_index.is_some()) {
            return Err(Error::unsupported("an array of descriptors on a Vulkan device"));
        }
        let descriptors = Descriptor::all(module, &kernel.state.source.entry, kernel.parameters())?;
        let push = kernel.parameters().iter().find(|parameter| parameter.binding.is_none());
        let push_bytes = push.map_or(0, |parameter| {
            let block = module.variable(parameter.id).and_then(|variable| variable.contents);
            block.map_or(0, |block| module.declared_size(block)).max(parameter.bytes)
        });
        check_limits(&context.adapter, kernel, &descriptors, push_bytes)?;
        check_counts(&context.adapter, &descriptors)?;
        let push_bytes = push_bytes.next_multiple_of(4) as u32;

        let set_count = descriptors.last().map_or(0, |last| last.binding.set + 1);
        let set_layouts = (0..set_count)
            .map(|set| set_layout(context, descriptors.iter().filter(|it| it.binding.set == set)))
            .collect::<Result<Vec<_>>>()?;
        let raw_layouts: Vec<_> = set_layouts.iter().map(|layout| layout.raw).collect();
        let range = vk::PushConstantRange::default()
            .stage_flags(ShaderStageFlags::COMPUTE)
            .size(push_bytes);
        let ranges = Vec::from_iter((push_bytes != 0).then_some(range));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&raw_layouts)
            .push_constant_ranges(&ranges);
        let layout = context.own(call!(context, create_pipeline_layout(&info, None))?);
        let (pool, sets) = allocate_sets(context, &descriptors, &raw_layouts)?;
        Ok(Self {
            // SAFETY: the caller vouches for the module, and the device has what it needs.
            raw: unsafe { compile(context, kernel, layout.raw) }?,
            layout,
            sets,
            _pool: pool,
            _set_layouts: set_layouts,
            descriptors,
            push_bytes,
            vulkan: Arc::clone(vulkan),
        })
    }

    /// # Safety
    /// As for [`Shader::run`](crate::runtime::Shader::run).
    pub unsafe fn run(&self, kernel: &Kernel, grid: Grid, arguments: &[Argument]) -> Result<()> {
        argument::check(kernel, arguments)?;
        let groups = self.group_count(kernel, grid)?;
        let mut transfer = Transfer::default();
        let context = &self.vulkan.context;
        let mut bound = Vec::new();
        for descriptor in &self.descriptors {
            let (binding, index) = (descriptor.binding, descriptor.parameter);
            let parameter = &kernel.parameters()[index];
            let with_place = |error: Error| {
                Error::new(
                    error.kind(),
                    format_args!("on a Vulkan device, {binding}, {parameter}: {error}"),
                )
            };
            bound.push(
                descriptor
                    .prepare(context, parameter, arguments[index], &mut transfer)
                    .map_err(with_place)?,
            );
        }
        let mut push = match arguments.last() {
            Some(Argument::Value(bytes)) => bytes.to_vec(),
            _ => Vec::new(),
        };
        push.resize(self.push_bytes as usize, 0);

        let mut queue = lock(&self.vulkan.queue);
        queue.reserve(transfer.sizes())?;
        // SAFETY: the caller vouches for the memory.
        unsafe { transfer.fill(&mut queue.slots) };
        for (descriptor, bound) in self.descriptors.iter().zip(&bound) {
            let set = self.sets[descriptor.binding.set as usize];
            // SAFETY: the set was made for these descriptors, and we hold the queue.
            unsafe { descriptor.write(context, set, bound, &queue.slots) };
        }
        queue.submit(|commands, slots| {
            let textures = self.descriptors.iter().zip(&bound).filter_map(|(descriptor, bound)| {
                Some((bound.texture.as_ref()?, &slots[bound.slot], descriptor.is_writable))
            });
            transfer.around(commands, slots, || {
                for (texture, slot, _) in textures.clone() {
                    texture.fill(commands, slot);
                }
                commands.barrier();
                self.dispatch(commands, &push, groups);
                commands.barrier();
                for (texture, slot, _) in textures.filter(|&(.., is_writable)| is_writable) {
                    texture.drain(commands, slot);
                }
            });
        })?;
        // SAFETY: as above.
        unsafe { transfer.drain(&mut queue.slots) }
    }

    fn group_count(&self, kernel: &Kernel, grid: Grid) -> Result<[u32; 3]> {
        let extent = grid.resolve(kernel.signature().required_group_size)?;
        extent.require_whole_groups()?;
        if extent.offset != [0; 3] {
            return Err(Error::unsupported("on a Vulkan device, an offset of the range"));
        }
        let (adapter, count) = (&self.vulkan.context.adapter, extent.group_count());
        for (axis, name) in ['x', 'y', 'z'].into_iter().enumerate() {
            let limit = adapter.limits().max_compute_work_group_count[axis];
            adapter.check_limit(
                format_args!("the count of groups along {name}"),
                count[axis],
                limit,
            )?;
        }
        extent.require_narrow_ids()?;
        Ok(count.map(|count| count as u32))
    }

    fn dispatch(&self, Commands { device, raw }: Commands, push: &[u8], [x, y, z]: [u32; 3]) {
        let (point, layout) = (vk::PipelineBindPoint::COMPUTE, self.layout.raw);
        // SAFETY: the buffer is being recorded, the sets are written, and the limits are checked.
        unsafe {
            device.cmd_bind_pipeline(raw, point, self.raw.raw);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(raw, point, layout, 0, &self.sets, &[]);
            }
            if !push.is_empty() {
                device.cmd_push_constants(raw, layout, ShaderStageFlags::COMPUTE, 0, push);
            }
            device.cmd_dispatch(raw, x, y, z);
        }
    }
}

fn check_limits(
    adapter: &Adapter,
    kernel: &Kernel,
    descriptors: &[Descriptor],
    push_bytes: u64,
) -> Result<()> {
    let (module, limits) = (kernel.program.module(), adapter.limits());
    let group = kernel
        .required_group_size()
        .ok_or_else(|| Error::invalid("the compute shader has no group size"))?;
    let shared_bytes = (module.used_variables(&kernel.state.source.entry).into_iter())
        .filter(|variable| variable.storage == StorageClass::Workgroup)
        .filter_map(|variable| module.layout(variable.contents?))
        .fold(0, |sum, layout| layout.size.saturating_add(sum));
    let highest = |of: fn(Binding) -> u32| {
        descriptors.iter().map(|it| u64::from(of(it.binding))).max().unwrap_or(0)
    };
    let [x, y, z] = limits.max_compute_work_group_size;
    let items = group.into_iter().fold(1, u64::saturating_mul);
    [
        ("the group size along x", group[0], x),
        ("the group size along y", group[1], y),
        ("the group size along z", group[2], z),
        ("the count of invocations in a group", items, limits.max_compute_work_group_invocations),
        ("the size of the shared memory", shared_bytes, limits.max_compute_shared_memory_size),
        ("the size of the push constants", push_bytes, limits.max_push_constants_size),
        ("the highest set", highest(|it| it.set), limits.max_bound_descriptor_sets - 1),
        ("the highest binding", highest(|it| it.binding), MAX_BINDING),
        ("the count of resources", descriptors.len() as u64, limits.max_per_stage_resources),
    ]
    .into_iter()
    .try_for_each(|(what, wanted, limit)| adapter.check_limit(what, wanted, limit))
}

fn check_counts(adapter: &Adapter, descriptors: &[Descriptor]) -> Result<()> {
    use DescriptorType as Type;
    let (it, combined) = (adapter.limits(), Type::COMBINED_IMAGE_SAMPLER);
    let kinds: [(_, &[_], _); 5] = [
        ("storage buffers", &[Type::STORAGE_BUFFER], it.max_per_stage_descriptor_storage_buffers),
        ("uniform buffers", &[Type::UNIFORM_BUFFER], it.max_per_stage_descriptor_uniform_buffers),
        ("storage images", &[Type::STORAGE_IMAGE], it.max_per_stage_descriptor_storage_images),
        ("textures", &[Type::SAMPLED_IMAGE, combined], it.max_per_stage_descriptor_sampled_images),
        ("samplers", &[Type::SAMPLER, combined], it.max_per_stage_descriptor_samplers),
    ];
    kinds.into_iter().try_for_each(|(what, types, limit)| {
        let count = descriptors.iter().filter(|it| types.contains(&it.ty)).count();
        adapter.check_limit(format_args!("the count of {what}"), count as u64, limit)
    })
}

fn set_layout<'a>(
    context: &Arc<DeviceContext>,
    descriptors: impl Iterator<Item = &'a Descriptor>,
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let describe = |descriptor: &Descriptor| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(descriptor.binding.binding)
            .descriptor_type(descriptor.ty)
            .descriptor_count(1)
            .stage_flags(ShaderStageFlags::COMPUTE)
    };
    let bindings: Vec<_> = descriptors.map(describe).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    Ok(context.own(call!(context, create_descriptor_set_layout(&info, None))?))
}

fn allocate_sets(
    context: &Arc<DeviceContext>,
    descriptors: &[Descriptor],
    layouts: &[vk::DescriptorSetLayout],
) -> Result<(Option<Owned<vk::DescriptorPool>>, Vec<vk::DescriptorSet>)> {
    if layouts.is_empty() {
        return Ok((None, Vec::new()));
    }
    let one = |it: &Descriptor| vk::DescriptorPoolSize { ty: it.ty, descriptor_count: 1 };
    let sizes: Vec<_> = descriptors.iter().map(one).collect();
    let info =
        vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
    let pool = context.own(call!(context, create_descriptor_pool(&info, None))?);
    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(layouts);
    let sets = call!(context, allocate_descriptor_sets(&info))?;
    Ok((Some(pool), sets))
}

/// # Safety
/// The module is valid for this device.
unsafe fn compile(
    context: &Arc<DeviceContext>,
    kernel: &Kernel,
    layout: vk::PipelineLayout,
) -> Result<Owned<vk::Pipeline>> {
    let words = kernel.program.module().specialized_words();
    let info = vk::ShaderModuleCreateInfo::default().code(&words);
    let shader = context.own(call!(context, create_shader_module(&info, None))?);
    let name = CString::new(kernel.name()).map_err(Error::internal)?;
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(ShaderStageFlags::COMPUTE)
        .module(shader.raw)
        .name(&name);
    let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
    // SAFETY: the caller vouches for the module, and the layout is of this device.
    let made =
        unsafe { context.device.create_compute_pipelines(vk::PipelineCache::null(), &info, None) };
    let made = made.map_err(|(_, error)| super::failed("create_compute_pipelines")(error))?;
    Ok(context.own(made[0]))
}
