//! Random expressions of integers.

use super::super::expression::*;
use super::super::language::Language;
use super::super::variable::Variable;
use super::{DEEPEST, Generator, Scope};

/// How far an expression is made to differ between work-items. Only the first level is a promise:
/// a variable of any other may be assigned where the work-items have gone different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Group,
    Uniform,
    Row,
    Affine,
    Varying,
}

use Level::*;

impl Level {
    pub const OF_VARIABLES: [Self; 10] =
        [Group, Group, Uniform, Uniform, Row, Affine, Affine, Varying, Varying, Varying];
}

pub fn global_id(axis: usize) -> Expression {
    Expression::new(format!("get_global_id({axis})"), 64, move |m, i| m.global_id(i, axis))
}

pub fn global_size(axis: usize) -> Expression {
    Expression::new(format!("get_global_size({axis})"), 64, move |m, _| m.launch.size[axis])
}

pub fn offset(axis: usize) -> Expression {
    Expression::new(format!("get_global_offset({axis})"), 64, move |m, _| m.launch.offset[axis])
}

pub fn local_id(axis: usize) -> Expression {
    Expression::new(format!("get_local_id({axis})"), 64, move |m, i| m.items[i].local[axis])
}

pub fn local_size(axis: usize) -> Expression {
    Expression::new(format!("get_local_size({axis})"), 64, move |m, _| m.size[axis])
}

pub fn length() -> Expression {
    Expression::new("length".into(), 32, |m, _| m.launch.length)
}

pub fn lane() -> Expression {
    Expression::new("get_sub_group_local_id()".into(), 32, |m, i| (i % m.sub_group_size) as u64)
}

pub fn lanes() -> Expression {
    Expression::new("get_max_sub_group_size()".into(), 32, |m, _| m.sub_group_size as u64)
}

fn sub_group_id() -> Expression {
    Expression::new("get_sub_group_id()".into(), 32, |m, i| (i / m.sub_group_size) as u64)
}

pub fn scalar(index: usize) -> Expression {
    Expression::new(["few", "some"][index].into(), 32, move |m, _| m.launch.scalars[index].into())
}

