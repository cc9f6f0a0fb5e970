//! Keeps the structured reconvergence of a shader through LLVM's passes, which know nothing of it.
//!
//! In `for (;;) if (x == first(x)) { add(x); break; }`, the invocations that leave in one round must
//! run `add` together and apart from the others. In SPIR-V that block is inside the loop. To LLVM a
//! block that cannot reach the loop's header comes after the loop, where all invocations have
//! reconverged. So such a block gets an edge back to the header, on a condition that is never true.
//!
//! LLVM can also make such blocks, by threading a jump from `done = true` past the test of `done`. So
//! each point of reconvergence gets a call that LLVM may not copy.
//!
//! Both are needed only around convergent operations, and around atomics: one of those may release a
//! lock for which the other lanes are spinning.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Op};

use crate::builtin::{Effects, Form, Operation};
use crate::llvm::{Block, Type, Value};
use crate::model::{Flow, Function, Id, Instruction, Module};
use crate::translate::instruction::control::Blocks;
use crate::translate::{Mode, Output};

/// The function that gives the condition of such an edge. It is false, which no pass may know.
pub(crate) const NEVER: &str = "spirl.never";

/// The function that is called at a point of reconvergence. It does nothing, which no pass may know.
pub(crate) const RECONVERGE: &str = "spirl.reconverge";

/// The functions that are convergent, by themselves or through their calls. It is empty in a mode or a
/// module where reconvergence makes no difference.
#[derive(Default)]
pub struct ConvergentFunctions(FxHashSet<Id>);

impl ConvergentFunctions {
    pub fn new(source: &Module, mode: &Mode) -> Self {
        if !mode.runs_shader_in_lanes() || !has_sub_groups(source) {
            return Self::default();
        }
        let (mut callers, mut pending) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for function in &source.functions {
            for &callee in &function.callees {
                callers.entry(callee).or_default().push(function.id);
            }
            let mut code = function.reachable_blocks().flat_map(|block| source.instructions(block));
            // A declaration may stand for any function that the module exports.
            if function.blocks.is_empty() || code.any(is_convergent) {
                pending.push(function.id);
            }
        }
        let mut found = FxHashSet::default();
        while let Some(function) = pending.pop() {
            found.insert(function);
            pending.extend(callers.remove(&function).unwrap_or_default());
        }
        Self(found)
    }

    fn is_called_by(&self, instruction: Instruction) -> bool {
        instruction.op == Op::FunctionCall && self.0.contains(&instruction.id(0))
    }
}

/// Whether it matters to an instruction which other invocations run it at the same time.
fn is_convergent(instruction: Instruction) -> bool {
    let row = Operation::Core(instruction.op).row();
    instruction.op == Op::MemoryBarrier
        || row.is_some_and(|it| {
            it.effects == Effects::Convergent || matches!(it.form, Form::Atomic(_))
        })
}

fn has_sub_groups(source: &Module) -> bool {
    use Capability::*;
    let all = GroupNonUniform as u32..=GroupNonUniformQuad as u32;
    source
        .capabilities
        .iter()
        .any(|&it| all.contains(&(it as u32)) || matches!(it, SubgroupBallotKHR | SubgroupVoteKHR))
}

/// What the blocks of one function need ahead of their terminators. Blocks are known by their indices.
#[derive(Default)]
pub struct Reconvergence {
    /// The blocks in which invocations reconverge.
    points: FxHashSet<u32>,
    /// For a block that cannot reach the header of a loop that it is in, each such header.
    exited_loops: FxHashMap<u32, Vec<u32>>,
}

