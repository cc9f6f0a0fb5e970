//! The shape of an instruction's result, from those of its operands.

use super::likely_stride::likely_stride;
use super::pattern::{bit_field, compares_alike};
use super::{Divergence, Shape, ShapeScope, Stride};
use crate::llvm::{Effect, Opcode, TypeKind, Value, gep_terms};
use crate::lower::Job;
use crate::primitive::{Primitive, Span};

/// An address in a small object counts as varying if its stride or a step is larger than this. Dead lanes
/// compute addresses too, and the limit keeps theirs within 32 bits of those of the live lanes.
const LONGEST_STEP: u64 = 1 << 23;

pub(super) struct ShapeRules<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub known: &'a Divergence<'c>,
    pub scope: ShapeScope,
}

impl<'c> ShapeRules<'_, 'c, '_> {
    fn operand(&self, value: Value<'c>, index: u32) -> Shape {
        self.known.shape(value.operand(index))
    }

    pub fn shape(&self, value: Value<'c>) -> Shape {
        if let Some(primitive) = self.job.primitives.of(value) {
            return self.of_primitive(value, primitive);
        }
        let general = Shape::of_any_function(value.operands().map(|it| self.known.shape(it)));
        match value.effect() {
            Effect::Load => general,
            Effect::OrderedLoad if self.scope != ShapeScope::Group => general,
            Effect::Pure if general.exact().is_some() => {
                self.of_linear(value).filter(|it| it.steps.is_some()).unwrap_or(general)
            }
            Effect::Pure
                if self.scope != ShapeScope::Group
                    && compares_alike(value, self.job.lanes, |it| self.known.shape(it)) =>
            {
                Shape::per_part(0)
            }
            Effect::Pure => match (self.of_linear(value), self.of_bit_field(value)) {
                (Some(linear), Some(field)) if linear.stride == field.stride => {
                    Shape { steps: linear.steps, ..field }
                }
                (Some(known), _) | (_, Some(known)) => known,
                _ => Shape::likely(
                    general.expected().or_else(|| likely_stride(self.known, self.job.lanes, value)),
                ),
            },
            _ => Shape::VARYING,
        }
    }

    fn of_primitive(&self, call: Value<'c>, primitive: Primitive) -> Shape {
        match primitive {
            Primitive::Address => {
                let place = self.operand(call, 0).plus(self.operand(call, 1));
                let is_short = |step: &i64| step.unsigned_abs() <= LONGEST_STEP;
                let steps = place.steps.filter(|steps| steps.iter().all(is_short));
                let is_trusted = match place.stride {
                    Stride::Pattern(pattern) => pattern.reach() <= LONGEST_STEP,
                    stride => stride.expected().as_ref().is_some_and(is_short),
                };
                if is_trusted { Shape { steps, ..place } } else { Shape::VARYING }
            }
            Primitive::Never => Shape::UNIFORM,
            _ if self.scope == ShapeScope::Group => Shape::VARYING,
            Primitive::All => Shape::UNIFORM,
            Primitive::Ballot | Primitive::Combine(_, Span::All) => Shape::per_part(0),
            Primitive::Shuffle if self.operand(call, 1).exact() == Some(0) => Shape::per_part(0),
            _ => Shape::VARYING,
        }
    }

    /// The operations that keep an affine value affine.
    fn of_linear(&self, value: Value<'c>) -> Option<Shape> {
        let bits = match value.ty().kind() {
            TypeKind::Int { bits: bits @ 2..=64 } => bits,
            TypeKind::Pointer { .. } => 64,
            _ => return None,
        };
        let operand = |index| self.operand(value, index);
        let constant = || value.operand(1).as_signed();
        let shape = match value.opcode()? {
            Opcode::Add => operand(0).plus(operand(1)),
            Opcode::Or if value.is_disjoint() => operand(0).plus(operand(1)),
            Opcode::Sub => operand(0).plus(operand(1).times(-1)),
            Opcode::Xor if constant()? == -1 => operand(0).times(-1),
            Opcode::Mul => operand(0).times(constant()?),
            Opcode::Shl => {
                operand(0).times(1 << constant().filter(|by| (0..bits.into()).contains(by))?)
            }
            Opcode::Trunc | Opcode::PtrToInt => operand(0),
            Opcode::IntToPtr if value.operand(0).ty().bits() == Some(64) => operand(0),
            Opcode::Select if operand(0).is_uniform() => operand(1).join(operand(2)),
            Opcode::GetElementPtr => {
                let terms = gep_terms(value, self.job.module.layout()).terms;
                terms.into_iter().fold(operand(0), |sum, (index, size)| {
                    sum.plus(self.extended(index).times(size))
                })
            }
            _ => return None,
        };
        Some(shape.wrapped(bits)).filter(|shape| shape.stride != Stride::Unknown)
    }

    fn of_bit_field(&self, value: Value<'c>) -> Option<Shape> {
        bit_field(value, self.job.lanes, |it| self.known.shape(it)).map(Shape::bit_field)
    }

    /// The shape of an index once it is extended to 64 bits. A narrower one may wrap between two lanes,
    /// so a stride other than 0 is then only likely.
    fn extended(&self, index: Value<'c>) -> Shape {
        let shape = self.known.shape(index);
        match shape.exact() {
            _ if index.ty().bits() == Some(64) => shape,
            Some(0) => shape.join(Shape::UNIFORM),
            _ => Shape::likely(shape.expected()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::lower::analysis::Stride;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn linear_operations_keep_a_stride_exact() {
        let body = "%triple = mul i32 %x, 3
    %back = sub i32 %n, %triple
    %shifted = shl i32 %back, 30
    %square = mul i32 %x, %x
    ret void";
        analyse(body, |it| {
            assert_eq!(it.stride("back"), Stride::Exact(-3));
            assert_eq!(it.stride("shifted"), Stride::Exact(1 << 30));
            assert_eq!(it.stride("square"), Stride::Unknown);
        });
    }

    #[test]
    fn an_index_that_is_extended_may_have_wrapped_between_lanes() {
        analyse("%p = getelementptr i32, ptr %a, i32 %x\nret void", |it| {
            assert_eq!(it.stride("p"), Stride::Likely(4))
        });
    }
}
