//! The variables that an entry point uses, and the size of a shader's explicitly laid out types.

#[cfg(feature = "llvm")]
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;
use spirv::{Decoration, FunctionParameterAttribute};

use super::{
    ConstantValue, Definition, EntryPoint, Function, Id, Module, Operand, Type, TypeId, Variable,
};

impl Module {
    /// The variables that an entry point reaches through calls, constants and initialisers, in the module's order.
    pub(crate) fn used_variables(&self, entry: &EntryPoint) -> Vec<&Variable> {
        self.reached_variables(vec![entry.function])
    }

    /// A function, and all that it calls.
    #[cfg(feature = "llvm")]
    pub(crate) fn reached_functions(&self, root: Id) -> Vec<&Function> {
        let (mut found, mut seen) = (vec![self.function(root)], FxHashSet::from_iter([root]));
        for at in 0.. {
            let Some(&caller) = found.get(at) else { break };
            let new = caller.callees.iter().filter(|&&callee| seen.insert(callee));
            found.extend(new.map(|&callee| self.function(callee)));
        }
        found
    }

    /// The instructions of those functions that can run and have a meaning.
    #[cfg(feature = "llvm")]
    pub(crate) fn reached_instructions(
        &self,
        root: Id,
    ) -> impl Iterator<Item = super::Instruction<'_>> {
        let blocks = self.reached_functions(root).into_iter().flat_map(Function::reachable_blocks);
        blocks.flat_map(|block| self.instructions(block)).filter(|&it| !self.is_non_semantic(it))
    }

    /// Whether a variable is an acceleration structure, or an array of them.
    #[cfg(feature = "llvm")]
    pub(crate) fn is_acceleration_structure(&self, variable: &Variable) -> bool {
        let structure = Type::Handle(spirv::Op::TypeAccelerationStructureKHR);
        variable.contents.is_some_and(|ty| *self.ty(self.innermost(ty)) == structure)
    }

    /// The variables that any functions, constants and variables reach.
    pub(crate) fn reached_variables(&self, mut pending: Vec<Id>) -> Vec<&Variable> {
        let (mut seen, mut found) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
        while let Some(id) = pending.pop() {
            let mut visit = |id| {
                if self.may_reach_variable(id) && seen.insert(id) {
                    pending.push(id);
                }
            };
            if let Some(function) = self.as_function(id) {
                self.globals_of(function).iter().copied().for_each(visit);
            } else if let Some(variable) = self.variable(id) {
                found.push(variable);
                if let Some(initializer) = variable.initializer {
                    visit(initializer);
                }
            } else if let Some(constant) = self.constant(id) {
                match constant.value {
                    ConstantValue::Composite(ref parts) => parts.iter().copied().for_each(visit),
                    ConstantValue::Replicated(part) | ConstantValue::FunctionPointer(part) => {
                        visit(part)
                    }
                    _ => {
                        if let Some(expression) = self.expression(id) {
                            self.operands(expression).filter_map(Operand::id).for_each(visit);
                        }
                    }
                }
            }
        }
        found.sort_unstable_by_key(|variable| self.ids[variable.id.index()].offset);
        found
    }

    fn may_reach_variable(&self, id: Id) -> bool {
        match self.definition(id) {
            Definition::Variable(_) | Definition::Function(_) => true,
            Definition::Constant(index) => !self.constants[index as usize].value.is_plain(),
            _ => false,
        }
    }

    /// The ids in a function's code that may lead to a variable. Many entry points can share the answer.
    fn globals_of<'m>(&self, function: &'m Function) -> &'m [Id] {
        function.globals.get_or_init(|| {
            let instructions =
                function.reachable_blocks().flat_map(|block| self.instructions(block));
            let ids = instructions.flat_map(|it| self.operands(it)).filter_map(Operand::id);
            let mut globals: Vec<_> = ids.filter(|&id| self.may_reach_variable(id)).collect();
            globals.sort_unstable();
            globals.dedup();
            globals
        })
    }

    /// Whether a shader declares that it writes nothing in a resource: on the variable, or on every member of its block.
    pub(crate) fn is_read_only(&self, variable: &Variable) -> bool {
        if self.has_decoration(variable.id, Decoration::NonWritable) {
            return true;
        }
        let Some(block) = variable.contents.map(|ty| self.innermost(ty)) else { return false };
        let count = self.members(block).len() as u32;
        count != 0
            && (0..count)
                .all(|at| self.member_decoration(block, at, Decoration::NonWritable).is_some())
    }

    /// The type that a caller passes for a parameter: the pointee if it is `ByVal`, or else its own.
    pub(crate) fn passed_type(&self, parameter: Id) -> TypeId {
        let ty = self.type_of(parameter);
        match self.pointee(ty) {
            Some(pointee) if self.has_attribute(parameter, FunctionParameterAttribute::ByVal) => {
                pointee
            }
            _ => ty,
        }
    }

    /// The size that Vulkan gives a block: unlike `explicit_sizes`, it counts the last stride in full.
    pub(crate) fn declared_size(&self, block: TypeId) -> u64 {
        let members = self.members(block).iter().zip(0..);
        let offset = |index| self.member_decoration_value(block, index, Decoration::Offset);
        let last = members.filter_map(|(&ty, index)| Some((offset(index)?, index, ty))).max();
        let Some((offset, index, ty)) = last else { return 0 };
        let size = match *self.ty(ty) {
            Type::Struct { .. } => self.declared_size(ty),
            Type::Array { length, .. } => length.saturating_mul(
                self.decoration_value(ty, Decoration::ArrayStride).unwrap_or(0).into(),
            ),
            Type::Matrix { column, count } => {
                let by_rows = self.member_decoration(block, index, Decoration::RowMajor).is_some();
                let stride = self.member_decoration_value(block, index, Decoration::MatrixStride);
                u64::from(if by_rows { self.components(column).1 } else { count })
                    * u64::from(stride.unwrap_or(0))
            }
            _ => {
                let (element, count) = self.components(ty);
                self.layout(element).map_or(0, |layout| layout.size * u64::from(count))
            }
        };
        size.saturating_add(offset.into())
    }

    /// Where the last byte of each struct ends, by its offsets and strides. A runtime array counts as empty.
    #[cfg(feature = "llvm")]
    pub(crate) fn explicit_sizes(&self) -> FxHashMap<TypeId, u64> {
        let mut sizes = FxHashMap::default();
        // A struct is declared after the structs in it, so their sizes are known by then.
        for record in &self.types {
            if let Type::Struct { members } = &record.ty {
                let end = |index| self.member_end(record.id, index as u32, members[index], &sizes);
                sizes.insert(record.id, (0..members.len()).map(end).max().unwrap_or(0));
            }
        }
        sizes
    }

    #[cfg(feature = "llvm")]
    fn member_end(
        &self,
        parent: TypeId,
        member: u32,
        mut ty: TypeId,
        structs: &FxHashMap<TypeId, u64>,
    ) -> u64 {
        let decoration =
            |kind| self.member_decoration_value(parent, member, kind).map_or(0, u64::from);
        let natural = |ty| self.size_of(ty);
        // The offset of the last element, through every level of arrays.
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
