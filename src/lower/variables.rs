//! Program-scope variables, which live in one block that all of a program's kernels share.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use crate::llvm::{self, Context, Machine, Value};
use crate::model::{Id, Module};
use crate::translate::{Variable, native_variables};
use crate::{Error, Result};

pub(crate) const VARIABLES_SYMBOL: &str = "spirl_variables";

/// The shared variables of a module, each with its offset in the block.
fn lay_out<'c>(module: &llvm::Module<'c>, variables: &[Variable<'c>]) -> Vec<(Variable<'c>, u64)> {
    let mut end = 0u64;
    let shared =
        variables.iter().filter(|variable| variable.storage == StorageClass::CrossWorkgroup);
    let place = |&variable: &Variable<'c>| {
        let offset = end.next_multiple_of(alignment(module, variable.global).into());
        end = offset + module.layout().size(variable.global.value_type());
        (variable, offset)
    };
    shared.map(place).collect()
}

fn alignment<'c>(module: &llvm::Module<'c>, global: Value<'c>) -> u32 {
    global.alignment().max(module.layout().alignment(global.value_type()))
}

pub(super) fn offsets(
    context: &Context,
    source: &Module,
    machine: &Machine,
) -> Result<FxHashMap<Id, u64>> {
    let (module, variables) = native_variables(context, source, machine)?;
    Ok(lay_out(&module, &variables)
        .into_iter()
        .map(|(variable, offset)| (variable.id, offset))
        .collect())
}

pub(crate) fn has_variables(source: &Module) -> bool {
    source.variables.iter().any(|variable| variable.storage == StorageClass::CrossWorkgroup)
}

/// A module that defines the block as [`VARIABLES_SYMBOL`], if the program has any such variable.
pub(crate) fn variables<'c>(
    context: &'c Context,
    source: &Module,
    machine: &Machine,
) -> Result<Option<llvm::Module<'c>>> {
    if !has_variables(source) {
        return Ok(None);
    }
    let (module, variables) = native_variables(context, source, machine)?;
    let places = lay_out(&module, &variables);
    let (mut types, mut end) = (Vec::new(), 0);
    for &(Variable { global, .. }, offset) in &places {
        types.extend([context.int(8).array(offset - end), global.value_type()]);
        end = offset + module.layout().size(global.value_type());
    }
    // The loader gives an empty block no address, and SYCL's built-ins alone would make one.
    let filler = (end == 0).then(|| context.int(8));
    types.extend(filler);
    let block = module.add_global(VARIABLES_SYMBOL, context.structure(&types, true), 0);
    block.set_alignment(
        places.iter().map(|place| alignment(&module, place.0.global)).max().unwrap_or(1),
    );

    let builder = llvm::Builder::new(context);
    for &(variable, offset) in &places {
        variable.global.replace_uses(builder.offset(block, context.i64(offset as i64)));
    }
    let contents = places.iter().zip(types.chunks(2)).flat_map(|((variable, _), types)| {
        let value = variable.global.initializer().filter(|value| !value.is_undefined());
        [types[0].zero(), value.unwrap_or(types[1].zero())]
    });
    let contents: Vec<_> = contents.chain(filler.map(|byte| byte.zero())).collect();
    block.set_initializer(block.value_type().const_composite(&contents));
    places.iter().for_each(|place| place.0.global.erase_global());
    module.verify().map_err(Error::internal)?;
    Ok(Some(module))
}
