//! Matrices, whose values are arrays of column vectors.

use spirv::Op;

use super::Computation;
use crate::llvm::Value;

impl<'c> Computation<'_, 'c> {
    pub(super) fn matrix(&self) -> Option<Value<'c>> {
        let operands = self.operands;
        Some(match self.op {
            Op::MatrixTimesScalar => {
                self.map(operands[0], |column| self.product(column, operands[1]))
            }
            Op::VectorTimesMatrix => self.map(operands[1], |column| self.dot(operands[0], column)),
            Op::OuterProduct => self.map(operands[1], |factor| self.product(operands[0], factor)),
            Op::MatrixTimesVector => self.combine(&self.parts(operands[0]), operands[1]),
            Op::MatrixTimesMatrix => {
                let columns = self.parts(operands[0]);
                self.map(operands[1], |weights| self.combine(&columns, weights))
            }
            Op::Transpose => self.transpose(),
            _ => return None,
        })
    }

    /// The result, with one part for each part of `whole`.
    fn map(&self, whole: Value<'c>, part: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        self.builder.compose(self.ty, self.parts(whole).into_iter().map(part))
    }

    fn combine(&self, columns: &[Value<'c>], weights: Value<'c>) -> Value<'c> {
        let pairs = columns.iter().zip(self.parts(weights));
        self.sum(pairs.map(|(&column, weight)| self.product(column, weight)))
    }

    fn transpose(&self) -> Value<'c> {
        let (b, columns) = (self.builder, self.parts(self.operands[0]));
        let row =
            |at| b.compose(self.ty.element(), columns.iter().map(|&from| b.extract(from, at)));
        b.compose(self.ty, (0..self.ty.member_count() as u32).map(row))
    }
}
