//! The operations on floats and short vectors, which work on each component by itself.
//!
//! Each has one right result. In a spelling, `$a`, `$b` and `$c` are the operands, `$T` is their
//! type, `$S` the signed integers of its shape, and `$N` the width of a component less one.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::float;
use super::language::Spelling::{self, Both, Each, OnlyOpenCl};
use super::types::{Type, signed};

/// A meaning also gets the width of a component.
#[derive(Clone, Copy)]
pub enum Operation {
    Integer(Spelling, fn([u64; 3], u32) -> u64),
    Float(Spelling, fn([f64; 3], u32) -> f64),
}

use Operation::{Float, Integer};

impl Operation {
    pub fn spelling(self) -> Spelling {
        let (Integer(spelling, _) | Float(spelling, _)) = self;
        spelling
    }

    pub fn evaluate(self, operands: [u64; 3], bits: u32) -> u64 {
        match self {
            Integer(_, meaning) => meaning(operands, bits),
            Float(_, meaning) => {
                float::encode(meaning(operands.map(|it| float::decode(it, bits)), bits), bits)
            }
        }
    }
}

pub fn expand(pattern: &str, ty: Type, operands: &[&str]) -> String {
    let mut text = pattern
        .replace("$T", &ty.to_string())
        .replace("$S", &ty.signed_name())
        .replace("$N", &(ty.bits - 1).to_string());
    for (name, operand) in ["$a", "$b", "$c"].into_iter().zip(operands) {
        text = text.replace(name, operand);
    }
    text
}

/// 1 in place of a NaN, whose sign and payload are not specified.
pub const NUMBER: Operation =
    Float(Each("isnan($a) ? $T(1) : $a", "mix($a, $T(1), isnan($a))"), |[a, ..], _| {
        if a.is_nan() { 1.0 } else { a }
    });

/// +0 in place of -0. A minimum of the two may be either.
pub const ONE_ZERO: Operation = Float(Both("sum($a, $T(0))"), |[a, ..], _| a + 0.0);

pub const SUM: Operation = Float(Both("sum($a, $b)"), |[a, b, _], _| a + b);
pub const PRODUCT: Operation = Float(Both("product($a, $b)"), |[a, b, _], _| a * b);

/// Division and square roots are exact because spirl promises it; the specifications allow an error.
pub const OF_FLOATS: &[Operation] = &[
    SUM,
    SUM,
    PRODUCT,
    PRODUCT,
    NUMBER,
    Float(Both("difference($a, $b)"), |[a, b, _], _| a - b),
    Float(Both("quotient($a, $b)"), |[a, b, _], _| a / b),
    Float(Both("sum(product($a, $b), $c)"), |[a, b, c], bits| {
        float::decode(float::encode(a * b, bits), bits) + c
    }),
    Float(OnlyOpenCl("fma($a, $b, $c)"), float::fused),
    Float(Both("-$a"), |[a, ..], _| -a),
    Float(Each("fabs($a)", "abs($a)"), |[a, ..], _| a.abs()),
    Float(Each("sqrt(fabs($a))", "sqrt(abs($a))"), |[a, ..], _| a.abs().sqrt()),
    Float(Both("floor($a)"), |[a, ..], _| a.floor()),
    Float(Both("ceil($a)"), |[a, ..], _| a.ceil()),
    Float(Both("trunc($a)"), |[a, ..], _| a.trunc()),
    Float(Each("rint($a)", "roundEven($a)"), |[a, ..], _| a.round_ties_even()),
    Float(OnlyOpenCl("round($a)"), |[a, ..], _| a.round()),
    Float(OnlyOpenCl("fmod($a, $b)"), |[a, b, _], _| a % b),
    Float(OnlyOpenCl("fdim($a, $b)"), |[a, b, _], _| if a <= b { 0.0 } else { a - b }),
    Float(OnlyOpenCl("fmin($a, $b) + $T(0)"), |[a, b, _], _| a.min(b) + 0.0),
    Float(OnlyOpenCl("fmax($a, $b) + $T(0)"), |[a, b, _], _| a.max(b) + 0.0),
    Float(OnlyOpenCl("copysign($a, isnan($b) ? $T(1) : $b)"), |[a, b, _], _| {
        a.copysign(if b.is_nan() { 1.0 } else { b })
    }),
];

