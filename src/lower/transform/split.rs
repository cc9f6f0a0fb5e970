//! Splits a very large function into callees.
//!
//! Many of LLVM's passes take quadratic time in the blocks or the accesses of one function. A call costs
//! little beside a thousand instructions, and the pieces can be compiled side by side.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{callee, normalize};
use crate::Result;
use crate::llvm::{Block, Builder, Opcode, Value};
use crate::lower::analysis::{
    BlockId, Graph, Piece, is_bound_to_kernel, longest_piece, rematerialization, size_to_compile,
};
use crate::lower::{Job, Rule};

/// In the units of [`size_to_compile`].
const LARGEST_WHOLE: u64 = 6000;
const LARGEST_PIECE: u64 = 2000;
const SMALLEST_PIECE: u64 = 500;
/// A longer block is cut first, so that a piece can end there.
const LONGEST_BLOCK: usize = 250;
/// The longest computation that is moved ahead of a piece, where its result is used after that.
const LONGEST_HOISTED: usize = 12;

pub fn split_large_functions(job: &Job<'_, '_>) -> Result<()> {
    if !job.uses(Rule::SplitFunctions) || job.checks.is_some() {
        return Ok(());
    }
    // Tests split what is far too small for it.
    let scale = if job.constraints.keeps_all_calls { 50 } else { 1 };
    let is_large = |it: &Value<'_>| {
        it.instructions().map(size_to_compile).sum::<u64>() > LARGEST_WHOLE / scale
    };
    let large: Vec<_> = job.live_functions().filter(is_large).collect();
    if large.is_empty() {
        return Ok(());
    }
    normalize(job, "adce")?;
    for function in large {
        // Only the function that has a variable may say when that lives.
        let is_marker = |it: &Value<'_>| {
            it.called_intrinsic().is_some_and(|name| name.starts_with("llvm.lifetime"))
        };
        function
            .instructions()
            .filter(is_marker)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(Value::erase);
        let builder = job.builder();
        cut_blocks(&builder, function, LONGEST_BLOCK / scale as usize);
        let graph = Graph::new(function);
        for piece in pieces(job, &graph, scale) {
            let blocks: Vec<_> = piece.ids().map(|id| graph[id].block).collect();
            Outliner::new(job, blocks).outline(graph[piece.exit].block);
        }
    }
    Ok(())
}

/// Also leaves the variables and the phis of each block in one of their own, where no piece needs to start.
fn cut_blocks<'c>(builder: &Builder<'c>, function: Value<'c>, length: usize) {
    for block in function.blocks().collect::<Vec<_>>() {
        let instructions: Vec<_> = block.instructions().collect();
        let stays = |it: &Value<'c>| matches!(it.opcode(), Some(Opcode::Phi | Opcode::Alloca));
        let first = instructions.iter().rposition(stays).map_or(0, |last| last + 1);
        for &start in instructions[first..].iter().step_by(length).skip(usize::from(first == 0)) {
            builder.split_before(start);
            builder.jump(block);
        }
    }
}

fn pieces<'c>(job: &Job<'c, '_>, graph: &Graph<'c>, scale: u64) -> Vec<Piece> {
    let size = |it: Value<'c>| {
        let is_variable =
            it.opcode() == Some(Opcode::Alloca) || super::unset::is_hidden_fill(job, it);
        let can_move = !is_variable && !is_bound_to_kernel(job, it);
        can_move.then(|| size_to_compile(it))
    };
    let sizes: FxHashMap<_, Option<u64>> =
        graph.nodes().map(|(id, node)| (id, node.block.instructions().map(size).sum())).collect();
    let (mut found, mut free) = (Vec::new(), BlockId::ENTRY.next());
    for (id, node) in graph.nodes() {
        if id >= free
            && node.predecessors.len() == 1
            && node.block.phis().next().is_none()
            && let Some(piece) = longest_piece(graph, id, LARGEST_PIECE / scale, |it| sizes[&it])
            && piece.size >= SMALLEST_PIECE / scale
        {
            free = piece.blocks.end;
            found.push(piece);
        }
    }
    found
}

/// Moves one piece to a new function. Its first block has one predecessor and no phi.
struct Outliner<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: Builder<'c>,
    blocks: Vec<Block<'c>>,
    inside: FxHashSet<Block<'c>>,
}

impl<'a, 'c, 'm> Outliner<'a, 'c, 'm> {
    fn new(job: &'a Job<'c, 'm>, blocks: Vec<Block<'c>>) -> Self {
        Self { job, builder: job.builder(), inside: blocks.iter().copied().collect(), blocks }
    }

    fn is_inside(&self, value: Value<'c>) -> bool {
        value.opcode().is_some() && self.inside.contains(&value.block())
    }

