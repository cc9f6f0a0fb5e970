//! The instructions by which a stage emits, traces and ends, as functions that write to its ports.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Op, StorageClass};

use super::records::Records;
use super::{Wrapper, scalars};
use crate::abi::{Moment, Part, Role, Signal};
use crate::builtin::Operation;
use crate::llvm::{IntPredicate, Linkage, Opcode, Type, Value};
use crate::model::Id;
use crate::translate::Variable;

/// The function `void (i1)` that the lowering defines, to end the launch unless its operand is true.
pub(crate) const HAS_ROOM: &str = "spirl.has_room";

/// What the instructions of one shader share.
struct Events<'a, 'c> {
    records: &'a Records<'a, 'c>,
    /// The variables of the signals that a record has once, and that are written at its end.
    signals: BTreeMap<Signal, Value<'c>>,
    /// Holds a bit for each stream whose strip has begun.
    open_strips: Value<'c>,
}

fn is_defined_here(op: Op) -> bool {
    use Op::*;
    !Signal::of(op).is_empty()
        || matches!(op, EndPrimitive | EndStreamPrimitive | ConvertUToAccelerationStructureKHR)
}

impl<'c> Wrapper<'_, 'c> {
    /// Gives the variables of the signals that are to be written at the end.
    pub(super) fn define_events(&mut self, records: &Records<'_, 'c>) -> Vec<(Signal, Value<'c>)> {
        let (int, mut signals) = (self.context.int(32), BTreeMap::new());
        for signal in [Signal::Events, Signal::Ending, Signal::MeshGroups, Signal::MeshCounts] {
            if records.stage.roles.contains(&Role::Signal(signal)) {
                let ty = int.array(signal.form().2.into());
                signals.insert(signal, self.variable(ty, records.stage.is_grouped));
            }
        }
        let events = Events { records, signals, open_strips: self.variable(int, false) };
        for declared in std::mem::take(&mut self.native.builtins) {
            match declared.builtin.operation {
                Operation::Core(op) if is_defined_here(op) => {
                    self.redirect(&events, op, declared.function)
                }
                _ => self.native.builtins.push(declared),
            }
        }
        events.signals.into_iter().collect()
    }

    fn variable(&mut self, ty: Type<'c>, is_shared: bool) -> Value<'c> {
        let global = self.native.module.add_global("spirl.signal", ty, 0);
        global.set_initializer(ty.zero());
        global.set_linkage(Linkage::Internal);
        global.set_alignment(4);
        let storage = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
        self.native.variables.push(Variable { global, id: Id(0), storage });
        global
    }

    /// Replaces a declaration by one function for each payload that its calls name.
    fn redirect(&mut self, events: &Events<'_, 'c>, op: Op, declaration: Value<'c>) {
        let mut functions = FxHashMap::default();
        for call in declaration.users().collect::<Vec<_>>() {
            let has_payload = matches!(op, Op::TraceRayKHR | Op::ExecuteCallableKHR);
            let payload = call.arguments().last().filter(|_| has_payload);
            let function = *functions.entry(payload).or_insert_with(|| {
                let function = self.define("spirl.event", declaration.value_type());
                let result = self.instruction(
                    events,
                    op,
                    &function.parameters().collect::<Vec<_>>(),
                    payload,
                );
                self.builder.ret(result);
                function
            });
            call.replace_operand(declaration, function);
        }
        declaration.erase_function();
    }

    fn instruction(
        &mut self,
        events: &Events<'_, 'c>,
        op: Op,
        operands: &[Value<'c>],
        payload: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let (b, context, int) = (self.builder, self.context, self.context.int(32));
        let note = |signal, values: &[Value<'c>]| {
            let Some(&variable) = events.signals.get(&signal) else { return };
            let values = values.iter().take(signal.form().2 as usize).filter(|it| it.ty().is_int());
            for (at, &value) in (0..).zip(values) {
                b.store(b.resize(value, int, false), b.gep(int, variable, &[context.i32(at)]));
            }
        };
        match op {
            Op::IgnoreIntersectionKHR => note(Signal::Ending, &[context.i32(1)]),
            Op::TerminateRayKHR => note(Signal::Ending, &[context.i32(2)]),
            Op::EmitMeshTasksEXT => note(Signal::MeshGroups, operands),
            Op::SetMeshOutputsEXT => note(Signal::MeshCounts, operands),
            Op::EndPrimitive | Op::EndStreamPrimitive => {
                let open = b.load(int, events.open_strips);
                b.store(b.and(open, b.not(self.stream_bit(operands))), events.open_strips);
            }
            Op::ConvertUToAccelerationStructureKHR => {
                let address = b.bitcast(operands[0], context.int(64));
                return Some(b.cast(Opcode::IntToPtr, address, context.pointer(0)));
            }
            _ => return self.event(events, op, operands, payload),
        }
        None
    }

    fn stream_bit(&self, operands: &[Value<'c>]) -> Value<'c> {
        let (b, one) = (self.builder, self.context.i32(1));
        operands
            .first()
            .map_or(one, |&it| b.total_shift(Opcode::Shl, one, b.resize(it, one.ty(), false)))
    }

    fn event(
        &mut self,
        events: &Events<'_, 'c>,
        op: Op,
        operands: &[Value<'c>],
        payload: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let (b, context, records) = (self.builder, self.context, events.records);
        let at = [self.record_index(records.stage), self.next_event(events)];
        let write = |signal, values: &[Value<'c>]| {
            let numbers: Vec<_> = values.iter().flat_map(|&it| scalars(b, it)).collect();
            self.write_signal(records, signal, at, &numbers);
        };
        let for_each_part = |moment, transfer: &dyn Fn(&Part, Value<'c>)| {
            for (part, record) in self.parts_at(records, moment, at[0]) {
                if payload.is_none() || self.global(part) == payload {
                    let bytes = context.i64(part.bytes(self.source) as i64);
                    transfer(part, b.offset(record, b.mul(at[1], bytes)));
                }
            }
        };
        for_each_part(Moment::Sent, &|part, to| self.write_part(part, to, context.bool(false)));
        write(Signal::IsCall, &[context.bool(op == Op::ExecuteCallableKHR)]);
        match op {
            Op::TraceRayKHR => {
                write(Signal::Structure, &[b.cast(Opcode::PtrToInt, operands[0], context.int(64))]);
                write(Signal::Selectors, &operands[1..6]);
                write(Signal::Ray, &operands[6..10]);
            }
            Op::ExecuteCallableKHR => write(Signal::Callable, operands),
            Op::ReportIntersectionKHR => {
                write(Signal::HitDistance, operands);
                write(Signal::HitKind, &operands[1..]);
                let (answer, ty) = self.signal(records, Signal::HitAccepted, at)?;
                let is_accepted = b.icmp(IntPredicate::NE, b.load(ty, answer), ty.zero());
                self.shorten_ray(is_accepted, operands[0]);
                return Some(is_accepted);
            }
            _ => {
                let (open, bit) =
                    (b.load(context.int(32), events.open_strips), self.stream_bit(operands));
                write(
                    Signal::StartsStrip,
                    &[b.icmp(IntPredicate::EQ, b.and(open, bit), bit.ty().zero())],
                );
                write(Signal::Stream, operands);
                b.store(b.or(open, bit), events.open_strips);
            }
        }
        for_each_part(Moment::Returned, &|part, from| self.read_part(part, from));
        None
    }

    /// Counts an event, and gives its number as an `i64`.
    fn next_event(&self, events: &Events<'_, 'c>) -> Value<'c> {
        let (b, context, counter) = (self.builder, self.context, events.signals[&Signal::Events]);
        let number = b.load(context.int(32), counter);
        let fits =
            b.icmp(IntPredicate::ULT, number, context.i32(events.records.stage.events as i32));
        b.call(b.declare(HAS_ROOM, context.void().function(&[fits.ty()], false)), &[fits]);
        b.store(b.add(number, context.i32(1)), counter);
        b.resize(number, context.int(64), false)
    }

    /// A hit that is accepted becomes the end of the ray.
    fn shorten_ray(&self, is_accepted: Value<'c>, distance: Value<'c>) {
        let is_end = |it: &&Variable<'c>| {
            it.global.value_type() == distance.ty()
                && self.source.built_in(it.id) == Some(BuiltIn::RayTmaxKHR)
        };
        for end in self.native.variables.iter().filter(is_end) {
            self.builder.when(is_accepted, || _ = self.builder.store(distance, end.global));
        }
    }
}
