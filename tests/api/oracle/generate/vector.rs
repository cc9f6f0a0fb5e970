//! Random expressions and statements of floats and short vectors.

use fastrand::Rng;

use super::super::arrays::{Array, Role, Space};
use super::super::expression::{AND, Expression, REMAINDER};
use super::super::float;
use super::super::language::Language;
use super::super::operations::{self, COMPARISONS, LESS, OF_FLOATS, OF_INTEGERS, Operation};
use super::super::statement::Statement;
use super::super::types::{FLOAT_BITS, INTEGER_BITS, Type};
use super::super::variable::Variable;
use super::super::vector::Vector;
use super::features::Features;
use super::value::Level;
use super::{Declarations, Generator, Scope};

/// The slots of a buffer that statements load and store. Those after them record the variables.
const WORKING_SLOTS: u64 = 2;

/// The variables and arrays of one type.
#[derive(Clone)]
pub struct Family {
    pub ty: Type,
    /// It is mostly assigned what all work-items share.
    uniform: Variable,
    pub varying: [Variable; 2],
    buffer: usize,
    private: Option<usize>,
    local: Option<usize>,
}

impl Family {
    pub(super) fn new(
        rng: &mut Rng,
        ty: Type,
        features: &Features,
        declarations: &mut Declarations,
        arrays: &mut Vec<Array>,
    ) -> Self {
        let tag = arrays.len();
        let mut array = |name, space, role, is_tight, slots| {
            let (number, name) = (arrays.len(), format!("{name}{tag}"));
            arrays.push(Array { number, name, space, role, element: ty, is_tight, slots });
            number
        };
        let role = rng.choice([Role::Planar, Role::Planar, Role::Packed, Role::Reversed]).unwrap();
        let is_tight = ty.length > 1 && rng.u8(..3) == 0;
        Self {
            ty,
            uniform: declarations.add(format!("same{tag}"), ty),
            varying: ["own", "more"].map(|name| declarations.add(format!("{name}{tag}"), ty)),
            buffer: array("data", Space::Global, role, is_tight, WORKING_SLOTS + 3),
            private: (rng.u8(..4) == 0)
                .then(|| array("kept", Space::Private, Role::Packed, false, WORKING_SLOTS)),
            // A work-item that had left would not have stored what another loads.
            local: (features.barriers && features.exits.is_empty() && rng.bool())
                .then(|| array("passing", Space::Local, Role::Packed, false, 1)),
        }
    }

    fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.varying.iter().chain([&self.uniform])
    }
}

