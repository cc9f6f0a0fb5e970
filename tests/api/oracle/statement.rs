//! Statements: each is text together with its meaning.

use std::mem::take;
use std::rc::Rc;

use super::expression::{Expression, Place};
use super::machine::{Flow, Machine};

type Meaning = Rc<dyn Fn(&mut Machine, &[usize])>;

#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// Carries it out for the work-items that reach it.
    pub run: Meaning,
}

/// A statement of a maze, and the jump that follows it. The number past the last room is the way out.
pub struct Room {
    pub body: Statement,
    pub condition: Expression,
    pub target: usize,
}

fn indented(statement: &Statement) -> String {
    statement.text.lines().map(|line| format!("  {line}\n")).collect()
}

fn part(machine: &Machine, items: &[usize], condition: &Expression) -> (Vec<usize>, Vec<usize>) {
    items.iter().partition(|&&item| condition.holds(machine, item))
}

/// Runs a loop for the work-items that enter its body.
fn go_round(
    machine: &mut Machine,
    items: &[usize],
    body: &Statement,
    step: &Statement,
    condition: &Expression,
) {
    let mut inside = items.to_vec();
    while !inside.is_empty() {
        (body.run)(machine, &inside);
        machine.land(&inside, Flow::Continue);
        inside = machine.running(&inside);
        (step.run)(machine, &inside);
        inside = part(machine, &inside, condition).0;
    }
    machine.land(items, Flow::Break);
}

impl Statement {
    pub fn new(text: String, run: impl Fn(&mut Machine, &[usize]) + 'static) -> Self {
        Self { text, run: Rc::new(run) }
    }

    pub fn each(text: String, run: impl Fn(&mut Machine, usize) + 'static) -> Self {
        Self::new(text, move |m, items| items.iter().for_each(|&i| run(m, i)))
    }

    /// The same meaning in other words.
    pub fn spelled(self, text: String) -> Self {
        Self { text, ..self }
    }

    pub fn sequence(statements: impl IntoIterator<Item = Self>) -> Self {
        let statements: Vec<_> = statements.into_iter().filter(|it| !it.text.is_empty()).collect();
        let text = statements.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n");
        Self::new(text, move |m, items| {
            statements.iter().for_each(|statement| (statement.run)(m, &m.running(items)));
        })
    }

    pub fn barrier() -> Self {
        Self::new("meet();".into(), |_, _| {})
    }

    pub fn store(place: &Place, value: &Expression) -> Self {
        let (place, value) = (place.clone(), value.resize(place.bits));
        Self::each(format!("{} = {};", place.text, value.text), move |m, i| {
            m.write(i, (place.address)(m, i), place.bits, (value.value)(m, i));
        })
    }

    /// Evaluates all the values, and then stores them from a place on.
    pub fn store_all(text: String, start: &Place, values: Vec<Expression>) -> Self {
        let Place { bits, address, .. } = start.clone();
        Self::each(text, move |m, i| {
            let values: Vec<_> = values.iter().map(|it| (it.value)(m, i)).collect();
            let (array, start) = address(m, i);
            for (offset, value) in (start..).step_by(bits as usize / 8).zip(values) {
                m.write(i, (array, offset), bits, value);
            }
        })
    }

    pub fn jump(flow: Flow) -> Self {
        let text = match flow {
            Flow::Next => "",
            Flow::Break => "break;",
            Flow::Continue => "continue;",
            Flow::Finish => "goto finish;",
            Flow::Return => "return;",
        };
        Self::each(text.into(), move |m, i| m.items[i].flow = flow)
    }

    /// The label that [`Flow::Finish`] leads to, between `body` and `ending`.
    pub fn finally(body: Self, ending: Self) -> Self {
        Self::new(format!("{}\nfinish:;\n{}", body.text, ending.text), move |m, items| {
            (body.run)(m, items);
            m.land(items, Flow::Finish);
            (ending.run)(m, &m.running(items));
        })
    }

    pub fn branch(condition: Expression, yes: Self, no: Self) -> Self {
        let text = format!(
            "if (bool({})) {{\n{}}} else {{\n{}}}",
            condition.text,
            indented(&yes),
            indented(&no)
        );
        Self::new(text.replace(" else {\n}", ""), move |m, items| {
            let (these, those) = part(m, items, &condition);
            (yes.run)(m, &these);
            (no.run)(m, &those);
        })
    }

    /// Case `n` is the `n`-th, and the last is the default. One that makes no jump falls through.
    pub fn switch(selector: Expression, cases: Vec<Self>) -> Self {
        let last = cases.len() - 1;
        let case = |(at, case)| match at == last {
            true => format!("default:;\n{}", indented(case)),
            false => format!("case {at}:;\n{}", indented(case)),
        };
        let body: String = cases.iter().enumerate().map(case).collect();
        Self::new(format!("switch (int({})) {{\n{body}}}", selector.text), move |m, items| {
            let first: Vec<_> = items.iter().map(|&i| (i, (selector.value)(m, i))).collect();
            for (at, case) in cases.iter().enumerate() {
                let entered = first.iter().filter(|it| it.1.min(last as u64) <= at as u64);
                (case.run)(m, &m.running(&entered.map(|it| it.0).collect::<Vec<_>>()));
            }
            m.land(items, Flow::Break);
        })
    }

    /// A `for` loop; `start` and `step` are single assignments.
    pub fn repeat(start: Self, condition: Expression, step: Self, body: Self) -> Self {
        let head =
            format!("{} bool({}); {}", start.text, condition.text, step.text.trim_end_matches(';'));
        Self::new(format!("for ({head}) {{\n{}}}", indented(&body)), move |m, items| {
            (start.run)(m, items);
            go_round(m, &part(m, items, &condition).0, &body, &step, &condition);
        })
    }

    /// A `do` loop, whose test follows `step`, which is a single assignment.
    pub fn repeat_while(body: Self, step: Self, condition: Expression) -> Self {
        let test = format!("{}, bool({})", step.text.trim_end_matches(';'), condition.text);
        Self::new(format!("do {{\n{}}} while ({test});", indented(&body)), move |m, items| {
            go_round(m, items, &body, &step, &condition);
        })
    }

    /// Labelled statements with any jumps between them, so that the flow may be irreducible.
    pub fn maze(name: usize, rooms: Vec<Room>) -> Self {
        let room = |(at, Room { body, condition, target }): (usize, &Room)| {
            let jump = format!("if ({}) goto maze{name}_{target};", condition.text);
            format!("maze{name}_{at}:;\n{}  {jump}\n", indented(body))
        };
        let text: String = rooms.iter().enumerate().map(room).collect();
        Self::new(format!("{text}maze{name}_{}:;", rooms.len()), move |m, items| {
            let mut waiting = vec![Vec::new(); rooms.len() + 1];
            waiting[0] = items.to_vec();
            while let Some(at) = waiting[..rooms.len()].iter().position(|it| !it.is_empty()) {
                let (Room { body, condition, target }, here) = (&rooms[at], take(&mut waiting[at]));
                (body.run)(m, &here);
                let (jumping, others) = part(m, &m.running(&here), condition);
                waiting[*target].extend(jumping);
                waiting[at + 1].extend(others);
            }
        })
    }
}
