//! The shape of every value and the flow of control, which depend on each other.
//!
//! Both start from the hope that all is uniform, and are weakened in turn until neither changes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::pattern::bit_field;
use super::{BlockId, Effect, Flow, Graph, Shape, Stride, effect, gep_terms, intrinsic, is_clamp};
use crate::llvm::{Block, Opcode, TypeKind, Value};
use crate::lower::Job;
use crate::lower::primitive::{Primitive, Span};

/// The work-items that shapes compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lower) enum Extent {
    /// One sub-group, as the lanes of one part.
    Part,
    /// Several parts at once.
    Parts,
    /// All of a group, which do not run at once.
    Group,
}

pub(in crate::lower) struct Divergence<'c> {
    shapes: FxHashMap<Value<'c>, Shape>,
    pub flow: Flow,
}

/// No stride or step of a place in a small object is trusted beyond this, so that the offsets of a
/// whole gang stay within 32 bits of those of its live lanes.
const LONGEST_STEP: u64 = 1 << 23;

impl<'c> Divergence<'c> {
    /// Analyses a function in loop-closed form, given the shapes of its parameters.
    pub fn new(job: &Job<'c, '_>, graph: &Graph<'c>, parameters: &[Shape], extent: Extent) -> Self {
        let function = graph.nodes[0].block.function();
        let mut divergent = vec![false; graph.end()];
        let shapes = function.parameters().zip(parameters.iter().copied()).collect();
        let mut this = Self { shapes, flow: Flow::new(graph, &divergent) };
        if job.lanes == 1 && extent == Extent::Part {
            return this;
        }
        let values: Vec<_> = graph.instructions().filter(|it| !it.1.ty().is_void()).collect();
        values.iter().for_each(|&it| _ = this.update(job, graph, extent, it));
        // From here on only what a change can reach is looked at again, earliest first.
        let places: FxHashMap<_, _> = values.iter().map(|it| it.1).zip(0..).collect();
        let phis = |block: Block<'c>| block.phis().map(|phi| places[&phi]);
        let headers = graph.nodes.iter().filter(|node| node.latch.is_some());
        let mut pending: BTreeSet<usize> = headers.flat_map(|node| phis(node.block)).collect();
        loop {
            while let Some(at) = pending.pop_first() {
                if this.update(job, graph, extent, values[at]) {
                    pending.extend(values[at].1.users().filter_map(|user| places.get(&user)));
                }
            }
            let differs = |id| graph.condition(id).is_some_and(|it| !this.shape(it).is_uniform());
            let now: Vec<_> = (0..graph.end()).map(|id| divergent[id] || differs(id)).collect();
            if now == divergent {
                return this;
            }
            divergent = now;
            let old = std::mem::replace(&mut this.flow, Flow::new(graph, &divergent));
            let has_changed = |&id: &BlockId| old.steps[id].joins != this.flow.steps[id].joins;
            let changed = (0..graph.end()).filter(has_changed);
            pending.extend(changed.flat_map(|id| phis(graph.nodes[id].block)));
        }
    }

    /// Works out the shape of a value afresh, and says whether it changed.
    fn update(
        &mut self,
        job: &Job<'c, '_>,
        graph: &Graph<'c>,
        extent: Extent,
        (id, value): (BlockId, Value<'c>),
    ) -> bool {
        let shape = match value.opcode() {
            Some(Opcode::Phi) => self.of_phi(graph, id, value),
            _ => Rules { job, known: self, extent }.shape(value),
        };
        let shape = if extent == Extent::Part { within_part(shape) } else { shape };
        self.shapes.insert(value, shape) != Some(shape)
    }

    pub fn shape(&self, value: Value<'c>) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(Shape::UNIFORM)
    }

    fn of_phi(&self, graph: &Graph<'c>, id: BlockId, phi: Value<'c>) -> Shape {
        let old = self.shapes.get(&phi).copied();
        let is_known = |&(value, from): &(Value<'c>, _)| {
            graph.id(from).is_some_and(|from| from < id || old.is_some()) && !value.is_undefined()
        };
        let incoming = phi.incoming().filter(is_known).map(|(value, _)| self.shape(value));
        let shape = incoming.reduce(Shape::join).unwrap_or(Shape::UNIFORM);
        let shape = match self.flow.steps[id].joins {
            true => Shape::likely(shape.expected().filter(|&stride| stride != 0)),
            false => shape,
        };
        old.map_or(shape, |old| old.join(shape))
    }
}

/// With one part there is no next one to differ from.
fn within_part(shape: Shape) -> Shape {
    Shape { steps: shape.exact().map(|_| [0, 0]), ..shape }
}

/// The shape of a result, from those of the operands.
struct Rules<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    known: &'a Divergence<'c>,
    extent: Extent,
}

