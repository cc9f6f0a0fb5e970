//! Calls of a module's functions, by name or through a pointer.

use crate::Result;
use crate::llvm::Value;
use crate::model::{Function, Instruction};
use crate::translate::call::{dispatch, host, import};
use crate::translate::declaration::attributes;
use crate::translate::{Body, Types};

pub fn direct<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let function = body.source.function(instruction.id(0));
    if let Some(value) = host::call(body, instruction, function)? {
        return Ok(value);
    }
    if let Some(value) = import::call(body, instruction, function)? {
        return Ok(value);
    }
    let arguments = body.values_of(instruction.ids(1))?;
    let callee = body.value(function.id)?;
    let call = write(body.types, function, callee, &arguments)?;
    body.alias_scopes.attach_decorated(body.types, call, instruction.result_id())?;
    Ok(call)
}

/// Calls `callee`, which is what `function` has become.
pub fn write<'c>(
    types: &Types<'_, 'c>,
    function: &Function,
    callee: Value<'c>,
    arguments: &[Value<'c>],
) -> Result<Value<'c>> {
    let ty = types.get(function.ty)?;
    // An intrinsic has LLVM's own convention and attributes.
    if callee.is_function() && callee.intrinsic_name().is_some() {
        return Ok(types.out.builder.call_pointer(ty, callee, arguments));
    }
    let call = types.out.call(ty, callee, arguments);
    attributes::describe_call(types, call, function)?;
    Ok(call)
}

pub fn indirect<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let callee = body.value(instruction.id(0))?;
    let arguments = body.values_of(instruction.ids(1))?;
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let ty = body.types.get(instruction.ty())?.function(&parameters, false);
    if body.out.mode.is_native() {
        let dispatcher = dispatch::dispatcher(body, ty)?;
        return Ok(body.out.builder.call(dispatcher, &[&[callee], &arguments[..]].concat()));
    }
    let call = body.out.call(ty, callee, &arguments);
    attributes::describe_indirect_call(body.types, call, instruction)?;
    Ok(call)
}
