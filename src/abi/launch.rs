//! The launch record, and what a caller must know of a compiled kernel.

use std::ffi::c_void;

use crate::{Error, Result};

/// The alignment of the scratch memory, which is that of OpenCL's widest type.
pub(crate) const SCRATCH_ALIGNMENT: u64 = 128;
/// The most work-items in a group.
pub(crate) const MAX_GROUP_ITEMS: u64 = 1 << 16;

/// One launch. It starts with its own size, so that it can grow at its end.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Launch {
    pub size: u32,
    pub dimensions: u32,
    /// Past `dimensions`, offsets are 0 and sizes and counts are 1.
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The size of a whole group; the last one of a dimension may be smaller.
    pub group_size: [u64; 3],
    pub group_count: [u64; 3],
    /// The block that holds the program's variables.
    pub variables: *mut u8,
    /// Formats one `printf`, whose first argument is the format, and returns what that returns.
    pub print:
        unsafe extern "C" fn(sink: *mut c_void, arguments: *const PrintArgument, count: u32) -> i32,
    pub sink: *mut c_void,
    /// Where checked code says why it stopped. Other code never reads this.
    pub fault: *mut super::Fault,
    /// Unless this is 0, code that is made for comparison runs a group's work-items in reverse order.
    pub backwards: u32,
    /// How often a work-item of that code may go round loops.
    pub steps: u32,
    /// The seed by which [disturbed](super::Purpose::Disturbed) code moves its floats. With 0 it moves none.
    pub disturbance: u32,
    /// Where checked code sends its events, if it has any.
    pub report: super::Report,
    pub monitor: *mut c_void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum PrintKind {
    Int,
    Float,
    Pointer,
}

/// A scalar or a vector given to `printf`.
#[repr(C)]
pub(crate) struct PrintArgument {
    pub kind: PrintKind,
    /// The width of each component in the kernel.
    pub bits: u32,
    pub length: u32,
    /// How many bytes may be read through a pointer. Only checked code knows a bound.
    pub room: u64,
    /// Integers and addresses zero-extended, floats as the bits of a double.
    pub components: [u64; 16],
}

/// What a caller must know to launch a compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interface {
    /// How many work-items run as the lanes of one gang.
    pub width: u32,
    /// The size of a whole sub-group, which is the same at every launch.
    pub sub_group_size: u32,
    /// The group size to launch with, where the code is made for one. It differs from the size
    /// asked for only if the kernel cannot observe its group size.
    pub group_size: Option<[u64; 3]>,
    /// The kernel's own local variables, which are part of its scratch memory.
    pub local_bytes: u64,
    /// The private memory and context of one work-item.
    pub private_bytes: u64,
    pub(crate) fixed_scratch: u64,
    pub(crate) scratch_per_sub_group: u64,
}

impl Interface {
    /// The scratch memory that a thread needs. A `local` argument is an offset to more, after it.
    pub fn scratch_bytes(&self, group_size: [u64; 3]) -> u64 {
        let [x, y, z] = group_size;
        let sub_groups = match self.group_size {
            Some(_) => 0,
            None => x.div_ceil(self.sub_group_size.into()).saturating_mul(y).saturating_mul(z),
        };
        self.fixed_scratch.saturating_add(self.scratch_per_sub_group.saturating_mul(sub_groups))
    }

    /// As the cache holds it.
    pub(crate) fn to_words(&self) -> [u64; 9] {
        let [x, y, z] = self.group_size.unwrap_or_default();
        let (width, lanes) = (self.width.into(), self.sub_group_size.into());
        let (fixed, each) = (self.fixed_scratch, self.scratch_per_sub_group);
        [width, lanes, x, y, z, self.local_bytes, self.private_bytes, fixed, each]
    }

    pub(crate) fn from_words(words: [u64; 9]) -> Self {
        let [width, lanes, x, y, z, local_bytes, private_bytes, fixed, each] = words;
        Self {
            width: width as u32,
            sub_group_size: lanes as u32,
            group_size: (x != 0).then_some([x, y, z]),
            local_bytes,
            private_bytes,
            fixed_scratch: fixed,
            scratch_per_sub_group: each,
        }
    }
}

/// The group size that a caller gives or a module requires, once they are found to agree and to be in range.
pub(crate) fn settle_group_size(
    given: Option<[u64; 3]>,
    required: Option<[u32; 3]>,
) -> Result<Option<[u64; 3]>> {
    let required = required.map(|size| size.map(u64::from));
    let Some(size) = given.or(required) else { return Ok(None) };
    if let Some(required) = required.filter(|&required| required != size) {
        return Err(Error::usage(format_args!(
            "the group size is {size:?}, and the module requires {required:?}"
        )));
    }
    match size.into_iter().fold(1, u64::saturating_mul) {
        0 => Err(Error::usage(format_args!("a group of {size:?} is empty"))),
        1..=MAX_GROUP_ITEMS => Ok(Some(size)),
        _ => Err(Error::limit(
            format_args!("a group of {size:?}"),
            format_args!("{MAX_GROUP_ITEMS} work-items"),
        )),
    }
}
