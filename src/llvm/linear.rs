//! Addresses and integers as sums of multiples.

use super::{Layout, Opcode, TypeKind, Value};

/// `constant + Σ value * factor`, in wrapping arithmetic.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Linear<'c> {
    pub terms: Vec<(Value<'c>, i64)>,
    pub constant: i64,
}

/// How many instructions one sum is followed through, so that long chains cost linear time.
const DEPTH: u32 = 8;
const MOST_TERMS: usize = 12;

impl<'c> Linear<'c> {
    fn add_term(&mut self, value: Value<'c>, factor: i64) {
        if let Some(constant) = value.as_signed() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
        } else if let Some(term) = self.terms.iter_mut().find(|term| term.0 == value) {
            term.1 = term.1.wrapping_add(factor);
        } else {
            self.terms.push((value, factor));
        }
    }

    /// Adds a multiple of an integer, taken apart as far as is exact in its low 32 bits. A term of
    /// fewer bits stands for its sign extension.
    pub fn add_low_word(&mut self, value: Value<'c>, factor: i64) {
        self.expand(value, factor, DEPTH);
    }

    fn expand(&mut self, value: Value<'c>, factor: i64, depth: u32) {
        let is_wide = |value: Value<'_>| value.ty().bits().is_some_and(|bits| bits >= 32);
        let opcode = value.opcode().filter(|_| is_wide(value));
        let Some(opcode) = opcode.filter(|_| depth > 0 && self.terms.len() < MOST_TERMS) else {
            return self.add_term(value, factor);
        };
        let right = || value.operand(1).as_signed();
        let mut expand =
            |operand: Value<'c>, by: i64| self.expand(operand, factor.wrapping_mul(by), depth - 1);
        match opcode {
            Opcode::Add | Opcode::Or if opcode == Opcode::Add || value.is_disjoint() => {
                value.operands().for_each(|operand| expand(operand, 1));
            }
            Opcode::Sub => value.operands().zip([1, -1]).for_each(|(it, by)| expand(it, by)),
            Opcode::Mul if let Some(by) = right() => expand(value.operand(0), by),
            Opcode::Shl if let Some(by @ 0..64) = right() => expand(value.operand(0), 1 << by),
            Opcode::And if right().is_some_and(|mask| mask as i32 == -1) => {
                expand(value.operand(0), 1)
            }
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt if is_wide(value.operand(0)) => {
                expand(value.operand(0), 1);
            }
            Opcode::AShr | Opcode::LShr if let Some(inner) = shifted_back(value) => {
                expand(inner.0, 1 << inner.1);
            }
            _ => self.add_term(value, factor),
        }
    }
}

/// `x` and `a - b` of the 64-bit `(x << a) >> b`, where its low word is that of `x << (a - b)`.
fn shifted_back(shift: Value<'_>) -> Option<(Value<'_>, u64)> {
    let inner = Some(shift.operand(0)).filter(|it| it.opcode() == Some(Opcode::Shl))?;
    let (left, right) = (inner.operand(1).as_unsigned()?, shift.operand(1).as_unsigned()?);
    let exact = shift.ty().bits() == Some(64) && right <= 32 && (right..64).contains(&left);
    exact.then(|| (inner.operand(0), left - right))
}

/// The bytes that a `getelementptr` adds. Each index stands for its sign extension.
pub fn gep_terms<'c>(gep: Value<'c>, layout: Layout<'_>) -> Linear<'c> {
    let mut sum = Linear::default();
    let mut ty = gep.source_type();
    for (place, index) in gep.operands().skip(1).enumerate() {
        if place > 0 && ty.kind() == TypeKind::Struct {
            let member = index.as_unsigned().unwrap_or(0) as u32;
            sum.constant = sum.constant.wrapping_add(layout.member_offset(ty, member) as i64);
            ty = ty.member(member);
        } else {
            ty = if place > 0 { ty.element() } else { ty };
            sum.add_term(index, layout.size(ty) as i64);
        }
    }
    sum
}
