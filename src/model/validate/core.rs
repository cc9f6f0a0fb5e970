//! The types of the core instructions and those of extensions, one row for each family.

use spirv::{Op, StorageClass};

use super::pattern::Component::{Bool, Float, FloatOf, Int, IntOf, Like, Pointer};
use super::pattern::Count::{Any, As, Between, Exactly, OrCooperative};
use super::pattern::Pattern::{
    Data, Either, Handle, OrQuirk, Pair, Pointee, PointerIn, PointerTo, Such, Value,
};
use super::pattern::*;
use crate::model::{Quirk, Type};

const ALL_INTS: Pattern = Value(Int, OrCooperative);
const ALL_FLOATS: Pattern = Value(Float, OrCooperative);
const POINTERS: Pattern = Value(Pointer, Any);
const GENERIC: Pattern = PointerIn(StorageClass::Generic);
const BALLOT: Pattern = Value(IntOf(32), Exactly(4));
const VEC3: Pattern = Value(FloatOf(32), Exactly(3));
const ATOMIC: Pattern = Either(&NUMBER, &POINTER);
const EVENT: Pattern = Handle(Op::TypeEvent);
const DEVICE_EVENT: Pattern = Handle(Op::TypeDeviceEvent);
const QUEUE: Pattern = Handle(Op::TypeQueue);
const RESERVATION: Pattern = Handle(Op::TypeReserveId);
const PIPE: Pattern = Such(|ty| matches!(ty, Type::Pipe { .. }), "a pipe");
const OBJECT: Pattern =
    Such(|ty| matches!(ty, Type::Image(_) | Type::Sampler), "an image or a sampler");
const IMAGE: Pattern = Such(|ty| matches!(ty, Type::Image(_)), "an image");
const SAMPLER: Pattern = Such(|ty| *ty == Type::Sampler, "a sampler");
const SAMPLED_IMAGE: Pattern =
    Such(|ty| matches!(ty, Type::SampledImage { .. }), "a sampled image");
const VME_IMAGE: Pattern = Such(|ty| matches!(ty, Type::VmeImage { .. }), "a VME image");
const SCENE: Pattern = Handle(Op::TypeAccelerationStructureKHR);
const RAY_QUERY: Pattern = PointerTo(&Handle(Op::TypeRayQueryKHR));
const COOPERATIVE: Pattern =
    Such(|ty| matches!(ty, Type::CooperativeMatrix { .. }), "a cooperative matrix");

/// `OpIEqual` with a [`Quirk::ExchangeTestedAsInteger`].
pub(super) const EXCHANGE_TEST: Patterns = &[BOOL, ATOMIC, A];

/// An instruction with no row here is checked by a file of its own, or becomes a call that takes any types.
pub(super) fn signature(op: Op) -> Option<Patterns> {
    arithmetic(op)
        .or_else(|| comparison(op))
        .or_else(|| conversion(op))
        .or_else(|| memory(op))
        .or_else(|| group(op))
        .or_else(|| kernel(op))
        .or_else(|| shader(op))
}

/// Whether `OpSpecConstantOp` may name `op`.
#[rustfmt::skip]
pub(super) fn is_constant_operation(op: Op) -> bool {
    use Op::*;
    matches!(op,
        SConvert | UConvert | FConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod
        | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd
        | VectorShuffle | CompositeExtract | CompositeInsert | LogicalOr | LogicalAnd | LogicalNot | LogicalEqual
        | LogicalNotEqual | Select | IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan | SGreaterThan
        | ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual | QuantizeToF16 | ConvertFToS
        | ConvertSToF | ConvertFToU | ConvertUToF | ConvertPtrToU | ConvertUToPtr | GenericCastToPtr
        | PtrCastToGeneric | Bitcast | FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | AccessChain
        | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
        | PtrEqual | PtrNotEqual | CooperativeMatrixLengthKHR
        | PtrCastToCrossWorkgroupALTERA | CrossWorkgroupCastToPtrALTERA)
}

