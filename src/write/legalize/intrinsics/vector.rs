//! Reductions, and the intrinsics that move lanes.

use super::{Expansion, Intrinsic};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::write::legalize::width;

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn vector(self, name: &str) -> Expansion<'c> {
        let (b, ty) = (self.b, self.result);
        let name = name.trim_start_matches("experimental.");
        let count = ty.lanes().unwrap_or(1);
        Ok(Some(match (name, self.arguments) {
            _ if let Some(operation) = name.strip_prefix("vector.reduce.") => {
                let lanes = self.all_lanes(self.arguments)?;
                self.fold(operation, lanes)?
            }
            (_, &[start, addends])
                if let Some(operation) = name.strip_prefix("vector.partial.reduce.") =>
            {
                let mut sums = self.lanes(start)?;
                for (at, addend) in self.lanes(addends)?.into_iter().enumerate() {
                    let sum = &mut sums[at % count as usize];
                    *sum = self.fold(operation, vec![*sum, addend])?;
                }
                b.compose(ty, sums)
            }
            ("stepvector", _) => {
                b.compose(ty, (0..count).map(|at| ty.element().const_int(at.into())))
            }
            ("get.active.lane.mask", &[base, end]) => {
                let left = self.apply("usub.sat", &[end, base])?;
                let left = b.resize(
                    left,
                    self.it.context.int(left.ty().bits().unwrap_or(1).max(32)),
                    false,
                );
                b.compose(
                    ty,
                    (0..count)
                        .map(|at| b.icmp(IntPredicate::UGT, left, left.ty().const_int(at.into()))),
                )
            }
            ("get.vector.length", &[left, _, is_scalable]) if is_scalable.is_zero() => {
                let wide = self.it.context.int(width(left).max(32));
                let bounds = [b.resize(left, wide, false), wide.const_int(self.literal(1))];
                b.resize(self.apply("umin", &bounds)?, ty, false)
            }
            ("cttz.elts", &[vector, _]) => {
                let lanes = self.lanes(vector)?;
                let none = ty.const_int(lanes.len() as u64);
                let choose = |later, (at, lane): (usize, Value<'c>)| {
                    b.select(
                        b.icmp(IntPredicate::EQ, lane, lane.ty().zero()),
                        later,
                        ty.const_int(at as u64),
                    )
                };
                lanes.into_iter().enumerate().rfold(none, choose)
            }
            ("vector.extract.last.active", &[vector, mask, otherwise]) => {
                let pairs = self.lanes(vector)?.into_iter().zip(self.lanes(mask)?);
                pairs.fold(otherwise, |earlier, (lane, is_active)| {
                    b.select(is_active, lane, earlier)
                })
            }
            ("vector.match", &[vector, needles, mask]) => {
                let is_needle = |needle| b.icmp(IntPredicate::EQ, vector, b.splat(needle, count));
                b.and(
                    mask,
                    self.fold("or", self.lanes(needles)?.into_iter().map(is_needle).collect())?,
                )
            }
            ("vector.compress", &[vector, mask, mut packed]) => {
                let mut next = self.it.context.i32(0);
                for (lane, is_active) in self.lanes(vector)?.into_iter().zip(self.lanes(mask)?) {
                    packed = b.select(is_active, b.insert_element(packed, lane, next), packed);
                    next = b.add(next, b.resize(is_active, next.ty(), false));
                }
                packed
            }
            _ => return self.permutation(name),
        }))
    }

    fn permutation(self, name: &str) -> Expansion<'c> {
        let (b, ty) = (self.b, self.result);
        let Some(name) = name.strip_prefix("vector.") else { return Ok(None) };
        let count = ty.lanes().unwrap_or(1) as usize;
        let window = |lanes: Vec<Value<'c>>, start: usize| {
            b.compose(ty, lanes.into_iter().skip(start).take(count))
        };
        Ok(Some(match (name, self.arguments) {
            ("reverse", &[vector]) => b.compose(ty, self.lanes(vector)?.into_iter().rev()),
            ("extract", &[vector, _]) => window(self.lanes(vector)?, self.literal(1) as usize),
            ("insert", &[whole, part, _]) => {
                let (mut lanes, part, start) =
                    (self.lanes(whole)?, self.lanes(part)?, self.literal(2) as usize);
                lanes.iter_mut().skip(start).zip(part).for_each(|(lane, new)| *lane = new);
                b.compose(ty, lanes)
            }
            ("splice" | "splice.left" | "splice.right", &[first, second, distance]) => {
                let Some(distance) = distance.as_signed() else { return Ok(None) };
                let start = match name == "splice.right" || distance < 0 {
                    true => count.saturating_sub(distance.unsigned_abs() as usize),
                    false => distance as usize,
                };
                window(self.all_lanes(&[first, second])?, start)
            }
            (_, vectors) if name.starts_with("interleave") => {
                let (lanes, ways) = (self.all_lanes(vectors)?, vectors.len());
                b.compose(ty, (0..count).map(|at| lanes[at % ways * (count / ways) + at / ways]))
            }
            (_, &[vector]) if name.starts_with("deinterleave") => {
                let (lanes, ways) = (self.lanes(vector)?, ty.member_count() as usize);
                let way = |first| {
                    b.compose(ty.member(0), lanes.iter().copied().skip(first).step_by(ways))
                };
                b.compose(ty, (0..ways).map(way))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn all_lanes(self, values: &[Value<'c>]) -> Result<Vec<Value<'c>>> {
        Ok(values.iter().map(|&value| self.lanes(value)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Combines values from the left, by the operation of a reduction.
    pub(super) fn fold(self, operation: &str, values: Vec<Value<'c>>) -> Result<Value<'c>> {
        let mut values = values.into_iter();
        let first = values.next().expect("a vector has lanes");
        values.try_fold(first, |so_far, next| {
            let opcode = match operation {
                "add" => Opcode::Add,
                "mul" => Opcode::Mul,
                "and" => Opcode::And,
                "or" => Opcode::Or,
                "xor" => Opcode::Xor,
                "fadd" => Opcode::FAdd,
                "fmul" => Opcode::FMul,
                "fmin" => return self.apply("minnum", &[so_far, next]),
                "fmax" => return self.apply("maxnum", &[so_far, next]),
                _ => return self.apply(operation.trim_start_matches('f'), &[so_far, next]),
            };
            Ok(self.flagged(self.b.binary(opcode, so_far, next)))
        })
    }
}
