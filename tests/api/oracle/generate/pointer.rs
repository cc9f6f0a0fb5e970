//! Random pointers that are kept, chosen and compared. Only kernels have them.
//!
//! A pointer is written as the [`Place`] that it points at, which is always the work-item's own.

use std::rc::Rc;

use fastrand::Rng;

use super::super::arrays::Array;
use super::super::expression::{ADD, Expression, MULTIPLY, Place};
use super::super::machine::{Machine, POINTERS};
use super::super::statement::Statement;
use super::super::types::Type;
use super::features::Features;
use super::value::Level;
use super::{Generator, Scope};

/// What all the pointers of one kernel have in common.
#[derive(Clone)]
pub struct Pointers {
    /// Their address space, which is empty for the generic one.
    qualifier: &'static str,
    element: Type,
    /// The arrays that they may point into.
    targets: Vec<usize>,
}

impl Pointers {
    pub fn new(rng: &mut Rng, features: &Features, arrays: &[Array]) -> Self {
        let used = features.arrays.iter().map(|&number| &arrays[number]);
        let owned: Vec<_> = used.filter(|array| array.is_owned()).collect();
        let first = rng.choice(&owned).unwrap();
        let qualifier = if rng.bool() { first.qualifier() } else { "" };
        let fits = |array: &&&Array| {
            array.element == first.element && ["", array.qualifier()].contains(&qualifier)
        };
        let targets = owned.iter().filter(fits).map(|array| array.number).collect();
        Self { qualifier, element: first.element, targets }
    }

    /// The pointer to a place.
    fn to(&self, place: &Place) -> String {
        format!("({} {} *)&{}", self.qualifier, self.element, place.text)
    }

    fn variable(&self, number: usize) -> Place {
        let address = Rc::new(move |m: &Machine, i: usize| m.items[i].pointers[number]);
        Place { text: format!("(*p{number})"), bits: self.element.bits, address }
    }

    fn choose(&self, condition: Expression, yes: Place, no: Place) -> Place {
        let text = format!("(*({} ? {} : {}))", condition.text, self.to(&yes), self.to(&no));
        let address =
            Rc::new(
                move |m: &Machine, i| {
                    if condition.holds(m, i) { (yes.address)(m, i) } else { (no.address)(m, i) }
                },
            );
        Place { text, bits: self.element.bits, address }
    }
}

fn point(variable: usize, place: &Place) -> Statement {
    let address = place.address.clone();
    Statement::each(format!("p{variable} = &{};", place.text), move |m, i| {
        m.items[i].pointers[variable] = address(m, i);
    })
}

impl Generator<'_> {
    fn pointers(&self) -> Pointers {
        self.pointers.clone().expect("this kernel has pointers")
    }

    pub(super) fn start_pointers(&mut self) -> Statement {
        let Some(Pointers { qualifier, element, targets }) = self.pointers.clone() else {
            return Statement::sequence([]);
        };
        let mut statements = Vec::new();
        for variable in 0..POINTERS {
            let array = self.pick(&targets);
            let start = point(variable, &self.slot(array, None, &Expression::number(0)));
            let text = format!("{qualifier} {element} *{}", start.text);
            statements.push(start.spelled(text));
        }
        Statement::sequence(statements)
    }

    /// What a variable points at, a slot, or a choice between two of those.
    pub(super) fn pointee(&mut self, scope: Scope) -> Place {
        let first = self.simple_pointee(scope);
        if !self.one_in(3) {
            return first;
        }
        let (second, condition) = (self.simple_pointee(scope), self.simple_condition(scope));
        self.pointers().choose(condition, first, second)
    }

    fn simple_pointee(&mut self, scope: Scope) -> Place {
        let pointers = self.pointers();
        if self.rng.bool() {
            return pointers.variable(self.rng.usize(..POINTERS));
        }
        let array = self.pick(&pointers.targets);
        self.any_slot(scope, array)
    }

    fn any_slot(&mut self, scope: Scope, array: usize) -> Place {
        let slot = self.below(scope, self.arrays[array].slots);
        self.slot(array, None, &slot)
    }

    /// Whether two pointers are equal, of which the first may be null.
    pub(super) fn equal_pointers(&mut self, scope: Scope) -> Expression {
        let (pointers, left, right) = (self.pointers(), self.pointee(scope), self.pointee(scope));
        let is_null = self.one_in(4).then(|| self.simple_condition(scope));
        let first = match &is_null {
            Some(condition) => format!("({} ? 0 : {})", condition.text, pointers.to(&left)),
            None => pointers.to(&left),
        };
        Expression::new(format!("uint({first} == {})", pointers.to(&right)), 32, move |m, i| {
            let [left, right] = [&left, &right].map(|it| m.resolve(i, (it.address)(m, i)));
            (left == right && !is_null.as_ref().is_some_and(|it| it.holds(m, i))).into()
        })
    }

    pub(super) fn pointer_statement(&mut self, scope: Scope) -> Statement {
        match self.rng.u8(..6) {
            0 => self.measure_pointers(scope),
            1 | 2 => {
                let (total, equal) = (self.variable(Level::Varying), self.equal_pointers(scope));
                total.assign(&total.read().with(MULTIPLY, 3).apply(ADD, &equal))
            }
            3 if scope.exposed.is_none() => {
                let (target, source) = (self.pointee(scope), self.pointee(scope));
                Statement::store(&target, &source.load().with(ADD, 1))
            }
            _ => point(self.rng.usize(..POINTERS), &self.pointee(scope)),
        }
    }

    /// Only pointers into one array have an order and a difference.
    fn measure_pointers(&mut self, scope: Scope) -> Statement {
        let pointers = self.pointers();
        let (array, mut statements) = (self.pick(&pointers.targets), Vec::new());
        for variable in 0..2 {
            let [yes, no] = [(); 2].map(|()| self.any_slot(scope, array));
            let condition = self.simple_condition(scope);
            statements.push(point(variable, &pointers.choose(condition, yes, no)));
        }
        let size = pointers.element.component_bytes() as i64;
        let difference = move |m: &Machine, i: usize| {
            let [first, second] = [0, 1].map(|variable| m.items[i].pointers[variable].1 as i64);
            (first - second) / size
        };
        let measure = match self.rng.bool() {
            true => {
                Expression::new("ulong(p0 - p1)".into(), 64, move |m, i| difference(m, i) as u64)
            }
            false => Expression::new("uint(p0 < p1)".into(), 32, move |m, i| {
                (difference(m, i) < 0).into()
            }),
        };
        let total = self.variable(Level::Varying);
        statements.push(total.assign(&total.read().apply(ADD, &measure)));
        Statement::sequence(statements)
    }
}
