//! Types.

use std::fmt;

use inkwell::llvm_sys::LLVMTypeKind;

use super::{Context, array, c_name};

handle! {
    /// Any LLVM type.
    Type(LLVMType)
}

/// A type's outermost constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    Int { bits: u32 },
    Float { bits: u32 },
    Pointer { space: u32 },
    Vector { length: u32 },
    Array { length: u64 },
    Struct,
    Function,
    Other,
}

impl Context {
    pub fn void(&self) -> Type<'_> {
        Type::new(ffi!(LLVMVoidTypeInContext(self.raw())))
    }

    pub fn int(&self, bits: u32) -> Type<'_> {
        Type::new(ffi!(LLVMIntTypeInContext(self.raw(), bits)))
    }

    /// The IEEE type of 16, 32 or 64 bits.
    pub fn float(&self, bits: u32) -> Type<'_> {
        Type::new(match bits {
            16 => ffi!(LLVMHalfTypeInContext(self.raw())),
            32 => ffi!(LLVMFloatTypeInContext(self.raw())),
            64 => ffi!(LLVMDoubleTypeInContext(self.raw())),
            _ => unreachable!("no float has {bits} bits"),
        })
    }

    /// `bfloat`.
    pub fn brain_float(&self) -> Type<'_> {
        Type::new(ffi!(LLVMBFloatTypeInContext(self.raw())))
    }

    pub fn pointer(&self, space: u32) -> Type<'_> {
        Type::new(ffi!(LLVMPointerTypeInContext(self.raw(), space)))
    }

    pub fn structure<'c>(&'c self, fields: &[Type<'c>], packed: bool) -> Type<'c> {
        let count = fields.len() as u32;
        Type::new(ffi!(LLVMStructTypeInContext(self.raw(), array(fields), count, packed.into())))
    }

    /// A struct with an identity, opaque until [`Type::set_fields`].
    pub fn named_structure(&self, name: &str) -> Type<'_> {
        Type::new(ffi!(LLVMStructCreateNamed(self.raw(), c_name(name).as_ptr())))
    }

    /// `target("name", types…, integers…)`.
    pub fn target_type<'c>(&'c self, name: &str, types: &[Type<'c>], integers: &[u32]) -> Type<'c> {
        Type::new(ffi!(LLVMTargetExtTypeInContext(
            self.raw(),
            c_name(name).as_ptr(),
            array(types),
            types.len() as u32,
            integers.as_ptr().cast_mut(),
            integers.len() as u32,
        )))
    }
}

impl<'c> Type<'c> {
    pub fn kind(self) -> TypeKind {
        use LLVMTypeKind::*;
        let raw = self.raw();
        match ffi!(LLVMGetTypeKind(raw)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int { bits: ffi!(LLVMGetIntTypeWidth(raw)) },
            LLVMHalfTypeKind | LLVMBFloatTypeKind => TypeKind::Float { bits: 16 },
            LLVMFloatTypeKind => TypeKind::Float { bits: 32 },
            LLVMDoubleTypeKind => TypeKind::Float { bits: 64 },
            LLVMPointerTypeKind => {
                TypeKind::Pointer { space: ffi!(LLVMGetPointerAddressSpace(raw)) }
            }
            LLVMVectorTypeKind => TypeKind::Vector { length: ffi!(LLVMGetVectorSize(raw)) },
            LLVMArrayTypeKind => TypeKind::Array { length: ffi!(LLVMGetArrayLength2(raw)) },
            LLVMStructTypeKind => TypeKind::Struct,
            LLVMFunctionTypeKind => TypeKind::Function,
            _ => TypeKind::Other,
        }
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    pub fn is_int(self) -> bool {
        matches!(self.kind(), TypeKind::Int { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float { .. })
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer { .. })
    }

    /// The address space of a pointer.
    pub fn space(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Pointer { space } => Some(space),
            _ => None,
        }
    }

    /// Whether this is a `target(…)` type.
    pub fn is_opaque(self) -> bool {
        ffi!(LLVMGetTypeKind(self.raw())) == LLVMTypeKind::LLVMTargetExtTypeKind
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array { .. } | TypeKind::Struct)
    }

    /// A vector, an array or a struct.
    pub fn is_composite(self) -> bool {
        self.is_aggregate() || self.lanes().is_some()
    }

    /// The width of an integer or a float, or of each in a vector of them.
    pub fn bits(self) -> Option<u32> {
        match self.scalar().kind() {
            TypeKind::Int { bits } | TypeKind::Float { bits } => Some(bits),
            _ => None,
        }
    }

    /// The length of a vector.
    pub fn lanes(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Vector { length } => Some(length),
            _ => None,
        }
    }

    /// The element of a vector or an array.
    pub fn element(self) -> Self {
        Self::new(ffi!(LLVMGetElementType(self.raw())))
    }

    /// The element of a vector; any other type is its own.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { self.element() } else { self }
    }

    pub fn vector(self, length: u32) -> Self {
        Self::new(ffi!(LLVMVectorType(self.raw(), length)))
    }

    /// This scalar, as a vector if `shape` is one.
    pub fn shaped_like(self, shape: Self) -> Self {
        shape.lanes().map_or(self, |length| self.vector(length))
    }

    pub fn array(self, length: u64) -> Self {
        Self::new(ffi!(LLVMArrayType2(self.raw(), length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self], variadic: bool) -> Self {
        let count = parameters.len() as u32;
        Self::new(ffi!(LLVMFunctionType(self.raw(), array(parameters), count, variadic.into())))
    }

    /// What a function type returns.
    pub fn result(self) -> Self {
        Self::new(ffi!(LLVMGetReturnType(self.raw())))
    }

    pub fn set_fields(self, fields: &[Self], packed: bool) {
        ffi!(LLVMStructSetBody(self.raw(), array(fields), fields.len() as u32, packed.into()));
    }

    /// How many members a struct, an array or a vector has.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Struct => ffi!(LLVMCountStructElementTypes(self.raw())).into(),
            TypeKind::Array { length } => length,
            TypeKind::Vector { length } => length.into(),
            _ => 0,
        }
    }

    /// A member of a struct, an array or a vector.
    pub fn member(self, index: u32) -> Self {
        match self.kind() {
            TypeKind::Struct => Self::new(ffi!(LLVMStructGetTypeAtIndex(self.raw(), index))),
            _ => self.element(),
        }
    }

    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.raw())) != 0
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::value::take_message(ffi!(LLVMPrintTypeToString(self.raw()))))
    }
}
