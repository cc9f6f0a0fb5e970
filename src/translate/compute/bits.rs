//! Logic, shifts and bit fields.

use spirv::Op;

use super::Computation;
use crate::llvm::{IntPredicate, Opcode, Value};

impl<'c> Computation<'_, 'c> {
    pub(super) fn bits(&self) -> Option<Value<'c>> {
        let (b, operands) = (self.builder, self.operands);
        let count_zeros = |name| b.apply(name, &[operands[0], b.context.bool(false)]);
        Some(match self.op {
            Op::BitwiseAnd | Op::LogicalAnd => self.binary(Opcode::And),
            Op::BitwiseOr | Op::LogicalOr => self.binary(Opcode::Or),
            Op::BitwiseXor => self.binary(Opcode::Xor),
            Op::Not | Op::LogicalNot => b.not(operands[0]),
            Op::ShiftLeftLogical => b.shl(operands[0], self.amount(1)),
            Op::ShiftRightLogical => b.lshr(operands[0], self.amount(1)),
            Op::ShiftRightArithmetic => b.ashr(operands[0], self.amount(1)),
            Op::BitCount => b.resize(b.apply("llvm.ctpop", operands), self.ty, false),
            Op::BitReverse => b.apply("llvm.bitreverse", operands),
            Op::UCountLeadingZerosINTEL => count_zeros("llvm.ctlz"),
            Op::UCountTrailingZerosINTEL => count_zeros("llvm.cttz"),
            Op::BitFieldInsert => self.insert_field(),
            Op::BitFieldSExtract => self.extract_field(Opcode::AShr),
            Op::BitFieldUExtract => self.extract_field(Opcode::LShr),
            Op::ExpectKHR => self.expect(),
            _ => return None,
        })
    }

    /// An operand that counts bits, which may have any width, at the result's type.
    fn amount(&self, index: usize) -> Value<'c> {
        let amount = self.operands[index];
        let resized = self.builder.resize(amount, self.ty.scalar().shaped_like(amount.ty()), false);
        self.spread(resized, self.ty)
    }

    fn width(&self) -> Value<'c> {
        self.ty.const_int(self.ty.bits().unwrap_or_default().into())
    }

    /// An empty field makes the shifts poison, so it has a result of its own.
    fn unless_empty(&self, count: Value<'c>, empty: Value<'c>, other: Value<'c>) -> Value<'c> {
        let b = self.builder;
        b.select(b.icmp(IntPredicate::EQ, count, self.ty.zero()), empty, other)
    }

    fn insert_field(&self) -> Value<'c> {
        let (b, base, field) = (self.builder, self.operands[0], self.operands[1]);
        let (offset, count) = (self.amount(2), self.amount(3));
        let mask = b.shl(b.lshr(self.ty.all_ones(), b.sub(self.width(), count)), offset);
        let merged = b.or(b.and(base, b.not(mask)), b.and(b.shl(field, offset), mask));
        self.unless_empty(count, base, merged)
    }

    fn extract_field(&self, shift: Opcode) -> Value<'c> {
        let (b, offset, count) = (self.builder, self.amount(1), self.amount(2));
        let unused = b.sub(self.width(), count);
        let at_top = b.shl(self.operands[0], b.sub(unused, offset));
        self.unless_empty(count, self.ty.zero(), b.binary(shift, at_top, unused))
    }

    /// LLVM's hint is for scalars only.
    fn expect(&self) -> Value<'c> {
        if self.ty.is_int() {
            self.builder.apply("llvm.expect", self.operands)
        } else {
            self.operands[0]
        }
    }
}
