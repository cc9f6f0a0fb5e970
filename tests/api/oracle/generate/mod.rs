//! Makes a program without races or undefined behaviour from a seed.

mod access;
mod call;
mod collective;
mod control;
mod features;
mod pointer;
mod source;
mod undefined;
mod value;
mod vector;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::call::Callees;
use self::features::Features;
pub use self::features::Kind;
use self::pointer::Pointers;
pub use self::source::PRELUDE;
use self::undefined::Hazards;
use self::value::Level;
use self::vector::Family;
use super::arrays::{Array, PACKED, RESULTS, Space};
use super::expression::{ADD, Expression, MULTIPLY, SUBTRACT};
use super::language::Language;
use super::statement::Statement;
use super::types::Type;
use super::variable::Variable;

const DEEPEST: usize = 4;

pub struct Program {
    pub language: Language,
    pub source: String,
    pub meaning: Statement,
    pub arrays: Vec<Array>,
    /// The arrays that it takes, ahead of its three integers.
    pub parameters: Vec<usize>,
    /// The components of all its variables.
    pub cells: usize,
    /// Its sub-groups must be at least this large.
    pub least_width: u32,
    /// Its vectors of integers count, since they are converted to floats and back.
    pub has_floats: bool,
    pub has_sub_groups: bool,
    pub has_callees: bool,
    pub has_undefined_values: bool,
    /// How many statements and expressions there are that can be left out.
    pub pieces: usize,
}

/// All the variables of a program.
#[derive(Default)]
struct Declarations(Vec<Variable>);

/// What the statements around allow.
#[derive(Clone, Copy)]
struct Scope {
    depth: usize,
    /// All work-items of a group that have not returned are here together.
    together: bool,
    may_break: bool,
    may_continue: bool,
    /// The innermost loop keeps the group together, so only all at once may leave it.
    jumps_together: bool,
    /// The language says which work-items of a sub-group are here together.
    converged: bool,
    may_leave: bool,
    /// The array whose slots the whole group may read here, and so nobody may write.
    exposed: Option<usize>,
}

/// The variables that say where a work-item is.
struct Position {
    /// By axis: the global id less the offset.
    axes: [Variable; 3],
    /// Its number in the grid, and the size of that.
    global: [Variable; 2],
    /// Its number in its group, and the size of that.
    local: [Variable; 2],
}

struct Generator<'a> {
    rng: Rng,
    language: Language,
    features: Features,
    arrays: Vec<Array>,
    position: Position,
    variables: Vec<(Level, Variable)>,
    /// By depth, for loops.
    counters: Vec<Variable>,
    scratch: [Variable; 2],
    /// Takes in each result of a collective, which the next may overwrite.
    digest: Variable,
    families: Vec<Family>,
    pointers: Option<Pointers>,
    hazards: Option<Hazards>,
    callees: Option<Callees>,
    pieces: usize,
    omitted: &'a BTreeSet<usize>,
    /// How many more statements there may be.
    budget: u32,
}

/// Leaving a piece out changes no other.
pub fn generate(seed: u64, omitted: &BTreeSet<usize>) -> Program {
    let mut declarations = Declarations::default();
    let mut generator = Generator::new(seed, omitted, &mut declarations);
    let start = Statement::sequence(declarations.0.iter().map(Variable::declare));
    if let Some(callees) = &mut generator.callees {
        callees.variables = declarations.0.clone();
    }
    let callees = generator.define_callees();
    let (body, ending) = generator.body();
    let features = &generator.features;
    Program {
        language: generator.language,
        source: generator.source(&callees, &start, &body, &ending),
        meaning: Statement::sequence([start, Statement::finally(body, ending)]),
        parameters: generator
            .declared()
            .filter(|it| it.is_parameter())
            .map(|it| it.number)
            .collect(),
        cells: declarations.cells(),
        least_width: if features.quads { 4 } else { 1 },
        has_floats: !features.types.is_empty(),
        has_sub_groups: features.sub_groups,
        has_callees: generator.callees.is_some(),
        has_undefined_values: features.undefined_values,
        pieces: generator.pieces,
        arrays: generator.arrays,
    }
}

impl Declarations {
    fn cells(&self) -> usize {
        self.0.last().map_or(0, |last| last.cells.end)
    }

    fn add(&mut self, name: impl Into<String>, ty: Type) -> Variable {
        let cells = self.cells()..self.cells() + ty.length;
        self.0.push_mut(Variable { name: name.into(), ty, cells }).clone()
    }
}

