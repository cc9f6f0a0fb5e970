//! The parameters that stand for the rest of the pipeline when a vertex or fragment shader runs alone.

use std::fmt;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::signature::{common_scalar, describe};
use super::{ImageAxes, Parameter, ParameterKind, Port, Scalar};
use crate::model::{EntryPoint, Id, Module, Operand, Type, TypeId, Variable};
use crate::{Error, Limits, Result};

/// A fragment shader's group, whose sub-groups are whole quads.
pub(super) const FRAGMENT_GROUP: [u32; 3] = [64, 1, 1];
const MAX_PORT_PARTS: u64 = 4096;

/// How a vertex or fragment shader gets its inputs and leaves its outputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ports {
    /// A buffer for each input and each output, with an element for each invocation.
    Buffers,
    Picture(Picture),
}

/// Images that a fragment shader covers, and then a buffer for each input that is named here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Picture {
    /// At least one.
    pub targets: Vec<Target>,
    /// The inputs that have one record for all pixels, and those that have one for each.
    pub constants: Vec<String>,
    pub per_pixel: Vec<String>,
}

/// An output of a fragment shader that covers an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The colour at this location.
    Colour(u32),
    /// What it writes to `FragDepth`.
    Depth,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colour(location) => write!(f, "colour at location {location}"),
            Self::Depth => f.write_str("depth"),
        }
    }
}

/// What the first parameters of a vertex or fragment shader stand for. Its resources follow them.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub picture: Option<Picture>,
    /// What each input and output parameter stands for.
    pub parts: Vec<Part>,
}

/// An input or output variable, or one member of a block of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub variable: Id,
    pub storage: StorageClass,
    pub member: Option<u32>,
    pub ty: TypeId,
}

impl Part {
    pub fn decoration(self, module: &Module, kind: Decoration) -> Option<u32> {
        let block = module.variable(self.variable).and_then(|variable| variable.contents);
        let own = block.zip(self.member);
        own.and_then(|(block, member)| module.member_decoration_value(block, member, kind))
            .or_else(|| module.decoration_value(self.variable, kind))
    }

    pub fn built_in(self, module: &Module) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(module, Decoration::BuiltIn)?)
    }

    /// Which of its numbers go to a target, if any do. Each element of an array has a location of its own.
    pub fn numbers_for(self, module: &Module, target: Target) -> Option<Range<usize>> {
        let number = |kind| self.decoration(module, kind);
        let Target::Colour(location) = target else {
            return (self.built_in(module) == Some(BuiltIn::FragDepth)).then_some(0..1);
        };
        let (element, count) = match *module.ty(self.ty) {
            Type::Array { element, length, .. } => (element, length),
            _ => (self.ty, 1),
        };
        let index = location.checked_sub(number(Decoration::Location)?)? as usize;
        let length = module.components(element).1 as usize;
        let is_colour =
            self.storage == StorageClass::Output && number(Decoration::Index).unwrap_or(0) == 0;
        (is_colour && (index as u64) < count).then(|| index * length..(index + 1) * length)
    }

    pub fn name(self, module: &Module) -> String {
        let block = module.variable(self.variable).and_then(|variable| variable.contents);
        let member = block.zip(self.member).and_then(|(ty, member)| module.member_name(ty, member));
        match (member.or(module.name(self.variable)), self.built_in(module)) {
            (Some(name), _) => name.into(),
            (None, Some(builtin)) => format!("{builtin:?}"),
            (None, None) => self.variable.to_string(),
        }
    }
}

impl Stage {
    /// The stage, and its parameters.
    pub(super) fn new(
        module: &Module,
        entry: &EntryPoint,
        ports: &Ports,
    ) -> Result<(Self, Vec<Parameter>)> {
        let parts = parts(module, entry);
        let mut total = 0u64;
        for part in &parts {
            total = total.saturating_add(module.type_record(part.ty).parts);
            Limits::check("the number of parts in the inputs and outputs", total, MAX_PORT_PARTS)
                .map_err(|error| module.blame_id(part.variable, error))?;
        }
        let (picture, mut parameters) = match ports {
            Ports::Picture(picture) => (Some(picture.clone()), picture.parameters(module, &parts)?),
            Ports::Buffers => {
                (None, parts.iter().map(|&part| port(module, part)).collect::<Result<_>>()?)
            }
        };
        if picture.is_none() && entry.model == ExecutionModel::Fragment {
            parameters.push(Parameter {
                name: "discarded".into(),
                bytes: 1,
                element: Some(Scalar::Unsigned(8)),
                components: Some(1),
                port: Some(Port::Discarded),
                ..describe(module, entry.function, ParameterKind::Buffer, None)
            });
        }
        // They are no variables of the module, so their ids come after all of its own.
        for (parameter, id) in parameters.iter_mut().zip(module.id_count() as u32..) {
            parameter.id = Id(id);
        }
        Ok((Self { picture, parts }, parameters))
    }
}

