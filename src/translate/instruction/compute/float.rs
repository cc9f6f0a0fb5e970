//! Floating-point arithmetic.

use spirv::Op;

use super::{Computation, ComputeRule};
use crate::llvm::{FloatPredicate, Opcode, Value};

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
    Some(match op {
        Op::FAdd => |it| it.flagged(it.binary(Opcode::FAdd)),
        Op::FSub => |it| it.flagged(it.binary(Opcode::FSub)),
        Op::FMul => |it| it.flagged(it.binary(Opcode::FMul)),
        Op::FDiv => |it| it.flagged(it.binary(Opcode::FDiv)),
        Op::FRem => |it| it.flagged(it.binary(Opcode::FRem)),
        Op::FNegate => |it| it.flagged(it.builder.fneg(it.operands[0])),
        Op::FMod => |it| it.float_modulo(),
        Op::FmaKHR => |it| it.flagged(it.intrinsic("llvm.fma")),
        Op::ArithmeticFenceEXT => |it| it.intrinsic("llvm.arithmetic.fence"),
        Op::VectorTimesScalar => |it| it.product(it.operands[0], it.operands[1]),
        Op::Dot => |it| it.dot(it.operands[0], it.operands[1]),
        Op::QuantizeToF16 => |it| it.quantize(),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    /// The right factor may be a scalar where the left is a vector.
    pub(super) fn product(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.flagged(self.builder.fmul(left, self.spread(right, left.ty())))
    }

    /// Adds one term or more, from the left.
    pub(super) fn sum(&self, terms: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
        let add = |sum, term| self.flagged(self.builder.fadd(sum, term));
        terms.into_iter().reduce(add).expect("a vector or a matrix has parts")
    }

    pub(super) fn dot(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        // Multiplying by component lets each product contract with its addition.
        let pairs = self.parts(left).into_iter().zip(self.parts(right));
        self.sum(pairs.map(|(left, right)| self.product(left, right)))
    }

    /// The remainder with the sign of the divisor.
    fn float_modulo(&self) -> Value<'c> {
        let (b, divisor) = (self.builder, self.operands[1]);
        let remainder = self.flagged(self.binary(Opcode::FRem));
        let signed = b.apply("llvm.copysign", &[remainder, divisor]);
        let adjusted = self.flagged(b.fadd(remainder, divisor));
        b.select(b.fcmp(FloatPredicate::ONE, remainder, signed), adjusted, signed)
    }

    /// `x - y * floor(x / y)`, or the same with `trunc`. Vulkan asks for no more precision than this
    /// formula has, and an exact remainder would need a loop.
    pub(super) fn shader_remainder(&self) -> Value<'c> {
        let round = if self.op == Op::FMod { "llvm.floor" } else { "llvm.trunc" };
        let times = self.builder.apply(round, &[self.binary(Opcode::FDiv)]);
        let whole = self.product(times, self.operands[1]);
        self.flagged(self.builder.fsub(self.operands[0], whole))
    }

    /// Rounds to half precision, where what is too small for a normal number is zero.
    fn quantize(&self) -> Value<'c> {
        let (b, value) = (self.builder, self.operands[0]);
        let half = b.cast(Opcode::FPTrunc, value, b.context.float(16).shaped_like(self.ty));
        let rounded = b.cast(Opcode::FPExt, half, self.ty);
        let least = self.ty.const_float(half::f16::MIN_POSITIVE.into());
        let tiny = b.fcmp(FloatPredicate::OLT, b.apply("llvm.fabs", &[rounded]), least);
        b.select(tiny, b.apply("llvm.copysign", &[self.ty.zero(), value]), rounded)
    }
}
