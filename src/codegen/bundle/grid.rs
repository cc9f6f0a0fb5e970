//! A range of work-items, as values in the code that launches it.

use crate::llvm::{Builder, IntPredicate, Value};

pub(super) const BOUNDS: [&str; 6] = ["x1", "x2", "y1", "y2", "z1", "z2"];

/// How a function is told its range.
#[derive(Clone, Copy)]
pub(super) enum RangeForm {
    /// As a pointer to a `spirl_range`.
    Record,
    /// As [`BOUNDS`].
    Bounds,
}

/// The range and the group size of a launch, by axis, as LLVM values.
pub(super) struct LaunchValues<'c> {
    pub dimensions: Value<'c>,
    pub offset: [Value<'c>; 3],
    pub size: [Value<'c>; 3],
    /// 0 where the caller leaves it open.
    pub group_size: [Value<'c>; 3],
    pub is_valid: Value<'c>,
}

impl<'c> LaunchValues<'c> {
    /// The items within [`BOUNDS`].
    pub fn between(builder: &Builder<'c>, bounds: &[Value<'c>]) -> Self {
        let context = builder.context;
        let ordered = bounds.chunks(2).map(|it| builder.icmp(IntPredicate::ULE, it[0], it[1]));
        Self {
            is_valid: ordered.fold(context.bool(true), |all, it| builder.and(all, it)),
            dimensions: context.i32(3),
            offset: [0, 2, 4].map(|at| bounds[at]),
            size: [0, 2, 4].map(|at| builder.sub(bounds[at + 1], bounds[at])),
            group_size: [context.i64(0); 3],
        }
    }

    /// Loads a `spirl_range`.
    pub fn read(builder: &Builder<'c>, record: Value<'c>) -> Self {
        let (context, wide) = (builder.context, builder.context.int(64));
        let dimensions = builder.load(context.int(32), record);
        let field = |first: i64, unused| {
            [0, 1, 2].map(|axis| {
                let given =
                    builder.load(wide, builder.offset(record, context.i64(first + 8 * axis)));
                builder.select(
                    builder.icmp(IntPredicate::UGT, dimensions, context.i32(axis as i32)),
                    given,
                    context.i64(unused),
                )
            })
        };
        let is_valid = builder.icmp(
            IntPredicate::ULT,
            builder.sub(dimensions, context.i32(1)),
            context.i32(3),
        );
        Self {
            dimensions,
            size: field(8, 1),
            group_size: field(32, 0),
            offset: field(56, 0),
            is_valid,
        }
    }

    /// The groups along each axis, once their size is settled.
    pub fn group_counts(&self, builder: &Builder<'c>) -> [Value<'c>; 3] {
        [0, 1, 2].map(|axis| divide_up(builder, self.size[axis], self.group_size[axis]))
    }

    /// The number of groups, and whether 64 bits hold it.
    pub fn groups(&self, builder: &Builder<'c>) -> (Value<'c>, Value<'c>) {
        let [x, y, z] = self.group_counts(builder);
        let (mut total, mut overflows) = (x, builder.context.bool(false));
        for count in [y, z] {
            let product = builder.apply("llvm.umul.with.overflow", &[total, count]);
            total = builder.extract(product, 0);
            overflows = builder.or(overflows, builder.extract(product, 1));
        }
        // The product is 0 if z is, even where that of x and y has overflowed.
        let is_empty = builder.icmp(IntPredicate::EQ, z, z.ty().zero());
        (total, builder.or(builder.not(overflows), is_empty))
    }
}

pub(super) fn divide_up<'c>(
    builder: &Builder<'c>,
    dividend: Value<'c>,
    divisor: Value<'c>,
) -> Value<'c> {
    let has_rest =
        builder.icmp(IntPredicate::NE, builder.urem(dividend, divisor), dividend.ty().zero());
    builder.add(builder.udiv(dividend, divisor), builder.resize_unsigned(has_rest, dividend.ty()))
}
