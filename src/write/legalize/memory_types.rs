//! Which of LLVM's types can be the type of memory in SPIR-V.
//!
//! A kernel states no offsets: each type has OpenCL C's layout. So a type is *storable* if it is legal
//! and the module's data layout gives it those sizes and offsets. `{ i8, i1 }`, `[0 x i32]` and
//! `<5 x float>` are not. Memory of such a type is declared as bytes, and is reached by offsets.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::llvm::{Module, Type, TypeKind};
use crate::write::target::{is_legal_leaf, is_legal_width};

pub(in crate::write) struct MemoryTypes<'a, 'c> {
    module: &'a Module<'c>,
    /// In OpenCL C, of the types that are storable.
    alignments: RefCell<FxHashMap<Type<'c>, Option<u64>>>,
}

impl<'a, 'c> MemoryTypes<'a, 'c> {
    pub fn new(module: &'a Module<'c>) -> Self {
        Self { module, alignments: RefCell::default() }
    }

    pub fn is_storable(&self, ty: Type<'c>) -> bool {
        self.alignment(ty).is_some()
    }

    /// The type itself if it is storable, and else one that is and has its size.
    pub fn stand_in(&self, ty: Type<'c>) -> Type<'c> {
        if self.is_storable(ty) {
            return ty;
        }
        let context = self.module.context;
        // No array is empty, and the length of one that is only declared may be unknown.
        match if ty.is_sized() { self.module.layout().size(ty) } else { 0 } {
            0 if matches!(ty.kind(), TypeKind::Array { .. }) => {
                self.stand_in(ty.element()).array(1)
            }
            size @ (1 | 2 | 4 | 8) if ty.is_int() => context.int(8 * size as u32),
            size => context.int(8).array(size.max(1)),
        }
    }

    /// About how many storable pieces a value of this type has.
    pub fn pieces(&self, ty: Type<'c>) -> u64 {
        match ty.kind() {
            _ if self.is_storable(ty) => 1,
            TypeKind::Struct => 1 + ty.members().map(|member| self.pieces(member)).sum::<u64>(),
            _ if ty.member_count() != 0 => ty.member_count() * self.pieces(ty.element()),
            _ => ty.bits().unwrap_or(1).div_ceil(64).into(),
        }
    }

    fn alignment(&self, ty: Type<'c>) -> Option<u64> {
        if let Some(&known) = self.alignments.borrow().get(&ty) {
            return known;
        }
        let alignment = ty.is_sized().then(|| self.find_alignment(ty)).flatten();
        self.alignments.borrow_mut().insert(ty, alignment);
        alignment
    }

    fn find_alignment(&self, ty: Type<'c>) -> Option<u64> {
        let size = self.module.layout().size(ty);
        match (ty.kind(), ty.bits()) {
            (TypeKind::Array { length }, _) => self.alignment(ty.element()).filter(|_| length != 0),
            (TypeKind::Struct, _) => self.struct_alignment(ty),
            (_, Some(bits)) => {
                let natural = u64::from(bits / 8 * ty.lanes().unwrap_or(1)).next_power_of_two();
                (is_legal_leaf(ty) && is_legal_width(bits) && size == natural).then_some(size)
            }
            _ => is_legal_leaf(ty).then_some(size),
        }
    }

    fn struct_alignment(&self, ty: Type<'c>) -> Option<u64> {
        let layout = self.module.layout();
        let (mut end, mut alignment) = (0u64, 1);
        for (index, member) in (0..).zip(ty.members()) {
            let own = self.alignment(member)?;
            let own = if ty.is_packed() { 1 } else { own };
            let offset = end.next_multiple_of(own);
            if offset != layout.member_offset(ty, index) {
                return None;
            }
            (end, alignment) = (offset + layout.size(member), alignment.max(own));
        }
        (end.next_multiple_of(alignment) == layout.size(ty)).then_some(alignment)
    }
}
