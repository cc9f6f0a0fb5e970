//! Atomic updates. Lanes may collide, so they go in order unless they can be combined.

use super::mask::is_full;
use super::{Emitter, Parts};
use crate::llvm::{AtomicRMWBinOp, IntPredicate, Opcode, Value};
use crate::lower::primitive::{Combiner, Span};

const MOST_UNROLLED: u32 = 16;

/// How the operands of several updates combine into that of one.
fn combiner(update: Value<'_>) -> Option<Combiner> {
    use AtomicRMWBinOp::*;
    Some(match (update.opcode() == Some(Opcode::AtomicRMW)).then(|| update.atomic_operation())? {
        Add | Sub => Combiner::Add,
        And => Combiner::And,
        Or => Combiner::Or,
        Xor => Combiner::Xor,
        Min => Combiner::SignedMin,
        Max => Combiner::SignedMax,
        UMin => Combiner::UnsignedMin,
        UMax => Combiner::UnsignedMax,
        FAdd => Combiner::FloatAdd,
        _ => return None,
    })
}

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn update(&self, update: Value<'c>) -> Parts<'c> {
        let shares_address = self.job.lanes > 1 && self.shape(update.operand(0)).exact() == Some(0);
        // A sum of floats in another order is not that of any order of the updates.
        match combiner(update).filter(|_| shares_address && update.ty().is_int()) {
            Some(combiner) => {
                self.parts().map(|part| self.update_once(update, combiner, part)).collect()
            }
            None if self.is_unmasked() => {
                self.parts().map(|part| self.update_unrolled(update, part)).collect()
            }
            None => self.in_each_lane(update, |operands| self.scalar_update(update, operands)),
        }
    }

    fn is_unmasked(&self) -> bool {
        (2..=MOST_UNROLLED).contains(&self.job.lanes) && self.mask.iter().all(|&mask| is_full(mask))
    }

    /// A loop would double the cost of an update without a lock, and reload its operands behind one.
    fn update_unrolled(&self, update: Value<'c>, part: usize) -> Value<'c> {
        let addresses = self.addresses_of(update.operand(0), 0, part);
        let values: Vec<_> = update.operands().skip(1).map(|it| self.vector(it, part)).collect();
        let results = (0..self.job.lanes).map(|lane| {
            let values = values.iter().map(|&it| self.builder.extract(it, lane));
            self.scalar_update(
                update,
                &[addresses.of_lane(self.site, lane)].into_iter().chain(values).collect::<Vec<_>>(),
            )
        });
        self.site.assemble(update.ty(), &results.collect::<Vec<_>>())
    }

    /// One update for a whole part, from whose result each lane's follows by a scan.
    fn update_once(&self, update: Value<'c>, combiner: Combiner, part: usize) -> Value<'c> {
        let values = self.vector(update.operand(1), part);
        let across = |span| self.site.across_lanes(values, self.mask[part], combiner, span);
        let operands = [
            self.shared_address(update.operand(0), part),
            self.builder.extract(across(Span::All), 0),
        ];
        let old = self.site.broadcast(self.scalar_update(update, &operands));
        self.updated(update, combiner, old, across(Span::Exclusive))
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
        match (operands, combiner(update)) {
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
