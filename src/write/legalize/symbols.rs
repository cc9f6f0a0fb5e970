//! Aliases, LLVM's own lists of symbols, and kernels that are also called.

use super::Legalizer;
use crate::llvm::{AttributePlace, Builder, Linkage, Value};
use crate::write::place::blame_symbol;
use crate::write::target::is_kernel;
use crate::{Error, Result};

/// They only keep symbols from an optimiser, or describe them to other tools.
const LISTS: [&str; 3] = ["llvm.used", "llvm.compiler.used", "llvm.global.annotations"];

pub(super) fn resolve(it: &Legalizer) -> Result<()> {
    for list in LISTS.iter().filter_map(|name| it.module.global(name)) {
        list.erase_global();
    }
    // One alias may name another, so all uses go before any is looked at.
    for alias in it.module.aliases() {
        alias.replace_uses(alias.operand(0));
    }
    for alias in it.module.aliases() {
        if matches!(alias.linkage(), Linkage::Internal | Linkage::Private) {
            continue;
        }
        if !alias.operand(0).is_function() {
            return Err(blame_symbol(
                alias,
                Error::unsupported("exporting an alias of a variable"),
            ));
        }
        forwarder(it, alias.operand(0)).succeed(alias);
    }
    for kernel in it.definitions().into_iter().filter(|&function| is_kernel(function)) {
        separate_entry(it, kernel);
    }
    Ok(())
}

/// SPIR-V lets nothing call an entry point. So a kernel with callers becomes a function, which a new
/// kernel calls too.
fn separate_entry<'c>(it: &Legalizer<'_, 'c>, kernel: Value<'c>) {
    if !kernel.users().any(|user| user.called_function() == Some(kernel)) {
        return;
    }
    let entry = forwarder(it, kernel);
    entry.succeed(kernel);
    entry.set_convention(kernel.convention());
    redirect_all_but_calls(kernel, entry);
    kernel.set_convention(0);
    kernel.set_linkage(Linkage::Internal);
}

/// Makes `new` stand wherever `old` does, except as the callee of a call.
pub(super) fn redirect_all_but_calls<'c>(old: Value<'c>, new: Value<'c>) {
    let calls: Vec<_> = old.users().filter(|user| user.called_function() == Some(old)).collect();
    old.replace_uses(new);
    for call in calls {
        call.set_operand(call.operand_count() - 1, old);
    }
}

/// A new function that only calls this one.
pub(super) fn forwarder<'c>(it: &Legalizer<'_, 'c>, function: Value<'c>) -> Value<'c> {
    let new = it.module.add_function("", function.value_type());
    new.copy_attributes(function, AttributePlace::Result);
    for (index, parameter) in (0..).zip(new.parameters()) {
        new.copy_attributes(function, AttributePlace::Parameter(index));
        parameter.set_name(&function.parameter(index).name());
    }
    let builder = Builder::new(it.context);
    builder.at_end(it.context.append_block(new, ""));
    let result = builder.call(function, &new.parameters().collect::<Vec<_>>());
    builder.ret(Some(result).filter(|result| !result.ty().is_void()));
    new
}
