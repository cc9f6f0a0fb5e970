//! Reductions and scans across a sub-group, made of shuffles.

use super::intrinsics::Device;
use crate::Result;
use crate::llvm::{IntPredicate, Value};
use crate::primitive::{Combiner, Input, Span};

/// One lane's part in a combination.
#[derive(Clone, Copy)]
struct Share<'c> {
    value: Value<'c>,
    lane: Value<'c>,
    combiner: Combiner,
    span: Span,
}

impl<'c> Device<'_, 'c> {
    pub fn combine(&self, value: Value<'c>, combiner: Combiner, span: Span) -> Result<Value<'c>> {
        let (b, context) = (&self.builder, self.builder.context);
        let lane = b.resize(self.input(Input::Lane)?, context.int(32), false);
        let (share, live) =
            (Share { value, lane, combiner, span }, self.ballot(context.bool(true)));
        let all = live.ty().const_int(u64::MAX >> (64 - self.gpu.lanes));
        let is_full = b.icmp(IntPredicate::EQ, live, all);
        Ok(b.either(is_full, || vec![self.by_doubling(share)], || vec![self.in_turn(share, live)])
            [0])
    }

    /// Each step doubles the lanes that a total covers. It needs them all to pass totals on.
    fn by_doubling(&self, Share { value, lane, combiner, span }: Share<'c>) -> Value<'c> {
        let b = &self.builder;
        let steps = |lanes: u32| (0..lanes.ilog2()).map(|step| self.int(1 << step));
        let reduce = |lanes| {
            steps(lanes).fold(value, |total, step| {
                combiner.apply(b, total, self.shuffle(total, b.xor(lane, step)))
            })
        };
        let from_below = |total: Value<'c>, step| {
            let below = self.shuffle(total, b.sub(lane, step));
            b.select(b.icmp(IntPredicate::UGE, lane, step), below, combiner.identity(total.ty()))
        };
        let scan = || {
            steps(self.gpu.lanes)
                .fold(value, |total, step| combiner.apply(b, from_below(total, step), total))
        };
        match span {
            Span::All => reduce(self.gpu.lanes),
            Span::Cluster(lanes) => reduce(lanes),
            Span::Inclusive => scan(),
            Span::Exclusive => from_below(scan(), self.int(1)),
        }
    }

    /// Reads the live lanes one after the other.
    fn in_turn(
        &self,
        Share { value, lane, combiner, span }: Share<'c>,
        live: Value<'c>,
    ) -> Value<'c> {
        let (b, context) = (&self.builder, self.builder.context);
        let (before, again, after) = (b.block(), b.new_block(""), b.new_block(""));
        b.jump(again);
        b.at_end(again);
        let left = b.phi(live.ty(), &[(live, before)]);
        let total = b.phi(value.ty(), &[(combiner.identity(value.ty()), before)]);
        let other = b.resize(b.apply("llvm.cttz", &[left, context.bool(true)]), lane.ty(), false);
        let counts = match span {
            Span::All => context.bool(true),
            Span::Cluster(lanes) => b.icmp(IntPredicate::ULT, b.xor(other, lane), self.int(lanes)),
            Span::Inclusive => b.icmp(IntPredicate::ULE, other, lane),
            Span::Exclusive => b.icmp(IntPredicate::ULT, other, lane),
        };
        let next = b.select(counts, combiner.apply(b, total, self.shuffle(value, other)), total);
        let rest = b.and(left, b.sub(left, context.i64(1)));
        left.add_incoming(rest, again);
        total.add_incoming(next, again);
        b.branch(b.icmp(IntPredicate::NE, rest, rest.ty().zero()), again, after);
        b.at_end(after);
        next
    }
}
