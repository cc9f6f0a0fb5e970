//! Writes the work-group function that a plan describes. It reads the scalar code, and picks only instructions.
//!
//! `entry` unpacks the launch and loops over groups, `item_loops` loops over the gangs of one region, and
//! the rest is the vector form of one version of a region, for one gang.

mod atomic;
mod call;
mod control;
mod division;
mod entry;
mod fault;
mod frame;
mod item_loops;
mod joined;
mod lanes;
mod loop_hints;
mod mask;
mod memory;
mod operation;
mod outline;
mod records;
mod shuffle;
mod sub_group;
mod values;
mod vote;

use rustc_hash::FxHashMap;

pub(super) use self::entry::work_group_function;
use self::frame::StackFrame;
use super::Job;
use super::analysis::callee;
use super::plan::{Plan, Version};
use crate::llvm::{Builder, Effect, Value};
use crate::primitive::Primitive;
use crate::translate::SHOWN;

/// One value for each part of a gang.
type PerPart<'c> = Vec<Value<'c>>;

/// A function that is being written, with what all of its code shares.
struct OutputFunction<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    plan: &'a Plan<'c>,
    callees: &'a call::Callees<'a, 'c>,
    builder: Builder<'c>,
    frame: StackFrame<'c>,
    /// Holds the number of the region that runs next.
    next_region: Value<'c>,
    /// Points at a field for each carried value, used by those that the whole group shares.
    shared: Value<'c>,
    /// Holds what a callee returns.
    result: Option<Value<'c>>,
    /// Present in checked code.
    faults: Option<fault::FaultState<'c>>,
}

impl<'a, 'c, 'm> OutputFunction<'a, 'c, 'm> {
    /// Starts the body of a function. `shared` is where its caller keeps the carried values that the
    /// whole group shares; without it, the function gets a stack slot for them.
    fn new(
        job: &'a Job<'c, 'm>,
        plan: &'a Plan<'c>,
        callees: &'a call::Callees<'a, 'c>,
        function: Value<'c>,
        shared: Option<Value<'c>>,
    ) -> Self {
        let builder = job.builder();
        builder.at_end(job.context.append_block(function, ""));
        let frame = StackFrame::new(&builder);
        let shared = shared.unwrap_or_else(|| frame.slot(plan.record.shared));
        let next_region = frame.slot(job.context.int(32));
        Self { job, plan, callees, builder, frame, next_region, shared, result: None, faults: None }
    }
}

/// Writes one version of a region for one gang.
struct Emitter<'a, 'c, 'm> {
    out: &'a OutputFunction<'a, 'c, 'm>,
    job: &'a Job<'c, 'm>,
    builder: &'a Builder<'c>,
    version: &'a Version<'c>,
    /// For a varying value, a vector for each part. For an affine one, the value of lane 0: of each
    /// part, or of the first alone if the steps to the others are known.
    values: FxHashMap<Value<'c>, PerPart<'c>>,
    /// The live lanes of the current block.
    mask: PerPart<'c>,
    records: &'a [Value<'c>],
}

impl<'c> Emitter<'_, 'c, '_> {
    /// Anything but a phi or a terminator.
    fn instruction(&mut self, instruction: Value<'c>) {
        let parts = match (self.job.primitives.of(instruction), instruction.effect()) {
            (Some(Primitive::Address), _) => self.address(instruction),
            (Some(Primitive::Leave(exit)), _) => return self.leave(instruction, exit),
            (Some(Primitive::Require(offence)), _) => return self.require(instruction, offence),
            (Some(Primitive::Arrive), _) => return self.arrive(instruction),
            (Some(Primitive::Report(event)), _) => return self.report(instruction, event),
            (Some(Primitive::Show), _) => return self.show(instruction),
            (Some(Primitive::All), _) => vec![self.holds_for_all(instruction.operand(0))],
            (Some(Primitive::Never), _) => vec![instruction.ty().zero()],
            (Some(Primitive::Ballot), _) => self.ballot(instruction),
            (Some(Primitive::Shuffle), _) => self.shuffle(instruction),
            (Some(Primitive::Combine(combiner, span)), _) => {
                self.combine(instruction, combiner, span)
            }
            (Some(Primitive::Lockstep | Primitive::Reconverge), _) | (_, Effect::Hint) => return,
            (Some(other), _) => unreachable!("{other:?} is gone before a region is emitted"),
            _ if let Some(callee) = callee(instruction) => {
                self.call(instruction, &self.out.callees[&callee])
            }
            (_, Effect::Pure) => self.operation(instruction),
            (_, Effect::Load | Effect::OrderedLoad | Effect::Store | Effect::OrderedStore) => {
                return self.access(instruction);
            }
            (_, Effect::Update) => self.update(instruction),
            (_, Effect::Fence) => vec![self.builder.copy_instruction(instruction, &[])],
            (_, Effect::Unknown) => self.lane_by_lane(instruction),
        };
        self.values.insert(instruction, parts);
    }

    /// A [`Primitive::Show`], for the first lane.
    fn show(&self, call: Value<'c>) {
        let (builder, context) = (self.builder, self.job.context);
        let Some((variable, location)) = context.attached_node(call, SHOWN).zip(call.location())
        else {
            return;
        };
        let number = |at| call.operand(at).as_unsigned().unwrap_or(0);
        let copy = self.out.frame.shown(variable, location, number(0));
        let mut bits = self.vector(call.operand(3), 0);
        if bits.ty().lanes().is_some() {
            bits = builder.extract(bits, 0);
        }
        let value = builder.resize_unsigned(bits, context.int(8 * number(2) as u32));
        let store = builder.store(value, builder.offset(copy, context.i64(number(1) as i64)));
        store.set_alignment(1);
        store.set_volatile(true);
    }
}
