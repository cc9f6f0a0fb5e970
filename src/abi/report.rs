//! What checked code tells the runtime while it runs.

use std::ffi::c_void;

/// What some work-items are doing, each with its operands as 64-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub(crate) enum Event {
    /// `()`: they have come to the end of a block.
    Block,
    /// `(left, right, result)`: a comparison, whose operands are given as doubles.
    Comparison,
    /// `(selector)`: a switch, likewise.
    Switch,
    /// `(x, y, z, object, offset, bytes, content)`: an access by the work-item with that global id. The object
    /// is as in a [`Fault`](super::Fault), and the last operand is a [`Content`].
    Read,
    Write,
    /// `(x, y, z)`: they have passed a barrier.
    Barrier,
    SubGroupBarrier,
}

/// What is known of an access beside its place. An odd number has a digest of the stored value above its
/// lowest bit.
pub(crate) struct Content;

impl Content {
    pub const UNKNOWN: u64 = 0;
    pub const ATOMIC: u64 = 2;
}

/// Takes an event. `site` is the offset of its instruction, and `live` has a bit for each lane that takes
/// part. `operands` has the first operand of all `lanes`, then the second, and so on.
pub(crate) type Report = unsafe extern "C" fn(
    monitor: *mut c_void,
    event: Event,
    site: u32,
    live: u64,
    lanes: u32,
    operands: *const u64,
);
