//! How the values of several work-items become one.

use crate::llvm::{AtomicRMWBinOp, Builder, Opcode, Type, Value};

/// An associative and commutative operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Combiner {
    Add,
    Multiply,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    FloatAdd,
    FloatMultiply,
    FloatMin,
    FloatMax,
    And,
    Or,
    Xor,
}

impl Combiner {
    /// How the operands of several atomic updates combine into that of one.
    pub fn of_update(update: Value<'_>) -> Option<Self> {
        use AtomicRMWBinOp::*;
        if update.opcode() != Some(Opcode::AtomicRMW) {
            return None;
        }
        Some(match update.atomic_operation() {
            Add | Sub => Self::Add,
            And => Self::And,
            Or => Self::Or,
            Xor => Self::Xor,
            Min => Self::SignedMin,
            Max => Self::SignedMax,
            UMin => Self::UnsignedMin,
            UMax => Self::UnsignedMax,
            FAdd => Self::FloatAdd,
            _ => return None,
        })
    }

    pub fn identity<'c>(self, ty: Type<'c>) -> Value<'c> {
        let sign = || 1u64 << (ty.bits().unwrap_or(1) - 1);
        match self {
            Self::Add | Self::UnsignedMax | Self::Or | Self::Xor | Self::FloatAdd => ty.zero(),
            Self::Multiply => ty.const_int(1),
            Self::SignedMin => ty.const_int(sign() - 1),
            Self::SignedMax => ty.const_int(sign()),
            Self::UnsignedMin | Self::And => ty.all_ones(),
            Self::FloatMultiply => ty.const_float(1.0),
            Self::FloatMin => ty.const_float(f64::INFINITY),
            Self::FloatMax => ty.const_float(f64::NEG_INFINITY),
        }
    }

    pub fn apply<'c>(self, builder: &Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let intrinsic = |name| builder.apply(name, &[left, right]);
        match self {
            Self::Add => builder.add(left, right),
            Self::Multiply => builder.mul(left, right),
            Self::SignedMin => intrinsic("llvm.smin"),
            Self::SignedMax => intrinsic("llvm.smax"),
            Self::UnsignedMin => intrinsic("llvm.umin"),
            Self::UnsignedMax => intrinsic("llvm.umax"),
            Self::FloatAdd => builder.fadd(left, right),
            Self::FloatMultiply => builder.fmul(left, right),
            Self::FloatMin => builder.with_lower_zero(intrinsic("llvm.minnum"), [left, right]),
            Self::FloatMax => builder.with_higher_zero(intrinsic("llvm.maxnum"), [left, right]),
            Self::And => builder.and(left, right),
            Self::Or => builder.or(left, right),
            Self::Xor => builder.xor(left, right),
        }
    }
}

/// The live lanes whose values one lane's result combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Span {
    All,
    /// The aligned run of this many lanes that holds it.
    Cluster(u32),
    Inclusive,
    Exclusive,
}
