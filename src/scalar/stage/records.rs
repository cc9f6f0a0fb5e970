//! One invocation, patch or group for each element of the buffers of inputs and outputs.

use spirv::{BuiltIn, MemorySemantics, Op, Scope, StorageClass};

use super::Wrapper;
use crate::abi::{Moment, Parameter, Part, Role, Signal, Stage, is_invocation_of_patch};
use crate::builtin::{Builtin, Operation};
use crate::llvm::{IntPredicate, Type, TypeKind, Value};

/// An array of more numbers than this is copied by a loop.
const MOST_UNROLLED: u64 = 64;

/// The buffers of a stage.
pub(super) struct Records<'a, 'c> {
    pub stage: &'a Stage,
    /// By role, each with its bytes for one record.
    buffers: Vec<(Value<'c>, u64)>,
}

/// What is done with one number of a variable: it has this address and type, and this place in its part.
type Visit<'a, 'c> = &'a dyn Fn(Value<'c>, Type<'c>, Value<'c>);

impl<'c> Wrapper<'_, 'c> {
    pub(super) fn run_record(&mut self, stage: &Stage, parameters: &[Parameter]) {
        let b = self.builder;
        let ports = parameters.iter().take(stage.roles.len());
        let buffers = ports.map(|it| (self.parameter(it), it.bytes)).collect();
        let records = Records { stage, buffers };
        let start = b.block();
        let signals = self.define_events(&records);
        b.at_end(start);

        let (index, place) =
            (self.record_index(stage), stage.is_grouped.then(|| self.local_index()));
        let is_first = place
            .map_or(self.context.bool(true), |it| b.icmp(IntPredicate::EQ, it, it.ty().zero()));
        b.when(is_first, || {
            self.initialize_shared(stage, signals.iter().map(|it| it.1));
            for (part, record) in self.parts_at(&records, Moment::Start, index) {
                self.read_part(part, record);
            }
        });
        let variables = self.native.variables.iter();
        for variable in
            variables.filter(|it| is_invocation_of_patch(self.source, self.entry, it.id))
        {
            place.inspect(|&place| _ = b.store(place, variable.global));
        }
        self.join_group(stage);
        let discarded = self.call_shader();
        self.join_group(stage);
        b.when(is_first, || {
            // What a discarded fragment had written so far could differ between equivalent shaders.
            for (part, record) in self.parts_at(&records, Moment::End, index) {
                self.write_part(part, record, discarded);
            }
            let values = signals.iter().map(|&(signal, it)| (signal, b.load(it.value_type(), it)));
            for (signal, value) in values.chain([(Signal::Discarded, discarded)]) {
                self.write_signal(
                    &records,
                    signal,
                    [index, index.ty().zero()],
                    &super::scalars(b, value),
                );
            }
        });
    }

    /// The number of this invocation's record, as an `i64`.
    pub(super) fn record_index(&mut self, stage: &Stage) -> Value<'c> {
        let (b, long) = (self.builder, self.context.int(64));
        if !stage.is_grouped {
            return self.global_id(0, long);
        }
        (0..3).rev().fold(long.zero(), |outer, axis| {
            let [count, id] = [BuiltIn::NumWorkgroups, BuiltIn::WorkgroupId]
                .map(|it| self.by_axis(it, axis, long));
            b.add(b.mul(outer, count), id)
        })
    }

    fn join_group(&mut self, stage: &Stage) {
        if stage.is_grouped {
            let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
            let constants = vec![Scope::Workgroup as u32, Scope::Workgroup as u32, order.bits()];
            let barrier =
                Builtin { constants, ..Builtin::plain(Operation::Core(Op::ControlBarrier)) };
            self.call(barrier, self.context.void(), &[]);
        }
    }

    /// Gives the variables that a group shares their first values, which local memory does not start with.
    fn initialize_shared(&self, stage: &Stage, signals: impl Iterator<Item = Value<'c>>) {
        let outputs = stage.parts.iter().filter(|it| it.storage != StorageClass::Input);
        let globals = outputs.filter_map(|part| self.global(part)).chain(signals);
        for global in globals.filter(|_| stage.is_grouped) {
            let Some(value) = global.initializer().filter(|it| !it.is_undefined()) else {
                continue;
            };
            let bytes = self.context.i64(self.native.module.layout().size(value.ty()) as i64);
            match value.is_zero() {
                true => self.builder.clear(global, bytes, global.alignment().max(1)),
                false => self.builder.store(value, global),
            };
            global.set_initializer(value.ty().undef());
        }
    }

    /// The parts that are read or written at a moment, each with the address of this record's numbers.
    pub(super) fn parts_at<'s>(
        &self,
        records: &Records<'s, 'c>,
        moment: Moment,
        index: Value<'c>,
    ) -> Vec<(&'s Part, Value<'c>)> {
        let with_record = |(at, role): (usize, &Role)| match *role {
            Role::Part(own, part) if own == moment => {
                Some((&records.stage.parts[part], self.record(records, at, index)))
            }
            _ => None,
        };
        records.stage.roles.iter().enumerate().filter_map(with_record).collect()
    }

    fn record(&self, records: &Records<'_, 'c>, role: usize, index: Value<'c>) -> Value<'c> {
        let (buffer, bytes) = records.buffers[role];
        self.builder.offset(buffer, self.builder.mul(index, index.ty().const_int(bytes)))
    }

    /// The address of a signal's numbers for a record and an event, and their type, if the stage has it.
    pub(super) fn signal(
        &self,
        records: &Records<'_, 'c>,
        signal: Signal,
        [index, event]: [Value<'c>; 2],
    ) -> Option<(Value<'c>, Type<'c>)> {
        let role = records.stage.roles.iter().position(|&it| it == Role::Signal(signal))?;
        let (_, scalar, count) = signal.form();
        let ty = if scalar.is_float() {
            self.context.float(32)
        } else {
            self.context.int(scalar.bits())
        };
        Some((
            self.builder.gep(ty.array(count.into()), self.record(records, role, index), &[event]),
            ty,
        ))
    }

    pub(super) fn write_signal(
        &self,
        records: &Records<'_, 'c>,
        signal: Signal,
        at: [Value<'c>; 2],
        values: &[Value<'c>],
    ) {
        let Some((start, ty)) = self.signal(records, signal, at) else { return };
        let b = self.builder;
        for (place, &value) in (0..signal.form().2).zip(values) {
            let value =
                if value.ty().is_int() && ty.is_int() { b.resize(value, ty, false) } else { value };
            if value.ty() == ty {
                b.store(value, b.gep(ty, start, &[self.context.i64(place.into())]));
            }
        }
    }

    pub(super) fn read_part(&self, part: &Part, record: Value<'c>) {
        let b = self.builder;
        self.visit_part(part, &|address, ty, place| {
            let stored = self.in_record(ty);
            let value = b.load(stored, b.gep(stored, record, &[place]));
            let is_bool = stored != ty;
            b.store(
                if is_bool { b.icmp(IntPredicate::NE, value, stored.zero()) } else { value },
                address,
            );
        });
    }

    /// It writes zeros if the invocation `is_discarded`.
    pub(super) fn write_part(&self, part: &Part, record: Value<'c>, is_discarded: Value<'c>) {
        let b = self.builder;
        self.visit_part(part, &|address, ty, place| {
            let (stored, value) =
                (self.in_record(ty), b.pick(is_discarded, ty.zero(), b.load(ty, address)));
            let value = if stored == ty { value } else { b.resize(value, stored, false) };
            b.store(value, b.gep(stored, record, &[place]));
        });
    }

    /// A `bool` is a byte.
    fn in_record(&self, ty: Type<'c>) -> Type<'c> {
        if ty.bits() == Some(1) { self.context.int(8) } else { ty }
    }

    fn visit_part(&self, part: &Part, visit: Visit<'_, 'c>) {
        let Some(global) = self.global(part) else { return };
        let members: Vec<_> = part.path.iter().map(|it| it.1).collect();
        self.walk(
            (global, global.value_type()),
            &members,
            (self.context.i64(0), part.numbers),
            visit,
        );
    }

    /// Visits the `count` numbers that lie along `members`, the first of which has the place `first`.
    fn walk(
        &self,
        (address, ty): (Value<'c>, Type<'c>),
        members: &[u32],
        (first, count): (Value<'c>, u64),
        visit: Visit<'_, 'c>,
    ) {
        let (b, context) = (self.builder, self.context);
        if let (TypeKind::Struct, &[member, ref rest @ ..]) = (ty.kind(), members) {
            let inner = b.gep(ty, address, &[context.i32(0), context.i32(member as i32)]);
            return self.walk((inner, ty.member(member)), rest, (first, count), visit);
        }
        if !ty.is_composite() {
            return visit(address, ty, first);
        }
        let (length, each) = (ty.member_count(), count / ty.member_count().max(1));
        let element = |index| {
            let first = b.add(first, b.mul(index, context.i64(each as i64)));
            self.walk(
                (b.gep(ty.element(), address, &[index]), ty.element()),
                members,
                (first, each),
                visit,
            );
        };
        if count > MOST_UNROLLED {
            b.repeat(context.i64(0), context.i64(length as i64), context.i64(1), element);
        } else {
            (0..length as i64).for_each(|index| element(context.i64(index)));
        }
    }
}
