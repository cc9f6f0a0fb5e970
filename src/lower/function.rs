//! A function that is called once, as it is, outside any launch.

use spirv::{ExecutionModel, StorageClass};

use super::{Cpu, VARIABLES_SYMBOL, library, variables};
use crate::llvm::{self, Builder, Context, Machine};
use crate::model::{EntryPoint, Id, Module};
use crate::{Error, Result, translate};

/// A module that defines a function of `source` as `symbol`.
pub(crate) fn plain_function<'c>(
    context: &'c Context,
    source: &Module,
    function: Id,
    symbol: &str,
    (cpu, machine): (&Cpu, &Machine),
) -> Result<llvm::Module<'c>> {
    let offset = source.function(function).words.start;
    let entry = EntryPoint {
        name: symbol.into(),
        model: ExecutionModel::Kernel,
        function,
        interface: Vec::new(),
        offset,
    };
    let native = translate::native(context, source, &entry, machine, &[])?;
    let module = native.module;
    for (declaration, builtin) in &native.builtins {
        library::define(&module, *declaration, builtin, cpu)?;
    }

    let offsets = variables::offsets(context, source, machine)?;
    let block = module.add_global(VARIABLES_SYMBOL, context.int(8), 0);
    for variable in native.variables {
        match offsets.get(&variable.id) {
            Some(&offset) => {
                variable
                    .global
                    .replace_uses(Builder::new(context).offset(block, context.i64(offset as i64)));
                variable.global.erase_global();
            }
            None if variable.storage == StorageClass::Workgroup => {
                return Err(source
                    .blame_id(variable.id, Error::unsupported("local memory outside a launch")));
            }
            None => {}
        }
    }
    native.entry.set_name(symbol);
    module.verify().map_err(Error::internal)?;
    module.run_passes("default<O1>", machine).map_err(Error::internal)?;
    Ok(module)
}
