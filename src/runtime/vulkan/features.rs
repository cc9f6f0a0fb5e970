//! What a module needs of a device, by the appendix "Vulkan Environment for SPIR-V".
//!
//! One device serves every module, so it is opened with each feature of these tables that it has.

use std::ffi::CStr;
use std::fmt;

use ash::vk;
use spirv::{Capability as C, ExecutionMode};

use super::{Adapter, failed};
use crate::model::EntryPoint;
use crate::{Error, Module, Result};

#[derive(Default)]
struct Features {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    atomic: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
}

type Flag = fn(&mut Features) -> &mut vk::Bool32;

/// Each feature, and the capabilities that it allows. One that allows none relaxes a rule.
const FEATURES: &[(Flag, &[C])] = &[
    (|it| &mut it.core.shader_float64, &[C::Float64]),
    (|it| &mut it.core.shader_int64, &[C::Int64]),
    (|it| &mut it.core.shader_int16, &[C::Int16]),
    (|it| &mut it.core.shader_image_gather_extended, &[C::ImageGatherExtended]),
    (|it| &mut it.core.image_cube_array, &[C::SampledCubeArray, C::ImageCubeArray]),
    (|it| &mut it.core.shader_storage_image_extended_formats, &[]),
    (
        |it| &mut it.core.shader_storage_image_read_without_format,
        &[C::StorageImageReadWithoutFormat],
    ),
    (
        |it| &mut it.core.shader_storage_image_write_without_format,
        &[C::StorageImageWriteWithoutFormat],
    ),
    (|it| &mut it.v11.storage_buffer16_bit_access, &[C::StorageBuffer16BitAccess]),
    (
        |it| &mut it.v11.uniform_and_storage_buffer16_bit_access,
        &[C::UniformAndStorageBuffer16BitAccess],
    ),
    (|it| &mut it.v11.storage_push_constant16, &[C::StoragePushConstant16]),
    (|it| &mut it.v11.variable_pointers_storage_buffer, &[C::VariablePointersStorageBuffer]),
    (|it| &mut it.v11.variable_pointers, &[C::VariablePointers]),
    (|it| &mut it.v12.storage_buffer8_bit_access, &[C::StorageBuffer8BitAccess]),
    (
        |it| &mut it.v12.uniform_and_storage_buffer8_bit_access,
        &[C::UniformAndStorageBuffer8BitAccess],
    ),
    (|it| &mut it.v12.storage_push_constant8, &[C::StoragePushConstant8]),
    (|it| &mut it.v12.shader_buffer_int64_atomics, &[C::Int64Atomics]),
    (|it| &mut it.v12.shader_shared_int64_atomics, &[]),
    (|it| &mut it.v12.shader_float16, &[C::Float16]),
    (|it| &mut it.v12.shader_int8, &[C::Int8]),
    (|it| &mut it.v12.scalar_block_layout, &[]),
    (|it| &mut it.v12.uniform_buffer_standard_layout, &[]),
    (|it| &mut it.v12.shader_subgroup_extended_types, &[]),
    (|it| &mut it.v12.subgroup_broadcast_dynamic_id, &[]),
    (|it| &mut it.v12.vulkan_memory_model, &[C::VulkanMemoryModel]),
    (|it| &mut it.v12.vulkan_memory_model_device_scope, &[C::VulkanMemoryModelDeviceScope]),
    (|it| &mut it.v12.vulkan_memory_model_availability_visibility_chains, &[]),
    (|it| &mut it.v13.maintenance4, &[]),
    (|it| &mut it.v13.shader_zero_initialize_workgroup_memory, &[]),
    (
        |it| &mut it.v13.shader_integer_dot_product,
        &[
            C::DotProduct,
            C::DotProductInputAll,
            C::DotProductInput4x8Bit,
            C::DotProductInput4x8BitPacked,
        ],
    ),
    (|it| &mut it.atomic.shader_buffer_float32_atomics, &[]),
    (|it| &mut it.atomic.shader_shared_float32_atomics, &[]),
    (|it| &mut it.atomic.shader_buffer_float32_atomic_add, &[C::AtomicFloat32AddEXT]),
    (|it| &mut it.atomic.shader_shared_float32_atomic_add, &[]),
    (|it| &mut it.atomic.shader_buffer_float64_atomics, &[]),
    (|it| &mut it.atomic.shader_buffer_float64_atomic_add, &[C::AtomicFloat64AddEXT]),
    (|it| &mut it.atomic.shader_shared_float64_atomic_add, &[]),
];

