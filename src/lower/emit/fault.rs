//! The checks of checked execution. One that fails fills in the fault record and leaves the function.

use std::mem::offset_of;

use super::frame::StackFrame;
use super::item_loops::FINISHED;
use super::{Emitter, OutputFunction};
use crate::abi::{Event, Fault, Launch, Offence};
use crate::llvm::{Builder, IntPredicate, Value};

/// What the checks of one work-group function share.
pub(super) struct FaultState<'c> {
    /// The address of the [`Fault`].
    record: Value<'c>,
    /// Holds how many work-items have reached the barrier that the first of them reached.
    arrived: Value<'c>,
    /// [`Launch::backwards`].
    backwards: Value<'c>,
    launch: Value<'c>,
}

impl<'c> FaultState<'c> {
    pub fn new(builder: &Builder<'c>, frame: &StackFrame<'c>, launch: Value<'c>) -> Self {
        let context = builder.context;
        let field = |ty, offset: usize| {
            builder.load(ty, builder.offset(launch, context.i64(offset as i64)))
        };
        let arrived = frame.slot(context.int(32));
        builder.store(context.i32(0), arrived);
        let record = field(launch.ty(), offset_of!(Launch, fault));
        Self {
            record,
            arrived,
            launch,
            backwards: field(context.int(32), offset_of!(Launch, backwards)),
        }
    }
}

