//! Masks: a vector of `i1` for each part. One that is known to be full is a constant.

use super::OutputFunction;
use crate::llvm::{IntPredicate, Value};

pub(super) fn is_full(mask: Value<'_>) -> bool {
    mask == mask.ty().all_ones()
}

impl<'c> OutputFunction<'_, 'c, '_> {
    pub(super) fn full_mask(&self) -> Value<'c> {
        self.job.context.int(1).vector(self.job.lanes).all_ones()
    }

    /// The lanes of a mask where a condition holds. A `select`, as dead lanes may hold poison.
    pub(super) fn restrict(&self, mask: Value<'c>, condition: Value<'c>) -> Value<'c> {
        if is_full(mask) {
            condition
        } else {
            self.builder.select(mask, condition, mask.ty().zero())
        }
    }

    /// A shuffle that is safe for masks too. LLVM 22 may do one of a short mask by a shift of its whole
    /// register, which brings in stray bits where zeros are due. So that is shuffled as integers.
    pub(super) fn shuffle(&self, vector: Value<'c>, fill: Value<'c>, picks: &[u32]) -> Value<'c> {
        let (builder, job) = (&self.builder, self.job);
        if vector.ty().bits() != Some(1) || !job.cpu.has_masks || job.lanes >= 16 {
            return builder.shuffle(vector, fill, picks);
        }
        let words = job.widen(job.context.int(32));
        let [vector, fill] = [vector, fill].map(|it| builder.resize(it, words, true));
        builder.icmp(IntPredicate::SLT, builder.shuffle(vector, fill, picks), words.zero())
    }

    /// An integer with a bit for each lane.
    pub(super) fn bits(&self, mask: Value<'c>) -> Value<'c> {
        let ty = self.job.context.int(self.job.lanes);
        if is_full(mask) { ty.all_ones() } else { self.builder.bitcast(mask, ty) }
    }

    pub(super) fn any(&self, masks: &[Value<'c>]) -> Value<'c> {
        let bits = self.bits(masks[1..].iter().fold(masks[0], |all, &it| self.builder.or(all, it)));
        self.builder.icmp(IntPredicate::NE, bits, bits.ty().zero())
    }

    pub(super) fn all(&self, masks: &[Value<'c>]) -> Value<'c> {
        let bits =
            self.bits(masks[1..].iter().fold(masks[0], |all, &it| self.builder.and(all, it)));
        self.builder.icmp(IntPredicate::EQ, bits, bits.ty().all_ones())
    }

    /// The lowest set bit of [`Self::bits`], as an `i32`.
    pub(super) fn first_lane(&self, bits: Value<'c>) -> Value<'c> {
        let bits = self.builder.resize(bits, self.job.context.int(self.job.lanes.max(32)), false);
        let lane = self.builder.apply("llvm.cttz", &[bits, self.job.context.bool(true)]);
        self.builder.resize(lane, self.job.context.int(32), false)
    }

    pub(super) fn last_lane(&self, mask: Value<'c>) -> Value<'c> {
        let context = self.job.context;
        if is_full(mask) {
            return context.i32(self.job.lanes as i32 - 1);
        }
        let bits = self.builder.resize(self.bits(mask), context.int(64), false);
        let above = self.builder.apply("llvm.ctlz", &[bits, context.bool(false)]);
        self.builder.sub(context.i32(63), self.builder.resize(above, context.int(32), false))
    }

    /// Marks a condition that nearly always holds, so that the other arm moves out of the way.
    pub(super) fn likely(&self, condition: Value<'c>) -> Value<'c> {
        if condition.is_constant() {
            condition
        } else {
            self.builder.apply("llvm.expect", &[condition, self.job.context.bool(true)])
        }
    }
}