#[rustfmt::skip]
fn arithmetic(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        SNegate | IAdd | ISub | IMul | UDiv | SDiv => &[ALL_INTS, R, R],
        FNegate | FAdd | FSub | FMul | FDiv => &[ALL_FLOATS, R, R],
        BitwiseAnd => &[INTS, OrQuirk(&R, Quirk::UnnarrowedMask, &INTS_AS_R), R],
        UMod | SRem | SMod | Not | BitwiseOr | BitwiseXor | BitReverse | BitwiseFunctionINTEL
        | UCountLeadingZerosINTEL | UCountTrailingZerosINTEL | AbsISubINTEL | AbsUSubINTEL | IAddSatINTEL
        | UAddSatINTEL | IAverageINTEL | UAverageINTEL | IAverageRoundedINTEL | UAverageRoundedINTEL
        | ISubSatINTEL | USubSatINTEL | IMul32x16INTEL | UMul32x16INTEL => &[INTS, R, R, R],
        FRem | FMod | FmaKHR | ArithmeticFenceEXT | RoundFToTF32INTEL => &[FLOATS, R, R, R],
        QuantizeToF16 => &[Value(FloatOf(32), Count::Any), R],
        ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => &[INTS, R, INTS_AS_R],
        BitCount => &[INTS, INTS_AS_R],
        BitFieldInsert => &[INTS, R, R, INT, INT],
        BitFieldSExtract | BitFieldUExtract => &[INTS, R, INT, INT],
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => &[Pair(&A, &A), INTS, A],
        VectorTimesScalar => &[Value(Float, VECTOR), R, PART_OF_R],
        Dot => &[FLOAT, Value(Like(0), VECTOR), A],
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => &[INT, Either(&I32, &Value(Int, VECTOR)), A, R],
        VectorExtractDynamic => &[Data, Value(Like(0), Count::Vector), INT],
        VectorInsertDynamic => &[Value(Like(0), Count::Vector), R, PART_OF_R, INT],
        Undef => &[Data],
        CopyObject => &[Data, R],
        ExpectKHR => &[Either(&INTS, &BOOLS), R, R],
        AssumeTrueKHR => &[NONE, BOOL],
        _ => return None,
    })
}

#[rustfmt::skip]
fn comparison(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        Op::Any | All => &[BOOL, OrQuirk(&BOOLS, Quirk::IntegersAsTruths, &INTS)],
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => &[BOOLS, R, R],
        IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual | ULessThan
        | SLessThan | ULessThanEqual | SLessThanEqual => &[BOOLS, INTS_AS_R, A],
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered | Unordered | FOrdEqual
        | FUnordEqual | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan
        | FUnordGreaterThan | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual
        | FUnordGreaterThanEqual => &[BOOLS, FLOATS_AS_R, A],
        PtrEqual | PtrNotEqual => &[BOOL, POINTER, A],
        Select => &[Data, Either(&BOOL, &Value(Bool, As(0))), R, R],
        _ => return None,
    })
}

#[rustfmt::skip]
fn conversion(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        ConvertFToU | ConvertFToS => &[ALL_INTS, FLOATS_AS_R],
        ConvertSToF | ConvertUToF => &[ALL_FLOATS, INTS_AS_R],
        UConvert | SConvert => &[ALL_INTS, INTS_AS_R],
        FConvert => &[ALL_FLOATS, FLOATS_AS_R],
        SatConvertSToU | SatConvertUToS => &[INTS, INTS_AS_R],
        ConvertFToBF16INTEL => &[Value(IntOf(16), Count::Any), Value(FloatOf(32), As(0))],
        ConvertBF16ToFINTEL => &[Value(FloatOf(32), Count::Any), Value(IntOf(16), As(0))],
        ConvertPtrToU => &[INTS, OrQuirk(&Value(Pointer, As(0)), Quirk::AddressOfHandle, &OBJECT)],
        ConvertUToPtr => &[POINTERS, INTS_AS_R],
        PtrCastToGeneric | GenericCastToPtr | PtrCastToCrossWorkgroupALTERA | CrossWorkgroupCastToPtrALTERA =>
            &[POINTERS, Value(Pointer, As(0))],
        GenericCastToPtrExplicit => &[POINTER, GENERIC],
        ConvertHandleToImageINTEL => &[IMAGE, INT],
        ConvertHandleToSamplerINTEL => &[SAMPLER, INT],
        ConvertHandleToSampledImageINTEL => &[SAMPLED_IMAGE, INT],
        VmeImageINTEL => &[VME_IMAGE, IMAGE, SAMPLER],
        ConvertUToAccelerationStructureKHR => &[SCENE, Value(Int, Between(1, 2))],
        _ => return None,
    })
}

