//! Floating-point arithmetic.

use spirv::Op;

use super::Computation;
use crate::llvm::{FloatPredicate, Opcode, Value};

impl<'c> Computation<'_, 'c> {
    pub(super) fn float(&self) -> Option<Value<'c>> {
        let (b, operands) = (self.builder, self.operands);
        Some(match self.op {
            Op::FAdd => self.flagged(self.binary(Opcode::FAdd)),
            Op::FSub => self.flagged(self.binary(Opcode::FSub)),
            Op::FMul => self.flagged(self.binary(Opcode::FMul)),
            Op::FDiv => self.flagged(self.binary(Opcode::FDiv)),
            Op::FRem => self.flagged(self.binary(Opcode::FRem)),
            Op::FNegate => self.flagged(b.fneg(operands[0])),
            Op::FMod => self.float_modulo(),
            Op::FmaKHR => self.flagged(b.apply("llvm.fma", operands)),
            Op::ArithmeticFenceEXT => b.apply("llvm.arithmetic.fence", operands),
            Op::VectorTimesScalar => self.product(operands[0], operands[1]),
            Op::Dot => self.dot(operands[0], operands[1]),
            Op::QuantizeToF16 => self.quantize(),
            _ => return None,
        })
    }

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
