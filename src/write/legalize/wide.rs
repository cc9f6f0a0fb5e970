//! Integers of more than 64 bits. An array of *limbs* stands in for each, the lowest first. A limb has
//! 32 bits, so that an `i64` holds any sum or product of two with its carry.

use super::retype::{Retyper, Rules, retype};
use super::{Legalizer, width};
use crate::Result;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, TypeKind, Value};

pub(super) const LIMB_BITS: u32 = 32;

/// Each width is a multiple of a limb by now, and nothing divides.
pub(super) fn split(it: &Legalizer) -> Result<()> {
    let rules = Rules {
        stand_in: |context, ty| match ty.kind() {
            TypeKind::Int { bits: bits @ 65.. } => {
                Some(context.int(LIMB_BITS).array((bits / LIMB_BITS).into()))
            }
            _ => None,
        },
        constant: |b, constant, array| array.const_composite(&Limbs::new(b).of_integer(constant)),
        instruction,
    };
    retype(it, &rules)
}

fn instruction<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Result<Value<'c>> {
    use Opcode::*;
    let (b, limbs, opcode) =
        (&r.it.builder, Limbs::new(&r.it.builder), old.opcode().expect("it is an instruction"));
    let count = (width(old).max(width(old.operand(0))) / LIMB_BITS) as usize;
    let rounds = match opcode {
        Mul => count.div_ceil(2),
        Shl | LShr | AShr if !old.operand(1).is_constant() => count.ilog2() as usize + 2,
        _ => 1,
    };
    r.it.spend((count * rounds) as u64)?;
    let operand = |at| r.parts(old.operand(at));
    let result = match opcode {
        And | Or | Xor => operand(0)
            .into_iter()
            .zip(operand(1))
            .map(|(x, y)| limbs.binary(opcode, x, y))
            .collect(),
        Add | Sub => limbs.sum(opcode, &operand(0), &operand(1)),
        Mul => limbs.product(&operand(0), &operand(1)),
        Shl | LShr | AShr => limbs.shift(opcode, operand(0), r.part(old.operand(1), 0)),
        Select => operand(1)
            .into_iter()
            .zip(operand(2))
            .map(|(x, y)| b.pick(old.operand(0), x, y))
            .collect(),
        ICmp => return Ok(limbs.compare(old.int_predicate(), &operand(0), &operand(1))),
        Trunc if width(old) <= 64 => {
            let part = |at| r.part(old.operand(0), at);
            let low = if width(old) <= LIMB_BITS { part(0) } else { limbs.pair(part(0), part(1)) };
            return Ok(b.resize(low, old.ty(), false));
        }
        Trunc => (0..width(old) / LIMB_BITS).map(|at| r.part(old.operand(0), at)).collect(),
        ZExt | SExt => {
            let from = old.operand(0);
            let mut extended = match width(from) {
                ..LIMB_BITS => vec![b.resize(from, limbs.limb, opcode == SExt)],
                LIMB_BITS..=64 => limbs.of_integer(from),
                _ => operand(0),
            };
            let fill = if opcode == SExt { limbs.sign(&extended) } else { limbs.limb.zero() };
            extended.resize(count, fill);
            extended
        }
        _ => return Err(super::left_over(old)),
    };
    Ok(r.assemble(old.ty(), result))
}

/// Arithmetic on limbs.
struct Limbs<'a, 'c> {
    b: &'a Builder<'c>,
    limb: Type<'c>,
    long: Type<'c>,
}

impl<'a, 'c> Limbs<'a, 'c> {
    fn new(b: &'a Builder<'c>) -> Self {
        Self { b, limb: b.context.int(LIMB_BITS), long: b.context.int(2 * LIMB_BITS) }
    }

    /// Many limbs are zero, since most wide integers are extended narrow ones.
    fn binary(&self, opcode: Opcode, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        use Opcode::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
        match opcode {
            And | Mul if x.is_zero() || y.is_zero() => x.ty().zero(),
            Add | Sub | Or | Xor | Shl | LShr | AShr if y.is_zero() => x,
            Add | Or | Xor if x.is_zero() => y,
            _ => self.b.binary(opcode, x, y),
        }
    }

