//! A stage's variables, taken apart into runs of numbers of one type.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::Target;
use crate::abi::signature::{common_scalar, describe};
use crate::abi::{Parameter, ParameterKind, Port, Scalar};
use crate::model::{EntryPoint, Id, Module, Operand, Type, TypeId, Variable};
use crate::{Error, Limits, Result};

const MOST_PARTS: u64 = 4096;
const MOST_NUMBERS: u64 = 1 << 20;

/// A variable that a stage shares with the pipeline, or one member of it that is no struct. In an array of
/// structs, a part is that member of every element.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub variable: Id,
    pub storage: StorageClass,
    /// Each struct on the way to it, with the member that leads on.
    pub path: Vec<(TypeId, u32)>,
    pub ty: TypeId,
    /// How many numbers it has, in all the elements around it.
    pub numbers: u64,
    /// Its own, or the one that follows from the members before it.
    pub location: Option<u32>,
}

impl Part {
    pub fn decoration(&self, module: &Module, kind: Decoration) -> Option<u32> {
        let mut own = self.path.iter().rev();
        own.find_map(|&(whole, member)| module.member_decoration_value(whole, member, kind))
            .or_else(|| module.decoration_value(self.variable, kind))
    }

    pub fn has_decoration(&self, module: &Module, kind: Decoration) -> bool {
        module.has_decoration(self.variable, kind)
            || self.path.iter().any(|&(ty, at)| module.member_decoration(ty, at, kind).is_some())
    }

    /// Whether it belongs to a caller's payload, which the shader changes in place.
    pub fn is_incoming(&self) -> bool {
        matches!(
            self.storage,
            StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR
        )
    }

    pub fn built_in(&self, module: &Module) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(module, Decoration::BuiltIn)?)
    }

    /// Which of its numbers go to a target, if any do. Each element of an array has a location of its own.
    pub fn numbers_for(&self, module: &Module, target: Target) -> Option<Range<usize>> {
        let number = |kind| self.decoration(module, kind);
        let Target::Colour(location) = target else {
            return (self.built_in(module) == Some(BuiltIn::FragDepth)).then_some(0..1);
        };
        let (element, count) = match *module.ty(self.ty) {
            Type::Array { element, length, .. } => (element, length),
            _ => (self.ty, 1),
        };
        let index = location.checked_sub(self.location?)? as usize;
        let length = module.components(element).1 as usize;
        let is_colour =
            self.storage == StorageClass::Output && number(Decoration::Index).unwrap_or(0) == 0;
        (is_colour && (index as u64) < count).then(|| index * length..(index + 1) * length)
    }

    /// A member of an input or an output goes by its own name, as in GLSL's blocks.
    pub fn name(&self, module: &Module) -> String {
        let members = self.path.iter().map(|&(ty, at)| module.member_name(ty, at));
        let members: Option<Vec<_>> = members.collect();
        let variable = module.label(self.variable);
        match (members, self.built_in(module)) {
            (Some(members), _) if self.is_varying() && !members.is_empty() => members.join("."),
            (_, Some(builtin)) if module.name(self.variable).is_none() => format!("{builtin:?}"),
            (Some(members), _) => [&[variable.as_str()], &members[..]].concat().join("."),
            (None, _) => self.path.iter().fold(variable, |name, (_, at)| format!("{name}.{at}")),
        }
    }

    /// Whether it passes between the stages of a graphics pipeline.
    pub fn is_varying(&self) -> bool {
        matches!(self.storage, StorageClass::Input | StorageClass::Output)
    }

    /// The type of its numbers, if a port can hold them.
    pub fn scalar(&self, module: &Module) -> Option<Scalar> {
        let is_address = module.storage(self.ty) == Some(StorageClass::PhysicalStorageBuffer);
        let scalar =
            common_scalar(module, self.ty).filter(|it| matches!(it.bits(), 8 | 16 | 32 | 64));
        scalar.or(is_address.then_some(Scalar::Unsigned(64)))
    }

    /// The numbers that a pipeline has for it. An input's location has four, and a patch has up to 32 vertices.
    pub fn room(&self, module: &Module, model: ExecutionModel) -> u64 {
        let whole =
            module.variable(self.variable).and_then(|it| it.contents).map(|ty| module.ty(ty));
        let has_patch = matches!(
            model,
            ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation
        );
        match whole {
            _ if self.storage != StorageClass::Input => self.numbers,
            Some(&Type::Array { length: length @ 1.., .. })
                if has_patch && !self.has_decoration(module, Decoration::Patch) =>
            {
                self.numbers / length * length.max(32)
            }
            _ if self.location.is_some() => self.numbers.max(4),
            _ => self.numbers,
        }
    }

    /// The size of its numbers, with no gaps.
    pub fn bytes(&self, module: &Module) -> u64 {
        self.numbers * self.scalar(module).map_or(0, Scalar::bytes)
    }

    /// A buffer that has so many `copies` of its numbers for each record.
    pub(super) fn port(&self, module: &Module, port: Port, copies: u32) -> Result<Parameter> {
        let blame = |error| module.blame_id(self.variable, error);
        let scalar = self.scalar(module).ok_or_else(|| {
            let ty = module.describe(self.ty);
            blame(Error::unsupported(format_args!("running with an input or output of type {ty}")))
        })?;
        let count = self.numbers.saturating_mul(copies.into());
        Limits::check("the numbers in an input or output", count, MOST_NUMBERS).map_err(blame)?;
        Ok(Parameter {
            name: self.name(module),
            bytes: count * scalar.bytes(),
            element: Some(scalar),
            components: Some(count as u32),
            port: Some(port),
            ..describe(module, self.variable, ParameterKind::Buffer, None)
        })
    }

    /// The parts of a variable, in order.
    pub fn all_of(module: &Module, variable: &Variable) -> Result<Vec<Self>> {
        let Some(ty) = variable.contents else { return Ok(Vec::new()) };
        let location = module.decoration_value(variable.id, Decoration::Location);
        let (variable, storage) = (variable.id, variable.storage);
        let whole = Self { variable, storage, path: Vec::new(), ty, numbers: 1, location };
        let (mut parts, mut pending, mut next_location) = (Vec::new(), vec![whole], location);
        while let Some(mut part) = pending.pop() {
            let count = (parts.len() + pending.len() + part.path.len()) as u64;
            Limits::check("the number of parts in an input or output", count, MOST_PARTS)
                .map_err(|error| module.blame_id(variable, error))?;
            let own = part.path.last().and_then(|&(whole, member)| {
                module.member_decoration_value(whole, member, Decoration::Location)
            });
            next_location = own.or(next_location);
            let inner = module.innermost(part.ty);
            part.numbers = part.numbers.saturating_mul(repetitions(module, part.ty));
            if let Type::Struct { members } = module.ty(inner) {
                pending.extend(members.iter().enumerate().rev().map(|(at, &ty)| {
                    let path = [&part.path[..], &[(inner, at as u32)]].concat();
                    Self { path, ty, ..part }
                }));
                continue;
            }
            part.location = next_location;
            let taken = locations(module, part.ty);
            next_location = next_location.map(|it| it.saturating_add(taken));
            parts.push(part);
        }
        Ok(parts)
    }
}

