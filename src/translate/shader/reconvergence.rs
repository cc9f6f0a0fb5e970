//! Keeps inside its loop the code of a shader that other invocations of the sub-group depend on.
//!
//! In `for (;;) if (x == first(x)) { add(x); break; }` each round's invocations add by themselves. But
//! to LLVM a block that cannot reach the loop's header comes after the loop, where all invocations
//! have met again. So such a block gets an edge back to the header, which is never taken.
//!
//! LLVM also makes such blocks, when it jumps from `done = true` straight past the test of `done`. So
//! where the ways join again there is a call, which it may not copy.
//!
//! The same holds for the atomic that releases a lock, for which the other lanes are spinning.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Op};

use crate::builtin::{Effects, Form, Operation};
use crate::llvm::{Block, Type, Value};
use crate::model::{Flow, Function, Id, Instruction, Module};
use crate::translate::Translator;

/// The function that gives the condition of such an edge. It is false, which no pass may know.
pub(crate) const NEVER: &str = "spirl.never";

/// The function that is called where ways join. It does nothing, which no pass may know.
pub(crate) const MEET: &str = "spirl.meet";

/// What the blocks of a function need ahead of their terminators.
#[derive(Default)]
pub struct Ties {
    meetings: FxHashSet<u32>,
    /// For a block, the headers of the loops that it must stay in.
    strays: FxHashMap<u32, Vec<u32>>,
}

fn involves_others(instruction: Instruction) -> bool {
    let row = Operation::Core(instruction.op).row();
    instruction.op == Op::MemoryBarrier
        || row.is_some_and(|it| {
            it.effects == Effects::Convergent || matches!(it.form, Form::Atomic(_))
        })
}

/// The functions that involve others, by themselves or through their calls.
fn involving_functions(source: &Module) -> FxHashSet<Id> {
    let (mut callers, mut pending) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for function in &source.functions {
        function.callees.iter().for_each(|&it| callers.entry(it).or_default().push(function.id));
        let mut code = function.reachable_blocks().flat_map(|block| source.instructions(block));
        // A declaration may stand for any function that the module exports.
        if function.blocks.is_empty() || code.any(involves_others) {
            pending.push(function.id);
        }
    }
    let mut found = FxHashSet::default();
    while let Some(function) = pending.pop() {
        found.insert(function);
        pending.extend(callers.remove(&function).into_iter().flatten());
    }
    found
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
    pub fn ties(&mut self, function: &Function) -> Ties {
        let (source, mut ties) = (self.source, Ties::default());
        if !self.shader.runs_in_lanes || !has_sub_groups(source) {
            return ties;
        }
        let involving = self.shader.involving.get_or_insert_with(|| involving_functions(source));
        let calls = |it: Instruction| it.op == Op::FunctionCall && involving.contains(&it.id(0));
        let flow = Flow::of(source, function);
        let code = |block: u32| source.instructions(&function.blocks[block as usize]);
        let blocks = flow.order.iter().copied();
        let involved =
            blocks.clone().filter(|&at| code(at).any(|it| involves_others(it) || calls(it)));
        let mut involved: Vec<_> = involved.collect();
        flow.sort_by_dominance(&mut involved);
        // The returns of a callee join behind its call.
        ties.meetings.extend(blocks.clone().filter(|&at| code(at).any(calls)));
        for header in blocks {
            let is_merge = |it: &Instruction| matches!(it.op, Op::LoopMerge | Op::SelectionMerge);
            let Some(merge) = code(header).find(is_merge) else { continue };
            let target = |at| source.block_index(merge.id(at)) as u32;
            let end = target(0);
            let [all, after] = [header, end].map(|it| flow.dominated(it, &involved));
            let inside = all.start..all.end.min(after.start);
            let inside = inside.chain(all.start.max(after.end)..all.end).map(|at| involved[at]);
            if inside.clone().next().is_none() {
                continue;
            }
            let is_loop = merge.op == Op::LoopMerge;
            let joins = [end].into_iter().chain(is_loop.then(|| target(1)));
            ties.meetings.extend(joins.filter(|&it| flow.predecessors.of(it).len() > 1));
            if is_loop {
                let cycle = cycle(&flow, header);
                for block in inside.filter(|it| !cycle.is_empty() && !cycle.contains(it)) {
                    ties.strays.entry(block).or_default().push(header);
                }
            }
        }
        ties
    }

    /// Writes what a block needs ahead of its terminator.
    pub fn tie(&self, function: &Function, ties: &Ties, block: u32) {
        if ties.meetings.contains(&block) {
            self.call_opaque(MEET, self.out.context.void());
        }
        for &header in ties.strays.get(&block).into_iter().flatten() {
            self.stay_in_loop(self.block(function.blocks[header as usize].label));
        }
    }

    /// Branches back to a header that has its phis already, and goes on in a new block.
    fn stay_in_loop(&self, header: Block<'c>) {
        let builder = &self.out.builder;
        let (here, next) = (builder.block(), builder.new_block(""));
        header.phis().for_each(|phi: Value<'c>| phi.add_incoming(phi.ty().poison(), here));
        builder.branch(self.call_opaque(NEVER, self.out.context.int(1)), header, next);
        builder.at_end(next);
    }

    fn call_opaque(&self, name: &str, result: Type<'c>) -> Value<'c> {
        let (out, ty) = (&self.out, result.function(&[], false));
        let known = out.module.function(name);
        out.call(ty, known.unwrap_or_else(|| out.declare(name, ty, Effects::Memory)), &[])
    }
}
