//! What a stage tells the pipeline by an instruction, and not through a variable.

use spirv::Op;

use crate::abi::{Port, Scalar};

/// A port that stands for the operands or the result of some instructions.
///
/// An *event* is an instruction that may run many times for one record: it emits a vertex, traces a ray,
/// calls a shader or reports a hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Signal {
    /// How many events there were.
    Events,
    StartsStrip,
    Stream,
    /// 1 for a call of a shader, and 0 for a ray.
    IsCall,
    /// The set, the binding and the index of the acceleration structure, or else its address.
    Structure,
    /// The flags, the cull mask, the offset and the stride in the shader table, and the miss index.
    Selectors,
    /// The origin, the least distance, the direction and the greatest distance.
    Ray,
    Callable,
    HitDistance,
    HitKind,
    HitAccepted,
    /// 1 if the hit is ignored, 2 if it ends the ray, and otherwise 0.
    Ending,
    MeshGroups,
    MeshCounts,
    Discarded,
}

impl Signal {
    /// The ports that an instruction needs.
    pub fn of(op: Op) -> &'static [Self] {
        use Signal::*;
        match op {
            Op::EmitVertex => &[Events, StartsStrip],
            Op::EmitStreamVertex => &[Events, StartsStrip, Stream],
            Op::TraceRayKHR => &[Events, Structure, Selectors, Ray],
            Op::ExecuteCallableKHR => &[Events, IsCall, Callable],
            Op::ReportIntersectionKHR => &[Events, HitDistance, HitKind, HitAccepted],
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => &[Ending],
            Op::EmitMeshTasksEXT => &[MeshGroups],
            Op::SetMeshOutputsEXT => &[MeshCounts],
            _ => &[],
        }
    }

    /// Its name, its type and how many numbers it has.
    pub fn form(self) -> (&'static str, Scalar, u32) {
        let (flag, count, float) = (Scalar::Unsigned(8), Scalar::Unsigned(32), Scalar::Float(32));
        match self {
            Self::Events => ("events", count, 1),
            Self::StartsStrip => ("starts_strip", flag, 1),
            Self::Stream => ("stream", count, 1),
            Self::IsCall => ("is_call", flag, 1),
            Self::Structure => ("ray.structure", Scalar::Unsigned(64), 1),
            Self::Selectors => ("ray.selectors", count, 5),
            Self::Ray => ("ray.path", float, 8),
            Self::Callable => ("call.index", count, 1),
            Self::HitDistance => ("hit.distance", float, 1),
            Self::HitKind => ("hit.kind", count, 1),
            Self::HitAccepted => ("hit.accepted", flag, 1),
            Self::Ending => ("ending", flag, 1),
            Self::MeshGroups => ("mesh_groups", count, 3),
            Self::MeshCounts => ("mesh_counts", count, 2),
            Self::Discarded => ("discarded", flag, 1),
        }
    }

    /// Whether a record has those numbers for each event.
    pub(super) fn is_per_event(self) -> bool {
        (Self::StartsStrip..=Self::HitAccepted).contains(&self)
    }

    pub(super) fn port(self) -> Port {
        match self {
            Self::HitAccepted => Port::Input,
            Self::Discarded => Port::Discarded,
            _ => Port::Output,
        }
    }
}
