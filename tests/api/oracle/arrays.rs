//! The memory of generated programs.
//!
//! Races are ruled out by ownership: each work-item has some *slots* of an array to itself.

use std::rc::Rc;

use fastrand::Rng;

use super::expression::{Expression, Place};
use super::float;
use super::language::Language;
use super::launch::Launch;
use super::machine::{Machine, from_bytes};
use super::statement::Statement;
use super::types::Type;
use super::vector::Vector;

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
    /// Is only read, and has [`Launch::length`] elements.
    Input,
    /// Its slots are for all work-items, which only update them atomically.
    Counters,
    /// Planar, and only written at the end.
    Results,
    /// Planar. The program reports there what its undefined values were, and the reference believes it.
    Witnesses,
}

#[derive(Clone)]
pub struct Array {
    /// Its place among the arrays of a program, and its binding in a shader.
    pub number: usize,
    pub name: String,
    pub space: Space,
    pub role: Role,
    pub element: Type,
    /// Vectors lie end to end: those of three components have no padding.
    pub is_tight: bool,
    pub slots: u64,
}

pub const PACKED: usize = 0;
/// In some launches this is the same buffer as [`PACKED`].
pub const TWIN: usize = 1;
pub const RESULTS: usize = 2;
pub const WITNESSES: usize = 3;

/// The name, space, role, width and slots of each array of integers.
const OF_INTEGERS: &[(&str, Space, Role, u32, u64)] = &[
    ("packed", Space::Global, Role::Packed, 32, 4),
    ("twin", Space::Global, Role::Packed, 32, 4),
    ("results", Space::Global, Role::Results, 64, 24),
    ("witnesses", Space::Global, Role::Witnesses, 64, 8),
    ("planar", Space::Global, Role::Planar, 32, 3),
    ("single", Space::Global, Role::Packed, 32, 1),
    ("triples", Space::Global, Role::Reversed, 32, 3),
    ("pixels", Space::Global, Role::Packed, 8, 4),
    ("thirds", Space::Global, Role::Packed, 8, 3),
    ("bytes", Space::Global, Role::Planar, 8, 2),
    ("shorts", Space::Global, Role::Reversed, 16, 6),
    ("longs", Space::Global, Role::Packed, 64, 2),
    ("records", Space::Global, Role::Packed, 32, 38),
    ("lines", Space::Global, Role::Packed, 8, 35),
    ("in8", Space::Global, Role::Input, 8, 0),
    ("in16", Space::Global, Role::Input, 16, 0),
    ("in32", Space::Global, Role::Input, 32, 0),
    ("in64", Space::Global, Role::Input, 64, 0),
    ("totals", Space::Global, Role::Counters, 32, 32),
    ("passed", Space::Passed, Role::Packed, 32, 2),
    ("tile", Space::Local, Role::Planar, 32, 2),
    ("strip", Space::Local, Role::Reversed, 16, 1),
    ("tallies", Space::Local, Role::Counters, 32, 32),
    ("words", Space::Private, Role::Packed, 32, 8),
    ("text", Space::Private, Role::Packed, 8, 12),
    ("wide", Space::Private, Role::Packed, 64, 3),
    ("word", Space::Private, Role::Packed, 32, 1),
    ("cell", Space::Private, Role::Packed, 64, 1),
    ("spare", Space::Private, Role::Packed, 64, 1),
];

/// The local variables are declared for groups of this size.
pub const MOST_GROUP_ITEMS: u64 = 256;

impl Array {
    /// Every program has these first.
    pub fn of_integers() -> Vec<Self> {
        let array = |(number, &(name, space, role, bits, slots)): (_, &(&str, _, _, _, _))| {
            let element = Type::integer(bits);
            Self { number, name: name.into(), space, role, element, is_tight: false, slots }
        };
        OF_INTEGERS.iter().enumerate().map(array).collect()
    }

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

    /// The bytes from one element to the next.
    pub fn stride(&self) -> usize {
        let length = self.element.length;
        self.element.component_bytes()
            * if self.is_tight { length } else { length.next_power_of_two() }
    }

    /// As a parameter in OpenCL C.
    pub fn pointer_declaration(&self) -> String {
        let element = if self.is_tight { self.element.component() } else { self.element };
        format!("{} {element} *{}", self.qualifier(), self.name)
    }

