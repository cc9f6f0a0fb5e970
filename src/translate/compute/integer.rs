//! Integer arithmetic.

use spirv::Op;

use super::Computation;
use crate::llvm::{IntPredicate, Opcode, Value};

impl<'c> Computation<'_, 'c> {
    pub(super) fn integer(&self) -> Option<Value<'c>> {
        let (b, operands) = (self.builder, self.operands);
        Some(match self.op {
            Op::IAdd => self.binary(Opcode::Add),
            Op::ISub => self.binary(Opcode::Sub),
            Op::IMul => self.binary(Opcode::Mul),
            Op::UDiv => self.binary(Opcode::UDiv),
            Op::SDiv => self.binary(Opcode::SDiv),
            Op::UMod => self.binary(Opcode::URem),
            Op::SRem => self.binary(Opcode::SRem),
            Op::SMod => self.signed_modulo(),
            Op::SNegate => b.sub(self.ty.zero(), operands[0]),
            Op::IAddCarry => self.with_carry("llvm.uadd.with.overflow"),
            Op::ISubBorrow => self.with_carry("llvm.usub.with.overflow"),
            Op::UMulExtended => self.wide_product(false),
            Op::SMulExtended => self.wide_product(true),
            Op::SDot | Op::SDotAccSat => self.integer_dot([true, true]),
            Op::UDot | Op::UDotAccSat => self.integer_dot([false, false]),
            Op::SUDot | Op::SUDotAccSat => self.integer_dot([true, false]),
            Op::IAddSatINTEL => b.apply("llvm.sadd.sat", operands),
            Op::UAddSatINTEL => b.apply("llvm.uadd.sat", operands),
            Op::ISubSatINTEL => b.apply("llvm.ssub.sat", operands),
            Op::USubSatINTEL => b.apply("llvm.usub.sat", operands),
            Op::AbsISubINTEL => self.distance("llvm.smax", "llvm.smin"),
            Op::AbsUSubINTEL => self.distance("llvm.umax", "llvm.umin"),
            Op::IAverageINTEL => self.average(Opcode::AShr, false),
            Op::UAverageINTEL => self.average(Opcode::LShr, false),
            Op::IAverageRoundedINTEL => self.average(Opcode::AShr, true),
            Op::UAverageRoundedINTEL => self.average(Opcode::LShr, true),
            Op::IMul32x16INTEL => self.short_product(true),
            Op::UMul32x16INTEL => self.short_product(false),
            _ => return None,
        })
    }

    /// The remainder with the sign of the divisor.
    fn signed_modulo(&self) -> Value<'c> {
        let (b, divisor, zero) = (self.builder, self.operands[1], self.ty.zero());
        let remainder = self.binary(Opcode::SRem);
        let signs_differ = b.icmp(IntPredicate::SLT, b.xor(remainder, divisor), zero);
        let adjust = b.and(signs_differ, b.icmp(IntPredicate::NE, remainder, zero));
        b.select(adjust, b.add(remainder, divisor), remainder)
    }

    fn with_carry(&self, intrinsic: &str) -> Value<'c> {
        let b = self.builder;
        let pair = b.apply(intrinsic, self.operands);
        let carry = b.resize(b.extract(pair, 1), self.ty.member(1), false);
        b.compose(self.ty, [b.extract(pair, 0), carry])
    }

    fn wide_product(&self, signed: bool) -> Value<'c> {
        let (b, half) = (self.builder, self.ty.member(0));
        let bits = half.bits().unwrap_or_default();
        let wide = b.context.int(2 * bits).shaped_like(half);
        let [left, right] = [0, 1].map(|at| b.resize(self.operands[at], wide, signed));
        let product = b.mul(left, right);
        let high = b.lshr(product, wide.const_int(bits.into()));
        b.compose(self.ty, [product, high].map(|part| b.resize(part, half, false)))
    }

    /// A scalar operand holds four bytes. A third operand is added with saturation.
    fn integer_dot(&self, signed: [bool; 2]) -> Value<'c> {
        let b = self.builder;
        let [left, right] = [0, 1].map(|at| {
            let mut vector = self.operands[at];
            if vector.ty().is_int() {
                vector = b.bitcast(vector, b.context.int(8).vector(4));
            }
            b.resize(vector, self.ty.shaped_like(vector.ty()), signed[at])
        });
        let products = self.parts(b.mul(left, right)).into_iter();
        let sum = products.reduce(|sum, product| b.add(sum, product)).unwrap_or(self.ty.zero());
        let saturating_add = if signed[0] { "llvm.sadd.sat" } else { "llvm.uadd.sat" };
        self.operands.get(2).map_or(sum, |&start| b.apply(saturating_add, &[sum, start]))
    }

    fn distance(&self, max: &str, min: &str) -> Value<'c> {
        let b = self.builder;
        b.sub(b.apply(max, self.operands), b.apply(min, self.operands))
    }

    /// Halves the bits that differ, so that nothing overflows.
    fn average(&self, shift: Opcode, round_up: bool) -> Value<'c> {
        let b = self.builder;
        let half = b.binary(shift, self.binary(Opcode::Xor), self.ty.const_int(1));
        if round_up {
            b.sub(self.binary(Opcode::Or), half)
        } else {
            b.add(self.binary(Opcode::And), half)
        }
    }

    /// Multiplies by the low 16 bits of the second operand.
    fn short_product(&self, signed: bool) -> Value<'c> {
        let b = self.builder;
        let low = b.resize(self.operands[1], b.context.int(16).shaped_like(self.ty), signed);
        b.mul(self.operands[0], b.resize(low, self.ty, signed))
    }
}
