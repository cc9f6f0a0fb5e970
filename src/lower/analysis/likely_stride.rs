//! Guesses the stride that a value has in the gangs away from every edge.
//!
//! `max(x - 1, 0)`, `x % width` and `x & 255` all follow `x` from lane to lane, except in the few gangs
//! that hold an edge. Vector code tests such a guess before it relies on it, so a wrong one only costs time.

use super::Divergence;
use crate::llvm::{Opcode, Value};

pub(super) fn likely_stride<'c>(
    shapes: &Divergence<'c>,
    lanes: u32,
    value: Value<'c>,
) -> Option<i64> {
    Guess { shapes, lanes, value }.stride()
}

struct Guess<'a, 'c> {
    shapes: &'a Divergence<'c>,
    lanes: u32,
    value: Value<'c>,
}

impl Guess<'_, '_> {
    fn stride(&self) -> Option<i64> {
        let (value, opcode) = (self.value, self.value.opcode()?);
        match opcode {
            Opcode::SExt | Opcode::ZExt | Opcode::Freeze => self.operand(0),
            Opcode::ICmp => self.moving_operand().map(|_| 0),
            Opcode::Select if self.operand(0)? == 0 => self.of_edge_select(),
            Opcode::Call if value.is_clamp() => self.moving_operand(),
            Opcode::Call => match value.called_intrinsic()? {
                "llvm.abs" => self.operand(0),
                // What LLVM makes of `max(x - 1, 0)`.
                "llvm.usub.sat" if self.operand(1)? == 0 => self.operand(0),
                _ => None,
            },
            Opcode::And | Opcode::Or | Opcode::Xor => match self.constant() {
                Some(bits) => self.of_masking(opcode, bits),
                None if self.operand(0)? != self.operand(1)? => self.moving_operand(),
                None => None,
            },
            Opcode::LShr | Opcode::AShr => {
                self.of_quotient(self.constant().map(|by| 1i64.checked_shl(by as u32).unwrap_or(0)))
            }
            Opcode::UDiv | Opcode::SDiv => self.of_quotient(self.constant()),
            Opcode::URem | Opcode::SRem if self.operand(1)? == 0 => {
                let always_wraps =
                    self.constant().is_some_and(|by| self.span().is_none_or(|it| it > by));
                self.operand(0).filter(|_| !always_wraps)
            }
            _ => None,
        }
    }

    fn operand(&self, index: u32) -> Option<i64> {
        self.shapes.shape(self.value.operand(index)).expected()
    }

    /// The second operand, if that is a constant.
    fn constant(&self) -> Option<i64> {
        self.value.operand(1).as_signed()
    }

    /// How far the first operand moves across all the lanes.
    fn span(&self) -> Option<i64> {
        self.operand(0)?.checked_abs()?.checked_mul(self.lanes.into())
    }

    /// The stride of the one operand that moves, or that of both.
    fn moving_operand(&self) -> Option<i64> {
        match (self.operand(0)?, self.operand(1)?) {
            (moving, 0) | (0, moving) => Some(moving),
            (left, right) => (left == right).then_some(left),
        }
    }

    /// A choice between an index and what replaces it past an edge: a bound, or its mirror image.
    fn of_edge_select(&self) -> Option<i64> {
        match (self.operand(1)?, self.operand(2)?) {
            (moving, 0) | (0, moving) => Some(moving),
            (yes, no) => (yes == no || yes == no.wrapping_neg()).then_some(yes.max(no)),
        }
    }

    /// For `and`, `or` or `xor` with a constant. The stride stays if the bits that differ between the
    /// lanes are kept, as in `x & 255`. It becomes 0 if they are all erased, as in `x & ~255`.
    fn of_masking(&self, opcode: Opcode, constant: i64) -> Option<i64> {
        let moving = (self.span()? as u64).checked_next_power_of_two()?.wrapping_sub(1) as i64;
        let untouched = if opcode == Opcode::And { constant } else { !constant } & moving;
        if untouched == 0 && opcode != Opcode::Xor {
            return Some(0);
        }
        self.operand(0).filter(|_| untouched == moving)
    }

    /// `4 * x / 2` has a stride of 2. A divisor that is at least the span, as in `x / 256`, or that is
    /// unknown but uniform, gives all lanes of most gangs the same quotient.
    fn of_quotient(&self, divisor: Option<i64>) -> Option<i64> {
        let stride = self.operand(0)?;
        match divisor.filter(|&by| by > 0) {
            Some(by) if stride % by == 0 => Some(stride / by),
            Some(by) => (self.span()? <= by).then_some(0),
            None => (self.operand(1)? == 0).then_some(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::lower::analysis::Stride;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn clamps_and_wraps_are_guessed_to_miss_a_gang() {
        let body = "%clamped = call i32 @llvm.smax.i32(i32 %x, i32 0)
    %wrapped = urem i32 %x, %n
    %row = udiv i32 %x, %n
    %low = and i32 %x, 255
    %parity = and i32 %x, 1
    ret void";
        analyse(body, |it| {
            let strides = ["clamped", "wrapped", "row", "low"].map(|name| it.stride(name));
            assert_eq!(strides, [1, 1, 0, 1].map(Stride::Likely));
            assert_eq!(it.stride("parity"), Stride::Unknown);
        });
    }
}
