//! The lifetimes of variables, and arrays whose length is known only at run time.

use spirv::Op;

use crate::llvm::{Opcode, Value};
use crate::model::{Instruction, TypeId};
use crate::translate::Body;
use crate::translate::declaration::variable::stated_alignment;
use crate::{Error, Result};

/// `OpLifetimeStart` and `OpLifetimeStop`.
pub fn lifetime(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<()> {
    let out = body.out;
    if out.mode.is_native() {
        return Ok(());
    }
    let pointer = body.value(instruction.id(0))?;
    // LLVM's markers are only for variables, and make one `undef` again where its lifetime starts.
    if out.mode.is_total() || pointer.opcode() != Some(Opcode::Alloca) {
        return Ok(());
    }
    // They also cover the whole variable, which a size of 0 means.
    let stated = u64::from(instruction.word(1));
    if stated == 0 || stated >= out.module.layout().size(pointer.allocated_type()) {
        out.builder.mark_lifetime(pointer, instruction.op == Op::LifetimeStart);
    }
    Ok(())
}

/// Allocates a variable-length array, or saves or restores the stack around one.
pub fn variable_length<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (source, types, out) = (body.source, body.types, body.out);
    if out.mode.is_gpu() {
        return Err(Error::unsupported("a variable-length array on a GPU"));
    }
    let is_untyped = instruction.op == Op::UntypedVariableLengthArrayINTEL;
    let operands = body.values_of(instruction.ids(is_untyped.into()))?;
    let element = match instruction.op {
        Op::RestoreMemoryINTEL => return Ok(out.builder.apply("llvm.stackrestore", &operands)),
        Op::SaveMemoryINTEL => {
            return Ok(out.builder.intrinsic(
                "llvm.stacksave",
                &[types.get(instruction.ty())?],
                &[],
            ));
        }
        _ if is_untyped => Some(TypeId(instruction.word(0))),
        _ => source.pointee(instruction.ty()),
    };
    let element = match element {
        Some(element) => types.memory_type(element)?,
        None => out.context.int(8),
    };
    let array = out.builder.alloca_array(element, operands[0]);
    if let Some(bytes) = stated_alignment(source, instruction.result_id()) {
        array.set_alignment(bytes.max(array.alignment()));
    }
    out.fill_unset(array);
    Ok(array)
}
