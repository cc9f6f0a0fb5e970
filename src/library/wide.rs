//! Divisions and conversions of integers of 65 to 128 bits.
//!
//! For those LLVM calls a compiler's own runtime, which is no part of the C library. For a wider
//! integer it writes the code out, so that is what they become.

use crate::llvm::{Builder, Module, Opcode, Type, Value};

const WRITTEN_OUT: u32 = 192;

pub fn avoid_runtime_calls(module: &Module<'_>) {
    use Opcode::*;
    let (builder, int) = (Builder::new(module.context), module.context.int(WRITTEN_OUT));
    let is_affected = |ty: Type<'_>| matches!(ty.bits(), Some(65..=128));
    for it in module.functions().flat_map(Value::instructions).collect::<Vec<_>>() {
        let Some(opcode @ (UDiv | SDiv | URem | SRem | UIToFP | SIToFP | FPToUI | FPToSI)) =
            it.opcode()
        else {
            continue;
        };
        if !is_affected(it.ty()) && !is_affected(it.operand(0).ty()) {
            continue;
        }
        builder.before(it);
        let (wide, signed) = (int.shaped_like(it.ty()), matches!(opcode, SDiv | SRem | SIToFP));
        let widened = |index| builder.resize(it.operand(index), wide, signed);
        let narrowed = |result| builder.resize(result, it.ty(), false);
        it.replace_by(match opcode {
            UIToFP | SIToFP => builder.cast(opcode, widened(0), it.ty()),
            FPToUI | FPToSI => narrowed(builder.cast(opcode, it.operand(0), wide)),
            _ => narrowed(builder.binary(opcode, widened(0), widened(1))),
        });
    }
}
