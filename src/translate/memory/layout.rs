//! How values lie in memory, which in a shader need not be how LLVM would lay out their types.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{Decoration, StorageClass};

use crate::model::{Module, Type, TypeId, Variable};
use crate::translate::Types;
use crate::{Error, Limits, Result, llvm};

/// A type, with the rules that place its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stored {
    pub ty: TypeId,
    pub rules: Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rules {
    /// LLVM's own, where no one outside sees the memory.
    Natural,
    /// The type's `Offset` and `ArrayStride` decorations.
    Explicit,
    /// Those, and what a struct says of the matrices in one of its members.
    Matrix { stride: u32, by_rows: bool },
    /// An array of buffers. Each lies somewhere else, so the array's memory holds a pointer to each.
    Table(StorageClass),
}

/// The LLVM type of some memory, and the way to its parts.
#[derive(Clone)]
pub struct MemoryLayout<'c> {
    pub ty: llvm::Type<'c>,
    pub parts: Parts,
}

#[derive(Clone)]
pub enum Parts {
    /// SPIR-V's indices are LLVM's.
    Direct,
    Elements(Padding),
    /// An array of the rows of a matrix. SPIR-V indexes columns, and each is spread over all rows.
    Rows(Padding),
    /// By SPIR-V's index.
    Members(Rc<[MemberPlace]>),
}

/// How an element fills its stride.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    None,
    /// It is wrapped in a struct, with bytes after it up to the stride.
    After,
    /// LLVM's type for it is larger than the stride, so the element's type is just bytes.
    Overlap,
}

#[derive(Clone, Copy)]
pub enum MemberPlace {
    Field(u32),
    /// It lies at this offset, in the padding of another member, as HLSL packs them.
    InPadding(u32),
}

/// The layouts that [`Types`] has made.
pub struct Layouts<'c> {
    known: RefCell<FxHashMap<Stored, MemoryLayout<'c>>>,
    /// Whether the work-group's variables are blocks, which are laid out explicitly and all start at
    /// one address.
    pub has_shared_blocks: bool,
}

impl Layouts<'_> {
    pub fn new(source: &Module) -> Self {
        let is_shared_block = |variable: &Variable| {
            variable.storage == StorageClass::Workgroup
                && variable.contents.is_some_and(|ty| is_block(source, ty))
        };
        let has_shared_blocks = !source.is_kernel() && source.variables.iter().any(is_shared_block);
        Self { known: RefCell::default(), has_shared_blocks }
    }
}

pub fn is_block(source: &Module, ty: TypeId) -> bool {
    source.has_decoration(ty, Decoration::Block)
        || source.has_decoration(ty, Decoration::BufferBlock)
}

impl Stored {
    /// Another type under the same rules, such as an array's element.
    pub fn with(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }

    /// How a part of this type lies. `index` matters only for a struct.
    pub fn part(self, source: &Module, index: u32) -> Result<Self> {
        let whole = source.ty(self.ty);
        let ty =
            whole.part(index.into()).ok_or_else(|| Error::invalid("an index is out of range"))?;
        let has = |kind| source.member_decoration(self.ty, index, kind).is_some();
        let rules = match (self.rules, whole) {
            (Rules::Natural | Rules::Table(_), _) => self.rules,
            (_, Type::Struct { .. }) => {
                let holds_matrices = matches!(source.ty(source.innermost(ty)), Type::Matrix { .. });
                match source.member_decoration_value(self.ty, index, Decoration::MatrixStride) {
                    Some(stride) if holds_matrices => {
                        Rules::Matrix { stride, by_rows: has(Decoration::RowMajor) }
                    }
                    _ => Rules::Explicit,
                }
            }
            (Rules::Matrix { by_rows: false, .. }, Type::Matrix { .. })
            | (_, Type::Vector { .. }) => Rules::Explicit,
            _ => self.rules,
        };
        Ok(Self { ty, rules })
    }
}

