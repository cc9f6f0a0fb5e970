//! The one function that holds all that a work-item does, with the launch's facts folded in.

use rustc_hash::FxHashMap;

use super::{callee, images};
use crate::abi::{ArgumentFact, ParameterKind, SCRATCH_ALIGNMENT};
use crate::llvm::{AttributePlace, Builder, IntPredicate, Type, Value};
use crate::lower::Job;
use crate::lower::analysis::{callers_first, calls};
use crate::lower::kernel::{ScalarKernel, subject};
use crate::primitive::{Axis, Input, Item, Passing, Primitive};
use crate::scalar::{guard_buffers, own_copy, relocate};
use crate::{Error, Result};

/// A copy of the kernel's function that takes its ids, its arguments and its variables as parameters.
pub fn build_item<'c>(job: &Job<'c, '_>, kernel: &ScalarKernel<'c>) -> Result<Item<'c>> {
    let item = job.declare("spirl.item", job.context.void(), &signature(job, kernel));
    copy_kernel(job, kernel.entry, item.function)?;

    let builder = job.builder();
    builder.at_start(item.function);
    let mut inputs = InputValues { job, builder: &builder, values: item.parameters().collect() };
    inputs.fold_facts();
    let mut places = Vec::new();
    for &(global, input) in &kernel.variables {
        let place = match input {
            Some(input) => inputs.value(input),
            None => own_copy(job.module, &builder, global, 0),
        };
        if let (Some(checker), None) = (&kernel.checker, input) {
            checker.adopt(job.context, global, place);
        }
        places.push((global, place));
    }
    relocate(&builder, item.function, places)?;
    inputs.replace_stand_ins(item.function);
    job.run_passes("function(sroa,instsimplify)")?;

    if let Some(checker) = &kernel.checker {
        // An image's descriptor is free of its test for null only now.
        if !kernel.image_functions.is_empty() {
            job.run_passes("function(sroa)")?;
        }
        checker.enforce(&subject(job), &item, &kernel.variables)?;
        builder.at_start(item.function);
        inputs.values = item.parameters().collect();
        inputs.replace_stand_ins(item.function);
    }
    if job.is_robust {
        guard_buffers(&subject(job), &item, |index| known_size(job, index))?;
    }
    replace_sizes(job, &item)?;
    Ok(item)
}

fn signature<'c>(job: &Job<'c, '_>, kernel: &ScalarKernel<'c>) -> Vec<(Input, Type<'c>)> {
    let mut signature = job.geometry.inputs(job.context);
    let pointers = [Input::Launch, Input::Scratch, Input::PrivateStart, Input::PrivateEnd];
    signature.extend(pointers.map(|input| (input, job.pointer())));
    for (index, parameter) in job.parameters.iter().enumerate() {
        let by_value = job.passing[index] == Passing::Value;
        let ty = if by_value { kernel.entry.parameter(index as u32).ty() } else { job.pointer() };
        signature.push((Input::Argument(index), ty));
        signature.push((Input::ArgumentBytes(index), job.context.int(64)));
        if matches!(parameter.kind, ParameterKind::Image(_) | ParameterKind::SampledImage(_)) {
            signature.push((Input::Texels(index), job.pointer()));
        }
    }
    let variables = kernel.variables.iter().filter_map(|&(_, input)| input);
    signature.extend(
        variables.filter(|it| !matches!(it, Input::Argument(_))).map(|it| (it, job.pointer())),
    );
    signature
}

/// Gives `item` the body of `entry`, with a stand-in for each argument, and copies of its callees.
fn copy_kernel<'c>(job: &Job<'c, '_>, entry: Value<'c>, item: Value<'c>) -> Result<()> {
    let builder = job.builder();
    let inline_call = |original, arguments: &[Value<'c>]| {
        let call = builder.call(original, arguments);
        call.add_attribute(AttributePlace::Function, job.context.attribute("alwaysinline", 0));
        call
    };
    builder.at_end(job.context.append_block(item, ""));
    let stand_in = |(index, parameter): (usize, Value<'c>)| {
        job.primitives.call(&builder, Primitive::Input(Input::Argument(index)), parameter.ty(), &[])
    };
    inline_call(entry, &entry.parameters().enumerate().map(stand_in).collect::<Vec<_>>());
    builder.ret(None);

    let (originals, mut copies) = (callers_first(entry), FxHashMap::default());
    for &original in &originals[1..] {
        let name = format!("spirl.callee.{}", original.name());
        let copy = job.module.add_function(&name, original.value_type());
        builder.at_end(job.context.append_block(copy, ""));
        let result = inline_call(original, &copy.parameters().collect::<Vec<_>>());
        builder.ret(Some(result).filter(|it| !it.ty().is_void()));
        copies.insert(original, copy);
    }
    job.run_passes("always-inline")?;
    for (call, original) in job.live_functions().flat_map(calls).collect::<Vec<_>>() {
        call.replace_operand(original, copies[&original]);
    }
    originals[1..]
        .iter()
        .rev()
        .for_each(|original| callee::infer_attributes(job, copies[original]));
    Ok(())
}

fn known_size(job: &Job<'_, '_>, parameter: usize) -> Option<u64> {
    match *job.fact(parameter) {
        ArgumentFact::Buffer { bytes, .. } => bytes,
        _ => None,
    }
}

