//! Image and sampler arguments, rebuilt in private variables with their known parts as constants.
//!
//! The variables vanish when they are promoted to registers, which leaves the library's code with
//! a constant format and sampler, and with texels that are an object like any buffer.

use std::mem::offset_of;

use crate::abi::{ArgumentFact, Image, ParameterKind};
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::lower::Job;
use crate::primitive::Passing;

/// What the code gets in place of an argument, if that is an image, a sampler or both.
pub(super) fn rebuild<'c>(
    job: &Job<'c, '_>,
    builder: &Builder<'c>,
    index: usize,
    argument: Value<'c>,
    texels: Option<Value<'c>>,
) -> Option<Value<'c>> {
    let kind = job.parameters[index].kind;
    let has_sampler = matches!(kind, ParameterKind::Sampler | ParameterKind::SampledImage(_));
    let (format, sampler) = match *job.fact(index) {
        ArgumentFact::Image { format, sampler, .. } => (Some(format), sampler),
        ArgumentFact::Sampler(bits) => (None, Some(bits)),
        _ => (None, None),
    };
    let in_place = job.passing[index] == Passing::InPlace;
    let given = |place: usize| {
        if in_place { field(builder, job.pointer(), argument, 8 * place) } else { argument }
    };
    let known =
        |bits: u64| builder.cast(Opcode::IntToPtr, job.context.i64(bits as i64), job.pointer());

    let mut handles =
        Vec::from_iter(texels.map(|texels| descriptor(builder, given(0), texels, format)));
    if has_sampler {
        handles.push(sampler.map_or_else(|| given(handles.len()), known));
    }
    if handles.is_empty() || !in_place {
        return handles.first().copied();
    }
    let ty = job.pointer().array(handles.len() as u64);
    let variable = builder.alloca(ty);
    builder.store(builder.compose(ty, handles), variable);
    Some(variable)
}

fn descriptor<'c>(
    builder: &Builder<'c>,
    given: Value<'c>,
    texels: Value<'c>,
    format: Option<u32>,
) -> Value<'c> {
    let context = builder.context;
    let (int, long) = (context.int(32), context.int(64));
    let copy = builder.alloca(long.array(size_of::<Image>() as u64 / 8));
    let put = |offset: usize, value| {
        builder.store(value, builder.offset(copy, context.i64(offset as i64)))
    };
    let extent = offset_of!(Image, extent);
    let ints =
        [offset_of!(Image, format), extent, extent + 4, extent + 8, offset_of!(Image, layers)];
    let longs = [offset_of!(Image, row_pitch), offset_of!(Image, slice_pitch)];
    for (ty, offset) in ints.map(|at| (int, at)).into_iter().chain(longs.map(|at| (long, at))) {
        put(offset, field(builder, ty, given, offset));
    }
    put(offset_of!(Image, texels), texels);
    if let Some(format) = format {
        put(offset_of!(Image, format), int.const_int(format.into()));
    }
    copy
}

/// Loads from memory that nothing writes while the kernel runs.
fn field<'c>(builder: &Builder<'c>, ty: Type<'c>, record: Value<'c>, offset: usize) -> Value<'c> {
    let context = builder.context;
    let load = builder.load(ty, builder.offset(record, context.i64(offset as i64)));
    context.attach(load, "invariant.load", context.node(&[]));
    load
}
