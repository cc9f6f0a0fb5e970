//! The table of built-in operations: one row each, from which every dialect spells it.

use rspirv::grammar::LogicalOperand;
use spirv::{BuiltIn, Op, OpenclStd100Op};

use super::row::{Effects, Form, Numbers, Row, Sign};
use super::{Operation, shader};
use crate::model::grammar;

impl Operation {
    /// The row of an operation that may become a call.
    pub fn row(self) -> Option<Row> {
        match self {
            Self::Core(op) => {
                let families = [
                    arithmetic,
                    atomic,
                    group,
                    non_uniform,
                    intel,
                    opaque,
                    enqueue,
                    shader::stage,
                    shader::image,
                    shader::ray,
                ];
                families.iter().find_map(|family| family(op))
            }
            Self::OpenCl(op) => Some(opencl_std(op)),
            Self::Glsl(op) => Some(shader::glsl(op)),
            Self::Variable(variable) => Some(builtin_variable(variable)),
        }
    }

    /// Whether this is arithmetic that has a row, though LLVM may be able to express it.
    pub fn is_library_arithmetic(self) -> bool {
        matches!(self, Self::Core(op) if arithmetic(op).is_some())
    }

    /// Whether this reads a built-in variable that has a component for each axis of the range.
    pub fn has_axes(self) -> bool {
        use BuiltIn::*;
        matches!(
            self,
            Self::Variable(
                NumWorkgroups
                    | WorkgroupSize
                    | WorkgroupId
                    | LocalInvocationId
                    | GlobalInvocationId
                    | GlobalSize
                    | EnqueuedWorkgroupSize
                    | GlobalOffset
            )
        )
    }

    /// What the grammar says of its operands.
    pub fn operands(self) -> &'static [LogicalOperand] {
        let operands = match self {
            Self::Core(op) => grammar::form(op as u32).map(|form| form.operands),
            Self::OpenCl(op) => grammar::opencl_operands(op as u32),
            Self::Glsl(op) => grammar::glsl_operands(op as u32),
            Self::Variable(_) => None,
        };
        operands.unwrap_or_default()
    }

    /// The name in the `spirv` dialect, before any suffix.
    pub fn spirv_name(self) -> String {
        match self {
            Self::Core(op) => format!("__spirv_{op:?}{}", first_vendor(self)),
            Self::OpenCl(op) => format!("__spirv_ocl_{op:?}"),
            Self::Glsl(op) => format!("__spirv_glsl_{op:?}"),
            Self::Variable(name) => format!("__spirv_BuiltIn{name:?}{}", first_vendor(self)),
        }
        .replace("ALTERA", "INTEL")
    }
}

/// Libraries know some operations by the name that they had before they joined the core.
fn first_vendor(operation: Operation) -> &'static str {
    use BuiltIn::{SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask};
    use Op::{SDot, SDotAccSat, SUDot, SUDotAccSat, UDot, UDotAccSat};
    match operation {
        Operation::Core(SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat)
        | Operation::Variable(
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask,
        ) => "KHR",
        _ => "",
    }
}

/// OpenCL's first channel order and data type, which SPIR-V numbers from 0.
pub(crate) fn first_enumerant(query: Op) -> Option<u64> {
    match query {
        Op::ImageQueryOrder => Some(0x10B0),
        Op::ImageQueryFormat => Some(0x10D0),
        _ => None,
    }
}

const fn plain(name: &'static str) -> Row {
    Row::new(Form::Plain, name)
}

fn opencl_std(op: OpenclStd100Op) -> Row {
    use OpenclStd100Op::*;
    let name = rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE
        .lookup_opcode(op as u32)
        .map_or("", |instruction| instruction.opname);
    let load = |name| Row::new(Form::VectorData, name).signs("uS", "s").result(Sign::SIGNED);
    let store = |name| Row::new(Form::VectorData, name).signs("sus", "s");
    let row = match op {
        fclamp => plain("clamp"),
        fmax_common => plain("max"),
        fmin_common => plain("min"),
        fract | frexp | lgamma_r | modf | remquo | sincos => plain(name).effects(Effects::Memory),
        nan | shuffle | shuffle2 => plain(name).signs("u", "s"),
        s_upsample => plain("upsample").signs("su", "su"),
        prefetch => plain(name).signs("Su", "s").effects(Effects::Memory),
        printf => Row::new(Form::Printf, name),
        vloadn => load("vload"),
        vload_half | vload_halfn => load("vload_half"),
        vloada_halfn => load("vloada_half"),
        vstoren => store("vstore"),
        vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r => store("vstore_half"),
        vstorea_halfn | vstorea_halfn_r => store("vstorea_half"),
        _ => match name.split_at_checked(2) {
            Some(("s_", name)) => plain(name),
            Some(("u_", name)) => plain(name).unsigned(),
            _ => plain(name),
        },
    };
    // The set numbers its instructions by families.
    let is_among = |first, last| (first as u32..=last as u32).contains(&(op as u32));
    if op == nan || is_among(s_abs, u_mul24) || is_among(u_abs, u_mad_hi) {
        row.only(Numbers::Integers)
    } else if is_among(acos, fast_normalize) {
        row.only(Numbers::Floats)
    } else {
        row
    }
}

