//! The functions of a reduction: its steps one by one, for a caller's own threads, and all at once.

use super::Assembly;
use super::grid::{BOUNDS, LaunchValues};
use super::header::{self, Declaration};
use super::launcher::Launcher;
use super::typed::{CParameter, start, with_memory};
use crate::Result;
use crate::abi::Facts;
use crate::element::{Element, Expansion, Helpers, MAIN, STRANDS};
use crate::llvm::{Builder, IntPredicate, Module, Value};

const STEPS: [&str; 4] = ["_init", "_combine", "_finish", "_accumulate"];
/// The header's `SPIRL_BAD_INIT`.
const BAD_INIT: i32 = 4;

impl<'c> Assembly<'_, 'c> {
    pub(super) fn reduction(
        &mut self,
        expansion: &Expansion,
        helpers: &Helpers,
        name: &str,
    ) -> Result<()> {
        let name = self.names.claim(name, &STEPS);
        let names = STEPS.map(|step| format!("{name}{step}"));
        for (id, name) in [helpers.init, helpers.combine, helpers.finish].into_iter().zip(&names) {
            let declaration = self.plain(&expansion.module, id, name.clone())?;
            self.publish("reduce", declaration);
        }
        let facts = Facts {
            global_offset: Some([0; 3]),
            global_size: Some([STRANDS, 1, 1]),
            small_grid: true,
            ..Facts::default()
        };
        let launcher = self.launcher(&expansion.module, MAIN, &name, facts)?;
        let [init, combine, finish, accumulate] = &names;
        let step = |name: &String| self.module.function(name).expect("it is defined");
        let builder = &Builder::new(self.module.context);
        let reduction =
            ReductionWriter { module: &self.module, builder, launcher: &launcher, helpers };
        let partial = reduction.accumulate(accumulate, [init, combine].map(step));
        let whole =
            reduction.whole(&name, expansion.result(), [init, accumulate, finish].map(step));
        self.publish("reduce", partial);
        self.publish("reduce", whole);
        Ok(())
    }
}

struct ReductionWriter<'a, 'c> {
    module: &'a Module<'c>,
    builder: &'a Builder<'c>,
    launcher: &'a Launcher,
    helpers: &'a Helpers,
}

impl<'c> ReductionWriter<'_, 'c> {
    /// Runs the strands of one chunk, and combines them into the caller's accumulator.
    fn accumulate(&self, name: &str, [init, combine]: [Value<'c>; 2]) -> Declaration {
        let &Self { module, builder, launcher, helpers } = self;
        let number = |value: u64| module.context.i64(value as i64);
        let (given, accumulator, declaration) =
            self.start(name, "accumulator", &helpers.accumulator);
        let [one, all] = [1, STRANDS].map(|count| number(count * helpers.accumulator.bytes));
        builder.ret(Some(with_memory(builder, all, |partials| {
            let is_identity = self.keeps_initial_value(partials, [init, combine]);
            let is_valid = LaunchValues::between(builder, &given[..BOUNDS.len()]).is_valid;
            let strands = LaunchValues::between(builder, &[0, STRANDS, 0, 1, 0, 1].map(number));
            let grid = launcher.settle(builder, LaunchValues { is_valid, ..strands });
            let arguments = [&given[..], &[partials, number(1)]].concat();
            let status =
                launcher.launch(builder, module, &grid, [0, u64::MAX].map(number), &arguments);
            let status = builder.select(is_identity, status, module.context.i32(BAD_INIT));
            let absorb =
                |at| _ = builder.call(combine, &[accumulator, builder.offset(partials, at)]);
            self.on_success(status, || builder.repeat(number(0), all, one, absorb))
        })));
        declaration
    }

    /// Whether combining the initial value with itself leaves it as it is. `room` is for two of them.
    fn keeps_initial_value(&self, room: Value<'c>, [init, combine]: [Value<'c>; 2]) -> Value<'c> {
        let (builder, context, accumulator) =
            (self.builder, self.module.context, &self.helpers.accumulator);
        let number = |value: u64| context.i64(value as i64);
        let (initial, doubled) = (room, builder.offset(room, number(accumulator.bytes)));
        builder.call(init, &[initial]);
        builder.call(init, &[doubled]);
        builder.call(combine, &[doubled, initial]);
        let ty = context.int(32).function(&[room.ty(), room.ty(), context.int(64)], false);
        let compare = builder.declare("memcmp", ty);
        let mut differences = context.i32(0);
        for span in accumulator.spans() {
            let [left, right] = [initial, doubled].map(|it| builder.offset(it, number(span.start)));
            let difference = builder.call(compare, &[left, right, number(span.end - span.start)]);
            differences = builder.or(differences, difference);
        }
        builder.icmp(IntPredicate::EQ, differences, context.i32(0))
    }

    fn whole(
        &self,
        name: &str,
        result: &Element,
        [init, accumulate, finish]: [Value<'c>; 3],
    ) -> Declaration {
        let (builder, (given, result, declaration)) =
            (self.builder, self.start(name, "result", result));
        let bytes = self.module.context.i64(self.helpers.accumulator.bytes as i64);
        builder.ret(Some(with_memory(builder, bytes, |accumulator| {
            builder.call(init, &[accumulator]);
            let status = builder.call(accumulate, &[&given[..], &[accumulator]].concat());
            self.on_success(status, || _ = builder.call(finish, &[result, accumulator]))
        })));
        declaration
    }

    /// Starts a function that takes the range and the operands, and last a pointer to an element.
    fn start(
        &self,
        name: &str,
        last: &str,
        element: &Element,
    ) -> (Vec<Value<'c>>, Value<'c>, Declaration) {
        // The kernel's last two parameters are the partial values and the number of chunks.
        let mut parameters = self.launcher.parameters(self.module).concat();
        parameters.truncate(parameters.len() - 2);
        let c_type = header::pointer(element.plain().map(|it| it.scalar));
        parameters.push(CParameter::new(self.module.context.pointer(0), c_type, last));
        let (mut given, declaration) = start(self.builder, self.module, name, 32, &parameters);
        let last = given.pop().expect("it has parameters");
        (given, last, declaration)
    }

    fn on_success(&self, status: Value<'c>, then: impl FnOnce()) -> Value<'c> {
        self.builder.when(self.builder.icmp(IntPredicate::EQ, status, status.ty().zero()), then);
        status
    }
}
