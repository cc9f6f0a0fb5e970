//! Checked code, and what it leaves behind when it stops.

/// How code is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Checks {
    /// How often one work-item may go round loops.
    pub steps: u32,
    /// The code reports its accesses to shared memory, and its barriers.
    pub finds_races: bool,
    pub purpose: Purpose,
}

/// What checked code runs for.
///
/// For any purpose but the first, its results are fit to compare with another module's: floats are computed
/// as they are written, and it takes its order and its budget of steps from the [`Launch`](super::Launch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Run,
    /// The first module of a comparison. It reports its blocks and comparisons.
    Original,
    /// The second does too, and has other values for what is undefined.
    Counterpart,
    /// The first again, with those other values, and with the last bits of its floats moved at random.
    Disturbed,
}

impl Checks {
    pub fn is_comparable(self) -> bool {
        self.purpose != Purpose::Run
    }

    pub fn varies_undefined(self) -> bool {
        matches!(self.purpose, Purpose::Counterpart | Purpose::Disturbed)
    }

    pub fn reports_coverage(self) -> bool {
        matches!(self.purpose, Purpose::Original | Purpose::Counterpart)
    }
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
    /// Have more events than its record has room for. Code without checks can do this too.
    Events,
}

impl Offence {
    /// What a work-group function returns. Without checks, that alone tells the offence.
    pub fn status(self) -> u32 {
        if self == Self::Events { 2 } else { 1 }
    }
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
