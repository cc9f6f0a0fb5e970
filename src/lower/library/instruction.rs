//! The core instructions that are no single instruction of LLVM.

use spirv::Op;

use super::call::{Call, Outcome, Refusal, require};
use super::{Expr, atomic, convert, float, geometry, image, integer, matrix};
use crate::llvm::AtomicRMWBinOp as Update;

pub fn define(call: Call<'_>, op: Op) -> Outcome<'_> {
    use Op::*;
    match op {
        Any => reduce(call, |x, y| x | y),
        All => reduce(call, |x, y| x & y),
        IsNan => call.floats(|[x]| x.is_nan()),
        IsInf => call.floats(|[x]| x.is_infinite()),
        IsFinite => call.floats(|[x]| x.is_finite()),
        IsNormal => call.floats(|[x]| x.is_normal()),
        SignBitSet => call.floats(|[x]| x.is_sign_negative()),
        LessOrGreater => call.floats(|[x, y]| x.lt(y) | x.gt(y)),
        Ordered => call.floats(|[x, y]| !(x.is_nan() | y.is_nan())),
        Unordered => call.floats(|[x, y]| x.is_nan() | y.is_nan()),

        FMod => call.reals(float::modulo),
        FRem => call.reals(float::truncated_remainder),
        SMod => call.signed(integer::modulo),
        FmaKHR => call.floats(float::fma),
        Dot => call.geometric(|[p, q]| geometry::dot(p, q)),
        Transpose => matrix::transpose(call),
        OuterProduct => matrix::outer_product(call),
        VectorTimesScalar => call.floats(|[x, factor]| x * factor),
        MatrixTimesScalar => matrix::times_scalar(call),
        MatrixTimesVector | MatrixTimesMatrix => matrix::times(call),
        VectorTimesMatrix => matrix::vector_times(call),

        BitCount => call.unsigned(|[x]| x.apply("llvm.ctpop", [])),
        BitReverse => call.unsigned(|[x]| x.apply("llvm.bitreverse", [])),
        BitFieldInsert => call.unsigned(integer::insert_field),
        BitFieldSExtract => call.signed(integer::extract_field),
        BitFieldUExtract => call.unsigned(integer::extract_field),
        IAddCarry => call.paired(false, |[x, y]| [x + y, (x + y).unsigned().lt(x)]),
        ISubBorrow => call.paired(false, |[x, y]| [x - y, x.unsigned().lt(y)]),
        SMulExtended => call.paired(false, |[x, y]| [x * y, integer::mul_hi([x, y])]),
        UMulExtended => call.paired(false, |[x, y]| [x * y, integer::mul_hi([x.unsigned(), y])]),
        SDot | SDotAccSat => integer::dot(call, [true, true]),
        UDot | UDotAccSat => integer::dot(call, [false, false]),
        SUDot | SUDotAccSat => integer::dot(call, [true, false]),

        ConvertFToS => convert::float_to_int(call, true),
        ConvertFToU => convert::float_to_int(call, false),
        ConvertSToF => convert::int_to_float(call, true),
        ConvertUToF => convert::int_to_float(call, false),
        SConvert => convert::int_to_int(call, [true, true]),
        UConvert => convert::int_to_int(call, [false, false]),
        SatConvertSToU => convert::int_to_int(call, [true, false]),
        SatConvertUToS => convert::int_to_int(call, [false, true]),
        FConvert => convert::float_to_float(call),
        QuantizeToF16 => call.real(convert::quantize),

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
        SampledImage => call.take::<2>().map(|both| call.body.compose(call.result, &both)),
        Image => call.take().map(|[sampled]| sampled.at(0)),
        ImageRead | ImageFetch => image::read(call),
        ImageWrite => image::write(call),
        ImageSampleImplicitLod | ImageSampleExplicitLod => image::sample(call, false),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => image::sample(call, true),
        ImageGather => image::gather(call),
        ImageTexelPointer => image::texel_pointer(call),
        ImageQuerySize | ImageQuerySizeLod => image::size(call),
        ImageQueryFormat => image::channel_type(call),
        ImageQueryOrder => image::channel_order(call),
        // As every image has.
        ImageQueryLevels | ImageQuerySamples => call.gather(call.result, [call.body.i32(1)]),
        _ => Err(Refusal::Unknown),
    }
}

fn reduce<'a>(call: Call<'a>, join: impl Fn(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Outcome<'a> {
    let [vector] = call.take()?;
    require(vector.ty().bits() == Some(1))?;
    vector.members().into_iter().reduce(join).ok_or(Refusal::Types)
}