fn builtin_variable(variable: BuiltIn) -> Row {
    use BuiltIn::*;
    let name = match variable {
        WorkDim => "get_work_dim",
        GlobalSize => "get_global_size",
        GlobalInvocationId => "get_global_id",
        GlobalOffset => "get_global_offset",
        GlobalLinearId => "get_global_linear_id",
        WorkgroupSize => "get_local_size",
        EnqueuedWorkgroupSize => "get_enqueued_local_size",
        LocalInvocationId => "get_local_id",
        LocalInvocationIndex => "get_local_linear_id",
        NumWorkgroups => "get_num_groups",
        WorkgroupId => "get_group_id",
        SubgroupSize => "get_sub_group_size",
        SubgroupMaxSize => "get_max_sub_group_size",
        NumSubgroups => "get_num_sub_groups",
        NumEnqueuedSubgroups => "get_enqueued_num_sub_groups",
        SubgroupId => "get_sub_group_id",
        SubgroupLocalInvocationId => "get_sub_group_local_id",
        SubgroupEqMask => "get_sub_group_eq_mask",
        SubgroupGeMask => "get_sub_group_ge_mask",
        SubgroupGtMask => "get_sub_group_gt_mask",
        SubgroupLeMask => "get_sub_group_le_mask",
        SubgroupLtMask => "get_sub_group_lt_mask",
        _ => return Row::spirv_only(Effects::None),
    };
    plain(name).signs("u", "s")
}

fn arithmetic(op: Op) -> Option<Row> {
    use Op::*;
    let relational = |name| Row::new(Form::Relational, name);
    let convert = Row::new(Form::Convert, "convert_");
    let dot = |name| Row::new(Form::IntegerDot, name).result(Sign::SIGNED);
    Some(match op {
        Dot => plain("dot").only(Numbers::Floats),
        FmaKHR => plain("fma"),
        FRem | FMod => Row::spirv_only(Effects::None),
        BitCount => plain("popcount"),
        BitFieldInsert => plain("bitfield_insert").signs("ssu", "ssu"),
        BitFieldSExtract => plain("bitfield_extract_signed").signs("su", "su"),
        BitFieldUExtract => plain("bitfield_extract_unsigned").signs("su", "u"),
        Any => relational("any"),
        All => relational("all"),
        IsNan => relational("isnan"),
        IsInf => relational("isinf"),
        IsFinite => relational("isfinite"),
        IsNormal => relational("isnormal"),
        SignBitSet => relational("signbit"),
        ConvertFToS | ConvertSToF | SConvert | FConvert => convert.result(Sign::SIGNED),
        ConvertFToU | SatConvertSToU => convert.result(Sign::UNSIGNED),
        ConvertUToF | SatConvertUToS => convert.unsigned().result(Sign::SIGNED),
        UConvert => convert.unsigned().result(Sign::UNSIGNED),
        SDot => dot("dot"),
        UDot => dot("dot").unsigned().result(Sign::UNSIGNED),
        SUDot => dot("dot").signs("sus", "sus"),
        SDotAccSat => dot("dot_acc_sat"),
        UDotAccSat => dot("dot_acc_sat").unsigned().result(Sign::UNSIGNED),
        SUDotAccSat => dot("dot_acc_sat").signs("sus", "sus"),
        ReadClockKHR => Row::new(Form::Clock, "clock_read_").result(Sign::UNSIGNED),
        GenericCastToPtrExplicit => Row::new(Form::GenericCast, "__to_").effects(Effects::None),
        GenericPtrMemSemantics => Row::new(Form::GenericCast, "get_fence").effects(Effects::None),
        _ => return None,
    })
}

