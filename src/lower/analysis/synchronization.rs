//! Finds the instructions that make it wrong to mark a kernel's objects `noalias`.

use crate::llvm::{AtomicOrdering, Effect, Opcode, Value};
use crate::lower::Job;
use crate::primitive::Primitive;

/// Whether an instruction orders memory between work-items other than by a barrier, or lets a buffer
/// be reached other than through its argument.
pub fn synchronizes<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
    if instruction.operands().any(is_known_address) {
        return true;
    }
    match (instruction.effect(), instruction.opcode()) {
        (Effect::Update, Some(Opcode::AtomicRMW)) => {
            instruction.ordering() != AtomicOrdering::Monotonic
        }
        (Effect::OrderedLoad | Effect::OrderedStore | Effect::Update | Effect::Fence, _) => true,
        (Effect::Load, _) => instruction.ty().is_pointer(),
        (_, Some(Opcode::IntToPtr)) => true,
        _ => job.primitives.of(instruction) == Some(Primitive::Lockstep),
    }
}

/// Whether a value is a constant `inttoptr`. A pointer that is loaded or converted from an argument folds
/// to that when the argument's value is a fact, and it may point into any buffer.
fn is_known_address(value: Value<'_>) -> bool {
    match value.expression_opcode() {
        Some(Opcode::GetElementPtr) => is_known_address(value.operand(0)),
        opcode => opcode == Some(Opcode::IntToPtr),
    }
}

#[cfg(test)]
mod tests {
    use super::synchronizes;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn relaxed_updates_order_nothing_and_loaded_pointers_can_point_anywhere() {
        let body = "%relaxed = atomicrmw add ptr %a, i32 1 monotonic
    %ordered = atomicrmw add ptr %a, i32 1 release
    %number = load i64, ptr %a
    %pointer = load ptr, ptr %a
    ret void";
        analyse(body, |it| {
            let found = ["relaxed", "ordered", "number", "pointer"]
                .map(|name| synchronizes(it.job, it.value(name)));
            assert_eq!(found, [false, true, false, true]);
        });
    }
}
