//! The capabilities and extensions, by how far they get.

use spirv::Capability::{self, *};

pub(super) struct List {
    pub capabilities: &'static [Capability],
    /// Without their `SPV_`.
    pub extensions: &'static str,
}

/// What runs, and a kernel may use.
#[rustfmt::skip]
pub(super) const RUNNING_KERNELS: List = List {
    capabilities: &[
        // Kernels and numbers.
        Addresses, Kernel, Linkage, GenericPointer, Vector16, Float16Buffer, Float16, Float64, Int8,
        Int16, Int64, Int64Atomics, AtomicFloat32AddEXT, AtomicFloat64AddEXT, AtomicFloat32MinMaxEXT,
        AtomicFloat64MinMaxEXT, BitInstructions, DotProduct, DotProductInputAll, DotProductInput4x8Bit,
        DotProductInput4x8BitPacked, ExpectAssumeKHR, UntypedPointersKHR, FMAKHR, OptNoneEXT,
        ArithmeticFenceEXT, ReplicatedCompositesEXT, DenormPreserve, SignedZeroInfNanPreserve,
        RoundingModeRTE, FloatControls2, FPFastMathModeINTEL, IntegerFunctions2INTEL,
        MemoryAccessAliasingINTEL, UnstructuredLoopControlsINTEL, UniformDecoration,
        FunctionPointersINTEL, IndirectReferencesINTEL, VariableLengthArrayINTEL,
        UntypedVariableLengthArrayINTEL,
        // Images.
        ImageBasic, ImageReadWrite, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer,
        // Groups.
        Groups, GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
        GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered,
        GroupNonUniformQuad, GroupNonUniformRotateKHR, GroupUniformArithmeticKHR, SubgroupBallotKHR,
        SubgroupVoteKHR, SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL,
        SubgroupDispatch,
    ],
    extensions: "
        KHR_bit_instructions KHR_expect_assume KHR_float_controls KHR_float_controls2 KHR_fma
        KHR_integer_dot_product KHR_linkonce_odr KHR_no_integer_wrap_decoration KHR_non_semantic_info
        KHR_relaxed_extended_instruction KHR_shader_ballot KHR_subgroup_rotate KHR_subgroup_vote
        KHR_uniform_group_instructions KHR_untyped_pointers
        EXT_arithmetic_fence EXT_optnone EXT_replicated_composites EXT_shader_atomic_float_add
        EXT_shader_atomic_float_min_max
        INTEL_fp_fast_math_mode INTEL_memory_access_aliasing INTEL_optnone
        INTEL_shader_integer_functions2 INTEL_subgroups INTEL_unstructured_loop_controls
        INTEL_function_pointers INTEL_variable_length_array",
};

/// What runs, and only a shader may use.
#[rustfmt::skip]
pub(super) const RUNNING_SHADERS: List = List {
    capabilities: &[
        Shader, Matrix, DerivativeControl, StorageBuffer16BitAccess,
        UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageBuffer8BitAccess,
        UniformAndStorageBuffer8BitAccess, StoragePushConstant8, VariablePointersStorageBuffer,
        VariablePointers, PhysicalStorageBufferAddresses, VulkanMemoryModel,
        VulkanMemoryModelDeviceScope, DemoteToHelperInvocation, RawAccessChainsNV,
        WorkgroupMemoryExplicitLayoutKHR, WorkgroupMemoryExplicitLayout8BitAccessKHR,
        WorkgroupMemoryExplicitLayout16BitAccessKHR, CooperativeMatrixKHR, ShaderClockKHR,
        ComputeDerivativeGroupLinearKHR, ComputeDerivativeGroupQuadsKHR,
        // Images.
        SampledCubeArray, ImageQuery, StorageImageExtendedFormats, StorageImageReadWithoutFormat,
        StorageImageWriteWithoutFormat, ImageMSArray, StorageImageMultisample, InputAttachment, MinLod,
        ImageGatherExtended, ImageCubeArray,
        // Arrays of descriptors.
        UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing,
        StorageBufferArrayDynamicIndexing, StorageImageArrayDynamicIndexing,
        InputAttachmentArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
        StorageTexelBufferArrayDynamicIndexing, ShaderNonUniform, RuntimeDescriptorArray,
        UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
        StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
        InputAttachmentArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing,
        StorageTexelBufferArrayNonUniformIndexing,
        // Stages and their interfaces.
        Geometry, GeometryPointSize, GeometryStreams, Tessellation, TessellationPointSize, ClipDistance,
        CullDistance, SampleRateShading, InterpolationFunction, TransformFeedback, MultiViewport,
        ShaderLayer, ShaderViewportIndex, ShaderViewportIndexLayerEXT, DrawParameters, MultiView,
        DeviceGroup, StorageInputOutput16, StencilExportEXT, FragmentBarycentricKHR,
        FragmentShadingRateKHR, MeshShadingEXT, RayTracingKHR, RayTraversalPrimitiveCullingKHR,
    ],
    extensions: "
        KHR_8bit_storage KHR_16bit_storage KHR_physical_storage_buffer
        KHR_storage_buffer_storage_class KHR_terminate_invocation KHR_variable_pointers
        KHR_vulkan_memory_model KHR_workgroup_memory_explicit_layout NV_raw_access_chains
        KHR_compute_shader_derivatives KHR_cooperative_matrix KHR_device_group
        KHR_fragment_shader_barycentric KHR_fragment_shading_rate KHR_multiview KHR_ray_tracing
        KHR_shader_clock KHR_shader_draw_parameters
        EXT_demote_to_helper_invocation EXT_descriptor_indexing EXT_mesh_shader
        EXT_shader_stencil_export EXT_shader_viewport_index_layer
        AMD_shader_trinary_minmax NV_compute_shader_derivatives
        GOOGLE_decorate_string GOOGLE_hlsl_functionality1 GOOGLE_user_type",
};

