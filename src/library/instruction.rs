//! The core instructions that are no single instruction of LLVM.

use spirv::Op;

use super::call::{Call, Outcome, Refusal};
use super::{atomic, convert, float, image};
use crate::llvm::AtomicRMWBinOp as Update;

pub fn define(call: Call<'_>, op: Op) -> Outcome<'_> {
    use Op::*;
    let sample = |is_projective, compares| {
        image::sample(call, image::SampleForm { is_projective, compares })
    };
    match op {
        FMod => call.reals(float::modulo),
        FRem => call.reals(float::truncated_remainder),
        FmaKHR => call.floats(float::fma),

        ConvertFToS => convert::float_to_int(call, true),
        ConvertFToU => convert::float_to_int(call, false),
        ConvertSToF => convert::int_to_float(call, true),
        ConvertUToF => convert::int_to_float(call, false),
        SConvert => convert::int_to_int(call, [true, true]),
        UConvert => convert::int_to_int(call, [false, false]),
        SatConvertSToU => convert::int_to_int(call, [true, false]),
        SatConvertUToS => convert::int_to_int(call, [false, true]),
        FConvert => convert::float_to_float(call),

        AtomicLoad => atomic::load(call),
        AtomicStore => atomic::store(call),
        AtomicExchange => atomic::update(call, Update::Xchg),
        AtomicCompareExchange | AtomicCompareExchangeWeak => atomic::compare_exchange(call),
        AtomicIIncrement => atomic::count(call, Update::Add),
        AtomicIDecrement => atomic::count(call, Update::Sub),
        AtomicIAdd => atomic::update(call, Update::Add),
        AtomicISub => atomic::update(call, Update::Sub),
        AtomicSMin => atomic::update(call, Update::Min),
        AtomicUMin => atomic::update(call, Update::UMin),
        AtomicSMax => atomic::update(call, Update::Max),
        AtomicUMax => atomic::update(call, Update::UMax),
        AtomicAnd => atomic::update(call, Update::And),
        AtomicOr => atomic::update(call, Update::Or),
        AtomicXor => atomic::update(call, Update::Xor),
        AtomicFAddEXT => atomic::update(call, Update::FAdd),
        AtomicFMinEXT => atomic::update(call, Update::FMin),
        AtomicFMaxEXT => atomic::update(call, Update::FMax),
        AtomicFlagTestAndSet => atomic::set_flag(call),
        AtomicFlagClear => atomic::clear_flag(call),
        MemoryBarrier => atomic::fence(call),

        ConstantSampler => image::constant_sampler(call),
        ImageRead | ImageFetch => image::read(call),
        ImageWrite => image::write(call),
        ImageSampleImplicitLod | ImageSampleExplicitLod => sample(false, false),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => sample(true, false),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => sample(false, true),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => sample(true, true),
        ImageGather | ImageDrefGather => image::gather(call, op == ImageDrefGather),
        ImageQueryLod => image::level_of_detail(call),
        ImageTexelPointer => image::texel_pointer(call),
        ImageQuerySize | ImageQuerySizeLod => image::size(call),
        ImageQueryFormat => image::channel_type(call),
        ImageQueryOrder => image::channel_order(call),
        ImageQueryLevels => image::levels(call),
        ImageQuerySamples => image::samples(call),
        _ => Err(Refusal::Unknown),
    }
}
