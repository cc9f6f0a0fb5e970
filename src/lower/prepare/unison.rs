//! Runs a loop without a mask for as long as all lanes stay in it.
//!
//! The lanes of `for (i = id; i < n; i += size)` part only in the last round. So the loop ends as soon
//! as any lane would leave, which makes it uniform, and a copy of it finishes the others.

use super::copy::Copier;
use crate::llvm::Value;
use crate::lower::Job;
use crate::lower::analysis::{BlockId, Divergence, Graph};
use crate::lower::primitive::Primitive;

const LARGEST_BODY: usize = 400;

/// Says whether it changed the function, which must then be normalised.
pub(in crate::lower) fn run_loops_in_unison<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
) -> bool {
    let mut end_of_last = 0;
    for (header, node) in graph.nodes.iter().enumerate() {
        let Some(latch) = node.latch.filter(|_| header >= end_of_last) else { continue };
        let mut body = graph.nodes[header..=latch].iter().flat_map(|it| it.block.instructions());
        let is_worth_it = shapes.flow.divergent_loops[header]
            && shapes.flow.steps[node.parent].mask == 0
            && graph.condition(latch).is_some_and(|it| shapes.shape(it).expected().is_some())
            && graph.exits(header).count() == 1
            && body.nth(LARGEST_BODY).is_none();
        if is_worth_it {
            split_loop(job, graph, header, latch);
            // The next loop must not start in the exit block, which the graph no longer describes.
            end_of_last = latch + 1;
        }
    }
    end_of_last > 0
}

fn split_loop<'c>(job: &Job<'c, '_>, graph: &Graph<'c>, header: BlockId, latch: BlockId) {
    let blocks: Vec<_> = graph.nodes[header..=latch].iter().map(|node| node.block).collect();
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
