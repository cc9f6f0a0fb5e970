//! The memory of every generated kernel.
//!
//! Races are ruled out by ownership: each work-item has some *slots* of an array to itself.

use std::rc::Rc;

use super::expression::{Expression, Place, signed_type};
use super::machine::Machine;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    /// A parameter in local memory.
    Passed,
    Local,
    Private,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A work-item's slots lie together.
    Packed,
    /// Likewise, with the last work-item first.
    Reversed,
    /// Like slots of all work-items lie together.
    Planar,
    /// Is only read, and has [`super::launch::Launch::length`] elements.
    Input,
    /// Its slots are for all work-items, which only update them atomically.
    Counters,
    /// Planar, and only written at the end.
    Results,
}

pub struct Array {
    pub name: &'static str,
    pub space: Space,
    pub role: Role,
    pub bits: u32,
    pub slots: u64,
}

pub const PACKED: usize = 0;
/// In some launches this is the same buffer as [`PACKED`].
pub const TWIN: usize = 1;
pub const RESULTS: usize = 2;

const fn array(name: &'static str, space: Space, role: Role, bits: u32, slots: u64) -> Array {
    Array { name, space, role, bits, slots }
}

pub const ARRAYS: &[Array] = &[
    array("packed", Space::Global, Role::Packed, 32, 4),
    array("twin", Space::Global, Role::Packed, 32, 4),
    array("results", Space::Global, Role::Results, 64, 20),
    array("planar", Space::Global, Role::Planar, 32, 3),
    array("single", Space::Global, Role::Packed, 32, 1),
    array("triples", Space::Global, Role::Reversed, 32, 3),
    array("pixels", Space::Global, Role::Packed, 8, 4),
    array("thirds", Space::Global, Role::Packed, 8, 3),
    array("bytes", Space::Global, Role::Planar, 8, 2),
    array("shorts", Space::Global, Role::Reversed, 16, 6),
    array("longs", Space::Global, Role::Packed, 64, 2),
    array("records", Space::Global, Role::Packed, 32, 38),
    array("lines", Space::Global, Role::Packed, 8, 35),
    array("in8", Space::Global, Role::Input, 8, 0),
    array("in16", Space::Global, Role::Input, 16, 0),
    array("in32", Space::Global, Role::Input, 32, 0),
    array("in64", Space::Global, Role::Input, 64, 0),
    array("totals", Space::Global, Role::Counters, 32, 32),
    array("passed", Space::Passed, Role::Packed, 32, 2),
    array("tile", Space::Local, Role::Planar, 32, 2),
    array("strip", Space::Local, Role::Reversed, 16, 1),
    array("tallies", Space::Local, Role::Counters, 32, 32),
    array("words", Space::Private, Role::Packed, 32, 8),
    array("text", Space::Private, Role::Packed, 8, 12),
    array("wide", Space::Private, Role::Packed, 64, 3),
];

/// The local variables are declared for groups of this size.
pub const MOST_GROUP_ITEMS: u64 = 256;

impl Array {
    pub fn qualifier(&self) -> &'static str {
        match self.space {
            Space::Global => "global",
            Space::Passed | Space::Local => "local",
            Space::Private => "private",
        }
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.space, Space::Global | Space::Passed)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.space, Space::Passed | Space::Local)
    }

    pub fn is_owned(&self) -> bool {
        self.is_packed() || self.role == Role::Planar
    }

    pub fn is_packed(&self) -> bool {
        matches!(self.role, Role::Packed | Role::Reversed)
    }

    pub fn declaration(&self) -> String {
        let (space, ty, name) = (self.qualifier(), signed_type(self.bits), self.name);
        let owners = if self.is_local() && self.is_owned() { MOST_GROUP_ITEMS } else { 1 };
        match self.is_parameter() {
            true => format!("{space} u{ty} *{name}"),
            false => format!(
                "{space} u{ty} {name}[{}] __attribute__((aligned(8)));",
                self.slots * owners
            ),
        }
    }
}

/// `cast` is put before the index, whose value it must keep.
pub fn element(array: usize, cast: &str, index: &Expression) -> Place {
    let (Array { name, bits, .. }, value) = (&ARRAYS[array], index.value.clone());
    let address = Rc::new(move |m: &Machine, i| (array, value(m, i) as usize * *bits as usize / 8));
    Place { text: format!("{name}[{cast}{}]", index.text), bits: *bits, address }
}
