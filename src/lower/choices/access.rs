//! The forms that an access to memory can take in vector code.
//!
//! A new form is a variant here, its condition in `choose/forms.rs`, its price in `cost/access.rs`, and its
//! code in `emit/memory`. The compiler points out each `match` that it is missing from.

use rustc_hash::FxHashMap;

use super::Windows;
use crate::llvm::Value;
use crate::lower::analysis::InterleaveGroup;
use crate::primitive::Combiner;

/// How an interleave group moves between memory and vectors. A stride is in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AccessForm {
    /// The lanes' data lie this far apart, close enough for whole vectors to cover them.
    Run(i64),
    /// In most gangs the lanes' data lie `stride` apart, which for a load may be 0. A test at run time
    /// picks between a run and `otherwise`.
    Tested {
        stride: i64,
        otherwise: Scattered,
    },
    /// The lanes' data lie in a known pattern, which a few vectors cover.
    Windows(Windows),
    /// The lanes' data lie within so many registers, which are loaded and permuted. Where that is only
    /// likely, or lanes may be dead, a test at run time picks between this and `otherwise`.
    Near {
        registers: u32,
        otherwise: Option<Scattered>,
    },
    Scattered(Scattered),
}

/// The forms that work wherever the lanes' data lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scattered {
    /// The CPU's gather or scatter, for each field or each pair of words.
    Gather,
    /// For narrow fields that span a word or more: a gather of each word.
    GatherWords,
    /// For less than a word: a gather of the aligned word around each field.
    GatherAround,
    /// For a small table: loads of all of it, and permutes.
    Table,
    /// An access for each lane, of all its fields at once.
    Lanes,
    /// A loop over the live lanes, which takes the least code.
    Loop,
}

/// A form's name in the text of a plan.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FormKind {
    Run,
    Tested,
    Windows,
    Near,
    Gather,
    Table,
    Lanes,
    Loop,
}

/// What a plan may ask for where the lanes' data can lie anywhere.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ScatteredBy {
    Gather,
    Lanes,
}

impl AccessForm {
    /// How it moves scattered data, if it ever does.
    pub fn scattered_by(&self) -> Option<ScatteredBy> {
        match *self {
            Self::Run(_) | Self::Windows(_) | Self::Near { .. } => None,
            Self::Tested { otherwise: form, .. } | Self::Scattered(form) => Some(match form {
                Scattered::Gather
                | Scattered::GatherWords
                | Scattered::GatherAround
                | Scattered::Table => ScatteredBy::Gather,
                Scattered::Lanes | Scattered::Loop => ScatteredBy::Lanes,
            }),
        }
    }

    pub fn kind(&self) -> FormKind {
        use Scattered::*;
        match self {
            Self::Run(_) => FormKind::Run,
            Self::Tested { .. } => FormKind::Tested,
            Self::Windows(_) => FormKind::Windows,
            Self::Near { .. } => FormKind::Near,
            Self::Scattered(Gather | GatherWords | GatherAround) => FormKind::Gather,
            Self::Scattered(Table) => FormKind::Table,
            Self::Scattered(Lanes) => FormKind::Lanes,
            Self::Scattered(Loop) => FormKind::Loop,
        }
    }
}

/// How the lanes make an atomic update. They may collide, so they go in order unless they are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateForm {
    /// One update for a whole part, or for a gang whose parts agree on the address, by the combination of its
    /// lanes' operands. Each lane's result is the old value combined with an exclusive scan of the operands.
    Combined(Combiner),
    /// One for each lane, in straight code.
    Unrolled,
    /// A loop over the live lanes.
    Loop,
}

pub struct GroupAccess<'c> {
    pub group: InterleaveGroup<'c>,
    pub form: AccessForm,
}

impl<'c> GroupAccess<'c> {
    /// Whether the group is emitted at the place of this member.
    pub fn is_led_by(&self, member: Value<'c>) -> bool {
        self.group.leader.access == member
    }
}

/// The forms of one function's accesses. One that has none is scalar, or goes lane by lane.
#[derive(Default)]
pub struct Accesses<'c> {
    list: Vec<GroupAccess<'c>>,
    by_member: FxHashMap<Value<'c>, usize>,
    updates: FxHashMap<Value<'c>, UpdateForm>,
}

impl<'c> Accesses<'c> {
    pub fn push(&mut self, access: GroupAccess<'c>) {
        let members = access.group.members.iter();
        self.by_member.extend(members.map(|member| (member.access, self.list.len())));
        self.list.push(access);
    }

    pub fn push_update(&mut self, update: Value<'c>, form: UpdateForm) {
        self.updates.insert(update, form);
    }

    pub fn iter(&self) -> impl Iterator<Item = &GroupAccess<'c>> {
        self.list.iter()
    }

    /// The access that a load or a store is a member of.
    pub fn of(&self, member: Value<'c>) -> Option<&GroupAccess<'c>> {
        self.by_member.get(&member).map(|&index| &self.list[index])
    }

    pub fn update(&self, update: Value<'c>) -> UpdateForm {
        self.updates[&update]
    }
}