/// Those of every device. The last five stand for execution modes, which are checked by width.
const CAPABILITIES: &[C] = &[
    C::Matrix,
    C::Shader,
    C::Sampled1D,
    C::Image1D,
    C::SampledBuffer,
    C::ImageBuffer,
    C::ImageQuery,
    C::StorageImageExtendedFormats,
    C::DeviceGroup,
    C::ShaderNonUniform,
    C::DenormPreserve,
    C::DenormFlushToZero,
    C::SignedZeroInfNanPreserve,
    C::RoundingModeRTE,
    C::RoundingModeRTZ,
];

const SUBGROUP_OPERATIONS: [(vk::SubgroupFeatureFlags, C); 8] = [
    (vk::SubgroupFeatureFlags::BASIC, C::GroupNonUniform),
    (vk::SubgroupFeatureFlags::VOTE, C::GroupNonUniformVote),
    (vk::SubgroupFeatureFlags::ARITHMETIC, C::GroupNonUniformArithmetic),
    (vk::SubgroupFeatureFlags::BALLOT, C::GroupNonUniformBallot),
    (vk::SubgroupFeatureFlags::SHUFFLE, C::GroupNonUniformShuffle),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, C::GroupNonUniformShuffleRelative),
    (vk::SubgroupFeatureFlags::CLUSTERED, C::GroupNonUniformClustered),
    (vk::SubgroupFeatureFlags::QUAD, C::GroupNonUniformQuad),
];

/// The extensions of SPIR-V that Vulkan 1.2 has.
const EXTENSIONS_1_2: &[&str] = &[
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_float_controls",
    "SPV_KHR_device_group",
    "SPV_KHR_vulkan_memory_model",
    "SPV_EXT_descriptor_indexing",
];

const EXTENSIONS_1_3: &[&str] = &["SPV_KHR_non_semantic_info", "SPV_KHR_integer_dot_product"];

/// Extensions of Vulkan, each with the one of SPIR-V that it brings.
const DEVICE_EXTENSIONS: [(&CStr, &str); 2] = [
    (ash::ext::shader_atomic_float::NAME, "SPV_EXT_shader_atomic_float_add"),
    (ash::khr::shader_non_semantic_info::NAME, "SPV_KHR_non_semantic_info"),
];

/// The SPIR-V that an open device takes.
pub(super) struct DeviceSupport {
    is_1_3: bool,
    capabilities: Vec<C>,
    extensions: Vec<&'static str>,
    /// Modes of float arithmetic, with whether 16, 32 and 64 bits have each.
    float_modes: [(ExecutionMode, [vk::Bool32; 3]); 5],
    pub max_allocation_bytes: u64,
}

impl Features {
    /// Links the structs that the device knows.
    fn chain(&mut self, is_1_3: bool, has_atomics: bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        chain = chain.push_next(&mut self.v11).push_next(&mut self.v12);
        if is_1_3 {
            chain = chain.push_next(&mut self.v13);
        }
        if has_atomics { chain.push_next(&mut self.atomic) } else { chain }
    }
}

pub(super) fn create_device(
    instance: &ash::Instance,
    adapter: &Adapter,
) -> Result<(ash::Device, DeviceSupport)> {
    let mut support = DeviceSupport::without_features(instance, adapter);
    // SAFETY: the adapter is of this instance.
    let listed = unsafe { instance.enumerate_device_extension_properties(adapter.raw) }
        .map_err(failed("enumerate_device_extension_properties"))?;
    let has = |name: &CStr| listed.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    let (names, brought): (Vec<_>, Vec<_>) = DEVICE_EXTENSIONS
        .iter()
        .filter(|row| has(row.0))
        .map(|row| (row.0.as_ptr(), row.1))
        .unzip();
    support.extensions.extend(brought);

    let has_atomics = has(ash::ext::shader_atomic_float::NAME);
    let (mut offered, mut enabled) = (Features::default(), Features::default());
    let mut chain = offered.chain(support.is_1_3, has_atomics);
    // SAFETY: the adapter is of this instance, and knows each struct of the chain.
    unsafe { instance.get_physical_device_features2(adapter.raw, &mut chain) };
    offered.core = chain.features;
    for (flag, capabilities) in FEATURES.iter().filter(|row| *row.0(&mut offered) != vk::FALSE) {
        *flag(&mut enabled) = vk::TRUE;
        support.capabilities.extend(*capabilities);
    }

    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.queue_family)
        .queue_priorities(&[1.0])];
    let mut chain = enabled.chain(support.is_1_3, has_atomics);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .push_next(&mut chain);
    // SAFETY: as above, and the device offers all that is asked for.
    let device = unsafe { instance.create_device(adapter.raw, &info, None) };
    Ok((device.map_err(failed("create_device"))?, support))
}

