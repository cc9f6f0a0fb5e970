//! `freeze`. SPIR-V has no poison, but a consumer may make some of an `OpUndef` or of a broken promise
//! such as `NoSignedWrap`. So whatever feeds a `freeze` gets neither, and the `freeze` itself goes.

use rustc_hash::FxHashSet;

use super::Legalizer;
use crate::llvm::{Opcode, Value};

/// Gives the instructions whose promises must not be written.
pub(super) fn remove<'c>(it: &Legalizer<'_, 'c>) -> FxHashSet<Value<'c>> {
    let instructions = it.module.functions().flat_map(Value::instructions);
    let freezes: Vec<_> = instructions.filter(|it| it.opcode() == Some(Opcode::Freeze)).collect();
    let (mut frozen, mut pending) = (FxHashSet::default(), freezes.clone());
    while let Some(instruction) = pending.pop() {
        for (index, operand) in (0..).zip(instruction.operands()) {
            if operand.is_undefined() && !operand.ty().is_opaque() {
                instruction.set_operand(index, operand.ty().zero());
            } else if operand.opcode().is_some_and(|it| it != Opcode::Load)
                && frozen.insert(operand)
            {
                pending.push(operand);
            }
        }
    }
    for freeze in freezes {
        frozen.remove(&freeze);
        freeze.replace_by(freeze.operand(0));
    }
    frozen
}
