//! Finds spin loops, which wait for another work-item. They can deadlock vector code: the work-item that
//! is waited for may be a lane of the same vector, which cannot go on until the loop ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BlockId, Graph, Roots};
use crate::llvm::{AtomicRMWBinOp, Effect, IntPredicate, Opcode, Value};

/// Whether any loop [`spins`].
pub fn waits_for_others<'c>(graph: &Graph<'c>, roots: &Roots<'c>) -> bool {
    graph.instructions().any(|(id, it)| graph[id].depth > 0 && sees_others(it))
        && graph.loops().any(|(header, _)| spins(graph, roots, header))
}

/// Whether this loop may go round until another work-item acts.
pub fn spins<'c>(graph: &Graph<'c>, roots: &Roots<'c>, header: BlockId) -> bool {
    let latch = graph[header].latch.unwrap_or(header);
    let place = |it: Value<'c>| graph.id(it.block()).filter(|id| (header..=latch).contains(id));
    if retries(graph, header, latch) {
        return false;
    }
    let mut dependents = Dependents::of_polls(graph.loop_instructions(header), roots);
    let mut decided_from = latch.next();
    while let Some(value) = dependents.next() {
        let Some(id) = place(value).filter(|_| value.opcode() == Some(Opcode::Br)) else {
            continue;
        };
        if graph[id].successors.iter().any(|&to| to > latch) {
            return true;
        }
        // The way taken decides the later phis and stores, and which branches before the latch are reached.
        for later in id.next().through(latch).take_while(|&later| later < decided_from) {
            let block = graph[later].block;
            dependents.pending.extend(block.phis());
            dependents.pending.extend(block.instructions().filter(|&it| writes(it)));
            dependents.pending.extend(block.terminator().filter(|_| later != latch));
        }
        decided_from = decided_from.min(id.next());
    }
    false
}

/// Whether each round tries one compare-and-swap with the value that was last seen there, and the loop ends when
/// that succeeds. It fails only if another work-item's has succeeded, so it waits for nobody.
fn retries<'c>(graph: &Graph<'c>, header: BlockId, latch: BlockId) -> bool {
    let only_reads = |it: &Value<'c>| {
        matches!(it.effect(), Effect::Pure | Effect::Hint | Effect::Load | Effect::OrderedLoad)
    };
    let mut others = graph.loop_instructions(header).filter(|it| !only_reads(it));
    let (Some(swap), None) = (others.next(), others.next()) else { return false };
    let is_in_each_round = |it: Value<'c>| {
        let id = it.opcode().and_then(|_| graph.id(it.block()));
        id.is_some_and(|id| id >= header && graph.dominates(id, latch))
    };
    let has_inner_loop = graph.loop_blocks(header).any(|id| graph[id].header != Some(header));
    if swap.opcode() != Some(Opcode::AtomicCmpXchg) || !is_in_each_round(swap) || has_inner_loop {
        return false;
    }
    let is_result = |it: Value<'c>, member| {
        let it = without_casts(it);
        it.opcode() == Some(Opcode::ExtractValue)
            && it.operand(0) == swap
            && it.member_path() == [member]
    };
    let expected = without_casts(swap.operand(1));
    let is_fresh = |it: Value<'c>| {
        let reads_again = it.opcode() == Some(Opcode::Load) && it.operand(0) == swap.operand(0);
        is_result(it, 0) || reads_again && is_in_each_round(it)
    };
    let is_carried = expected.is_phi() && expected.block() == graph[header].block;
    let mut carried = is_carried.then(|| expected.incoming()).into_iter().flatten();
    let last_seen =
        carried.find(|edge| edge.1 == graph[latch].block).map_or(expected, |edge| edge.0);
    // Whether a condition is true on success, if it tells that at all.
    let on_success = |condition: Value<'c>| {
        if condition.opcode() != Some(Opcode::ICmp) {
            return is_result(condition, 1).then_some(true);
        }
        let [left, right] = [0, 1].map(|at| without_casts(condition.operand(at)));
        let compares = |old, other| is_result(old, 0) && other == expected;
        let is_equal = condition.int_predicate() == IntPredicate::EQ;
        let tells = is_equal || condition.int_predicate() == IntPredicate::NE;
        (tells && (compares(left, right) || compares(right, left))).then_some(is_equal)
    };
    let ends_on_success = |id: BlockId| {
        let Some(holds) = graph.condition(id).and_then(on_success) else { return false };
        let branch = graph[id].block.terminator().expect("it has a condition");
        let target = branch.successors().nth((!holds).into()).and_then(|block| graph.id(block));
        graph.dominates(id, latch) && target.is_some_and(|to| to > latch)
    };
    is_fresh(without_casts(last_seen)) && graph.loop_blocks(header).any(ends_on_success)
}

