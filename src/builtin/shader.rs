//! The rows of the operations that only shaders have.

use spirv::{GlslStd450Op, Op};

use super::row::{Effects, Row, Sign};
use crate::model::grammar;

pub(super) fn glsl(op: GlslStd450Op) -> Row {
    use GlslStd450Op::*;
    Row::spirv_only(match op {
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => Effects::Quad,
        Modf | Frexp => Effects::Memory,
        _ => Effects::None,
    })
}

#[rustfmt::skip]
pub(super) fn stage(op: Op) -> Option<Row> {
    use Op::*;
    Some(Row::spirv_only(match op {
        ArrayLength => Effects::None,
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => Effects::Quad,
        Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT | EmitVertex | EndPrimitive
        | EmitStreamVertex | EndStreamPrimitive | WritePackedPrimitiveIndices4x8NV | ColorAttachmentReadEXT
        | DepthAttachmentReadEXT | StencilAttachmentReadEXT => Effects::Memory,
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT | SetMeshOutputsEXT | EmitMeshTasksEXT
        | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | GroupNonUniformPartitionEXT
        | GroupIAddNonUniformAMD | GroupFAddNonUniformAMD | GroupFMinNonUniformAMD | GroupUMinNonUniformAMD
        | GroupSMinNonUniformAMD | GroupFMaxNonUniformAMD | GroupUMaxNonUniformAMD | GroupSMaxNonUniformAMD =>
            Effects::Convergent,
        _ => return None,
    }))
}

/// The image instructions that kernels lack.
#[rustfmt::skip]
pub(super) fn image(op: Op) -> Option<Row> {
    use Op::*;
    let texel = |effects| Row::spirv_only(effects).result(Sign::SIGNED);
    Some(match op {
        ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod => texel(Effects::Quad),
        ImageSampleDrefExplicitLod | ImageSampleProjExplicitLod | ImageSampleProjDrefExplicitLod | ImageFetch
        | FragmentMaskFetchAMD | FragmentFetchAMD => texel(Effects::Reads),
        // With a bias, which an extension allows, a gather takes derivatives too.
        ImageGather | ImageDrefGather => texel(Effects::Quad),
        ImageQueryLod | ImageSparseSampleImplicitLod | ImageSparseSampleDrefImplicitLod | ImageSparseGather
        | ImageSparseDrefGather | ImageSampleFootprintNV | ImageSampleWeightedQCOM | ImageBoxFilterQCOM =>
            Row::spirv_only(Effects::Quad),
        ImageSparseSampleExplicitLod | ImageSparseSampleDrefExplicitLod | ImageSparseFetch | ImageTexelPointer
        | ImageBlockMatchSSDQCOM | ImageBlockMatchSADQCOM | ImageBlockMatchWindowSSDQCOM
        | ImageBlockMatchWindowSADQCOM | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM =>
            Row::spirv_only(Effects::Reads),
        ImageSparseRead => Row::spirv_only(Effects::Memory),
        ImageSparseTexelsResident | ConvertUToImageNV | ConvertUToSamplerNV | ConvertUToSampledImageNV
        | ConvertImageToUNV | ConvertSamplerToUNV | ConvertSampledImageToUNV => Row::spirv_only(Effects::None),
        _ => return None,
    })
}

/// Ray queries and hit objects have an instruction for each of their properties, so these go by name.
#[rustfmt::skip]
pub(super) fn ray(op: Op) -> Option<Row> {
    use Op::*;
    let name = grammar::form(op as u32)?.name;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    Some(Row::spirv_only(match op {
        ConvertUToAccelerationStructureKHR => Effects::None,
        FetchMicroTriangleVertexPositionNV | FetchMicroTriangleVertexBarycentricNV => Effects::Reads,
        ReportIntersectionKHR | IgnoreIntersectionKHR | TerminateRayKHR | IgnoreIntersectionNV | TerminateRayNV =>
            Effects::Memory,
        // A call of another shader may regroup the invocations.
        TraceRayKHR | ExecuteCallableKHR | TraceNV | TraceMotionNV | TraceRayMotionNV | ExecuteCallableNV =>
            Effects::Convergent,
        _ if starts(&["RayQueryGet", "RayQueryIs"]) => Effects::Reads,
        _ if starts(&["RayQuery"]) => Effects::Memory,
        _ if starts(&["HitObject", "ReorderThread"]) => Effects::Convergent,
        _ => return None,
    }))
}
