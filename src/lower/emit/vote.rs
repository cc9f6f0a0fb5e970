//! Whether a condition holds for a whole gang.

use super::Emitter;
use crate::llvm::{IntPredicate, Opcode, Value};

impl<'c> Emitter<'_, 'c, '_> {
    /// A [`crate::primitive::Primitive::All`].
    pub(super) fn holds_for_all(&self, condition: Value<'c>) -> Value<'c> {
        self.holds_cheaply(condition)
            .unwrap_or_else(|| self.builder.not(self.out.any(&self.failing(condition))))
    }

    /// A scalar test that is true only if the condition holds in every lane, live or not.
    pub(super) fn holds_cheaply(&self, condition: Value<'c>) -> Option<Value<'c>> {
        if self.shape(condition).is_uniform() {
            Some(self.builder.freeze(self.scalar(condition, 0)))
        } else {
            self.holds_at_both_ends(condition)
        }
    }

    /// The live lanes where a condition does not hold.
    pub(super) fn failing(&self, condition: Value<'c>) -> Vec<Value<'c>> {
        let fails = |part| self.builder.not(self.builder.freeze(self.vector(condition, part)));
        self.parts().map(|part| self.out.restrict(self.mask[part], fails(part))).collect()
    }

    /// Compares an affine value with a uniform bound by its lowest and highest values alone.
    fn holds_at_both_ends(&self, comparison: Value<'c>) -> Option<Value<'c>> {
        use IntPredicate::*;
        let builder = self.builder;
        let operands = (comparison.opcode()? == Opcode::ICmp)
            .then(|| [0, 1].map(|it| comparison.operand(it)))?;
        let side = (0..2).find(|&side| self.shape(operands[1 - side]).is_uniform())?;
        let (moving, bound) = (operands[side], self.scalar(operands[1 - side], 0));
        let (shape, gang, ty) = (self.shape(moving), self.version.gang, moving.ty());

        let [column, row] = shape.steps.unwrap_or_default();
        let steps = [(shape.exact()?, self.job.lanes), (column, gang.columns), (row, gang.rows)];
        let reaches = steps.map(|(step, count)| i128::from(step) * i128::from(count - 1));
        let [below, above]: [i128; 2] =
            [i128::min, i128::max].map(|end| reaches.iter().map(|&it| end(it, 0)).sum());
        if above - below >= 1 << (ty.bits()?.min(64) - 1) {
            return None;
        }
        let predicate = comparison.int_predicate();
        let in_part = |part| {
            let [low, high] = [below, above]
                .map(|by| builder.add(self.scalar(moving, part), ty.const_int(by as u64)));
            let at = |end| {
                if side == 0 {
                    builder.icmp(predicate, end, bound)
                } else {
                    builder.icmp(predicate, bound, end)
                }
            };
            let unwrapped =
                |order| builder.and(builder.icmp(order, low, high), builder.and(at(low), at(high)));
            match predicate {
                NE => builder.icmp(UGT, builder.sub(bound, low), builder.sub(high, low)),
                SLT | SLE | SGT | SGE => unwrapped(SLE),
                _ => unwrapped(if predicate == EQ { EQ } else { ULE }),
            }
        };
        let all = self.held_parts(shape).map(in_part).reduce(|all, it| builder.and(all, it))?;
        Some(builder.freeze(all))
    }
}
