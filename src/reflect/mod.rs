//! What a module offers and needs, as plain data: see [`Module::reflect`].
//!
//! Stages, models, capabilities and the like are SPIR-V's own enumerants, and `{:?}` prints them as the
//! specification spells them. Types are spelled for people, as in OpenCL C for a kernel and as in GLSL for a
//! shader. All other text comes from the module, and may hold any character.

mod constant;
mod entry;
#[cfg(feature = "json")]
mod json;
mod resource;

use spirv::{LinkageType, StorageClass};

pub use constant::{ConstantType, SpecConstant};
pub use entry::{EntryPoint, InterfaceVariable, Mode, Parameter};
pub use resource::{Member, Resource, ResourceKind, Struct};
pub use spirv::{
    AccessQualifier, AddressingModel, BuiltIn, Capability, ExecutionMode, ExecutionModel,
    FPEncoding, MemoryModel,
};

use crate::Module;
use crate::model::{Id, spell};
use resource::Structs;

/// A description of a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflection {
    /// The tool that wrote it, and that tool's version.
    pub producer: String,
    /// The language that it was compiled from, with its version.
    pub source: Option<String>,
    /// Such as `Physical64` or `Logical`.
    pub addressing: AddressingModel,
    /// Such as `OpenCL` or `GLSL450`.
    pub memory_model: MemoryModel,
    /// The capabilities that it declares.
    pub capabilities: Vec<Capability>,
    /// The extensions that it declares.
    pub extensions: Vec<String>,
    /// In the order of the module.
    pub entry_points: Vec<EntryPoint>,
    /// In the order of the module.
    pub spec_constants: Vec<SpecConstant>,
    /// A shader's descriptors by set and binding, then its push constants.
    pub resources: Vec<Resource>,
    /// The structs that resources, inputs and outputs refer to by their index.
    pub structs: Vec<Struct>,
    /// The size of the program-scope variables that kernels can write.
    pub global_bytes: u64,
    /// What another module must define. Built-in variables are left out.
    pub imports: Vec<Symbol>,
    /// What it defines for other modules.
    pub exports: Vec<Symbol>,
}

/// A function or variable that is imported or exported.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    /// The name that it is linked by.
    pub name: String,
    /// The type of the function, or of the variable's contents.
    pub ty: String,
    /// False for a variable.
    pub is_function: bool,
}

impl Module {
    /// Describes the module: its entry points, specialisation constants, resources and symbols.
    pub fn reflect(&self) -> Reflection {
        let mut structs = Structs::new(self);
        let resources = resource::all(self, &mut structs);
        let entry_points = self
            .entry_points
            .iter()
            .map(|entry| entry::describe(self, entry, &mut structs))
            .collect();
        let (imports, exports) = imports_and_exports(self);
        Reflection {
            producer: producer(self.generator()),
            source: self.source.map(|(language, version)| format!("{language:?} {version}")),
            addressing: self.addressing,
            memory_model: self.memory_model,
            capabilities: self.capabilities.clone(),
            extensions: self.extensions.clone(),
            entry_points,
            spec_constants: self
                .constants
                .iter()
                .filter_map(|constant| constant::describe(self, constant))
                .collect(),
            resources,
            structs: structs.finish(),
            global_bytes: self.variable_bytes(&[StorageClass::CrossWorkgroup]),
            imports,
            exports,
        }
    }
}

/// The common tools of Khronos' registry.
fn producer((tool, version): (u16, u16)) -> String {
    let name = match tool {
        6 => "llvm-spirv",
        7 => "spirv-as",
        8 => "glslang",
        13 => "shaderc",
        14 => "DXC",
        15 => "rspirv",
        17 => "spirv-link",
        18 => "vkd3d",
        21 => "clspv",
        22 => "MLIR",
        23 => "Tint",
        24 => "ANGLE",
        27 => "rust-gpu",
        28 => "naga",
        40 => "Slang",
        43 => "LLVM's SPIR-V back end",
        _ => return format!("tool {tool}, version {version}"),
    };
    format!("{name}, version {version}")
}

fn imports_and_exports(module: &Module) -> (Vec<Symbol>, Vec<Symbol>) {
    let (mut imports, mut exports) = (Vec::new(), Vec::new());
    let mut add = |id, ty, is_function| {
        if let Some((name, linkage)) = module.linkage(id) {
            let list = if linkage == LinkageType::Import { &mut imports } else { &mut exports };
            list.push(Symbol { name, ty: spell(module, ty), is_function });
        }
    };
    for function in &module.functions {
        add(function.id, function.ty, true);
    }
    for variable in &module.variables {
        if module.built_in(variable.id).is_none() {
            add(variable.id, variable.contents.unwrap_or(module.type_of(variable.id)), false);
        }
    }
    (imports, exports)
}

fn name(module: &Module, id: impl Into<Id>) -> Option<String> {
    module.name(id).map(str::to_owned)
}