    fn widen(&self, limb: Value<'c>) -> Value<'c> {
        self.b.resize(limb, self.long, false)
    }

    fn low(&self, value: Value<'c>) -> Value<'c> {
        self.b.resize(value, self.limb, false)
    }

    fn pair(&self, low: Value<'c>, high: Value<'c>) -> Value<'c> {
        let high = self.b.shl(self.widen(high), self.long.const_int(LIMB_BITS.into()));
        self.binary(Opcode::Or, self.widen(low), high)
    }

    /// Of a constant, or of an integer of one or two limbs.
    fn of_integer(&self, value: Value<'c>) -> Vec<Value<'c>> {
        let limb =
            |low: u32| self.low(self.binary(Opcode::LShr, value, value.ty().const_int(low.into())));
        (0..width(value)).step_by(LIMB_BITS as usize).map(limb).collect()
    }

    /// A limb that is filled with the highest bit.
    fn sign(&self, limbs: &[Value<'c>]) -> Value<'c> {
        self.b.ashr(limbs[limbs.len() - 1], self.limb.const_int((LIMB_BITS - 1).into()))
    }

    /// A sum or a difference. The carry of a difference is 0 or −1.
    fn sum(&self, opcode: Opcode, left: &[Value<'c>], right: &[Value<'c>]) -> Vec<Value<'c>> {
        let (mut result, mut carry) = (Vec::new(), self.long.zero());
        for (&x, &y) in left.iter().zip(right) {
            let sum =
                self.binary(Opcode::Add, self.binary(opcode, self.widen(x), self.widen(y)), carry);
            result.push(self.low(sum));
            carry = self.b.ashr(sum, self.long.const_int(LIMB_BITS.into()));
        }
        result
    }

    fn product(&self, left: &[Value<'c>], right: &[Value<'c>]) -> Vec<Value<'c>> {
        let mut result = vec![self.limb.zero(); left.len()];
        let right: Vec<_> = right.iter().map(|&limb| self.widen(limb)).collect();
        for (place, &x) in left.iter().enumerate().filter(|(_, x)| !x.is_zero()) {
            let (x, mut carry) = (self.widen(x), self.long.zero());
            for (so_far, &y) in result[place..].iter_mut().zip(&right) {
                let sum =
                    self.binary(Opcode::Add, self.binary(Opcode::Mul, x, y), self.widen(*so_far));
                let sum = self.binary(Opcode::Add, sum, carry);
                *so_far = self.low(sum);
                carry = self.b.lshr(sum, self.long.const_int(LIMB_BITS.into()));
            }
        }
        result
    }

    /// Moves whole limbs, by each power of two that the amount holds, and then the remaining bits.
    fn shift(
        &self,
        opcode: Opcode,
        mut limbs: Vec<Value<'c>>,
        amount: Value<'c>,
    ) -> Vec<Value<'c>> {
        let (b, count) = (self.b, limbs.len());
        let fill = if opcode == Opcode::AShr { self.sign(&limbs) } else { self.limb.zero() };
        // The limb that moves into `place` when all move by `distance`.
        let arriving = |limbs: &[Value<'c>], place: usize, distance: usize| {
            let from =
                if opcode == Opcode::Shl { place.wrapping_sub(distance) } else { place + distance };
            limbs.get(from).copied().unwrap_or(fill)
        };
        for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < count) {
            let bit = b.and(amount, self.limb.const_int(distance as u64 * u64::from(LIMB_BITS)));
            let moves = b.icmp(IntPredicate::NE, bit, self.limb.zero());
            limbs = (0..count)
                .map(|at| b.pick(moves, arriving(&limbs, at, distance), limbs[at]))
                .collect();
        }
        let bits = self.widen(b.and(amount, self.limb.const_int((LIMB_BITS - 1).into())));
        if bits.is_zero() {
            return limbs;
        }
        let shifted = |at: usize| match (opcode, arriving(&limbs, at, 1)) {
            (Opcode::Shl, below) => {
                let rest = b.sub(self.long.const_int(LIMB_BITS.into()), bits);
                self.low(b.lshr(self.pair(below, limbs[at]), rest))
            }
            (_, above) => self.low(b.lshr(self.pair(limbs[at], above), bits)),
        };
        (0..count).map(shifted).collect()
    }

    /// The highest limbs that differ decide. Only the highest of all has a sign.
    fn compare(
        &self,
        predicate: IntPredicate,
        left: &[Value<'c>],
        right: &[Value<'c>],
    ) -> Value<'c> {
        use IntPredicate::*;
        let unsigned = match predicate {
            SLT => ULT,
            SLE => ULE,
            SGT => UGT,
            SGE => UGE,
            other => other,
        };
        let mut result = self.b.icmp(unsigned, left[0], right[0]);
        for at in 1..left.len() {
            let own = self.b.icmp(
                if at == left.len() - 1 { predicate } else { unsigned },
                left[at],
                right[at],
            );
            result = self.b.pick(self.b.icmp(EQ, left[at], right[at]), result, own);
        }
        result
    }
}
