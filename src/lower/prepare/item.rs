//! The one function that holds all that a work-item does, with the launch's facts folded in.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use super::relocate::relocate;
use super::{Checker, images, inlining};
use crate::abi::{ArgumentFact, ParameterKind, SCRATCH_ALIGNMENT};
use crate::llvm::{Builder, Module, Type, Value};
use crate::lower::job::{Passing, Variable};
use crate::lower::primitive::{Input, Primitive};
use crate::lower::{Job, Scalar, bulk};
use crate::{Error, Limits, Result};

/// A kernel whose built-ins are all defined.
pub(in crate::lower) struct Source<'c> {
    pub entry: Value<'c>,
    pub variables: Vec<Variable<'c>>,
    pub checker: Option<Checker<'c>>,
    /// It calls `printf`.
    pub prints: bool,
}

pub(in crate::lower) struct Item<'c> {
    /// Erased once it is cut into regions.
    pub(super) scalar: Scalar<'c>,
    /// The size of the local variables, which start the scratch memory.
    pub local_bytes: u64,
}

impl<'c> Item<'c> {
    pub(super) fn new(job: &Job<'c, '_>, source: Source<'c>) -> Result<Self> {
        let (places, local_bytes) = place_variables(job, &source)?;
        let mut signature = job.geometry.inputs(job.context);
        let pointers = [Input::Launch, Input::Scratch, Input::PrivateStart, Input::PrivateEnd];
        signature.extend(pointers.map(|input| (input, job.pointer())));
        for index in 0..job.signature.parameters.len() {
            let by_value = job.passing[index] == Passing::Value;
            let ty =
                if by_value { source.entry.parameter(index as u32).ty() } else { job.pointer() };
            signature.push((Input::Argument(index), ty));
            signature.push((Input::ArgumentBytes(index), job.context.int(64)));
            let kind = job.signature.parameters[index].kind;
            if matches!(kind, ParameterKind::Image(_) | ParameterKind::SampledImage(_)) {
                signature.push((Input::Texels(index), job.pointer()));
            }
        }
        let own = places.iter().filter_map(|&(_, input)| input);
        signature.extend(
            own.filter(|it| !matches!(it, Input::Argument(_))).map(|it| (it, job.pointer())),
        );

        let scalar = job.declare(job.context.void(), &signature);
        let builder = job.builder();
        builder.at_end(job.context.append_block(scalar.function, ""));
        let parameters = (0..).zip(source.entry.parameters());
        let arguments = parameters.map(|(index, parameter)| {
            job.primitives.call(
                &builder,
                Primitive::Input(Input::Argument(index)),
                parameter.ty(),
                &[],
            )
        });
        builder.call(source.entry, &arguments.collect::<Vec<_>>());
        builder.ret(None);
        inlining::inline_all(job, scalar.function)?;

        builder.at_start(scalar.function);
        let mut inputs = Inputs { job, builder: &builder, values: scalar.parameters().collect() };
        inputs.fold_facts();
        let copy = |global| {
            let copy = own_copy(job.module, &builder, global, 0);
            source.checker.iter().for_each(|checker| checker.adopt(job, global, copy));
            copy
        };
        let place = |&(global, input): &(Value<'c>, Option<Input>)| {
            (global, input.map_or_else(|| copy(global), |it| inputs.value(it)))
        };
        relocate(&builder, scalar.function, places.iter().map(place).collect())?;
        inputs.replace_stand_ins(scalar.function);
        job.run_passes("function(sroa,instsimplify)")?;
        if let Some(checker) = &source.checker {
            checker.enforce(job, &scalar, &places)?;
            builder.at_start(scalar.function);
            inputs.values = scalar.parameters().collect();
            inputs.replace_stand_ins(scalar.function);
        }
        replace_sizes(job, &scalar)?;
        Ok(Self { scalar, local_bytes })
    }
}

/// Each variable with the input that is its address; one without is the work-item's own.
type Places<'c> = Vec<(Value<'c>, Option<Input>)>;

