//! How the source declares a kernel's parameters, as its metadata has it.

use crate::llvm::{Context, Item, Value};

/// A parameter of a kernel in clang's words, which `clGetKernelArgInfo` gives. What the metadata leaves
/// out is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelArgument {
    /// Clang writes names only with `-cl-kernel-arg-info`.
    pub name: String,
    /// Such as `uint4*`, or a typedef's name.
    pub ty: String,
    /// The same without typedefs.
    pub base_type: String,
    /// As SPIR numbers them: 0 is private, 1 global, 2 constant and 3 local.
    pub address_space: u32,
    /// `read_only`, `write_only`, `read_write` or `none`.
    pub access: String,
    /// Any of `const`, `restrict`, `volatile` and `pipe`, with spaces between.
    pub qualifiers: String,
}

/// One for each parameter, or none if the kernel lacks the metadata.
pub(super) fn kernel_arguments<'c>(context: &'c Context, kernel: Value<'c>) -> Vec<KernelArgument> {
    let kinds = ["name", "type", "base_type", "addr_space", "access_qual", "type_qual"];
    let columns = kinds
        .map(|kind| context.attached(kernel, &format!("kernel_arg_{kind}")).unwrap_or_default());
    let [_, types, base_types, spaces, ..] = &columns;
    let argument = |index: usize| {
        let text = |column: &Vec<Item>| {
            column.get(index).and_then(Item::text).unwrap_or_default().to_owned()
        };
        let [name, ty, base_type, _, access, qualifiers] = columns.each_ref().map(text);
        let address_space = spaces.get(index).and_then(Item::number).unwrap_or_default();
        KernelArgument { name, ty, base_type, address_space, access, qualifiers }
    };
    (0..types.len().max(base_types.len())).map(argument).collect()
}
