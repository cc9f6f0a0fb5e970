//! Conversions and casts.

use spirv::{Decoration, Op};

use crate::builtin::Operation;
use crate::llvm::{Opcode, Type, Value};
use crate::model::Instruction;
use crate::translate::call::decode;
use crate::translate::{Body, Output};
use crate::{Error, Result};

enum Cast {
    /// One of LLVM's casts, unless a decoration asks for more.
    Number(Opcode),
    Resize {
        signed: bool,
    },
    Float,
    Saturating,
    /// Changes only how bits are read.
    Address(Opcode),
    Bits,
}

fn conversion(op: Op) -> Option<Cast> {
    Some(match op {
        Op::ConvertFToU => Cast::Number(Opcode::FPToUI),
        Op::ConvertFToS => Cast::Number(Opcode::FPToSI),
        Op::ConvertSToF => Cast::Number(Opcode::SIToFP),
        Op::ConvertUToF => Cast::Number(Opcode::UIToFP),
        Op::UConvert => Cast::Resize { signed: false },
        Op::SConvert => Cast::Resize { signed: true },
        Op::FConvert => Cast::Float,
        Op::SatConvertSToU | Op::SatConvertUToS => Cast::Saturating,
        Op::ConvertPtrToU => Cast::Address(Opcode::PtrToInt),
        Op::ConvertUToPtr => Cast::Address(Opcode::IntToPtr),
        Op::PtrCastToGeneric
        | Op::GenericCastToPtr
        | Op::PtrCastToCrossWorkgroupALTERA
        | Op::CrossWorkgroupCastToPtrALTERA => Cast::Address(Opcode::AddrSpaceCast),
        Op::Bitcast => Cast::Bits,
        _ => return None,
    })
}

pub fn is_conversion(op: Op) -> bool {
    conversion(op).is_some()
}

pub fn translate<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let out = body.out;
    let (value, to) = (body.value(instruction.id(0))?, body.types.get(instruction.ty())?);
    let has = |decoration| body.source.has_decoration(instruction.result_id(), decoration);
    let is_plain = !has(Decoration::SaturatedConversion)
        && !has(Decoration::FPRoundingMode)
        && !has_convert_function(out, value.ty(), to);
    let b = &out.builder;
    Ok(match conversion(instruction.op) {
        Some(Cast::Number(opcode @ (Opcode::FPToSI | Opcode::FPToUI)))
            if is_plain && out.mode.is_total() =>
        {
            b.total_conversion(opcode, value, to)
        }
        Some(Cast::Number(opcode)) if is_plain => b.cast(opcode, value, to),
        Some(Cast::Resize { signed }) if is_plain => b.resize(value, to, signed),
        Some(Cast::Float) if is_plain => resize_float(out, value, to),
        Some(Cast::Address(opcode)) => {
            if value.ty().is_opaque() {
                return Err(Error::unsupported("the address of an opaque object in this dialect"));
            }
            b.cast(opcode, value, to)
        }
        Some(Cast::Bits) => bitcast(out, value, to)?,
        _ => decode::translate(body, Operation::Core(instruction.op), instruction)?,
    })
}

/// Whether a conversion is a call of `convert_*`. OpenCL C has no casts of vectors, so its compilers
/// may expect none.
fn has_convert_function<'c>(out: &Output<'c>, from: Type<'c>, to: Type<'c>) -> bool {
    let is_opencl = |ty: Type<'c>| {
        matches!((ty.bits(), ty.lanes()), (Some(8 | 16 | 32 | 64), Some(2 | 3 | 4 | 8 | 16)))
            && ty.scalar() != out.context.brain_float()
    };
    out.mode.is_opencl_c() && from != to && is_opencl(from) && is_opencl(to)
}

fn resize_float<'c>(out: &Output<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let b = &out.builder;
    if value.ty() == to || value.ty().bits() < to.bits() {
        return b.cast(Opcode::FPExt, value, to);
    }
    // LLVM has no cast between `half` and `bfloat`, so that goes through `float`.
    let float = out.context.float(32).shaped_like(to);
    let wider =
        if value.ty().bits() == to.bits() { b.cast(Opcode::FPExt, value, float) } else { value };
    b.cast(Opcode::FPTrunc, wider, to)
}

/// LLVM's `bitcast` neither makes a pointer of a number nor changes an address space.
fn bitcast<'c>(out: &Output<'c>, value: Value<'c>, to: Type<'c>) -> Result<Value<'c>> {
    let (b, from) = (&out.builder, value.ty());
    let address = |like| out.size_type().shaped_like(like);
    if from != to && (from.is_opaque() || to.is_opaque()) {
        return Err(Error::unsupported("a cast of an opaque object in this dialect"));
    }
    Ok(match (from.scalar().is_pointer(), to.scalar().is_pointer()) {
        (true, true) => b.cast(Opcode::AddrSpaceCast, value, to),
        (true, false) if to.is_int() => b.cast(Opcode::PtrToInt, value, to),
        (true, false) => b.bitcast(b.cast(Opcode::PtrToInt, value, address(from)), to),
        (false, true) if from.is_int() => b.cast(Opcode::IntToPtr, value, to),
        (false, true) => b.cast(Opcode::IntToPtr, b.bitcast(value, address(to)), to),
        (false, false) => b.bitcast(value, to),
    })
}