impl Generator<'_> {
    pub(super) fn family(&mut self) -> Family {
        self.pick(&self.families.clone())
    }

    fn load_slot(&mut self, array: usize, owner: Option<Expression>, slot: &Expression) -> Vector {
        let place = self.slot(array, owner, slot);
        self.arrays[array].load(self.language, place)
    }

    fn store_slot(&mut self, array: usize, slot: &Expression, value: Vector) -> Statement {
        let place = self.slot(array, None, slot);
        self.arrays[array].store(self.language, place, value)
    }

    /// Gives the variables and the private arrays their first values.
    pub(super) fn start_vectors(&mut self) -> Statement {
        let mut statements = Vec::new();
        for family in self.families.clone() {
            statements.push(family.uniform.assign_vector(&self.vector_constant(family.ty)));
            for (slot, variable) in (0..).map(Expression::number).zip(&family.varying) {
                statements.push(variable.assign_vector(&self.load_slot(
                    family.buffer,
                    None,
                    &slot,
                )));
                if let Some(private) = family.private {
                    statements.push(self.store_slot(private, &slot, variable.read_vector()));
                }
            }
        }
        Statement::sequence(statements)
    }

    pub(super) fn record_vectors(&mut self) -> Statement {
        let mut statements = Vec::new();
        for family in self.families.clone() {
            for (slot, variable) in
                (WORKING_SLOTS..).map(Expression::number).zip(family.variables())
            {
                let value = variable.read_vector();
                statements.extend(self.piece(|this| this.store_slot(family.buffer, &slot, value)));
            }
        }
        Statement::sequence(statements)
    }

    pub(super) fn vector_statement(&mut self, scope: Scope) -> Statement {
        let (family, depth) = (self.family(), self.rng.u32(1..=2));
        let (ty, variable) = (family.ty, self.pick(&family.varying));
        match self.rng.u8(..12) {
            0 => family.uniform.assign_vector(&self.vector(scope, ty, Level::Uniform, depth)),
            1..4 => {
                let array = family.private.filter(|_| self.rng.bool()).unwrap_or(family.buffer);
                let slot = self.below(scope, WORKING_SLOTS);
                let value = self.vector(scope, ty, Level::Varying, depth);
                self.store_slot(array, &slot, value)
            }
            4 if ty.length > 1 => {
                let index = self.below(scope, ty.length as u64);
                variable.assign_component(
                    &index,
                    &self.vector(scope, ty.component(), Level::Varying, 1),
                )
            }
            5 if let Some(local) = family.local.filter(|_| scope.together) => {
                self.pass_on(scope, local, &variable)
            }
            6 => variable.assign_vector(&self.vector(scope, ty, Level::Varying, depth)),
            // Adding to a variable keeps its earlier value in sight.
            _ => {
                let operands =
                    [variable.read_vector(), self.vector(scope, ty, Level::Varying, depth)];
                let add = if ty.is_float { operations::SUM } else { operations::ADD };
                variable.assign_vector(&Vector::apply(self.language, add, &operands))
            }
        }
    }

    /// Gives each work-item another's value of a variable, through local memory.
    fn pass_on(&mut self, scope: Scope, local: usize, variable: &Variable) -> Statement {
        let ([_, owners], slot, level) = (self.owners(local), Expression::number(0), self.level());
        let other = self.value(scope, level, 0).resize(32).apply(REMAINDER, &owners);
        Statement::sequence([
            self.store_slot(local, &slot, variable.read_vector()),
            Statement::barrier(),
            variable.assign_vector(&self.load_slot(local, Some(other), &slot)),
            Statement::barrier(),
        ])
    }

    /// A component, a comparison or a conversion of one of the program's types.
    pub(super) fn integer_of_vector(
        &mut self,
        scope: Scope,
        level: Level,
        depth: u32,
    ) -> Expression {
        let ty = self.family().ty;
        let component = self.any_component(scope, ty, level, depth);
        match self.rng.u8(..4) {
            0 => {
                component.compare(self.pick(COMPARISONS), &self.any_component(scope, ty, level, 0))
            }
            1 if ty.is_float => {
                let to = Type::integer(self.pick(&INTEGER_BITS));
                self.convert(component, to).integer()
            }
            _ => component.bits(self.language).integer(),
        }
    }

    fn any_component(&mut self, scope: Scope, ty: Type, level: Level, depth: u32) -> Vector {
        let whole = self.vector(scope, ty, level, depth);
        if ty.length > 1 && self.one_in(3) {
            let lower = self.level().min(level);
            let index = self.value(scope, lower, 0).resize(32).with(REMAINDER, ty.length as u64);
            return whole.component(&index);
        }
        whole.swizzle(vec![self.rng.usize(..ty.length)])
    }

    pub(super) fn vector(&mut self, scope: Scope, ty: Type, level: Level, depth: u32) -> Vector {
        if ty.is_scalar_integer() {
            return Vector::from(&self.value(scope, level, depth.min(1)).resize(ty.bits));
        }
        let value = self.piece(|this| match depth {
            0 => this.vector_leaf(scope, ty, level),
            _ => this.vector_compound(scope, ty, level, depth - 1),
        });
        value.unwrap_or_else(|| self.repeated(ty, 3.0))
    }

    /// The same number in each component.
    pub(super) fn repeated(&self, ty: Type, number: f64) -> Vector {
        let pattern = if ty.is_float { float::encode(number, ty.bits) } else { number as u64 };
        Vector::compose(ty.length, vec![Vector::constant(self.language, ty.component(), pattern)])
    }

    fn vector_constant(&mut self, ty: Type) -> Vector {
        let count = if self.rng.bool() { 1 } else { ty.length };
        let scalar = |_| {
            let pattern = match ty.is_float {
                true => float::draw(&mut self.rng, ty.bits),
                false => self.rng.u64(..) >> self.rng.u32(64 - ty.bits..64),
            };
            Vector::constant(self.language, ty.component(), pattern)
        };
        Vector::compose(ty.length, (0..count).map(scalar).collect())
    }

    fn vector_leaf(&mut self, scope: Scope, ty: Type, level: Level) -> Vector {
        let own = self.families.iter().find(|family| family.ty == ty).cloned();
        let family = match self.rng.u8(..10) {
            0 => return self.vector_constant(ty),
            1 | 2 if !self.families.is_empty() => self.family(),
            4.. if let Some(own) = own => own,
            4.. if !self.families.is_empty() => self.family(),
            _ => {
                let integer = Vector::from(&self.value(scope, level, 0));
                return Vector::compose(ty.length, vec![self.convert(integer, ty.component())]);
            }
        };
        let value = match self.rng.u8(..6) {
            _ if level != Level::Varying => family.uniform.read_vector(),
            0 => family.uniform.read_vector(),
            1 | 2 => {
                let array = family.private.filter(|_| self.rng.bool()).unwrap_or(family.buffer);
                let slot = self.below(scope, WORKING_SLOTS);
                self.load_slot(array, None, &slot)
            }
            _ => self.pick(&family.varying).read_vector(),
        };
        let value =
            if value.ty.length == ty.length { value } else { self.any_swizzle(&value, ty.length) };
        self.convert(value, ty)
    }

    fn any_swizzle(&mut self, vector: &Vector, length: usize) -> Vector {
        vector.swizzle((0..length).map(|_| self.rng.usize(..vector.ty.length)).collect())
    }

    fn vector_compound(&mut self, scope: Scope, ty: Type, level: Level, depth: u32) -> Vector {
        match self.rng.u8(..16) {
            0 => {
                let operands = [0, 0, depth, 0].map(|depth| self.vector(scope, ty, level, depth));
                Vector::select(self.language, self.pick(COMPARISONS), operands)
            }
            1 => {
                let [yes, no] = [depth, 0].map(|depth| self.vector(scope, ty, level, depth));
                let lower = self.level().min(level);
                Vector::choose(self.value(scope, lower, 0).with(AND, 1), yes, no)
            }
            2 | 3 if ty.length > 1 => {
                let whole = self.vector(scope, ty, level, depth);
                self.any_swizzle(&whole, ty.length)
            }
            4 if ty.length <= 4 => {
                let scalars = (0..ty.length).map(|_| self.vector(scope, ty.component(), level, 0));
                Vector::compose(ty.length, scalars.collect())
            }
            5 | 6 => {
                let from = match self.rng.bool() {
                    true => Type::float(self.pick(&FLOAT_BITS)),
                    false => Type::integer(self.pick(&INTEGER_BITS)),
                };
                let value = self.vector(scope, from.with_length(ty.length), level, depth);
                self.convert(value, ty)
            }
            7 if let Some(from) = self.same_size(ty) => {
                self.vector(scope, from, level, depth).regroup(ty)
            }
            _ => {
                let (operation, text) = self.operation(ty);
                let count = ["$a", "$b", "$c"].iter().filter(|name| text.contains(*name)).count();
                let operands: Vec<_> = [depth, depth, 0][..count]
                    .iter()
                    .map(|&depth| self.vector(scope, ty, level, depth))
                    .collect();
                Vector::apply(self.language, operation, &operands)
            }
        }
    }

    /// Another type of integers, whose bytes OpenCL C can regroup into these.
    fn same_size(&mut self, ty: Type) -> Option<Type> {
        let bits = self.pick(&INTEGER_BITS);
        let length = ty.length * ty.bits as usize / bits as usize;
        let fits = ty.length != 3 && self.language.lengths().contains(&length);
        (self.language == Language::OpenCl && !ty.is_float && fits)
            .then(|| Type::integer(bits).with_length(length))
    }

    fn operation(&mut self, ty: Type) -> (Operation, &'static str) {
        loop {
            let operation = self.pick(if ty.is_float { OF_FLOATS } else { OF_INTEGERS });
            if let Some(text) = self.language.spell(operation.spelling()) {
                return (operation, text);
            }
        }
    }

    /// A conversion to a type of the same length, which is defined for every value.
    pub(super) fn convert(&mut self, value: Vector, to: Type) -> Vector {
        let is_signed = self.rng.bool();
        if value.ty == to {
            return value;
        }
        if !value.ty.is_float || to.is_float {
            return value.convert(to, is_signed);
        }
        if self.language == Language::OpenCl && self.rng.bool() {
            return value.saturate(to, is_signed);
        }
        // A NaN fails the first comparison, and so becomes the upper bound.
        let bounds = if is_signed { [-100.0, 100.0] } else { [0.0, 200.0] };
        let [low, high] = bounds.map(|bound| self.repeated(value.ty, bound));
        let capped =
            Vector::select(self.language, LESS, [value.clone(), high.clone(), value, high]);
        let clamped =
            Vector::select(self.language, LESS, [capped.clone(), low.clone(), low, capped]);
        clamped.convert(to, is_signed)
    }
}
