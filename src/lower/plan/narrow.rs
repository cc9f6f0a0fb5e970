//! The reasons to run one work-item at a time.

use std::fmt;

use rustc_hash::FxHashSet;

use super::Draft;
use crate::llvm::{AtomicRMWBinOp, Opcode, Value};
use crate::lower::analysis::{Effect, Graph, effect};

/// Scalar code must promise to be this much faster, as the prices are rough.
const MARGIN: f64 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lower) enum Narrow {
    Requested,
    GroupOfOne,
    Waits,
    Cheaper,
}

impl fmt::Display for Narrow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "it was asked for",
            Self::GroupOfOne => "a group has one work-item",
            Self::Waits => {
                "a loop waits on an atomic, and lanes in lockstep could wait for each other"
            }
            Self::Cheaper => "gathers and idle lanes would cost more than vectors save",
        })
    }
}

impl Draft<'_, '_, '_> {
    /// Why the kernel should be lowered again with one lane. Sub-groups keep their size regardless.
    pub fn objection(&self, width_is_fixed: bool) -> Option<Narrow> {
        let cost = self.orientations[0].cost;
        match () {
            () if self.job.lanes == 1 || self.job.geometry.sight.sub_groups => None,
            () if self.graphs.iter().any(waits) => Some(Narrow::Waits),
            () => {
                (!width_is_fixed && cost.scalar * MARGIN < cost.vector).then_some(Narrow::Cheaper)
            }
        }
    }
}

/// Whether a branch in a loop depends on what that loop reads of other work-items' progress.
fn waits(graph: &Graph<'_>) -> bool {
    let in_loop = |it: &Value<'_>| graph.id(it.block()).is_some_and(|id| graph.nodes[id].depth > 0);
    let mut pending: Vec<_> =
        graph.instructions().map(|(_, it)| it).filter(|it| polls(*it) && in_loop(it)).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.opcode() == Some(Opcode::Br) {
            return true;
        }
        pending.extend(value.users().filter(|it| in_loop(it) && seen.insert(*it)));
    }
    false
}

/// A counter that every call advances makes progress by itself.
fn polls(instruction: Value<'_>) -> bool {
    let counts = || {
        instruction.opcode() == Some(Opcode::AtomicRMW)
            && matches!(instruction.atomic_operation(), AtomicRMWBinOp::Add | AtomicRMWBinOp::Sub)
            && instruction.operand(1).as_unsigned().is_some_and(|step| step != 0)
    };
    matches!(effect(instruction), Effect::Observe | Effect::Update) && !counts()
}