#[rustfmt::skip]
pub(super) const ONLY_TRANSLATING: List = List {
    capabilities: &[
        // Kernels and numbers.
        Pipes, DeviceEnqueue, NamedBarrier, ImageMipmap, DenormFlushToZero,
        RoundingModeRTZ, AtomicFloat16AddEXT, AtomicFloat16MinMaxEXT, BFloat16TypeKHR,
        // Stages and their interfaces.
        FragmentShaderPixelInterlockEXT, FragmentShaderSampleInterlockEXT,
        FragmentShaderShadingRateInterlockEXT, TileImageColorReadAccessEXT, TileImageDepthReadAccessEXT,
        TileImageStencilReadAccessEXT, QuadControlKHR, MeshShadingNV, RayTracingNV, RayQueryKHR,
        ShaderInvocationReorderNV,
        // Images.
        ImageRect, SampledRect, SparseResidency, Int64ImageEXT,
        // AMD, NVIDIA and Qualcomm.
        FragmentMaskAMD, BindlessTextureNV, ImageFootprintNV, GroupNonUniformPartitionedEXT,
        TextureSampleWeightedQCOM, TextureBoxFilterQCOM, TextureBlockMatchQCOM,
        TextureBlockMatch2QCOM,
        // Intel.
        SubgroupImageMediaBlockIOINTEL, SubgroupBufferPrefetchINTEL,
        Subgroup2DBlockIOINTEL, Subgroup2DBlockTransformINTEL, Subgroup2DBlockTransposeINTEL,
        SubgroupMatrixMultiplyAccumulateINTEL, SubgroupAvcMotionEstimationINTEL,
        SubgroupAvcMotionEstimationIntraINTEL, SubgroupAvcMotionEstimationChromaINTEL,
        SplitBarrierINTEL, BFloat16ConversionINTEL, TensorFloat32RoundingINTEL,
        TernaryBitwiseFunctionINTEL, MaskedGatherScatterINTEL, KernelAttributesINTEL,
        FPGAKernelAttributesINTEL, USMStorageClassesALTERA, BlockingPipesALTERA, FPGARegALTERA,
        FPGALoopControlsALTERA, ArbitraryPrecisionIntegersALTERA, ArbitraryPrecisionFixedPointALTERA,
        ArbitraryPrecisionFloatingPointALTERA, AsmINTEL, BindlessImagesINTEL, VectorAnyINTEL,
    ],
    extensions: "
        KHR_bfloat16 KHR_quad_control KHR_ray_query
        EXT_fragment_shader_interlock EXT_shader_atomic_float16_add EXT_shader_image_int64
        EXT_shader_tile_image
        AMD_gcn_shader AMD_shader_ballot AMD_shader_explicit_vertex_parameter AMD_shader_fragment_mask
        NV_bindless_texture NV_mesh_shader NV_ray_tracing
        NV_shader_image_footprint NV_shader_invocation_reorder NV_shader_subgroup_partitioned
        QCOM_image_processing QCOM_image_processing2
        INTEL_2d_block_io INTEL_arbitrary_precision_fixed_point
        INTEL_arbitrary_precision_floating_point INTEL_arbitrary_precision_integers
        INTEL_bfloat16_conversion INTEL_bindless_images INTEL_blocking_pipes
        INTEL_device_side_avc_motion_estimation INTEL_fpga_loop_controls INTEL_fpga_reg
        INTEL_global_variable_decorations INTEL_inline_assembly
        INTEL_kernel_attributes
        INTEL_masked_gather_scatter INTEL_media_block_io INTEL_split_barrier
        INTEL_subgroup_buffer_prefetch INTEL_subgroup_matrix_multiply_accumulate
        INTEL_tensor_float32_conversion INTEL_ternary_bitwise_function INTEL_usm_storage_classes
        INTEL_vector_compute",
};
