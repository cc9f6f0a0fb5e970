//! Operations that give a value for all operands, where LLVM's own give poison or trap.
//!
//! Poison is contagious: one poisoned address or condition lets LLVM delete all the code around it.
//! Each guard here folds away if its operand is a constant.

use super::{Builder, IntPredicate, Opcode, Type, Value};

impl<'c> Builder<'c> {
    /// `shl`, `lshr` or `ashr` by an amount that counts modulo the width.
    pub fn total_shift(&self, opcode: Opcode, value: Value<'c>, amount: Value<'c>) -> Value<'c> {
        let ty = amount.ty();
        let width = u64::from(ty.bits().expect("an amount is an integer"));
        let amount = if width.is_power_of_two() {
            self.and(amount, ty.const_int(width - 1))
        } else {
            self.urem(amount, ty.const_int(width))
        };
        self.binary(opcode, value, amount)
    }

    /// `udiv`, `sdiv`, `urem` or `srem`. A divisor of 0 counts as 1, and `MIN / -1` wraps.
    ///
    /// The guard reads only the divisor, so a divisor that is uniform stays uniform.
    pub fn total_division(
        &self,
        opcode: Opcode,
        dividend: Value<'c>,
        divisor: Value<'c>,
    ) -> Value<'c> {
        let ty = divisor.ty();
        let one = ty.const_int(1);
        let may_trap = match opcode {
            // The divisor is 0 or -1.
            Opcode::SDiv | Opcode::SRem => {
                self.icmp(IntPredicate::ULE, self.add(divisor, one), one)
            }
            _ => self.icmp(IntPredicate::EQ, divisor, ty.zero()),
        };
        let result = self.binary(opcode, dividend, self.select(may_trap, one, divisor));
        if opcode != Opcode::SDiv {
            return result;
        }
        let negates = self.icmp(IntPredicate::EQ, divisor, ty.all_ones());
        if negates.is_zero() {
            return result;
        }
        self.select(negates, self.sub(ty.zero(), result), result)
    }

    /// `fptosi` or `fptoui`, which gives some integer for a float that fits none.
    pub fn total_conversion(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        let converted = self.cast(opcode, value, to);
        if converted.as_unsigned().is_some() { converted } else { self.freeze(converted) }
    }

    /// Clamps an index to `count - 1`. A negative one counts as large.
    pub fn total_index(&self, index: Value<'c>, count: u64) -> Value<'c> {
        let last = count.saturating_sub(1);
        let bits = index.ty().bits().expect("an index is an integer");
        // `getelementptr` takes an index as signed, so the last one must not reach the sign bit.
        let index =
            if bits < 32 { self.resize_unsigned(index, self.context.int(32)) } else { index };
        let last = index.ty().const_int(last);
        self.select(self.icmp(IntPredicate::ULT, index, last), index, last)
    }
}
