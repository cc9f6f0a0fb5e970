//! What a module offers and needs.

use std::ffi::c_char;

use spirl::reflect::{EntryPoint, Parameter, Reflection, SpecConstant, Symbol};

use crate::ffi::Strings;
use crate::module::spirl_module;

/// A kernel, or a stage of a shader.
#[repr(C)]
pub struct spirl_entry_point {
    /// The name that selects it.
    pub name: *const c_char,
    /// Its execution model, such as "Kernel" or "GLCompute".
    pub stage: *const c_char,
    /// The group size that it requires, or zeros.
    pub group_size: [u32; 3],
    /// The size of the local variables that it reaches.
    pub local_bytes: u64,
    /// How many arguments a kernel has. For a shader's resources, see `spirl_kernel_parameter`.
    pub argument_count: usize,
}

/// An argument of a kernel, an import or an export.
#[repr(C)]
pub struct spirl_declaration {
    /// Empty if the module gives none.
    pub name: *const c_char,
    /// Such as "global float*". SPIR-V does not keep whether a kernel's integer is signed.
    pub type_name: *const c_char,
}

/// A specialisation constant.
#[repr(C)]
pub struct spirl_spec_constant {
    /// Its `SpecId`.
    pub id: u32,
    /// Empty if the module gives none.
    pub name: *const c_char,
    /// "bool", or a letter and a width such as "i32".
    pub type_name: *const c_char,
    /// The size of its type.
    pub bytes: u64,
    /// Its present value, as text.
    pub value: *const c_char,
}

pub(crate) struct Description {
    entry_points: Vec<(spirl_entry_point, Vec<spirl_declaration>)>,
    spec_constants: Vec<spirl_spec_constant>,
    imports: Vec<spirl_declaration>,
    exports: Vec<spirl_declaration>,
    _strings: Strings,
}

impl Description {
    pub(crate) fn new(reflection: &Reflection) -> Self {
        let Reflection { entry_points, spec_constants, imports, exports, .. } = reflection;
        let mut strings = Strings::default();
        Self {
            entry_points: entry_points.iter().map(|it| entry_point(it, &mut strings)).collect(),
            spec_constants: spec_constants.iter().map(|it| constant(it, &mut strings)).collect(),
            imports: imports.iter().map(|it| symbol(it, &mut strings)).collect(),
            exports: exports.iter().map(|it| symbol(it, &mut strings)).collect(),
            _strings: strings,
        }
    }
}

fn entry_point(
    entry: &EntryPoint,
    strings: &mut Strings,
) -> (spirl_entry_point, Vec<spirl_declaration>) {
    let view = spirl_entry_point {
        name: strings.keep(&entry.name),
        stage: strings.keep(&format!("{:?}", entry.stage)),
        group_size: entry.group_size.unwrap_or_default(),
        local_bytes: entry.local_bytes,
        argument_count: entry.parameters.len(),
    };
    let argument = |parameter: &Parameter| spirl_declaration {
        name: strings.keep(parameter.name.as_deref().unwrap_or_default()),
        type_name: strings.keep(&parameter.ty),
    };
    (view, entry.parameters.iter().map(argument).collect())
}

fn constant(constant: &SpecConstant, strings: &mut Strings) -> spirl_spec_constant {
    spirl_spec_constant {
        id: constant.id,
        name: strings.keep(constant.name.as_deref().unwrap_or_default()),
        type_name: strings.keep(&constant.ty.to_string()),
        bytes: constant.bytes,
        value: strings.keep(&constant.value),
    }
}

fn symbol(symbol: &Symbol, strings: &mut Strings) -> spirl_declaration {
    spirl_declaration { name: strings.keep(&symbol.name), type_name: strings.keep(&symbol.ty) }
}

/// An entry point, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_entry_point(
    module: Option<&spirl_module>,
    index: usize,
) -> Option<&spirl_entry_point> {
    Some(&module?.description.entry_points.get(index)?.0)
}

/// An argument of the entry point with the index `entry`, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_argument(
    module: Option<&spirl_module>,
    entry: usize,
    index: usize,
) -> Option<&spirl_declaration> {
    module?.description.entry_points.get(entry)?.1.get(index)
}

/// A specialisation constant, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_spec_constant(
    module: Option<&spirl_module>,
    index: usize,
) -> Option<&spirl_spec_constant> {
    module?.description.spec_constants.get(index)
}

/// Something that another module or the host must define, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_import(
    module: Option<&spirl_module>,
    index: usize,
) -> Option<&spirl_declaration> {
    module?.description.imports.get(index)
}

/// Something that it defines for other modules, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_export(
    module: Option<&spirl_module>,
    index: usize,
) -> Option<&spirl_declaration> {
    module?.description.exports.get(index)
}