/// How many numbers or structs a type's arrays, matrices and vectors hold in all.
fn repetitions(module: &Module, mut ty: TypeId) -> u64 {
    let mut count = 1u64;
    while let (&[], Some(length), Some(element)) =
        (module.members(ty), module.ty(ty).part_count(), module.ty(ty).part(0))
    {
        (count, ty) = (count.saturating_mul(length), element);
    }
    count
}

/// The locations that a type without structs takes. Each holds one vector of up to 16 bytes.
fn locations(module: &Module, ty: TypeId) -> u32 {
    let inner = module.innermost(ty);
    let vector = if let Type::Matrix { column, .. } = *module.ty(inner) { column } else { inner };
    let vectors = repetitions(module, ty) / u64::from(module.components(vector).1);
    vectors.saturating_mul(module.size_of(vector).div_ceil(16)).try_into().unwrap_or(u32::MAX)
}

/// The parts that an entry point uses of the variables that `is_shared` accepts: inputs and then outputs, in
/// each the built-ins and then the rest by location, and last what is neither.
pub(crate) fn used_parts(
    module: &Module,
    entry: &EntryPoint,
    is_shared: impl Fn(&Variable) -> bool,
) -> Result<Vec<Part>> {
    let (accessed, mut parts) = (accessed_members(module), Vec::new());
    for variable in module.used_variables(entry).into_iter().filter(|it| is_shared(it)) {
        // A block of built-ins lists all that there are.
        let is_used = |part: &Part| match (accessed.get(&variable.id), part.path.first()) {
            (Some(used), Some((_, member))) if part.is_varying() => used.contains(member),
            _ => true,
        };
        parts.extend(Part::all_of(module, variable)?.into_iter().filter(is_used));
    }
    parts.sort_by_cached_key(|part| {
        let finer = [Decoration::Component, Decoration::Index, Decoration::BuiltIn];
        let place = (part.location, finer.map(|kind| part.decoration(module, kind)));
        (
            !part.is_varying(),
            part.storage == StorageClass::Output,
            part.is_varying().then_some(place),
        )
    });
    Ok(parts)
}

/// For each variable that is only ever accessed by a constant member, the members that are accessed.
fn accessed_members(module: &Module) -> FxHashMap<Id, FxHashSet<u32>> {
    let (mut members, mut whole) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashSet::default());
    let blocks = module.functions.iter().flat_map(|function| function.reachable_blocks());
    let instructions = blocks.flat_map(|block| module.instructions(block));
    for instruction in instructions.filter(|&one| !module.is_non_semantic(one)) {
        let is_chain = matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain);
        let ids = module.operands(instruction).filter_map(Operand::id);
        for variable in ids.filter(|&id| module.variable(id).is_some()) {
            let contents = module.variable(variable).and_then(|it| it.contents);
            let is_arrayed = contents.is_some_and(|ty| module.innermost(ty) != ty);
            let is_flat = contents
                .and_then(|ty| module.ty(ty).part(0))
                .is_some_and(|ty| module.innermost(ty) == ty);
            let member = instruction.optional(1 + usize::from(is_arrayed));
            match member
                .filter(|_| is_chain && (is_flat || !is_arrayed))
                .and_then(|index| module.constant_u32(Id(index)))
            {
                Some(member) => _ = members.entry(variable).or_default().insert(member),
                None => _ = whole.insert(variable),
            }
        }
    }
    members.retain(|variable, _| !whole.contains(variable));
    members
}
