//! What each operation of `OpSpecConstantOp` does to scalars.

use spirv::Op;

use crate::model::number::{Float, sign_extend, truncate};
use crate::model::{ConstantValue, Type};

/// A scalar operand: its type and its bits.
pub(super) type TypedBits<'m> = (&'m Type, u64);

/// The value of `op` on operands of the right types, if it is one that folds.
///
/// Where SPIR-V leaves the value undefined, as for a division by zero, it is 0 or the nearest in range.
pub(super) fn evaluate(op: Op, result: &Type, operands: &[TypedBits]) -> Option<ConstantValue> {
    let bits = match (op, operands) {
        (Op::Select, &[(_, condition), (_, yes), (_, no)]) => {
            if condition != 0 {
                yes
            } else {
                no
            }
        }
        (Op::Bitcast, &[(_, bits)]) => bits,
        (_, &[(&Type::Bool, a), ..]) => integer(op, 1, a, operands.last()?.1)?,
        (Op::ConvertUToF, &[(_, a)]) => float_format(result)?.encode_integer(a.into()),
        (Op::ConvertSToF, &[(&Type::Int { width, .. }, a)]) => {
            float_format(result)?.encode_integer(sign_extend(a, width).into())
        }
        (_, &[(&Type::Int { width, .. }, a), ..]) => integer(op, width, a, operands.last()?.1)?,
        (_, &[(ty, a), ..]) => {
            let format = float_format(ty)?;
            float(op, result, format.decode(a), format.decode(operands.last()?.1))?
        }
        (_, []) => return None,
    };
    match *result {
        Type::Bool => Some(ConstantValue::Bool(bits & 1 != 0)),
        Type::Int { width: width @ ..=64, .. } => Some(ConstantValue::Int(truncate(bits, width))),
        Type::Float { .. } => Some(ConstantValue::Float(bits)),
        _ => None,
    }
}

fn float_format(ty: &Type) -> Option<Float> {
    match *ty {
        Type::Float { width, encoding } => Some(Float::new(width, encoding)),
        _ => None,
    }
}

/// A unary operation ignores `b`. The caller cuts the result to its width.
fn integer(op: Op, width: u32, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (i128::from(sign_extend(a, width)), i128::from(sign_extend(b, width)));
    let remainder = x.checked_rem(y).unwrap_or(0);
    Some(match op {
        Op::UConvert => a,
        Op::SConvert => x as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::SDiv => x.checked_div(y).unwrap_or(0) as u64,
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SRem => remainder as u64,
        Op::SMod if remainder != 0 && (remainder < 0) != (y < 0) => (remainder + y) as u64,
        Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => (u128::from(a) << b.min(64)) as u64,
        Op::ShiftRightLogical => (u128::from(a) >> b.min(64)) as u64,
        Op::ShiftRightArithmetic => (x >> b.min(64)) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}

/// A double has more than twice the digits of the narrower formats, so rounding twice does no harm.
fn float(op: Op, result: &Type, a: f64, b: f64) -> Option<u64> {
    let value = match (op, result) {
        (Op::ConvertFToU, &Type::Int { width: width @ ..=64, .. }) => {
            return Some((a as u64).min(truncate(!0, width)));
        }
        (Op::ConvertFToS, &Type::Int { width: width @ ..=64, .. }) => {
            let most = i64::MAX >> (64 - width);
            return Some((a as i64).clamp(-most - 1, most) as u64);
        }
        (Op::FConvert, _) => a,
        (Op::QuantizeToF16, _) => match Float::Half.decode(Float::Half.encode(a)) {
            tiny if tiny.abs() < half::f16::MIN_POSITIVE.to_f64() => 0f64.copysign(a),
            half => half,
        },
        (Op::FNegate, _) => -a,
        (Op::FAdd, _) => a + b,
        (Op::FSub, _) => a - b,
        (Op::FMul, _) => a * b,
        (Op::FDiv, _) => a / b,
        (Op::FRem, _) => a % b,
        (Op::FMod, _) if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        (Op::FMod, _) => (a % b).copysign(b),
        _ => return None,
    };
    Some(float_format(result)?.encode(value))
}
