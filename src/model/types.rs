//! Types, and their size and alignment in OpenCL's natural layout.

use std::slice;

use rustc_hash::FxHashMap;
use spirv::{AccessQualifier, Decoration, Dim, FPEncoding, ImageFormat, Op, StorageClass};

use super::{Definition, Id, Module, TypeId};

/// A type. Every cycle of types passes through a pointer and a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// IEEE 754, of 16, 32 or 64 bits, unless an encoding is given.
    Float {
        width: u32,
        encoding: Option<FPEncoding>,
    },
    Vector {
        element: TypeId,
        count: u32,
    },
    Matrix {
        column: TypeId,
        count: u32,
    },
    /// `length` is the value of the constant `length_id`.
    Array {
        element: TypeId,
        length: u64,
        length_id: Id,
    },
    RuntimeArray {
        element: TypeId,
    },
    Struct {
        members: Box<[TypeId]>,
    },
    /// A struct whose body is not given.
    Opaque {
        name: Box<str>,
    },
    /// An untyped pointer has no pointee.
    Pointer {
        storage: StorageClass,
        pointee: Option<TypeId>,
    },
    Function {
        result: TypeId,
        parameters: Box<[TypeId]>,
    },
    Image(Image),
    Sampler,
    SampledImage {
        image: TypeId,
    },
    /// An image with a sampler for Intel's motion estimation.
    VmeImage {
        image: TypeId,
    },
    Pipe {
        access: AccessQualifier,
    },
    CooperativeMatrix {
        element: TypeId,
        scope: u32,
        rows: u32,
        columns: u32,
        usage: u32,
    },
    /// Any other opaque type, by its opcode: an event, a queue, a ray query and their like.
    Handle(Op),
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Image {
    pub sampled_type: TypeId,
    pub dim: Dim,
    /// 0 for no, 1 for yes, 2 for unknown.
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 for use with a sampler, 2 for storage, 0 for unknown.
    pub sampled: u32,
    pub format: ImageFormat,
    pub access: Option<AccessQualifier>,
}

/// A size and an alignment in bytes, as OpenCL C lays a type out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct TypeRecord {
    pub id: TypeId,
    pub ty: Type,
    /// The first type whose values are interchangeable with this one's.
    pub class: TypeId,
    pub layout: Option<Layout>,
    /// The number of scalars and composites in a value, itself included.
    pub parts: u64,
    /// Whether all members of a struct have the same type. It saves a scan at each replicated composite.
    pub has_like_members: bool,
}

