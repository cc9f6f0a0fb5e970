//! Unrolls the loops that keep a small private array out of registers.

use crate::Result;
use crate::llvm::{LoopHints, Opcode, Type, Value};
use crate::lower::Job;
use crate::lower::analysis::{Graph, Linear, accessed, gep_terms};

const LARGEST_ARRAY_BYTES: u64 = 512;
/// In instructions: one round, and all of them.
const LARGEST_BODY: usize = 160;
const LARGEST_UNROLLED: u64 = 4000;
/// What an access to a buffer counts as, since it may become a gather.
const ACCESS_SIZE: u64 = 16;

/// The kind of metadata that tells our requests from the source's.
const ASKED: &str = "spirl.unroll";

/// Unrolls those loops, and the ones that LLVM picks by itself.
pub(super) fn unroll<'c>(job: &Job<'c, '_>, function: Value<'c>) -> Result<()> {
    ask_for_registers(job, function);
    job.run_passes("function(loop(loop-instsimplify,loop-deletion,loop-unroll-full),sroa)")?;
    // A later pass would unroll in part what has proved too long.
    let latches = function.blocks().filter_map(|block| block.terminator());
    for latch in latches.filter(|&it| job.context.attached_numbers::<0>(it, ASKED).is_some()) {
        LoopHints::new(job.context).attach(&[latch]);
    }
    Ok(())
}

/// Asks LLVM to unroll fully each short loop whose counter indexes a small private array, by
/// itself or through a table of constants.
fn ask_for_registers<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let graph = Graph::new(function);
    // Unlike `unroll.full`, this keeps a limit on the size. Only LLVM knows that, since an access may
    // be skipped in most rounds, and the loops within are unrolled first.
    let mut hints = LoopHints::new(job.context);
    hints.add("llvm.loop.unroll.enable", &[]);
    hints.add("llvm.loop.unroll.runtime.disable", &[]);
    for (header, rounds) in most_rounds(job, &graph).into_iter().enumerate() {
        let Some((rounds, latch)) = rounds.zip(graph.nodes[header].latch) else { continue };
        let body = || graph.nodes[header..=latch].iter().flat_map(|it| it.block.instructions());
        if body().nth(LARGEST_BODY).is_none()
            && rounds * body().map(size).sum::<u64>() <= LARGEST_UNROLLED
            && let Some(branch) = graph.nodes[latch].block.terminator()
        {
            hints.clone().attach(&[branch]);
            job.context.attach(branch, ASKED, job.context.numbers(&[]));
        }
    }
}

/// By header. A loop whose counter indexes an array seldom runs more often than that has elements.
fn most_rounds<'c>(job: &Job<'c, '_>, graph: &Graph<'c>) -> Vec<Option<u64>> {
    let (layout, mut rounds) = (job.module.layout(), vec![None; graph.end()]);
    let geps = graph.instructions().map(|it| it.1).filter(|it| it.gep_base().is_some());
    let private = geps.filter(|&gep| object(gep).opcode() == Some(Opcode::Alloca));
    let mut pending: Vec<_> = private.map(|gep| (gep, object(gep).allocated_type())).collect();
    while let Some((gep, array)) = pending.pop() {
        let bytes @ ..=LARGEST_ARRAY_BYTES = layout.size(array) else { continue };
        let mut sum = Linear::default();
        gep_terms(gep, layout).terms.iter().for_each(|&(index, by)| sum.add_low_word(index, by));
        for (index, step) in sum.terms {
            pending.extend(table_entry(index).filter(|_| !object(gep).is_constant()));
            let Some(header) = is_counter(index).then(|| graph.id(index.block())).flatten() else {
                continue;
            };
            let most = bytes / step.unsigned_abs().max(1);
            rounds[header] = Some(rounds[header].map_or(most, |other| most.min(other)));
        }
    }
    rounds
}

/// The address of a number that is read from a table of constants, and the type of that table.
fn table_entry<'c>(mut index: Value<'c>) -> Option<(Value<'c>, Type<'c>)> {
    if matches!(index.opcode(), Some(Opcode::ZExt | Opcode::SExt)) {
        index = index.operand(0);
    }
    let gep = (index.opcode() == Some(Opcode::Load)).then(|| index.operand(0))?;
    let table = object(gep.gep_base()?);
    (table.is_global_variable() && table.is_read_only()).then(|| (gep, table.value_type()))
}

/// What a pointer is a few steps into.
fn object(pointer: Value<'_>) -> Value<'_> {
    (0..4).fold(pointer, |pointer, _| pointer.gep_base().unwrap_or(pointer))
}

/// Accesses to variables and constants are the ones that unrolling removes.
fn size(instruction: Value<'_>) -> u64 {
    let target = accessed(instruction).map(|(operand, _)| object(instruction.operand(operand)));
    let stays = target.is_some_and(|it| it.opcode() != Some(Opcode::Alloca) && !it.is_constant());
    if stays { ACCESS_SIZE } else { 1 }
}

/// A phi that moves by a constant in every round, so that unrolling makes it one.
fn is_counter<'c>(value: Value<'c>) -> bool {
    let steps = |next: Value<'c>| {
        next.opcode() == Some(Opcode::Add)
            && next.operand(0) == value
            && next.operand(1).is_constant()
    };
    value.is_phi() && value.operands().any(steps)
}
