//! What the loops over a group's work-items tell later optimisers.

use super::OutputFunction;
use crate::llvm::{Block, Effect, LoopHints, Value};
use crate::lower::analysis::{Roots, has_enclosed_dependence};
use crate::lower::plan::{Region, Version};

impl<'c> OutputFunction<'_, 'c, '_> {
    /// Marks the loops along the lanes and along the rows, given their latches if they exist. The
    /// inner one is all that was written after the block `before`.
    pub(super) fn describe_loops(
        &self,
        region: &Region<'c>,
        before: Block<'c>,
        latches: [Option<Value<'c>>; 2],
    ) {
        let (job, context) = (self.job, self.job.context);
        let [mut inner, outer] = [(); 2].map(|()| {
            let mut hints = LoopHints::new(context);
            hints.add("llvm.loop.mustprogress", &[]);
            hints
        });
        if job.lanes > 1 {
            inner.add("llvm.loop.isvectorized", &[context.i32(1)]);
        } else if latches[0].is_some() && self.is_parallel(region) {
            let group = context.access_group();
            let body = std::iter::successors(before.next(), |block| block.next())
                .flat_map(Block::instructions);
            body.filter(|&it| it.accessed().is_some())
                .for_each(|it| context.attach(it, "llvm.access.group", group));
            inner.add_nodes("llvm.loop.parallel_accesses", &[group]);
        }
        for (hints, latch) in job.pragmas.nest([inner, outer]).into_iter().zip(latches) {
            hints.attach(latch.as_slice());
        }
    }

    /// Whether the loop over work-items has no dependences between its rounds. A race is undefined, so it has
    /// none unless they synchronise, or all reuse one copy of the private memory, as they do without barriers.
    fn is_parallel(&self, region: &Region<'c>) -> bool {
        let shares_private_memory =
            !self.plan.scalar.privates.is_empty() && !self.plan.has_barriers();
        let mut code = region.bodies().flat_map(|version| version.graph.instructions());
        let is_plain = |it: Value<'c>| {
            matches!(it.effect(), Effect::Pure | Effect::Load | Effect::Store)
                || self.job.primitives.of(it).is_some()
        };
        let may_be_reordered = |version: &Version<'c>| {
            has_enclosed_dependence(
                &version.graph,
                &Roots::new(self.job, &version.item, &version.graph),
            )
        };
        !shares_private_memory
            && !self.plan.scalar.synchronizes
            && code.all(|(_, it)| is_plain(it))
            && !region.bodies().any(may_be_reordered)
    }
}
