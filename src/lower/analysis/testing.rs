//! Runs an analysis on a few lines of IR, with 8 lanes along x.

use super::{BlockId, Divergence, Graph, Shape, ShapeScope, Stride};
use crate::cpu::Cpu;
use crate::llvm::{Context, Value};
use crate::lower::step::Watch;
use crate::lower::{Job, Settings, text};
use crate::primitive::{Axis, Input, Item};

const PARAMETERS: &str = "i32 %global_id.x, i32 %lane, ptr noalias %argument.0, ptr noalias %argument.1, ptr %argument.2, i32 %argument.3, ptr %argument.4";

pub struct Sample<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub item: &'a Item<'c>,
    pub graph: Graph<'c>,
    pub shapes: Divergence<'c>,
}

/// `body` is that of a function, in which `%x` is the global id and `%n` a uniform integer. `%a` and `%b`
/// are buffers that overlap nothing, and `%c` and `%d` are two that may.
pub fn analyse(body: &str, check: impl FnOnce(&Sample<'_, '_, '_>)) {
    let names = [
        ("x", "global_id.x"),
        ("a", "argument.0"),
        ("b", "argument.1"),
        ("c", "argument.2"),
        ("n", "argument.3"),
        ("d", "argument.4"),
    ];
    let mut body = body.to_owned();
    for (short, long) in names {
        let word = regex_lite::Regex::new(&format!(r"%{short}\b")).unwrap();
        body = word.replace_all(&body, format!("%{long}")).into_owned();
    }
    let text =
        format!("declare void @spirl.barrier()\ndefine void @item({PARAMETERS}) {{\n{body}\n}}");
    let settings = Settings::new(Cpu::named("x86-64-v3").unwrap());
    let outcome =
        text::with_item(&Context::new(), &text, &settings, Watch::default(), |job, item| {
            let graph = Graph::new(item.function);
            let parameters: Vec<_> = item.inputs.iter().copied().map(shape_of).collect();
            let shapes = Divergence::new(job, &graph, &parameters, ShapeScope::Part);
            check(&Sample { job, item, graph, shapes });
            Ok(())
        });
    outcome.map_err(|halt| halt.into_error()).unwrap();
}

pub fn shape_of(input: Input) -> Shape {
    let counts = Shape { steps: Some([0, 0]), ..Shape::per_part(1) };
    match input {
        Input::GlobalId(Axis::X) => counts,
        Input::Lane => Shape { is_bit_field: true, ..counts },
        _ => Shape::UNIFORM,
    }
}

impl<'c> Sample<'_, 'c, '_> {
    pub fn value(&self, name: &str) -> Value<'c> {
        self.item.function.instructions().find(|it| it.name() == name).expect(name)
    }

    /// The block that defines a value.
    pub fn block_of(&self, name: &str) -> BlockId {
        self.graph.id(self.value(name).block()).unwrap()
    }

    pub fn stride(&self, name: &str) -> Stride {
        self.shapes.shape(self.value(name)).stride
    }
}

pub fn names<'c>(values: impl IntoIterator<Item = Value<'c>>) -> Vec<String> {
    values.into_iter().map(Value::name).collect()
}

/// A branch on `%test`, which `condition` defines. Its arms define `%yes` and `%no`, and join in `%joined`.
pub fn diamond(condition: &str) -> String {
    format!(
        "%test = {condition}
        br i1 %test, label %then, label %else
        then: %yes = add i32 %n, 1
        br label %join
        else: %no = add i32 %n, 2
        br label %join
        join: %joined = phi i32 [%yes, %then], [%no, %else]
        ret void"
    )
}

/// A loop that counts `%i` from `start` while it is below `end`. `%after` is its last value.
pub fn counted_loop(start: &str, end: &str, body: &str) -> String {
    format!(
        "entry: br label %loop
        loop: %i = phi i32 [{start}, %entry], [%next, %loop]
        {body}
        %next = add i32 %i, 1
        %more = icmp slt i32 %next, {end}
        br i1 %more, label %loop, label %exit
        exit: %after = phi i32 [%next, %loop]
        ret void"
    )
}
