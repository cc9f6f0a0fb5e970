//! Splits a pointer into a base, variable terms and a constant, to find the distance between two
//! accesses. For `a[x]` and `a[x + 3]`, only the constants differ.

use super::{Divergence, Roots, Shape, Stride};
use crate::llvm::{Linear, Value, gep_terms};
use crate::lower::Job;
use crate::primitive::Primitive;

/// A `getelementptr` with a larger constant is not followed, so that the sum of a chain cannot overflow.
const LARGEST_STEP: u64 = 1 << 30;
/// How many `getelementptr`s of one chain are followed, so that long chains cost linear time.
const LONGEST_CHAIN: usize = 8;

/// Whether the addresses in small objects have the form that is emitted; see `transform/address.rs`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressForm {
    Final,
    /// They are still `getelementptr`s, but are analysed as the 32-bit offsets that they will become.
    Anticipated,
}

/// `base + Σ terms + displacement`.
pub(super) struct SplitAddress<'c> {
    base: Value<'c>,
    terms: Vec<(Value<'c>, i64)>,
    pub displacement: i64,
    pub stride: Stride,
}

impl<'c> SplitAddress<'c> {
    pub fn of(
        job: &Job<'c, '_>,
        roots: &Roots<'c>,
        shapes: &Divergence<'c>,
        addressing: AddressForm,
        pointer: Value<'c>,
    ) -> Self {
        if addressing == AddressForm::Anticipated
            && let Some(address) = Self::in_small_object(job, roots, shapes, pointer)
        {
            return address;
        }
        let stride = shapes.shape(pointer).stride;
        let mut this = Self { base: pointer, terms: Vec::new(), displacement: 0, stride };
        while let Some(inner) = this.base.gep_base() {
            let step = gep_terms(this.base, job.module.layout());
            if !step.terms.is_empty() || step.constant.unsigned_abs() > LARGEST_STEP {
                break;
            }
            (this.base, this.displacement) = (inner, this.displacement + step.constant);
        }
        if job.primitives.of(this.base) == Some(Primitive::Address) {
            let [object, offset, constant] = [0, 1, 2].map(|index| this.base.operand(index));
            (this.base, this.terms) = (object, vec![(offset, 1)]);
            this.displacement += constant.as_signed().unwrap_or(0);
        }
        this
    }

    fn in_small_object(
        job: &Job<'c, '_>,
        roots: &Roots<'c>,
        shapes: &Divergence<'c>,
        pointer: Value<'c>,
    ) -> Option<Self> {
        roots.small_object(pointer)?;
        let (mut base, mut offset) = (pointer, Linear::default());
        for _ in 0..LONGEST_CHAIN {
            let Some(inner) = base.gep_base() else { break };
            let step = gep_terms(base, job.module.layout());
            offset.constant = offset.constant.wrapping_add(step.constant);
            for (index, size) in step.terms {
                offset.add_low_word(index, size);
            }
            base = inner;
        }
        let mut shape = shapes.shape(base);
        for &(term, factor) in &offset.terms {
            let mut own = shapes.shape(term);
            // A narrower term is extended, and may have wrapped between two lanes.
            if term.ty().bits() < Some(32) && own.exact() != Some(0) {
                own = Shape::likely(own.expected());
            }
            shape = shape.plus(own.times(factor));
        }
        let displacement = i64::from(offset.constant as i32);
        Some(Self { base, terms: offset.terms, displacement, stride: shape.wrapped(32).stride })
    }

    pub fn base(&self) -> Value<'c> {
        self.base
    }

    pub fn terms(&self) -> &[(Value<'c>, i64)] {
        &self.terms
    }

    /// Whether only the displacements of the two differ.
    pub fn has_known_distance(&self, other: &Self) -> bool {
        self.base == other.base
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn indices_that_differ_by_a_constant_have_a_known_distance() {
        let body = "%next = add i32 %x, 3
    %p = getelementptr i32, ptr %a, i32 %x
    %q = getelementptr i32, ptr %a, i32 %next
    %r = getelementptr i32, ptr %p, i32 %n
    ret void";
        analyse(body, |it| {
            let roots = Roots::new(it.job, it.item, &it.graph);
            let [p, q, r] = ["p", "q", "r"].map(|name| {
                SplitAddress::of(
                    it.job,
                    &roots,
                    &it.shapes,
                    AddressForm::Anticipated,
                    it.value(name),
                )
            });
            assert!(p.has_known_distance(&q) && !p.has_known_distance(&r));
            assert_eq!((q.displacement - p.displacement, q.stride), (12, Stride::Exact(4)));
        });
    }
}
