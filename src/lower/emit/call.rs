//! Callees in vector form, and the calls of them.
//!
//! A callee runs one part. It takes the parameters that it reads, each held as its shape asks, and then
//! a bit for each live lane unless all are. It returns a value for each lane.

use rustc_hash::FxHashMap;

use super::entry::add_attributes;
use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::{Type, Value};
use crate::lower::Job;
use crate::lower::plan::{Plan, Version};

/// The vector form of each callee, by its scalar function.
pub(super) type Callees<'a, 'c> = FxHashMap<Value<'c>, WidenedCallee<'a, 'c>>;

pub(super) struct WidenedCallee<'a, 'c> {
    version: &'a Version<'c>,
    function: Value<'c>,
}

/// The scalar parameters that a callee reads, each with its place.
fn read_parameters<'c>(version: &Version<'c>) -> impl Iterator<Item = (u32, Value<'c>)> + use<'c> {
    (0..).zip(version.item.function.parameters()).filter(|it| it.1.is_used())
}

/// With one lane, every value is held as a scalar.
fn result_type<'c>(job: &Job<'c, '_>, version: &Version<'c>) -> Type<'c> {
    let ty = version.item.function.value_type().result();
    if ty.is_void() || job.lanes == 1 { ty } else { job.widen(ty) }
}

pub(super) fn define_callees<'a, 'c>(job: &Job<'c, '_>, plan: &'a Plan<'c>) -> Callees<'a, 'c> {
    let mut callees = Callees::default();
    for version in plan.callees.iter().rev() {
        let function = declare(job, version);
        define(OutputFunction::new(job, plan, &callees, function, None), version, function);
        callees.insert(version.item.function, WidenedCallee { version, function });
    }
    callees
}

fn declare<'c>(job: &Job<'c, '_>, version: &Version<'c>) -> Value<'c> {
    let held_type = |(_, it): (u32, Value<'c>)| {
        if version.shapes.is_varying(it) { job.widen(it.ty()) } else { it.ty() }
    };
    let mask = (!version.has_all_lanes).then(|| job.context.int(job.lanes));
    let types: Vec<_> = read_parameters(version).map(held_type).chain(mask).collect();
    let name = format!("{}.wide", version.item.function.name());
    let function =
        job.module.add_function(&name, result_type(job, version).function(&types, false));
    add_attributes(job, function, &[], false);
    function
}

fn define<'c>(mut out: OutputFunction<'_, 'c, '_>, version: &Version<'c>, function: Value<'c>) {
    let ty = result_type(out.job, version);
    out.result = (!ty.is_void()).then(|| out.frame.slot(ty));
    let (job, builder, mut given) = (out.job, &out.builder, function.parameters());
    let values = read_parameters(version).zip(&mut given);
    let values = values.map(|((_, scalar), held)| (scalar, vec![held])).collect();
    let full = out.full_mask();
    let mask = vec![given.next().map_or(full, |bits| builder.bitcast(bits, full.ty()))];
    Emitter { out: &out, job, builder, version, values, mask, records: &[] }.region();
    builder.ret(out.result.map(|slot| builder.load(ty, slot)));
}

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn call(&self, call: Value<'c>, callee: &WidenedCallee<'_, 'c>) -> PerPart<'c> {
        let (out, shape) = (self.out, self.shape(call));
        // A result that all lanes agree on is read from lane 0, which may be dead. So such a call runs
        // with a full mask.
        let is_shared = shape.exact().is_some() && !call.ty().is_void();
        let mut results = Vec::new();
        for part in if is_shared { self.held_parts(shape) } else { self.parts() } {
            let mask = if is_shared { out.full_mask() } else { self.mask[part] };
            let run = || Vec::from_iter(self.call_for_part(call, callee, part, mask));
            let skip = || {
                let ty = callee.function.value_type().result();
                Vec::from_iter((!ty.is_void()).then(|| ty.zero()))
            };
            // Some lane of the gang is live, but it may be in another part.
            let is_reached = self.parts().len() == 1 || is_shared && shape.is_uniform();
            let has_lanes =
                if is_reached { self.job.context.bool(true) } else { out.any(&[self.mask[part]]) };
            results.extend(self.builder.either(has_lanes, run, skip));
        }
        if self.job.lanes == 1 { results } else { self.narrowed(call, results.into_iter()) }
    }

    fn call_for_part(
        &self,
        call: Value<'c>,
        &WidenedCallee { version, function }: &WidenedCallee<'_, 'c>,
        part: usize,
        mask: Value<'c>,
    ) -> Option<Value<'c>> {
        let argument = |(index, parameter)| {
            let read =
                if version.shapes.is_varying(parameter) { Self::vector } else { Self::scalar };
            read(self, call.operand(index), part)
        };
        let mask = (!version.has_all_lanes).then(|| self.out.bits(mask));
        let arguments: Vec<_> = read_parameters(version).map(argument).chain(mask).collect();
        Some(self.builder.call(function, &arguments)).filter(|it| !it.ty().is_void())
    }

    /// A `ret` of a callee gives the live lanes their result.
    pub(super) fn give_result(&self, value: Value<'c>, slot: Value<'c>) {
        let result = if self.job.lanes == 1 {
            self.scalar(value, 0)
        } else {
            let new = self.vector(value, 0);
            self.out.blend(self.mask[0], new, self.builder.load(new.ty(), slot))
        };
        self.builder.store(result, slot);
    }
}
