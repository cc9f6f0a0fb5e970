//! Matrices, whose values are arrays of column vectors.

use spirv::Op;

use super::{Computation, ComputeRule};
use crate::llvm::Value;

pub(super) fn rule(op: Op) -> Option<ComputeRule> {
    Some(match op {
        Op::MatrixTimesScalar => |it| it.map(0, |column| it.product(column, it.operands[1])),
        Op::VectorTimesMatrix => |it| it.map(1, |column| it.dot(it.operands[0], column)),
        Op::OuterProduct => |it| it.map(1, |factor| it.product(it.operands[0], factor)),
        Op::MatrixTimesVector => |it| it.combine(&it.parts(it.operands[0]), it.operands[1]),
        Op::MatrixTimesMatrix => |it| it.matrix_product(),
        Op::Transpose => |it| it.transpose(),
        _ => return None,
    })
}

impl<'c> Computation<'_, 'c> {
    fn matrix_product(&self) -> Value<'c> {
        let columns = self.parts(self.operands[0]);
        self.map(1, |weights| self.combine(&columns, weights))
    }

    /// The result, with one part for each part of an operand.
    fn map(&self, operand: usize, part: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        self.builder.compose(self.ty, self.parts(self.operands[operand]).into_iter().map(part))
    }

    /// The sum of the columns, each times its component of `weights`.
    fn combine(&self, columns: &[Value<'c>], weights: Value<'c>) -> Value<'c> {
        let term = |(at, &column): (u32, &Value<'c>)| {
            let picks = vec![at; column.ty().member_count() as usize];
            self.product(column, self.builder.shuffle(weights, weights.ty().poison(), &picks))
        };
        self.sum((0..).zip(columns).map(term))
    }

    fn transpose(&self) -> Value<'c> {
        let (b, columns) = (self.builder, self.parts(self.operands[0]));
        let row =
            |at| b.compose(self.ty.element(), columns.iter().map(|&from| b.extract(from, at)));
        b.compose(self.ty, (0..self.ty.member_count() as u32).map(row))
    }
}