/// Finds the buffer of each [`Primitive::BytesOf`], once its pointer is no longer passed around.
fn replace_sizes<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<()> {
    let calls = item
        .function
        .instructions()
        .filter(|&it| job.primitives.of(it) == Some(Primitive::BytesOf));
    let (inputs, builder) = (FxHashMap::from_iter(item.parameters()), job.builder());
    let size = |index| match known_size(job, index) {
        Some(bytes) => job.context.i64(bytes as i64),
        None => inputs[&Input::ArgumentBytes(index)],
    };
    let buffers = (0..job.parameters.len()).filter(|&it| job.passing[it] == Passing::Buffer);
    let address = |index| inputs[&Input::Argument(index)];
    for call in calls.collect::<Vec<_>>() {
        let pointer = call.operand(0);
        if let Some(index) = buffers.clone().find(|&index| address(index) == pointer) {
            call.replace_by(size(index));
            continue;
        }
        // It comes from an array of descriptors, where a launch gives each address one size.
        let elements = buffers.clone().filter(|&it| job.parameters[it].array_index.is_some());
        if job.has_variable_pointers || elements.clone().next().is_none() {
            return Err(Error::unsupported(
                "the length of an array behind a pointer that is chosen at run time",
            ));
        }
        builder.before(call);
        call.replace_by(elements.fold(job.context.i64(0), |other, index| {
            builder.select(
                builder.icmp(IntPredicate::EQ, pointer, address(index)),
                size(index),
                other,
            )
        }));
    }
    Ok(())
}

/// The value of each input at the start of the item function.
struct InputValues<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: &'a Builder<'c>,
    values: FxHashMap<Input, Value<'c>>,
}

impl<'c> InputValues<'_, 'c, '_> {
    fn fold_facts(&mut self) {
        let job = self.job;
        for index in 0..job.parameters.len() {
            let ty = self.values[&Input::Argument(index)].ty();
            let known = match job.fact(index) {
                &ArgumentFact::Scalar(bits) if ty.is_int() => Some(ty.const_int(bits)),
                &ArgumentFact::Scalar(bits) if ty.is_float() => Some(ty.const_float_bits(bits)),
                // Not in checked code: a fault in the constant copy could not be blamed on the argument.
                ArgumentFact::Bytes(bytes)
                    if job.is_immutable(Input::Argument(index)) && job.checks.is_none() =>
                {
                    Some(self.constant(bytes))
                }
                _ => self.image_or_sampler(index),
            };
            if let Some(value) = known {
                self.values.insert(Input::Argument(index), value);
            }
        }
    }

    fn image_or_sampler(&self, index: usize) -> Option<Value<'c>> {
        let texels = self.values.get(&Input::Texels(index)).copied();
        images::rebuild(self.job, self.builder, index, self.values[&Input::Argument(index)], texels)
    }

    fn constant(&self, bytes: &[u8]) -> Value<'c> {
        let global =
            self.job.module.add_constant("spirl.argument", self.job.context.bytes(bytes), 0);
        global.set_alignment(SCRATCH_ALIGNMENT as u32);
        global
    }

    fn value(&mut self, input: Input) -> Value<'c> {
        let value = match self.job.geometry.known(input) {
            Some(constant) => self.job.context.i64(constant as i64),
            None if let Some(&value) = self.values.get(&input) => return value,
            None => self.derive(input),
        };
        self.values.insert(input, value);
        value
    }

    fn number(&mut self, input: Input, ty: Type<'c>) -> Value<'c> {
        let value = self.value(input);
        self.builder.resize(value, ty, false)
    }

    /// A position that follows from those that the loops over the group count.
    fn derive(&mut self, input: Input) -> Value<'c> {
        let (builder, int) = (self.builder, self.job.context.int(32));
        let multiply_add = |factor, by, term| {
            let product = builder.mul(factor, by);
            let sum = builder.add(product, term);
            [product, sum].iter().for_each(|value| value.set_no_wrap(false, true));
            sum
        };
        match input {
            Input::LocalIndex => Axis::ALL.into_iter().rev().fold(int.zero(), |index, axis| {
                let [size, id] =
                    [Input::LocalSize(axis), Input::LocalId(axis)].map(|it| self.number(it, int));
                multiply_add(index, size, id)
            }),
            Input::LocalId(axis) => {
                let index = self.number(Input::LocalIndex, int);
                let row = Axis::ALL[..axis as usize].iter().fold(index, |row, &inner| {
                    builder.udiv(row, self.number(Input::LocalSize(inner), int))
                });
                builder.urem(row, self.number(Input::LocalSize(axis), int))
            }
            Input::GlobalId(axis) => {
                let wide = self.job.geometry.grid_type(self.job.context);
                let parts = [Input::GroupId, Input::GroupSize, Input::GlobalOffset, Input::LocalId];
                let [group, size, offset, id] = parts.map(|input| self.number(input(axis), wide));
                builder.add(multiply_add(group, size, offset), id)
            }
            _ => unreachable!("{input:?} is a parameter"),
        }
    }

    fn replace_stand_ins(&mut self, function: Value<'c>) {
        let primitives = self.job.primitives;
        let stand_ins = function.instructions().filter_map(|call| match primitives.of(call) {
            Some(Primitive::Input(input)) => Some((call, input)),
            _ => None,
        });
        let mut replaced = Vec::new();
        for (call, input) in stand_ins.collect::<Vec<_>>() {
            let value =
                if call.ty().is_int() { self.number(input, call.ty()) } else { self.value(input) };
            replaced.push((call, value));
        }
        // The calls are replaced last, since the builder's insertion point may be one of them.
        replaced.into_iter().for_each(|(call, value)| call.replace_by(value));
    }
}