fn atomic(op: Op) -> Option<Row> {
    use Op::*;
    let row = |old, new| Row::new(Form::Atomic(new), old);
    Some(match op {
        AtomicLoad => row("add", "load"),
        AtomicStore => row("xchg", "store"),
        AtomicExchange => row("xchg", "exchange"),
        AtomicCompareExchange | AtomicCompareExchangeWeak => {
            row("cmpxchg", "compare_exchange_strong")
        }
        AtomicIIncrement => row("inc", "fetch_add"),
        AtomicIDecrement => row("dec", "fetch_sub"),
        AtomicIAdd => row("add", "fetch_add"),
        AtomicFAddEXT => row("add", "fetch_add").only(Numbers::Floats),
        AtomicISub => row("sub", "fetch_sub"),
        AtomicSMin => row("min", "fetch_min"),
        AtomicFMinEXT => row("min", "fetch_min").only(Numbers::Floats),
        AtomicSMax => row("max", "fetch_max"),
        AtomicFMaxEXT => row("max", "fetch_max").only(Numbers::Floats),
        AtomicUMin => row("min", "fetch_min").signs("u", "ussu"),
        AtomicUMax => row("max", "fetch_max").signs("u", "ussu"),
        AtomicAnd => row("and", "fetch_and"),
        AtomicOr => row("or", "fetch_or"),
        AtomicXor => row("xor", "fetch_xor"),
        AtomicFlagTestAndSet => row("xchg", "flag_test_and_set"),
        AtomicFlagClear => row("xchg", "flag_clear"),
        ControlBarrier => Row::new(Form::Barrier, "barrier"),
        MemoryBarrier => Row::new(Form::Barrier, "mem_fence").effects(Effects::Memory),
        ControlBarrierArriveINTEL => Row::new(Form::Barrier, "intel_work_group_barrier_arrive"),
        ControlBarrierWaitINTEL => Row::new(Form::Barrier, "intel_work_group_barrier_wait"),
        NamedBarrierInitialize | MemoryNamedBarrier => Row::spirv_only(Effects::Convergent),
        _ => return None,
    })
}

fn group(op: Op) -> Option<Row> {
    use Op::*;
    let row = |name| Row::new(Form::Group(""), name);
    let copy = Row::new(Form::Unscoped, "async_work_group_strided_copy").signs("uUu", "s");
    Some(match op {
        GroupAsyncCopy => copy,
        UntypedGroupAsyncCopyKHR => Row { form: Form::Bytes, ..copy },
        GroupWaitEvents => Row::new(Form::Unscoped, "wait_group_events"),
        GroupAll => row("all"),
        GroupAny => row("any"),
        GroupBroadcast => row("broadcast").signs("u", "s"),
        GroupIAdd => row("add"),
        GroupFAdd => row("add").only(Numbers::Floats),
        GroupIMulKHR => row("mul"),
        GroupFMulKHR => row("mul").only(Numbers::Floats),
        GroupSMin => row("min"),
        GroupFMin => row("min").only(Numbers::Floats),
        GroupSMax => row("max"),
        GroupFMax => row("max").only(Numbers::Floats),
        GroupUMin => row("min").signs("u", "ssu"),
        GroupUMax => row("max").signs("u", "ssu"),
        GroupBitwiseAndKHR => row("and"),
        GroupBitwiseOrKHR => row("or"),
        GroupBitwiseXorKHR => row("xor"),
        GroupLogicalAndKHR => row("logical_and"),
        GroupLogicalOrKHR => row("logical_or"),
        GroupLogicalXorKHR => row("logical_xor"),
        SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupReadInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR
        | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap => Row::spirv_only(Effects::Convergent),
        _ => return None,
    })
}