fn without_casts(mut value: Value<'_>) -> Value<'_> {
    while matches!(value.opcode(), Some(Opcode::BitCast | Opcode::Freeze)) {
        value = value.operand(0);
    }
    value
}

/// The memory that a pointer may reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum AliasClass<'c> {
    /// The object with this root, which overlaps no other.
    Distinct(Value<'c>),
    /// All the objects that may overlap each other, such as buffers of which no launch has told.
    Overlapping,
}

impl<'c> AliasClass<'c> {
    /// `None` if it may be of any class.
    fn of(pointer: Value<'c>, roots: &Roots<'c>) -> Option<Self> {
        let root = roots.root(pointer)?;
        Some(roots.distinct_object(root).map_or(Self::Overlapping, Self::Distinct))
    }
}

/// The polls among some instructions, and those that depend on one through values or through memory.
struct Dependents<'a, 'c> {
    roots: &'a Roots<'c>,
    unseen: FxHashSet<Value<'c>>,
    /// What may read memory and has not been reached through it, by the class that it reads from.
    readers: FxHashMap<Option<AliasClass<'c>>, Vec<Value<'c>>>,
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
                readers.entry(AliasClass::of(pointer, roots)).or_default().push(reader);
            }
        }
        let pending = polls(&unseen, roots);
        Self { roots, unseen, readers, pending }
    }

    fn follow_write(&mut self, pointer: Value<'c>) {
        match AliasClass::of(pointer, self.roots) {
            None => self.pending.extend(self.readers.drain().flat_map(|(_, readers)| readers)),
            class => {
                let readers = [class, None].map(|class| self.readers.remove(&class));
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

fn writes(instruction: Value<'_>) -> bool {
    use Effect::{OrderedStore, Store, Unknown, Update};
    matches!(instruction.effect(), Store | OrderedStore | Update | Unknown)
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

fn sees_others(instruction: Value<'_>) -> bool {
    matches!(instruction.effect(), Effect::OrderedLoad | Effect::Update)
}

/// Those of a loop's instructions that may give the same in every round until another work-item acts. A
/// counter that the loop only advances does not, but a semaphore, which it also sets back, does.
fn polls<'c>(instructions: &FxHashSet<Value<'c>>, roots: &Roots<'c>) -> Vec<Value<'c>> {
    let class = |it: Value<'c>| AliasClass::of(it.accessed_pointer()?, roots);
    let changes: FxHashSet<_> = instructions
        .iter()
        .filter(|it| matches!(it.effect(), Effect::OrderedStore | Effect::Update))
        .map(|&it| (class(it), counts_up(it)))
        .collect();
    let only_advances = |it: Value<'c>| {
        let Some(up) = counts_up(it) else { return false };
        let mut to_it =
            changes.iter().filter(|(other, _)| other.zip(class(it)).is_none_or(|(a, b)| a == b));
        to_it.all(|&(_, way)| way == Some(up))
    };
    instructions.iter().copied().filter(|&it| sees_others(it) && !only_advances(it)).collect()
}

/// The direction of an atomic operation that adds or subtracts a constant.
fn counts_up(instruction: Value<'_>) -> Option<bool> {
    if instruction.opcode() != Some(Opcode::AtomicRMW) {
        return None;
    }
    let step = instruction.operand(1).as_signed().filter(|&step| step != 0)?;
    match instruction.atomic_operation() {
        AtomicRMWBinOp::Add => Some(step > 0),
        AtomicRMWBinOp::Sub => Some(step < 0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{Roots, waits_for_others};
    use crate::lower::analysis::testing::{analyse, counted_loop};

    /// Whether a loop that counts up to `end` waits.
    fn check(end: &str, body: &str, expected: bool) {
        analyse(&counted_loop("0", end, body), |it| {
            let roots = Roots::new(it.job, it.item, &it.graph);
            assert_eq!(waits_for_others(&it.graph, &roots), expected, "{body}");
        });
    }

    #[test]
    fn a_loop_waits_if_its_exit_follows_a_poll() {
        check("%seen", "%seen = load atomic i32, ptr %a acquire, align 4", true);
        check("%seen", "%seen = atomicrmw xchg ptr %a, i32 1 monotonic", true);
        check("%seen", "%seen = atomicrmw add ptr %a, i32 1 monotonic", false);
        check("%n", "%seen = load atomic i32, ptr %a acquire, align 4", false);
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
            check("%seen", &body, waits);
        }
    }

    #[test]
    fn a_poll_is_followed_through_atomic_and_volatile_writes() {
        for write in
            ["store volatile i32 %polled, ptr %b", "atomicrmw xchg ptr %b, i32 %polled monotonic"]
        {
            let body =
                format!("%polled = load volatile i32, ptr %a\n{write}\n%seen = load i32, ptr %b");
            check("%seen", &body, true);
        }
    }

    #[test]
    fn a_counter_that_is_set_back_is_a_semaphore() {
        for (second, waits) in [("sub ptr %a", true), ("add ptr %a", false), ("sub ptr %b", false)]
        {
            let body = format!(
                "%seen = atomicrmw add ptr %a, i32 1 monotonic\natomicrmw {second}, i32 1 monotonic"
            );
            check("%seen", &body, waits);
        }
    }

    #[test]
    fn buffers_that_may_overlap_count_as_one() {
        let relay = "%polled = load volatile i32, ptr %a
            store i32 %polled, ptr %c
            %seen = load i32, ptr %d";
        check("%seen", relay, true);
        let semaphore = "%seen = atomicrmw add ptr %c, i32 1 monotonic
            atomicrmw sub ptr %d, i32 1 monotonic";
        check("%seen", semaphore, true);
    }

    #[test]
    fn a_lock_waits_and_a_retry_does_not() {
        for (expected, ends, waits) in [
            ("%last", "extractvalue {i32, i1} %pair, 1", false),
            ("%loaded", "icmp eq i32 %seen, %loaded", false),
            ("0", "extractvalue {i32, i1} %pair, 1", true),
            ("%loaded", "icmp eq i32 %seen, 0", true),
            ("%last", "icmp ne i32 %seen, %last", true),
        ] {
            let body = format!(
                "entry: br label %loop
                loop: %last = phi i32 [0, %entry], [%seen, %loop]
                %loaded = load volatile i32, ptr %a
                %pair = cmpxchg ptr %a, i32 {expected}, i32 1 acquire monotonic
                %seen = extractvalue {{i32, i1}} %pair, 0
                %ends = {ends}
                br i1 %ends, label %exit, label %loop
                exit: ret void"
            );
            analyse(&body, |it| {
                let roots = Roots::new(it.job, it.item, &it.graph);
                assert_eq!(waits_for_others(&it.graph, &roots), waits, "{body}");
            });
        }
    }
}