/// Spells a row of `float_modes` from the names of its three properties.
macro_rules! widths {
    ($from:ident, $mode:ident, $($field:ident),*) => { (ExecutionMode::$mode, [$($from.$field),*]) };
}

impl DeviceSupport {
    fn without_features(instance: &ash::Instance, adapter: &Adapter) -> Self {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        // SAFETY: the adapter is of this instance, and has Vulkan 1.2.
        unsafe { instance.get_physical_device_properties2(adapter.raw, &mut chain) };
        let operations = SUBGROUP_OPERATIONS
            .iter()
            .filter_map(|row| v11.subgroup_supported_operations.contains(row.0).then_some(row.1));
        let is_1_3 = adapter.properties.api_version >= vk::API_VERSION_1_3;
        Self {
            is_1_3,
            capabilities: CAPABILITIES.iter().copied().chain(operations).collect(),
            extensions: [EXTENSIONS_1_2, if is_1_3 { EXTENSIONS_1_3 } else { &[] }].concat(),
            float_modes: float_modes(&v12),
            max_allocation_bytes: v11.max_memory_allocation_size,
        }
    }

    /// Refuses the first thing that the module needs and the device lacks.
    pub fn check(&self, module: &Module, entry: &EntryPoint, device: &str) -> Result<()> {
        let refuse =
            |what: fmt::Arguments| Err(Error::unsupported(format_args!("on {device}, {what}")));
        let (major, minor) = module.version();
        if (major, minor) > (1, if self.is_1_3 { 6 } else { 5 }) {
            return refuse(format_args!("SPIR-V {major}.{minor}"));
        }
        if let Some(lacking) = module.capabilities.iter().find(|it| !self.capabilities.contains(it))
        {
            return refuse(format_args!("the capability {lacking:?}"));
        }
        if let Some(lacking) =
            module.extensions.iter().find(|it| !self.extensions.contains(&it.as_str()))
        {
            return refuse(format_args!("the extension {lacking}"));
        }
        for mode in module.modes_of(entry.function) {
            if module.instruction_at(mode.offset).op == spirv::Op::ExecutionModeId && !self.is_1_3 {
                return refuse(format_args!("OpExecutionModeId"));
            }
            if let Some(&width) = mode.values.first()
                && self.lacks_float_mode(mode.kind, width)
            {
                return refuse(format_args!("the mode {:?} for {width} bits", mode.kind));
            }
        }
        Ok(())
    }

    /// False for a mode that is not about floats.
    fn lacks_float_mode(&self, kind: ExecutionMode, width: u32) -> bool {
        let Some(&(_, offered)) = self.float_modes.iter().find(|row| row.0 == kind) else {
            return false;
        };
        ![16, 32, 64].into_iter().zip(offered).any(|it| it == (width, vk::TRUE))
    }
}

#[rustfmt::skip]
fn float_modes(it: &vk::PhysicalDeviceVulkan12Properties) -> [(ExecutionMode, [vk::Bool32; 3]); 5] {
    [
        widths!(it, DenormPreserve, shader_denorm_preserve_float16,
            shader_denorm_preserve_float32, shader_denorm_preserve_float64),
        widths!(it, DenormFlushToZero, shader_denorm_flush_to_zero_float16,
            shader_denorm_flush_to_zero_float32, shader_denorm_flush_to_zero_float64),
        widths!(it, SignedZeroInfNanPreserve, shader_signed_zero_inf_nan_preserve_float16,
            shader_signed_zero_inf_nan_preserve_float32, shader_signed_zero_inf_nan_preserve_float64),
        widths!(it, RoundingModeRTE, shader_rounding_mode_rte_float16,
            shader_rounding_mode_rte_float32, shader_rounding_mode_rte_float64),
        widths!(it, RoundingModeRTZ, shader_rounding_mode_rtz_float16,
            shader_rounding_mode_rtz_float32, shader_rounding_mode_rtz_float64),
    ]
}
