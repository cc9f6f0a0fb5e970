//! The work-item loops of a region as a function of their own, which LLVM compiles in less time.

use super::OutputFunction;
use super::entry::add_attributes;
use super::item_loops::Group;
use crate::llvm::Value;
use crate::lower::regions::RegionId;

impl<'c> OutputFunction<'_, 'c, '_> {
    /// [`Self::item_loops`], behind a call.
    pub(super) fn outlined_item_loops(&self, group: &Group<'c>, id: RegionId) -> Value<'c> {
        let (job, plan) = (self.job, self.plan);
        let inputs = plan.scalar.items[id].inputs.iter().copied();
        let inputs: Vec<_> = inputs.filter(|it| group.inputs.contains_key(it)).collect();
        let given = inputs.iter().map(|it| group.inputs[it]);
        let operands: Vec<_> =
            given.chain(group.origin).chain(group.extent).chain([self.shared]).collect();
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let ty = job.context.int(32).function(&types, false);
        let function = job.module.add_function(&format!("spirl.loops.{id}"), ty);
        add_attributes(
            job,
            function,
            &inputs,
            !plan.scalar.synchronizes && !plan.scalar.carries_pointers,
        );

        let inside = |(parameter, operand): (Value<'c>, Value<'c>)| {
            if operand.is_constant() { operand } else { parameter }
        };
        let mut values = function.parameters().zip(operands.iter().copied()).map(inside);
        let mut next = || values.next().expect("each operand has its parameter");
        let inputs = inputs.into_iter().map(|input| (input, next())).collect();
        let (origin, extent) = ([(); 3].map(|()| next()), [(); 3].map(|()| next()));
        let out = OutputFunction::new(job, plan, self.callees, function, Some(next()));
        out.builder.ret(Some(out.item_loops(&Group { inputs, origin, extent }, id)));
        self.builder.call(function, &operands)
    }
}
