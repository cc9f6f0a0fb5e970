//! Division of integers, which no CPU has for vectors, and which must never trap.

use super::Emitter;
use super::lanes::Spiller;
use crate::llvm::{IntPredicate, Opcode, Value};

/// Scales the reciprocal in `long_quotient` down, so that an estimated quotient is never too large. The
/// estimate is rounded five times, which together adds less than this takes off.
const SHORTFALL: f64 = 1.0 - 8.0 * f64::EPSILON;
/// A double holds integers below 2⁵² in the low bits of its sum with that number.
const EXACT_BITS: u64 = 52;
/// Scales the reciprocal in `short_quotient` up, by more than its roundings can take off a whole quotient. Any
/// other lies further below the next whole number, as long as the dividend has at most `SHORT_BITS`.
const EXCESS: f64 = 1.0 + 4.0 * f64::EPSILON;
const SHORT_BITS: u64 = 48;

impl<'c> Emitter<'_, 'c, '_> {
    /// A quotient or a remainder of vectors. In floats nothing traps, so a dead lane needs no guard.
    pub(super) fn divide(
        &self,
        division: Value<'c>,
        dividend: Value<'c>,
        divisor: Value<'c>,
        mask: Value<'c>,
    ) -> Value<'c> {
        let builder = self.builder;
        let is_shift = division.operand(1).as_unsigned().is_some_and(u64::is_power_of_two);
        let quotient = match division.ty().bits() {
            Some(..=32) if !divisor.is_constant() => {
                self.short_quotient(division, dividend, divisor)
            }
            Some(64) if self.job.cpu.has_avx512 && !is_shift => {
                // Most such numbers are indices.
                let operands = [dividend, divisor].map(|it| builder.freeze(it));
                let short = || vec![self.short_quotient(division, operands[0], operands[1])];
                let long = || match is_signed(division) {
                    true => vec![self.signed_long_quotient(operands[0], operands[1])],
                    false => vec![self.long_quotient(operands[0], operands[1])],
                };
                builder.either(self.all_fit(operands, SHORT_BITS, mask), short, long)[0]
            }
            Some(64) if self.job.cpu.vector_bits >= 256 && !is_shift => {
                return self.divide_if_small(division, dividend, divisor, mask);
            }
            _ => return self.guarded_division(division, dividend, divisor),
        };
        match division.opcode() {
            Some(Opcode::SDiv | Opcode::UDiv) => quotient,
            _ => builder.sub(dividend, builder.mul(quotient, divisor)),
        }
    }

    /// Whether no live lane has an operand that is negative, or has more than so many bits.
    fn all_fit(&self, [left, right]: [Value<'c>; 2], bits: u64, mask: Value<'c>) -> Value<'c> {
        let (out, builder) = (self.out, self.builder);
        let is_large = builder.icmp(
            IntPredicate::UGE,
            builder.or(left, right),
            left.ty().const_int(1 << bits),
        );
        builder.not(out.any(&[out.restrict(mask, is_large)]))
    }

    /// Doubles divide integers of up to [`SHORT_BITS`] exactly. A divisor that the lanes share is inverted once.
    fn short_quotient(
        &self,
        division: Value<'c>,
        dividend: Value<'c>,
        divisor: Value<'c>,
    ) -> Value<'c> {
        let (builder, double) = (self.builder, self.job.context.float(64));
        let (to_float, to_int) = if is_signed(division) {
            (Opcode::SIToFP, Opcode::FPToSI)
        } else {
            (Opcode::UIToFP, Opcode::FPToUI)
        };
        let float = |it: Value<'c>| builder.cast(to_float, it, double.shaped_like(it.ty()));
        let quotient = if self.shape(division.operand(1)).exact() == Some(0) {
            let inverse =
                builder.fdiv(double.const_float(EXCESS), float(builder.extract(divisor, 0)));
            builder.fmul(float(dividend), self.out.broadcast(inverse))
        } else {
            builder.fdiv(float(dividend), float(divisor))
        };
        builder.cast(to_int, quotient, dividend.ty())
    }

    /// For a CPU that cannot convert vectors of 64-bit integers. Most such numbers are indices, which doubles
    /// divide exactly; a part in which a live lane has a larger or a negative one divides lane by lane.
    fn divide_if_small(
        &self,
        division: Value<'c>,
        dividend: Value<'c>,
        divisor: Value<'c>,
        mask: Value<'c>,
    ) -> Value<'c> {
        let (out, builder, ty) = (self.out, self.builder, dividend.ty());
        let operands = [dividend, divisor].map(|it| builder.freeze(it));
        let in_doubles = || {
            let doubles = self.job.widen(self.job.context.float(64));
            let bias = doubles.const_float((1_u64 << EXACT_BITS) as f64);
            let bias_bits = builder.bitcast(bias, ty);
            let less = |left, right| builder.binary(Opcode::FSub, left, right);
            let [above, below] =
                operands.map(|it| less(builder.bitcast(builder.or(it, bias_bits), doubles), bias));
            let quotient = builder.apply("llvm.trunc", &[builder.fdiv(above, below)]);
            let result = match division.opcode() {
                Some(Opcode::SDiv | Opcode::UDiv) => quotient,
                _ => less(above, builder.fmul(quotient, below)),
            };
            let biased = builder.binary(Opcode::FAdd, result, bias);
            vec![builder.xor(builder.bitcast(biased, ty), bias_bits)]
        };
        let lane_by_lane = || {
            if divisor.is_constant() {
                return vec![self.guarded_division(division, operands[0], divisor)];
            }
            let spiller = Spiller::new(out);
            let [above, below] = operands.map(|it| spiller.spill(it, division.ty()));
            out.each_lane(mask, |lane| {
                let [dividend, divisor] = [&above, &below].map(|it| spiller.read(it, Some(lane)));
                spiller.write(
                    &above,
                    Some(lane),
                    self.guarded_division(division, dividend, divisor),
                );
            });
            vec![spiller.read(&above, None)]
        };
        builder.either(self.all_fit(operands, EXACT_BITS, mask), in_doubles, lane_by_lane)[0]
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