    pub fn declaration(&self, language: Language) -> String {
        let Self { number, name, element, .. } = self;
        let owners = if self.is_local() && self.is_owned() { MOST_GROUP_ITEMS } else { 1 };
        let (space, length) = (self.qualifier(), self.slots * owners);
        match language {
            Language::OpenCl if self.is_parameter() => self.pointer_declaration(),
            Language::OpenCl => {
                let alignment = self.stride().max(8);
                format!("{space} {element} {name}[{length}] __attribute__((aligned({alignment})));")
            }
            Language::Glsl if self.is_parameter() => {
                let layout = if self.is_tight { "scalar" } else { "std430" };
                format!(
                    "layout(binding = {number}, {layout}) buffer B{number} {{ {element} {name}[]; }};"
                )
            }
            Language::Glsl if self.is_local() => format!("shared {element} {name}[{length}];"),
            Language::Glsl => format!("{element} {name}[{length}];"),
        }
    }

    /// An element, or the first component of one. `cast` converts the index, and must keep its value.
    pub fn at(&self, language: Language, cast: &str, index: &Expression) -> Place {
        let (number, stride, value) = (self.number, self.stride(), index.value.clone());
        let address = Rc::new(move |m: &Machine, i| (number, value(m, i) as usize * stride));
        let mut index = format!("{cast}({})", index.text);
        if self.is_tight && language == Language::OpenCl {
            index += &format!(" * {}", self.element.length);
        }
        Place { text: format!("{}[{index}]", self.name), bits: self.element.bits, address }
    }

    /// The whole element at a place of this array.
    pub fn load(&self, language: Language, place: Place) -> Vector {
        let ty = self.element;
        let text = match self.is_tight && language == Language::OpenCl {
            true => format!("vload{}(0, &{})", ty.length, place.text),
            false => place.text,
        };
        Vector::new(text, ty, move |m, i| {
            let (array, start) = (place.address)(m, i);
            let component = |at| m.read(i, (array, start + at * ty.component_bytes()), ty.bits);
            (0..ty.length).map(component).collect()
        })
    }

    pub fn store(&self, language: Language, place: Place, value: Vector) -> Statement {
        let ty = self.element;
        let text = match self.is_tight && language == Language::OpenCl {
            true => format!("vstore{}({}, 0, &{});", ty.length, value.text, place.text),
            false => format!("{} = {};", place.text, value.text),
        };
        Statement::each(text, move |m, i| {
            let (array, start) = (place.address)(m, i);
            for (at, component) in (value.value)(m, i).into_iter().enumerate() {
                m.write(i, (array, start + at * ty.component_bytes()), ty.bits, component);
            }
        })
    }

    /// What it holds at the start.
    pub fn contents(&self, launch: &Launch) -> Vec<u8> {
        let elements = match (self.role, self.space) {
            (Role::Input, _) => launch.length,
            (Role::Counters, _) => self.slots,
            (_, Space::Global) => self.slots * launch.size.iter().product::<u64>(),
            _ => self.slots * launch.group_size.iter().product::<u64>(),
        };
        let mut bytes = vec![0; elements as usize * self.stride()];
        let mut rng = Rng::with_seed(self.number as u64);
        if !self.element.is_float {
            rng.fill(&mut bytes);
            return bytes;
        }
        for component in bytes.chunks_mut(self.element.component_bytes()) {
            let pattern = float::draw(&mut rng, self.element.bits).to_le_bytes();
            component.copy_from_slice(&pattern[..component.len()]);
        }
        bytes
    }

    /// All NaNs are alike, and a kernel may store anything in the padding of a vector.
    pub fn compare(&self, language: Language, found: &[u8], expected: &[u8]) -> Result<(), String> {
        if found == expected {
            return Ok(());
        }
        let (ty, size) = (self.element, self.element.component_bytes());
        let is_nan = |pattern| ty.is_float && float::decode(pattern, ty.bits).is_nan();
        let [found, expected] = [found, expected].map(|bytes| bytes.chunks(size).map(from_bytes));
        for (at, (found, expected)) in found.zip(expected).enumerate() {
            let (index, component) = (at * size / self.stride(), at * size % self.stride() / size);
            let is_free = component >= ty.length && language == Language::OpenCl;
            if found != expected && !is_free && !(is_nan(found) && is_nan(expected)) {
                let name = &self.name;
                return Err(format!(
                    "{name}[{index}].s{component:x} is {found:#x}, not {expected:#x}"
                ));
            }
        }
        Ok(())
    }
}
