//! What the metadata of a kernel says of its pointers.

use spirv::AccessQualifier;

use super::Referent;
use crate::builtin::{CType, Handle};
use crate::llvm::{Context, Type, Value};
use crate::write::arguments::{KernelArgument, kernel_arguments};
use crate::write::legalize::MemoryTypes;

/// One for each parameter, or none if the kernel lacks the metadata. It may not know a parameter's type.
pub(super) fn referents<'c>(
    context: &'c Context,
    kernel: Value<'c>,
    types: &MemoryTypes<'_, 'c>,
) -> Vec<Option<Referent<'c>>> {
    let referent = |argument: KernelArgument| {
        let (name, base_name) = (argument.ty.as_str(), argument.base_type.as_str());
        let access = match argument.access.as_str() {
            "write_only" => AccessQualifier::WriteOnly,
            "read_write" => AccessQualifier::ReadWrite,
            _ => AccessQualifier::ReadOnly,
        };
        let pipe = argument.qualifiers.contains("pipe").then(|| Handle::pipe(access));
        let handle = pipe
            .or_else(|| [base_name, name].iter().find_map(|it| Handle::of_argument(it, access)));
        if let Some(handle) = handle {
            return Some(Referent::Handle(handle.ty(context)));
        }
        if !name.contains('*') && !base_name.contains('*') {
            return None;
        }
        let pointee =
            [base_name, name].iter().find_map(|it| named_type(context, it.strip_suffix('*')?));
        Some(Referent::Data(pointee.filter(|&ty| types.is_storable(ty)).unwrap_or(context.int(8))))
    };
    kernel_arguments(context, kernel).into_iter().map(referent).collect()
}

/// The type with a name such as `uint4`, `struct Point`, or clang's spelling of a vector.
fn named_type<'c>(context: &'c Context, name: &str) -> Option<Type<'c>> {
    let name = name.strip_prefix("_Atomic(").and_then(|it| it.strip_suffix(')')).unwrap_or(name);
    let name = name.replace(" __attribute__((ext_vector_type(", "").replace(")))", "");
    if let Some(number) = CType::from_opencl_name(&name) {
        return number.number_type(context);
    }
    let spellings = [name.replacen(' ', ".", 1), format!("struct.{name}"), format!("union.{name}")];
    spellings.iter().find_map(|spelling| context.find_structure(spelling))
}