fn place_variables<'c>(job: &Job<'c, '_>, source: &Source<'c>) -> Result<(Places<'c>, u64)> {
    let layout = job.module.layout();
    let mut local_bytes = 0u64;
    let mut places = Vec::new();
    for &Variable { global, storage, mut input } in &source.variables {
        if storage == StorageClass::Workgroup {
            let alignment =
                u64::from(global.alignment().max(layout.alignment(global.value_type())));
            Limits::check("the alignment of a local variable", alignment, SCRATCH_ALIGNMENT)?;
            // A vector that starts a cache line is one access, not two.
            let bytes = layout.size(global.value_type()).max(1);
            let offset =
                local_bytes.next_multiple_of(alignment.max(bytes.min(64).next_power_of_two()));
            local_bytes = offset.saturating_add(bytes);
            Limits::check(
                "the local memory in bytes",
                local_bytes,
                job.limits.local_bytes.min(1 << 30),
            )?;
            input = Some(Input::Local(offset));
        }
        places.push((global, input));
    }
    Ok((places, local_bytes))
}

/// Finds the buffer of each [`Primitive::BytesOf`], once its pointer is no longer passed around.
fn replace_sizes<'c>(job: &Job<'c, '_>, item: &Scalar<'c>) -> Result<()> {
    let calls = item
        .function
        .instructions()
        .filter(|&it| job.primitives.of(it) == Some(Primitive::BytesOf));
    for call in calls.collect::<Vec<_>>() {
        let Some((Input::Argument(index), _)) =
            item.parameters().find(|it| it.1 == call.operand(0))
        else {
            return Err(Error::unsupported(
                "the length of an array in a buffer that is chosen at run time",
            ));
        };
        let parameter = item.parameters().find(|it| it.0 == Input::ArgumentBytes(index));
        call.replace_by(match job.fact(index) {
            &ArgumentFact::Buffer { bytes: Some(bytes), .. } => job.context.i64(bytes as i64),
            _ => parameter.expect("every argument has a size").1,
        });
    }
    Ok(())
}

/// A work-item's copy of a private variable. Constants lie in the address space `space`.
pub(in crate::lower) fn own_copy<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    global: Value<'c>,
    space: u32,
) -> Value<'c> {
    let copy = builder.alloca(global.value_type());
    copy.set_alignment(copy.alignment().max(global.alignment()));
    if let Some(value) = global.initializer() {
        bulk::store_constant(module, builder, (value, space), (copy, copy.alignment()));
    }
    copy
}

/// The value of each input at the start of the item function.
struct Inputs<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: &'a Builder<'c>,
    values: FxHashMap<Input, Value<'c>>,
}

impl<'c> Inputs<'_, 'c, '_> {
    fn fold_facts(&mut self) {
        let job = self.job;
        for index in 0..job.signature.parameters.len() {
            let ty = self.values[&Input::Argument(index)].ty();
            let known = match job.fact(index) {
                &ArgumentFact::Scalar(bits) if ty.is_int() => {
                    (Input::Argument(index), ty.const_int(bits))
                }
                &ArgumentFact::Scalar(bits) if ty.is_float() => {
                    (Input::Argument(index), ty.const_float_bits(bits))
                }
                // A fault in a copy could not name the argument.
                ArgumentFact::Bytes(bytes)
                    if job.is_immutable(Input::Argument(index)) && job.checks.is_none() =>
                {
                    (Input::Argument(index), self.constant(bytes))
                }
                _ if let Some(handle) = self.image_or_sampler(index) => {
                    (Input::Argument(index), handle)
                }
                _ => continue,
            };
            self.values.extend([known]);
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
            Input::LocalIndex => (0..3).rev().fold(int.zero(), |index, axis| {
                let [size, id] =
                    [Input::LocalSize(axis), Input::LocalId(axis)].map(|it| self.number(it, int));
                multiply_add(index, size, id)
            }),
            Input::LocalId(axis) => {
                let index = self.number(Input::LocalIndex, int);
                let row = (0..axis).fold(index, |row, inner| {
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
        // The builder may stand before one of these calls until all values are made.
        replaced.into_iter().for_each(|(call, value)| call.replace_by(value));
    }
}
