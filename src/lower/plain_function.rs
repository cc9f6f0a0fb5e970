//! A function that is called once, as it is, outside any launch.

use spirv::StorageClass;

use super::{VARIABLES_SYMBOL, variables};
use crate::cpu::Cpu;
use crate::library::{self, Features};
use crate::llvm::{self, AttributePlace, Builder, Context, Machine, Value};
use crate::model::{EntryPoint, Id, Module};
use crate::scalar::large_values;
use crate::{Error, Result, translate};

/// A module that defines a function of `source` as `symbol`.
pub(crate) fn plain_function<'c>(
    context: &'c Context,
    source: &Module,
    function: Id,
    symbol: &str,
    (cpu, machine): (&Cpu, &Machine),
) -> Result<llvm::Module<'c>> {
    let entry = EntryPoint { name: symbol.into(), ..source.function_as_entry(function) };
    let native = translate::native(context, source, &entry, machine, Default::default())?;
    large_values::fit(&native.module, &[native.entry], &native.variables, &source.limits)?;
    let module = native.module;
    for declared in &native.builtins {
        library::define(
            &module,
            declared.function,
            &declared.builtin,
            &Features::of_scalar_code(cpu),
        )
        .map_err(|error| source.blame(declared.first_use, error))?;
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
    pass_bools_as_c_does(context, native.entry);
    module.verify().map_err(Error::internal)?;
    module
        .run_passes("default<O1>", machine)
        .and_then(|()| module.verify())
        .map_err(Error::internal)?;
    Ok(module)
}

/// C takes a whole byte of a `bool` to be 0 or 1, whatever the module says of its extension.
fn pass_bools_as_c_does<'c>(context: &'c Context, function: Value<'c>) {
    let parameters = (0..).map(AttributePlace::Parameter).zip(function.parameters().map(Value::ty));
    let result = (AttributePlace::Result, function.value_type().result());
    for (place, _) in parameters.chain([result]).filter(|it| it.1 == context.int(1)) {
        function.remove_attribute(place, "signext");
        function.add_attribute(place, context.attribute("zeroext", 0));
    }
}
