//! Keeps the built-in inputs of a stage to values that a draw can give.

use std::rc::Rc;

use spirv::BuiltIn;

use super::case::{Case, Slot};
use super::key::{ParameterKey, PartPlace};
use crate::abi::Moment;

/// An index counts from its base, which is the same in the whole draw.
const BASES: [(BuiltIn, BuiltIn); 2] =
    [(BuiltIn::InstanceIndex, BuiltIn::BaseInstance), (BuiltIn::VertexIndex, BuiltIn::BaseVertex)];
/// None of them is negative.
#[rustfmt::skip]
const COUNTS: [BuiltIn; 12] = {
    use BuiltIn::*;
    [
        InstanceIndex, BaseInstance, VertexIndex, BaseVertex, DrawIndex, PrimitiveId, Layer, ViewIndex, SampleId,
        InstanceId, InstanceCustomIndexKHR, RayGeometryIndexKHR,
    ]
};
const MOST_PATCH_VERTICES: u32 = 32;

/// It leaves alone what the caller has given. A geometry shader runs `invocations` times for each primitive.
pub(super) fn make_possible(slots: &[Slot], case: &mut Case, invocations: u32) {
    let mut change = |built_in, new: &mut dyn FnMut(u32) -> u32| {
        let key = ParameterKey::Part {
            moment: Moment::Start,
            place: PartPlace::BuiltIn(built_in as u32),
            ordinal: 0,
        };
        if let Some(at) = slots.iter().position(|it| it.key == key && it.given.is_none()) {
            for word in Rc::make_mut(&mut case.inputs[at]).bytes.as_chunks_mut().0 {
                *word = new(u32::from_le_bytes(*word)).to_le_bytes();
            }
        }
    };
    for built_in in COUNTS {
        change(built_in, &mut |value| value % (1 << 24));
    }
    change(BuiltIn::InvocationId, &mut |value| value % invocations.max(1));
    change(BuiltIn::PatchVertices, &mut |value| value.clamp(1, MOST_PATCH_VERTICES));
    for (index, base) in BASES {
        let mut first = None;
        change(base, &mut |value| *first.get_or_insert(value));
        change(index, &mut |value| value.max(first.unwrap_or(0)));
    }
}
