//! Keeps the way out of a shader's loop inside that loop, where it has a sub-group operation.
//!
//! In `for (;;) if (x == first(x)) { add(x); break; }` each round's invocations add by themselves. But
//! to LLVM a block that cannot reach the loop's header comes after the loop, where all invocations
//! have met again. So such a block gets an edge back to the header, which is never taken.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Op};

use super::Translator;
use crate::builtin::{Effects, Operation};
use crate::llvm::{Block, Value};
use crate::model::{Flow, Function, Instruction, Module};

/// The function that gives the condition of such an edge. It is false, which no pass may know.
pub(crate) const NEVER: &str = "spirl.never";

/// For each block that needs them, the headers of the loops that it must stay in.
pub(super) type Strays = FxHashMap<u32, Vec<u32>>;

fn may_involve_others(instruction: Instruction) -> bool {
    let row = Operation::Core(instruction.op).row();
    instruction.op == Op::FunctionCall || row.is_some_and(|it| it.effects == Effects::Convergent)
}

fn has_sub_groups(source: &Module) -> bool {
    use Capability::*;
    let all = GroupNonUniform as u32..=GroupNonUniformQuad as u32;
    source
        .capabilities
        .iter()
        .any(|&it| all.contains(&(it as u32)) || matches!(it, SubgroupBallotKHR | SubgroupVoteKHR))
}

/// The blocks from which a loop can go round again, or none if it never does.
fn cycle(flow: &Flow, header: u32) -> FxHashSet<u32> {
    let is_inside = |&block: &u32| flow.is_reachable(block) && flow.dominates(header, block);
    let (mut blocks, mut pending) = (FxHashSet::default(), vec![header]);
    while let Some(block) = pending.pop() {
        let inside = flow.predecessors.of(block).iter().copied().filter(is_inside);
        pending.extend(inside.filter(|&it| blocks.insert(it)));
    }
    blocks
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn strays(&self, function: &Function) -> Strays {
        let (source, mut strays) = (self.source, Strays::default());
        if !self.runs_shader() || !self.out.target.is_cpu || !has_sub_groups(source) {
            return strays;
        }
        let flow = Flow::of(source, function);
        let code = |block: u32| source.instructions(&function.blocks[block as usize]);
        let involved = flow.order.iter().filter(|&&block| code(block).any(may_involve_others));
        let involved: Vec<_> = involved.copied().collect();
        for &header in &flow.order {
            let Some(merge) = code(header).find(|it| it.op == Op::LoopMerge) else { continue };
            let (merge, cycle) = (source.block_index(merge.id(0)) as u32, cycle(&flow, header));
            let is_after = |block| flow.is_reachable(merge) && flow.dominates(merge, block);
            for &block in involved.iter().filter(|it| !cycle.is_empty() && !cycle.contains(it)) {
                if flow.dominates(header, block) && !is_after(block) {
                    strays.entry(block).or_default().push(header);
                }
            }
        }
        strays
    }

    /// Branches back to a header that has its phis already, and goes on in a new block.
    pub(super) fn stay_in_loop(&self, header: Block<'c>) {
        let (out, builder) = (&self.out, &self.out.builder);
        let ty = out.context.int(1).function(&[], false);
        let never =
            out.module.function(NEVER).unwrap_or_else(|| out.declare(NEVER, ty, Effects::Memory));
        let (here, next) = (builder.block(), builder.new_block(""));
        header.phis().for_each(|phi: Value<'c>| phi.add_incoming(phi.ty().poison(), here));
        builder.branch(out.call(ty, never, &[]), header, next);
        builder.at_end(next);
    }
}