impl<'c> Rules<'_, 'c, '_> {
    fn operand(&self, value: Value<'c>, index: u32) -> Shape {
        self.known.shape(value.operand(index))
    }

    fn shape(&self, value: Value<'c>) -> Shape {
        if let Some(primitive) = self.job.primitives.of(value) {
            return self.of_primitive(value, primitive);
        }
        let general = Shape::of_any_function(value.operands().map(|it| self.known.shape(it)));
        match effect(value) {
            Effect::Load => general,
            Effect::Observe if self.extent != Extent::Group => general,
            Effect::Pure if general.exact().is_some() => {
                self.of_linear(value).filter(|it| it.steps.is_some()).unwrap_or(general)
            }
            Effect::Pure => match (self.of_linear(value), self.of_bit_field(value)) {
                (Some(linear), Some(field)) if linear.stride == field.stride => {
                    Shape { steps: linear.steps, ..field }
                }
                (Some(known), _) | (_, Some(known)) => known,
                _ => Shape::likely(general.expected().or_else(|| self.likely_stride(value))),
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
            _ if self.extent == Extent::Group => Shape::VARYING,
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

    /// An index as 64 bits, where a narrower one may have wrapped between two lanes.
    fn extended(&self, index: Value<'c>) -> Shape {
        let shape = self.known.shape(index);
        match shape.exact() {
            _ if index.ty().bits() == Some(64) => shape,
            Some(0) => shape.join(Shape::UNIFORM),
            _ => Shape::likely(shape.expected()),
        }
    }

    /// The stride that a result has in gangs away from every edge. A wrong guess only costs time.
    fn likely_stride(&self, value: Value<'c>) -> Option<i64> {
        let stride = |index| self.operand(value, index).expected();
        let lanes = i64::from(self.job.lanes);
        let one_sided = || match (stride(0)?, stride(1)?) {
            (moving, 0) | (0, moving) => Some(moving),
            (left, right) => (left == right).then_some(left),
        };
        // The span of a gang's values, and the constant that divides or masks them.
        let span = || stride(0)?.checked_abs()?.checked_mul(lanes);
        let constant = || value.operand(1).as_signed();
        let quotient = |by: Option<i64>| match by.filter(|&by| by > 0) {
            Some(by) if stride(0)? % by == 0 => Some(stride(0)? / by),
            Some(by) => (span()? <= by).then_some(0),
            None => (stride(0).is_some() && stride(1)? == 0).then_some(0),
        };
        match value.opcode()? {
            Opcode::SExt | Opcode::ZExt | Opcode::Freeze => stride(0),
            Opcode::ICmp => one_sided().map(|_| 0),
            // Of an index and what replaces it past an edge, a bound or its mirror image.
            Opcode::Select if stride(0)? == 0 => match (stride(1)?, stride(2)?) {
                (moving, 0) | (0, moving) => Some(moving),
                (yes, no) => (yes == no || yes == no.wrapping_neg()).then_some(yes.max(no)),
            },
            Opcode::Call if intrinsic(value) == Some("llvm.abs") => stride(0),
            Opcode::Call if is_clamp(value) => one_sided(),
            // What LLVM makes of `max(x - 1, 0)`.
            Opcode::Call if intrinsic(value) == Some("llvm.usub.sat") && stride(1)? == 0 => {
                stride(0)
            }
            Opcode::And | Opcode::Or | Opcode::Xor if let Some(bits) = constant() => {
                let moving = (span()? as u64).checked_next_power_of_two()?.wrapping_sub(1) as i64;
                let kept = if value.opcode()? == Opcode::And { bits } else { !bits } & moving;
                let erased = kept == 0 && value.opcode()? != Opcode::Xor;
                if erased { Some(0) } else { stride(0).filter(|_| kept == moving) }
            }
            Opcode::And | Opcode::Or | Opcode::Xor if stride(0)? != stride(1)? => one_sided(),
            Opcode::LShr | Opcode::AShr => {
                quotient(constant().map(|by| 1i64.checked_shl(by as u32).unwrap_or(0)))
            }
            Opcode::UDiv | Opcode::SDiv => quotient(constant()),
            Opcode::URem | Opcode::SRem if stride(1)? == 0 => {
                stride(0).filter(|_| constant().is_none_or(|by| span().is_some_and(|it| it <= by)))
            }
            _ => None,
        }
    }
}
