//! Finds spin loops, which wait for another work-item. They can deadlock vector code: the work-item that
//! is waited for may be a lane of the same vector, which cannot go on until the loop ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BlockId, Graph, Roots};
use crate::llvm::{AtomicRMWBinOp, Effect, Opcode, Value};

/// Whether a branch in a loop depends on what a loop reads of other work-items' progress.
pub fn waits_for_others<'c>(graph: &Graph<'c>, roots: &Roots<'c>) -> bool {
    let in_loops = graph.instructions().filter(|&(id, _)| graph[id].depth > 0);
    Dependents::of_polls(in_loops.map(|(_, it)| it), roots)
        .any(|value| value.opcode() == Some(Opcode::Br))
}

/// Whether this loop may go round until another work-item acts. One that retries a compare-and-swap with
/// the value that it last saw ends by itself.
pub fn spins<'c>(graph: &Graph<'c>, roots: &Roots<'c>, header: BlockId) -> bool {
    let latch = graph[header].latch.unwrap_or(header);
    let place = |it: Value<'c>| graph.id(it.block()).filter(|id| (header..=latch).contains(id));
    let is_retry = |it: Value<'c>| {
        it.opcode() == Some(Opcode::AtomicCmpXchg)
            && place(it).is_some_and(|id| graph[id].header == Some(header))
            && it.operand(1).opcode().is_some_and(|_| place(it.operand(1)).is_some())
    };
    if graph.loop_instructions(header).any(is_retry) {
        return false;
    }
    let mut dependents = Dependents::of_polls(graph.loop_instructions(header), roots);
    while let Some(value) = dependents.next() {
        let Some(id) = place(value).filter(|_| value.opcode() == Some(Opcode::Br)) else {
            continue;
        };
        if graph[id].successors.iter().any(|&to| to > latch) {
            return true;
        }
        // The way taken decides the later phis and stores, and which branches before the latch are reached.
        for later in id.next().through(latch) {
            let block = graph[later].block;
            dependents.pending.extend(block.phis());
            dependents.pending.extend(block.instructions().filter(|&it| writes(it)));
            dependents.pending.extend(block.terminator().filter(|_| later != latch));
        }
    }
    false
}

/// The polls among some instructions, and those that depend on one through values or through memory.
struct Dependents<'a, 'c> {
    roots: &'a Roots<'c>,
    unseen: FxHashSet<Value<'c>>,
    /// What may read memory and has not been reached through it, by the root that it reads from.
    readers: FxHashMap<Option<Value<'c>>, Vec<Value<'c>>>,
    pending: Vec<Value<'c>>,
}

impl<'a, 'c> Dependents<'a, 'c> {
    fn of_polls(instructions: impl Iterator<Item = Value<'c>>, roots: &'a Roots<'c>) -> Self {
        let unseen: FxHashSet<_> = instructions.collect();
        let mut readers = FxHashMap::<_, Vec<_>>::default();
        for &reader in
            unseen.iter().filter(|it| matches!(it.effect(), Effect::Load | Effect::Unknown))
        {
            for pointer in pointers(reader) {
                readers.entry(roots.root(pointer)).or_default().push(reader);
            }
        }
        let pending = unseen.iter().copied().filter(|&it| polls(it)).collect();
        Self { roots, unseen, readers, pending }
    }

    fn follow_write(&mut self, pointer: Value<'c>) {
        match self.roots.root(pointer) {
            None => self.pending.extend(self.readers.drain().flat_map(|(_, readers)| readers)),
            root => {
                let readers = [root, None].map(|root| self.readers.remove(&root));
                self.pending.extend(readers.into_iter().flatten().flatten());
            }
        }
    }
}

impl<'c> Iterator for Dependents<'_, 'c> {
    type Item = Value<'c>;

    fn next(&mut self) -> Option<Value<'c>> {
        let value = std::iter::from_fn(|| self.pending.pop()).find(|it| self.unseen.remove(it))?;
        self.pending.extend(value.users());
        if writes(value) {
            for pointer in pointers(value) {
                self.follow_write(pointer);
            }
        }
        Some(value)
    }
}

/// Whether this is a plain store, or a call such as `memcpy`. What reads an atomic one is a poll itself.
fn writes(instruction: Value<'_>) -> bool {
    matches!(instruction.effect(), Effect::Store | Effect::Unknown)
}

/// The pointers through which an access or a call reaches memory.
fn pointers(instruction: Value<'_>) -> Vec<Value<'_>> {
    match instruction.accessed_pointer() {
        Some(pointer) => vec![pointer],
        None => {
            instruction.operands().filter(|it| it.ty().is_pointer() && !it.is_function()).collect()
        }
    }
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
    use super::{Roots, spins, waits_for_others};
    use crate::lower::analysis::testing::{analyse, counted_loop};

    /// Whether a loop that counts up to `end` waits, and whether it spins.
    fn check(end: &str, body: &str, expected: [bool; 2]) {
        analyse(&counted_loop("0", end, body), |it| {
            let roots = Roots::new(it.job, it.item, &it.graph);
            let spins = spins(&it.graph, &roots, it.block_of("i"));
            assert_eq!([waits_for_others(&it.graph, &roots), spins], expected, "{body}");
        });
    }

    #[test]
    fn a_loop_waits_if_its_exit_follows_a_poll() {
        check("%seen", "%seen = load atomic i32, ptr %a acquire, align 4", [true; 2]);
        check("%seen", "%seen = atomicrmw xchg ptr %a, i32 1 monotonic", [true; 2]);
        check("%seen", "%seen = atomicrmw add ptr %a, i32 1 monotonic", [false; 2]);
        check("%n", "%seen = load atomic i32, ptr %a acquire, align 4", [false; 2]);
    }

    #[test]
    fn a_poll_is_followed_through_the_object_that_it_is_stored_in() {
        for (source, waits) in [("%b", true), ("%c", false)] {
            let body = format!(
                "%polled = load volatile i32, ptr %a
                %place = getelementptr i32, ptr %b, i32 %n
                store i32 %polled, ptr %place
                %seen = load i32, ptr {source}"
            );
            check("%seen", &body, [waits; 2]);
        }
    }

    #[test]
    fn a_lock_spins_and_a_retry_does_not() {
        for (expected, is_lock) in [("0", true), ("%i", false)] {
            let body = format!(
                "%pair = cmpxchg ptr %a, i32 {expected}, i32 1 acquire monotonic
                %seen = extractvalue {{i32, i1}} %pair, 0"
            );
            check("%seen", &body, [true, is_lock]);
        }
    }
}