fn non_uniform(op: Op) -> Option<Row> {
    use Op::*;
    let row = |name| Row::new(Form::Group(""), name);
    let shuffle = |name| row(name).signs("su", "ssu");
    let ballot = |name| row(name).signs("u", "su");
    let fold = |name| Row::new(Form::Group("non_uniform_"), name).signs("su", "sssu");
    Some(match op {
        GroupNonUniformElect => row("elect"),
        GroupNonUniformAll => row("non_uniform_all"),
        GroupNonUniformAny => row("non_uniform_any"),
        GroupNonUniformAllEqual => row("non_uniform_all_equal"),
        GroupNonUniformBroadcast => row("non_uniform_broadcast").signs("u", "ssu"),
        GroupNonUniformBroadcastFirst => row("broadcast_first").signs("u", "s"),
        GroupNonUniformBallot => row("ballot"),
        GroupNonUniformInverseBallot => ballot("inverse_ballot"),
        GroupNonUniformBallotBitExtract => ballot("ballot_bit_extract"),
        GroupNonUniformBallotBitCount => row("bit_count").signs("u", "ssu"),
        GroupNonUniformBallotFindLSB => ballot("ballot_find_lsb"),
        GroupNonUniformBallotFindMSB => ballot("ballot_find_msb"),
        GroupNonUniformShuffle => shuffle("shuffle"),
        GroupNonUniformShuffleXor => shuffle("shuffle_xor"),
        GroupNonUniformShuffleUp => shuffle("shuffle_up"),
        GroupNonUniformShuffleDown => shuffle("shuffle_down"),
        GroupNonUniformRotateKHR => row("rotate").signs("ssu", "sssu"),
        GroupNonUniformIAdd => fold("add"),
        GroupNonUniformFAdd => fold("add").only(Numbers::Floats),
        GroupNonUniformIMul => fold("mul"),
        GroupNonUniformFMul => fold("mul").only(Numbers::Floats),
        GroupNonUniformSMin => fold("min"),
        GroupNonUniformFMin => fold("min").only(Numbers::Floats),
        GroupNonUniformSMax => fold("max"),
        GroupNonUniformFMax => fold("max").only(Numbers::Floats),
        GroupNonUniformUMin => fold("min").signs("u", "ssu"),
        GroupNonUniformUMax => fold("max").signs("u", "ssu"),
        GroupNonUniformBitwiseAnd => fold("and"),
        GroupNonUniformBitwiseOr => fold("or"),
        GroupNonUniformBitwiseXor => fold("xor"),
        GroupNonUniformLogicalAnd => fold("logical_and"),
        GroupNonUniformLogicalOr => fold("logical_or"),
        GroupNonUniformLogicalXor => fold("logical_xor"),
        _ => return None,
    })
}

fn intel(op: Op) -> Option<Row> {
    use Op::*;
    let shuffle = |name, signs| plain(name).signs(signs, signs).effects(Effects::Convergent);
    let read = Row::new(Form::BlockAccess, "intel_sub_group_block_read").result(Sign::SIGNED);
    let write = Row::new(Form::BlockAccess, "intel_sub_group_block_write");
    let motion = |signs| Row::new(Form::Motion, "").signs(signs, signs);
    Some(match op {
        SubgroupShuffleINTEL => shuffle("intel_sub_group_shuffle", "su"),
        SubgroupShuffleXorINTEL => shuffle("intel_sub_group_shuffle_xor", "su"),
        SubgroupShuffleDownINTEL => shuffle("intel_sub_group_shuffle_down", "ssu"),
        SubgroupShuffleUpINTEL => shuffle("intel_sub_group_shuffle_up", "ssu"),
        SubgroupBlockReadINTEL => read.signs("U", "U"),
        SubgroupBlockWriteINTEL => write.unsigned(),
        SubgroupImageBlockReadINTEL => read,
        SubgroupImageBlockWriteINTEL => write.signs("ssu", "ssu"),
        SubgroupImageMediaBlockReadINTEL => {
            Row { opencl: "intel_sub_group_media_block_read", ..read }
        }
        SubgroupImageMediaBlockWriteINTEL => {
            Row { opencl: "intel_sub_group_media_block_write", ..write }.signs("sssus", "s")
        }
        SubgroupBlockPrefetchINTEL
        | Subgroup2DBlockLoadINTEL
        | Subgroup2DBlockLoadTransformINTEL
        | Subgroup2DBlockLoadTransposeINTEL
        | Subgroup2DBlockPrefetchINTEL
        | Subgroup2DBlockStoreINTEL
        | SubgroupMatrixMultiplyAccumulateINTEL => Row::spirv_only(Effects::Convergent),
        ConvertFToBF16INTEL => Row::new(Form::BrainFloat, "intel_convert_bfloat16#_as_ushort#"),
        ConvertBF16ToFINTEL => Row::new(Form::BrainFloat, "intel_convert_as_bfloat16#_float#"),
        RoundFToTF32INTEL | BitwiseFunctionINTEL | VmeImageINTEL => Row::spirv_only(Effects::None),
        ConvertHandleToImageINTEL
        | ConvertHandleToSamplerINTEL
        | ConvertHandleToSampledImageINTEL => {
            Row::spirv_only(Effects::None).unsigned().result(Sign::SIGNED)
        }
        UntypedPrefetchKHR => Row::new(Form::Bytes, "prefetch").signs("Su", "s"),
        FPGARegALTERA => Row::spirv_only(Effects::None),
        SubgroupAvcImeSetSingleReferenceINTEL | SubgroupAvcImeAdjustRefOffsetINTEL => motion("su"),
        SubgroupAvcImeSetDualReferenceINTEL => motion("ssu"),
        SubgroupAvcImeRefWindowSizeINTEL => motion("us"),
        _ if is_between(
            op,
            SubgroupAvcMceGetDefaultInterBaseMultiReferencePenaltyINTEL,
            SubgroupAvcSicGetInterRawSadsINTEL,
        ) =>
        {
            motion("u")
        }
        _ if is_between(op, ArbitraryFloatSinCosPiALTERA, ArbitraryFloatPowNINTEL)
            || is_between(op, FixedSqrtALTERA, FixedExpALTERA) =>
        {
            Row::spirv_only(Effects::None)
        }
        CooperativeMatrixLoadKHR => Row::spirv_only(Effects::Convergent).result(Sign::SIGNED),
        CooperativeMatrixStoreKHR | CooperativeMatrixMulAddKHR => {
            Row::spirv_only(Effects::Convergent)
        }
        _ => return None,
    })
}

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

