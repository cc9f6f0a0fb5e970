//! Loop controls, as `!llvm.loop` on each branch back to the header.

use rustc_hash::FxHashMap;
use spirv::{LoopControl as Control, Op};

use crate::llvm::{Context, LoopHints, Value};
use crate::model::{Function, Instruction, Module, Quirk};
use crate::translate::Types;
use crate::translate::instruction::control::Blocks;
use crate::{Error, Result};

/// What follows a control's bit among the parameters.
pub(crate) enum Takes {
    Nothing,
    Number,
    /// A number that may be left out.
    Depth,
    /// A count, then that many pairs of an array and a safe distance.
    Arrays,
    /// Three numbers of 64 bits: the least, the most and the usual count of iterations.
    Counts,
}

/// Every control in the order of its bit, which is that of the parameters, with its hint.
pub(crate) const CONTROLS: &[(Control, Takes, &str)] = &[
    (Control::UNROLL, Takes::Nothing, "llvm.loop.unroll.enable"),
    (Control::DONT_UNROLL, Takes::Nothing, "llvm.loop.unroll.disable"),
    (Control::DEPENDENCY_INFINITE, Takes::Nothing, "llvm.loop.ivdep.enable"),
    (Control::DEPENDENCY_LENGTH, Takes::Number, "llvm.loop.ivdep.safelen"),
    (Control::MIN_ITERATIONS, Takes::Number, "llvm.loop.iterations.min"),
    (Control::MAX_ITERATIONS, Takes::Number, "llvm.loop.iterations.max"),
    (Control::ITERATION_MULTIPLE, Takes::Number, "llvm.loop.iterations.multiple"),
    (Control::PEEL_COUNT, Takes::Number, "llvm.loop.peel.count"),
    (Control::PARTIAL_COUNT, Takes::Number, "llvm.loop.unroll.count"),
    (Control::INITIATION_INTERVAL_ALTERA, Takes::Number, "llvm.loop.ii.count"),
    (Control::MAX_CONCURRENCY_ALTERA, Takes::Number, "llvm.loop.max_concurrency.count"),
    (Control::DEPENDENCY_ARRAY_ALTERA, Takes::Arrays, ""),
    (Control::PIPELINE_ENABLE_ALTERA, Takes::Number, "llvm.loop.intel.pipelining.enable"),
    (Control::LOOP_COALESCE_ALTERA, Takes::Depth, "llvm.loop.coalesce"),
    (Control::MAX_INTERLEAVING_ALTERA, Takes::Number, "llvm.loop.max_interleaving.count"),
    (
        Control::SPECULATED_ITERATIONS_ALTERA,
        Takes::Number,
        "llvm.loop.intel.speculated.iterations.count",
    ),
    (Control::NO_FUSION_ALTERA, Takes::Nothing, "llvm.loop.fusion.disable"),
    (Control::LOOP_COUNT_ALTERA, Takes::Counts, "llvm.loop.intel.loopcount"),
    (
        Control::MAX_REINVOCATION_DELAY_ALTERA,
        Takes::Number,
        "llvm.loop.intel.max_reinvocation_delay.count",
    ),
];

/// The instructions of a function that have loop controls: for each, the index of its block and its offset.
#[derive(Default)]
pub struct LoopControls(Vec<(usize, u32)>);

impl LoopControls {
    pub fn note(&mut self, block: usize, instruction: Instruction) {
        self.0.push((block, instruction.offset));
    }

    /// Gives each loop its hints, once every block is written.
    pub fn attach<'c>(
        &self,
        types: &Types<'_, 'c>,
        function: &Function,
        blocks: &Blocks<'c>,
    ) -> Result<()> {
        // The hints are for the source's loops, which lowering rewrites.
        if self.0.is_empty() || types.out.mode.is_cpu() {
            return Ok(());
        }
        let source = types.source;
        let back_edges = back_edges(source, function, blocks);
        for &(block, offset) in &self.0 {
            let instruction = source.instruction_at(offset);
            let labels = if instruction.op == Op::LoopMerge { 2 } else { 0 };
            let hints = hints(types.out.context, &instruction.operands[labels..])
                .map_err(|error| source.blame(offset, error))?;
            let mut branches = back_edges.get(&block);
            if branches.is_none() && source.allows(Quirk::LoopControlInLatch) {
                let own = blocks.terminator(block);
                branches = source
                    .successors(&function.blocks[block])
                    .filter_map(|target| back_edges.get(&source.block_index(target)))
                    .find(|branches| own.is_some_and(|own| branches.contains(&own)));
            }
            if let Some(branches) = branches {
                hints.attach(branches);
            }
        }
        Ok(())
    }
}

/// By the index of each header, the branches back to it: those from a block that is no earlier in
/// reverse post-order.
fn back_edges<'c>(
    source: &Module,
    function: &Function,
    blocks: &Blocks<'c>,
) -> FxHashMap<usize, Vec<Value<'c>>> {
    let mut branches = FxHashMap::<_, Vec<_>>::default();
    let mut seen = vec![false; function.blocks.len()];
    for block in function.order.iter().map(|&block| block as usize) {
        seen[block] = true;
        for label in source.successors(&function.blocks[block]) {
            let target = source.block_index(label);
            if seen[target] {
                branches.entry(target).or_default().extend(blocks.terminator(block));
            }
        }
    }
    branches
}

/// `controls` is a mask, and then the parameters of its bits.
fn hints<'c>(context: &'c Context, controls: &[u32]) -> Result<LoopHints<'c>> {
    let mut words = controls.iter().copied();
    let mask = Control::from_bits_retain(words.next().unwrap_or_default());
    let missing = || Error::invalid("a loop control lacks its parameter");
    let mut hints = LoopHints::new(context);
    for (control, takes, name) in CONTROLS.iter().filter(|row| mask.contains(row.0)) {
        match takes {
            // A count says more than `Unroll` does, and contradicts `DontUnroll`.
            Takes::Nothing
                if *control == Control::UNROLL && mask.contains(Control::PARTIAL_COUNT) => {}
            Takes::Nothing => hints.add(name, &[]),
            Takes::Number => {
                hints.add(name, &[context.i32(words.next().ok_or_else(missing)? as i32)])
            }
            Takes::Depth => match words.next().filter(|&depth| depth != 0) {
                Some(depth) => hints.add(&format!("{name}.count"), &[context.i32(depth as i32)]),
                None => hints.add(&format!("{name}.enable"), &[]),
            },
            // LLVM has no hint for single arrays, and leaving a promise out is safe.
            Takes::Arrays => {
                let count = words.next().ok_or_else(missing)?;
                words.by_ref().take(2 * count as usize).for_each(drop);
            }
            Takes::Counts => {
                for suffix in ["min", "max", "avg"] {
                    let (low, high) = words.next().zip(words.next()).ok_or_else(missing)?;
                    let count = i64::from(high as i32) << 32 | i64::from(low);
                    if count >= 0 {
                        hints.add(&format!("{name}_{suffix}"), &[context.i64(count)]);
                    }
                }
            }
        }
    }
    Ok(hints)
}
