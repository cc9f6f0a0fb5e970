//! Checked code, and what it leaves behind when it stops.

/// How code is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Checks {
    /// How often one work-item may go round loops.
    pub steps: u32,
    /// Makes the results fit to compare with another module's: floats are computed exactly as they
    /// are written, and the code obeys [`Launch::backwards`](super::Launch::backwards).
    pub is_comparable: bool,
}

/// What a work-item was about to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u64)]
pub(crate) enum Offence {
    /// Reach code that the module declares unreachable.
    #[default]
    Unreachable,
    /// Read `amount` bytes outside the object.
    Read,
    /// Write `amount` bytes outside the object, or in one that is constant.
    Write,
    /// Access an address that is no multiple of `amount`.
    Misaligned,
    /// Go round loops more than `amount` times.
    Steps,
    /// Wait at a barrier that only `amount` of the group's `size` work-items reach.
    Barrier,
    /// Take more stack than the limit allows. Code without checks can do this too, and then fills in nothing.
    Stack,
}

/// Filled in before checked code returns a status other than 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Fault {
    pub offence: Offence,
    /// The offset of the instruction in the module, or 0.
    pub site: u64,
    /// The global id of the work-item.
    pub item: [u64; 3],
    pub amount: u64,
    /// The id of the parameter or variable that the pointer came from, or one of the constants below.
    pub object: u64,
    pub offset: i64,
    /// The size of the object.
    pub size: u64,
}

impl Fault {
    /// Memory that the module has no id for, such as the copy of a struct that is passed by value.
    pub const UNNAMED: u32 = 0;
    /// A pointer that came from null.
    pub const NULL: u32 = u32::MAX;
    /// A pointer that was loaded or made from an integer, and lies in no object.
    pub const STRAY: u32 = u32::MAX - 1;
}