impl Type {
    /// The number of direct parts of a composite of fixed size.
    pub fn part_count(&self) -> Option<u64> {
        match *self {
            Self::Vector { count, .. } | Self::Matrix { count, .. } => Some(count.into()),
            Self::Array { length, .. } => Some(length),
            Self::Struct { ref members } => Some(members.len() as u64),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct looks at `index`.
    pub fn part(&self, index: u64) -> Option<TypeId> {
        match *self {
            Self::Vector { element, .. }
            | Self::Matrix { column: element, .. }
            | Self::Array { element, .. }
            | Self::RuntimeArray { element }
            | Self::CooperativeMatrix { element, .. } => Some(element),
            Self::Struct { ref members } => members.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }
}

impl Module {
    #[inline]
    pub(crate) fn type_record(&self, ty: TypeId) -> &TypeRecord {
        match self.ids[ty.index()].definition {
            Definition::Type(index) => &self.types[index as usize],
            _ => unreachable!("validation found a type here"),
        }
    }

    pub(crate) fn ty(&self, ty: TypeId) -> &Type {
        &self.type_record(ty).ty
    }

    /// The type of the value `id`, looked up.
    pub(crate) fn value_type(&self, id: Id) -> &Type {
        self.ty(self.type_of(id))
    }

    /// Whether a value of one type can stand for a value of the other.
    ///
    /// This ignores signedness, the pointee of a pointer and the stride of an array. A struct is the
    /// same only as itself.
    #[inline]
    pub(crate) fn same_type(&self, a: TypeId, b: TypeId) -> bool {
        a == b || self.type_record(a).class == self.type_record(b).class
    }

    /// Whether two types are the same but for the ids and decorations of their arrays and structs.
    pub(crate) fn match_logically(&self, a: TypeId, b: TypeId) -> bool {
        let classes = self.logical_classes.get_or_init(|| {
            let (mut classes, mut firsts) = (FxHashMap::default(), FxHashMap::default());
            for &TypeRecord { id, ref ty, class, .. } in &self.types {
                let (length, parts) = match ty {
                    Type::Array { element, length, .. } => {
                        (Some(*length), slice::from_ref(element))
                    }
                    Type::Struct { members } => (None, &members[..]),
                    _ => {
                        classes.insert(id, class);
                        continue;
                    }
                };
                let parts: Vec<TypeId> = parts.iter().map(|part| classes[part]).collect();
                classes.insert(id, *firsts.entry((length, parts)).or_insert(id));
            }
            classes
        });
        classes[&a] == classes[&b]
    }

    /// The component type and count of a vector, or any other type and 1.
    #[inline]
    pub(crate) fn components(&self, ty: TypeId) -> (TypeId, u32) {
        match *self.ty(ty) {
            Type::Vector { element, count } => (element, count),
            _ => (ty, 1),
        }
    }

    /// The component type of a vector, or any other type, looked up.
    pub(crate) fn scalar(&self, ty: TypeId) -> &Type {
        self.ty(self.components(ty).0)
    }

    /// What an array holds, through any number of dimensions. Any other type is its own.
    pub(crate) fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array { element, .. } | Type::RuntimeArray { element } = *self.ty(ty) {
            ty = element;
        }
        ty
    }

    /// The members of a struct. Any other type has none.
    pub(crate) fn members(&self, ty: TypeId) -> &[TypeId] {
        match self.ty(ty) {
            Type::Struct { members } => members,
            _ => &[],
        }
    }

    /// What a typed pointer points at.
    #[inline]
    pub(crate) fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match *self.ty(ty) {
            Type::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }

    /// The storage class of a pointer.
    #[inline]
    pub(crate) fn storage(&self, ty: TypeId) -> Option<StorageClass> {
        match *self.ty(ty) {
            Type::Pointer { storage, .. } => Some(storage),
            _ => None,
        }
    }

    /// The natural layout of a type that has a size. It ignores a shader's offsets and strides.
    pub(crate) fn layout(&self, ty: TypeId) -> Option<Layout> {
        self.type_record(ty).layout
    }

    /// The natural size of a type in bytes, or 0 if it has none.
    pub(crate) fn size_of(&self, ty: TypeId) -> u64 {
        self.layout(ty).map_or(0, |layout| layout.size)
    }

    /// Works out the natural layout of a type whose parts have theirs. Sizes saturate.
    pub(crate) fn compute_layout(&self, id: TypeId, ty: &Type) -> Option<Layout> {
        let aligned = |size| Layout { size, align: size };
        let repeated = |element, count: u64| {
            self.layout(element).map(|one| Layout { size: one.size.saturating_mul(count), ..one })
        };
        match *ty {
            Type::Void
            | Type::Opaque { .. }
            | Type::Function { .. }
            | Type::RuntimeArray { .. } => None,
            Type::Bool => Some(aligned(1)),
            Type::Int { width, .. } | Type::Float { width, .. } => {
                let bytes = u64::from(width.div_ceil(8));
                let align = bytes.next_power_of_two().min(16);
                Some(Layout { size: bytes.next_multiple_of(align), align })
            }
            Type::Vector { element, count } => {
                Some(aligned(repeated(element, count.into())?.size.next_power_of_two()))
            }
            Type::Matrix { column, count } => repeated(column, count.into()),
            Type::Array { element, length, .. } => repeated(element, length),
            Type::Struct { ref members } => {
                let packed = self.has_decoration(id, Decoration::CPacked);
                let pad =
                    |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                let mut whole = Layout { size: 0, align: 1 };
                for &member in members {
                    let Layout { size, align } = self.layout(member)?;
                    let align = if packed { 1 } else { align };
                    whole.size = pad(whole.size, align).saturating_add(size);
                    whole.align = whole.align.max(align);
                }
                Some(Layout { size: pad(whole.size, whole.align), ..whole })
            }
            Type::Pointer { .. }
            | Type::Image(_)
            | Type::Sampler
            | Type::SampledImage { .. }
            | Type::VmeImage { .. }
            | Type::Pipe { .. }
            | Type::CooperativeMatrix { .. }
            | Type::Handle(_) => Some(aligned(self.pointer_bytes())),
        }
    }
}
