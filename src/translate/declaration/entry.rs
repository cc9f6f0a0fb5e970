//! Declares the function of each entry point.

use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, Op};

use super::attributes;
use crate::Result;
use crate::llvm::Value;
use crate::model::{EntryPoint, Function, Id, Module, Quirk};
use crate::translate::Translator;
use crate::translate::instruction::function_call;

/// The kernel of each entry point. LLVM lets nothing call a kernel, so a function that has callers or
/// several entry points stays a function, which its kernels call.
pub fn declare_all<'c>(
    translator: &mut Translator<'_, 'c>,
    entries: &[&EntryPoint],
) -> Result<Vec<Value<'c>>> {
    let source = translator.types.source;
    let users = count_users(source, entries);
    let mut kernels = Vec::new();
    for entry in entries {
        let blame = |error| source.blame(entry.offset, error);
        let function = source.function(entry.function);
        let code = wrapped(source, entry, function).unwrap_or(function);
        let kernel = declare_kernel(translator, entry, code).map_err(blame)?;
        if [code.id, function.id].iter().any(|id| users.get(id) > Some(&1)) {
            forward(translator, kernel, code).map_err(blame)?;
        } else {
            translator.values.set(code.id, kernel);
            translator.symbols.define_later(code.id);
        }
        kernels.push(kernel);
    }
    Ok(kernels)
}

/// For each function, how many functions call it and how many entry points name it, together.
fn count_users(source: &Module, entries: &[&EntryPoint]) -> FxHashMap<Id, u32> {
    let mut users = FxHashMap::default();
    let mut count = |id| *users.entry(id).or_default() += 1;
    for &callee in source.functions.iter().flat_map(|function| &function.callees) {
        count(callee);
    }
    for entry in &source.entry_points {
        count(entry.function);
    }
    // A plain function that is compiled by itself gets an entry point that the module does not list.
    // Such a one has no `OpEntryPoint`, and so has the offset of its function.
    for entry in entries {
        if entry.offset == source.function(entry.function).words.start {
            count(entry.function);
        }
    }
    users
}

/// A kernel without a body, which will do what `code` does.
fn declare_kernel<'c>(
    translator: &Translator<'_, 'c>,
    entry: &EntryPoint,
    code: &Function,
) -> Result<Value<'c>> {
    let (types, out) = (translator.types, translator.types.out);
    let ty = types.get(code.ty)?;
    let symbol = out.own_symbol(&entry.name);
    out.vacate(&symbol);
    let kernel = out.module.add_function(&symbol, ty);
    kernel.set_convention(out.target.kernel_convention);
    attributes::describe_function(types, &translator.symbols.denormals, kernel, code)?;
    // A wrapper may say more of the parameters than the function inside does.
    attributes::describe_parameters(types, kernel, types.source.function(entry.function));
    Ok(kernel)
}

/// Gives a kernel a body that only calls `code`.
fn forward<'c>(
    translator: &mut Translator<'_, 'c>,
    kernel: Value<'c>,
    code: &Function,
) -> Result<()> {
    let (types, out) = (translator.types, translator.types.out);
    let callee = translator.symbol(code.id)?;
    out.enter(out.context.append_block(kernel, ""));
    let arguments: Vec<_> = kernel.parameters().collect();
    let result = function_call::write(types, code, callee, &arguments)?;
    out.builder.ret((!result.ty().is_void()).then_some(result));
    Ok(())
}

/// The function that an entry point only calls, if it is a [`Quirk::KernelWrapper`].
fn wrapped<'m>(source: &'m Module, entry: &EntryPoint, wrapper: &Function) -> Option<&'m Function> {
    let [block] = &wrapper.blocks[..] else { return None };
    let mut instructions = source.instructions(block).filter(|&it| !source.is_non_semantic(it));
    let (call, end) = (instructions.next()?, instructions.next()?);
    if (call.op, end.op) != (Op::FunctionCall, Op::Return) || !source.allows(Quirk::KernelWrapper) {
        return None;
    }
    let inner = source.function(call.id(0));
    let symbol = source.linkage(inner.id).map(|(symbol, _)| symbol);
    let has_same_name = symbol.as_deref().or(source.name(inner.id)) == Some(&entry.name);
    let is_by_value = |&id: &Id| source.has_attribute(id, FunctionParameterAttribute::ByVal);
    let has_same_parameters = inner.ty == wrapper.ty
        && call.ids(1).eq(wrapper.parameters.iter().copied())
        && wrapper.parameters.iter().map(is_by_value).eq(inner.parameters.iter().map(is_by_value));
    // LLVM allows no `sret` on a kernel.
    let is_sret = |&id: &Id| source.has_attribute(id, FunctionParameterAttribute::Sret);
    let can_be_kernel = !inner.blocks.is_empty() && !inner.parameters.iter().any(is_sret);
    (has_same_name && has_same_parameters && can_be_kernel).then_some(inner)
}
