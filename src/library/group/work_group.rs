//! Barriers, and operations across a work-group.
//!
//! A collective keeps a running total in local memory. Its accesses are volatile, which makes the
//! sub-groups of a region run one after the other and in order.

use spirv::{MemorySemantics, Op, Scope};

use super::{GroupOutcome, GroupWriter, Refusal, combiner};
use crate::llvm::{AtomicOrdering, IntPredicate, Value};
use crate::primitive::{Axis, Combiner, Input, Primitive, Span};

impl<'c> GroupWriter<'_, 'c, '_> {
    pub(super) fn barrier(&self) {
        self.primitive(Primitive::Barrier, self.host.context.void(), &[]);
    }

    /// `OpControlBarrier`, and `OpGroupWaitEvents`, whose copies are done by then.
    pub(super) fn control_barrier(&self) -> GroupOutcome<'c> {
        let reaches_other_groups = |&scope: &u32| {
            ![Scope::Workgroup, Scope::Subgroup, Scope::Invocation]
                .iter()
                .any(|&it| it as u32 == scope)
        };
        // The bits for kinds of memory follow those for orders, and start with that of uniform memory.
        let names_other_memory = |semantics: u32| {
            semantics & !MemorySemantics::WORKGROUP_MEMORY.bits()
                >= MemorySemantics::UNIFORM_MEMORY.bits()
        };
        let has_fence = matches!(&self.builtin.constants[..], [_, memory, semantics]
if reaches_other_groups(memory) && names_other_memory(*semantics));
        if has_fence {
            self.builder.fence(AtomicOrdering::AcquireRelease);
        }
        match Scope::from_u32(self.constant(0)?).ok_or(Refusal::Types)? {
            Scope::Workgroup => self.barrier(),
            Scope::Subgroup => {
                _ = self.primitive(Primitive::Lockstep, self.host.context.void(), &[])
            }
            Scope::Invocation => {}
            scope => return Err(Refusal::Feature(format!("the scope {scope:?}"))),
        }
        // What the others wrote is released only by a fence that follows the wait for them.
        if has_fence && self.host.is_concurrent {
            self.builder.fence(AtomicOrdering::AcquireRelease);
        }
        Ok(None)
    }

    pub(super) fn work_group(&self, op: Op) -> GroupOutcome<'c> {
        let [value] = self.take().map_err(|_| Refusal::Feature("a work-group".into()))?;
        Ok(Some(match op {
            Op::GroupAll => self.total(value, Combiner::And, Span::All),
            Op::GroupAny => self.total(value, Combiner::Or, Span::All),
            Op::GroupBroadcast => self.broadcast(value, self.take::<2>()?[1]),
            _ => self.total(
                value,
                combiner(op).ok_or(Refusal::Feature("a work-group".into()))?,
                self.span()?,
            ),
        }))
    }

    fn total(&self, value: Value<'c>, combiner: Combiner, span: Span) -> Value<'c> {
        if self.host.is_concurrent {
            return self.each_component(value, |own| self.concurrent_total(own, combiner, span));
        }
        let (builder, ty) = (&self.builder, value.ty().scalar());
        let components = self.components(value);
        let cells: Vec<_> = components.iter().map(|_| self.new_local(ty)).collect();
        cells.iter().for_each(|&cell| _ = builder.store(combiner.identity(ty), cell));
        self.barrier();
        let accumulate = |(&own, &cell): (&Value<'c>, &Value<'c>)| {
            let before = builder.load(ty, cell);
            let after = combiner.apply(builder, before, self.combine(own, combiner, Span::All));
            [before, builder.store(after, cell)]
                .iter()
                .for_each(|access| access.set_volatile(true));
            (span != Span::All)
                .then(|| combiner.apply(builder, before, self.combine(own, combiner, span)))
        };
        let scans: Vec<_> = components.iter().zip(&cells).map(accumulate).collect();
        self.barrier();
        let results: Vec<_> = scans
            .iter()
            .zip(&cells)
            .map(|(scan, &cell)| scan.unwrap_or_else(|| builder.load(ty, cell)))
            .collect();
        if span == Span::All {
            self.barrier();
        }
        if value.ty() == ty { results[0] } else { builder.compose(value.ty(), results) }
    }

    fn broadcast(&self, value: Value<'c>, source: Value<'c>) -> Value<'c> {
        let (builder, cell) = (&self.builder, self.new_local(value.ty()));
        let ids = self.components(source);
        let matches = |axis: Axis| {
            let wanted = ids.get(axis as usize).map_or(self.int(0), |&id| self.to_int(id));
            builder.icmp(IntPredicate::EQ, self.count(Input::LocalId(axis)), wanted)
        };
        builder.when(
            builder.and(builder.and(matches(Axis::X), matches(Axis::Y)), matches(Axis::Z)),
            || _ = builder.store(value, cell),
        );
        self.barrier();
        let result = builder.load(value.ty(), cell);
        self.barrier();
        result
    }
}
