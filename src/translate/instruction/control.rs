//! Blocks, branches and phis.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::Result;
use crate::llvm::{Block, Context, Value};
use crate::model::{Function, Instruction, Quirk};
use crate::translate::{Body, Output, Types};

/// The blocks of the function being written, each known by its index in SPIR-V's function.
#[derive(Default)]
pub struct Blocks<'c> {
    /// Where each starts. An unreachable block is not written.
    starts: Vec<Option<Block<'c>>>,
    /// How each ends, which may be in another of LLVM's blocks than it starts in.
    terminators: Vec<Option<Value<'c>>>,
    current: usize,
    phis: Vec<OpenPhi<'c>>,
}

/// A phi that is still without its inputs.
struct OpenPhi<'c> {
    phi: Value<'c>,
    block: usize,
    /// Where its `OpPhi` is.
    offset: u32,
}

impl<'c> Blocks<'c> {
    /// Gives `declared` an empty block for each reachable one of `function`.
    pub fn append(types: &Types<'_, 'c>, function: &Function, declared: Value<'c>) -> Self {
        let name = |label| types.source.name(label).unwrap_or_default();
        let append = |label| types.out.context.append_block(declared, name(label));
        let starts =
            function.blocks.iter().map(|block| block.reachable.then(|| append(block.label)));
        Self {
            starts: starts.collect(),
            terminators: vec![None; function.blocks.len()],
            ..Self::default()
        }
    }

    pub fn at(&self, index: usize) -> Block<'c> {
        self.starts[index].expect("a branch leads to it")
    }

    /// The last instruction of a block, if that has been written.
    pub fn terminator(&self, index: usize) -> Option<Value<'c>> {
        self.terminators[index]
    }

    /// The block being written.
    pub fn current(&self) -> usize {
        self.current
    }

    pub fn start(&mut self, out: &Output<'c>, index: usize) {
        self.current = index;
        out.builder.at_end(self.at(index));
    }

    pub fn end(&mut self, out: &Output<'c>) {
        self.terminators[self.current] = out.builder.block().terminator();
    }
}

pub fn terminator<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let operand = match instruction.op {
        Op::BranchConditional | Op::Switch | Op::ReturnValue => {
            Some(body.value(instruction.id(0))?)
        }
        _ => None,
    };
    let b = &body.out.builder;
    let block = |label| body.blocks.at(body.source.block_index(label));
    let target = |at| block(instruction.id(at));
    Ok(match (instruction.op, operand) {
        (Op::Branch, _) => b.jump(target(0)),
        (Op::BranchConditional, Some(condition)) => {
            let branch = b.branch(condition, target(1), target(2));
            if let &[yes, no] = &instruction.operands[3..] {
                attach_weights(b.context, branch, [yes, no]);
            }
            branch
        }
        (Op::Switch, Some(selector)) => {
            let case = |(value, label)| (selector.ty().const_int(value), block(label));
            let cases: Vec<_> = body.source.cases(instruction).map(case).collect();
            b.switch(selector, target(1), &cases)
        }
        (Op::Return | Op::ReturnValue, result) => b.ret(result),
        _ => b.unreachable(),
    })
}

fn attach_weights<'c>(context: &'c Context, branch: Value<'c>, weights: [u32; 2]) {
    let [yes, no] = weights.map(|weight| context.number(weight));
    context.attach(branch, "prof", context.node(&[context.text("branch_weights"), yes, no]));
}

/// A phi's inputs may not exist yet, so [`complete_phis`] adds them once the whole body does.
pub fn phi<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let phi = body.out.builder.phi(body.types.get(instruction.ty())?, &[]);
    body.blocks.phis.push(OpenPhi { phi, block: body.blocks.current, offset: instruction.offset });
    Ok(phi)
}

/// SPIR-V has one input for each parent block, and LLVM one for each edge. They differ where several
/// cases of a switch lead to one block.
pub fn complete_phis(body: &mut Body<'_, '_>, function: &Function) -> Result<()> {
    let (source, expansion) = (body.source, &body.out.expansion);
    let phis = std::mem::take(&mut body.blocks.phis);
    if phis.is_empty() {
        return Ok(());
    }
    let mut edge_counts = FxHashMap::<_, u64>::default();
    for block in function.reachable_blocks() {
        for target in source.successors(block) {
            *edge_counts.entry((block.label, source.block_index(target))).or_default() += 1;
        }
    }
    let mut seen_parents = FxHashSet::default();
    for OpenPhi { phi, block, offset } in phis {
        let (instruction, blame) =
            (source.instruction_at(offset), |error| source.blame(offset, error));
        seen_parents.clear();
        expansion.start_instruction();
        expansion.allow(instruction.incoming().count() as u64);
        for (id, parent) in instruction.incoming() {
            let Some(branch) = body.blocks.terminator(source.block_index(parent)) else { continue };
            if source.allows(Quirk::RepeatedPhiParents) && !seen_parents.insert(parent) {
                continue;
            }
            let value = body.value(id).map_err(blame)?;
            let edges = edge_counts.get(&(parent, block)).copied().unwrap_or_default();
            expansion.spend(edges).map_err(blame)?;
            for _ in 0..edges {
                phi.add_incoming(value, branch.block());
            }
        }
    }
    Ok(())
}
