//! Function pointers in code that we compile ourselves.
//!
//! Each kernel is compiled by itself, and yet a pointer can pass from one to another. So a pointer is the
//! id of its function, and a call through one is a `switch` over the module's functions of that type whose
//! address is taken. All calls are then direct.

use crate::llvm::{Linkage, Opcode, Type, Value};
use crate::model::{ConstantValue, Id};
use crate::translate::instruction::function_call;
use crate::translate::{Body, Origin, Output};
use crate::{Error, Result};

fn refuse_on_gpu(out: &Output<'_>) -> Result<()> {
    if out.mode.is_gpu() { Err(Error::unsupported("a function pointer on a GPU")) } else { Ok(()) }
}

pub fn pointer<'c>(out: &Output<'c>, function: Id, ty: Type<'c>) -> Result<Value<'c>> {
    refuse_on_gpu(out)?;
    Ok(out.builder.cast(Opcode::IntToPtr, out.context.i64(function.0.into()), ty))
}

/// The function that takes a pointer and then arguments, and makes a call of this type.
pub fn dispatcher<'c>(body: &mut Body<'_, 'c>, ty: Type<'c>) -> Result<Value<'c>> {
    let (source, out) = (body.source, body.out);
    refuse_on_gpu(out)?;
    if let Some(&known) = body.symbols.dispatchers.get(&ty) {
        return Ok(known);
    }
    let parameters = [&[out.context.pointer(0)], &ty.parameters()[..]].concat();
    let dispatcher =
        out.module.add_function("spirl.dispatch", ty.result().function(&parameters, false));
    dispatcher.set_linkage(Linkage::Internal);
    body.symbols.dispatchers.insert(ty, dispatcher);

    let (builder, interrupted) = (&out.builder, out.builder.block());
    let (start, mut cases) = (out.context.append_block(dispatcher, ""), Vec::new());
    let arguments: Vec<_> = dispatcher.parameters().skip(1).collect();
    for id in targets(body, ty)? {
        let (callee, block) = (body.value(id)?, out.context.append_block(dispatcher, ""));
        builder.at_end(block);
        let result = function_call::write(body.types, source.function(id), callee, &arguments)?;
        builder.ret(Some(result).filter(|it| !it.ty().is_void()));
        cases.push((out.context.i64(id.0.into()), block));
    }
    let stray = out.context.append_block(dispatcher, "");
    builder.at_end(stray);
    let end = builder.unreachable();
    if out.mode.is_traced() {
        Origin { offset: 0, result: 0 }.attach(out.context, end);
    }
    builder.at_end(start);
    builder.switch(
        builder.cast(Opcode::PtrToInt, dispatcher.parameter(0), out.context.int(64)),
        stray,
        &cases,
    );
    out.resume(interrupted);
    Ok(dispatcher)
}

fn targets<'c>(body: &Body<'_, 'c>, ty: Type<'c>) -> Result<Vec<Id>> {
    let mut targets = Vec::new();
    for constant in &body.source.constants {
        if let ConstantValue::FunctionPointer(id) = constant.value
            && body.types.get(body.source.function(id).ty)? == ty
        {
            targets.push(id);
        }
    }
    targets.sort_unstable();
    targets.dedup();
    Ok(targets)
}
