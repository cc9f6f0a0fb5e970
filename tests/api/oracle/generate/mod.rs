//! Makes a kernel without races or undefined behaviour from a seed.

mod access;
mod collective;
mod control;
mod value;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::value::Level;
use super::arrays::{ARRAYS, Array, RESULTS, Space};
use super::expression::{ADD, Expression, MULTIPLY, SUBTRACT};
use super::statement::{Statement, Variable};

const DEEPEST: usize = 4;

const HELPERS: &str = "\
typedef struct { uint first; ushort middle[2]; uint last; } Record;
__attribute__((noinline)) uint exchange(local uint *cells, uint own, uint value, uint other) {
  barrier(CLK_LOCAL_MEM_FENCE);
  cells[own] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = cells[other];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}";

pub struct Kernel {
    pub source: String,
    pub meaning: Statement,
    /// How many statements and expressions there are that can be left out.
    pub pieces: usize,
}

/// What one kernel may use. Each feature changes the plan, so most kernels lack most of them.
struct Features {
    /// Without many accesses a kernel compiles quickly, and is mostly flow of control.
    memory: bool,
    mazes: bool,
    groups: bool,
    barriers: bool,
    /// Work-items may return before a barrier, which rules out the collectives of a work-group.
    returns: bool,
    collectives: bool,
    sub_groups: bool,
    atomics: bool,
    pointers: bool,
    arrays: Vec<usize>,
}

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
    /// OpenCL says which work-items of a sub-group are here together.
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
    features: Features,
    position: Position,
    variables: Vec<(Level, Variable)>,
    /// By depth, for loops.
    counters: Vec<Variable>,
    scratch: [Variable; 2],
    pieces: usize,
    omitted: &'a BTreeSet<usize>,
    /// How many more statements there may be.
    budget: u32,
}

/// Leaving a piece out changes no other.
pub fn generate(seed: u64, omitted: &BTreeSet<usize>) -> Kernel {
    let mut rng = Rng::with_seed(seed);
    let (features, budget) = (Features::new(&mut rng), rng.u32(4..40));
    let mut all = Vec::new();
    let mut variable = |name: String, bits| {
        all.push(Variable { name, bits, index: all.len() });
        all[all.len() - 1].clone()
    };
    let id_bits = rng.choice([32, 32, 64]).unwrap();
    let position = Position {
        axes: ["x", "y", "z"].map(|name| variable(name.into(), id_bits)),
        global: ["id", "ids"].map(|name| variable(name.into(), id_bits)),
        local: ["lid", "lids"].map(|name| variable(name.into(), 32)),
    };
    let of_level = |(at, level): (usize, Level)| {
        let bits = rng.choice([8, 16, 32, 32, 32, 32, 64, 64]).unwrap();
        (level, variable(format!("{level:?}{at}").to_lowercase(), bits))
    };
    let variables = Level::OF_VARIABLES.into_iter().enumerate().map(of_level).collect();
    let counters = (0..DEEPEST).map(|depth| variable(format!("i{depth}"), 32)).collect();
    let scratch = ["old", "operand"].map(|name| variable(name.into(), 32));
    let mut generator = Generator {
        rng,
        features,
        position,
        variables,
        counters,
        scratch,
        pieces: 0,
        omitted,
        budget,
    };
    let meaning = Statement::sequence(all.iter().map(Statement::declare).chain([generator.body()]));
    Kernel { source: generator.source(&meaning), meaning, pieces: generator.pieces }
}

impl Features {
    fn new(rng: &mut Rng) -> Self {
        let mut one_in = |count| rng.u8(..count) == 0;
        let (barriers, returns, sub_groups) = (one_in(2), one_in(3), one_in(6));
        let (memory, mazes) = (one_in(2), one_in(2));
        let groups = barriers || sub_groups || one_in(3);
        let (collectives, atomics, pointers) =
            (barriers && !returns && one_in(4), one_in(4), one_in(3));
        let is_used = |(_, array): &(usize, &Array)| match array.is_local() {
            true => barriers && (array.name == "tile" || memory && !one_in(3)),
            false => !array.is_owned() || array.name == "packed" || memory && one_in(3),
        };
        let arrays = ARRAYS.iter().enumerate().filter(is_used).map(|(at, _)| at).collect();
        Self {
            memory,
            mazes,
            groups,
            barriers,
            returns,
            collectives,
            sub_groups,
            atomics,
            pointers,
            arrays,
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

    fn source(&self, body: &Statement) -> String {
        // A parameter in local memory would by itself make the groups visible.
        let is_declared =
            |at: usize| ARRAYS[at].space == Space::Global || self.features.arrays.contains(&at);
        let declarations = |parameters| {
            let arrays =
                ARRAYS.iter().enumerate().filter(move |(_, it)| it.is_parameter() == parameters);
            arrays.filter(move |&(at, _)| is_declared(at)).map(|(_, it)| it.declaration())
        };
        format!(
            "{HELPERS}\nkernel void generated({}, uint length, uint few, uint some) {{\n{}\n{}\n}}\n",
            declarations(true).collect::<Vec<_>>().join(", "),
            declarations(false).collect::<Vec<_>>().join("\n"),
            body.text
        )
    }

    fn body(&mut self) -> Statement {
        let scope = Scope {
            depth: 0,
            together: true,
            may_break: false,
            may_continue: false,
            jumps_together: false,
            converged: true,
            may_leave: self.features.returns,
            exposed: None,
        };
        let mut statements = vec![self.locate(), self.fill_arrays()];
        for (level, variable) in self.variables.clone() {
            statements.push(variable.assign(&self.value(scope, level, 1)));
        }
        while self.budget > 0 {
            statements.push(self.statement(scope));
        }
        Statement::finally(Statement::sequence(statements), self.record(scope))
    }

    fn locate(&self) -> Statement {
        let Position { axes, global: [id, ids], local: [lid, lids] } = &self.position;
        let count = |id: &Variable, size: &Variable, along: &dyn Fn(usize) -> [Expression; 2]| {
            let [mut place, mut places] = along(2).map(|it| it.resize(id.bits));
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
        for array in self.arrays(|it| it.is_owned() && it.space != Space::Global) {
            values.push(self.own_place(scope, array).load());
        }
        let store = |(slot, value)| {
            let place = self.slot(RESULTS, None, &Expression::number(slot));
            self.piece(|_| Statement::store(&place, &value))
        };
        Statement::sequence((0..).zip(values).filter_map(store).collect::<Vec<_>>())
    }
}
