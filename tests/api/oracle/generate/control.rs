//! Random statements and flow of control.

use super::super::arrays::{Role, Space};
use super::super::expression::{
    ADD, AND, BELOW, CONNECTIVES, Expression, MIN, MULTIPLY, REMAINDER,
};
use super::super::machine::Flow;
use super::super::statement::{Room, Statement};
use super::value::Level;
use super::{DEEPEST, Generator, Scope};

impl Scope {
    /// The scope within a statement that a value of this level steers.
    fn within(self, level: Level) -> Self {
        Self { depth: self.depth + 1, together: self.together && level == Level::Group, ..self }
    }

    fn without_jumps(self) -> Self {
        Self { may_break: false, may_continue: false, ..self }
    }
}

impl Generator<'_> {
    pub(super) fn statement(&mut self, scope: Scope) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        let statement = self
            .piece(|this| std::iter::repeat_with(|| this.attempt(scope)).flatten().next().unwrap());
        statement.unwrap_or_else(|| Statement::sequence([]))
    }

    /// `None` if the kind of statement that was drawn cannot stand here.
    fn attempt(&mut self, scope: Scope) -> Option<Statement> {
        let nests = scope.depth < DEEPEST && self.budget > 0;
        let meets = self.features.barriers && scope.together;
        match self.rng.u8(..36) {
            0..6 => Some(self.assignment(scope)),
            6 => self.stores(scope),
            7 | 8 if self.features.memory => self.stores(scope),
            9 | 10 if self.features.memory => self.move_whole(scope),
            11..15 if nests => Some(self.branch(scope)),
            15..18 if nests => Some(self.repeat(scope)),
            18 if nests => Some(self.switch(scope)),
            19 if nests && self.features.mazes => Some(self.maze(scope)),
            20..23 => self.jump(scope),
            23 if meets => Some(Statement::barrier()),
            24 | 25 if meets && nests && scope.exposed.is_none() => Some(self.expose(scope)),
            26 if meets => self.exchange(scope),
            27 if meets && self.features.collectives => Some(self.collective(scope, false)),
            28 | 29 if self.features.sub_groups && scope.converged => {
                Some(self.collective(scope, true))
            }
            30 | 31 if self.features.atomics => self.atomic(scope),
            32 | 33 if self.features.pointers => Some(self.move_pointer(scope)),
            34 | 35 if nests && self.features.memory => self.walk(scope),
            _ => None,
        }
    }

    fn block(&mut self, scope: Scope) -> Statement {
        let count = self.rng.u32(1..=4).min(self.budget + 1);
        Statement::sequence((0..count).map(|_| self.statement(scope)).collect::<Vec<_>>())
    }

    /// The level of a value that is to steer control.
    fn steering(&mut self, scope: Scope) -> Level {
        if self.features.barriers && scope.together && !self.one_in(3) {
            Level::Group
        } else {
            self.level()
        }
    }

    fn assignment(&mut self, scope: Scope) -> Statement {
        let level = if scope.together && self.one_in(5) { Level::Group } else { self.level() };
        let (variable, depth) = (self.variable(level), self.rng.u32(..3));
        // Adding to a variable keeps its earlier value in sight, and a uniform term keeps its stride.
        match self.one_in(3) {
            true => variable.assign(&self.value(scope, level, depth)),
            false => {
                let level = if level == Level::Affine { Level::Uniform } else { level };
                let factor = if level == Level::Varying { 3 } else { 1 };
                let old = variable.read().with(MULTIPLY, factor);
                variable.assign(&old.apply(ADD, &self.value(scope, level, depth)))
            }
        }
    }

    /// An arm that ends in a jump out of a loop may run with the work-items of other iterations,
    /// so an arm has either jumps or sub-group operations.
    fn arm(&mut self, scope: Scope) -> Statement {
        match self.features.sub_groups && self.one_in(2) {
            true => self.block(Scope { may_leave: false, ..scope.without_jumps() }),
            false => self.block(Scope { converged: false, ..scope }),
        }
    }

    fn branch(&mut self, scope: Scope) -> Statement {
        let level = self.steering(scope);
        let (condition, yes) = (self.condition(scope, level), self.arm(scope.within(level)));
        let no =
            if self.one_in(2) { self.arm(scope.within(level)) } else { Statement::sequence([]) };
        Statement::branch(condition, yes, no)
    }

    fn jump(&mut self, scope: Scope) -> Option<Statement> {
        let flow =
            self.pick(&[Flow::Break, Flow::Break, Flow::Continue, Flow::Finish, Flow::Return]);
        let (allowed, in_step) = match flow {
            Flow::Break => (scope.may_break, scope.jumps_together),
            Flow::Continue => (scope.may_continue, scope.jumps_together),
            _ => (scope.may_leave, false),
        };
        if !allowed || in_step && !scope.together {
            return None;
        }
        let level = if in_step { Level::Group } else { self.level() };
        let mut condition = self.condition(scope, level);
        if matches!(flow, Flow::Finish | Flow::Return) {
            // Most work-items should live to test the rest of the kernel.
            condition = condition
                .resize(32)
                .apply(CONNECTIVES[0], &self.condition(scope, level).resize(32));
        }
        let last = self.one_in(2).then(|| self.assignment(scope.within(level)));
        let arm = Statement::sequence(last.into_iter().chain([Statement::jump(flow)]));
        Some(Statement::branch(condition, arm, Statement::sequence([])))
    }

    fn repeat(&mut self, scope: Scope) -> Statement {
        let (level, counter) = (self.steering(scope), self.counters[scope.depth].clone());
        let zero_and_one = [0, 1].map(Expression::number);
        let ([first, step], end) = match self.rng.u8(..5) {
            0 => (zero_and_one, Expression::number(self.rng.u64(2..6))),
            1 if level != Level::Group => {
                let [own, all] = self.position.global.each_ref().map(|it| it.read().resize(32));
                ([own, all.clone()], all.apply(ADD, &all).with(ADD, self.rng.u64(..20)))
            }
            _ => (zero_and_one, self.value(scope, level, 1).resize(32).with(AND, 3).with(ADD, 1)),
        };
        let inner = scope.within(level);
        let body = self.block(Scope {
            may_break: true,
            may_continue: !self.features.sub_groups,
            jumps_together: inner.together,
            ..inner
        });
        // The body may change what the bound depends on, but not past its largest value.
        let (condition, next) =
            (counter.read().apply(BELOW, &end), counter.read().apply(ADD, &step));
        Statement::repeat(counter.assign(&first), condition, counter.assign(&next), body)
    }

    fn switch(&mut self, scope: Scope) -> Statement {
        let (level, count) = (self.steering(scope), self.rng.u64(2..6));
        let selector = self.value(scope, level, 1).resize(32).with(REMAINDER, count + 1);
        let inner = Scope { may_break: false, converged: false, ..scope.within(level) };
        let case = |_| {
            let end = if self.one_in(3) { Flow::Next } else { Flow::Break };
            Statement::sequence([self.statement(inner), Statement::jump(end)])
        };
        Statement::switch(selector, (0..count).map(case).collect())
    }

    /// Each jump backwards uses up some of a counter, so the maze ends.
    fn maze(&mut self, scope: Scope) -> Statement {
        let (steering, counter) = (self.steering(scope), self.counters[scope.depth].clone());
        let (name, count) = (self.pieces, self.rng.usize(2..9));
        let inner = Scope { converged: false, ..scope.within(steering) };
        let room = |at| {
            let level = if steering == Level::Group { steering } else { self.level() };
            let (mut body, mut condition) = (self.statement(inner), self.condition(scope, level));
            let target = self.rng.usize(..=count);
            if target <= at {
                body = Statement::sequence([body, counter.assign(&counter.read().with(ADD, 1))]);
                let goes_on = counter.read().with(BELOW, self.rng.u64(2..7));
                condition = goes_on.apply(AND, &condition.with(MIN, 1));
            }
            Room { body, condition, target }
        };
        let maze = Statement::maze(name, (0..count).map(room).collect());
        Statement::sequence([counter.assign(&Expression::number(0)), maze])
    }

    /// Between two barriers, lets every work-item read what the others have written to an array.
    fn expose(&mut self, scope: Scope) -> Statement {
        let arrays = self.arrays(|it| {
            it.is_owned() && it.space != Space::Private
                || it.role == Role::Counters && it.is_local()
        });
        let array = self.pick(&arrays);
        let inner = Scope { exposed: Some(array), ..scope.within(Level::Group).without_jumps() };
        let (variable, value) = (self.variable(Level::Varying), self.load_exposed(inner, array));
        let read = variable.assign(&variable.read().apply(ADD, &value));
        Statement::sequence([Statement::barrier(), read, self.block(inner), Statement::barrier()])
    }
}
