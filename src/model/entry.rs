//! Entry points and their execution modes.

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};

use super::{ConstantValue, Id, Module};
#[cfg(feature = "llvm")]
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct EntryPoint {
    pub name: String,
    pub model: ExecutionModel,
    pub function: Id,
    /// Before SPIR-V 1.4 this lists inputs and outputs only.
    pub interface: Vec<Id>,
    /// Where its `OpEntryPoint` starts.
    pub offset: u32,
}

/// An execution mode. One given by ids, such as `LocalSizeId`, has the kind and numbers of its plain form.
#[derive(Clone, Debug)]
pub(crate) struct DeclaredMode {
    pub function: Id,
    pub kind: ExecutionMode,
    /// Numbers, but for the first of `FPFastMathDefault`, which is the id of a type.
    pub values: Vec<u32>,
    /// Where its instruction starts.
    pub offset: u32,
}

#[cfg(feature = "llvm")]
impl EntryPoint {
    pub fn require_compute(&self) -> Result<()> {
        match self.model {
            ExecutionModel::GLCompute => Ok(()),
            model => Err(Error::usage(format_args!(
                "{:?} is a {model:?} entry point, and not a compute shader",
                self.name
            ))),
        }
    }
}

impl Module {
    /// The entry point called `name`, or the only one.
    #[cfg(feature = "llvm")]
    pub(crate) fn entry_point(&self, name: Option<&str>) -> Result<&EntryPoint> {
        let is_usual =
            |entry: &&EntryPoint| !self.is_initializer(entry) || self.entry_points.len() == 1;
        let matching: Vec<_> = match name {
            Some(name) => self.entry_points_named(name).collect(),
            None => self.entry_points.iter().filter(is_usual).collect(),
        };
        let problem = match (matching.first(), matching.get(1), name) {
            (Some(entry), None, _) => return Ok(entry),
            _ if self.entry_points.is_empty() => {
                return Err(Error::usage("the module has no entry point"));
            }
            (None, _, Some(name)) => format!("no entry point is called {name:?}"),
            (_, _, Some(name)) => {
                // Stages may share a name; a compute shader is the one that can run.
                match matching.iter().find(|entry| entry.model == ExecutionModel::GLCompute) {
                    Some(entry) => return Ok(entry),
                    None => format!("several entry points are called {name:?}"),
                }
            }
            (_, _, None) => "the module has several entry points, so one must be named".to_owned(),
        };
        let names: Vec<_> = self.entry_points.iter().map(|entry| entry.name.as_str()).collect();
        Err(Error::usage(format_args!("{problem}; it has: {}", names.join(", "))))
    }

    #[cfg(feature = "llvm")]
    fn entry_points_named(&self, name: &str) -> impl Iterator<Item = &EntryPoint> {
        let indices = self.names().entry_points.get(name).into_iter().flatten();
        indices.map(|&index| &self.entry_points[index])
    }

    /// The entry points of this name, which stages may share.
    #[cfg(feature = "llvm")]
    pub(crate) fn entry_points_called(&self, name: &str) -> Result<Vec<&EntryPoint>> {
        let all: Vec<_> = self.entry_points_named(name).collect();
        if all.is_empty() { self.entry_point(Some(name)).map(|entry| vec![entry]) } else { Ok(all) }
    }

    /// The entry point of one stage that is called `name`, or the only one of that stage.
    #[cfg(feature = "llvm")]
    pub(crate) fn stage(&self, model: ExecutionModel, name: Option<&str>) -> Result<&EntryPoint> {
        let all = self.entry_points.iter().filter(|entry| entry.model == model);
        let mut matching = all.clone().filter(|entry| name.is_none_or(|name| entry.name == name));
        if let (Some(entry), None) = (matching.next(), matching.next()) {
            return Ok(entry);
        }
        let names: Vec<_> = all.map(|entry| entry.name.as_str()).collect();
        Err(Error::usage(match names[..] {
            [] => format!("the module has no {model:?} shader"),
            _ => format!("name one of the module's {model:?} shaders: {}", names.join(", ")),
        }))
    }

    /// Whether an entry point runs by itself, once before any other.
    pub(crate) fn is_initializer(&self, entry: &EntryPoint) -> bool {
        self.mode(entry.function, ExecutionMode::Initializer).is_some()
    }

    /// A plain function as a kernel, so that it can be compiled by itself.
    #[cfg(feature = "llvm")]
    pub(crate) fn function_as_entry(&self, function: Id) -> EntryPoint {
        let (name, offset) = (self.label(function), self.function(function).words.start);
        EntryPoint { name, model: ExecutionModel::Kernel, function, interface: Vec::new(), offset }
    }

    /// The execution modes of the entry points that have this function.
    pub(crate) fn modes_of(&self, function: Id) -> &[DeclaredMode] {
        let rest = &self.modes[self.modes.partition_point(|mode| mode.function < function)..];
        &rest[..rest.partition_point(|mode| mode.function == function)]
    }

    /// The values of an execution mode, of which there are as many as it needs.
    pub(crate) fn mode(&self, function: Id, kind: ExecutionMode) -> Option<&[u32]> {
        self.declared_mode(function, kind).map(|mode| &mode.values[..])
    }

    pub(crate) fn declared_mode(&self, function: Id, kind: ExecutionMode) -> Option<&DeclaredMode> {
        let modes = self.modes_of(function);
        let mode = modes.get(modes.partition_point(|mode| (mode.kind as u32) < kind as u32))?;
        (mode.kind == kind).then_some(mode)
    }

    /// The work-group size that an entry point requires. A `WorkgroupSize` constant overrides its mode.
    pub(crate) fn group_size(&self, entry: &EntryPoint) -> Option<[u32; 3]> {
        use ExecutionModel::{GLCompute, Kernel, MeshEXT, MeshNV, TaskEXT, TaskNV};
        if !matches!(entry.model, Kernel | GLCompute | MeshEXT | MeshNV | TaskEXT | TaskNV) {
            return None;
        }
        self.group_size_constant
            .or_else(|| self.mode(entry.function, ExecutionMode::LocalSize)?.first_chunk().copied())
    }

    /// The value of the constant that is decorated as the built-in `WorkgroupSize`.
    pub(crate) fn find_group_size_constant(&self) -> Option<[u32; 3]> {
        let constant = self
            .annotations
            .iter()
            .filter(|annotation| annotation.kind == Decoration::BuiltIn)
            .filter(|annotation| {
                self.annotation_operands(annotation) == [BuiltIn::WorkgroupSize as u32]
            })
            .find_map(|annotation| self.constant(annotation.target))?;
        match constant.value {
            ConstantValue::Composite(ref parts) => {
                let [x, y, z] = parts.first_chunk()?.map(|part| self.constant_u32(part));
                Some([x?, y?, z?])
            }
            ConstantValue::Replicated(part) => Some([self.constant_u32(part)?; 3]),
            _ => None,
        }
    }
}
