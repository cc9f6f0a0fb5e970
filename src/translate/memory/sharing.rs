//! Which memory is `Coherent` or `Volatile`, so that others may change it between two accesses.
//!
//! Along access chains that is known exactly. A pointer that comes from `OpSelect`, `OpPhi`, a call or
//! memory may point at anything of its type, so it counts as shared if any such thing is.

use rustc_hash::FxHashSet;
use spirv::{Decoration, StorageClass};

use crate::model::{Module, Type, TypeId};

#[derive(Default)]
pub struct Sharing {
    /// The types of the decorated variables and members, and of all their parts.
    types: FxHashSet<TypeId>,
    /// Some decorated memory can be seen as any type: it is a kernel's, or has no type.
    has_any_type: bool,
}

/// Whether any of these decorations makes memory shared.
pub fn is_shared<'w>(mut all: impl Iterator<Item = (Decoration, &'w [u32])>) -> bool {
    all.any(|(kind, _)| makes_shared(kind))
}

fn makes_shared(decoration: Decoration) -> bool {
    matches!(decoration, Decoration::Volatile | Decoration::Coherent)
}

impl Sharing {
    pub fn new(source: &Module) -> Self {
        let (mut this, mut pending) = (Self::default(), Vec::new());
        for variable in &source.variables {
            if is_shared(source.decorations(variable.id)) && source.built_in(variable.id).is_none()
            {
                this.has_any_type |= source.is_kernel() || variable.contents.is_none();
                pending.extend(variable.contents);
            }
        }
        for annotation in source.annotations.iter().filter(|it| makes_shared(it.kind)) {
            if let Some((ty, member)) = source.as_type(annotation.target).zip(annotation.member) {
                this.has_any_type |= source.is_kernel();
                pending.extend(source.ty(ty).part(member.into()));
            }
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

    /// Whether a pointer of unknown origin may point at shared memory.
    pub fn may_reach(&self, source: &Module, pointer: TypeId) -> bool {
        if matches!(source.storage(pointer), Some(StorageClass::Function | StorageClass::Private)) {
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
