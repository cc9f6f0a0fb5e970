//! Random operations that may have no defined result, and uses of it that leave the program defined.
//!
//! Such an operation gives any value, the same at all its uses, and has no other effect. The program
//! discards that value, clamps it, or reports it so that the reference can go on with the same one.

use fastrand::Rng;

use super::super::arrays::WITNESSES;
use super::super::expression::*;
use super::super::float::power_of_two;
use super::super::language::Language;
use super::super::operations::{LESS, PRODUCT};
use super::super::statement::Statement;
use super::super::types::{FLOAT_BITS, Type, signed, truncate};
use super::super::variable::Variable;
use super::super::vector::Vector;
use super::value::{self, Level};
use super::{Declarations, Generator, Scope};

/// The variables of these operations. A producer would fold one whose operands were literals.
#[derive(Clone)]
pub struct Hazards {
    left: Variable,
    right: Variable,
    real: Variable,
    result: Variable,
    /// How many results the work-item has reported.
    reported: Variable,
}

/// Statements that assign [`Hazards::result`]. The reference's value counts only if it is defined.
struct Hazard {
    statements: Vec<Statement>,
    is_defined: Expression,
}

/// The reference has 0 where these have no result.
const SHIFTS: &[Operator] = &[
    ("A << B", |a, b, _| if b < 64 { a << b } else { 0 }),
    ("A >> B", |a, b, _| if b < 64 { a >> b } else { 0 }),
    ("S(A) >> B", |a, b, bits| if b < 64 { (signed(a, bits) >> b) as u64 } else { 0 }),
];
const DIVISIONS: &[Operator] = &[
    ("A / B", |a, b, _| a.checked_div(b).unwrap_or(0)),
    ("A % B", |a, b, _| a.checked_rem(b).unwrap_or(0)),
];
/// GLSL has only the first.
const SIGNED_DIVISIONS: &[Operator] = &[
    ("S(A) / S(B)", |a, b, bits| signed(a, bits).checked_div(signed(b, bits)).unwrap_or(0) as u64),
    ("S(A) % S(B)", |a, b, bits| signed(a, bits).checked_rem(signed(b, bits)).unwrap_or(0) as u64),
];

const HAS_QUOTIENT: Operator = ("B != U(0)", |_, b, _| (b != 0).into());
const HAS_SIGNED_QUOTIENT: Operator =
    ("B != U(0) && (A != U(U(1) << N) || S(B) != S(-1))", |a, b, bits| {
        (b != 0 && (a != 1 << (bits - 1) || signed(b, bits) != -1)).into()
    });

impl Hazards {
    pub(super) fn new(rng: &mut Rng, all: &mut Declarations) -> Self {
        let ty = Type::integer(rng.choice([8, 16, 32, 32, 32, 32, 64, 64]).unwrap());
        Self {
            left: all.add("left", ty),
            right: all.add("right", ty),
            real: all.add("real", Type::float(rng.choice(FLOAT_BITS).unwrap())),
            result: all.add("result", ty),
            reported: all.add("reported", Type::integer(32)),
        }
    }
}

