//! Unrolls row walks, and splits loops into a uniform main loop and a masked remainder.

use super::copy::Copier;
use super::{SIMPLIFY, normalize};
use crate::Result;
use crate::llvm::{LoopHints, Value};
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Graph};
use crate::lower::choices::LoopRewrites;
use crate::primitive::Primitive;

const UNROLL_AS_ASKED: &str = "loop-unroll<no-partial;no-peeling;no-upperbound;O1>";

pub fn rewrite_loops<'c>(job: &Job<'c, '_>, functions: Vec<LoopRewrites<'c>>) -> Result<()> {
    for LoopRewrites { graph, unrolled, split } in &functions {
        for &(header, rounds) in unrolled {
            let mut hints = LoopHints::new(job.context);
            hints.add("llvm.loop.unroll.count", &[job.context.i32(rounds as i32)]);
            hints.attach(graph[header].block.terminator().as_slice());
        }
        split.iter().for_each(|&header| split_loop(job, graph, header));
    }
    if functions.iter().any(|it| !it.unrolled.is_empty()) {
        normalize(job, &format!("{UNROLL_AS_ASKED},{SIMPLIFY}"))?;
    } else if functions.iter().any(|it| !it.split.is_empty()) {
        normalize(job, "no-op-function")?;
    }
    Ok(())
}

/// The lanes of `for (i = id; i < n; i += size)` diverge only in the last round. So the main loop ends as soon
/// as any lane would leave, which makes it uniform, and a masked copy of it finishes the other lanes.
fn split_loop<'c>(job: &Job<'c, '_>, graph: &Graph<'c>, header: BlockId) {
    let blocks: Vec<_> = graph.loop_blocks(header).map(|id| graph[id].block).collect();
    let (first, last) = (blocks[0], blocks[blocks.len() - 1]);
    let branch = last.terminator().expect("the function is complete");
    let exit = branch.successors().find(|&to| to != first).expect("the latch leaves the loop");
    let from_latch =
        |phi: Value<'c>| phi.incoming().find(|edge| edge.1 == last).map_or(phi, |edge| edge.0);

    let builder = job.builder();
    builder.before(branch);
    let condition = branch.operand(0);
    let stays =
        if branch.successors().next() == Some(first) { condition } else { builder.not(condition) };
    let results: Vec<_> = exit.phis().collect();
    builder.split_before(
        exit.instructions().find(|it| !it.is_phi()).expect("a block ends in a terminator"),
    );
    let (parted, resume, finished) =
        (builder.block(), builder.new_block(""), builder.new_block(""));
    builder.branch(stays, resume, exit);

    builder.at_end(resume);
    let mut copier = Copier::continuing(builder);
    copier.elsewhere.insert(parted, finished);
    copier.blocks(&blocks, |_, _| {});
    for phi in first.phis() {
        copier.value(phi).add_incoming(from_latch(phi), resume);
    }
    let builder = &copier.builder;
    builder.at_end(finished);
    builder.jump(exit);
    builder.before(exit.instructions().next().expect("a block ends in a terminator"));
    for result in results {
        let joined = builder.phi(result.ty(), &[]);
        result.replace_uses(joined);
        joined.add_incoming(result, parted);
        joined.add_incoming(copier.value(from_latch(result)), finished);
    }

    builder.before(branch);
    builder.branch(
        job.primitives.call(builder, Primitive::All, stays.ty(), &[stays]),
        first,
        parted,
    );
    branch.erase();
}
