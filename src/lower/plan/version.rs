//! One scalar function, with all that is decided about its vector form.

use super::access::{Bundles, Form, bundle};
use super::alike::Alike;
use super::gang::Gang;
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{BlockId, Divergence, Effect, Exit, Graph, Shape};
use crate::lower::analysis::{effect, elementwise, is_division};
use crate::lower::{Job, Scalar};

/// Testing for an empty mask costs about as much as this many vector instructions.
const LONGEST_UNGUARDED: usize = 8;

pub(in crate::lower) struct Version<'c> {
    pub scalar: Scalar<'c>,
    pub gang: Gang,
    pub graph: Graph<'c>,
    pub shapes: Divergence<'c>,
    pub bundles: Bundles<'c>,
    pub alike: Alike<'c>,
}

impl<'c> Version<'c> {
    pub(super) fn new(
        job: &Job<'c, '_>,
        scalar: Scalar<'c>,
        gang: Gang,
        parameters: &[Shape],
    ) -> Self {
        let graph = Graph::new(scalar.function);
        let shapes = Divergence::new(job, &graph, parameters, gang.extent());
        let bundles = bundle(job, &scalar, &graph, &shapes);
        let alike = Alike::find(job, &shapes, &bundles);
        Self { scalar, gang, graph, shapes, bundles, alike }
    }

    /// Where control goes when no lane reached a block. `None` if that cannot be, or if the block is
    /// cheap and safe without lanes. So all other code may assume a live lane.
    pub fn guard(&self, job: &Job<'c, '_>, id: BlockId) -> Option<BlockId> {
        let (node, step) = (&self.graph.nodes[id], &self.shapes.flow.steps[id]);
        if step.mask != id || node.latch.is_some() {
            return None;
        }
        let only_goes_on = !matches!(&step.exit, Exit::Together(to) if to.len() > 1 || to[0] <= id);
        let is_work = |it: &Value<'c>| self.shapes.shape(*it).exact().is_none() && !it.is_phi();
        let is_cheap = node.subtree_end == id + 1
            && node.block.instructions().filter(is_work).count() <= LONGEST_UNGUARDED
            && node.block.instructions().all(|it| self.is_harmless(job, it));
        step.skip.filter(|_| !(only_goes_on && is_cheap))
    }

    fn is_harmless(&self, job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
        match (effect(instruction), self.bundles.get(&instruction)) {
            (Effect::Pure, _) if instruction.opcode() == Some(Opcode::Call) => {
                elementwise(instruction).is_some() || job.primitives.of(instruction).is_some()
            }
            (Effect::Pure, _) => !is_division(instruction),
            (Effect::Load, Some(Some(bundle))) => {
                bundle.form == Form::Run(bundle.field_bytes as i64)
            }
            _ => false,
        }
    }
}
