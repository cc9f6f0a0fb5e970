//! Unrolls the loops that keep a small private array out of registers.

use cranelift_entity::SecondaryMap;

use crate::Result;
use crate::llvm::{Linear, LoopHints, Opcode, Type, Value, gep_terms};
use crate::lower::analysis::{BlockId, Graph, Roots};
use crate::lower::{Job, Rule};
use crate::primitive::Item;

const LARGEST_ARRAY_BYTES: u64 = 512;
/// The most instructions in the body of a loop, and in the whole of it once it is unrolled.
const LARGEST_BODY: usize = 160;
const LARGEST_UNROLLED: u64 = 4000;
/// What an access to a buffer counts as, since it may become a gather.
const ACCESS_SIZE: u64 = 16;

/// The kind of metadata that tells our requests from the source's.
const ASKED: &str = "spirl.unroll";

/// Unrolls those loops, and the ones that LLVM picks by itself.
pub fn unroll<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<()> {
    if job.uses(Rule::UnrollArrays) {
        ask_for_registers(job, item);
        for callee in job.live_functions().filter(|&it| it != item.function) {
            ask_for_registers(job, &Item::callee(callee));
        }
    }
    job.run_passes("function(loop(loop-instsimplify,loop-deletion,loop-unroll-full),sroa)")?;
    // Takes the request off each loop that was too long to unroll fully, or a later pass would unroll it
    // partially.
    let latches =
        job.live_functions().flat_map(Value::blocks).filter_map(|block| block.terminator());
    for latch in latches.filter(|&it| job.context.attached_numbers::<0>(it, ASKED).is_some()) {
        LoopHints::new(job.context).attach(&[latch]);
    }
    Ok(())
}

/// Asks LLVM to unroll fully each short loop whose counter indexes a small private array, by
/// itself or through a table of constants.
fn ask_for_registers<'c>(job: &Job<'c, '_>, item: &Item<'c>) {
    let graph = Graph::new(item.function);
    let roots = Roots::new(job, item, &graph);
    // `unroll.enable` leaves LLVM its own limit on the size, which `unroll.full` would lift. Our estimate
    // is not enough: the trip count is guessed from the array's length, and inner loops grow when they
    // are unrolled first.
    let mut hints = LoopHints::new(job.context);
    hints.add("llvm.loop.unroll.enable", &[]);
    hints.add("llvm.loop.unroll.runtime.disable", &[]);
    let most_rounds = most_rounds(job, &graph, &roots);
    for (header, latch) in graph.loops() {
        let body = || graph.loop_instructions(header);
        if let Some(rounds) = most_rounds[header]
            && body().nth(LARGEST_BODY).is_none()
            && rounds * body().map(|it| size(&roots, it)).sum::<u64>() <= LARGEST_UNROLLED
            && let Some(branch) = graph[latch].block.terminator()
        {
            hints.clone().attach(&[branch]);
            job.context.attach(branch, ASKED, job.context.numbers(&[]));
        }
    }
}

/// For each loop's header, a guess of its trip count: the length of the shortest small array that its
/// counter indexes.
fn most_rounds<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    roots: &Roots<'c>,
) -> SecondaryMap<BlockId, Option<u64>> {
    let (layout, mut rounds) = (job.module.layout(), SecondaryMap::<_, Option<u64>>::new());
    // Each `getelementptr` into an array, with that array's type, and whether it is a private variable.
    let mut pending = Vec::new();
    for (_, gep) in graph.instructions().filter(|(_, it)| it.is_gep()) {
        if let Some(variable) = roots.root(gep).filter(|it| it.opcode() == Some(Opcode::Alloca)) {
            pending.push((gep, variable.allocated_type(), true));
        }
    }
    while let Some((gep, array, is_private)) = pending.pop() {
        let bytes @ ..=LARGEST_ARRAY_BYTES = layout.size(array) else { continue };
        let mut sum = Linear::default();
        gep_terms(gep, layout).terms.iter().for_each(|&(index, by)| sum.add_low_word(index, by));
        for (index, step) in sum.terms {
            if let Some((entry, table)) = table_entry(roots, index).filter(|_| is_private) {
                pending.push((entry, table, false));
            }
            if is_counter(index)
                && let Some(header) = graph.id(index.block())
            {
                let most = bytes / step.unsigned_abs().max(1);
                rounds[header] = Some(rounds[header].map_or(most, |other| most.min(other)));
            }
        }
    }
    rounds
}

/// The address of a number that is read from a table of constants, and the type of that table.
fn table_entry<'c>(roots: &Roots<'c>, mut index: Value<'c>) -> Option<(Value<'c>, Type<'c>)> {
    if matches!(index.opcode(), Some(Opcode::ZExt | Opcode::SExt)) {
        index = index.operand(0);
    }
    let gep = (index.opcode() == Some(Opcode::Load))
        .then(|| index.operand(0))
        .filter(|it| it.is_gep())?;
    let table = roots.root(gep)?;
    (table.is_global_variable() && table.is_read_only()).then(|| (gep, table.value_type()))
}

/// What an instruction counts as in the unrolled loop. An access to a variable or a constant will fold away.
fn size<'c>(roots: &Roots<'c>, instruction: Value<'c>) -> u64 {
    let Some(pointer) = instruction.accessed_pointer() else { return 1 };
    let goes = roots
        .root(pointer)
        .is_some_and(|it| it.opcode() == Some(Opcode::Alloca) || it.is_constant());
    if goes { 1 } else { ACCESS_SIZE }
}

/// Whether a value is an induction variable: a phi that grows by a constant in every round.
fn is_counter<'c>(value: Value<'c>) -> bool {
    let steps = |next: Value<'c>| {
        next.opcode() == Some(Opcode::Add)
            && next.operand(0) == value
            && next.operand(1).is_constant()
    };
    value.is_phi() && value.operands().any(steps)
}
