//! Blocks that nothing reaches, and loop headers that end in a switch.

use rustc_hash::FxHashSet;

use super::{Legalizer, replace};
use crate::Result;
use crate::llvm::{Block, Opcode, Value};

/// In such a block an instruction may be its own operand, which no later step expects.
pub(super) fn remove_unreachable_blocks(it: &Legalizer) -> Result<()> {
    for function in it.definitions() {
        let live: FxHashSet<_> = function.blocks_in_order().into_iter().collect();
        let dead: Vec<_> = function.blocks().filter(|block| !live.contains(block)).collect();
        if dead.is_empty() {
            continue;
        }
        let phis = function.blocks().filter(|block| live.contains(block)).flat_map(Block::phis);
        for phi in phis.collect::<Vec<_>>() {
            let kept: Vec<_> = phi.incoming().filter(|(_, from)| live.contains(from)).collect();
            if kept.len() != phi.operand_count() as usize {
                it.builder.in_place_of(phi);
                replace(phi, it.builder.phi(phi.ty(), &kept));
            }
        }
        let instructions: Vec<_> = dead.iter().flat_map(|block| block.instructions()).collect();
        instructions.into_iter().for_each(Value::discard);
        dead.into_iter().for_each(Block::erase);
    }
    Ok(())
}

/// A loop's hints stand in its header, before a branch that is no switch.
pub(super) fn separate_loop_headers(it: &Legalizer) -> Result<()> {
    for function in it.definitions() {
        let mut headers = Vec::new();
        for latch in function.blocks().filter_map(Block::terminator) {
            if it.context.attached(latch, "llvm.loop").is_some() {
                headers.extend(latch.successors().filter_map(Block::terminator));
            }
        }
        let mut seen = FxHashSet::default();
        headers.retain(|&end| end.opcode() == Some(Opcode::Switch) && seen.insert(end));
        for switch in headers {
            it.builder.split_before(switch);
            it.builder.jump(switch.block());
        }
    }
    Ok(())
}
