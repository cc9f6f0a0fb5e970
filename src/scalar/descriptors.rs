//! Arrays of descriptors. Each element is a parameter, and the shader's array a private table of them.
//!
//! With constant indices the table is optimised away, and the elements are like any other resources.

use spirv::StorageClass;

use crate::abi::{Parameter, ParameterKind};
use crate::llvm::{Builder, Linkage};
use crate::primitive::{Input, Primitive, Primitives};
use crate::translate::Native;

/// Makes each array a private variable, of the length that the parameters give it.
pub(crate) fn make_private(native: &mut Native<'_>, parameters: &[Parameter]) {
    for variable in &mut native.variables {
        let length =
            parameters.iter().filter(|it| it.id == variable.id && it.array_index.is_some()).count();
        if length > 0 {
            let ty = variable.global.value_type().element().array(length as u64);
            let table = native.module.add_global("spirl.descriptors", ty, 0);
            table.set_initializer(ty.undef());
            table.set_linkage(Linkage::Internal);
            variable.global.replace_uses(table);
            variable.global.erase_global();
            (variable.global, variable.storage) = (table, StorageClass::Private);
        }
    }
}

/// Fills those variables at the start of the entry point.
pub(crate) fn fill<'c>(
    native: &Native<'c>,
    primitives: &Primitives<'c, '_>,
    parameters: &[Parameter],
) {
    let (context, builder) = (native.module.context, Builder::new(native.module.context));
    builder.at_start(native.entry);
    for (index, parameter) in parameters.iter().enumerate() {
        let table = native.variables.iter().find(|it| it.id == parameter.id);
        let Some((table, place)) = table.map(|it| it.global).zip(parameter.array_index) else {
            continue;
        };
        let argument = primitives.call(
            &builder,
            Primitive::Input(Input::Argument(index)),
            context.pointer(0),
            &[],
        );
        let ty = table.value_type().element();
        // A buffer's argument is its address. That of an image or a sampler points at its handles.
        let element = if parameter.kind == ParameterKind::Buffer {
            argument
        } else {
            builder.load(ty, argument)
        };
        builder.store(element, builder.gep(ty, table, &[context.i64(place.into())]));
    }
}
