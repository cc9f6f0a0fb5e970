//! Operations across a work-group whose sub-groups run at the same time, as on a GPU.

use super::GroupWriter;
use crate::llvm::{IntPredicate, Value};
use crate::primitive::{Combiner, Input, Span};

/// The most work-items that a GPU's work-group has.
const MOST_ITEMS: u32 = 1024;

impl<'c> GroupWriter<'_, 'c, '_> {
    /// Each sub-group leaves its total in local memory, and then each work-item adds those up.
    pub(super) fn concurrent_total(
        &self,
        own: Value<'c>,
        combiner: Combiner,
        span: Span,
    ) -> Value<'c> {
        let (builder, ty, lanes) = (&self.builder, own.ty(), self.host.lanes);
        let cells = self.new_local(ty.array((MOST_ITEMS / lanes).into()));
        let cell = |index| builder.gep(ty, cells, &[index]);
        let sub_group = builder.udiv(self.count(Input::LocalIndex), self.int(lanes));
        let subtotal = self.combine(own, combiner, Span::All);
        let is_first = builder.icmp(IntPredicate::EQ, self.count(Input::Lane), self.int(0));
        builder.when(is_first, || _ = builder.store(subtotal, cell(sub_group)));
        self.barrier();
        let (start, end) = match span {
            Span::All => {
                let items = builder.add(self.items(Input::LocalSize), self.int(lanes - 1));
                (combiner.identity(ty), builder.udiv(items, self.int(lanes)))
            }
            _ => (self.combine(own, combiner, span), sub_group),
        };
        let resume = builder.block();
        builder.at_start(resume.function());
        let total = builder.alloca(ty);
        builder.at_end(resume);
        builder.store(start, total);
        builder.repeat(self.int(0), end, self.int(1), |index| {
            let [so_far, next] = [total, cell(index)].map(|place| builder.load(ty, place));
            builder.store(combiner.apply(builder, so_far, next), total);
        });
        self.barrier();
        builder.load(ty, total)
    }
}
