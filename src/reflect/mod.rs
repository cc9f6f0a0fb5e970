//! What a module offers and needs, as plain data: see [`Module::reflect`].
//!
//! Names of enumerants, such as capabilities and stages, are spelled as the SPIR-V specification spells
//! them. Types are spelled as in OpenCL C for a kernel and as in GLSL for a shader. All other text
//! comes from the module, and may hold any character.

mod entry;
mod resource;

use spirv::{Decoration, LinkageType, StorageClass};

pub use entry::{EntryPoint, InterfaceVariable, Mode, Parameter};
pub use resource::{Member, Resource, ResourceKind, Struct};

use crate::Module;
use crate::model::number::{Float, sign_extend};
use crate::model::{Constant, ConstantValue, Id, Type};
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
    pub addressing: String,
    /// Such as `OpenCL` or `GLSL450`.
    pub memory_model: String,
    /// The capabilities that it declares.
    pub capabilities: Vec<String>,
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

/// A specialisation constant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name in the source.
    pub name: Option<String>,
    /// `bool`, or a letter and a width such as `i32` or `f64`.
    pub ty: String,
    /// The size of its type.
    pub bytes: u64,
    /// Its present value, as [`Specialization::set`](crate::Specialization::set) reads it.
    pub value: String,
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
        Reflection {
            producer: producer(self.generator()),
            source: self.source.map(|(language, version)| format!("{language:?} {version}")),
            addressing: format!("{:?}", self.addressing),
            memory_model: format!("{:?}", self.memory_model),
            capabilities: self
                .capabilities
                .iter()
                .map(|capability| format!("{capability:?}"))
                .collect(),
            extensions: self.extensions.clone(),
            entry_points,
            spec_constants: self
                .constants
                .iter()
                .filter_map(|constant| spec_constant(self, constant))
                .collect(),
            resources,
            structs: structs.finish(),
            global_bytes: self.variable_bytes(&[StorageClass::CrossWorkgroup]),
            imports: symbols(self, true),
            exports: symbols(self, false),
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

fn spec_constant(module: &Module, constant: &Constant) -> Option<SpecConstant> {
    let id = module
        .decoration_value(constant.id, Decoration::SpecId)
        .filter(|_| constant.specializable)?;
    let value = match (&constant.value, module.ty(constant.ty)) {
        (ConstantValue::Bool(value), _) => value.to_string(),
        (&ConstantValue::Int(bits), &Type::Int { width, signed: true }) => {
            sign_extend(bits, width).to_string()
        }
        (ConstantValue::Int(bits), _) => bits.to_string(),
        (&ConstantValue::Float(bits), &Type::Float { width, encoding }) => {
            match Float::new(width, encoding) {
                Float::Double => format!("{:?}", f64::from_bits(bits)),
                format => format!("{:?}", format.decode(bits) as f32),
            }
        }
        _ => return None,
    };
    let (ty, bytes) = (module.describe(constant.ty), module.layout(constant.ty)?.size);
    Some(SpecConstant { id, name: name(module, constant.id), ty, bytes, value })
}

fn symbols(module: &Module, imported: bool) -> Vec<Symbol> {
    let functions = module.functions.iter().map(|function| (function.id, function.ty, true));
    let variables = (module
        .variables
        .iter()
        .filter(|variable| module.built_in(variable.id).is_none()))
    .map(|variable| (variable.id, variable.contents.unwrap_or(module.type_of(variable.id)), false));
    let symbol = |(id, ty, is_function)| {
        let (name, linkage) = module.linkage(id)?;
        ((linkage == LinkageType::Import) == imported).then(|| Symbol {
            name,
            ty: crate::model::spell(module, ty),
            is_function,
        })
    };
    functions.chain(variables).filter_map(symbol).collect()
}

fn name(module: &Module, id: impl Into<Id>) -> Option<String> {
    module.name(id).map(str::to_owned)
}
