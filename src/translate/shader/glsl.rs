//! The instruction set GLSL.std.450: LLVM's intrinsics where it has them, and otherwise calls.

use spirv::GlslStd450Op;

use crate::Result;
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::Instruction;
use crate::translate::Body;
use crate::translate::call::{Call, Operand, decode};
use crate::translate::memory::access::Access;
use crate::translate::memory::address::Address;

/// An instruction's intrinsic. A clamp has a second, for the first one's result and the upper bound.
fn intrinsics(op: GlslStd450Op) -> Option<(&'static str, Option<&'static str>)> {
    use GlslStd450Op::*;
    let name = match op {
        Round | RoundEven => "llvm.roundeven",
        Trunc => "llvm.trunc",
        Floor => "llvm.floor",
        Ceil => "llvm.ceil",
        FAbs => "llvm.fabs",
        Sin => "llvm.sin",
        Cos => "llvm.cos",
        Tan => "llvm.tan",
        Asin => "llvm.asin",
        Acos => "llvm.acos",
        Atan => "llvm.atan",
        Sinh => "llvm.sinh",
        Cosh => "llvm.cosh",
        Tanh => "llvm.tanh",
        Pow => "llvm.pow",
        Exp => "llvm.exp",
        Exp2 => "llvm.exp2",
        Log => "llvm.log",
        Log2 => "llvm.log2",
        Sqrt => "llvm.sqrt",
        // Not `llvm.fmuladd`: a precise `fma` must give the same bits wherever it stands, and a module
        // does not say which ones are precise.
        Fma => "llvm.fma",
        FMin | NMin => "llvm.minnum",
        FMax | NMax => "llvm.maxnum",
        UMin => "llvm.umin",
        UMax => "llvm.umax",
        SMin => "llvm.smin",
        SMax => "llvm.smax",
        FClamp | NClamp => return Some(("llvm.maxnum", Some("llvm.minnum"))),
        UClamp => return Some(("llvm.umax", Some("llvm.umin"))),
        SClamp => return Some(("llvm.smax", Some("llvm.smin"))),
        _ => return None,
    };
    Some((name, None))
}

pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    op: GlslStd450Op,
    instruction: Instruction,
) -> Result<Value<'c>> {
    if let Some(value) = with_ordered_zeros(body, op, instruction)? {
        return Ok(value);
    }
    let value = match op {
        GlslStd450Op::Modf => with_output(body, GlslStd450Op::ModfStruct, instruction)?,
        GlslStd450Op::Frexp => with_output(body, GlslStd450Op::FrexpStruct, instruction)?,
        _ => match as_plain_llvm(body, op, instruction)? {
            Some(value) => value,
            None => decode::translate(body, Operation::Glsl(op), instruction)?,
        },
    };
    if !body.out.mode.is_native() {
        value.add_fast_math(body.analyses.float_rules.flags(body.source, instruction));
    }
    Ok(value)
}

/// A minimum, a maximum or a clamp of floats, where the module asks that -0 be less than +0.
fn with_ordered_zeros<'c>(
    body: &mut Body<'_, 'c>,
    op: GlslStd450Op,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    use GlslStd450Op::{FClamp, FMax, FMin, NClamp, NMax, NMin};
    if !matches!(op, FMin | NMin | FMax | NMax | FClamp | NClamp)
        || !body.analyses.float_rules.keeps_signed_zeros(body.source, instruction)
    {
        return Ok(None);
    }
    let (operands, b) = (body.values_of(instruction.ids(2))?, &body.out.builder);
    let min = |x, y| b.with_lower_zero(b.apply("llvm.minnum", &[x, y]), [x, y]);
    let max = |x, y| b.with_higher_zero(b.apply("llvm.maxnum", &[x, y]), [x, y]);
    Ok(Some(match op {
        FMin | NMin => min(operands[0], operands[1]),
        FMax | NMax => max(operands[0], operands[1]),
        _ => min(max(operands[0], operands[1]), operands[2]),
    }))
}

/// The instruction as an intrinsic or a cast, for a client. Code that runs here takes every instruction
/// from our library, whose routines can be vectorised.
fn as_plain_llvm<'c>(
    body: &mut Body<'_, 'c>,
    op: GlslStd450Op,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    use GlslStd450Op::{PackDouble2x32, SAbs, UnpackDouble2x32};
    if body.out.mode.is_native() {
        return Ok(None);
    }
    let (operands, ty) = (body.values_of(instruction.ids(2))?, body.types.get(instruction.ty())?);
    let b = &body.out.builder;
    Ok(Some(match (op, intrinsics(op)) {
        (_, Some((name, None))) => b.apply(name, &operands),
        (_, Some((low, Some(high)))) => b.apply(high, &[b.apply(low, &operands[..2]), operands[2]]),
        (SAbs, _) => b.apply("llvm.abs", &[operands[0], body.out.context.bool(false)]),
        (PackDouble2x32 | UnpackDouble2x32, _) => b.bitcast(operands[0], ty),
        _ => return Ok(None),
    }))
}

/// `Modf` or `Frexp`, which store their second result. Each becomes `pair`, which returns both results,
/// and a store.
fn with_output<'c>(
    body: &mut Body<'_, 'c>,
    pair: GlslStd450Op,
    instruction: Instruction,
) -> Result<Value<'c>> {
    let (source, pointer) = (body.source, instruction.id(3));
    let x = Operand::of(body, instruction.id(2))?;
    let second = source.pointee(source.type_of(pointer));
    let second = second.ok_or_else(|| source.unexpected(pointer, "a typed pointer"))?;
    let fields = [x.value.ty(), body.types.get(second)?];
    let ty = body.out.context.structure(&fields, false);
    let both = body.out.call_builtin(&Call::new(Operation::Glsl(pair), vec![x], ty))?;
    let address = Address::of(body, pointer, second)?;
    let output = body.out.builder.extract(both, 1);
    Access::new(source, pointer, &[]).store(body, address, output)?;
    Ok(body.out.builder.extract(both, 0))
}
