//! Memory that may be read before it is written.
//!
//! Translation fills each unset variable with zeros, so that LLVM folds no load of it to `undef`. That
//! is free for a variable that ends in registers. One that stays in memory moves to the group's
//! scratch memory, of whose contents LLVM knows nothing, so there the fill can go again.

use super::normalize;
use super::scalarize::split_composite_operations;
use crate::Result;
use crate::llvm::{Opcode, Value};
use crate::lower::Job;
use crate::primitive::Primitive;
use crate::translate::UNSET;

/// A fill of up to this many bytes costs too little to take out.
const LARGEST_KEPT: u64 = 32;

/// Replaces the zero of each large fill by an opaque byte. If LLVM saw the zero, it would drop the
/// program's own later stores of zero as redundant, and they would be missing once the fill is gone.
pub(super) fn hide_fills<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let builder = job.builder();
    let is_large_fill = |&it: &Value<'c>| {
        it.opcode() == Some(Opcode::Call)
            && job.context.attached_numbers::<0>(it, UNSET).is_some()
            && it.operand(2).as_unsigned().is_some_and(|bytes| bytes > LARGEST_KEPT)
    };
    for (number, fill) in (0..).zip(function.instructions().filter(is_large_fill)) {
        builder.before(fill);
        let number = [job.context.i32(number)];
        fill.set_operand(
            1,
            job.primitives.call(&builder, Primitive::Unset, job.context.int(8), &number),
        );
    }
}

/// Whether an instruction is a fill that [`drop_fills`] will decide about.
pub(super) fn is_hidden_fill<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
    instruction.called_intrinsic() == Some("llvm.memset")
        && job.primitives.of(instruction.operand(1)) == Some(Primitive::Unset)
}

/// Drops the hidden fills, and accesses `bool`s as bytes. It must follow the last promotion of variables
/// to registers.
pub fn finalize_unset_memory(job: &Job<'_, '_>) -> Result<()> {
    let mut has_new_loops = false;
    for function in job.live_functions() {
        if drop_fills(job, function) && job.lanes > 1 {
            split_composite_operations(job, function);
            has_new_loops = true;
        }
    }
    if has_new_loops {
        normalize(job, "no-op-function")?;
    }
    job.live_functions().for_each(|function| widen_bools(job, function));
    Ok(())
}

/// Says whether any fill had to stay.
fn drop_fills<'c>(job: &Job<'c, '_>, function: Value<'c>) -> bool {
    let bytes =
        function.instructions().filter(|&it| job.primitives.of(it) == Some(Primitive::Unset));
    let mut keeps_any = false;
    for byte in bytes.collect::<Vec<_>>() {
        let (fills, reads): (Vec<_>, Vec<_>) =
            byte.users().partition(|&it| is_hidden_fill(job, it));
        // If LLVM has forwarded the byte to some load, that load reads zero. The fill then stays, so that
        // the other loads do too.
        if reads.is_empty() {
            fills.into_iter().for_each(Value::erase)
        } else {
            keeps_any |= !fills.is_empty()
        }
        byte.replace_by(byte.ty().zero());
    }
    keeps_any
}

/// Accesses each `bool` in memory as a byte. LLVM takes the rest of an `i1`'s byte to be zero, which in
/// unset memory it need not be.
fn widen_bools<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let (builder, bool, byte) = (job.builder(), job.context.int(1), job.context.int(8));
    for access in function.instructions().collect::<Vec<_>>() {
        match access.opcode() {
            Some(Opcode::Load) if access.ty() == bool => {
                builder.before(access);
                let load = builder.load(byte, access.operand(0));
                load.set_volatile(access.is_volatile());
                access.replace_by(builder.resize(load, bool, false));
            }
            Some(Opcode::Store) if access.operand(0).ty() == bool => {
                builder.before(access);
                access.set_operand(0, builder.resize(access.operand(0), byte, false));
            }
            _ => {}
        }
    }
}
