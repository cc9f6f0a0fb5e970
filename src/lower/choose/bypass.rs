//! The blocks that are jumped over when no lane has reached them.

use cranelift_entity::SecondaryMap;

use crate::llvm::{Effect, Opcode, Value};
use crate::lower::analysis::{BlockId, Divergence, Exit, Graph, elementwise};
use crate::lower::choices::{AccessForm, Accesses};
use crate::lower::{Job, Rule};

/// Testing for an empty mask costs about as much as this many vector instructions.
const LONGEST_SPECULATED: usize = 8;

/// For each block that tests its mask, where control goes if the mask is empty.
pub(super) fn bypasses<'c>(
    job: &Job<'c, '_>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
    accesses: &Accesses<'c>,
) -> SecondaryMap<BlockId, Option<BlockId>> {
    let mut bypasses = SecondaryMap::new();
    for (id, node) in graph.nodes() {
        let block = &shapes.control.blocks[id];
        if block.mask != id || node.latch.is_some() {
            continue;
        }
        let only_goes_on = !matches!(&block.exit, Exit::Uniform(to) if to.len() > 1 || to[0] <= id);
        let mut work =
            node.block.instructions().filter(|&it| shapes.is_varying(it) && !it.is_phi());
        let runs_without_lanes = job.uses(Rule::SpeculateBlocks)
            && only_goes_on
            && node.subtree_end == id.next()
            && work.nth(LONGEST_SPECULATED).is_none()
            && node.block.instructions().all(|it| is_harmless(job, accesses, it));
        if !runs_without_lanes {
            bypasses[id] = block.next_waiting;
        }
    }
    bypasses
}

/// Whether an instruction's vector form is safe and cheap under an empty mask.
fn is_harmless<'c>(job: &Job<'c, '_>, accesses: &Accesses<'c>, instruction: Value<'c>) -> bool {
    match instruction.effect() {
        Effect::Pure if instruction.opcode() == Some(Opcode::Call) => {
            elementwise(job, instruction).is_some() || job.primitives.of(instruction).is_some()
        }
        Effect::Pure => !instruction.is_division(),
        Effect::Load => accesses.of(instruction).is_some_and(|access| {
            access.is_led_by(instruction)
                && access.form == AccessForm::Run(access.group.field_bytes as i64)
        }),
        _ => false,
    }
}
