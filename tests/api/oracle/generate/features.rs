//! What one program may use. Each feature changes the plan, so most programs lack most of them.

use fastrand::Rng;

use super::super::arrays::{Array, Space};
use super::super::language::Language;
use super::super::machine::Flow;
use super::super::types::{FLOAT_BITS, INTEGER_BITS, Type};

/// What a program is mainly about. It may have the features of the other kinds too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Flow of control and accesses, in OpenCL C and on scalar integers alone.
    Integers,
    Floats,
    Vectors,
    Pointers,
    SubGroups,
    Undefined,
    /// Structured flow of control in GLSL.
    Shaders,
    /// Functions that stay calls, and recursion.
    Calls,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Integers,
        Self::Floats,
        Self::Vectors,
        Self::Pointers,
        Self::SubGroups,
        Self::Undefined,
        Self::Shaders,
        Self::Calls,
    ];

    pub fn of(seed: u64) -> Self {
        Self::ALL[(seed % Self::ALL.len() as u64) as usize]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Integers => "integers",
            Self::Floats => "floats",
            Self::Vectors => "vectors",
            Self::Pointers => "pointers",
            Self::SubGroups => "sub-groups",
            Self::Undefined => "undefined",
            Self::Shaders => "shaders",
            Self::Calls => "calls",
        }
    }

    pub fn named(name: &str) -> Self {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name);
        kind.unwrap_or_else(|| panic!("{name} is none of {:?}", Self::ALL.map(Self::name)))
    }
}

pub struct Features {
    pub kind: Kind,
    pub language: Language,
    /// Without many accesses a program compiles quickly, and is mostly flow of control.
    pub memory: bool,
    pub mazes: bool,
    pub groups: bool,
    pub barriers: bool,
    /// The jumps by which work-items may leave the body early.
    pub exits: &'static [Flow],
    /// Operations across a work-group, for which no work-item may have left.
    pub collectives: bool,
    pub sub_groups: bool,
    /// Operations on four lanes of a sub-group.
    pub quads: bool,
    pub atomics: bool,
    pub pointers: bool,
    pub undefined_values: bool,
    /// The types of its variables other than scalar integers.
    pub types: Vec<Type>,
    /// The arrays of integers that it uses.
    pub arrays: Vec<usize>,
}

impl Features {
    pub fn new(rng: &mut Rng, kind: Kind, arrays: &[Array]) -> Self {
        let language = match kind {
            Kind::Integers | Kind::Pointers => Language::OpenCl,
            Kind::Shaders => Language::Glsl,
            Kind::Calls if rng.bool() => Language::OpenCl,
            _ => rng.choice([Language::OpenCl, Language::Glsl]).unwrap(),
        };
        let types = types(rng, kind, language);
        let is_kernel = language == Language::OpenCl;
        let mut one_in = |count| rng.u8(..count) == 0;
        let (memory, barriers) = (one_in(2), one_in(2));
        let sub_groups = kind == Kind::SubGroups || one_in(6);
        // A callee is not given the pointers, and has no places of its own among the witnesses.
        let has_callees = kind == Kind::Calls;
        let pointers = kind == Kind::Pointers || is_kernel && !has_callees && one_in(4);
        let exits: &[Flow] = match language {
            Language::OpenCl if one_in(3) => &[Flow::Finish, Flow::Return],
            // All of a shader's invocations must reach a barrier.
            Language::Glsl if !barriers && one_in(2) => &[Flow::Finish],
            // Beside callees the body is a function too, whose `return` leads to the ending.
            Language::Glsl if !barriers && one_in(2) => {
                if has_callees {
                    &[Flow::Finish]
                } else {
                    &[Flow::Return]
                }
            }
            _ => &[],
        };
        let is_used = |array: &&Array| match array.space {
            Space::Passed if !is_kernel => false,
            Space::Passed | Space::Local => {
                barriers && (array.name == "tile" || memory && !one_in(3))
            }
            Space::Private if kind == Kind::Pointers || has_callees => one_in(2),
            _ => !array.is_owned() || array.name == "packed" || memory && one_in(3),
        };
        let arrays = arrays.iter().filter(is_used).map(|array| array.number).collect();
        Self {
            kind,
            language,
            memory,
            mazes: is_kernel && one_in(2),
            groups: barriers || sub_groups || one_in(3),
            barriers,
            exits,
            collectives: is_kernel && barriers && exits.is_empty() && one_in(4),
            sub_groups,
            quads: sub_groups && one_in(2),
            atomics: one_in(4),
            pointers,
            undefined_values: kind == Kind::Undefined
                || kind != Kind::Integers && !has_callees && one_in(8),
            types,
            arrays,
        }
    }
}

fn types(rng: &mut Rng, kind: Kind, language: Language) -> Vec<Type> {
    let count = match kind {
        Kind::Integers => 0,
        Kind::Floats | Kind::Vectors => rng.usize(1..=2),
        Kind::SubGroups => usize::from(rng.u8(..3) > 0),
        _ => usize::from(rng.u8(..4) == 0),
    };
    let draw = |_| {
        let is_float = kind == Kind::Floats || rng.u8(..3) == 0;
        let component = match is_float {
            true => Type::float(rng.choice(FLOAT_BITS).unwrap()),
            false => Type::integer(rng.choice(INTEGER_BITS).unwrap()),
        };
        // Long vectors take long to compile, so they are rare.
        let length = match rng.u8(..16) {
            _ if is_float && kind != Kind::Vectors && rng.u8(..3) > 0 => 1,
            0 | 1 if language == Language::OpenCl => rng.choice([8, 8, 16]).unwrap(),
            _ => rng.choice([2, 3, 3, 4]).unwrap(),
        };
        component.with_length(length)
    };
    (0..count).map(draw).collect()
}
