//! What shaders add to kernels: an interface of variables, a few instructions, and metadata.
//! `docs/shader-ir.md` defines the result.

mod clearing;
mod fragment;
mod glsl;
mod metadata;
pub mod reconvergence;
#[cfg(test)]
mod tests;
mod variable;
mod vendor;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use super::Translator;
use super::call::Operand;
use super::memory::layout::{array_stride, is_block, member_offset};
use crate::builtin::Operation;
use crate::llvm::{Metadata, Value};
use crate::model::{Id, Instruction, Module, TypeId};
use crate::{Error, Result};

/// What is known of a shader's variables as a whole. A kernel has none of it.
#[derive(Default)]
pub(super) struct Shader<'c> {
    /// Whether the work-group's variables are blocks, which all start at one address.
    pub has_shared_blocks: bool,
    /// That memory, once it is declared.
    shared_blocks: Option<Value<'c>>,
    /// The buffers that may be the same memory as another.
    aliased: FxHashSet<Id>,
    /// Whether it runs here as a stage whose built-in inputs are given to it, as variables.
    pub has_stage_inputs: bool,
    /// Whether its invocations run here, as the lanes of vectors.
    pub runs_in_lanes: bool,
    /// What stands for the pipeline, in a fragment shader that runs here.
    pub flags: Option<fragment::Flags<'c>>,
    /// The functions that involve other invocations, once that is asked.
    pub involving: Option<FxHashSet<Id>>,
    /// The global of each variable that has been asked for.
    globals: FxHashMap<Id, Value<'c>>,
    /// The `spirv.Members` of each struct, which many variables may have.
    member_lists: FxHashMap<TypeId, Metadata<'c>>,
}

impl Shader<'_> {
    pub fn new(source: &Module) -> Self {
        let mut shader = Self::default();
        let mut first_at = FxHashMap::default();
        for variable in &source.variables {
            let (id, contents) = (variable.id, variable.contents);
            let has = |kind| source.decoration_value(id, kind);
            match variable.storage {
                StorageClass::Workgroup if !source.is_kernel() => {
                    shader.has_shared_blocks |= contents.is_some_and(|ty| is_block(source, ty));
                }
                StorageClass::Uniform | StorageClass::StorageBuffer => {
                    let binding = (has(Decoration::DescriptorSet), has(Decoration::Binding));
                    let first = *first_at.entry(binding).or_insert(id);
                    if first != id && binding.1.is_some() {
                        shader.aliased.extend([first, id]);
                    } else if source.has_decoration(id, Decoration::Aliased) {
                        shader.aliased.insert(id);
                    }
                }
                _ => {}
            }
        }
        shader
    }
}

/// Whether an instruction ends the invocation, or its part in a ray's traversal.
pub(super) fn ends_invocation(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Kill | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT
    )
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn end_invocation(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let call = self.builtin(Operation::Core(instruction.op), instruction)?;
        self.out.mark(call.callee(), "noreturn");
        Ok(self.out.builder.unreachable())
    }

    /// The block's members are reordered, so the call gives the array's offset and stride.
    pub(super) fn array_length(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (source, context) = (self.source, self.out.context);
        let rest = instruction.skip((instruction.op == Op::UntypedArrayLengthKHR).into());
        let (pointer, member) = (rest.id(0), rest.word(1));
        let block = match instruction.op {
            Op::UntypedArrayLengthKHR => Some(TypeId(instruction.word(0))),
            _ => source.pointee(source.type_of(pointer)),
        };
        let block = block.ok_or_else(|| Error::invalid("its pointer has no type"))?;
        let stride = array_stride(source, source.members(block)[member as usize])?;
        if stride == 0 {
            return Err(Error::invalid("the array's stride is 0"));
        }
        let mut operands = vec![self.operand(pointer)?];
        let numbers = [member_offset(source, block, member)?, stride];
        operands.extend(numbers.map(|number| Operand::literal(context, number)));
        let operation = Operation::Core(Op::ArrayLength);
        let call = self.call_of(operation, operands, instruction.result_type)?;
        self.out.call_builtin(&call)
    }
}
