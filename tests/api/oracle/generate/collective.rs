//! Random operations across a sub-group or a work-group.
//!
//! Each gives a variable a value, and then replaces that by the operation's result. In a spelling,
//! `$a` is the variable and `$b` the other operand.

use super::super::expression::*;
use super::super::float;
use super::super::language::Language;
use super::super::language::Spelling::{self, Each, OnlyGlsl};
use super::super::operations::{NUMBER, ONE_ZERO, expand};
use super::super::statement::Statement;
use super::super::types::signed;
use super::super::variable::{Peers, Team, Variable};
use super::super::vector::{Vector, selector};
use super::value::{self, Level};
use super::{Generator, Scope};

/// Whose values a fold gives a work-item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    All,
    Inclusive,
    Exclusive,
    Cluster(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fold {
    Add,
    Min,
    Max,
    Mul,
    And,
    Or,
    Xor,
}

/// Floats and work-groups have the first three.
const FOLDS: [Fold; 7] =
    [Fold::Add, Fold::Min, Fold::Max, Fold::Mul, Fold::And, Fold::Or, Fold::Xor];

/// An operation that gives the value of the lane that follows from the own one and the operand.
type Shuffle = (Spelling, Operator);

const OPERAND: Operator = ("B", |_, b, _| b);

const SHUFFLES: &[Shuffle] = &[
    (Each("sub_group_shuffle($a, $b)", "subgroupShuffle($a, $b)"), OPERAND),
    (Each("sub_group_shuffle_xor($a, $b)", "subgroupShuffleXor($a, $b)"), XOR),
    (Each("sub_group_shuffle_up($a, $b)", "subgroupShuffleUp($a, $b)"), SUBTRACT),
    (Each("sub_group_shuffle_down($a, $b)", "subgroupShuffleDown($a, $b)"), ADD),
];

/// The operand is the same in all lanes, and in GLSL a constant.
const BROADCAST: Shuffle =
    (Each("sub_group_non_uniform_broadcast($a, $b)", "subgroupBroadcast($a, $b)"), OPERAND);

/// The operand is a constant below 4.
const QUAD_SHUFFLES: &[Shuffle] = &[
    (OnlyGlsl("subgroupQuadBroadcast($a, $b)"), ("A & ~3u | B", |a, b, _| a & !3 | b)),
    (OnlyGlsl("subgroupQuadSwapHorizontal($a)"), ("A ^ 1u", |a, _, _| a ^ 1)),
    (OnlyGlsl("subgroupQuadSwapVertical($a)"), ("A ^ 2u", |a, _, _| a ^ 2)),
    (OnlyGlsl("subgroupQuadSwapDiagonal($a)"), ("A ^ 3u", |a, _, _| a ^ 3)),
];

/// An operation on a vote of 0 or 1, whose ballot is `$b`. Its meaning gets the lanes that take
/// part and those that voted 1, as bits, and the own lane.
type Vote = (Spelling, fn(u64, u64, usize) -> u64);

const BALLOT: Spelling = Each("sub_group_ballot($a)", "subgroupBallot(bool($a))");
const BALLOT_WORD: Vote = (Spelling::Both("$b.x"), |_, votes, _| votes);

const VOTES: &[Vote] = &[
    BALLOT_WORD,
    (Each("sub_group_elect() != 0", "subgroupElect()"), |live, _, own| {
        (live.trailing_zeros() as usize == own).into()
    }),
    (Each("sub_group_non_uniform_any($a) != 0", "subgroupAny(bool($a))"), |_, votes, _| {
        (votes != 0).into()
    }),
    (Each("sub_group_non_uniform_all($a) != 0", "subgroupAll(bool($a))"), |live, votes, _| {
        (votes == live).into()
    }),
    (Each("sub_group_non_uniform_all_equal($a) != 0", "subgroupAllEqual($a)"), |live, votes, _| {
        (votes == 0 || votes == live).into()
    }),
    (Each("sub_group_ballot_bit_count($b)", "subgroupBallotBitCount($b)"), |_, votes, _| {
        votes.count_ones().into()
    }),
    (
        Each("sub_group_ballot_exclusive_scan($b)", "subgroupBallotExclusiveBitCount($b)"),
        |_, votes, own| (votes % (1 << own)).count_ones().into(),
    ),
    (
        Each("sub_group_ballot_inclusive_scan($b)", "subgroupBallotInclusiveBitCount($b)"),
        |_, votes, own| (votes % (2 << own)).count_ones().into(),
    ),
    (
        Each("sub_group_ballot_find_msb($b | 1u)", "subgroupBallotFindMSB($b | 1u)"),
        |_, votes, _| (votes | 1).ilog2().into(),
    ),
];

impl Span {
    fn includes(self, own: usize, other: usize) -> bool {
        match self {
            Self::All => true,
            Self::Inclusive => other <= own,
            Self::Exclusive => other < own,
            Self::Cluster(size) => other / size == own / size,
        }
    }

    fn spelling(self, language: Language, team: Team, fold: Fold) -> String {
        let (opencl, glsl, size) = match self {
            Self::All => ("reduce", "", String::new()),
            Self::Inclusive => ("scan_inclusive", "Inclusive", String::new()),
            Self::Exclusive => ("scan_exclusive", "Exclusive", String::new()),
            Self::Cluster(size) => ("clustered_reduce", "Clustered", format!(", {size}u")),
        };
        let prefix = match (team, self) {
            (Team::WorkGroup, _) => "work_group",
            (_, Self::Cluster(_)) => "sub_group",
            _ => "sub_group_non_uniform",
        };
        match language {
            Language::OpenCl => format!("{prefix}_{opencl}_{fold:?}($a{size})").to_lowercase(),
            Language::Glsl => format!("subgroup{glsl}{fold:?}($a{size})"),
        }
    }
}

impl Fold {
    fn of_integers(self, values: impl Iterator<Item = u64>, bits: u32, is_signed: bool) -> u64 {
        let lowest = if is_signed { 1 << (bits - 1) } else { 0 };
        let order =
            |&value: &u64| if is_signed { signed(value, bits).into() } else { i128::from(value) };
        match self {
            Self::Add => values.fold(0, u64::wrapping_add),
            Self::Min => values.min_by_key(order).unwrap_or(!lowest),
            Self::Max => values.max_by_key(order).unwrap_or(lowest),
            Self::Mul => values.fold(1, u64::wrapping_mul),
            Self::And => values.fold(u64::MAX, |all, value| all & value),
            Self::Or => values.fold(0, |all, value| all | value),
            Self::Xor => values.fold(0, |all, value| all ^ value),
        }
    }

    fn of_floats(self, values: impl Iterator<Item = u64>, bits: u32) -> u64 {
        let numbers = values.map(|value| float::decode(value, bits));
        let result = match self {
            Self::Min => numbers.fold(f64::INFINITY, f64::min),
            Self::Max => numbers.fold(f64::NEG_INFINITY, f64::max),
            _ => numbers.fold(0.0, |sum, number| sum + number),
        };
        float::encode(result, bits)
    }
}

impl Generator<'_> {
    /// `None` where the language does not say which work-items take part.
    pub(super) fn collective(&mut self, scope: Scope, team: Team) -> Option<Statement> {
        if team == Team::SubGroup && !scope.converged {
            return None;
        }
        let level = self.level();
        let mut target = self.variable(level);
        if !self.families.is_empty() && self.rng.bool() {
            let family = self.family();
            target = self.pick(&family.varying);
        }
        // OpenCL C has no collectives of a work-group on narrow integers.
        if team == Team::WorkGroup && !target.ty.is_float && target.ty.bits < 32 {
            return None;
        }
        let value = self.vector(scope, target.ty, level, 1);
        let operation = match (self.rng.u8(..10), team) {
            (0, _) => self.broadcast_first(team, &target, &value),
            (1, Team::WorkGroup) => self.group_vote(scope),
            (1 | 2, Team::SubGroup) => self.vote(scope),
            (3..6, Team::SubGroup) => self.shuffle(scope, &target, &value),
            _ => self.fold(scope, team, &target, value),
        };
        let component = target.read_vector().swizzle(vec![self.rng.usize(..target.ty.length)]);
        let digest = self.digest.read().with(MULTIPLY, 31);
        let digest = digest.apply(ADD, &component.bits(self.language).integer());
        Some(Statement::sequence([operation, self.digest.assign(&digest)]))
    }

    /// OpenCL C takes a vector component by component.
    fn call(&self, pattern: &str, target: &Variable, operand: &str) -> String {
        let Variable { name, ty, .. } = target;
        if self.language == Language::Glsl
            || ty.length == 1
            || pattern.contains("uniform_broadcast")
        {
            return expand(pattern, *ty, &[name, operand]);
        }
        let of_component = |at| {
            expand(
                pattern,
                ty.component(),
                &[&format!("{name}.{}", selector(&[at], ty.length)), operand],
            )
        };
        format!("{ty}({})", (0..ty.length).map(of_component).collect::<Vec<_>>().join(", "))
    }

    fn broadcast_first(&self, team: Team, target: &Variable, value: &Vector) -> Statement {
        let pattern = match (team, self.language) {
            (Team::WorkGroup, _) => "work_group_broadcast($a, 0, 0, 0)",
            (_, Language::OpenCl) => "sub_group_broadcast_first($a)",
            (_, Language::Glsl) => "subgroupBroadcastFirst($a)",
        };
        let call = self.call(pattern, target, "");
        let first =
            target.assign_across(&call, team, &Expression::number(0), |peers| peers.values[0].1);
        Statement::sequence([target.assign_vector(value), first])
    }

    fn fold(
        &mut self,
        scope: Scope,
        team: Team,
        target: &Variable,
        mut value: Vector,
    ) -> Statement {
        let ty = target.ty;
        let fold = self.pick(&FOLDS[..if ty.is_float || team == Team::WorkGroup { 3 } else { 7 }]);
        let span = match team == Team::SubGroup && self.features.quads && self.one_in(3) {
            true => Span::Cluster(self.pick(&[1, 2, 4])),
            false => self.pick(&[Span::All, Span::Inclusive, Span::Exclusive]),
        };
        if ty.is_float && fold == Fold::Add {
            // A sum of small integers is the same in any order.
            let small = Vector::from(&self.value(scope, Level::Varying, 1).with(AND, 7));
            value = Vector::compose(ty.length, vec![small.convert(ty.component(), false)]);
        } else if ty.is_float {
            value = value.with(self.language, NUMBER).with(self.language, ONE_ZERO);
        }
        let is_signed = !ty.is_float && self.one_in(3) && matches!(fold, Fold::Min | Fold::Max);
        let mut pattern = span.spelling(self.language, team, fold);
        if is_signed {
            pattern = format!("as_$T({})", pattern.replace("$a", "as_$S($a)"));
        }
        let result = move |peers: &Peers| {
            let within = peers.values.iter().filter(|(other, _)| span.includes(peers.own, *other));
            let values = within.map(|&(_, value)| value);
            match ty.is_float {
                true => fold.of_floats(values, ty.bits),
                false => fold.of_integers(values, ty.bits, is_signed),
            }
        };
        let call = self.call(&pattern, target, "");
        let across = target.assign_across(&call, team, &Expression::number(0), result);
        Statement::sequence([target.assign_vector(&value), across])
    }

    /// The value of a lane that does not take part is undefined, so a ballot decides whether it counts.
    fn shuffle(&mut self, scope: Scope, target: &Variable, value: &Vector) -> Statement {
        let ([live, operand], level) = (self.scratch.clone(), self.level());
        let constant = Expression::number(self.rng.u64(..4));
        let ((spelling, source), given) = match (self.rng.u8(..4), self.language) {
            (0, Language::Glsl) => (BROADCAST, constant),
            (1, Language::Glsl) if self.features.quads => (self.pick(QUAD_SHUFFLES), constant),
            (0, _) => (BROADCAST, self.any_lane(scope, Level::Group)),
            _ if self.one_in(3) => (self.pick(SHUFFLES), constant),
            _ => (self.pick(SHUFFLES), self.any_lane(scope, level)),
        };
        let lane = value::lane().apply(source, &operand.read());
        let is_live = lane
            .apply(BELOW, &value::lanes())
            .choose(&live.read().apply(SHIFT_RIGHT, &lane).with(AND, 1), &Expression::number(0));
        let is_literal = given.text.starts_with(|first: char| first.is_ascii_digit());
        let text = if is_literal { &given.text } else { &operand.name };
        let call = self.call(self.language.spell(spelling).unwrap(), target, text);
        let moved = target.assign_across(&call, Team::SubGroup, &lane, |peers| {
            let source = peers.values.iter().find(|(lane, _)| *lane as u64 == peers.argument);
            source.map_or(0, |&(_, value)| value)
        });
        let kept = Vector::choose(is_live, target.read_vector(), self.repeated(target.ty, 5.0));
        Statement::sequence([
            operand.assign(&given),
            live.assign(&Expression::number(1)),
            self.count_votes(&live, BALLOT_WORD),
            target.assign_vector(value),
            moved,
            target.assign_vector(&kept),
        ])
    }

    fn any_lane(&mut self, scope: Scope, level: Level) -> Expression {
        self.value(scope, level, 1).resize(32).apply(REMAINDER, &value::lanes())
    }

    fn count_votes(&self, votes: &Variable, (spelling, meaning): Vote) -> Statement {
        let [ballot, pattern] = [BALLOT, spelling].map(|it| self.language.spell(it).unwrap());
        let ballot = expand(ballot, votes.ty, &[&votes.name]);
        let call = format!("uint({})", expand(pattern, votes.ty, &[&votes.name, &ballot]));
        votes.assign_across(&call, Team::SubGroup, &Expression::number(0), move |peers| {
            let live = peers.values.iter().map(|(lane, _)| 1 << lane).sum();
            meaning(live, peers.values.iter().map(|(lane, vote)| vote << lane).sum(), peers.own)
        })
    }

    fn vote(&mut self, scope: Scope) -> Statement {
        let vote = self.pick(VOTES);
        let count = self.count_votes(&self.scratch[0], vote);
        self.around_vote(scope, count)
    }

    fn group_vote(&mut self, scope: Scope) -> Statement {
        let (votes, none) = (&self.scratch[0], Expression::number(0));
        let call = format!("uint(work_group_any({}) != 0)", votes.name);
        let count = votes.assign_across(&call, Team::WorkGroup, &none, |peers| {
            peers.values.iter().any(|&(_, vote)| vote != 0).into()
        });
        self.around_vote(scope, count)
    }

    /// Puts a vote into the first scratch variable, and adds what `count` makes of it to another.
    fn around_vote(&mut self, scope: Scope, count: Statement) -> Statement {
        let (votes, level) = (self.scratch[0].clone(), self.level());
        let (vote, total) = (self.condition(scope, level).with(MIN, 1), self.variable(level));
        let add = total.assign(&total.read().apply(ADD, &votes.read()));
        Statement::sequence([votes.assign(&vote), count, add])
    }
}
