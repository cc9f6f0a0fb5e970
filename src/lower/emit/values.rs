//! Reads a value of the scalar code as a scalar or as a vector, however it is held.

use super::mask::is_full;
use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::{Type, Value};
use crate::lower::analysis::Shape;

impl<'c> OutputFunction<'_, 'c, '_> {
    /// The integer type that moves an integer or a pointer.
    fn distance_type(&self, ty: Type<'c>) -> Type<'c> {
        if ty.scalar().is_pointer() { self.job.context.int(64) } else { ty.scalar() }
    }

    fn advance(&self, value: Value<'c>, distance: Value<'c>) -> Value<'c> {
        match value.ty().scalar().is_pointer() {
            _ if distance.is_zero() => value,
            true => self.builder.offset(value, distance),
            false => self.builder.add(value, distance),
        }
    }

    /// The constant `start + stride * lane`.
    pub(super) fn ramp(&self, ty: Type<'c>, start: i64, stride: i64) -> Value<'c> {
        self.by_lane(ty, |lane| start.wrapping_add(stride.wrapping_mul(lane.into())))
    }

    /// The constant that has `number(lane)` in each lane.
    pub(super) fn by_lane(&self, ty: Type<'c>, number: impl Fn(u32) -> i64) -> Value<'c> {
        let numbers: Vec<_> =
            (0..self.job.lanes).map(|it| ty.const_int(number(it) as u64)).collect();
        ty.vector(self.job.lanes).const_composite(&numbers)
    }

    /// Builds a composite from a function of each member's index.
    fn compose_members(&self, ty: Type<'c>, member: impl Fn(u32) -> Value<'c>) -> Value<'c> {
        self.builder.compose(ty, (0..ty.member_count() as u32).map(member))
    }

    pub(super) fn broadcast(&self, scalar: Value<'c>) -> Value<'c> {
        if !scalar.ty().is_composite() {
            return self.builder.splat(scalar, self.job.lanes);
        }
        self.compose_members(self.job.widen(scalar.ty()), |index| {
            self.broadcast(self.builder.extract(scalar, index))
        })
    }

    /// The widened value whose lanes these are.
    pub(super) fn assemble(&self, ty: Type<'c>, lanes: &[Value<'c>]) -> Value<'c> {
        if !ty.is_composite() {
            return self.builder.compose(self.job.widen(ty), lanes.iter().copied());
        }
        let member =
            |index| lanes.iter().map(|&lane| self.builder.extract(lane, index)).collect::<Vec<_>>();
        self.compose_members(self.job.widen(ty), |index| {
            self.assemble(ty.member(index), &member(index))
        })
    }

    /// One lane of a widened value of type `ty`.
    pub(super) fn lane(&self, wide: Value<'c>, ty: Type<'c>, lane: Value<'c>) -> Value<'c> {
        if !ty.is_composite() {
            return self.builder.extract_element(wide, lane);
        }
        self.compose_members(ty, |index| {
            self.lane(self.builder.extract(wide, index), ty.member(index), lane)
        })
    }

    /// `select` between widened values.
    pub(super) fn blend(&self, mask: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        let member = |wide, index| self.builder.extract(wide, index);
        match yes.ty().is_aggregate() {
            _ if is_full(mask) => yes,
            true => self
                .compose_members(yes.ty(), |at| self.blend(mask, member(yes, at), member(no, at))),
            false => self.builder.select(mask, yes, no),
        }
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn shape(&self, value: Value<'c>) -> Shape {
        self.version.shapes.shape(value)
    }

    pub(super) fn parts(&self) -> std::ops::Range<usize> {
        0..self.version.gang.parts()
    }

    /// The parts for which a value of this shape is held.
    pub(super) fn held_parts(&self, shape: Shape) -> std::ops::Range<usize> {
        if shape.steps.is_some() { 0..1 } else { self.parts() }
    }

    /// What is held for a part, and how far that part's value is from it.
    fn held(&self, value: Value<'c>, part: usize) -> (Value<'c>, i64) {
        let Some(parts) = self.values.get(&value) else { return (value, 0) };
        let Some(steps) = self.shape(value).steps else { return (parts[part], 0) };
        let [column, row] = self.version.gang.place(part).map(i64::from);
        (parts[0], steps[0].wrapping_mul(column).wrapping_add(steps[1].wrapping_mul(row)))
    }

    /// What an affine or patterned value would be in lane 0 of a part, were that lane live.
    pub(super) fn scalar(&self, value: Value<'c>, part: usize) -> Value<'c> {
        match self.held(value, part) {
            (held, _) if self.shape(value).exact().is_none() => self.builder.extract(held, 0),
            (held, 0) => held,
            (held, by) => {
                self.out.advance(held, self.out.distance_type(held.ty()).const_int(by as u64))
            }
        }
    }

    pub(super) fn vector(&self, value: Value<'c>, part: usize) -> Value<'c> {
        let (out, (held, start)) = (self.out, self.held(value, part));
        match self.shape(value).exact() {
            None => held,
            Some(0) if start == 0 => out.broadcast(held),
            Some(stride) => out.advance(
                out.broadcast(held),
                out.ramp(out.distance_type(held.ty()), start, stride),
            ),
        }
    }

    /// A value in the form that a weaker shape is held in: an affine one as vectors, say, for a varying phi.
    pub(super) fn held_as(&self, value: Value<'c>, shape: Shape) -> PerPart<'c> {
        let read = if shape.exact().is_some() { Self::scalar } else { Self::vector };
        self.held_parts(shape).map(|part| read(self, value, part)).collect()
    }

    /// The value of lane 0, for a value that is known to have `stride`. If its shape in this version does
    /// not show that, it is worked out from the first live lane.
    pub(super) fn base(&self, value: Value<'c>, part: usize, stride: i64) -> Value<'c> {
        if self.shape(value).exact() == Some(stride) {
            return self.scalar(value, part);
        }
        let (out, builder) = (self.out, self.builder);
        let lane = out.first_lane(out.bits(self.mask[part]));
        let live = out.lane(self.vector(value, part), value.ty(), lane);
        if stride == 0 {
            return live;
        }
        let ty = out.distance_type(value.ty());
        out.advance(
            live,
            builder
                .mul(builder.resize(lane, ty, false), ty.const_int(stride.wrapping_neg() as u64)),
        )
    }

    /// Holds a result that was computed as vectors in the way that its shape asks.
    pub(super) fn narrowed(
        &self,
        result: Value<'c>,
        vectors: impl Iterator<Item = Value<'c>>,
    ) -> PerPart<'c> {
        let first = |vector| self.out.lane(vector, result.ty(), self.job.context.i32(0));
        if self.shape(result).exact().is_some() {
            vectors.map(first).collect()
        } else {
            vectors.collect()
        }
    }
}
