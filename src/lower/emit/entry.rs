//! The exported function: unpacks the arguments and the launch, and loops over the groups.

use std::mem::offset_of;

use rustc_hash::{FxHashMap, FxHashSet};

use super::OutputFunction;
use super::call::define_callees;
use super::fault::FaultState;
use super::item_loops::Group;
use crate::abi::{Image, Launch};
use crate::llvm::{AttributePlace, Builder, IntPredicate, Linkage, Type, Value};
use crate::lower::Job;
use crate::lower::job::MOST_WITH_ATTRIBUTES;
use crate::lower::plan::Plan;
use crate::lower::record::Record;
use crate::lower::regions::RegionId;
use crate::primitive::{Axis, Input, Passing};

/// Defines `symbol` with the ABI that [`crate::abi`] describes.
///
/// It only finds the objects and calls a second function, since only a parameter can be `noalias`.
pub fn work_group_function<'c>(job: &Job<'c, '_>, plan: &Plan<'c>, local_bytes: u64, symbol: &str) {
    let (context, builder, pointer) = (job.context, job.builder(), job.pointer());
    let ty = context
        .int(32)
        .function(&[pointer, pointer, pointer, context.int(64), context.int(64)], false);
    let run = job.module.add_function(symbol, ty);
    let [arguments, launch, scratch, first, end] =
        [0, 1, 2, 3, 4].map(|index| run.parameter(index));
    builder.at_end(context.append_block(run, ""));

    let unpacker = Unpacker { job, builder: &builder, arguments, launch, scratch };
    let inputs =
        used_inputs(plan).into_iter().filter_map(|(it, ty)| Some((it, unpacker.input(it, ty)?)));
    let records = unpacker.at(scratch, Record::start(local_bytes));
    let mut inputs: Vec<_> = inputs.collect();
    inputs.extend([(Input::Launch, launch), (Input::PrivateStart, records)]);

    let mut operands: Vec<_> = inputs.iter().map(|input| input.1).collect();
    operands.extend([first, end]);
    let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let groups = job.module.add_function("spirl.groups", context.int(32).function(&types, false));
    builder.ret(Some(builder.call(groups, &operands)));

    let inputs: Vec<_> = inputs.iter().map(|input| input.0).collect();
    add_attributes(job, groups, &inputs, !plan.scalar.synchronizes);
    run.add_attribute(AttributePlace::Function, context.attribute("nounwind", 0));
    loop_over_groups(job, plan, groups, inputs);
}

/// The inputs that any region reads, in the order of the parameters.
fn used_inputs<'c>(plan: &Plan<'c>) -> Vec<(Input, Type<'c>)> {
    let mut used = FxHashSet::default();
    for region in plan.regions.values() {
        for version in region.bodies().chain(region.test.as_ref().map(|(test, _)| test)) {
            used.extend(version.item.used_parameters().map(|(input, _)| input));
        }
    }
    plan.scalar.items[RegionId::FIRST]
        .signature()
        .into_iter()
        .filter(|(input, _)| used.contains(input))
        .collect()
}

/// Gives attributes to an inner function whose first parameters are these inputs.
pub(super) fn add_attributes<'c>(
    job: &Job<'c, '_>,
    function: Value<'c>,
    inputs: &[Input],
    keeps_objects_apart: bool,
) {
    let context = job.context;
    function.set_linkage(Linkage::Internal);
    for name in ["noinline", "nounwind"] {
        function.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    for (index, &input) in (0..MOST_WITH_ATTRIBUTES).zip(inputs) {
        let is_distinct = job.object(input).is_some_and(|object| object.is_distinct)
            || input == Input::PrivateStart;
        if job.is_immutable(input) || is_distinct && keeps_objects_apart {
            function
                .add_attribute(AttributePlace::Parameter(index), context.attribute("noalias", 0));
        }
    }
}

struct Unpacker<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: &'a Builder<'c>,
    arguments: Value<'c>,
    launch: Value<'c>,
    scratch: Value<'c>,
}

