//! Where the members of a block or a struct lie, and what they are called.

use std::fmt;

use spirv::Decoration;

use super::{Parameter, ParameterKind, Scalar};
use crate::model::{Module, Type, TypeId};

/// The contents of a parameter, or any part of them down to one number.
#[derive(Clone, Copy)]
pub struct Member<'m> {
    module: &'m Module,
    pub(crate) ty: TypeId,
    /// In bytes, from the start of the parameter's memory.
    pub offset: u64,
    /// The stride of a matrix within it, and whether that is stored by rows.
    matrix: Option<(u64, bool)>,
    /// The distance between the components of a column of a matrix that is stored by rows.
    component_stride: Option<u64>,
}

impl<'m> Member<'m> {
    pub(crate) fn new(module: &'m Module, ty: TypeId) -> Self {
        Self { module, ty, offset: 0, matrix: None, component_stride: None }
    }

    pub(crate) fn of(module: &'m Module, parameter: &Parameter) -> Option<Self> {
        // A buffer that is only reached by its address is no variable.
        if parameter.id.0 as usize >= module.id_count() {
            return None;
        }
        let ty = match module.variable(parameter.id) {
            _ if !matches!(parameter.kind, ParameterKind::Buffer | ParameterKind::Value) => None,
            Some(variable) if parameter.array_index.is_some() => {
                module.ty(variable.contents?).part(0)
            }
            Some(variable) => variable.contents,
            None => Some(module.type_of(parameter.id)).map(|ty| module.pointee(ty).unwrap_or(ty)),
        };
        Some(Self::new(module, ty?))
    }

    /// The size of its type as OpenCL C lays that out.
    pub fn bytes(self) -> u64 {
        self.module.size_of(self.ty)
    }

    /// Its type, if it is one number.
    pub fn scalar(self) -> Option<Scalar> {
        Scalar::of(self.module, self.ty)
    }

    /// Whether it holds the address of a buffer, in 8 bytes.
    pub fn is_address(self) -> bool {
        self.module.storage(self.ty) == Some(spirv::StorageClass::PhysicalStorageBuffer)
    }

    /// The members of a struct, each with its name if the module has that.
    pub fn members(self) -> Vec<(Option<&'m str>, Self)> {
        let (module, mut end) = (self.module, 0_u64);
        let is_packed = module.has_decoration(self.ty, Decoration::CPacked);
        let member = |(index, &ty): (u32, &TypeId)| {
            let number = |kind| module.member_decoration_value(self.ty, index, kind).map(u64::from);
            let alignment = module.layout(ty).filter(|_| !is_packed).map_or(1, |it| it.align);
            let offset = number(Decoration::Offset).unwrap_or(end.next_multiple_of(alignment));
            end = offset.saturating_add(module.size_of(ty));
            let by_rows = module.member_decoration(self.ty, index, Decoration::RowMajor).is_some();
            let matrix = number(Decoration::MatrixStride).map(|stride| (stride, by_rows));
            (module.member_name(self.ty, index), Self { matrix, ..self.part(ty, offset) })
        };
        (0..).zip(module.members(self.ty)).map(member).collect()
    }

    /// How many elements, columns or components it has. An array that runs to the end of its buffer has no
    /// length, and nor has a struct or a number.
    pub fn length(self) -> Option<u64> {
        self.module.ty(self.ty).part_count().filter(|_| self.stride().is_some())
    }

    /// The bytes from one element, column or component to the next.
    pub fn stride(self) -> Option<u64> {
        let module = self.module;
        Some(match *module.ty(self.ty) {
            Type::Vector { element, .. } => {
                self.component_stride.unwrap_or(module.size_of(element))
            }
            Type::Matrix { column, .. } => match self.matrix {
                Some((_, true)) => module.size_of(module.components(column).0),
                Some((stride, false)) => stride,
                None => module.size_of(column),
            },
            Type::Array { element, .. } | Type::RuntimeArray { element } => module
                .decoration_value(self.ty, Decoration::ArrayStride)
                .map_or_else(|| module.size_of(element), u64::from),
            _ => return None,
        })
    }

    /// An element of an array, a column of a matrix or a component of a vector.
    pub fn element(self, index: u64) -> Option<Self> {
        let stride = self.stride().filter(|_| self.length().is_none_or(|length| index < length))?;
        let whole = self.module.ty(self.ty);
        let by_rows = self.matrix.filter(|it| it.1 && matches!(whole, Type::Matrix { .. }));
        let part = self.part(whole.part(0)?, index.saturating_mul(stride));
        Some(Self { component_stride: by_rows.map(|it| it.0), ..part })
    }

    fn part(self, ty: TypeId, offset: u64) -> Self {
        Self { ty, offset: self.offset.saturating_add(offset), ..self }
    }
}

impl fmt::Debug for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.module.describe(self.ty), self.offset)
    }
}
