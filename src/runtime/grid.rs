//! The range of work-items that a launch covers.

use std::array;

use crate::abi::{self, Facts};
use crate::{Error, Limits, Result};

/// The most work-items in a group whose size we choose.
const CHOSEN_GROUP_ITEMS: u64 = 256;
/// A row of a multiple of this fills its SIMD vectors.
const PREFERRED_MULTIPLE: u64 = 16;

/// A range of one to three dimensions. Where it is no multiple of the group size, the last groups are smaller.
///
/// The number of work-items must fit in 64 bits, and so must the end of each dimension, or in 32 for a shader.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a> {
    size: &'a [u64],
    counts_groups: bool,
    group_size: Option<&'a [u64]>,
    offset: Option<&'a [u64]>,
}

impl<'a> Grid<'a> {
    /// The most work-items in a group.
    pub const MAX_GROUP_ITEMS: u64 = abi::MAX_GROUP_ITEMS;

    /// This many work-items, as OpenCL counts. Zero is a launch that does nothing.
    pub fn items(size: &'a [u64]) -> Self {
        Self { size, counts_groups: false, group_size: None, offset: None }
    }

    /// This many groups, as Vulkan counts.
    pub fn groups(count: &'a [u64]) -> Self {
        Self { counts_groups: true, ..Self::items(count) }
    }

    /// Without this, the group size is the one that the module requires, or a divisor of the range.
    pub fn with_group_size(self, size: &'a [u64]) -> Self {
        Self { group_size: Some(size), ..self }
    }

    /// Starts the global ids at `offset`.
    pub fn with_offset(self, offset: &'a [u64]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    pub(super) fn resolve(self, required: Option<[u32; 3]>) -> Result<Extent> {
        let dimensions = self.size.len();
        if !(1..=3).contains(&dimensions) {
            return Err(Error::usage(format_args!(
                "a range has 1 to 3 dimensions, not {dimensions}"
            )));
        }
        let pad = |numbers: &[u64], what, fill| match numbers.len() {
            length if length == dimensions => {
                Ok(array::from_fn(|axis| *numbers.get(axis).unwrap_or(&fill)))
            }
            length => Err(Error::usage(format_args!(
                "the {what} has {length} dimensions, and the range {dimensions}"
            ))),
        };
        let given = self.group_size.map(|size| pad(size, "group size", 1)).transpose()?;
        let own = abi::settle_group_size(given, required)?;
        let offset = self.offset.map_or(Ok([0; 3]), |offset| pad(offset, "offset", 0))?;
        let mut size: [u64; 3] = pad(self.size, "range", 1)?;
        let too_large = || Error::usage("the range does not fit in 64 bits");
        if self.counts_groups {
            let group = own.ok_or_else(|| Error::usage("a count of groups needs a group size, and the module has none: give one, or the count of work-items"))?;
            for (size, group) in size.iter_mut().zip(group) {
                *size = size.checked_mul(group).ok_or_else(too_large)?;
            }
        }
        let count_fits = size.into_iter().try_fold(1, u64::checked_mul).is_some();
        let ends_fit = (0..3).all(|axis| size[axis].checked_add(offset[axis]).is_some());
        if !count_fits || !ends_fit {
            return Err(too_large());
        }
        let used = size.iter().rposition(|&length| length > 1).map_or(0, |axis| axis + 1);
        Ok(Extent {
            dimensions: dimensions.max(used) as u32,
            offset,
            size,
            group_size: own.unwrap_or_else(|| choose_group_size(size)),
            has_own_group_size: own.is_some(),
        })
    }
}

impl super::Kernel {
    /// The group size that its work-items see in such a launch.
    pub fn group_size(&self, grid: Grid) -> Result<[u64; 3]> {
        self.range(grid).map(|(_, [_, group_size, _])| group_size)
    }
}

/// A [`Grid`] that has been checked, in all three dimensions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub size: [u64; 3],
    pub group_size: [u64; 3],
    /// The caller or the module gave the group size.
    pub has_own_group_size: bool,
}

impl Extent {
    pub fn group_count(&self) -> [u64; 3] {
        array::from_fn(|axis| self.size[axis].div_ceil(self.group_size[axis]))
    }

    fn has_whole_groups(&self) -> bool {
        (0..3).all(|axis| self.size[axis].is_multiple_of(self.group_size[axis]))
    }

    pub fn require_whole_groups(&self) -> Result<()> {
        if self.has_whole_groups() {
            return Ok(());
        }
        Err(Error::usage(format_args!("a shader runs whole groups of {:?}", self.group_size)))
    }

    /// A shader's ids and counts have 32 bits, and would wrap.
    pub fn require_narrow_ids(&self) -> Result<()> {
        let end = (0..3).map(|axis| self.offset[axis] + self.size[axis]).fold(0, u64::max);
        Limits::check("the end of a shader's range", end, u32::MAX.into())
    }

    pub fn facts(&self) -> Facts {
        Facts {
            dimensions: Some(self.dimensions),
            global_offset: Some(self.offset),
            // The compiler assumes that a known size is at least 1, so an empty range is not promised.
            global_size: Some(self.size).filter(|size| !size.contains(&0)),
            small_grid: (0..3).all(|axis| self.offset[axis] + self.size[axis] < 1 << 31),
            group_size: Some(self.group_size),
            whole_groups: self.has_whole_groups(),
            arguments: Vec::new(),
        }
    }
}

/// Divides the range exactly, as kernels before OpenCL 2.0 expect, and is longest along x.
fn choose_group_size(size: [u64; 3]) -> [u64; 3] {
    let mut room = CHOSEN_GROUP_ITEMS;
    size.map(|length| {
        let step = if length.is_multiple_of(PREFERRED_MULTIPLE) && room >= PREFERRED_MULTIPLE {
            PREFERRED_MULTIPLE
        } else {
            1
        };
        let mut candidates = (1..=room.min(length) / step).rev().map(|count| count * step);
        let chosen = candidates.find(|&candidate| length.is_multiple_of(candidate)).unwrap_or(1);
        room /= chosen;
        chosen
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_group_size_divides_the_range() {
        for (size, expected) in [
            ([1 << 20, 1, 1], [256, 1, 1]),
            ([1200, 7, 1], [240, 1, 1]),
            ([10, 10, 10], [10, 10, 2]),
            ([257, 64, 0], [1, 64, 1]),
        ] {
            assert_eq!(choose_group_size(size), expected);
        }
    }
}
