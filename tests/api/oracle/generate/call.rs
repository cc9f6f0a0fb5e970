//! Functions of random statements, and calls of them. In OpenCL C they may call each other in cycles.
//!
//! A callee takes copies of all variables and, in OpenCL C, pointers to all arrays, under their own names.
//! So any statement can stand in it. Each call within one uses up some of the variable `fuel`.

use std::cell::OnceCell;
use std::rc::Rc;

use fastrand::Rng;

use super::super::expression::{ADD, AND, Expression, MULTIPLY, SUBTRACT};
use super::super::language::Language;
use super::super::machine::Flow;
use super::super::statement::Statement;
use super::super::types::Type;
use super::super::variable::Variable;
use super::value::Level;
use super::{DEEPEST, Declarations, Generator, Scope};

/// The depth at which a callee's statements start, so that loops nest little around its calls.
const DEPTH: usize = DEEPEST - 2;

pub struct Callees {
    bodies: Vec<Rc<OnceCell<Statement>>>,
    fuel: Variable,
    /// How far the pointers that a callee is given are past the starts of their arrays.
    shift: Variable,
    result: Variable,
    /// All the variables, once they are declared.
    pub variables: Vec<Variable>,
    recurses: bool,
    /// The callee whose body is being drawn.
    current: Option<usize>,
}

impl Callees {
    pub fn new(rng: &mut Rng, language: Language, all: &mut Declarations) -> Self {
        let [fuel, shift] = ["fuel", "shift"].map(|name| all.add(name, Type::integer(32)));
        Self {
            bodies: (0..rng.usize(1..=3)).map(|_| Rc::default()).collect(),
            fuel,
            shift,
            result: all.add("result", Type::integer(64)),
            variables: Vec::new(),
            recurses: language == Language::OpenCl && rng.bool(),
            current: None,
        }
    }
}

impl Generator<'_> {
    fn callees(&mut self) -> &mut Callees {
        self.callees.as_mut().unwrap()
    }

    /// Whether a callee takes this array through a pointer that is shifted.
    fn is_shifted(callee: usize, array: usize) -> bool {
        (callee + array).is_multiple_of(3)
    }

    /// Draws the body of each callee, and gives the text of them all.
    pub(super) fn define_callees(&mut self) -> String {
        let count = self.callees.as_ref().map_or(0, |it| it.bodies.len());
        let is_kernel = self.language == Language::OpenCl;
        let (budget, exits) = (self.budget, self.features.exits);
        self.features.exits = if is_kernel { &[Flow::Finish] } else { &[] };
        let mut text: String = (0..count).map(|it| format!("{};\n", self.signature(it))).collect();
        for callee in 0..count {
            (self.callees().current, self.budget) = (Some(callee), self.rng.u32(2..6));
            let body = self.callee_body();
            let is_shifted = |number| is_kernel && Self::is_shifted(callee, number);
            let shifted = self.declared().filter(|it| is_shifted(it.number));
            let start: String = shifted.map(|it| format!("{} -= shift;\n", it.name)).collect();
            text += &format!(
                "{} {{\n{start}{}\nreturn result;\n}}\n",
                self.signature(callee),
                body.text
            );
            self.callees().bodies[callee].get_or_init(|| body);
        }
        (self.budget, self.features.exits) = (budget, exits);
        if let Some(callees) = &mut self.callees {
            callees.current = None;
        }
        text
    }

    fn signature(&self, callee: usize) -> String {
        let variables = self.callees.iter().flat_map(|it| &it.variables);
        let mut parameters: Vec<_> = variables.map(|it| format!("{} {}", it.ty, it.name)).collect();
        if self.language == Language::Glsl {
            return format!("ulong callee{callee}({})", parameters.join(", "));
        }
        parameters.extend(self.declared().map(|it| it.pointer_declaration()));
        parameters.push("uint length, uint few, uint some".into());
        format!("__attribute__((noinline)) ulong callee{callee}({})", parameters.join(", "))
    }

    fn callee_body(&mut self) -> Statement {
        let scope = Scope {
            depth: DEPTH,
            together: false,
            may_break: false,
            may_continue: false,
            jumps_together: false,
            converged: false,
            may_leave: true,
            exposed: None,
        };
        let mut statements = Vec::new();
        while self.budget > 0 {
            statements.push(self.statement(scope));
        }
        let values = self.variables.iter().map(|(_, it)| it.read().resize(64));
        let sum = values.fold(Expression::number(1).resize(64), |sum, it| {
            sum.with(MULTIPLY, 5).apply(ADD, &it)
        });
        let ending = self.callees().result.assign(&sum);
        match self.language {
            Language::OpenCl => Statement::finally(Statement::sequence(statements), ending),
            Language::Glsl => Statement::sequence(statements.into_iter().chain([ending])),
        }
    }

    pub(super) fn call_statement(&mut self, scope: Scope) -> Option<Statement> {
        let Callees { bodies, fuel, current, recurses, .. } = self.callees.as_ref()?;
        let (fuel, current) = (fuel.read(), *current);
        let choices = current.filter(|_| !recurses).unwrap_or(bodies.len());
        // A callee may write any array.
        if choices == 0 || scope.exposed.is_some() || current.is_some() && scope.depth > DEPTH + 1 {
            return None;
        }
        let [some_fuel, shift] = [3, 1].map(|bits| {
            let level = self.level();
            self.value(scope, level, 1).resize(32).with(AND, bits)
        });
        let (callee, target) = (self.rng.usize(..choices), self.variable(Level::Varying));
        Some(match current {
            None => self.call_of(callee, &target, [some_fuel, shift]),
            Some(_) => {
                let call = self.call_of(callee, &target, [fuel.with(SUBTRACT, 1), shift]);
                Statement::branch(fuel, call, Statement::sequence([]))
            }
        })
    }

    /// Adds the result of a callee to a variable.
    fn call_of(
        &self,
        callee: usize,
        target: &Variable,
        [fuel, shift]: [Expression; 2],
    ) -> Statement {
        let callees = self.callees.as_ref().unwrap();
        let spell =
            |it: &Variable| if it.name == "fuel" { fuel.text.clone() } else { it.name.clone() };
        let mut arguments: Vec<_> = callees.variables.iter().map(spell).collect();
        if self.language == Language::OpenCl {
            let suffix = |array| if Self::is_shifted(callee, array) { " + shift" } else { "" };
            arguments.extend(self.declared().map(|it| format!("{}{}", it.name, suffix(it.number))));
            arguments.push("length, few, some".into());
        }
        let text = format!("result = callee{callee}({});", arguments.join(", "));
        let (body, refuel) = (Rc::clone(&callees.bodies[callee]), callees.fuel.assign(&fuel));
        let result = callees.result.cells.start;
        let call = Statement::new(text, move |m, items| {
            if items.is_empty() {
                return;
            }
            let saved: Vec<_> = items.iter().map(|&i| m.items[i].variables.clone()).collect();
            (refuel.run)(m, items);
            (body.get().unwrap().run)(m, items);
            for (&i, mut variables) in items.iter().zip(saved) {
                variables[result] = m.items[i].variables[result];
                m.items[i].variables = variables;
            }
        });
        let sum = callees.result.read().apply(ADD, &target.read());
        Statement::sequence([callees.shift.assign(&shift), call, target.assign(&sum)])
    }
}
