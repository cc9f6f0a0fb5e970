//! How a value differs between the work-items of a gang.

/// How a value changes from one lane to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lower) enum Stride {
    /// By this much, in the value's own wrapping arithmetic, on every live lane.
    Exact(i64),
    /// By this much in most gangs, as behind a clamp. Only a test at run time can tell.
    Likely(i64),
    Unknown,
}

impl Stride {
    pub fn expected(self) -> Option<i64> {
        match self {
            Self::Exact(stride) | Self::Likely(stride) => Some(stride),
            Self::Unknown => None,
        }
    }

    fn zip(self, other: Self, both: impl FnOnce(i64, i64) -> Option<i64>) -> Self {
        let stride = self.expected().zip(other.expected()).and_then(|(a, b)| both(a, b));
        match (self, other, stride) {
            (Self::Exact(_), Self::Exact(_), Some(stride)) => Self::Exact(stride),
            _ => stride.map_or(Self::Unknown, Self::Likely),
        }
    }
}

/// A value is *affine* if its stride is exact: a scalar for each part of the gang then describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lower) struct Shape {
    pub stride: Stride,
    /// How an affine value changes to the next column and the next row of parts, where that is known.
    pub steps: Option<[i64; 2]>,
}

impl Shape {
    pub const UNIFORM: Self = Self { stride: Stride::Exact(0), steps: Some([0, 0]) };
    pub const VARYING: Self = Self { stride: Stride::Unknown, steps: None };

    /// Affine in each part, with no known relation between the parts.
    pub fn per_part(stride: i64) -> Self {
        Self { stride: Stride::Exact(stride), steps: None }
    }

    pub fn likely(stride: Option<i64>) -> Self {
        Self { stride: stride.map_or(Stride::Unknown, Stride::Likely), steps: None }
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
        Self { stride, steps }
    }

    /// The shape of a value that is one of two for the whole gang.
    pub fn join(self, other: Self) -> Self {
        self.zip(other, |a, b| (a == b).then_some(a))
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| Some(a.wrapping_add(b)))
    }

    pub fn times(self, factor: i64) -> Self {
        self.zip(self, |a, _| Some(a.wrapping_mul(factor)))
    }

    /// The same differences, as signed integers of a width of at most 64 bits.
    pub fn wrapped(self, bits: u32) -> Self {
        self.zip(self, |a, _| Some(a << (64 - bits) >> (64 - bits)))
    }

    /// The shape of any function of values with these shapes.
    pub fn of_any_function(operands: impl IntoIterator<Item = Self>) -> Self {
        operands.into_iter().fold(Self::UNIFORM, Self::join)
    }
}
