//! Comparisons and tests.

use spirv::Op;

use super::{Computation, ComputeRule};
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Value};

fn int_predicate(op: Op) -> Option<IntPredicate> {
    use IntPredicate::*;
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => EQ,
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => NE,
        Op::UGreaterThan => UGT,
        Op::SGreaterThan => SGT,
        Op::UGreaterThanEqual => UGE,
        Op::SGreaterThanEqual => SGE,
        Op::ULessThan => ULT,
        Op::SLessThan => SLT,
        Op::ULessThanEqual => ULE,
        Op::SLessThanEqual => SLE,
        _ => return None,
    })
}

fn float_predicate(op: Op) -> Option<FloatPredicate> {
    use FloatPredicate::*;
    Some(match op {
        Op::FOrdEqual => OEQ,
        Op::FUnordEqual => UEQ,
        Op::FOrdNotEqual | Op::LessOrGreater => ONE,
        Op::FUnordNotEqual => UNE,
        Op::FOrdLessThan => OLT,
        Op::FUnordLessThan => ULT,
        Op::FOrdGreaterThan => OGT,
        Op::FUnordGreaterThan => UGT,
        Op::FOrdLessThanEqual => OLE,
        Op::FUnordLessThanEqual => ULE,
        Op::FOrdGreaterThanEqual => OGE,
        Op::FUnordGreaterThanEqual => UGE,
        Op::Ordered => ORD,
        Op::Unordered => UNO,
        _ => return None,
    })
}

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
    Some(match op {
        Op::Select => {
            |it| it.flagged(it.builder.select(it.operands[0], it.operands[1], it.operands[2]))
        }
        Op::Any => |it| it.fold_truths(Opcode::Or),
        Op::All => |it| it.fold_truths(Opcode::And),
        Op::IsNan => |it| it.builder.fcmp(FloatPredicate::UNO, it.operands[0], it.operands[0]),
        Op::IsInf => |it| it.compare_magnitude(FloatPredicate::OEQ, f64::INFINITY),
        Op::IsFinite => |it| it.compare_magnitude(FloatPredicate::OLT, f64::INFINITY),
        Op::IsNormal => |it| it.is_normal(),
        Op::SignBitSet => |it| it.sign_bit(it.operands[0]),
        _ if int_predicate(op).is_some() || float_predicate(op).is_some() => |it| it.compare(),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    fn compare(&self) -> Value<'c> {
        let (b, left, right) = (self.builder, self.operands[0], self.operands[1]);
        if let Some(predicate) = float_predicate(self.op) {
            return self.flagged(b.fcmp(predicate, left, right));
        }
        // Only `Quirk::ExchangeTestedAsInteger` brings a float here.
        let bits = |value: Value<'c>| match value.ty() {
            ty if ty.is_float() => b.bitcast(value, b.context.int(ty.bits().unwrap_or(1))),
            _ => value,
        };
        let predicate = int_predicate(self.op).expect("the instruction has a predicate");
        b.icmp(predicate, bits(left), bits(right))
    }

    /// `OpAny` or `OpAll`. With [`Quirk::IntegersAsTruths`](crate::model::Quirk), the truths are sign bits.
    fn fold_truths(&self, opcode: Opcode) -> Value<'c> {
        let vector = self.operands[0];
        let truths = if vector.ty().bits() == Some(1) { vector } else { self.sign_bit(vector) };
        let fold = |so_far, next| self.builder.binary(opcode, so_far, next);
        self.parts(truths).into_iter().reduce(fold).unwrap_or(truths)
    }

    fn compare_magnitude(&self, predicate: FloatPredicate, bound: f64) -> Value<'c> {
        let magnitude = self.builder.apply("llvm.fabs", self.operands);
        self.builder.fcmp(predicate, magnitude, magnitude.ty().const_float(bound))
    }

    fn is_normal(&self) -> Value<'c> {
        let ty = self.operands[0].ty().scalar();
        let least = match ty.bits() {
            Some(16) if ty == self.builder.context.brain_float() => half::bf16::MIN_POSITIVE.into(),
            Some(16) => half::f16::MIN_POSITIVE.into(),
            Some(32) => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let finite = self.compare_magnitude(FloatPredicate::OLT, f64::INFINITY);
        self.builder.and(finite, self.compare_magnitude(FloatPredicate::OGE, least))
    }

    fn sign_bit(&self, value: Value<'c>) -> Value<'c> {
        let (b, ty) = (self.builder, value.ty());
        let bits = b.context.int(ty.bits().unwrap_or(1)).shaped_like(ty);
        b.icmp(IntPredicate::SLT, b.bitcast(value, bits), bits.zero())
    }
}
