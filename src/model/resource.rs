//! The variables that an entry point uses, and the size of a shader's explicitly laid out types.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use super::{Definition, EntryPoint, Module, Type, TypeId, Variable};

impl Module {
    /// The variables that an entry point or its callees name, in the module's order.
    pub(crate) fn used_variables(&self, entry: &EntryPoint) -> Vec<&Variable> {
        let (mut seen, mut pending) =
            (FxHashSet::from_iter([entry.function]), vec![entry.function]);
        while let Some(function) = pending.pop() {
            let blocks = self.function(function).reachable_blocks();
            let instructions = blocks.flat_map(|block| self.instructions(block));
            for instruction in
                instructions.filter(|&instruction| !self.is_non_semantic(instruction))
            {
                for id in self.operands(instruction).filter_map(|operand| operand.id()) {
                    match self.definition(id) {
                        Definition::Function(_) if seen.insert(id) => pending.push(id),
                        Definition::Variable(_) => _ = seen.insert(id),
                        _ => {}
                    }
                }
            }
        }
        self.variables.iter().filter(|variable| seen.contains(&variable.id)).collect()
    }

    /// Where the last byte of each struct ends, by its offsets and strides. A runtime array counts as empty.
    pub(crate) fn explicit_sizes(&self) -> FxHashMap<TypeId, u64> {
        let mut sizes = FxHashMap::default();
        // A struct comes after its members, but for pointers.
        for record in &self.types {
            if let Type::Struct { members } = &record.ty {
                let end = |index| self.member_end(record.id, index as u32, members[index], &sizes);
                sizes.insert(record.id, (0..members.len()).map(end).max().unwrap_or(0));
            }
        }
        sizes
    }

    fn member_end(
        &self,
        parent: TypeId,
        member: u32,
        mut ty: TypeId,
        structs: &FxHashMap<TypeId, u64>,
    ) -> u64 {
        let decoration =
            |kind| self.member_decoration_value(parent, member, kind).map_or(0, u64::from);
        let natural = |ty| self.layout(ty).map_or(0, |layout| layout.size);
        // Where the last element of all starts.
        let mut start = decoration(Decoration::Offset);
        while let Type::Array { element, length, .. } = *self.ty(ty) {
            let stride = self.decoration_value(ty, Decoration::ArrayStride).map_or(0, u64::from);
            start = start.saturating_add(stride.saturating_mul(length.saturating_sub(1)));
            ty = element;
        }
        start.saturating_add(match *self.ty(ty) {
            Type::Struct { .. } => structs.get(&ty).copied().unwrap_or(0),
            Type::Vector { element, count } => natural(element).saturating_mul(count.into()),
            Type::Matrix { column, count: columns } => {
                let (element, rows) = self.components(column);
                let by_rows =
                    self.member_decoration(parent, member, Decoration::RowMajor).is_some();
                let (vectors, length) = if by_rows { (rows, columns) } else { (columns, rows) };
                u64::from(vectors.saturating_sub(1)) * decoration(Decoration::MatrixStride)
                    + u64::from(length) * natural(element)
            }
            _ => natural(ty),
        })
    }
}
