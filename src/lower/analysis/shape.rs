//! How a value differs between the work-items of a gang.

use super::Pattern;

/// How a value changes from one lane to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// By this much, in the value's own wrapping arithmetic, on every live lane.
    Exact(i64),
    /// By this much in most gangs, as behind a clamp. Only a test at run time can tell.
    Likely(i64),
    /// By no one amount, but in a known way.
    Pattern(Pattern),
    Unknown,
}

impl Stride {
    pub fn expected(self) -> Option<i64> {
        match self {
            Self::Exact(stride) | Self::Likely(stride) => Some(stride),
            Self::Pattern(_) | Self::Unknown => None,
        }
    }

    /// What one bit of the lane's number adds, if that is certain.
    pub(super) fn weight(self, bit: usize) -> Option<i64> {
        match self {
            Self::Exact(stride) => Some(stride << bit),
            Self::Pattern(pattern) => Some(pattern.weight(bit)),
            Self::Likely(_) | Self::Unknown => None,
        }
    }

    fn of(pattern: Option<Pattern>) -> Self {
        pattern.map_or(Self::Unknown, |it| it.stride().map_or(Self::Pattern(it), Self::Exact))
    }

    fn zip(self, other: Self, both: impl Fn(i64, i64) -> Option<i64>) -> Self {
        if let (Self::Pattern(pattern), _) | (_, Self::Pattern(pattern)) = (self, other) {
            let weight = |bit| both(self.weight(bit)?, other.weight(bit)?);
            return Self::of(Pattern::new(pattern.lanes, weight));
        }
        let stride = self.expected().zip(other.expected()).and_then(|(a, b)| both(a, b));
        match (self, other, stride) {
            (Self::Exact(_), Self::Exact(_), Some(stride)) => Self::Exact(stride),
            _ => stride.map_or(Self::Unknown, Self::Likely),
        }
    }
}

/// A value is *affine* if its stride is exact: a scalar for each part of the gang then describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: Stride,
    /// How an affine value changes to the next column and the next row of parts, where that is known.
    pub steps: Option<[i64; 2]>,
    /// Some of its bits, but not its sign, are copies of those of the lane's number, and the rest are
    /// the same in all lanes. So it can be shifted and masked, and keeps a known stride or pattern.
    pub is_bit_field: bool,
}

impl Shape {
    pub const UNIFORM: Self = Self { steps: Some([0, 0]), ..Self::new(Stride::Exact(0)) };
    pub const VARYING: Self = Self::new(Stride::Unknown);

    const fn new(stride: Stride) -> Self {
        Self { stride, steps: None, is_bit_field: false }
    }

    /// Affine in each part, with no known relation between the parts.
    pub fn per_part(stride: i64) -> Self {
        Self::new(Stride::Exact(stride))
    }

    pub fn likely(stride: Option<i64>) -> Self {
        Self::new(stride.map_or(Stride::Unknown, Stride::Likely))
    }

    pub fn bit_field(pattern: Pattern) -> Self {
        Self { is_bit_field: pattern.reach() > 0, ..Self::new(Stride::of(Some(pattern))) }
    }

    pub fn is_uniform(self) -> bool {
        self == Self::UNIFORM
    }

    pub fn exact(self) -> Option<i64> {
        if let Stride::Exact(stride) = self.stride { Some(stride) } else { None }
    }

    pub fn expected(self) -> Option<i64> {
        self.stride.expected()
    }

    fn zip(self, other: Self, both: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let stride = self.stride.zip(other.stride, &both);
        let steps = self.steps.zip(other.steps).filter(|_| matches!(stride, Stride::Exact(_)));
        let steps = steps.and_then(|(a, b)| Some([both(a[0], b[0])?, both(a[1], b[1])?]));
        Self { steps, ..Self::new(stride) }
    }

    /// The shape of a uniform choice between two values, as by a phi after a uniform branch.
    pub fn join(self, other: Self) -> Self {
        let is_bit_field = self.is_bit_field && other.is_bit_field && self.stride == other.stride;
        Self { is_bit_field, ..self.zip(other, |a, b| (a == b).then_some(a)) }
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| Some(a.wrapping_add(b)))
    }

    pub fn times(self, factor: i64) -> Self {
        self.zip(self, |a, _| Some(a.wrapping_mul(factor)))
    }

    /// The shape with its stride and steps wrapped to signed integers of `bits` bits, at most 64.
    pub fn wrapped(self, bits: u32) -> Self {
        self.zip(self, |a, _| Some(a << (64 - bits) >> (64 - bits)))
    }

    /// The shape of any pure operation's result: the lanes agree on it only as far as they agree on all
    /// operands.
    pub fn of_any_function(operands: impl IntoIterator<Item = Self>) -> Self {
        operands.into_iter().fold(Self::UNIFORM, Self::join)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_keeps_only_what_both_shapes_say() {
        let [two, three] = [2, 3].map(Shape::per_part);
        assert_eq!(two.join(two), two);
        assert_eq!(two.join(three), Shape::VARYING);
        assert_eq!(two.join(Shape::likely(Some(2))).stride, Stride::Likely(2));
        assert!(!Shape::UNIFORM.join(Shape::per_part(0)).is_uniform());
    }

    #[test]
    fn strides_wrap_at_the_width_of_their_type() {
        assert_eq!(Shape::per_part(100).times(2).wrapped(8).exact(), Some(-56));
    }
}