impl Generator<'_> {
    pub(super) fn undefined(&mut self, scope: Scope) -> Statement {
        let all = self.hazards.clone().expect("this program has undefined values");
        let Hazard { mut statements, is_defined } = match self.rng.u8(..12) {
            // OpenCL C takes a count modulo the width.
            0..3 if self.language == Language::Glsl => self.shift(scope, &all),
            3 | 4 if self.language == Language::Glsl => self.field(scope, &all),
            0 | 3 | 5 => self.division(scope, &all),
            1 | 6 | 7 => self.conversion(scope, &all),
            2 | 8 | 9 => self.missing_component(scope, &all),
            _ => self.uninitialised(scope, &all),
        };
        statements.push(self.consume(scope, &all, is_defined));
        Statement::sequence(statements)
    }

    /// Mostly a number near `edge`. It is a constant, a fact of the launch, or different for each work-item.
    fn near(&mut self, scope: Scope, edge: u64, bits: u32) -> Expression {
        let edge =
            Vector::constant(self.language, Type::integer(bits), truncate(edge, bits)).integer();
        let (level, back) = (self.level(), self.rng.u64(..4));
        let step = match self.rng.u8(..8) {
            0 => return self.value(scope, level, 1),
            1 | 2 => return edge,
            3 | 4 => value::scalar(0).with(AND, 3),
            _ => self.value(scope, level, 0).with(AND, 3),
        };
        edge.apply(ADD, &step).with(SUBTRACT, back)
    }

    fn any_operand(&mut self, scope: Scope, variable: &Variable) -> Statement {
        let level = self.level();
        variable.assign(&self.value(scope, level, 1))
    }

    fn shift(&mut self, scope: Scope, Hazards { left, right, result, .. }: &Hazards) -> Hazard {
        let bits = result.ty.bits;
        let statements = vec![
            self.any_operand(scope, left),
            right.assign(&self.near(scope, bits.into(), bits)),
            result.assign(&left.read().apply(self.pick(SHIFTS), &right.read())),
        ];
        Hazard { statements, is_defined: right.read().with(BELOW, bits.into()) }
    }

    fn division(&mut self, scope: Scope, Hazards { left, right, result, .. }: &Hazards) -> Hazard {
        let (operator, test) = match (self.rng.bool(), self.language) {
            (true, _) => (self.pick(DIVISIONS), HAS_QUOTIENT),
            (false, Language::OpenCl) => (self.pick(SIGNED_DIVISIONS), HAS_SIGNED_QUOTIENT),
            (false, Language::Glsl) => (SIGNED_DIVISIONS[0], HAS_SIGNED_QUOTIENT),
        };
        let (bits, divisor) = (result.ty.bits, self.pick(&[0, 0, u64::MAX]));
        let statements = vec![
            left.assign(&self.near(scope, 1 << (bits - 1), bits)),
            right.assign(&self.near(scope, divisor, bits)),
            result.assign(&left.read().apply(operator, &right.read())),
        ];
        Hazard { statements, is_defined: left.read().apply(test, &right.read()) }
    }

    /// A float that may not fit an integer.
    fn conversion(&mut self, scope: Scope, Hazards { real, result, .. }: &Hazards) -> Hazard {
        let (bits, is_signed, level) = (result.ty.bits as i32, self.rng.bool(), self.level());
        let bounds = match is_signed {
            true => [-power_of_two(bits - 1), power_of_two(bits - 1)],
            false => [-1.0, power_of_two(bits)],
        };
        let [low, high] = bounds.map(|bound| self.repeated(real.ty, bound));
        // Few floats are so large, unless they are scaled.
        let scale = power_of_two(self.pick(&[0, bits - 4, bits - 1]));
        let factors = [self.vector(scope, real.ty, level, 0), self.repeated(real.ty, scale)];
        let product = Vector::apply(self.language, PRODUCT, &factors);
        let number = real.read_vector();
        let conversion = match self.rng.bool() {
            true => number.convert(result.ty, is_signed),
            false => number.cast(result.ty, is_signed),
        };
        Hazard {
            statements: vec![real.assign_vector(&product), result.assign_vector(&conversion)],
            is_defined: low.compare(LESS, &number).apply(AND, &number.compare(LESS, &high)),
        }
    }

    fn missing_component(&mut self, scope: Scope, all: &Hazards) -> Hazard {
        let Hazards { left, right, result, .. } = all;
        let (length, index) = (self.pick(&self.language.lengths()[1..]), right.read().resize(32));
        let components = (0..length as u64).map(|at| Vector::from(&left.read().with(ADD, at)));
        let whole = Vector::compose(length, components.collect());
        let mut statements = vec![
            self.any_operand(scope, left),
            right.assign(&self.near(scope, length as u64, result.ty.bits)),
        ];
        // GLSL assigns a component through a pointer, for which a wrong index is no mere value.
        statements.push(if self.language == Language::Glsl || self.rng.bool() {
            result.assign_vector(&whole.component(&index))
        } else {
            let first = index
                .with(EQUAL, 0)
                .choose(&Expression::number(7).resize(result.ty.bits), &left.read());
            let Vector { ty, text, .. } = whole;
            let insertion = format!("whole[{}] = 7; result = whole.s0;", index.text);
            result.assign(&first).spelled(format!("{{ {ty} whole = {text}; {insertion} }}"))
        });
        Hazard { statements, is_defined: index.with(BELOW, length as u64) }
    }

    /// GLSL's bit fields, of 32 bits.
    fn field(&mut self, scope: Scope, Hazards { left, result, .. }: &Hazards) -> Hazard {
        let [offset, count] = self.scratch.clone();
        let first = self.pick(&[0, 8, 29, 32]);
        let (word, is_signed, is_insertion) =
            (left.read().resize(32), self.rng.bool(), self.one_in(3));
        let place = format!("int({}), int({})", offset.name, count.name);
        let text = match (is_insertion, is_signed) {
            (true, _) => format!("bitfieldInsert({0}, ~{0}, {place})", word.text),
            (_, true) => format!("uint(bitfieldExtract(int({}), {place}))", word.text),
            (_, false) => format!("bitfieldExtract({}, {place})", word.text),
        };
        let operands = [word, offset.read(), count.read()];
        let field = Expression::new(text, 32, move |m, i| {
            let [word, offset, count] = operands.each_ref().map(|it| (it.value)(m, i));
            let (offset, count) = (offset.min(32), count.min(32) as u32);
            let mask = (1 << count) - 1;
            match (is_insertion, is_signed) {
                (true, _) => word & !(mask << offset) | (!word & mask) << offset,
                (_, true) if count > 0 => signed(word >> offset, count) as u64,
                _ => word >> offset & mask,
            }
        });
        let statements = vec![
            self.any_operand(scope, left),
            offset.assign(&self.near(scope, first, 32)),
            count.assign(&self.near(scope, 32 - first, 32)),
            result.assign(&field),
        ];
        let end = offset.read().resize(64).apply(ADD, &count.read());
        Hazard { statements, is_defined: end.with(BELOW, 33) }
    }

    /// A variable, an array or a vector that is set only in some work-items, or only in part.
    fn uninitialised(
        &mut self,
        scope: Scope,
        Hazards { left, right, result, .. }: &Hazards,
    ) -> Hazard {
        let (ty, level) = (result.ty, self.level());
        let is_set = right.read().with(AND, 1);
        let (text, is_defined) = match self.rng.u8(..4) {
            0 => (
                format!("{ty} fresh; if (bool({})) fresh = left; result = fresh;", is_set.text),
                is_set,
            ),
            1 => (
                format!("{ty} fresh[2]; fresh[uint({})] = left; result = fresh[1];", is_set.text),
                is_set,
            ),
            2 => (
                format!("{ty}3 fresh; fresh.y = left; result = fresh[uint({})];", is_set.text),
                is_set,
            ),
            // Whatever it holds, it holds at both reads.
            _ => {
                let reads = "result = fresh; result = result == fresh ? left : right;";
                (
                    format!("{ty} fresh; if (bool({})) fresh = left; {reads}", is_set.text),
                    Expression::number(1),
                )
            }
        };
        let statements = vec![
            self.any_operand(scope, left),
            right.assign(&self.value(scope, level, 0)),
            result.assign(&left.read()).spelled(format!("{{ {text} }}")),
        ];
        Hazard { statements, is_defined }
    }

    fn consume(&mut self, scope: Scope, all: &Hazards, is_defined: Expression) -> Statement {
        let (result, level) = (all.result.read(), self.level());
        let zero = Expression::number(0).resize(result.bits);
        let ones_if_defined = is_defined.choose(&zero.with(SUBTRACT, 1), &zero);
        let term = match self.rng.u8(..8) {
            0 => is_defined.choose(&result, &self.constant()),
            1 => result.apply(self.pick(&[MIN, AND]), &ones_if_defined),
            // The load takes place whatever the index is, and so must stay in its buffer.
            2 => self.input(&result).apply(AND, &ones_if_defined),
            // Of two opposite tests, exactly one holds.
            3 => {
                let (total, bound) = (self.variable(level), self.value(scope, Level::Group, 0));
                let count = total.assign(&total.read().with(ADD, 1));
                let tests = [BELOW, AT_LEAST].map(|test| result.apply(test, &bound));
                let branch = |test| Statement::branch(test, count.clone(), Statement::sequence([]));
                return Statement::sequence(tests.map(branch));
            }
            _ => return self.report(all, is_defined),
        };
        let total = self.variable(level);
        total.assign(&total.read().apply(ADD, &term))
    }

    /// While there is room for a witness, the result becomes a value like any other.
    fn report(
        &mut self,
        Hazards { result, reported, .. }: &Hazards,
        is_defined: Expression,
    ) -> Statement {
        let (level, witness) = (self.level(), self.slot(WITNESSES, None, &reported.read()));
        let believe = result.assign(&is_defined.choose(&result.read(), &witness.load()));
        let store = Statement::store(&witness, &result.read());
        let text = store.text.clone();
        let statements = [
            Statement::sequence([believe, store]).spelled(text),
            reported.assign(&reported.read().with(ADD, 1)),
            self.variable(level).assign(&result.read()),
        ];
        let has_room = reported.read().with(BELOW, self.arrays[WITNESSES].slots);
        Statement::branch(has_room, Statement::sequence(statements), Statement::sequence([]))
    }
}