pub const ADD: Operation = Integer(Both("$a + $b"), |[a, b, _], _| a.wrapping_add(b));

/// Only for vectors: C would widen a narrow scalar.
pub const OF_INTEGERS: &[Operation] = &[
    ADD,
    ADD,
    Integer(Both("$a - $b"), |[a, b, _], _| a.wrapping_sub(b)),
    Integer(Both("$a * $b + $c"), |[a, b, c], _| a.wrapping_mul(b).wrapping_add(c)),
    Integer(Both("$a ^ $b"), |[a, b, _], _| a ^ b),
    Integer(Both("$a & $b | ~$c"), |[a, b, c], _| a & b | !c),
    Integer(Both("min($a, $b)"), |[a, b, _], _| a.min(b)),
    Integer(Both("as_$T(max(as_$S($a), as_$S($b)))"), |[a, b, _], bits| {
        signed(a, bits).max(signed(b, bits)) as u64
    }),
    Integer(Both("$a << ($b & $T($N))"), |[a, b, _], bits| a << (b % u64::from(bits))),
    Integer(Both("$a >> ($b & $T($N))"), |[a, b, _], bits| a >> (b % u64::from(bits))),
    Integer(Both("as_$T(as_$S($a) >> as_$S($b & $T($N)))"), |[a, b, _], bits| {
        (signed(a, bits) >> (b % u64::from(bits))) as u64
    }),
    Integer(Both("$a / ($b | $T(1))"), |[a, b, _], _| a / (b | 1)),
    Integer(Both("$a % $T(7)"), |[a, ..], _| a % 7),
    Integer(OnlyOpenCl("add_sat($a, $b)"), |[a, b, _], bits| {
        a.saturating_add(b).min(u64::MAX >> (64 - bits))
    }),
    Integer(OnlyOpenCl("sub_sat($a, $b)"), |[a, b, _], _| a.saturating_sub(b)),
    Integer(OnlyOpenCl("abs_diff(as_$S($a), as_$S($b))"), |[a, b, _], bits| {
        signed(a, bits).abs_diff(signed(b, bits))
    }),
    Integer(OnlyOpenCl("rhadd($a, $b)"), |[a, b, _], _| {
        (u128::from(a) + u128::from(b)).div_ceil(2) as u64
    }),
    Integer(OnlyOpenCl("mul_hi($a, $b)"), |[a, b, _], bits| {
        ((u128::from(a) * u128::from(b)) >> bits) as u64
    }),
    Integer(OnlyOpenCl("rotate($a, $b)"), |[a, b, _], bits| {
        let shifted = u128::from(a) << (b % u64::from(bits));
        (shifted | shifted >> bits) as u64
    }),
    Integer(OnlyOpenCl("clz($a) + popcount($b)"), |[a, b, _], bits| {
        (a.leading_zeros() - (64 - bits) + b.count_ones()).into()
    }),
];

#[derive(Clone, Copy)]
pub struct Comparison {
    pub operator: &'static str,
    /// GLSL's name for it on vectors.
    pub function: &'static str,
    /// The orders for which it holds. A NaN has none.
    pub orders: &'static [Option<Ordering>],
}

pub const LESS: Comparison =
    Comparison { operator: "<", function: "lessThan", orders: &[Some(Less)] };

pub const COMPARISONS: &[Comparison] = &[
    LESS,
    Comparison {
        operator: ">=",
        function: "greaterThanEqual",
        orders: &[Some(Greater), Some(Equal)],
    },
    Comparison { operator: "==", function: "equal", orders: &[Some(Equal)] },
    Comparison { operator: "!=", function: "notEqual", orders: &[Some(Less), Some(Greater), None] },
];

impl Comparison {
    pub fn holds(self, [a, b]: [u64; 2], ty: Type) -> bool {
        let order = match ty.is_float {
            true => float::decode(a, ty.bits).partial_cmp(&float::decode(b, ty.bits)),
            false => Some(a.cmp(&b)),
        };
        self.orders.contains(&order)
    }
}
