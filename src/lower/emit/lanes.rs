//! The last resort for what has no vector form: a loop over the live lanes, lowest first.

use std::cell::Cell;

use super::mask::is_full;
use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::{IntPredicate, Type, Value};

/// A widened value in memory, where a lane can be read and written by its number.
pub(super) enum Spilled<'c> {
    /// Narrow and odd integers are stored as the next whole power of two.
    Scalars {
        array: Value<'c>,
        stored: Type<'c>,
        ty: Type<'c>,
    },
    Members(Type<'c>, Vec<Spilled<'c>>),
}

/// Hands out the stack slots of one loop over lanes.
pub(super) struct Spiller<'a, 'c, 'm> {
    out: &'a OutputFunction<'a, 'c, 'm>,
    count: Cell<usize>,
}

impl<'a, 'c, 'm> Spiller<'a, 'c, 'm> {
    pub fn new(out: &'a OutputFunction<'a, 'c, 'm>) -> Self {
        Self { out, count: Cell::new(0) }
    }

    /// Room for a value of the scalar type `ty` in each lane.
    pub fn reserve(&self, ty: Type<'c>) -> Spilled<'c> {
        if ty.is_composite() {
            return Spilled::Members(
                ty,
                (0..ty.member_count() as u32).map(|at| self.reserve(ty.member(at))).collect(),
            );
        }
        let job = self.out.job;
        let whole = ty
            .bits()
            .filter(|_| ty.is_int())
            .map(|bits| job.context.int(bits.next_power_of_two().max(8)));
        let stored = whole.unwrap_or(ty);
        let array = self
            .out
            .frame
            .spill(stored.vector(job.lanes), self.count.replace(self.count.get() + 1));
        Spilled::Scalars { array, stored, ty }
    }

    pub fn spill(&self, wide: Value<'c>, ty: Type<'c>) -> Spilled<'c> {
        let spilled = self.reserve(ty);
        self.write(&spilled, None, wide);
        spilled
    }

    fn convert(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        if to.is_int() {
            self.out.builder.resize(value, to.shaped_like(value.ty()), false)
        } else {
            value
        }
    }

    fn place(&self, array: Value<'c>, stored: Type<'c>, lane: Option<Value<'c>>) -> Value<'c> {
        lane.map_or(array, |lane| self.out.builder.gep(stored, array, &[lane]))
    }

    /// Writes one lane, or all.
    pub fn write(&self, to: &Spilled<'c>, lane: Option<Value<'c>>, value: Value<'c>) {
        let builder = &self.out.builder;
        match to {
            &Spilled::Scalars { array, stored, .. } => {
                builder.store(self.convert(value, stored), self.place(array, stored, lane));
            }
            Spilled::Members(_, members) => {
                (0..)
                    .zip(members)
                    .for_each(|(at, it)| self.write(it, lane, builder.extract(value, at)));
            }
        }
    }

    /// Reads one lane, or all.
    pub fn read(&self, from: &Spilled<'c>, lane: Option<Value<'c>>) -> Value<'c> {
        let builder = &self.out.builder;
        let shaped = |ty| if lane.is_some() { ty } else { self.out.job.widen(ty) };
        match *from {
            Spilled::Scalars { array, stored, ty } => {
                self.convert(builder.load(shaped(stored), self.place(array, stored, lane)), ty)
            }
            Spilled::Members(ty, ref members) => {
                builder.compose(shaped(ty), members.iter().map(|it| self.read(it, lane)))
            }
        }
    }
}

impl<'c> OutputFunction<'_, 'c, '_> {
    /// The mask may be empty.
    pub(super) fn each_lane(&self, mask: Value<'c>, body: impl FnOnce(Value<'c>)) {
        let (builder, context) = (&self.builder, self.job.context);
        if is_full(mask) {
            return builder.repeat(
                context.i32(0),
                context.i32(self.job.lanes as i32),
                context.i32(1),
                body,
            );
        }
        let all = builder.resize(self.bits(mask), context.int(self.job.lanes.max(32)), false);
        let (before, first, after) =
            (builder.block(), builder.new_block(""), builder.new_block(""));
        let go_on = |bits: Value<'c>| {
            builder.branch(builder.icmp(IntPredicate::NE, bits, bits.ty().zero()), first, after)
        };
        go_on(all);
        builder.at_end(first);
        let left = builder.phi(all.ty(), &[(all, before)]);
        body(self.first_lane(left));
        let rest = builder.and(left, builder.sub(left, left.ty().const_int(1)));
        left.add_incoming(rest, builder.block());
        go_on(rest);
        builder.at_end(after);
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn lane_by_lane(&self, instruction: Value<'c>) -> PerPart<'c> {
        self.in_each_lane(instruction, |operands| {
            self.builder.copy_instruction(instruction, operands)
        })
    }

    /// Runs `scalar` on each live lane's operands of an instruction.
    pub(super) fn in_each_lane(
        &self,
        instruction: Value<'c>,
        scalar: impl Fn(&[Value<'c>]) -> Value<'c>,
    ) -> PerPart<'c> {
        if self.job.lanes == 1 {
            return vec![scalar(
                &instruction.operands().map(|it| self.scalar(it, 0)).collect::<Vec<_>>(),
            )];
        }
        let of_part = |part| {
            let spiller = Spiller::new(self.out);
            let spill = |it| {
                (self.shape(it).exact() != Some(0))
                    .then(|| spiller.spill(self.vector(it, part), it.ty()))
            };
            let spilled: Vec<_> = instruction.operands().map(spill).collect();
            let results = instruction.users().next().map(|_| spiller.reserve(instruction.ty()));
            self.out.each_lane(self.mask[part], |lane| {
                let read = |(operand, spilled): (_, &Option<_>)| match spilled {
                    Some(spilled) => spiller.read(spilled, Some(lane)),
                    None => self.scalar(operand, part),
                };
                let result =
                    scalar(&instruction.operands().zip(&spilled).map(read).collect::<Vec<_>>());
                results.iter().for_each(|results| spiller.write(results, Some(lane), result));
            });
            results.map(|results| spiller.read(&results, None))
        };
        self.parts().filter_map(of_part).collect()
    }
}
