//! How much of a work-item's work the source already does in vectors of 8 or 16 components.

use rustc_hash::FxHashMap;

use super::Graph;
use crate::llvm::{Opcode, Value};

/// Shorter vectors are mostly points and colours, whose components soon go different ways.
const LEAST_COMPONENTS: u32 = 8;

/// The operations of some code, each counted as often as it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LongVectors {
    /// With every vector split into its components.
    split: f64,
    /// With the long ones kept in registers of their own.
    whole: f64,
}

impl LongVectors {
    /// Counts a function that has not been scalarised. `frequency` says how often a block runs.
    pub fn add(
        &mut self,
        graph: &Graph<'_>,
        register_bits: u32,
        frequency: impl Fn(super::BlockId) -> f64,
    ) {
        // A built-in takes its vectors apart, and does the same to each component.
        let mut component_of = FxHashMap::<Value<'_>, u32>::default();
        for (id, instruction) in graph.instructions() {
            let ty = instruction.accessed().map_or(instruction.ty(), |(_, ty)| ty);
            let (components, bits) = (ty.lanes().unwrap_or(1), ty.bits().unwrap_or(64));
            let registers =
                |components: u32| f64::from((components * bits).div_ceil(register_bits));
            let source = instruction.operands().find_map(|it| component_of.get(&it).copied());
            let whole = match (instruction.opcode(), source) {
                (Some(Opcode::ExtractElement), _) => {
                    let length = instruction.operand(0).ty().lanes();
                    component_of.extend(
                        length.filter(|&it| it >= LEAST_COMPONENTS).map(|it| (instruction, it)),
                    );
                    continue;
                }
                (
                    Some(
                        Opcode::InsertElement
                        | Opcode::ShuffleVector
                        | Opcode::Phi
                        | Opcode::GetElementPtr,
                    ),
                    _,
                ) => {
                    continue;
                }
                _ if components >= LEAST_COMPONENTS => registers(components),
                (_, Some(length))
                    if components == 1 && instruction.accessed().is_none() && !ty.is_void() =>
                {
                    component_of.insert(instruction, length);
                    registers(length) / f64::from(length)
                }
                _ => components.into(),
            };
            self.split += f64::from(components) * frequency(id);
            self.whole += whole * frequency(id);
        }
    }

    /// How many times fewer operations one work-item has if its long vectors stay whole.
    pub fn gain(self) -> f64 {
        if self.whole > 0.0 { self.split / self.whole } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn only_long_vectors_gain() {
        for (length, expected) in [(4, 1.0), (8, 25.0 / 4.0), (16, 49.0 / 7.0)] {
            let body = format!(
                "%v = load <{length} x float>, ptr %a
                %w = fmul <{length} x float> %v, %v
                store <{length} x float> %w, ptr %b
                ret void"
            );
            analyse(&body, |it| {
                let mut vectors = LongVectors::default();
                vectors.add(&it.graph, 256, |_| 1.0);
                assert_eq!(vectors.gain(), expected);
            });
        }
    }
}
