//! Ids, and the dense table that says what each one is.

use std::fmt;
use std::ops::Range;

use super::{Instruction, InstructionSet, Module};

/// A result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub u32);

/// The id of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeId(pub u32);

impl Id {
    /// Its position in a table of [`Module::id_count`] entries.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl TypeId {
    /// Its position in a table of [`Module::id_count`] entries.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<TypeId> for Id {
    fn from(ty: TypeId) -> Self {
        Self(ty.0)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Display for TypeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// What an id is. A number is its index in the module's table of that kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Definition {
    #[default]
    Undefined,
    Type(u32),
    /// `OpUndef` outside a function is a constant too.
    Constant(u32),
    /// A variable outside any function.
    Variable(u32),
    Function(u32),
    /// A label, with its index in its function's blocks.
    Block(u32),
    Parameter,
    /// The result of an instruction, with the index of the block that holds it.
    Local(u32),
    InstructionSet(InstructionSet),
    String,
    /// Anything else outside a function: a decoration group, debug information, an alias scope, assembly.
    Other,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct IdRecord {
    pub definition: Definition,
    /// Where the defining instruction starts, or 0.
    pub offset: u32,
    /// The id of the result type, or 0.
    pub ty: u32,
    /// Its `OpName`, or the contents of an `OpString`, in [`Module::text`].
    pub text: Range<u32>,
    /// One more than the index of its first annotation, or 0.
    pub annotations: u32,
}

impl Module {
    /// One more than the largest id. Folding adds ids, so this is not the header's bound.
    pub(crate) fn id_count(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn definition(&self, id: Id) -> Definition {
        self.ids.get(id.index()).map_or(Definition::Undefined, |record| record.definition)
    }

    /// The instruction that defines `id`.
    pub(crate) fn defining(&self, id: Id) -> Option<Instruction<'_>> {
        let offset = self.ids.get(id.index())?.offset;
        (offset != 0).then(|| self.instruction_at(offset))
    }

    /// The type of the value `id`.
    pub(crate) fn type_of(&self, id: Id) -> TypeId {
        TypeId(self.ids[id.index()].ty)
    }

    /// `id` as a type, if it is one.
    pub(crate) fn as_type(&self, id: Id) -> Option<TypeId> {
        matches!(self.definition(id), Definition::Type(_)).then_some(TypeId(id.0))
    }

    /// The `OpName` of `id`, unless that is missing or empty.
    pub(crate) fn name(&self, id: impl Into<Id>) -> Option<&str> {
        self.text_at(&self.ids.get(id.into().index())?.text)
    }

    pub(crate) fn member_name(&self, ty: TypeId, member: u32) -> Option<&str> {
        self.text_at(self.member_names.get(&(ty, member))?)
    }

    /// The contents of `id`, if it is an `OpString`.
    pub(crate) fn string(&self, id: Id) -> Option<&str> {
        (self.definition(id) == Definition::String).then(|| self.name(id).unwrap_or_default())
    }

    fn text_at(&self, range: &Range<u32>) -> Option<&str> {
        (!range.is_empty()).then(|| &self.text[range.start as usize..range.end as usize])
    }
}
