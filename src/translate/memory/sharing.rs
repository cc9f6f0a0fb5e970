//! Which memory is `Coherent` or `Volatile`, so that others may change it between two accesses.
//!
//! Along access chains that is known exactly. A pointer that comes from `OpSelect`, `OpPhi`, a call or
//! memory may point at anything of its type, so it counts as shared if any such thing is.

use rustc_hash::FxHashSet;
use spirv::{Decoration, StorageClass};

use crate::model::{Id, Module, Quirk, Type, TypeId};

#[derive(Default)]
pub struct Sharing {
    /// The types of the decorated variables, parameters and members, and of all their parts.
    types: FxHashSet<TypeId>,
    /// The types that have a decorated member, at any depth.
    containers: FxHashSet<TypeId>,
    /// Some decorated memory can be seen as any type: it is a kernel's, or has no type.
    has_any_type: bool,
}

/// Whether any of these decorations makes memory shared.
pub fn is_shared<'w>(mut all: impl Iterator<Item = (Decoration, &'w [u32])>) -> bool {
    all.any(|(kind, _)| makes_shared(kind))
}

/// Whether a function's parameter or variable is decorated as shared.
pub fn is_declared_shared(source: &Module, pointer: Id) -> bool {
    is_shared(source.decorations(pointer))
        && !(source.is_kernel() && source.allows(Quirk::VolatileAsQualifier))
}

/// Whether no other invocation can see what a pointer points at.
fn is_private(source: &Module, pointer: TypeId) -> bool {
    matches!(source.storage(pointer), Some(StorageClass::Function | StorageClass::Private))
}

fn makes_shared(decoration: Decoration) -> bool {
    matches!(decoration, Decoration::Volatile | Decoration::Coherent)
}

impl Sharing {
    pub fn new(source: &Module) -> Self {
        let (mut this, mut pending) = (Self::default(), Vec::new());
        if !source.annotations.iter().any(|it| makes_shared(it.kind)) {
            return this;
        }
        for variable in &source.variables {
            if is_shared(source.decorations(variable.id)) && source.built_in(variable.id).is_none()
            {
                this.has_any_type |= source.is_kernel() || variable.contents.is_none();
                pending.extend(variable.contents);
            }
        }
        for &parameter in source.functions.iter().flat_map(|function| &function.parameters) {
            let ty = source.type_of(parameter);
            let is_visible = source.storage(ty).is_some() && !is_private(source, ty);
            if is_visible && is_declared_shared(source, parameter) {
                this.has_any_type |= source.is_kernel() || source.pointee(ty).is_none();
                pending.extend(source.pointee(ty));
            }
        }
        for annotation in source.annotations.iter().filter(|it| makes_shared(it.kind)) {
            if let Some((ty, member)) = source.as_type(annotation.target).zip(annotation.member) {
                this.has_any_type |= source.is_kernel();
                pending.extend(source.ty(ty).part(member.into()));
                this.containers.insert(ty);
            }
        }
        if !this.containers.is_empty() {
            this.add_outer_containers(source);
        }
        while let Some(ty) = pending.pop() {
            if !this.types.insert(ty) {
                continue;
            }
            match source.ty(ty) {
                Type::Struct { members } => pending.extend(members),
                whole => pending.extend(whole.part(0)),
            }
        }
        this
    }

    /// One pass finds them all, since a type is declared after its parts.
    fn add_outer_containers(&mut self, source: &Module) {
        for record in &source.types {
            let is_container = |ty: &TypeId| self.containers.contains(ty);
            let holds_one = match &record.ty {
                Type::Struct { members } => members.iter().any(is_container),
                whole => whole.part(0).is_some_and(|part| is_container(&part)),
            };
            if holds_one {
                self.containers.insert(record.id);
            }
        }
    }

    /// Whether some member of what a pointer points at is decorated.
    pub fn points_at_shared_member(&self, source: &Module, pointer: TypeId) -> bool {
        !is_private(source, pointer)
            && source.pointee(pointer).is_some_and(|ty| self.containers.contains(&ty))
    }

    /// Whether a pointer of unknown origin may point at shared memory.
    pub fn may_reach(&self, source: &Module, pointer: TypeId) -> bool {
        if is_private(source, pointer) {
            return false;
        }
        match source.pointee(pointer) {
            Some(pointee) => self.may_hold(pointee),
            None => self.has_any_type || !self.types.is_empty(),
        }
    }

    /// Whether something of this type, such as an image, may be shared.
    pub fn may_hold(&self, ty: TypeId) -> bool {
        self.has_any_type || self.types.contains(&ty)
    }
}
