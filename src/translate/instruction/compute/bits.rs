//! Logic, shifts and bit fields.

use spirv::Op;

use super::{Computation, ComputeRule};
use crate::llvm::{IntPredicate, Opcode, Value};

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
    Some(match op {
        // With `Quirk::UnnarrowedMask`, the first operand has another width.
        Op::BitwiseAnd => {
            |it| it.builder.and(it.builder.resize_unsigned(it.operands[0], it.ty), it.operands[1])
        }
        Op::LogicalAnd => |it| it.binary(Opcode::And),
        Op::BitwiseOr | Op::LogicalOr => |it| it.binary(Opcode::Or),
        Op::BitwiseXor => |it| it.binary(Opcode::Xor),
        Op::Not | Op::LogicalNot => |it| it.builder.not(it.operands[0]),
        Op::ShiftLeftLogical => |it| it.shift(Opcode::Shl, it.operands[0], it.amount(1)),
        Op::ShiftRightLogical => |it| it.shift(Opcode::LShr, it.operands[0], it.amount(1)),
        Op::ShiftRightArithmetic => |it| it.shift(Opcode::AShr, it.operands[0], it.amount(1)),
        Op::BitCount => |it| it.builder.resize_unsigned(it.intrinsic("llvm.ctpop"), it.ty),
        Op::BitReverse => |it| it.intrinsic("llvm.bitreverse"),
        Op::UCountLeadingZerosINTEL => |it| it.count_zeros("llvm.ctlz"),
        Op::UCountTrailingZerosINTEL => |it| it.count_zeros("llvm.cttz"),
        Op::BitFieldInsert => |it| it.insert_field(),
        Op::BitFieldSExtract => |it| it.extract_field(Opcode::AShr),
        Op::BitFieldUExtract => |it| it.extract_field(Opcode::LShr),
        Op::ExpectKHR => |it| it.expect(),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    fn count_zeros(&self, intrinsic: &str) -> Value<'c> {
        self.builder.apply(intrinsic, &[self.operands[0], self.builder.context.bool(false)])
    }

    /// An operand that counts bits, which may have any width, at the result's type.
    fn amount(&self, index: usize) -> Value<'c> {
        let amount = self.operands[index];
        let resized =
            self.builder.resize_unsigned(amount, self.ty.scalar().shaped_like(amount.ty()));
        self.spread(resized, self.ty)
    }

    fn width(&self) -> Value<'c> {
        self.ty.const_int(self.ty.bits().unwrap_or_default().into())
    }

    /// The result for a field of `count` bits: `empty` if that is 0, since `other` then comes from a shift
    /// by the whole width.
    fn unless_empty(&self, count: Value<'c>, empty: Value<'c>, other: Value<'c>) -> Value<'c> {
        let b = self.builder;
        b.select(b.icmp(IntPredicate::EQ, count, self.ty.zero()), empty, other)
    }

    fn insert_field(&self) -> Value<'c> {
        let (b, base, field) = (self.builder, self.operands[0], self.operands[1]);
        let (offset, count) = (self.amount(2), self.amount(3));
        let ones = self.shift(Opcode::LShr, self.ty.all_ones(), b.sub(self.width(), count));
        let [mask, field] = [ones, field].map(|bits| self.shift(Opcode::Shl, bits, offset));
        let merged = b.or(b.and(base, b.not(mask)), b.and(field, mask));
        self.unless_empty(count, base, merged)
    }

    fn extract_field(&self, shift: Opcode) -> Value<'c> {
        let (b, offset, count) = (self.builder, self.amount(1), self.amount(2));
        let unused = b.sub(self.width(), count);
        let at_top = self.shift(Opcode::Shl, self.operands[0], b.sub(unused, offset));
        self.unless_empty(count, self.ty.zero(), self.shift(shift, at_top, unused))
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