impl<'c> Unpacker<'_, 'c, '_> {
    fn at(&self, base: Value<'c>, offset: u64) -> Value<'c> {
        self.builder.offset(base, self.job.context.i64(offset as i64))
    }

    /// An argument or a variable; `None` for any other input.
    fn input(&self, input: Input, ty: Type<'c>) -> Option<Value<'c>> {
        let (builder, parameters) = (self.builder, self.job.parameters);
        let argument =
            |index: usize, extra| self.at(self.arguments, parameters[index].offset + extra);
        Some(match input {
            Input::Argument(index) => match self.job.passing[index] {
                Passing::Buffer | Passing::Value => builder.load_aligned(ty, argument(index, 0), 1),
                Passing::Local => builder.offset(
                    self.scratch,
                    builder.load(self.job.context.int(64), argument(index, 0)),
                ),
                Passing::InPlace => argument(index, 0),
            },
            Input::ArgumentBytes(index) => builder.load(ty, argument(index, 8)),
            Input::Texels(index) => {
                let descriptor = builder.load(ty, argument(index, 0));
                builder.load(ty, self.at(descriptor, offset_of!(Image, texels) as u64))
            }
            Input::Scratch => self.scratch,
            Input::Local(offset) => self.at(self.scratch, offset),
            Input::Program(offset) => self.at(
                builder.load(ty, self.at(self.launch, offset_of!(Launch, variables) as u64)),
                offset,
            ),
            _ => return None,
        })
    }
}

fn loop_over_groups<'c>(
    job: &Job<'c, '_>,
    plan: &Plan<'c>,
    function: Value<'c>,
    inputs: Vec<Input>,
) {
    let (context, wide) = (job.context, job.context.int(64));
    let [first, end] = [0, 1].map(|at| function.parameter(inputs.len() as u32 + at));
    let mut inputs: FxHashMap<_, _> = inputs.into_iter().zip(function.parameters()).collect();
    let callees = define_callees(job, plan);
    let mut out = OutputFunction::new(job, plan, &callees, function, None);
    out.faults =
        job.checks.map(|_| FaultState::new(&out.builder, &out.frame, inputs[&Input::Launch]));
    let builder = &out.builder;

    read_grid(&out, &mut inputs);
    let counts = Axis::ALL.map(|axis| inputs[&Input::GroupCount(axis)]);
    // The group's ids are counted up with a carry, since dividing its number would take three divisions
    // for each group.
    let slots = counts.map(|_| out.frame.slot(wide));
    builder.when(builder.icmp(IntPredicate::ULT, first, end), || {
        let mut rest = first;
        for (&slot, count) in slots.iter().zip(counts) {
            builder.store(builder.urem(rest, count), slot);
            rest = builder.udiv(rest, count);
        }
        builder.repeat(first, end, context.i64(1), |_| {
            let ids = slots.map(|slot| builder.load(wide, slot));
            out.run_group(&group(&out, inputs, ids));
            let mut carry = context.bool(true);
            for axis in Axis::ALL {
                let next = builder.add(ids[axis], builder.resize(carry, wide, false));
                carry = builder.icmp(IntPredicate::EQ, next, counts[axis]);
                builder.store(builder.select(carry, wide.zero(), next), slots[axis]);
            }
        });
    });
    builder.ret(Some(context.i32(0)));
}

/// Adds the launch's sizes to the inputs, as constants where they are known.
fn read_grid<'c>(out: &OutputFunction<'_, 'c, '_>, inputs: &mut FxHashMap<Input, Value<'c>>) {
    let (context, builder, launch) = (out.job.context, &out.builder, inputs[&Input::Launch]);
    let mut read = |input, bits, offset: usize| {
        let (ty, known) = (context.int(bits), out.job.geometry.known(input));
        let load = || {
            let load = builder.load(ty, builder.offset(launch, context.i64(offset as i64)));
            context.attach(load, "invariant.load", context.node(&[]));
            load
        };
        inputs.insert(input, known.map_or_else(load, |value| ty.const_int(value)));
    };
    read(Input::Dimensions, 32, offset_of!(Launch, dimensions));
    for axis in Axis::ALL {
        read(Input::GlobalOffset(axis), 64, offset_of!(Launch, global_offset) + 8 * axis as usize);
        read(Input::GlobalSize(axis), 64, offset_of!(Launch, global_size) + 8 * axis as usize);
        read(Input::GroupSize(axis), 64, offset_of!(Launch, group_size) + 8 * axis as usize);
        read(Input::GroupCount(axis), 64, offset_of!(Launch, group_count) + 8 * axis as usize);
    }
}

fn group<'c>(
    out: &OutputFunction<'_, 'c, '_>,
    mut inputs: FxHashMap<Input, Value<'c>>,
    ids: [Value<'c>; 3],
) -> Group<'c> {
    let (job, builder, context) = (out.job, &out.builder, out.job.context);
    let starts = Axis::ALL.map(|axis| builder.mul(ids[axis], inputs[&Input::GroupSize(axis)]));
    let origin = Axis::ALL.map(|axis| {
        let origin = builder.add(starts[axis], inputs[&Input::GlobalOffset(axis)]);
        builder.resize(origin, job.geometry.grid_type(context), false)
    });
    let sizes = Axis::ALL.map(|axis| {
        if let Some(size) = job.geometry.known(Input::LocalSize(axis)) {
            return context.i32(size as i32);
        }
        // The last group may be smaller.
        let left = builder.sub(inputs[&Input::GlobalSize(axis)], starts[axis]);
        let size = builder.apply("llvm.umin", &[left, inputs[&Input::GroupSize(axis)]]);
        builder.resize(size, context.int(32), false)
    });
    for axis in Axis::ALL {
        inputs.extend([(Input::GroupId(axis), ids[axis]), (Input::LocalSize(axis), sizes[axis])]);
    }
    let extent = if job.geometry.is_linear {
        [builder.mul(builder.mul(sizes[0], sizes[1]), sizes[2]), context.i32(1), context.i32(1)]
    } else {
        sizes
    };
    let records = inputs[&Input::PrivateStart];
    inputs.insert(Input::PrivateEnd, builder.offset(records, record_bytes(out, extent)));
    Group { inputs, origin, extent }
}

/// The size of all the records that a group uses.
fn record_bytes<'c>(out: &OutputFunction<'_, 'c, '_>, extent: [Value<'c>; 3]) -> Value<'c> {
    let (builder, context, plan) = (&out.builder, out.job.context, out.plan);
    let [along, rows, planes] =
        plan.axes.in_order().map(|axis| builder.resize(extent[axis], context.int(64), false));
    let lanes = i64::from(out.job.lanes);
    let per_row = builder.udiv(builder.add(along, context.i64(lanes - 1)), context.i64(lanes));
    let count = if plan.has_barriers() {
        builder.mul(per_row, builder.mul(rows, planes))
    } else {
        context.i64(plan.choices.widest_gang().parts() as i64)
    };
    builder.mul(count, context.i64(plan.record.bytes as i64))
}
