//! Drops `nsw`, `nuw` and `inbounds`, since checked code must still work if the module breaks those promises.
//!
//! To LLVM the result is then poison, and a check and the access that it guards could see different
//! values of one index. What SPIR-V itself leaves undefined has a value already, in all code that runs.

use crate::llvm::{Builder, IntPredicate, Opcode, Value};

/// Lets integers wrap and addresses leave their objects. Lowering clears the fast-math flags of all code.
pub(super) fn drop_promises<'c>(builder: &Builder<'c>, function: Value<'c>) {
    use Opcode::{Add, GetElementPtr, Mul, Shl, Sub};
    let may_promise =
        |it: &Value<'c>| matches!(it.opcode(), Some(Add | Sub | Mul | Shl | GetElementPtr));
    for instruction in function.instructions().filter(may_promise).collect::<Vec<_>>() {
        builder.before(instruction);
        let operands: Vec<_> = instruction.operands().collect();
        instruction.replace_by(builder.without_flags(instruction, &operands));
    }
}

/// Whether a sum, a difference or a product of scalars wraps, if it promises to have no signed overflow.
pub(super) fn overflows<'c>(builder: &Builder<'c>, instruction: Value<'c>) -> Option<Value<'c>> {
    let (opcode, ty) = (instruction.opcode()?, instruction.ty());
    if !instruction.no_wrap().0 || opcode == Opcode::Shl || !ty.is_int() {
        return None;
    }
    let wide = builder.context.int(2 * ty.bits().filter(|&bits| bits <= 64)?);
    let [left, right] = [0, 1].map(|at| builder.resize_signed(instruction.operand(at), wide));
    let exact = builder.binary(opcode, left, right);
    let wrapped = builder.resize_signed(builder.resize_signed(exact, ty), wide);
    Some(builder.icmp(IntPredicate::NE, exact, wrapped))
}
