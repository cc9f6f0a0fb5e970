//! The functions that stay calls. Each is *closed*: all that it needs of the kernel comes as a parameter.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::llvm::{AttributePlace, Builder, Effect, Opcode, Type, Value};
use crate::lower::Job;
use crate::lower::analysis::callee;
use crate::primitive::Primitive;
use crate::scalar::relocate;

/// Replaces a function by one with more parameters, and with no attributes on any. `supply` writes what a
/// call passes for them, before that call. The result is the new function, with the added parameters.
pub(super) fn append_parameters<'c>(
    job: &Job<'c, '_>,
    old: Value<'c>,
    added: &[Type<'c>],
    mut supply: impl FnMut(&Builder<'c>, Value<'c>) -> Vec<Value<'c>>,
) -> (Value<'c>, Vec<Value<'c>>) {
    let (builder, ty) = (job.builder(), old.value_type());
    let new = job
        .module
        .add_function("", ty.result().function(&[&ty.parameters(), added].concat(), false));
    new.succeed(old);
    new.take_body(old);
    old.parameters().zip(new.parameters()).for_each(|(old, new)| old.replace_uses(new));
    for call in old.users().collect::<Vec<_>>() {
        builder.before(call);
        let arguments: Vec<_> = call.arguments().chain(supply(&builder, call)).collect();
        builder.before(call);
        call.replace_by(builder.call(new, &arguments));
    }
    old.erase_function();
    (new, new.parameters().skip(ty.parameters().len()).collect())
}

/// Tells LLVM and our analyses what a call can do. The function's own callees must have their attributes.
pub(super) fn infer_attributes<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let (mut reads, mut writes) = (false, false);
    for instruction in function.instructions() {
        match instruction.effect() {
            Effect::Pure | Effect::Hint => {}
            Effect::Load => reads = true,
            _ if callee(instruction).is_some_and(Value::never_writes) => reads = true,
            _ => writes = true,
        }
    }
    let add = |attribute| function.add_attribute(AttributePlace::Function, attribute);
    if !writes {
        add(if reads { job.context.only_reads() } else { job.context.attribute("memory", 0) });
    }
    for name in ["noinline", "nounwind", "willreturn"] {
        add(job.context.attribute(name, 0));
    }
}

/// Lambda lifting: has a function's callers pass the inputs and the `variables` that it names. Its own
/// callees must be closed already.
pub(super) fn close<'c>(
    job: &Job<'c, '_>,
    function: Value<'c>,
    variables: &FxHashSet<Value<'c>>,
) -> Result<()> {
    copy_by_value_parameters(job, function);
    let is_stand_in = |it: &Value<'c>| matches!(job.primitives.of(*it), Some(Primitive::Input(_)));
    let stand_ins: Vec<_> = function.instructions().filter(is_stand_in).collect();
    let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
    inputs.extend(stand_ins.iter().map(|it| it.callee()).filter(|&it| seen.insert(it)));
    let globals = named_variables(function, variables);

    let types = inputs.iter().map(|it| it.value_type().result());
    let types: Vec<_> = types.chain(globals.iter().map(|it| it.ty())).collect();
    let (closed, added) = append_parameters(job, function, &types, |builder, _| {
        inputs
            .iter()
            .map(|&input| builder.call(input, &[]))
            .chain(globals.iter().copied())
            .collect()
    });
    let (for_inputs, for_globals) = added.split_at(inputs.len());
    let parameters: FxHashMap<_, _> = inputs.iter().zip(for_inputs).collect();
    for stand_in in stand_ins {
        stand_in.replace_by(*parameters[&stand_in.callee()]);
    }
    let builder = job.builder();
    builder.at_start(closed);
    relocate(&builder, closed, globals.into_iter().zip(for_globals.iter().copied()).collect())
}

/// Writes out the copy that each `byval` parameter stands for.
pub(super) fn copy_by_value_parameters<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let builder = job.builder();
    for (index, parameter) in (0..).zip(function.parameters()) {
        let place = AttributePlace::Parameter(index);
        let Some(ty) = function.attribute(place, "byval").map(|it| it.ty()) else { continue };
        builder.at_start(function);
        let copy = builder.alloca(ty);
        let alignment =
            function.attribute_number(place, "align").map_or(copy.alignment(), |it| it as u32);
        copy.set_alignment(copy.alignment().max(alignment));
        parameter.replace_uses(copy);
        let bytes = job.context.i64(job.module.layout().size(ty).cast_signed());
        builder.copy(copy, parameter, bytes, alignment);
        function.remove_attribute(place, "byval");
        function.users().for_each(|call| call.remove_attribute(place, "byval"));
    }
}

/// Those of `variables` that a function names, by itself or through constants.
fn named_variables<'c>(function: Value<'c>, variables: &FxHashSet<Value<'c>>) -> Vec<Value<'c>> {
    let (mut named, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<_> = function.instructions().flat_map(Value::operands).collect();
    while let Some(value) = pending.pop() {
        if !value.is_constant() || value.is_function() || !seen.insert(value) {
            continue;
        }
        if variables.contains(&value) {
            named.push(value);
        } else {
            pending.extend(value.operands());
        }
    }
    named
}

/// Moves the variables of the callees into the kernel's function, which passes their addresses down. Then
/// all private memory is laid out in one place. Each of `callees` follows its callers, and is replaced.
pub(super) fn hoist_variables<'c>(job: &Job<'c, '_>, callees: &mut [Value<'c>]) {
    // No two calls of a callee overlap, so a function needs one copy of a variable, however it reaches that.
    let mut numbers = FxHashMap::<Value<'c>, usize>::default();
    let mut copies = FxHashMap::default();
    let mut count = 0;
    for function in callees.iter_mut().rev() {
        let is_variable = |it: &Value<'c>| it.opcode() == Some(Opcode::Alloca);
        let mut variables = Vec::new();
        for variable in function.instructions().filter(is_variable) {
            count += 1;
            variables.push((variable, numbers.remove(&variable).unwrap_or(count)));
        }
        if variables.is_empty() {
            continue;
        }
        let types = vec![job.pointer(); variables.len()];
        let (new, added) = append_parameters(job, *function, &types, |builder, call| {
            let caller = call.block().function();
            let copy = |&(variable, number): &(Value<'c>, usize)| {
                *copies.entry((caller, number)).or_insert_with(|| {
                    builder.at_start(caller);
                    let copy = builder.copy_instruction(variable, &[variable.operand(0)]);
                    numbers.insert(copy, number);
                    copy
                })
            };
            variables.iter().map(copy).collect()
        });
        variables.into_iter().zip(added).for_each(|((variable, _), it)| variable.replace_by(it));
        *function = new;
    }
}