#[rustfmt::skip]
fn memory(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        Load => &[Data, PointerTo(&R)],
        Store => &[NONE, POINTER, Pointee(1)],
        CopyMemory | CopyMemorySized => &[NONE, POINTER, POINTER, INT],
        LifetimeStart | LifetimeStop | RestoreMemoryINTEL => &[NONE, POINTER],
        PtrDiff => &[INT, PointerTo(&Data), A],
        ArrayLength | UntypedArrayLengthKHR | GenericPtrMemSemantics | SizeOf => &[INT, POINTER],
        UntypedPrefetchKHR | SubgroupBlockPrefetchINTEL => &[NONE, POINTER, INT, INT, INT, INT],
        VariableLengthArrayINTEL | UntypedVariableLengthArrayINTEL => &[PointerTo(&Data), INT],
        SaveMemoryINTEL => &[POINTER],
        MaskedGatherINTEL => &[Value(Like(0), VECTOR), Value(Pointer, As(0)), Value(Bool, As(0)), Either(&R, &PART_OF_R)],
        MaskedScatterINTEL => &[NONE, Value(Like(1), VECTOR), Value(Pointer, As(1)), Value(Bool, As(1))],
        AtomicLoad | AtomicExchange => &[ATOMIC, PointerTo(&R), R],
        AtomicStore => &[NONE, PointerTo(&Pattern::Same(2)), ATOMIC],
        AtomicCompareExchange | AtomicCompareExchangeWeak => &[ATOMIC, PointerTo(&R), R, R],
        AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax
        | AtomicUMax | AtomicAnd | AtomicOr | AtomicXor => &[INT, PointerTo(&R), R],
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => &[FLOATS, PointerTo(&R), R],
        AtomicFlagTestAndSet => &[BOOL, PointerTo(&I32)],
        AtomicFlagClear => &[NONE, PointerTo(&I32)],
        CooperativeMatrixLoadKHR => &[COOPERATIVE, POINTER, INT, INT],
        CooperativeMatrixStoreKHR => &[NONE, POINTER, COOPERATIVE, INT, INT],
        CooperativeMatrixMulAddKHR => &[COOPERATIVE, COOPERATIVE, COOPERATIVE, COOPERATIVE],
        CooperativeMatrixLengthKHR => &[OrQuirk(&I32, Quirk::WideMatrixLength, &INT)],
        _ => return None,
    })
}

#[rustfmt::skip]
fn group(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        GroupAll | GroupAny | GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | SubgroupAllKHR
        | SubgroupAnyKHR | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => &[BOOL, BOOL],
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => &[BOOL, PLAINS],
        GroupBroadcast => &[PLAINS, R, Value(Int, Between(1, 3))],
        GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformShuffle | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap | GroupNonUniformRotateKHR | SubgroupFirstInvocationKHR
        | SubgroupReadInvocationKHR | SubgroupShuffleINTEL | SubgroupShuffleXorINTEL => &[PLAINS, R, INT, INT],
        SubgroupShuffleDownINTEL | SubgroupShuffleUpINTEL => &[PLAINS, R, R, INT],
        GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax | GroupIMulKHR | GroupBitwiseAndKHR
        | GroupBitwiseOrKHR | GroupBitwiseXorKHR | GroupNonUniformIAdd | GroupNonUniformIMul | GroupNonUniformSMin
        | GroupNonUniformUMin | GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor | GroupIAddNonUniformAMD | GroupUMinNonUniformAMD
        | GroupSMinNonUniformAMD | GroupUMaxNonUniformAMD | GroupSMaxNonUniformAMD => &[INTS, R, Either(&INT, &BALLOT)],
        GroupFAdd | GroupFMin | GroupFMax | GroupFMulKHR | GroupNonUniformFAdd | GroupNonUniformFMul
        | GroupNonUniformFMin | GroupNonUniformFMax | GroupFAddNonUniformAMD | GroupFMinNonUniformAMD
        | GroupFMaxNonUniformAMD => &[FLOATS, R, Either(&INT, &BALLOT)],
        GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR | GroupNonUniformLogicalAnd
        | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => &[BOOLS, R, Either(&INT, &BALLOT)],
        GroupNonUniformBallot | SubgroupBallotKHR => &[BALLOT, BOOL],
        GroupNonUniformPartitionEXT => &[BALLOT, PLAINS],
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => &[BOOL, BALLOT, INT],
        GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => &[INT, BALLOT],
        SubgroupBlockReadINTEL => &[NUMBERS, POINTER],
        SubgroupBlockWriteINTEL => &[NONE, POINTER, NUMBERS],
        GroupAsyncCopy => &[EVENT, PointerTo(&NUMBERS), PointerTo(&Pointee(1)), INT, INT, EVENT],
        UntypedGroupAsyncCopyKHR => &[EVENT, INT, POINTER, POINTER, INT, INT, INT, EVENT],
        GroupWaitEvents => &[NONE, INT, POINTER],
        ReadClockKHR => &[Value(Int, Between(1, 2))],
        _ => return None,
    })
}