impl Generator<'_> {
    pub(super) fn level(&mut self) -> Level {
        self.pick(&[Uniform, Uniform, Row, Affine, Affine, Varying, Varying, Varying])
    }

    pub(super) fn variable(&mut self, level: Level) -> Variable {
        let variables = self.variables.iter().filter(|it| it.0 == level);
        self.pick(&variables.map(|it| it.1.clone()).collect::<Vec<_>>())
    }

    pub(super) fn constant(&mut self) -> Expression {
        let edges = [
            15,
            16,
            31,
            127,
            250,
            255,
            65_530,
            (1 << 31) - 3,
            1 << 31,
            (1 << 32) - 5,
            (1 << 32) - 1,
        ];
        Expression::number(match self.rng.u8(..8) {
            0 => self.pick(&edges),
            1 => self.rng.u32(..).into(),
            _ => self.rng.u64(..9),
        })
    }

    fn leaf(&mut self, scope: Scope, level: Level) -> Expression {
        let (groups, any_axis) = (self.features.groups, self.rng.usize(..3));
        let axis = if level == Row { self.pick(&[1, 1, 2]) } else { 0 };
        match (level, self.rng.u8(..8)) {
            (_, 0..3) | (Varying, _) => self.variable(level).read(),
            (Uniform, 3..6) if scope.depth > 0 => {
                self.counters[self.rng.usize(..scope.depth.min(DEEPEST))].read()
            }
            (Group | Uniform, 3) if groups => {
                Expression::new(format!("get_group_id({any_axis})"), 64, move |m, _| {
                    m.group[any_axis]
                })
            }
            (Group | Uniform, 4) => self.pick(&[length(), global_size(0)]),
            (Group | Uniform, 5) => self.constant(),
            (Group | Uniform, _) => scalar(self.rng.usize(..2)),
            (_, 3) => global_id(axis).resize(self.pick(&[32, 64])),
            (_, 4) if groups => local_id(axis).resize(32),
            (Affine, 6) if self.one_in(2) => self.tiled(),
            (Affine, 7) if self.features.sub_groups => lane(),
            (Row, 7) if self.features.sub_groups => sub_group_id(),
            (Affine, 5) => self.position.global[0].read(),
            _ => self.position.axes[axis].read(),
        }
    }

    pub(super) fn value(&mut self, scope: Scope, level: Level, depth: u32) -> Expression {
        let value = self.piece(|this| match depth {
            0 => this.leaf(scope, level),
            _ if level == Affine && !this.one_in(6) => this.affine(scope, depth - 1),
            _ => this.compound(scope, level, depth - 1),
        });
        value.unwrap_or_else(|| Expression::number(1))
    }

    /// Mostly what keeps a stride, and some of what keeps it only away from an edge.
    fn affine(&mut self, scope: Scope, depth: u32) -> Expression {
        let inner = self.value(scope, Affine, depth);
        let level = self.pick(&[Uniform, Uniform, Row]);
        let other = if self.one_in(2) { self.constant() } else { self.value(scope, level, 0) };
        match self.rng.u8(..12) {
            0..3 => inner.apply(ADD, &other),
            3 => inner.apply(SUBTRACT, &other),
            4 => other.apply(SUBTRACT, &inner),
            5 | 6 => inner.with(MULTIPLY, self.pick(&[2, 2, 3, 4, 5, 8, 1 << 24, (1 << 32) - 1])),
            7 => inner.resize(self.pick(&[8, 16, 32])).resize(self.pick(&[32, 64])),
            8 => inner.resize(self.pick(&[8, 16, 32])).sign_extend(self.pick(&[32, 64])),
            9 => inner.apply(self.pick(&[MIN, MAX, SIGNED_MIN, SIGNED_MAX]), &other),
            10 => inner.apply(self.pick(&[AND, OR, OR, XOR, SHIFT_RIGHT]), &other),
            _ => inner,
        }
    }

    /// A few bits of an id, as a tile's row or column, and a number that they stay below.
    pub(super) fn bit_field(&mut self) -> (Expression, u64) {
        let id = if self.features.groups && self.rng.bool() { local_id(0) } else { global_id(0) };
        let id =
            id.resize(self.pick(&[8, 32, 32, 64])).with(ADD, self.pick(&[0, 0, 0, 4, 16, 128]));
        let mask = self.pick(&[1, 3, 3, 5, 6, 7, 15, 31]);
        let field = id.with(SHIFT_RIGHT, self.rng.u64(..5)).with(AND, mask);
        (field.with(OR, self.pick(&[0, 0, 1])).resize(32), (mask | 1) + 1)
    }

    /// An index into a tile.
    fn tiled(&mut self) -> Expression {
        let pitch = self.pick(&[1, 2, 4, 9, 17, 40, (1 << 32) - 3]);
        self.bit_field().0.with(MULTIPLY, pitch).apply(ADD, &self.bit_field().0)
    }

    fn compound(&mut self, scope: Scope, level: Level, depth: u32) -> Expression {
        let first = self.value(scope, level, depth);
        let lower = self.level().min(level);
        let has_vectors = level != Group && !self.families.is_empty();
        match self.rng.u8(..14) {
            0 => first,
            1 => first.sign_extend(self.pick(&[16, 32, 64])),
            2 => self.condition(scope, lower).choose(&first, &self.value(scope, lower, depth)),
            3 | 4 if level == Varying => self.load(scope),
            5 | 6 if level == Varying && self.features.memory => {
                let index = if self.one_in(3) {
                    self.tiled()
                } else {
                    self.value(scope, Affine, depth + 1)
                };
                self.input(&index)
            }
            3 | 7 if self.features.memory => self.input(&first),
            8 => first.apply(self.arithmetic(), &self.constant()),
            9 if has_vectors => self.integer_of_vector(scope, level, depth),
            10 if level == Varying && self.pointers.is_some() => self.equal_pointers(scope),
            _ => first.apply(self.arithmetic(), &self.value(scope, lower, depth)),
        }
    }

    fn arithmetic(&mut self) -> Operator {
        match self.language == Language::OpenCl && self.one_in(20) {
            true => SIGNED_REMAINDER,
            false => self.pick(ARITHMETIC),
        }
    }

    /// A condition with no other condition or access in it.
    pub(super) fn simple_condition(&mut self, scope: Scope) -> Expression {
        let level = self.level();
        self.value(scope, level, 0).with(AND, self.pick(&[1, 1, 2, 5]))
    }

    /// A condition that goes both ways fairly often.
    pub(super) fn condition(&mut self, scope: Scope, level: Level) -> Expression {
        let (depth, lower) = (self.rng.u32(..2), self.level().min(level));
        let value = self.value(scope, level, depth);
        match self.rng.u8(..8) {
            0 => {
                let first = value.with(AND, 1).resize(32);
                first.apply(self.pick(CONNECTIVES), &self.condition(scope, lower).resize(32))
            }
            1 => value.with(REMAINDER, 3).with(EQUAL, self.rng.u64(..3)),
            2 => value.with(AND, self.pick(&[1, 3, 16])).with(EQUAL, 0),
            3..6 if level != Varying => {
                let bound = if self.one_in(2) { self.constant() } else { scalar(1) };
                value.apply(self.pick(COMPARISONS), &bound)
            }
            3 => value.apply(self.pick(COMPARISONS), &self.value(scope, lower, 0)),
            _ => value.with(AND, self.pick(&[1, 1, 2, 4, 7])),
        }
    }
}
