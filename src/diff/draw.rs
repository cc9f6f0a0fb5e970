//! Keeps the built-in inputs of a stage to values that a draw can give.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use super::input::Input;
use super::side::ParameterKey;

/// An index counts from its base, which is the same in the whole draw.
const BASES: [(BuiltIn, BuiltIn); 2] =
    [(BuiltIn::InstanceIndex, BuiltIn::BaseInstance), (BuiltIn::VertexIndex, BuiltIn::BaseVertex)];
/// None of them is negative.
const COUNTS: [BuiltIn; 9] = {
    use BuiltIn::*;
    [
        InstanceIndex,
        BaseInstance,
        VertexIndex,
        BaseVertex,
        DrawIndex,
        PrimitiveId,
        Layer,
        ViewIndex,
        SampleId,
    ]
};

/// For generated inputs alone.
pub(super) fn make_possible(inputs: &mut BTreeMap<ParameterKey, Input>) {
    let key = |built_in| ParameterKey::Port {
        is_output: false,
        place: [Some(built_in as u32), None, None, None, None],
    };
    let mut change = |built_in, new: &mut dyn FnMut(u32) -> u32| {
        for word in
            inputs.get_mut(&key(built_in)).into_iter().flat_map(|it| it.bytes.as_chunks_mut().0)
        {
            *word = new(u32::from_le_bytes(*word)).to_le_bytes();
        }
    };
    for built_in in COUNTS {
        change(built_in, &mut |value| value % (1 << 24));
    }
    for (index, base) in BASES {
        let mut first = None;
        change(base, &mut |value| *first.get_or_insert(value));
        change(index, &mut |value| value + first.unwrap_or(0));
    }
}