impl Reconvergence {
    pub fn of(source: &Module, function: &Function, convergent: &ConvergentFunctions) -> Self {
        let mut this = Self::default();
        if !convergent.0.contains(&function.id) {
            return this;
        }
        let flow = Flow::of(source, function);
        let code = |block: u32| source.instructions(&function.blocks[block as usize]);
        let mut convergent_blocks = Vec::new();
        for &block in &flow.order {
            let has_call = code(block).any(|it| convergent.is_called_by(it));
            // The invocations that return from a callee at different places reconverge after the call.
            if has_call {
                this.points.insert(block);
            }
            if has_call || code(block).any(is_convergent) {
                convergent_blocks.push(block);
            }
        }
        flow.sort_by_dominance(&mut convergent_blocks);
        for &header in &flow.order {
            let is_merge = |it: &Instruction| matches!(it.op, Op::LoopMerge | Op::SelectionMerge);
            let Some(merge) = code(header).find(is_merge) else { continue };
            let target = |at| source.block_index(merge.id(at)) as u32;
            let mut inside =
                within_construct(&flow, header, target(0), &convergent_blocks).peekable();
            if inside.peek().is_none() {
                continue;
            }
            this.add_point(&flow, target(0));
            if merge.op == Op::LoopMerge {
                this.add_point(&flow, target(1));
                this.add_loop(&flow, header, inside);
            }
        }
        this
    }

    /// Adds a merge block or a continue target, if several ways lead there.
    fn add_point(&mut self, flow: &Flow, block: u32) {
        if flow.predecessors.of(block).len() > 1 {
            self.points.insert(block);
        }
    }

    /// Adds those of a loop's `blocks` that LLVM would take to be after the loop.
    fn add_loop(&mut self, flow: &Flow, header: u32, blocks: impl Iterator<Item = u32>) {
        let natural = natural_loop(flow, header);
        if natural.is_empty() {
            return;
        }
        for block in blocks.filter(|block| !natural.contains(block)) {
            self.exited_loops.entry(block).or_default().push(header);
        }
    }

    /// Writes what a block needs ahead of its terminator.
    pub fn write<'c>(&self, out: &Output<'c>, blocks: &Blocks<'c>, block: u32) {
        if self.points.contains(&block) {
            call_opaque(out, RECONVERGE, out.context.void());
        }
        for &header in self.exited_loops.get(&block).into_iter().flatten() {
            add_back_edge(out, blocks.at(header as usize));
        }
    }
}

/// Those of the blocks, which are `sorted` by dominance, that `header` dominates and `merge` does not.
fn within_construct(
    flow: &Flow,
    header: u32,
    merge: u32,
    sorted: &[u32],
) -> impl Iterator<Item = u32> {
    let (all, after) = (flow.dominated(header, sorted), flow.dominated(merge, sorted));
    let (before_merge, past_merge) =
        (all.start..all.end.min(after.start), all.start.max(after.end)..all.end);
    before_merge.chain(past_merge).map(|at| sorted[at])
}

/// The loop as LLVM sees it: the blocks from which it can go round again, or none if it never does.
fn natural_loop(flow: &Flow, header: u32) -> FxHashSet<u32> {
    let is_inside = |&block: &u32| flow.is_reachable(block) && flow.dominates(header, block);
    let (mut blocks, mut pending) = (FxHashSet::default(), vec![header]);
    while let Some(block) = pending.pop() {
        let inside = flow.predecessors.of(block).iter().copied().filter(is_inside);
        pending.extend(inside.filter(|&it| blocks.insert(it)));
    }
    blocks
}

/// Branches back to a header that has its phis already, and goes on in a new block.
fn add_back_edge<'c>(out: &Output<'c>, header: Block<'c>) {
    let (here, next) = (out.builder.block(), out.builder.new_block(""));
    for phi in header.phis() {
        phi.add_incoming(phi.ty().poison(), here);
    }
    out.builder.branch(call_opaque(out, NEVER, out.context.int(1)), header, next);
    out.builder.at_end(next);
}

fn call_opaque<'c>(out: &Output<'c>, name: &str, result: Type<'c>) -> Value<'c> {
    let ty = result.function(&[], false);
    let function =
        out.module.function(name).unwrap_or_else(|| out.declare(name, ty, Effects::Memory));
    out.call(ty, function, &[])
}
