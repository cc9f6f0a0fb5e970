//! Division of integers, which no CPU has for vectors, and which must never trap.

use super::Emitter;
use crate::llvm::{IntPredicate, Opcode, Value};

/// Scales the reciprocal in `long_quotient` down, so that an estimated quotient is never too large. The
/// estimate is rounded five times, which together adds less than this takes off.
const SHORTFALL: f64 = 1.0 - 8.0 * f64::EPSILON;

impl<'c> Emitter<'_, 'c, '_> {
    /// A quotient or a remainder of vectors. In floats nothing traps, so a dead lane needs no guard.
    pub(super) fn divide(
        &self,
        division: Value<'c>,
        dividend: Value<'c>,
        divisor: Value<'c>,
    ) -> Value<'c> {
        let builder = self.builder;
        let is_shift = division.operand(1).as_unsigned().is_some_and(u64::is_power_of_two);
        let quotient = match division.ty().bits() {
            Some(..=32) if !divisor.is_constant() => {
                self.short_quotient(dividend, divisor, is_signed(division))
            }
            Some(64) if self.job.cpu.has_avx512 && !is_shift => {
                if is_signed(division) {
                    self.signed_long_quotient(dividend, divisor)
                } else {
                    self.long_quotient(dividend, divisor)
                }
            }
            _ => return self.guarded_division(division, dividend, divisor),
        };
        match division.opcode() {
            Some(Opcode::SDiv | Opcode::UDiv) => quotient,
            _ => builder.sub(dividend, builder.mul(quotient, divisor)),
        }
    }

    /// Doubles divide integers of up to 32 bits exactly.
    fn short_quotient(
        &self,
        dividend: Value<'c>,
        divisor: Value<'c>,
        is_signed: bool,
    ) -> Value<'c> {
        let (builder, doubles) = (self.builder, self.job.widen(self.job.context.float(64)));
        let (to_float, to_int) = if is_signed {
            (Opcode::SIToFP, Opcode::FPToSI)
        } else {
            (Opcode::UIToFP, Opcode::FPToUI)
        };
        let [above, below] = [dividend, divisor].map(|it| builder.cast(to_float, it, doubles));
        builder.cast(to_int, builder.fdiv(above, below), dividend.ty())
    }

    /// Divides 64-bit integers in doubles, which give about 47 correct bits at a time. Each of two steps adds
    /// `rest * (1 / divisor)`, rounded down, to the quotient. After the first, `rest` is below 2¹⁷ times the
    /// divisor. After the second, the quotient is exact or one too small, which a comparison corrects.
    fn long_quotient(&self, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        let (builder, ty) = (self.builder, dividend.ty());
        let doubles = self.job.widen(self.job.context.float(64));
        let float = |it| builder.cast(Opcode::UIToFP, it, doubles);
        let reciprocal = builder.fdiv(doubles.const_float(SHORTFALL), float(divisor));
        let (quotient, rest) = (0..2).fold((ty.zero(), dividend), |(quotient, rest), _| {
            let more = builder.cast(Opcode::FPToUI, builder.fmul(float(rest), reciprocal), ty);
            (builder.add(quotient, more), builder.sub(rest, builder.mul(more, divisor)))
        });
        let is_short = builder.icmp(IntPredicate::UGE, rest, divisor);
        builder.add(quotient, builder.resize(is_short, ty, false))
    }

    fn signed_long_quotient(&self, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        let (builder, zero) = (self.builder, dividend.ty().zero());
        let negated_if = |value, sign| {
            builder.select(
                builder.icmp(IntPredicate::SLT, sign, zero),
                builder.sub(zero, value),
                value,
            )
        };
        let size = self.long_quotient(negated_if(dividend, dividend), negated_if(divisor, divisor));
        negated_if(size, builder.xor(dividend, divisor))
    }

    /// A division that cannot trap. The scalar code has that guard too, but LLVM drops it where it
    /// knows the divisor of every live lane.
    pub(super) fn guarded_division(
        &self,
        division: Value<'c>,
        dividend: Value<'c>,
        divisor: Value<'c>,
    ) -> Value<'c> {
        let opcode = division.opcode().expect("a division is an instruction");
        let divisor = if divisor.is_constant() { divisor } else { self.builder.freeze(divisor) };
        self.builder.total_division(opcode, dividend, divisor)
    }
}

fn is_signed(division: Value<'_>) -> bool {
    matches!(division.opcode(), Some(Opcode::SDiv | Opcode::SRem))
}