impl<'a> Generator<'a> {
    fn new(seed: u64, omitted: &'a BTreeSet<usize>, all: &mut Declarations) -> Self {
        let (mut rng, mut arrays) = (Rng::with_seed(seed), Array::of_integers());
        let features = Features::new(&mut rng, Kind::of(seed), &arrays);
        let (word, id) = (Type::integer(32), Type::integer(rng.choice([32, 32, 64]).unwrap()));
        let position = Position {
            axes: ["x", "y", "z"].map(|name| all.add(name, id)),
            global: ["id", "ids"].map(|name| all.add(name, id)),
            local: ["lid", "lids"].map(|name| all.add(name, word)),
        };
        let mut variables = Vec::new();
        for (at, level) in Level::OF_VARIABLES.into_iter().enumerate() {
            let ty = Type::integer(rng.choice([8, 16, 32, 32, 32, 32, 64, 64]).unwrap());
            variables.push((level, all.add(format!("{level:?}{at}").to_lowercase(), ty)));
        }
        let family = |&ty| Family::new(&mut rng, ty, &features, all, &mut arrays);
        let families = features.types.iter().map(family).collect();
        Self {
            language: features.language,
            position,
            variables,
            counters: (0..DEEPEST).map(|depth| all.add(format!("i{depth}"), word)).collect(),
            scratch: ["old", "operand"].map(|name| all.add(name, word)),
            digest: all.add("digest", Type::integer(64)),
            families,
            pointers: features.pointers.then(|| Pointers::new(&mut rng, &features, &arrays)),
            hazards: features.undefined_values.then(|| Hazards::new(&mut rng, all)),
            callees: (features.kind == Kind::Calls)
                .then(|| Callees::new(&mut rng, features.language, all)),
            pieces: 0,
            omitted,
            budget: rng.u32(match features.kind {
                Kind::Calls => 2..8,
                _ if features.types.is_empty() => 4..36,
                _ => 4..24,
            }),
            arrays,
            features,
            rng,
        }
    }
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    /// Numbers a piece, and makes it. `None` if it is to be left out.
    fn piece<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let number = self.pieces;
        self.pieces += 1;
        Some(make(self)).filter(|_| !self.omitted.contains(&number))
    }

    /// The statements of the program, and those that then record its variables.
    fn body(&mut self) -> (Statement, Statement) {
        let scope = Scope {
            depth: 0,
            together: true,
            may_break: false,
            may_continue: false,
            jumps_together: false,
            converged: true,
            may_leave: true,
            exposed: None,
        };
        let mut statements =
            vec![self.locate(), self.fill_arrays(), self.start_pointers(), self.start_vectors()];
        for (level, variable) in self.variables.clone() {
            let mut value = self.value(scope, level, 1);
            if level == Level::Varying && self.rng.bool() {
                value = self.own_place(scope, PACKED).load().apply(ADD, &value);
            }
            statements.push(variable.assign(&value));
        }
        while self.budget > 0 {
            statements.push(self.statement(scope));
        }
        statements.extend(self.call_statement(scope));
        let ending = Statement::sequence([self.record(scope), self.record_vectors()]);
        (Statement::sequence(statements), ending)
    }

    fn locate(&self) -> Statement {
        let Position { axes, global: [id, ids], local: [lid, lids] } = &self.position;
        let count = |id: &Variable, size: &Variable, along: &dyn Fn(usize) -> [Expression; 2]| {
            let [mut place, mut places] = along(2).map(|it| it.resize(id.ty.bits));
            for [inner, length] in [along(1), along(0)] {
                place = place.apply(MULTIPLY, &length).apply(ADD, &inner);
                places = places.apply(MULTIPLY, &length);
            }
            [id.assign(&place), size.assign(&places)]
        };
        let mut statements: Vec<_> = (0..3)
            .map(|axis| {
                axes[axis].assign(&value::global_id(axis).apply(SUBTRACT, &value::offset(axis)))
            })
            .collect();
        statements.extend(count(id, ids, &|axis| [axes[axis].read(), value::global_size(axis)]));
        if self.features.groups {
            statements.extend(count(lid, lids, &|it| [value::local_id(it), value::local_size(it)]));
        }
        Statement::sequence(statements)
    }

    /// Stores the variables, and a sample of each array that is not a buffer.
    fn record(&mut self, scope: Scope) -> Statement {
        let mut values: Vec<_> = self.variables.iter().map(|(_, it)| it.read()).collect();
        values.push(self.digest.read());
        for array in self.arrays_where(|it| it.is_owned() && it.space != Space::Global) {
            values.push(self.own_place(scope, array).load());
        }
        let store = |(slot, value)| {
            let place = self.slot(RESULTS, None, &Expression::number(slot));
            self.piece(|_| Statement::store(&place, &value))
        };
        Statement::sequence((0..).zip(values).filter_map(store).collect::<Vec<_>>())
    }
}
