//! Conversions and casts.

use spirv::{Decoration, Op};

use crate::builtin::Operation;
use crate::llvm::{Opcode, Type, Value};
use crate::model::Instruction;
use crate::translate::{Spelling, Translator};
use crate::{Error, Result};

enum Conversion {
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

fn conversion(op: Op) -> Option<Conversion> {
    Some(match op {
        Op::ConvertFToU => Conversion::Number(Opcode::FPToUI),
        Op::ConvertFToS => Conversion::Number(Opcode::FPToSI),
        Op::ConvertSToF => Conversion::Number(Opcode::SIToFP),
        Op::ConvertUToF => Conversion::Number(Opcode::UIToFP),
        Op::UConvert => Conversion::Resize { signed: false },
        Op::SConvert => Conversion::Resize { signed: true },
        Op::FConvert => Conversion::Float,
        Op::SatConvertSToU | Op::SatConvertUToS => Conversion::Saturating,
        Op::ConvertPtrToU => Conversion::Address(Opcode::PtrToInt),
        Op::ConvertUToPtr => Conversion::Address(Opcode::IntToPtr),
        Op::PtrCastToGeneric
        | Op::GenericCastToPtr
        | Op::PtrCastToCrossWorkgroupALTERA
        | Op::CrossWorkgroupCastToPtrALTERA => Conversion::Address(Opcode::AddrSpaceCast),
        Op::Bitcast => Conversion::Bits,
        _ => return None,
    })
}

pub fn is_conversion(op: Op) -> bool {
    conversion(op).is_some()
}

impl<'c> Translator<'_, 'c> {
    pub fn convert(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (value, to) = (self.value(instruction.id(0))?, self.ty(instruction.ty())?);
        let has = |decoration| self.source.has_decoration(instruction.result_id(), decoration);
        let is_plain = !has(Decoration::SaturatedConversion)
            && !has(Decoration::FPRoundingMode)
            && !self.has_convert_function(value.ty(), to);
        let b = &self.out.builder;
        Ok(match conversion(instruction.op) {
            Some(Conversion::Number(opcode @ (Opcode::FPToSI | Opcode::FPToUI)))
                if is_plain && self.out.is_total =>
            {
                b.total_conversion(opcode, value, to)
            }
            Some(Conversion::Number(opcode)) if is_plain => b.cast(opcode, value, to),
            Some(Conversion::Resize { signed }) if is_plain => b.resize(value, to, signed),
            Some(Conversion::Float) if is_plain => self.resize_float(value, to),
            Some(Conversion::Address(opcode)) => {
                if value.ty().is_opaque() {
                    return Err(Error::unsupported(
                        "the address of an opaque object in this dialect",
                    ));
                }
                b.cast(opcode, value, to)
            }
            Some(Conversion::Bits) => self.bitcast(value, to)?,
            _ => self.builtin(Operation::Core(instruction.op), instruction)?,
        })
    }

    /// OpenCL C has no casts of vectors, so its compilers may expect none.
    fn has_convert_function(&self, from: Type<'c>, to: Type<'c>) -> bool {
        let is_opencl = |ty: Type<'c>| {
            matches!((ty.bits(), ty.lanes()), (Some(8 | 16 | 32 | 64), Some(2 | 3 | 4 | 8 | 16)))
                && ty.scalar() != self.out.context.brain_float()
        };
        matches!(self.out.spelling, Spelling::OpenCl { .. })
            && from != to
            && is_opencl(from)
            && is_opencl(to)
    }

    fn resize_float(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        let b = &self.out.builder;
        if value.ty() == to || value.ty().bits() < to.bits() {
            return b.cast(Opcode::FPExt, value, to);
        }
        // The two formats of 16 bits meet in `float`.
        let float = self.out.context.float(32).shaped_like(to);
        let wider = if value.ty().bits() == to.bits() {
            b.cast(Opcode::FPExt, value, float)
        } else {
            value
        };
        b.cast(Opcode::FPTrunc, wider, to)
    }

    /// LLVM's `bitcast` neither makes a pointer of a number nor changes an address space.
    fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Result<Value<'c>> {
        let (b, from) = (&self.out.builder, value.ty());
        let address = |like| self.out.size_type().shaped_like(like);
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
}
