//! What checked code tells the runtime while it runs.

use std::ffi::c_void;

use super::Scalar;

/// What some work-items are doing, each with its operands as 64-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub(crate) enum Event {
    /// `()`: they have come to the end of a block.
    Block,
    /// `(left, right, form)`: a comparison, with the bits of its operands and a [`Comparison::word`].
    Comparison,
    /// `(selector, 0, form)`: a switch.
    Switch,
    /// `(x, y, z, object, offset, bytes, content)`: an access by the work-item with that global id. The object
    /// is as in a [`Fault`](super::Fault), and the last operand is a [`Content`].
    Read,
    Write,
    /// `(x, y, z)`: they have passed a barrier.
    Barrier,
    SubGroupBarrier,
}

/// What a comparison is of, and how it came out.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub ty: Scalar,
    /// It asks whether its operands are equal, and not which is larger.
    pub is_equality: bool,
    pub result: bool,
}

impl Comparison {
    /// The result is the lowest bit.
    pub fn word(self) -> u64 {
        let flags = [
            self.result,
            self.is_equality,
            self.ty.is_float(),
            matches!(self.ty, Scalar::Signed(_)),
        ];
        flags
            .into_iter()
            .rev()
            .fold(self.ty.bits().into(), |word, flag| word << 1 | u64::from(flag))
    }

    pub fn from_word(word: u64) -> Self {
        let [result, is_equality, is_float, is_signed] =
            [0, 1, 2, 3].map(|bit| word >> bit & 1 != 0);
        let kind = if is_float {
            Scalar::Float
        } else if is_signed {
            Scalar::Signed
        } else {
            Scalar::Unsigned
        };
        Self { ty: kind((word >> 4) as u32), is_equality, result }
    }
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
