//! Integer arithmetic.

use spirv::Op;

use super::{Computation, Rule};
use crate::llvm::{IntPredicate, Opcode, Value};

pub(super) fn rule(op: Op) -> Option<Rule> {
    Some(match op {
        Op::IAdd => |it| it.binary(Opcode::Add),
        Op::ISub => |it| it.binary(Opcode::Sub),
        Op::IMul => |it| it.binary(Opcode::Mul),
        Op::UDiv => |it| it.division(Opcode::UDiv),
        Op::SDiv => |it| it.division(Opcode::SDiv),
        Op::UMod => |it| it.division(Opcode::URem),
        Op::SRem => |it| it.division(Opcode::SRem),
        Op::SMod => |it| it.signed_modulo(),
        Op::SNegate => |it| it.builder.sub(it.ty.zero(), it.operands[0]),
        Op::IAddCarry => |it| it.with_carry("llvm.uadd.with.overflow"),
        Op::ISubBorrow => |it| it.with_carry("llvm.usub.with.overflow"),
        Op::UMulExtended => |it| it.wide_product(false),
        Op::SMulExtended => |it| it.wide_product(true),
        Op::SDot | Op::SDotAccSat => |it| it.integer_dot([true, true]),
        Op::UDot | Op::UDotAccSat => |it| it.integer_dot([false, false]),
        Op::SUDot | Op::SUDotAccSat => |it| it.integer_dot([true, false]),
        Op::IAddSatINTEL => |it| it.intrinsic("llvm.sadd.sat"),
        Op::UAddSatINTEL => |it| it.intrinsic("llvm.uadd.sat"),
        Op::ISubSatINTEL => |it| it.intrinsic("llvm.ssub.sat"),
        Op::USubSatINTEL => |it| it.intrinsic("llvm.usub.sat"),
        Op::AbsISubINTEL => {
            |it| it.builder.sub(it.intrinsic("llvm.smax"), it.intrinsic("llvm.smin"))
        }
        Op::AbsUSubINTEL => {
            |it| it.builder.sub(it.intrinsic("llvm.umax"), it.intrinsic("llvm.umin"))
        }
        Op::IAverageINTEL => |it| it.average(Opcode::AShr, false),
        Op::UAverageINTEL => |it| it.average(Opcode::LShr, false),
        Op::IAverageRoundedINTEL => |it| it.average(Opcode::AShr, true),
        Op::UAverageRoundedINTEL => |it| it.average(Opcode::LShr, true),
        Op::IMul32x16INTEL => |it| it.short_product(true),
        Op::UMul32x16INTEL => |it| it.short_product(false),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    /// The remainder with the sign of the divisor.
    fn signed_modulo(&self) -> Value<'c> {
        let (b, divisor, zero) = (self.builder, self.operands[1], self.ty.zero());
        let remainder = self.division(Opcode::SRem);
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
