//! Values that follow the bits of the lane's number, such as `id / 8` and `id % 8`.
//!
//! Kernels that tile a matrix cut a linear id into a row and a column. Neither is affine, but each bit
//! of the lane's number adds a constant to them, and so to the addresses that are made of them.

use super::Shape;
use crate::llvm::{Opcode, Value};

/// Enough for 64 lanes.
const MOST_BITS: usize = 6;

/// How a value differs from that of lane 0, in its own wrapping arithmetic, on dead lanes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// What each bit of the lane's number adds.
    weights: [i32; MOST_BITS],
    pub lanes: u8,
}

impl Pattern {
    /// `None` if a weight is missing or too large.
    pub fn new(lanes: u8, weight: impl Fn(usize) -> Option<i64>) -> Option<Self> {
        let mut weights = [0; MOST_BITS];
        for (bit, slot) in weights.iter_mut().enumerate().take(lanes.ilog2() as usize) {
            *slot = weight(bit)?.try_into().ok()?;
        }
        Some(Self { weights, lanes })
    }

    pub fn weight(self, bit: usize) -> i64 {
        self.weights[bit].into()
    }

    pub fn offset(self, lane: u32) -> i64 {
        (0..MOST_BITS).filter(|bit| lane >> bit & 1 == 1).map(|bit| self.weight(bit)).sum()
    }

    /// The stride, if it is affine after all.
    pub fn stride(self) -> Option<i64> {
        Some(self.weight(0))
            .filter(|&it| Self::new(self.lanes, |bit| Some(it << bit)) == Some(self))
    }

    /// The largest difference between the values of two lanes.
    pub fn reach(self) -> u64 {
        self.weights.iter().map(|weight| u64::from(weight.unsigned_abs())).sum()
    }
}

/// The pattern of an instruction's result, if that is a [`Shape::is_bit_field`].
pub(super) fn bit_field<'c>(
    value: Value<'c>,
    lanes: u32,
    shape: impl Fn(Value<'c>) -> Shape,
) -> Option<Pattern> {
    let (opcode, bits) = (value.opcode()?, value.ty().bits().filter(|&bits| bits <= 64)?);
    let side =
        (0..value.operand_count().min(2)).find(|&it| shape(value.operand(it)).is_bit_field)?;
    let (field, other) = (value.operand(side), || value.operand(1 - side));
    let all_bits = |bits: u32| u64::MAX >> (64 - bits);
    let place = |bit| Some(shape(field).stride.weight(bit)? as u64 & all_bits(field.ty().bits()?));
    let shift = || other().as_unsigned().filter(|&by| side == 0 && by < bits.into());
    let leaves_field_alone = || {
        let mut places = (0..lanes.ilog2() as usize).map(place);
        shape(other()).exact() == Some(0)
            && places.all(|it| it.is_some_and(|it| it >> low_zeros(other()) == 0))
    };
    let (left, right, mask) = match opcode {
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt => (0, 0, u64::MAX),
        Opcode::Add | Opcode::Or if leaves_field_alone() => (0, 0, u64::MAX),
        Opcode::Shl => (shift()?, 0, u64::MAX),
        Opcode::LShr | Opcode::AShr => (0, shift()?, u64::MAX),
        Opcode::And => (0, 0, other().as_unsigned()?),
        Opcode::Or => (0, 0, !other().as_unsigned()?),
        _ => return None,
    };
    let moved = |bit| Some(place(bit)? << left >> right & mask & all_bits(bits));
    Pattern::new(lanes as u8, |bit| moved(bit).filter(|&it| it != 1 << (bits - 1))?.try_into().ok())
}

/// How many of an integer's lowest bits are plainly zero, up to 63.
fn low_zeros(value: Value<'_>) -> u32 {
    let factor = || value.operand(1).as_unsigned();
    let multiple_of = match value.opcode() {
        Some(Opcode::Mul | Opcode::And) => factor(),
        Some(Opcode::Shl) => factor().map(|by| 1 << by.min(63)),
        _ => value.as_unsigned(),
    };
    multiple_of.map_or(0, |it| it.trailing_zeros().min(63))
}

#[cfg(test)]
mod tests {
    use crate::lower::analysis::Stride;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn a_row_and_a_column_of_the_lane_make_a_pattern() {
        let body = "%row = lshr i32 %lane, 2
    %column = and i32 %lane, 3
    %start = mul i32 %row, 17
    %index = add i32 %start, %column
    ret void";
        analyse(body, |it| {
            let Stride::Pattern(pattern) = it.stride("index") else {
                panic!("{:?}", it.stride("index"))
            };
            assert_eq!(
                [0, 1, 2, 3, 4, 5, 6, 7].map(|lane| pattern.offset(lane)),
                [0, 1, 2, 3, 17, 18, 19, 20]
            );
        });
    }

    #[test]
    fn an_id_that_may_start_anywhere_makes_none() {
        analyse("%row = lshr i32 %x, 2\nret void", |it| {
            assert_eq!(it.stride("row"), Stride::Unknown)
        });
    }
}
