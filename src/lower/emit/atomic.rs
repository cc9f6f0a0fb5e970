//! Atomic updates.

use std::ops::Range;

use super::{Emitter, PerPart};
use crate::llvm::{AtomicRMWBinOp, IntPredicate, Value};
use crate::lower::choices::UpdateForm;
use crate::primitive::{Combiner, Span};

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn update(&self, update: Value<'c>) -> PerPart<'c> {
        match self.version.accesses.update(update) {
            UpdateForm::Combined(combiner) if self.shape(update.operand(0)).is_uniform() => {
                self.update_once(update, combiner, self.scalar(update.operand(0), 0), self.parts())
            }
            UpdateForm::Combined(combiner) => {
                let of_part = |part| {
                    let address = self.shared_address(update.operand(0), part);
                    self.update_once(update, combiner, address, part..part + 1)
                };
                self.parts().flat_map(of_part).collect()
            }
            UpdateForm::Unrolled => {
                self.parts().map(|part| self.update_unrolled(update, part)).collect()
            }
            UpdateForm::Loop => {
                self.in_each_lane(update, |operands| self.scalar_update(update, operands))
            }
        }
    }

    fn update_unrolled(&self, update: Value<'c>, part: usize) -> Value<'c> {
        let addresses = self.addresses_of(update.operand(0), 0, part);
        let values: Vec<_> = update.operands().skip(1).map(|it| self.vector(it, part)).collect();
        let mut results = Vec::new();
        for lane in 0..self.job.lanes {
            let mut operands = vec![addresses.of_lane(self.out, lane)];
            operands.extend(values.iter().map(|&it| self.builder.extract(it, lane)));
            results.push(self.scalar_update(update, &operands));
        }
        self.out.assemble(update.ty(), &results)
    }

    /// One update for all the lanes of some parts.
    fn update_once(
        &self,
        update: Value<'c>,
        combiner: Combiner,
        address: Value<'c>,
        parts: Range<usize>,
    ) -> PerPart<'c> {
        let builder = self.builder;
        let across = |part, span| {
            let values = self.vector(update.operand(1), part);
            self.out.across_lanes(values, self.mask[part], combiner, span)
        };
        let totals: Vec<_> =
            parts.clone().map(|part| builder.extract(across(part, Span::All), 0)).collect();
        let all = totals[1..].iter().fold(totals[0], |all, &it| combiner.apply(builder, all, it));
        let mut old = self.scalar_update(update, &[address, all]);
        let results = |(part, &total)| {
            let before = self.out.broadcast(old);
            old = self.updated(update, combiner, old, total);
            self.updated(update, combiner, before, across(part, Span::Exclusive))
        };
        parts.zip(&totals).map(results).collect()
    }

    fn updated(
        &self,
        update: Value<'c>,
        combiner: Combiner,
        old: Value<'c>,
        operand: Value<'c>,
    ) -> Value<'c> {
        match update.atomic_operation() {
            AtomicRMWBinOp::Sub => self.builder.sub(old, operand),
            _ => combiner.apply(self.builder, old, operand),
        }
    }

    /// One thread runs a whole group, so an update of local memory needs no lock.
    fn scalar_update(&self, update: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let builder = self.builder;
        let load = || builder.load_aligned(operands[1].ty(), operands[0], update.alignment());
        let store = |new| builder.store_aligned(new, operands[0], update.alignment());
        match (operands, Combiner::of_update(update)) {
            _ if !update.is_thread_local_atomic() => builder.copy_instruction(update, operands),
            (&[_, operand], Some(combiner)) => {
                let old = load();
                store(self.updated(update, combiner, old, operand));
                old
            }
            (&[_, expected, new], _) => {
                let old = load();
                let matches = builder.icmp(IntPredicate::EQ, old, expected);
                store(builder.select(matches, new, old));
                builder.compose(update.ty(), [old, matches])
            }
            _ => builder.copy_instruction(update, operands),
        }
    }
}