impl<'c> Types<'_, 'c> {
    /// How a type lies in a storage class, unless it is part of a matrix.
    pub fn stored(&self, ty: TypeId, storage: StorageClass) -> Stored {
        use StorageClass::*;
        let inner = self.source.innermost(ty);
        let rules = match storage {
            Uniform | StorageBuffer if inner != ty && is_block(self.source, inner) => {
                Rules::Table(storage)
            }
            Uniform
            | StorageBuffer
            | PushConstant
            | PhysicalStorageBuffer
            | ShaderRecordBufferKHR => Rules::Explicit,
            Workgroup if self.layouts.has_shared_blocks => Rules::Explicit,
            _ => Rules::Natural,
        };
        Stored { ty, rules }
    }

    pub fn memory_layout(&self, stored: Stored) -> Result<MemoryLayout<'c>> {
        if self.source.is_kernel() {
            // What has no size is addressed by the byte.
            let ty = self.get(stored.ty)?;
            let ty = if ty.is_sized() { ty } else { self.out.context.int(8) };
            return Ok(MemoryLayout { ty, parts: Parts::Direct });
        }
        if let Some(known) = self.layouts.known.borrow().get(&stored) {
            return Ok(known.clone());
        }
        let layout = match stored.rules {
            Rules::Natural | Rules::Table(_) => {
                self.natural_type(stored).map(|ty| MemoryLayout { ty, parts: Parts::Direct })
            }
            Rules::Explicit | Rules::Matrix { .. } => self.explicit_layout(stored),
        };
        let layout = layout.map_err(|error| self.source.blame_id(stored.ty, error))?;
        self.layouts.known.borrow_mut().insert(stored, layout.clone());
        Ok(layout)
    }

    /// The same as the value's type, except that a vector of `bool` is an array. LLVM would pack the
    /// vector into bits, which have no addresses.
    fn natural_type(&self, stored: Stored) -> Result<llvm::Type<'c>> {
        let (source, context) = (self.source, self.out.context);
        let part = |ty| self.memory_layout(stored.with(ty)).map(|layout| layout.ty);
        Ok(match (source.ty(stored.ty), stored.rules) {
            (&Type::Array { element, length, .. }, _) => part(element)?.array(length),
            (&Type::RuntimeArray { element }, _) => part(element)?.array(0),
            (_, Rules::Table(storage)) => self.out.pointer(storage)?,
            (&Type::Vector { element, count }, _) if *source.ty(element) == Type::Bool => {
                part(element)?.array(count.into())
            }
            (Type::Struct { members }, _) => {
                let fields = members.iter().map(|&ty| part(ty)).collect::<Result<Vec<_>>>()?;
                let value = self.get(stored.ty)?;
                let is_same = (0..).zip(&fields).all(|(at, &field)| value.member(at) == field);
                if is_same {
                    return Ok(value);
                }
                // The text of the IR would spell out a nameless struct, and all inside it, at each use.
                let name = format!("{}.memory", self.struct_name(stored.ty, "structtype"));
                let memory = context.named_structure(&name);
                memory.set_fields(&fields, false);
                memory
            }
            _ => Some(self.get(stored.ty)?).filter(|ty| ty.is_sized()).unwrap_or(context.int(8)),
        })
    }

    fn explicit_layout(&self, stored: Stored) -> Result<MemoryLayout<'c>> {
        let (source, context) = (self.source, self.out.context);
        let direct = |ty| Ok(MemoryLayout { ty, parts: Parts::Direct });
        let plain = |ty| Stored { ty, rules: Rules::Explicit };
        let (element, count, stride) = match (source.ty(stored.ty), stored.rules) {
            (Type::Bool, _) => return direct(context.int(32)),
            (Type::Int { .. } | Type::Float { .. } | Type::Pointer { .. }, _) => {
                return direct(self.get(stored.ty)?);
            }
            (Type::Struct { members }, _) => return self.struct_layout(stored, members.len()),
            (&Type::Vector { element, count }, Rules::Matrix { stride, .. }) => {
                (self.memory_layout(plain(element))?.ty, count.into(), stride)
            }
            (&Type::Vector { element, count }, _) => {
                return direct(tight_vector(self.memory_layout(plain(element))?.ty, count));
            }
            (&Type::Matrix { column, count }, Rules::Matrix { stride, by_rows: true }) => {
                let (scalar, rows) = source.components(column);
                let row = tight_vector(self.get(scalar)?, count);
                let (row, padding) = self.padded(row, stride);
                return Ok(MemoryLayout {
                    ty: row.array(rows.into()),
                    parts: Parts::Rows(padding),
                });
            }
            (&Type::Matrix { column, count }, Rules::Matrix { stride, .. }) => {
                (self.memory_layout(plain(column))?.ty, count.into(), stride)
            }
            (Type::Matrix { .. }, _) => {
                return Err(Error::unsupported("a matrix in a buffer without its MatrixStride"));
            }
            (array @ (&Type::Array { element, .. } | &Type::RuntimeArray { element }), _) => {
                let element = self.memory_layout(stored.with(element))?.ty;
                (element, array.part_count().unwrap_or(0), array_stride(source, stored.ty)?)
            }
            _ => {
                let ty = source.describe(stored.ty);
                return Err(Error::unsupported(format_args!("{ty} in a buffer")));
            }
        };
        let bytes = count.saturating_mul(stride.into());
        Limits::check("the size of a type", bytes, source.limits.type_bytes)?;
        let (element, padding) = self.padded(element, stride);
        Ok(MemoryLayout { ty: element.array(count), parts: Parts::Elements(padding) })
    }

    /// A packed struct of the members in the order of their offsets, with bytes in the gaps.
    fn struct_layout(&self, stored: Stored, count: usize) -> Result<MemoryLayout<'c>> {
        let (source, context) = (self.source, self.out.context);
        let place = |index| Ok((member_offset(source, stored.ty, index)?, index));
        let mut order = (0..count as u32).map(place).collect::<Result<Vec<_>>>()?;
        order.sort_unstable();
        let bytes = |count| context.int(8).array(count);
        let (mut fields, mut members, mut end) =
            (Vec::new(), vec![MemberPlace::Field(0); count], 0);
        for (offset, index) in order {
            let ty = self.memory_layout(stored.part(source, index)?)?.ty;
            let Some(gap) = u64::from(offset).checked_sub(end) else {
                members[index as usize] = MemberPlace::InPadding(offset);
                let reach = u64::from(offset) + self.out.module.layout().size(ty);
                if reach > end {
                    fields.push(bytes(reach - end));
                    end = reach;
                }
                continue;
            };
            if gap != 0 {
                fields.push(bytes(gap));
            }
            members[index as usize] = MemberPlace::Field(fields.len() as u32);
            fields.push(ty);
            end = u64::from(offset) + self.out.module.layout().size(ty);
        }
        let suffix = if is_block(source, stored.ty) { "" } else { ".layout" };
        let name = format!("{}{suffix}", self.struct_name(stored.ty, "block"));
        let ty = context.named_structure(&name);
        ty.set_fields(&fields, true);
        Ok(MemoryLayout { ty, parts: Parts::Members(members.into()) })
    }

    /// A type whose size is `stride`, and which starts with `ty`.
    pub fn padded(&self, ty: llvm::Type<'c>, stride: u32) -> (llvm::Type<'c>, Padding) {
        let (context, size) = (self.out.context, self.out.module.layout().size(ty));
        match u64::from(stride).checked_sub(size) {
            Some(0) => (ty, Padding::None),
            Some(gap) => {
                (context.structure(&[ty, context.int(8).array(gap)], true), Padding::After)
            }
            None => (context.int(8).array(stride.into()), Padding::Overlap),
        }
    }
}

/// LLVM rounds the size of a vector up to a power of two, so one of another length is an array.
fn tight_vector(component: llvm::Type<'_>, count: u32) -> llvm::Type<'_> {
    if count.is_power_of_two() { component.vector(count) } else { component.array(count.into()) }
}

/// The stride of an array, or of the array that a pointer points into.
pub fn array_stride(source: &Module, ty: TypeId) -> Result<u32> {
    let stride = source.decoration_value(ty, Decoration::ArrayStride);
    stride.ok_or_else(|| Error::invalid(format_args!("{ty} is in a buffer and has no ArrayStride")))
}

pub fn member_offset(source: &Module, ty: TypeId, member: u32) -> Result<u32> {
    source.member_decoration_value(ty, member, Decoration::Offset).ok_or_else(|| {
        Error::invalid(format_args!("member {member} of {ty} is in a buffer and has no Offset"))
    })
}
