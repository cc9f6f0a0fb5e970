//! Integer arithmetic.

use spirv::Op;

use super::{Computation, ComputeRule};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use Signedness::{Signed, Unsigned};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signedness {
    Signed,
    Unsigned,
}

/// Where an average that is no whole number goes.
enum Rounding {
    Down,
    Up,
}

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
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
        Op::UMulExtended => |it| it.wide_product(Unsigned),
        Op::SMulExtended => |it| it.wide_product(Signed),
        Op::SDot | Op::SDotAccSat => |it| it.integer_dot([Signed, Signed]),
        Op::UDot | Op::UDotAccSat => |it| it.integer_dot([Unsigned, Unsigned]),
        Op::SUDot | Op::SUDotAccSat => |it| it.integer_dot([Signed, Unsigned]),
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
        Op::IAverageINTEL => |it| it.average(Signed, Rounding::Down),
        Op::UAverageINTEL => |it| it.average(Unsigned, Rounding::Down),
        Op::IAverageRoundedINTEL => |it| it.average(Signed, Rounding::Up),
        Op::UAverageRoundedINTEL => |it| it.average(Unsigned, Rounding::Up),
        Op::IMul32x16INTEL => |it| it.short_product(Signed),
        Op::UMul32x16INTEL => |it| it.short_product(Unsigned),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    fn resize(&self, value: Value<'c>, to: Type<'c>, sign: Signedness) -> Value<'c> {
        self.builder.resize(value, to, sign == Signed)
    }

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
        let carry = b.resize_unsigned(b.extract(pair, 1), self.ty.member(1));
        b.compose(self.ty, [b.extract(pair, 0), carry])
    }

    fn wide_product(&self, sign: Signedness) -> Value<'c> {
        let (b, half) = (self.builder, self.ty.member(0));
        let bits = half.bits().unwrap_or_default();
        let wide = b.context.int(2 * bits).shaped_like(half);
        let [left, right] = [0, 1].map(|at| self.resize(self.operands[at], wide, sign));
        let product = b.mul(left, right);
        let high = b.lshr(product, wide.const_int(bits.into()));
        b.compose(self.ty, [product, high].map(|part| b.resize_unsigned(part, half)))
    }

    /// A scalar operand holds four bytes. A third operand is added with saturation.
    fn integer_dot(&self, signs: [Signedness; 2]) -> Value<'c> {
        let b = self.builder;
        let [left, right] = [0, 1].map(|at| {
            let mut vector = self.operands[at];
            if vector.ty().is_int() {
                vector = b.bitcast(vector, b.context.int(8).vector(4));
            }
            self.resize(vector, self.ty.shaped_like(vector.ty()), signs[at])
        });
        let products = self.parts(b.mul(left, right)).into_iter();
        let sum = products.reduce(|sum, product| b.add(sum, product)).unwrap_or(self.ty.zero());
        let saturating_add = if signs[0] == Signed { "llvm.sadd.sat" } else { "llvm.uadd.sat" };
        self.operands.get(2).map_or(sum, |&start| b.apply(saturating_add, &[sum, start]))
    }

    /// `(a & b) + (a ^ b) / 2`, or `(a | b) - (a ^ b) / 2` to round up. Unlike `a + b`, neither overflows.
    fn average(&self, sign: Signedness, rounding: Rounding) -> Value<'c> {
        let (b, shift) = (self.builder, if sign == Signed { Opcode::AShr } else { Opcode::LShr });
        let half = b.binary(shift, self.binary(Opcode::Xor), self.ty.const_int(1));
        match rounding {
            Rounding::Down => b.add(self.binary(Opcode::And), half),
            Rounding::Up => b.sub(self.binary(Opcode::Or), half),
        }
    }

    /// Multiplies by the low 16 bits of the second operand.
    fn short_product(&self, sign: Signedness) -> Value<'c> {
        let b = self.builder;
        let low = self.resize(self.operands[1], b.context.int(16).shaped_like(self.ty), sign);
        b.mul(self.operands[0], self.resize(low, self.ty, sign))
    }
}
