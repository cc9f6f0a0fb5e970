//! A small language for the types that an instruction takes and gives.
//!
//! A signature lists the result and then the value operands. `&[INTS, R, INTS_AS_R]`, for a shift, says
//! that the result is an integer or a vector of them, the first operand has the result's type, and the
//! second has integers of any width, as many as the result.

use spirv::{Op, StorageClass};

use super::operands::TypeCheck;
use crate::Result;
use crate::model::{Quirk, Type, TypeId};

/// A signature: the result, then the value operands in order. Any beyond the list are not checked.
pub(super) type Patterns = &'static [Pattern];

/// A position in [`Patterns`]: 0 for the result, 1 for the first value operand.
pub(super) type PatternIndex = usize;

#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    /// A scalar or a vector.
    Value(Component, Count),
    Same(PatternIndex),
    /// A pointer to such a type, or an untyped one.
    PointerTo(&'static Pattern),
    /// A pointer in this storage class.
    PointerIn(StorageClass),
    /// What the pointer at this position points at.
    Pointee(PatternIndex),
    /// A struct of two members.
    Pair(&'static Pattern, &'static Pattern),
    Either(&'static Pattern, &'static Pattern),
    /// What the specification asks for, or else what a quirk puts in its place.
    OrQuirk(&'static Pattern, Quirk, &'static Pattern),
    Handle(Op),
    /// A type that the function accepts, with its description.
    Such(fn(&Type) -> bool, &'static str),
    /// Any type with a size, or none where the instruction has no result.
    Data,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Component {
    Bool,
    Int,
    IntOf(u32),
    /// An integer as wide as the components at a position.
    IntLike(PatternIndex),
    /// An integer half as wide as those.
    IntHalf(PatternIndex),
    Float,
    FloatOf(u32),
    Number,
    /// A number or a bool.
    Plain,
    Pointer,
    /// The component type at a position.
    Like(PatternIndex),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Count {
    Exactly(u32),
    Between(u32, u32),
    Vector,
    /// A scalar, or a vector of two components or more.
    Any,
    /// A scalar, any vector or a cooperative matrix.
    OrCooperative,
    /// As many as the type at a position has.
    As(PatternIndex),
    OneOrAs(PatternIndex),
}

use Component::{Bool, Float, FloatOf, Int, IntOf, Like, Number, Plain};
use Count::{Any, As, Between, Exactly};
use Pattern::{Same, Such, Value};

pub(super) const ONE: Count = Exactly(1);
pub(super) const VECTOR: Count = Between(2, u32::MAX);
/// The type of the result.
pub(super) const R: Pattern = Same(0);
/// The type of the first value operand.
pub(super) const A: Pattern = Same(1);
/// The result of an instruction that has none.
pub(super) const NONE: Pattern = Pattern::Data;
pub(super) const VOID: Pattern = Such(|ty| *ty == Type::Void, "void");
pub(super) const BOOL: Pattern = Value(Bool, ONE);
pub(super) const BOOLS: Pattern = Value(Bool, Any);
pub(super) const INT: Pattern = Value(Int, ONE);
pub(super) const INTS: Pattern = Value(Int, Any);
pub(super) const I32: Pattern = Value(IntOf(32), ONE);
pub(super) const FLOAT: Pattern = Value(Float, ONE);
pub(super) const FLOATS: Pattern = Value(Float, Any);
pub(super) const F32: Pattern = Value(FloatOf(32), ONE);
pub(super) const NUMBER: Pattern = Value(Number, ONE);
pub(super) const NUMBERS: Pattern = Value(Number, Any);
pub(super) const PLAINS: Pattern = Value(Plain, Any);
pub(super) const POINTER: Pattern = Value(Component::Pointer, ONE);
/// Integers, as many as the result has components.
pub(super) const INTS_AS_R: Pattern = Value(Int, As(0));
pub(super) const FLOATS_AS_R: Pattern = Value(Float, As(0));
/// One component of the result.
pub(super) const PART_OF_R: Pattern = Value(Like(0), ONE);
pub(super) const MATRIX: Pattern = Such(|ty| matches!(ty, Type::Matrix { .. }), "a matrix");

/// How many components a type has: a count, or the scope, rows and columns of a cooperative matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Components {
    Count(u32),
    /// A vector of one component, which is not a scalar and which no built-in takes.
    Single,
    Cooperative(u32, u32, u32),
}

impl TypeCheck<'_> {
    pub(super) fn check(&self, signature: Patterns) -> Result<()> {
        for (position, pattern) in signature.iter().enumerate() {
            self.check_at(position, pattern)?;
        }
        Ok(())
    }

    /// Checks one position, unless it is left out.
    pub(super) fn check_at(&self, position: PatternIndex, pattern: &Pattern) -> Result<()> {
        match self.type_at(position) {
            Some(ty) if !self.fits(ty, pattern) => Err(match position {
                0 => self.wrong_result(self.describe(pattern)),
                _ => self.wrong_operand(position - 1, self.describe(pattern)),
            }),
            _ => Ok(()),
        }
    }

    fn type_at(&self, position: PatternIndex) -> Option<TypeId> {
        match position {
            0 => self.instruction.result_type,
            _ => self.values.get(position - 1).map(|&id| self.module.type_of(id)),
        }
    }

    fn element_and_count(&self, ty: TypeId) -> (TypeId, Components) {
        match *self.module.ty(ty) {
            Type::Vector { element, count: 1 } => (element, Components::Single),
            Type::Vector { element, count } => (element, Components::Count(count)),
            Type::CooperativeMatrix { element, scope, rows, columns, .. } => {
                (element, Components::Cooperative(scope, rows, columns))
            }
            _ => (ty, Components::Count(1)),
        }
    }

    fn component_width(&self, position: PatternIndex) -> Option<u32> {
        match *self.module.ty(self.element_and_count(self.type_at(position)?).0) {
            Type::Int { width, .. } | Type::Float { width, .. } => Some(width),
            _ => None,
        }
    }

    fn fits(&self, ty: TypeId, pattern: &Pattern) -> bool {
        let module = self.module;
        match (*pattern, module.ty(ty)) {
            (Value(component, count), _) => {
                let (element, components) = self.element_and_count(ty);
                self.fits_component(element, component) && self.fits_count(components, count)
            }
            (Same(position), _) => {
                self.type_at(position).is_some_and(|other| module.same_type(ty, other))
            }
            (Pattern::PointerTo(inner), Type::Pointer { pointee, .. }) => {
                pointee.is_none_or(|ty| self.fits(ty, inner))
            }
            (Pattern::PointerIn(wanted), &Type::Pointer { storage, .. }) => storage == wanted,
            (Pattern::Pointee(position), _) => self
                .type_at(position)
                .and_then(|pointer| module.pointee(pointer))
                .is_none_or(|other| module.same_type(ty, other)),
            (Pattern::Pair(first, second), Type::Struct { members }) => {
                matches!(**members, [a, b] if self.fits(a, first) && self.fits(b, second))
            }
            (Pattern::Either(first, second), _) => self.fits(ty, first) || self.fits(ty, second),
            (Pattern::OrQuirk(due, quirk, given), _) => {
                self.fits(ty, due) || module.allows(quirk) && self.fits(ty, given)
            }
            (Pattern::Handle(wanted), &Type::Handle(op)) => op == wanted,
            (Such(accepts, _), ty) => accepts(ty),
            (Pattern::Data, _) => module.layout(ty).is_some(),
            _ => false,
        }
    }

    fn fits_component(&self, ty: TypeId, component: Component) -> bool {
        match (component, self.module.ty(ty)) {
            (Bool | Plain, Type::Bool)
            | (Int | Number | Plain, Type::Int { .. })
            | (Float | Number | Plain, Type::Float { .. })
            | (Component::Pointer, Type::Pointer { .. }) => true,
            (IntOf(wanted), &Type::Int { width, .. })
            | (FloatOf(wanted), &Type::Float { width, encoding: None }) => width == wanted,
            (Component::IntLike(position), &Type::Int { width, .. }) => {
                self.component_width(position) == Some(width)
            }
            (Component::IntHalf(position), &Type::Int { width, .. }) => {
                self.component_width(position) == Some(2 * width)
            }
            (Like(position), _) => self
                .type_at(position)
                .is_some_and(|other| self.module.same_type(ty, self.element_and_count(other).0)),
            _ => false,
        }
    }

    fn fits_count(&self, components: Components, count: Count) -> bool {
        match (count, components) {
            (Exactly(wanted), Components::Count(count)) => count == wanted,
            (Between(least, most), Components::Count(count)) => (least..=most).contains(&count),
            (Count::Vector, Components::Count(2..) | Components::Single)
            | (Any, Components::Count(_))
            | (Count::OrCooperative, _)
            | (Count::OneOrAs(_), Components::Count(1)) => true,
            (As(position) | Count::OneOrAs(position), _) => self
                .type_at(position)
                .is_some_and(|other| self.element_and_count(other).1 == components),
            _ => false,
        }
    }

    fn describe(&self, pattern: &Pattern) -> String {
        let name = |ty: Option<TypeId>| {
            ty.map_or_else(|| "another type".to_owned(), |ty| self.module.describe(ty))
        };
        match *pattern {
            Value(component, count) => {
                self.describe_value(&self.describe_component(component), count)
            }
            Same(position) => name(self.type_at(position)),
            Pattern::PointerTo(inner) => format!("a pointer to {}", self.describe(inner)),
            Pattern::PointerIn(storage) => format!("a {storage:?} pointer"),
            Pattern::Pointee(position) => {
                name(self.type_at(position).and_then(|pointer| self.module.pointee(pointer)))
            }
            Pattern::Pair(first, second) => {
                format!("a struct of {} and {}", self.describe(first), self.describe(second))
            }
            Pattern::Either(first, second) => {
                format!("{}, or {}", self.describe(first), self.describe(second))
            }
            Pattern::OrQuirk(due, ..) => self.describe(due),
            Pattern::Handle(op) => format!("Op{op:?}"),
            Such(_, description) => description.to_owned(),
            Pattern::Data => "a type with a size".to_owned(),
        }
    }

    fn describe_component(&self, component: Component) -> String {
        let integer = |width: Option<u32>| {
            width.map_or_else(|| "integer".to_owned(), |width| format!("i{width}"))
        };
        match component {
            Bool => "bool".to_owned(),
            Int => integer(None),
            IntOf(width) => integer(Some(width)),
            Component::IntLike(position) => integer(self.component_width(position)),
            Component::IntHalf(position) => {
                integer(self.component_width(position).map(|width| width / 2))
            }
            Float => "float".to_owned(),
            FloatOf(width) => format!("f{width}"),
            Number => "number".to_owned(),
            Plain => "number or bool".to_owned(),
            Component::Pointer => "pointer".to_owned(),
            Like(position) => self
                .type_at(position)
                .map_or_else(String::new, |ty| self.module.describe(self.element_and_count(ty).0)),
        }
    }

    fn describe_value(&self, component: &str, count: Count) -> String {
        match count {
            Exactly(1) => format!("one {component}"),
            Exactly(count) => format!("<{count} x {component}>"),
            Count::Vector => format!("a vector of {component}"),
            Between(least, u32::MAX) => format!("<N x {component}> with N of {least} or more"),
            Between(least, most) => format!("<N x {component}> with N from {least} to {most}"),
            Any | Count::OrCooperative => format!("one {component} or a vector of them"),
            As(position) | Count::OneOrAs(position) => match self
                .type_at(position)
                .map(|ty| self.element_and_count(ty).1)
            {
                Some(Components::Count(count)) => self.describe_value(component, Exactly(count)),
                Some(Components::Single) => format!("<1 x {component}>"),
                _ => format!("a cooperative matrix of {component} with the same shape"),
            },
        }
    }
}
