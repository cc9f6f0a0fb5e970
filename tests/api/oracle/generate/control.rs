//! Random statements and flow of control.

use super::super::arrays::Space;
use super::super::expression::{
    ADD, AND, BELOW, CONNECTIVES, Expression, MIN, MULTIPLY, REMAINDER,
};
use super::super::language::Language;
use super::super::machine::Flow;
use super::super::statement::{Room, Statement};
use super::super::variable::Team;
use super::features::Kind;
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
        if self.one_in(3)
            && let Some(statement) = self.typical(scope)
        {
            return Some(statement);
        }
        let is_kernel = self.language == Language::OpenCl;
        match self.rng.u8(..42) {
            0..6 => Some(self.assignment(scope)),
            6 => self.stores(scope),
            7 | 8 if self.features.memory => self.stores(scope),
            9 | 10 if self.features.memory && is_kernel => self.move_whole(scope),
            11..15 if nests => Some(self.branch(scope)),
            15..18 if nests => Some(self.repeat(scope)),
            18 if nests => Some(self.switch(scope)),
            19 if nests && self.features.mazes => Some(self.maze(scope)),
            20..23 => self.jump(scope),
            23 if meets => Some(Statement::barrier()),
            24 | 25 if meets && nests && scope.exposed.is_none() => Some(self.expose(scope)),
            26 if meets => self.exchange(scope),
            27 if meets && self.features.collectives => self.collective(scope, Team::WorkGroup),
            28 | 29 if self.features.sub_groups => self.collective(scope, Team::SubGroup),
            30 | 31 if self.features.atomics => self.atomic(scope),
            32 | 33 if self.pointers.is_some() => Some(self.pointer_statement(scope)),
            34 | 35 if nests && self.features.memory => self.walk(scope),
            36..40 if !self.families.is_empty() => Some(self.vector_statement(scope)),
            40 | 41 if self.features.undefined_values => Some(self.undefined(scope)),
            _ => None,
        }
    }

    /// A statement of the sort that this kind of program is for.
    fn typical(&mut self, scope: Scope) -> Option<Statement> {
        let jumps = scope.may_break && self.one_in(3);
        match self.features.kind {
            Kind::SubGroups | Kind::Shaders if jumps => self.jump(scope),
            Kind::Floats | Kind::Vectors => Some(self.vector_statement(scope)),
            Kind::Pointers => Some(self.pointer_statement(scope)),
            Kind::SubGroups => self.collective(scope, Team::SubGroup),
            Kind::Undefined => Some(self.undefined(scope)),
            Kind::Calls => self.call_statement(scope),
            Kind::Integers | Kind::Shaders => None,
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

    /// In a kernel, an arm that ends in a jump out of a loop may run with the work-items of other
    /// iterations. So there an arm has either jumps or sub-group operations.
    fn arm(&mut self, scope: Scope) -> Statement {
        if self.language == Language::Glsl {
            return self.block(scope);
        }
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
            _ => (scope.may_leave && self.features.exits.contains(&flow), false),
        };
        if !allowed || in_step && !scope.together {
            return None;
        }
        let level = if in_step { Level::Group } else { self.level() };
        let mut condition = self.condition(scope, level);
        if !in_step && scope.depth > 0 && self.one_in(3) {
            // In a loop, neighbours then jump in different rounds.
            let [round, own] = [&self.counters[scope.depth - 1], &self.position.axes[0]];
            condition = round.read().apply(ADD, &own.read()).with(REMAINDER, 3).with(BELOW, 1);
        }
        if matches!(flow, Flow::Finish | Flow::Return) {
            // Most work-items should live to test the rest of the kernel.
            condition = condition
                .resize(32)
                .apply(CONNECTIVES[0], &self.condition(scope, level).resize(32));
        }
        let last = match self.features.sub_groups && self.language == Language::Glsl {
            true => self.collective(scope.within(level), Team::SubGroup),
            false => self.one_in(2).then(|| self.assignment(scope.within(level))),
        };
        let mut jump = Statement::jump(flow);
        if flow == Flow::Finish && self.language == Language::Glsl {
            // The body of such a shader is a function of its own.
            jump = jump.spelled("return;".into());
        }
        let arm = Statement::sequence(last.into_iter().chain([jump]));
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
            may_continue: !self.features.sub_groups || self.language == Language::Glsl,
            jumps_together: inner.together,
            ..inner
        });
        // The body may change what the bound depends on, but not past its largest value.
        let (condition, next) =
            (counter.read().apply(BELOW, &end), counter.read().apply(ADD, &step));
        let (start, step) = (counter.assign(&first), counter.assign(&next));
        match self.one_in(4) {
            true => Statement::sequence([start, Statement::repeat_while(body, step, condition)]),
            false => Statement::repeat(start, condition, step, body),
        }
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
        // A shader's barrier orders only its shared memory.
        let orders_buffers = self.language == Language::OpenCl;
        let arrays = self.arrays_where(|it| match it.space {
            Space::Global => orders_buffers && it.is_owned(),
            _ => it.is_local(),
        });
        let array = self.pick(&arrays);
        let inner = Scope { exposed: Some(array), ..scope.within(Level::Group).without_jumps() };
        let (variable, value) = (self.variable(Level::Varying), self.load_exposed(inner, array));
        let read = variable.assign(&variable.read().apply(ADD, &value));
        Statement::sequence([Statement::barrier(), read, self.block(inner), Statement::barrier()])
    }
}