/// Pipes and device-side enqueue.
#[rustfmt::skip]
fn kernel(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        ReadPipe | WritePipe => &[I32, PIPE, POINTER, I32, I32],
        ReservedReadPipe | ReservedWritePipe => &[I32, PIPE, RESERVATION, I32, POINTER, I32, I32],
        ReserveReadPipePackets | ReserveWritePipePackets | GroupReserveReadPipePackets
        | GroupReserveWritePipePackets => &[RESERVATION, PIPE, I32, I32, I32],
        CommitReadPipe | CommitWritePipe | GroupCommitReadPipe | GroupCommitWritePipe =>
            &[NONE, PIPE, RESERVATION, I32, I32],
        IsValidReserveId => &[BOOL, RESERVATION],
        GetNumPipePackets | GetMaxPipePackets => &[I32, PIPE, I32, I32],
        CreatePipeFromPipeStorage => &[PIPE, Data],
        EnqueueMarker => &[I32, QUEUE, I32, POINTER, POINTER],
        EnqueueKernel => &[I32, QUEUE, I32, Data, I32, POINTER, POINTER, POINTER, INT, INT],
        GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups =>
            &[I32, POINTER, INT, INT],
        GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize | GetKernelLocalSizeForSubgroupCount =>
            &[I32, Data, POINTER, INT, INT],
        RetainEvent | ReleaseEvent | SetUserEventStatus => &[NONE, DEVICE_EVENT, I32],
        CaptureEventProfilingInfo => &[NONE, DEVICE_EVENT, I32, POINTER],
        CreateUserEvent => &[DEVICE_EVENT],
        IsValidEvent => &[BOOL, DEVICE_EVENT],
        GetDefaultQueue => &[QUEUE],
        BuildNDRange => &[Such(|ty| matches!(ty, Type::Struct { .. }), "a struct"), Data, A, A],
        NamedBarrierInitialize => &[Handle(TypeNamedBarrier), I32],
        MemoryNamedBarrier => &[NONE, Handle(TypeNamedBarrier)],
        _ => return None,
    })
}

#[rustfmt::skip]
fn shader(op: Op) -> Option<Patterns> {
    use Op::*;
    Some(match op {
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => &[FLOATS, R],
        EmitStreamVertex | EndStreamPrimitive | SetMeshOutputsEXT => &[NONE, INT, INT],
        EmitMeshTasksEXT => &[NONE, I32, I32, I32, POINTER],
        IsHelperInvocationEXT => &[BOOL],
        TraceRayKHR => &[NONE, SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32, POINTER],
        ExecuteCallableKHR => &[NONE, I32, POINTER],
        ReportIntersectionKHR => &[BOOL, F32, I32],
        RayQueryInitializeKHR => &[NONE, RAY_QUERY, SCENE, I32, I32, VEC3, F32, VEC3, F32],
        RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR | RayQueryGenerateIntersectionKHR => &[NONE, RAY_QUERY, F32],
        RayQueryProceedKHR | RayQueryGetIntersectionFrontFaceKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR =>
            &[BOOL, RAY_QUERY, I32],
        RayQueryGetIntersectionTypeKHR | RayQueryGetRayFlagsKHR | RayQueryGetIntersectionInstanceCustomIndexKHR
        | RayQueryGetIntersectionInstanceIdKHR | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR => &[I32, RAY_QUERY, I32],
        RayQueryGetRayTMinKHR | RayQueryGetIntersectionTKHR | RayQueryGetIntersectionBarycentricsKHR
        | RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR
        | RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR => &[FLOATS, RAY_QUERY, I32],
        RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => &[MATRIX, RAY_QUERY, I32],
        _ => return None,
    })
}