/// Images and pipes.
fn opaque(op: Op) -> Option<Row> {
    use Op::*;
    let image = |name| Row::new(Form::Image, name);
    let query = |name| image(name).effects(Effects::None);
    let pipe = |name| Row::new(Form::Pipe, name);
    let group_pipe = |name| pipe(name).effects(Effects::Convergent);
    Some(match op {
        SampledImage | Image | ConstantSampler => Row::spirv_only(Effects::None),
        ImageRead => image("read_image").result(Sign::SIGNED),
        ImageSampleExplicitLod => image("read_image").result(Sign::SIGNED).effects(Effects::Reads),
        ImageWrite => image("write_image"),
        ImageQuerySize | ImageQuerySizeLod => query("get_image_dim").result(Sign::SIGNED),
        ImageQueryFormat => query("get_image_channel_data_type"),
        ImageQueryOrder => query("get_image_channel_order"),
        ImageQueryLevels => query("get_image_num_mip_levels"),
        ImageQuerySamples => query("get_image_num_samples"),
        ReadPipe => pipe("read_pipe_2"),
        WritePipe => pipe("write_pipe_2"),
        ReservedReadPipe => pipe("read_pipe_4"),
        ReservedWritePipe => pipe("write_pipe_4"),
        ReadPipeBlockingALTERA => pipe("read_pipe_2_bl"),
        WritePipeBlockingALTERA => pipe("write_pipe_2_bl"),
        ReserveReadPipePackets => pipe("reserve_read_pipe"),
        ReserveWritePipePackets => pipe("reserve_write_pipe"),
        CommitReadPipe => pipe("commit_read_pipe"),
        CommitWritePipe => pipe("commit_write_pipe"),
        GetNumPipePackets => pipe("get_pipe_num_packets"),
        GetMaxPipePackets => pipe("get_pipe_max_packets"),
        GroupReserveReadPipePackets => group_pipe("reserve_read_pipe"),
        GroupReserveWritePipePackets => group_pipe("reserve_write_pipe"),
        GroupCommitReadPipe => group_pipe("commit_read_pipe"),
        GroupCommitWritePipe => group_pipe("commit_write_pipe"),
        IsValidReserveId => plain("is_valid_reserve_id"),
        CreatePipeFromPipeStorage => Row::spirv_only(Effects::Memory),
        _ => return None,
    })
}

/// Device-side enqueue and its events.
fn enqueue(op: Op) -> Option<Row> {
    use Op::*;
    let event = |name| plain(name).effects(Effects::Memory);
    let row = |name| Row::new(Form::Enqueue, name);
    Some(match op {
        RetainEvent => event("retain_event"),
        ReleaseEvent => event("release_event"),
        CreateUserEvent => event("create_user_event"),
        IsValidEvent => event("is_valid_event"),
        SetUserEventStatus => event("set_user_event_status"),
        GetDefaultQueue => event("get_default_queue"),
        EnqueueMarker => event("enqueue_marker").signs("suSs", "sus"),
        CaptureEventProfilingInfo => row("capture_event_profiling_info"),
        BuildNDRange => row("ndrange_").signs("U", "s"),
        EnqueueKernel => row("__enqueue_kernel"),
        GetKernelWorkGroupSize => row("__get_kernel_work_group_size_impl"),
        GetKernelPreferredWorkGroupSizeMultiple => {
            row("__get_kernel_preferred_work_group_size_multiple_impl")
        }
        GetKernelNDrangeSubGroupCount => row("__get_kernel_sub_group_count_for_ndrange_impl"),
        GetKernelNDrangeMaxSubGroupSize => row("__get_kernel_max_sub_group_size_for_ndrange_impl"),
        GetKernelLocalSizeForSubgroupCount | GetKernelMaxNumSubgroups => {
            Row::spirv_only(Effects::Memory)
        }
        _ => return None,
    })
}
