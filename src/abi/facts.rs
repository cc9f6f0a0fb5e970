//! What is known of a launch before its kernel is compiled.

use std::iter;

use super::{Image, Parameter, ParameterKind, Sampler};

/// Promises about every launch of one compiled kernel. The default promises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Facts {
    pub dimensions: Option<u32>,
    pub global_offset: Option<[u64; 3]>,
    pub global_size: Option<[u64; 3]>,
    /// No global id reaches 2³¹. That is enough to show that most 32-bit indices do not wrap, and one
    /// compilation then serves grids of many sizes.
    pub small_grid: bool,
    pub group_size: Option<[u64; 3]>,
    /// The global size is a multiple of `group_size`.
    pub whole_groups: bool,
    /// By parameter; those past the end are unknown.
    pub arguments: Vec<ArgumentFact>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArgumentFact {
    Unknown,
    /// The bits of a scalar.
    Scalar(u64),
    /// The whole of a struct or of the push constants.
    Bytes(Vec<u8>),
    Buffer {
        /// Its size, where that is promised.
        bytes: Option<u64>,
        /// It has at most [`ArgumentFact::SMALL_BYTES`], so a 32-bit index into it cannot wrap.
        small: bool,
        /// It overlaps no other argument.
        disjoint: bool,
    },
    /// An image, whose texels are `small` and `disjoint` as a buffer is.
    Image {
        /// [`Image::format`](super::Image::format).
        format: u32,
        /// The bits of the sampler that it is combined with.
        sampler: Option<u64>,
        small: bool,
        disjoint: bool,
    },
    /// [`Sampler::bits`](super::Sampler::bits).
    Sampler(u64),
}

impl Facts {
    /// What both promise.
    pub fn common(&self, other: &Self) -> Self {
        let group_size = agreed(self.group_size, other.group_size);
        Self {
            dimensions: agreed(self.dimensions, other.dimensions),
            global_offset: agreed(self.global_offset, other.global_offset),
            global_size: agreed(self.global_size, other.global_size),
            small_grid: self.small_grid && other.small_grid,
            group_size,
            whole_groups: self.whole_groups && other.whole_groups && group_size.is_some(),
            arguments: self
                .arguments
                .iter()
                .zip(&other.arguments)
                .map(|(a, b)| a.common(b))
                .collect(),
        }
    }

    /// Whether what a sampler gives may depend on the level of detail.
    pub fn may_have_levels(&self, parameters: &[Parameter]) -> bool {
        let has_two_filters = |bits: u64| bits >> Sampler::MINIFIES_OTHERWISE.0 & 1 != 0;
        parameters.iter().enumerate().any(|(index, parameter)| match self.arguments.get(index) {
            Some(&ArgumentFact::Image { format, sampler, .. }) => {
                format >> Image::LEVELS_SHIFT & 0xFF != 0 || sampler.is_some_and(has_two_filters)
            }
            Some(&ArgumentFact::Sampler(bits)) => has_two_filters(bits),
            _ => !matches!(parameter.kind, ParameterKind::Buffer | ParameterKind::Value),
        })
    }

    /// Whether code that is compiled for `other` is right for every launch that these describe.
    pub fn implies(&self, other: &Self) -> bool {
        fn keeps<T: PartialEq>(own: Option<T>, promised: Option<T>) -> bool {
            promised.is_none() || own == promised
        }
        let mut own = self.arguments.iter().chain(iter::repeat(&ArgumentFact::Unknown));
        keeps(self.dimensions, other.dimensions)
            && keeps(self.global_offset, other.global_offset)
            && keeps(self.global_size, other.global_size)
            && keeps(self.group_size, other.group_size)
            && self.small_grid >= other.small_grid
            && self.whole_groups >= other.whole_groups
            && other.arguments.iter().zip(&mut own).all(|(promised, own)| own.implies(promised))
    }
}

impl ArgumentFact {
    pub const SMALL_BYTES: u64 = 1 << 30;

    fn implies(&self, other: &Self) -> bool {
        self == other || self.common(other) == *other
    }

    fn common(&self, other: &Self) -> Self {
        match (self, other) {
            (
                &Self::Buffer { bytes, small, disjoint },
                &Self::Buffer { bytes: b, small: s, disjoint: d },
            ) => {
                Self::Buffer { bytes: agreed(bytes, b), small: small && s, disjoint: disjoint && d }
            }
            _ if self == other => self.clone(),
            _ => Self::Unknown,
        }
    }
}

fn agreed<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
    if a == b { a } else { None }
}
