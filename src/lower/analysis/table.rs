//! Loads from a table so small that a few registers hold it, such as an S-box or a filter's weights.

use super::address::SplitAddress;
use crate::llvm::{Linear, Opcode, Value};

/// How many instructions a bound is followed through.
const DEPTH: u32 = 4;

/// The part of an object that holds the data of every live lane. All of it can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    /// From the start of the object. Each lane's data lie a whole number of fields after it.
    pub start: u64,
    pub bytes: u64,
}

impl Table {
    /// For data of `span` bytes, made of fields of `field_bytes`. They start at `address` with `displacement` in
    /// place of its own, in an object of `object_bytes`.
    pub(super) fn of(
        address: &SplitAddress<'_>,
        displacement: i64,
        [span, field_bytes]: [u64; 2],
        object_bytes: u64,
    ) -> Option<Self> {
        let mut offset = Linear { terms: Vec::new(), constant: displacement };
        address.terms().iter().for_each(|&(term, factor)| offset.add_low_word(term, factor));
        let (constant, field) = (i64::from(offset.constant as i32), field_bytes as i64);
        let zeros_of =
            |&(term, factor): &(Value<'_>, i64)| factor.trailing_zeros() + low_zeros(term);
        if offset.terms.iter().any(|term| zeros_of(term) < field.trailing_zeros()) {
            return None;
        }
        let reach = offset.terms.iter().try_fold(span, |sum, &(term, factor)| {
            sum.checked_add(upper_bound(term, DEPTH)?.checked_mul(factor.try_into().ok()?)?)
        });
        // A longer reach could wrap round in 32 bits.
        let (start, end) = match reach.filter(|&reach| reach < 1 << 30) {
            Some(reach) if constant >= 0 => (constant, object_bytes.min(constant as u64 + reach)),
            _ => (constant.rem_euclid(field), object_bytes),
        };
        let bytes = end.checked_sub(start as u64)? / field_bytes * field_bytes;
        (bytes >= span).then_some(Self { start: start as u64, bytes })
    }
}

/// LLVM folds the scaling of an index into its mask: `4 * (x >> 8 & 255)` becomes `x >> 6 & 1020`.
fn low_zeros(value: Value<'_>) -> u32 {
    let mask = (value.opcode() == Some(Opcode::And)).then(|| value.operand(1).as_signed());
    mask.flatten().map_or(0, i64::trailing_zeros)
}

/// A number that an integer never exceeds, if it is never negative either.
fn upper_bound(value: Value<'_>, depth: u32) -> Option<u64> {
    if let Some(constant) = value.as_signed() {
        return constant.try_into().ok();
    }
    let bound = |index| upper_bound(value.operand(index), depth.checked_sub(1)?);
    let least = || [bound(0), bound(1)].into_iter().flatten().min();
    let ones = |value: Value<'_>| Some(u64::MAX >> 64_u32.checked_sub(value.ty().bits()?)?);
    match value.opcode()? {
        Opcode::And => least(),
        Opcode::Call if value.called_intrinsic() == Some("llvm.umin") => least(),
        Opcode::Or | Opcode::Xor => {
            Some((bound(0)?.max(bound(1)?) + 1).checked_next_power_of_two()? - 1)
        }
        Opcode::Select => Some(bound(1)?.max(bound(2)?)),
        Opcode::ZExt => bound(0).or_else(|| ones(value.operand(0))),
        Opcode::URem if value.operand(1).is_constant() => bound(1)?.checked_sub(1),
        Opcode::LShr => {
            let shift = value.operand(1).as_unsigned().filter(|shift| (1..64).contains(shift))?;
            Some(bound(0).or_else(|| ones(value))? >> shift)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn a_bound_follows_masks_shifts_and_extensions() {
        let body = "%any = load i32, ptr %a
    %byte = load i8, ptr %a
    %masked = and i32 %any, 12
    %top = lshr i32 %any, 28
    %mixed = xor i32 %masked, %top
    %wide = zext i8 %byte to i32
    %negative = and i32 %any, -2
    %open = or i32 %masked, %any
    ret void";
        analyse(body, |it| {
            let bounds = ["masked", "top", "mixed", "wide", "negative", "open"]
                .map(|name| upper_bound(it.value(name), DEPTH));
            assert_eq!(bounds, [Some(12), Some(15), Some(15), Some(255), None, None]);
        });
    }
}
