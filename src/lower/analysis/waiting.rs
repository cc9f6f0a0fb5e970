//! Loops that wait for another work-item. In lockstep, that one could be a lane that waits for them.

use rustc_hash::FxHashSet;

use super::Graph;
use crate::llvm::{AtomicRMWBinOp, Effect, Opcode, Value};

/// Whether a branch in a loop depends on what that loop reads of other work-items' progress.
pub fn waits_for_others(graph: &Graph<'_>) -> bool {
    let is_in_loop = |it: &Value<'_>| graph.id(it.block()).is_some_and(|id| graph[id].depth > 0);
    let instructions = graph.instructions().map(|(_, it)| it);
    let mut pending: Vec<_> = instructions.filter(|it| polls(*it) && is_in_loop(it)).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.opcode() == Some(Opcode::Br) {
            return true;
        }
        pending.extend(value.users().filter(|it| is_in_loop(it) && seen.insert(*it)));
    }
    false
}

/// Whether an instruction may give the same in every round until another work-item acts. A counter that
/// every call advances does not.
fn polls(instruction: Value<'_>) -> bool {
    let counts = || {
        instruction.opcode() == Some(Opcode::AtomicRMW)
            && matches!(instruction.atomic_operation(), AtomicRMWBinOp::Add | AtomicRMWBinOp::Sub)
            && instruction.operand(1).as_unsigned().is_some_and(|step| step != 0)
    };
    matches!(instruction.effect(), Effect::OrderedLoad | Effect::Update) && !counts()
}

#[cfg(test)]
mod tests {
    use super::waits_for_others;
    use crate::lower::analysis::testing::{analyse, counted_loop};

    #[test]
    fn a_loop_waits_if_its_exit_follows_a_poll() {
        for (end, body, waits) in [
            ("%seen", "%seen = load atomic i32, ptr %a acquire, align 4", true),
            ("%seen", "%seen = atomicrmw xchg ptr %a, i32 1 monotonic", true),
            ("%seen", "%seen = atomicrmw add ptr %a, i32 1 monotonic", false),
            ("%n", "%seen = load atomic i32, ptr %a acquire, align 4", false),
        ] {
            analyse(&counted_loop("0", end, body), |it| {
                assert_eq!(waits_for_others(&it.graph), waits, "{body}")
            });
        }
    }
}
