//! What the triple says, and what SPIR-V has of LLVM's types and address spaces.

use spirv::StorageClass;

use crate::llvm::{Context, Module, Type, TypeKind, Value};
pub(super) use crate::translate::SPIR_KERNEL;
use crate::{Error, Result, translate};

/// SPIR's address spaces.
pub(super) const PRIVATE: u32 = 0;
pub(super) const GLOBAL: u32 = 1;
pub(super) const CONSTANT: u32 = 2;
pub(super) const LOCAL: u32 = 3;
pub(super) const GENERIC: u32 = 4;
/// That of built-in variables, which legalising leaves no pointer into.
pub(super) const INPUT: u32 = 7;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub pointer_bits: u32,
}

impl Target {
    /// Gives a module that states no layout that of its triple, as LLVM's tools do.
    pub fn of(module: &Module<'_>) -> Result<Self> {
        let triple = module.triple();
        // There are variants such as `spirv64v1.4` and `spir64_x86_64`.
        let architecture = triple.split(['-', '_']).next().unwrap_or_default();
        let pointer_bits = match architecture.split("v1.").next() {
            Some("spir" | "spirv32") if !triple.contains("vulkan") => 32,
            Some("spir64" | "spirv64") if !triple.contains("vulkan") => 64,
            _ => {
                let found = if triple.is_empty() { "no target" } else { &triple };
                return Err(Error::invalid(format_args!(
                    "the IR is for {found}, expected spir, spir64, spirv32 or spirv64"
                )));
            }
        };
        if module.layout_text().is_empty() {
            module.retarget(&triple, &translate::spir_layout(pointer_bits));
        }
        if !module.layout().is_little_endian() {
            return Err(Error::unsupported("a big-endian data layout"));
        }
        // Where the two disagree, the layout is what the IR was made with.
        match 8 * module.layout().size(module.context.pointer(PRIVATE)) {
            bits @ (32 | 64) => Ok(Self { pointer_bits: bits as u32 }),
            bits => Err(Error::unsupported(format_args!("a pointer of {bits} bits"))),
        }
    }

    pub fn size_type(self, context: &Context) -> Type<'_> {
        context.int(self.pointer_bits)
    }
}

pub(super) fn storage_class(space: u32) -> Result<StorageClass> {
    Ok(match space {
        // Intel's compilers keep functions in 9.
        PRIVATE | 9 => StorageClass::Function,
        // 5 and 6 are the parts of global memory that lie on the device and on the host.
        GLOBAL | 5 | 6 => StorageClass::CrossWorkgroup,
        CONSTANT => StorageClass::UniformConstant,
        LOCAL => StorageClass::Workgroup,
        GENERIC => StorageClass::Generic,
        _ => return Err(Error::unsupported(format_args!("the address space {space}"))),
    })
}

/// The storage class of a pointer type.
pub(super) fn storage_of(pointer: Type<'_>) -> Result<StorageClass> {
    storage_class(pointer.scalar().space().expect("it is a pointer"))
}

/// Whether one instruction casts between these. Constant memory is no part of generic memory.
pub(super) fn can_cast(from: Type<'_>, to: Type<'_>) -> bool {
    use StorageClass::{Generic, UniformConstant};
    match (storage_of(from), storage_of(to)) {
        (Ok(from), Ok(to)) if from == to => true,
        (Ok(Generic), Ok(other)) | (Ok(other), Ok(Generic)) => other != UniformConstant,
        _ => false,
    }
}

pub(super) fn is_kernel(function: Value<'_>) -> bool {
    function.is_function() && function.convention() == SPIR_KERNEL
}

/// Whether SPIR-V has integers of this width.
pub(super) fn is_legal_width(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64)
}

/// Whether a value of this type is one of SPIR-V's scalars or vectors, and so no aggregate.
pub(super) fn is_legal_leaf(ty: Type<'_>) -> bool {
    match ty.kind() {
        TypeKind::Int { bits } => bits == 1 || is_legal_width(bits),
        TypeKind::Vector { length } => {
            let element = ty.element();
            matches!(length, 2 | 3 | 4 | 8 | 16)
                && element.bits().is_some()
                && is_legal_leaf(element)
        }
        TypeKind::Array { .. } | TypeKind::Struct => false,
        _ => true,
    }
}
