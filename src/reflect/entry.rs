//! Describes entry points.

use std::collections::BTreeSet;

use spirv::{AccessQualifier, BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::name;
use super::resource::Structs;
use crate::model::{self, Id, Module, Type, Variable, spell};

/// A kernel, or a stage of a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name that selects it.
    pub name: String,
    /// Its execution model, such as `Kernel`, `GLCompute` or `Fragment`.
    pub stage: ExecutionModel,
    /// It is a program-scope constructor: a runtime runs it once, and does not offer it as a kernel.
    pub is_initializer: bool,
    /// A kernel's parameters.
    pub parameters: Vec<Parameter>,
    /// What a compute shader takes as a kernel for a GPU, in order: `SET.BINDING` for the address of
    /// a buffer, `SET.BINDING.bytes` for its size, and `push` for the push constants.
    pub gpu_parameters: Vec<String>,
    /// Its execution modes. One that is given by ids has the kind and numbers of its plain form.
    pub modes: Vec<Mode>,
    /// The work-group size that it requires.
    pub group_size: Option<[u32; 3]>,
    /// The size of the work-group variables that it reaches, in their natural layout.
    pub local_bytes: u64,
    /// A shader's inputs.
    pub inputs: Vec<InterfaceVariable>,
    /// A shader's outputs.
    pub outputs: Vec<InterfaceVariable>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source.
    pub name: Option<String>,
    /// Such as `global float*`. SPIR-V does not keep whether a kernel's integer is signed.
    pub ty: String,
    /// Whether the kernel reads or writes an image or a pipe.
    pub access: Option<AccessQualifier>,
}

/// An execution mode.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mode {
    /// Such as `LocalSize`.
    pub kind: ExecutionMode,
    /// Its operands.
    pub values: Vec<u32>,
}

/// An input or output of a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InterfaceVariable {
    /// Its name in the source.
    pub name: Option<String>,
    /// Such as `vec4`.
    pub ty: String,
    /// Its first location.
    pub location: Option<u32>,
    /// Its first component within that location.
    pub component: Option<u32>,
    /// The built-in that it is, such as `FragCoord`.
    pub built_in: Option<BuiltIn>,
    /// Its struct, or that of its elements, as an index into [`Reflection::structs`](super::Reflection::structs).
    pub structure: Option<usize>,
}

pub(super) fn describe(
    module: &Module,
    entry: &model::EntryPoint,
    structs: &mut Structs,
) -> EntryPoint {
    let mode = |mode: &model::DeclaredMode| Mode { kind: mode.kind, values: mode.values.clone() };
    let parameters = &module.function(entry.function).parameters;
    EntryPoint {
        name: entry.name.clone(),
        stage: entry.model,
        is_initializer: module.is_initializer(entry),
        parameters: parameters.iter().map(|&id| parameter(module, id)).collect(),
        gpu_parameters: gpu_parameters(module, entry).unwrap_or_default(),
        modes: module.modes_of(entry.function).iter().map(mode).collect(),
        group_size: module.group_size(entry),
        local_bytes: local_bytes(module, entry),
        inputs: interface(module, entry, StorageClass::Input, structs),
        outputs: interface(module, entry, StorageClass::Output, structs),
    }
}

fn parameter(module: &Module, id: Id) -> Parameter {
    let ty = module.passed_type(id);
    let access = match *module.ty(ty) {
        Type::Image(image) => Some(image.access.unwrap_or(AccessQualifier::ReadOnly)),
        Type::Pipe { access } => Some(access),
        _ => None,
    };
    Parameter { name: name(module, id), ty: spell(module, ty), access }
}

/// There are none if a resource is of a kind that the GPU targets lack.
fn gpu_parameters(module: &Module, entry: &model::EntryPoint) -> Option<Vec<String>> {
    if entry.model != ExecutionModel::GLCompute {
        return None;
    }
    let (mut buffers, mut push) = (BTreeSet::new(), None);
    for variable in module.used_variables(entry) {
        let number = |kind| module.decoration_value(variable.id, kind);
        let is_block = variable.contents.is_none_or(|ty| !module.members(ty).is_empty());
        match variable.storage {
            StorageClass::PushConstant => push = Some("push".to_owned()),
            StorageClass::Uniform | StorageClass::StorageBuffer if is_block => {
                let set = number(Decoration::DescriptorSet).unwrap_or(0);
                buffers.insert((set, number(Decoration::Binding)?));
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                return None;
            }
            _ => {}
        }
    }
    let pair = |(set, binding)| ["", ".bytes"].map(|part| format!("{set}.{binding}{part}"));
    Some(buffers.into_iter().flat_map(pair).chain(push).collect())
}

fn local_bytes(module: &Module, entry: &model::EntryPoint) -> u64 {
    let is_local = |variable: &Variable| variable.storage == StorageClass::Workgroup;
    if !module.variables.iter().any(is_local) {
        return 0;
    }
    let (mut separate, mut shared) = (0u64, 0);
    for variable in module.used_variables(entry).into_iter().filter(|variable| is_local(variable)) {
        let Some(ty) = variable.contents else { continue };
        if module.has_decoration(ty, Decoration::Block) {
            // Work-group blocks with an explicit layout all lie over one another.
            shared = shared.max(module.declared_size(ty));
        } else {
            separate = separate.saturating_add(module.size_of(ty));
        }
    }
    separate.saturating_add(shared)
}

/// A shader's inputs or outputs. A kernel's built-in variables do not count as inputs.
fn interface(
    module: &Module,
    entry: &model::EntryPoint,
    storage: StorageClass,
    structs: &mut Structs,
) -> Vec<InterfaceVariable> {
    if module.is_kernel() {
        return Vec::new();
    }
    let variables = entry.interface.iter().filter_map(|&id| module.variable(id));
    variables
        .filter(|variable| variable.storage == storage)
        .filter_map(|variable| interface_variable(module, variable, structs))
        .collect()
}

fn interface_variable(
    module: &Module,
    variable: &Variable,
    structs: &mut Structs,
) -> Option<InterfaceVariable> {
    let (id, ty) = (variable.id, variable.contents?);
    Some(InterfaceVariable {
        name: name(module, id),
        ty: spell(module, ty),
        location: module.decoration_value(id, Decoration::Location),
        component: module.decoration_value(id, Decoration::Component),
        built_in: module.built_in(id),
        structure: structs.index(ty),
    })
}
