//! What shaders add to kernels: an interface of variables, a few instructions, and metadata.
//! `docs/shader-ir.md` defines the result.

pub mod clearing;
pub mod ending;
pub mod glsl;
pub mod metadata;
pub mod print;
pub mod reconvergence;
#[cfg(test)]
mod tests;
pub mod variable;
pub mod vendor;

use spirv::Op;

use super::Body;
use super::call::{Call, Operand, decode};
use super::memory::layout::{array_stride, member_offset};
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::{Instruction, TypeId};
use crate::{Error, Result};

/// Whether an instruction ends the invocation, or its part in a ray's traversal.
pub fn ends_invocation(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Kill | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT
    )
}

pub fn end_invocation<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let call = decode::translate(body, Operation::Core(instruction.op), instruction)?;
    body.out.mark(call.callee(), "noreturn");
    Ok(body.out.builder.unreachable())
}

/// The length of a block's runtime array. The IR's struct has other fields than the block has members,
/// so the call takes the array's offset and stride in place of the member's index.
pub fn array_length<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (source, context) = (body.source, body.out.context);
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
    let mut operands = vec![Operand::of(body, pointer)?];
    let numbers = [member_offset(source, block, member)?, stride];
    operands.extend(numbers.map(|number| Operand::literal(context, number)));
    let operation = Operation::Core(Op::ArrayLength);
    let call = Call::typed(body.types, operation, operands, instruction.result_type)?;
    body.out.call_builtin(&call)
}
