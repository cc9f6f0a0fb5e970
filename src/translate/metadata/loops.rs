//! Loop controls, as `!llvm.loop` on each branch back to the header.

use rustc_hash::FxHashMap;
use spirv::{LoopControl as Control, Op};

use crate::llvm::{LoopHints, Value};
use crate::model::Function;
use crate::translate::Translator;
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

impl<'c> Translator<'_, 'c> {
    pub fn describe_loops(&mut self, function: &Function) -> Result<()> {
        // The hints are for the source's loops, which lowering rewrites.
        if self.body.loops.is_empty() || self.out.target.is_cpu {
            return Ok(());
        }
        let (source, latches) = (self.source, self.latches(function));
        for &(block, instruction) in &self.body.loops {
            let controls =
                &instruction.operands[if instruction.op == Op::LoopMerge { 2 } else { 0 }..];
            let hints =
                self.hints(controls).map_err(|error| source.blame(instruction.offset, error))?;
            // Some producers put the instruction in the block that branches back.
            let own = self.body.terminators[block];
            let mut targets = source.successors(&function.blocks[block]);
            let from_here = |target| {
                let branches = latches.get(&source.block_index(target))?;
                branches.iter().any(|&branch| Some(branch) == own).then_some(branches)
            };
            if let Some(branches) = latches.get(&block).or_else(|| targets.find_map(from_here)) {
                hints.attach(branches);
            }
        }
        Ok(())
    }

    /// The branches that lead back to each header: to a block no later in reverse post-order.
    fn latches(&self, function: &Function) -> FxHashMap<usize, Vec<Value<'c>>> {
        let mut latches = FxHashMap::<_, Vec<_>>::default();
        let mut seen = vec![false; function.blocks.len()];
        for block in function.order.iter().map(|&block| block as usize) {
            seen[block] = true;
            let targets = self.source.successors(&function.blocks[block]);
            for target in targets.map(|label| self.source.block_index(label)).filter(|&at| seen[at])
            {
                latches.entry(target).or_default().extend(self.body.terminators[block]);
            }
        }
        latches
    }

    fn hints(&self, controls: &[u32]) -> Result<LoopHints<'c>> {
        let (context, mut words) = (self.out.context, controls.iter().copied());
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
                    Some(depth) => {
                        hints.add(&format!("{name}.count"), &[context.i32(depth as i32)])
                    }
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
}