/// Inputs and then outputs; in each, built-ins and then the rest by location.
fn parts(module: &Module, entry: &EntryPoint) -> Vec<Part> {
    let (accessed, mut parts) = (accessed_members(module), Vec::new());
    for &Variable { id, storage, contents, .. } in module.used_variables(entry) {
        let Some(ty) = contents else { continue };
        if !matches!(storage, StorageClass::Input | StorageClass::Output)
            || module.built_in(id).is_some_and(is_computed)
        {
            continue;
        }
        let whole = Part { variable: id, storage, member: None, ty };
        let Type::Struct { members } = module.ty(ty) else {
            parts.push(whole);
            continue;
        };
        for (member, &ty) in (0..).zip(members) {
            if accessed.get(&id).is_none_or(|used| used.contains(&member)) {
                parts.push(Part { member: Some(member), ty, ..whole });
            }
        }
    }
    let order =
        [Decoration::Location, Decoration::Component, Decoration::Index, Decoration::BuiltIn];
    parts.sort_by_cached_key(|part| {
        (part.storage == StorageClass::Output, order.map(|kind| part.decoration(module, kind)))
    });
    parts
}

/// Whether a built-in variable follows from how invocations run, so that no one can give it.
pub(crate) fn is_computed(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(builtin, HelperInvocation | DeviceIndex | SubgroupSize | SubgroupLocalInvocationId)
        || matches!(builtin, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask)
        || matches!(builtin, SubgroupLeMask | SubgroupLtMask)
}

/// For each variable that is only ever accessed by a constant member, the members that are accessed.
fn accessed_members(module: &Module) -> FxHashMap<Id, FxHashSet<u32>> {
    let (mut members, mut whole) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashSet::default());
    let blocks = module.functions.iter().flat_map(|function| function.reachable_blocks());
    let instructions = blocks.flat_map(|block| module.instructions(block));
    for instruction in instructions.filter(|&one| !module.is_non_semantic(one)) {
        let is_chain = matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain);
        let first = instruction.optional(1).filter(|_| is_chain);
        let ids = module.operands(instruction).filter_map(Operand::id);
        for variable in ids.filter(|&id| module.variable(id).is_some()) {
            match first.and_then(|index| module.constant_u32(Id(index))) {
                Some(member) => _ = members.entry(variable).or_default().insert(member),
                None => _ = whole.insert(variable),
            }
        }
    }
    members.retain(|variable, _| !whole.contains(variable));
    members
}

/// A buffer with the numbers of `part` for each invocation.
fn port(module: &Module, part: Part) -> Result<Parameter> {
    let scalar =
        common_scalar(module, part.ty).filter(|one| matches!(one.bits(), 8 | 16 | 32 | 64));
    let scalar = scalar.ok_or_else(|| {
        let what = format!("running with an input or output of type {}", module.describe(part.ty));
        module.blame_id(part.variable, Error::unsupported(what))
    })?;
    let count = scalar_count(module, part.ty);
    Ok(Parameter {
        name: part.name(module),
        bytes: u64::from(count * scalar.bits() / 8),
        components: Some(count),
        port: Some(if part.storage == StorageClass::Input { Port::Input } else { Port::Output }),
        ..describe(module, part.variable, ParameterKind::Buffer, Some(part.ty))
    })
}

fn scalar_count(module: &Module, ty: TypeId) -> u32 {
    let whole = module.ty(ty);
    let parts = |count| (0..count).filter_map(|index| whole.part(index));
    whole.part_count().map_or(1, |count| parts(count).map(|ty| scalar_count(module, ty)).sum())
}

impl Picture {
    fn parameters(&self, module: &Module, parts: &[Part]) -> Result<Vec<Parameter>> {
        let image = |&target: &Target| {
            let part = parts.iter().find(|part| part.numbers_for(module, target).is_some());
            let part =
                part.ok_or_else(|| Error::usage(format_args!("the shader writes no {target}")))?;
            let kind = ParameterKind::Image(ImageAxes {
                dimensions: 2,
                layered: false,
                multisampled: false,
            });
            Ok(Parameter {
                name: part.name(module),
                components: None,
                port: Some(Port::Output),
                ..describe(module, part.variable, kind, Some(part.ty))
            })
        };
        let input = |name: &String| {
            let is_named =
                |part: &&Part| part.storage == StorageClass::Input && part.name(module) == *name;
            match parts.iter().filter(is_named).collect::<Vec<_>>()[..] {
                [&part] => port(module, part),
                [] => Err(Error::usage(format_args!("the shader reads no input {name:?}"))),
                _ => Err(Error::usage(format_args!("several inputs are called {name:?}"))),
            }
        };
        if self.targets.is_empty() {
            return Err(Error::usage("a picture needs a target"));
        }
        self.targets
            .iter()
            .map(image)
            .chain(self.constants.iter().chain(&self.per_pixel).map(input))
            .collect()
    }
}