    fn instructions(&self) -> Vec<Value<'c>> {
        self.blocks.iter().flat_map(|it| it.instructions()).collect()
    }

    fn outline(mut self, exit: Block<'c>) {
        let (builder, context) = (self.job.builder(), self.job.context);
        // The call will stand in a block that takes the piece's place between its neighbours.
        let first = self.blocks[0];
        builder.split_before(first.instructions().next().expect("a block ends in a terminator"));
        let entrance = builder.jump(first);
        let last = self.join_exits(exit);
        self.hoist(entrance);

        let all = self.instructions();
        let outputs: Vec<_> =
            all.iter().copied().filter(|it| it.users().any(|user| !self.is_inside(user))).collect();
        let mut seen = FxHashSet::default();
        let is_data =
            |it: Value<'c>| !it.is_constant() && !it.ty().is_marker() && !it.is_assembly();
        let is_input = |&it: &Value<'c>| is_data(it) && !self.is_inside(it) && seen.insert(it);
        let inputs: Vec<_> = all.iter().flat_map(|it| it.operands()).filter(is_input).collect();
        let types = |values: &[Value<'c>]| values.iter().map(|it| it.ty()).collect::<Vec<_>>();
        let result = if outputs.is_empty() {
            context.void()
        } else {
            context.structure(&types(&outputs), false)
        };
        let function =
            self.job.module.add_function("spirl.piece", result.function(&types(&inputs), false));

        builder.before(entrance);
        let call = builder.call(function, &inputs);
        for (index, &output) in (0..).zip(&outputs) {
            let returned = builder.extract(call, index);
            for user in output.users().filter(|&it| !self.is_inside(it)).collect::<Vec<_>>() {
                user.replace_operand(output, returned);
            }
        }
        // This renames the block in the exit's phis, and redirects the branches to it, which is undone.
        let branches: Vec<_> = last.as_value().users().collect();
        last.as_value().replace_uses(entrance.block().as_value());
        branches
            .iter()
            .for_each(|it| it.replace_operand(entrance.block().as_value(), last.as_value()));
        entrance.replace_operand(first.as_value(), exit.as_value());
        last.terminator().expect("it jumps to the exit").erase();
        builder.at_end(last);
        builder.ret((!outputs.is_empty()).then(|| builder.compose(result, outputs)));

        let parameters: FxHashMap<_, _> = inputs.into_iter().zip(function.parameters()).collect();
        for instruction in self.instructions() {
            for (index, operand) in (0..).zip(instruction.operands()) {
                if let Some(&parameter) = parameters.get(&operand) {
                    instruction.set_operand(index, parameter);
                }
            }
        }
        self.blocks.iter().for_each(|block| block.move_to(function));
        callee::infer_attributes(self.job, function);
    }

    /// Adds a last block to the piece, through which all ways to its exit lead, and gives that.
    fn join_exits(&mut self, exit: Block<'c>) -> Block<'c> {
        let builder = &self.builder;
        let branches: Vec<_> = self.blocks.iter().filter_map(|it| it.terminator()).collect();
        let last = builder.context.append_block(exit.function(), "");
        for phi in exit.phis().collect::<Vec<_>>() {
            let (inner, mut outer): (Vec<_>, Vec<_>) =
                phi.incoming().partition(|it| self.inside.contains(&it.1));
            builder.at_end(last);
            outer.push((builder.phi(phi.ty(), &inner), last));
            builder.before(phi);
            phi.replace_by(builder.phi(phi.ty(), &outer));
        }
        branches.iter().for_each(|it| it.replace_operand(exit.as_value(), last.as_value()));
        builder.at_end(last);
        builder.jump(exit);
        self.blocks.push(last);
        self.inside.insert(last);
        last
    }

    /// A result of a call has no stride and no root. So what the caller could compute itself, it does.
    fn hoist(&self, entrance: Value<'c>) {
        self.builder.before(entrance);
        for value in self.instructions() {
            if self.is_inside(value) && value.users().any(|user| !self.is_inside(user)) {
                let steps = rematerialization(value, LONGEST_HOISTED).unwrap_or_default();
                steps
                    .into_iter()
                    .filter(|&it| self.is_inside(it))
                    .for_each(|it| self.builder.take(it));
                if self.is_inside(value) && value.is_gep() {
                    self.repeat_address(value);
                }
            }
        }
    }

    /// Gives the caller its own copy of an address that it has the operands of. A private variable whose
    /// address is returned could not be interleaved.
    fn repeat_address(&self, address: Value<'c>) {
        let operands: Vec<_> = address.operands().collect();
        if operands.iter().all(|&it| !self.is_inside(it)) {
            let copy = self.builder.copy_instruction(address, &operands);
            let users: Vec<_> = address.users().filter(|&it| !self.is_inside(it)).collect();
            users.into_iter().for_each(|user| user.replace_operand(address, copy));
        }
    }
}
