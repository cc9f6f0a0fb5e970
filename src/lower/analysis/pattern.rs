//! Values that follow the bits of the lane's number, such as `id / 8` and `id % 8`.
//!
//! Kernels that tile a matrix cut a linear id into a row and a column. Neither is affine, but each bit
//! of the lane's number adds a constant to them, and so to the addresses that are made of them.

use super::Shape;
use crate::llvm::{IntPredicate, Opcode, Value};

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

    /// The least offset of any lane.
    pub fn lowest(self) -> i64 {
        self.weights.iter().map(|&weight| i64::from(weight.min(0))).sum()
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
    let leaves_field_alone =
        || shape(other()).exact() == Some(0) && lies_below(shape(field), lanes, low_zeros(other()));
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

/// Whether a comparison ignores the bits in which the lanes differ, as `id < 256` does.
pub(super) fn compares_alike<'c>(
    value: Value<'c>,
    lanes: u32,
    shape: impl Fn(Value<'c>) -> Shape,
) -> bool {
    use IntPredicate::{SGE, SGT, SLE, SLT, UGE, UGT, ULE, ULT};
    if value.opcode() != Some(Opcode::ICmp) {
        return false;
    }
    let [field, bound] = [0, 1].map(|index| value.operand(index));
    let ignored = match value.int_predicate() {
        ULT | SLT | UGE | SGE => low_zeros(bound),
        UGT | SGT | ULE | SLE => bound.as_unsigned().map_or(0, |it| it.trailing_ones().min(63)),
        _ => 0,
    };
    shape(bound).exact() == Some(0) && lies_below(shape(field), lanes, ignored)
}

/// Whether a value is a bit field whose lanes differ only in the lowest `bits`.
fn lies_below(field: Shape, lanes: u32, bits: u32) -> bool {
    let mut places = (0..lanes.ilog2() as usize).map(|bit| field.stride.weight(bit));
    field.is_bit_field && places.all(|it| it.is_some_and(|it| it as u64 >> bits == 0))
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
    fn a_bound_between_two_parts_divides_no_lanes() {
        let body = "%start = shl i32 %n, 3
    %id = add i32 %lane, %start
    %below = icmp slt i32 %id, 24
    %above = icmp ugt i32 %id, 23
    %within = icmp slt i32 %id, 20
    %past = icmp ugt i32 %id, 24
    %same = icmp eq i32 %id, 24
    ret void";
        analyse(body, |it| {
            let agree = ["below", "above", "within", "past", "same"]
                .map(|name| it.stride(name) == Stride::Exact(0));
            assert_eq!(agree, [true, true, false, false, false]);
        });
    }

    #[test]
    fn an_id_that_may_start_anywhere_makes_none() {
        analyse("%row = lshr i32 %x, 2\nret void", |it| {
            assert_eq!(it.stride("row"), Stride::Unknown)
        });
    }
}
