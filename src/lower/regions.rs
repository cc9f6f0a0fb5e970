//! A kernel, cut at its barriers.
//!
//! A *region* is all that can be reached from the entry or from a barrier without passing another. Each is
//! a function of its own, so regions may share code, and barriers in loops need no cases.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::llvm::Type;
use crate::primitive::{ExitId, Item, PrivateId, SlotId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RegionId(u32);
entity_impl!(RegionId, "");

impl RegionId {
    /// The region that starts the kernel.
    pub const FIRST: Self = Self(0);
}

#[derive(Default)]
pub(super) struct Regions<'c> {
    pub items: PrimaryMap<RegionId, Item<'c>>,
    /// The functions that stay calls, each after its callers. None has a barrier or a variable.
    pub callees: Vec<Item<'c>>,
    pub exits: PrimaryMap<ExitId, BarrierExit>,
    /// The type of each value that is carried across a barrier.
    pub slots: PrimaryMap<SlotId, Type<'c>>,
    pub privates: PrimaryMap<PrivateId, Private>,
    /// Work-items order their accesses by more than barriers, so LLVM must know nothing of aliases.
    pub synchronizes: bool,
    /// A slot may hold a pointer, which is a second way to reach some object.
    pub carries_pointers: bool,
    /// A [`Primitive::Require`](crate::primitive::Primitive::Require) may end the launch.
    pub can_fail: bool,
    /// How many times faster one lane would be if it kept the long vectors that have been split here.
    pub vector_gain: f64,
}

/// What a [`Primitive::Leave`](crate::primitive::Primitive::Leave) means.
pub(super) struct BarrierExit {
    /// The region that follows.
    pub region: RegionId,
    /// The slots that its operands go to. The others keep their values.
    pub slots: Vec<SlotId>,
}

/// A private variable that stays in memory.
#[derive(Clone, Copy)]
pub(super) struct Private {
    /// The size of one work-item's copy.
    pub bytes: u64,
    pub alignment: u64,
    /// The distance between the starts of two lanes' copies.
    pub stride: u64,
}

impl Regions<'_> {
    pub fn has_barriers(&self) -> bool {
        self.items.len() > 1
    }

    pub fn erase(self) {
        self.items.values().chain(&self.callees).for_each(|item| item.function.erase_function());
    }
}
