//! The parameters that stand for the rest of the pipeline when a vertex or fragment shader runs alone.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ports {
    /// A buffer for each input and each output, with an element for each invocation.
    Buffers,
    /// One image, which a fragment shader covers with its colour.
    Picture,
}

/// What the first parameters of a vertex or fragment shader stand for. Its resources follow them.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    /// Whether it covers a picture, which is the first parameter, and has no other ports.
    pub is_picture: bool,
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

    /// Whether it is the output that a picture shows.
    pub fn is_colour(self, module: &Module) -> bool {
        let number = |kind| self.decoration(module, kind);
        self.storage == StorageClass::Output
            && number(Decoration::Location) == Some(0)
            && number(Decoration::Index).unwrap_or(0) == 0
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
        ports: Ports,
    ) -> Result<(Self, Vec<Parameter>)> {
        let parts = parts(module, entry);
        let mut total = 0u64;
        for part in &parts {
            total = total.saturating_add(module.type_record(part.ty).parts);
            Limits::check("the number of parts in the inputs and outputs", total, MAX_PORT_PARTS)
                .map_err(|error| module.blame_id(part.variable, error))?;
        }
        let mut parameters = match ports {
            Ports::Picture => vec![picture(module, &parts)?],
            Ports::Buffers => {
                parts.iter().map(|&part| port(module, part)).collect::<Result<_>>()?
            }
        };
        if ports == Ports::Buffers && entry.model == ExecutionModel::Fragment {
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
        Ok((Self { is_picture: ports == Ports::Picture, parts }, parameters))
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

fn picture(module: &Module, parts: &[Part]) -> Result<Parameter> {
    let colour = parts.iter().find(|part| part.is_colour(module));
    let colour = colour.ok_or_else(|| Error::usage("the shader writes no colour at location 0"))?;
    let kind = ParameterKind::Image(ImageAxes { dimensions: 2, layered: false });
    Ok(Parameter {
        name: colour.name(module),
        components: None,
        port: Some(Port::Output),
        ..describe(module, colour.variable, kind, Some(colour.ty))
    })
}