impl<'c> OutputFunction<'_, 'c, '_> {
    fn faults(&self) -> &FaultState<'c> {
        self.faults.as_ref().expect("only checked code has checks")
    }

    /// Writes fields of the fault, from the one at `offset` on.
    fn note(&self, offset: usize, fields: impl IntoIterator<Item = Value<'c>>) {
        let (builder, context) = (&self.builder, self.job.context);
        for (offset, value) in (offset as i64..).step_by(8).zip(fields) {
            let field = builder.offset(self.faults().record, context.i64(offset));
            builder.store(builder.resize(value, context.int(64), false), field);
        }
    }

    /// Unless a condition holds, describes the fault and ends the launch.
    fn stop_unless(&self, holds: Value<'c>, offence: Offence, describe: impl FnOnce()) {
        let (builder, context) = (&self.builder, self.job.context);
        let [stop, go_on] = ["fault", ""].map(|name| builder.new_block(name));
        builder.branch(self.likely(holds), go_on, stop);
        builder.at_end(stop);
        // Unchecked code has no fault record. It checks only the room on its stack and for its events.
        if self.faults.is_some() {
            describe();
            self.note(offset_of!(Fault, offence), [context.i64(offence as i64)]);
        }
        builder.ret(Some(context.i32(offence.status() as i32)));
        builder.at_end(go_on);
    }

    /// The position of the gang to run, in a loop that has counted to `count`, by `step`, towards `end`.
    /// That is `count` itself, unless a checked launch runs its gangs backwards to expose races.
    pub(super) fn in_order(&self, count: Value<'c>, end: Value<'c>, step: Value<'c>) -> Value<'c> {
        if !self.job.checks.is_some_and(|checks| checks.is_comparable()) {
            return count;
        }
        let (builder, int) = (&self.builder, count.ty());
        let last = builder.mul(builder.udiv(builder.sub(end, int.const_int(1)), step), step);
        let is_forwards = builder.icmp(IntPredicate::EQ, self.faults().backwards, int.zero());
        builder.select(is_forwards, count, builder.sub(last, count))
    }

    /// After a region: all of the group must wait at one barrier, or none of it.
    pub(super) fn check_barrier(&self, [x, y, z]: [Value<'c>; 3]) {
        let Some(faults) = self.faults.as_ref().filter(|_| self.plan.has_barriers()) else {
            return;
        };
        let (builder, zero) = (&self.builder, self.job.context.i32(0));
        let (arrived, all) =
            (builder.load(zero.ty(), faults.arrived), builder.mul(builder.mul(x, y), z));
        let [by_none, by_all] = [zero, all].map(|it| builder.icmp(IntPredicate::EQ, arrived, it));
        self.stop_unless(builder.or(by_none, by_all), Offence::Barrier, || {
            self.note(offset_of!(Fault, amount), [arrived]);
            self.note(offset_of!(Fault, size), [all]);
        });
        builder.store(zero, faults.arrived);
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    /// A [`crate::primitive::Primitive::Require`].
    pub(super) fn require(&self, call: Value<'c>, offence: Offence) {
        let (out, builder, condition) = (self.out, self.builder, call.operand(0));
        if condition.as_unsigned() == Some(1) {
            return;
        }
        let exactly = || {
            let failing = self.failing(condition);
            out.stop_unless(builder.not(out.any(&failing)), offence, || {
                self.blame(&failing, call.arguments().skip(1));
            });
        };
        match self.holds_cheaply(condition) {
            Some(holds) => builder.choose(out.likely(holds), || (), exactly),
            None => exactly(),
        }
    }

    /// A [`crate::primitive::Primitive::Arrive`]. The first to arrive is blamed if others do not.
    pub(super) fn arrive(&self, call: Value<'c>) {
        let (builder, zero) = (self.builder, self.job.context.i32(0));
        let arrived = builder.load(zero.ty(), self.out.faults().arrived);
        let is_first = builder.icmp(IntPredicate::EQ, arrived, zero);
        builder.when(is_first, || self.blame(&self.mask, call.arguments()));
    }

    /// A [`crate::primitive::Primitive::Report`], as one call for each part.
    pub(super) fn report(&self, call: Value<'c>, event: Event) {
        let (out, builder, context) = (self.out, self.builder, self.job.context);
        let (row, pointer) = (context.int(64).vector(self.job.lanes), self.job.pointer());
        let field = |offset: usize| {
            builder.load(pointer, builder.offset(out.faults().launch, context.i64(offset as i64)))
        };
        let table = out.frame.spill(row.array(call.arguments().count() as u64), 0);
        for part in self.parts() {
            for (index, operand) in (0..).zip(call.arguments().skip(1)) {
                builder.store(
                    self.vector(operand, part),
                    builder.gep(row, table, &[context.i32(index)]),
                );
            }
            let arguments = [
                field(offset_of!(Launch, monitor)),
                context.i32(event as i32),
                self.scalar(call.operand(0), part),
                builder.resize(out.bits(self.mask[part]), context.int(64), false),
                context.i32(self.job.lanes as i32),
                table,
            ];
            let ty = context.void().function(&arguments.map(Value::ty), false);
            builder.call_pointer(ty, field(offset_of!(Launch, report)), &arguments);
        }
    }

    /// Counts the live lanes, unless earlier ones went on to another region than `region`.
    pub(super) fn count_arrivals(&self, region: Value<'c>) {
        let (out, builder, int) = (self.out, self.builder, region.ty());
        let Some(faults) = &out.faults else { return };
        let earlier = builder.load(int, out.next_region);
        let [is_first, is_same] = [self.job.context.i32(FINISHED), region]
            .map(|it| builder.icmp(IntPredicate::EQ, earlier, it));
        let count =
            |&mask| builder.resize(builder.apply("llvm.ctpop", &[out.bits(mask)]), int, false);
        let before = builder.load(int, faults.arrived);
        let after = self.mask.iter().map(count).fold(before, |sum, it| builder.add(sum, it));
        // Lanes at another barrier than the first are not counted, so `check_barrier` finds the count
        // short of the group.
        builder.store(builder.select(builder.or(is_first, is_same), after, before), faults.arrived);
    }

    /// Writes the `fields` of the first lane that is set in `lanes` to the fault record, starting at its
    /// `site`.
    fn blame(&self, lanes: &[Value<'c>], fields: impl Iterator<Item = Value<'c>>) {
        let (out, builder) = (self.out, self.builder);
        let has_any: Vec<_> = lanes.iter().map(|&part| out.any(&[part])).collect();
        let in_first_part = |of: &dyn Fn(usize) -> Value<'c>| {
            let last = lanes.len() - 1;
            (0..last).rev().fold(of(last), |later, at| builder.select(has_any[at], of(at), later))
        };
        let lane = out.first_lane(in_first_part(&|part| out.bits(lanes[part])));
        let of_lane = |field| {
            if self.shape(field).is_uniform() {
                self.scalar(field, 0)
            } else {
                builder.extract_element(in_first_part(&|part| self.vector(field, part)), lane)
            }
        };
        out.note(offset_of!(Fault, site), fields.map(of_lane).collect::<Vec<_>>());
    }
}
