//! A region as a function of its own.
//!
//! LLVM's loop passes and its register allocator take quadratic time in the number of loops in one
//! function. A call for each region of each group costs little beside that region's own work.

use super::Site;
use super::entry::describe;
use super::sweep::Group;
use crate::llvm::Value;

const MOST_REGIONS_TOGETHER: usize = 24;

impl<'c> Site<'_, 'c, '_> {
    /// Checked code stays together, as a fault must leave all of it at once.
    pub(super) fn keeps_regions_apart(&self) -> bool {
        self.plan.regions.len() > MOST_REGIONS_TOGETHER && self.watch.is_none()
    }

    /// [`Self::sweep`], behind a call.
    pub(super) fn sweep_apart(&self, group: &Group<'c>, index: usize) -> Value<'c> {
        let (job, plan) = (self.job, self.plan);
        let inputs = plan.cut.regions[index].inputs.iter().copied();
        let inputs: Vec<_> = inputs.filter(|it| group.inputs.contains_key(it)).collect();
        let given = inputs.iter().map(|it| group.inputs[it]);
        let operands: Vec<_> =
            given.chain(group.origin).chain(group.extent).chain([self.shared]).collect();
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let ty = job.context.int(32).function(&types, false);
        let function = job.module.add_function("spirl.region", ty);
        describe(job, function, &inputs, !plan.cut.synchronises && !plan.cut.carries_pointers);

        let inside = |(parameter, operand): (Value<'c>, Value<'c>)| {
            if operand.is_constant() { operand } else { parameter }
        };
        let mut values = function.parameters().zip(operands.iter().copied()).map(inside);
        let mut next = || values.next().expect("each operand has its parameter");
        let inputs = inputs.into_iter().map(|input| (input, next())).collect();
        let (origin, extent) = ([(); 3].map(|()| next()), [(); 3].map(|()| next()));
        let site = Site::new(job, plan, function, Some(next()));
        site.builder.ret(Some(site.sweep(&Group { inputs, origin, extent }, index)));
        self.builder.call(function, &operands)
    }
}
