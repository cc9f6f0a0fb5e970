//! Integer routines. Each is signed or unsigned as its first operand is.

use super::{Expr, convert};

fn by_sign<'a>([x, y]: [Expr<'a>; 2], signed: &str, unsigned: &str) -> Expr<'a> {
    x.apply(if x.signed { signed } else { unsigned }, [y])
}

pub fn min(pair: [Expr<'_>; 2]) -> Expr<'_> {
    by_sign(pair, "llvm.smin", "llvm.umin")
}

pub fn max(pair: [Expr<'_>; 2]) -> Expr<'_> {
    by_sign(pair, "llvm.smax", "llvm.umax")
}

pub fn clamp([x, low, high]: [Expr<'_>; 3]) -> Expr<'_> {
    min([max([x, low]), high])
}

pub fn add_sat(pair: [Expr<'_>; 2]) -> Expr<'_> {
    by_sign(pair, "llvm.sadd.sat", "llvm.uadd.sat")
}

pub fn sub_sat(pair: [Expr<'_>; 2]) -> Expr<'_> {
    by_sign(pair, "llvm.ssub.sat", "llvm.usub.sat")
}

pub fn abs_diff(pair: [Expr<'_>; 2]) -> Expr<'_> {
    max(pair) - min(pair)
}

pub fn hadd([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    (x & y) + ((x ^ y) >> 1)
}

pub fn rhadd([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    (x | y) - ((x ^ y) >> 1)
}

/// The remainder with the sign of the divisor.
pub fn modulo([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    let rest = x % y;
    rest.unless(rest.ne(0) & (rest ^ y).lt(0), rest + y)
}

/// The whole product, at twice the width.
fn wide_product<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    x.to_int(2 * x.width()) * y.with_sign(x.signed).to_int(2 * x.width())
}

pub fn mul_hi([x, y]: [Expr<'_>; 2]) -> Expr<'_> {
    (wide_product(x, y) >> i64::from(x.width())).to(x.ty())
}

pub fn mad_hi([x, y, z]: [Expr<'_>; 3]) -> Expr<'_> {
    mul_hi([x, y]) + z
}

pub fn mad_sat([x, y, z]: [Expr<'_>; 3]) -> Expr<'_> {
    convert::saturate(wide_product(x, y) + z.to_int(2 * x.width()), x.width(), x.signed)
}

pub fn upsample([high, low]: [Expr<'_>; 2]) -> Expr<'_> {
    join(&[low, high], 2 * low.width())
}

/// The place of the highest set bit, or -1.
pub fn highest_bit(x: Expr<'_>) -> Expr<'_> {
    i64::from(x.width() - 1) - x.with_flag("llvm.ctlz")
}

/// Lays integers side by side in one of this width, the first lowest.
pub fn join<'a>(fields: &[Expr<'a>], bits: u32) -> Expr<'a> {
    let place = |(index, field): (i64, &Expr<'a>)| {
        field.unsigned().to_int(bits) << (index * i64::from(field.width()))
    };
    (0..).zip(fields).map(place).reduce(|low, high| low | high).expect("there is a field")
}

/// Cuts an integer into fields of this width, the lowest first.
pub fn split(word: Expr<'_>, bits: u32) -> Vec<Expr<'_>> {
    (0..word.width() / bits).map(|index| (word >> i64::from(index * bits)).to_int(bits)).collect()
}
