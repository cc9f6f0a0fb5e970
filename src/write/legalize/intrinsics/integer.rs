//! Bit counts, shifts, overflow, saturation and fixed-point arithmetic.

use super::{Expansion, Intrinsic, limits};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::write::legalize::width;
use crate::write::target::is_legal_width;

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn integer(self, name: &str) -> Expansion<'c> {
        let Some(&x) = self.arguments.first().filter(|it| it.ty().scalar().is_int()) else {
            return Ok(None);
        };
        Ok(Some(match name {
            "abs" => self.b.negate_if(self.is_negative(x), x),
            "ctpop" | "ctlz" | "cttz" => self.count_by_words(name, x)?,
            "bswap" => self.reverse(x, 8),
            "bitreverse" => self.reverse(x, 1),
            "fshl" | "fshr" => self.funnel_shift(name == "fshl")?,
            "clmul" => self.carryless_product()?,
            _ => {
                return match name.split_at_checked(1) {
                    Some((sign @ ("s" | "u"), operation)) if self.arguments.len() >= 2 => {
                        self.with_sign(sign == "s", operation)
                    }
                    _ => Ok(None),
                };
            }
        }))
    }

    /// The intrinsics that come in pairs, such as `smin` and `umin`.
    fn with_sign(self, signed: bool, operation: &str) -> Expansion<'c> {
        let (b, x, y) = (self.b, self.arguments[0], self.arguments[1]);
        let less = |x, y| b.icmp(if signed { IntPredicate::SLT } else { IntPredicate::ULT }, x, y);
        // Where a signed result overflows, it does so on the side of the first operand.
        let saturated = |value, overflows, unsigned_limit| {
            let [lowest, highest] = limits(b, x.ty(), signed);
            let limit = if signed {
                b.select(self.is_negative(x), lowest, highest)
            } else {
                unsigned_limit
            };
            b.select(overflows, limit, value)
        };
        Ok(Some(match operation {
            "min" => b.select(less(x, y), x, y),
            "max" => b.select(less(x, y), y, x),
            "cmp" => b.select(
                less(x, y),
                self.result.all_ones(),
                b.resize(less(y, x), self.result, false),
            ),
            "add.with.overflow" => b.compose(self.result, self.overflowing(Opcode::Add, signed)),
            "sub.with.overflow" => b.compose(self.result, self.overflowing(Opcode::Sub, signed)),
            "mul.with.overflow" => b.compose(self.result, self.overflowing(Opcode::Mul, signed)),
            "add.sat" => {
                let [sum, overflows] = self.overflowing(Opcode::Add, signed);
                saturated(sum, overflows, x.ty().all_ones())
            }
            "sub.sat" => {
                let [difference, overflows] = self.overflowing(Opcode::Sub, signed);
                saturated(difference, overflows, x.ty().zero())
            }
            "shl.sat" => {
                let shifted = b.shl(x, y);
                let back = if signed { b.ashr(shifted, y) } else { b.lshr(shifted, y) };
                saturated(shifted, b.icmp(IntPredicate::NE, back, x), x.ty().all_ones())
            }
            "mul.fix" | "mul.fix.sat" | "div.fix" | "div.fix.sat" => {
                self.fixed_point(signed, operation)
            }
            _ => return Ok(None),
        }))
    }

    fn doubled(self, ty: Type<'c>) -> Type<'c> {
        self.it.context.int(2 * ty.bits().unwrap_or(1)).shaped_like(ty)
    }

    /// The result as it wraps, and whether it does.
    fn overflowing(self, opcode: Opcode, signed: bool) -> [Value<'c>; 2] {
        let (b, x, y) = (self.b, self.arguments[0], self.arguments[1]);
        let value = b.binary(opcode, x, y);
        let overflows = match (opcode, signed) {
            (Opcode::Add, false) => b.icmp(IntPredicate::ULT, value, x),
            (Opcode::Sub, false) => b.icmp(IntPredicate::ULT, x, y),
            (Opcode::Add, true) => self.is_negative(b.and(b.xor(x, value), b.xor(y, value))),
            (Opcode::Sub, true) => self.is_negative(b.and(b.xor(x, value), b.xor(x, y))),
            _ => {
                let [x, y, value] =
                    [x, y, value].map(|it| b.resize(it, self.doubled(x.ty()), signed));
                b.icmp(IntPredicate::NE, b.mul(x, y), value)
            }
        };
        [value, overflows]
    }

    /// At twice the width nothing overflows. LLVM leaves the rounding open, and its own code rounds down.
    fn fixed_point(self, signed: bool, operation: &str) -> Value<'c> {
        let (b, ty) = (self.b, self.result);
        let wide = self.doubled(ty);
        let [x, y] = [0, 1].map(|at| b.resize(self.arguments[at], wide, signed));
        let scale = wide.const_int(self.literal(2));
        let mut exact = match (operation.starts_with("mul"), signed) {
            (true, true) => b.ashr(b.mul(x, y), scale),
            (true, false) => b.lshr(b.mul(x, y), scale),
            (false, false) => b.udiv(b.shl(x, scale), y),
            (false, true) => {
                let x = b.shl(x, scale);
                let quotient = b.binary(Opcode::SDiv, x, y);
                let is_inexact = b.icmp(IntPredicate::NE, b.mul(quotient, y), x);
                b.sub(
                    quotient,
                    b.resize(b.and(is_inexact, self.is_negative(b.xor(x, y))), wide, false),
                )
            }
        };
        if operation.ends_with(".sat") {
            let [lowest, highest] =
                limits(b, ty, signed).map(|limit| b.resize(limit, wide, signed));
            let less = if signed { IntPredicate::SLT } else { IntPredicate::ULT };
            exact = b.select(b.icmp(less, exact, lowest), lowest, exact);
            exact = b.select(b.icmp(less, highest, exact), highest, exact);
        }
        b.resize(exact, ty, false)
    }

    /// Counts in each word of 64 bits.
    fn count_by_words(self, name: &str, x: Value<'c>) -> Result<Value<'c>> {
        let (b, bits, long) =
            (self.b, u64::from(width(x)), self.it.context.int(64).shaped_like(x.ty()));
        let mut starts: Vec<_> = (0..bits).step_by(64).collect();
        // The last word that is not zero decides.
        if name == "cttz" {
            starts.reverse();
        }
        let mut count = long.const_int(if name == "ctpop" { 0 } else { bits });
        for start in starts {
            let word = b.resize(b.lshr(x, x.ty().const_int(start)), long, false);
            let own = self.apply(name, &[word])?;
            let is_zero = || b.icmp(IntPredicate::EQ, word, long.zero());
            count = match name {
                "ctpop" => b.add(count, own),
                "cttz" => b.select(is_zero(), count, b.add(own, long.const_int(start))),
                _ => b.select(
                    is_zero(),
                    count,
                    b.add(own, long.const_int(bits.wrapping_sub(start + 64))),
                ),
            };
        }
        Ok(b.resize(count, x.ty(), false))
    }

    /// Reverses the groups of `unit` bits: it swaps the halves, the halves of those, and so on.
    fn reverse(self, x: Value<'c>, unit: u32) -> Value<'c> {
        let (b, bits) = (self.b, width(x).next_power_of_two().max(8));
        let ty = self.it.context.int(bits).shaped_like(x.ty());
        let (mut value, mut lower_halves, mut half) =
            (b.resize(x, ty, false), ty.all_ones(), bits / 2);
        while half >= unit {
            let distance = ty.const_int(half.into());
            lower_halves = b.xor(lower_halves, b.shl(lower_halves, distance));
            let [up, down] = [value, b.lshr(value, distance)].map(|it| b.and(it, lower_halves));
            value = b.or(b.shl(up, distance), down);
            half /= 2;
        }
        if bits != width(x) {
            value = b.lshr(value, ty.const_int((bits - width(x)).into()));
        }
        b.resize(value, x.ty(), false)
    }

    fn funnel_shift(self, is_left: bool) -> Result<Value<'c>> {
        let (b, ty, &[high, low, amount]) = (self.b, self.result, self.arguments) else {
            unreachable!("the IR is verified")
        };
        let bits = u64::from(width(high));
        if bits == 1 {
            return Ok(if is_left { high } else { low });
        }
        if high == low && is_legal_width(width(high)) {
            return self.apply("fshl", &[high, low, b.sub(ty.zero(), amount)]);
        }
        let amount = match bits.is_power_of_two() {
            true => b.and(amount, ty.const_int(bits - 1)),
            false => b.urem(amount, ty.const_int(bits)),
        };
        // The other side moves in two steps, since a shift by the whole width is poison.
        let (one, rest) = (ty.const_int(1), b.sub(ty.const_int(bits - 1), amount));
        Ok(match is_left {
            true => b.or(b.shl(high, amount), b.lshr(b.lshr(low, one), rest)),
            false => b.or(b.shl(b.shl(high, one), rest), b.lshr(low, amount)),
        })
    }

    fn carryless_product(self) -> Result<Value<'c>> {
        let (b, ty, x, y) = (self.b, self.result, self.arguments[0], self.arguments[1]);
        self.it.spend(u64::from(width(x)) * u64::from(width(x).div_ceil(64)))?;
        let mut product = ty.zero();
        for bit in (0..width(x)).map(|bit| ty.const_int(bit.into())) {
            let is_set = b.resize(b.lshr(y, bit), self.it.context.int(1).shaped_like(ty), false);
            product = b.xor(product, b.select(is_set, b.shl(x, bit), ty.zero()));
        }
        Ok(product)
    }
}
