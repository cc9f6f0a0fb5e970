//! The functions of a reduction: its steps one by one, for a caller's own threads, and all at once.

use super::Assembly;
use super::header;
use super::launcher::{BOUNDS, Grid, Typed, start, with_memory};
use crate::Result;
use crate::abi::Facts;
use crate::element::{Element, Expansion, Helpers, MAIN, STRANDS};
use crate::llvm::{Builder, IntPredicate};

const STEPS: [&str; 4] = ["_init", "_combine", "_finish", "_accumulate"];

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

        let (module, context) = (&self.module, self.module.context);
        let (builder, number) = (&Builder::new(context), |value: u64| context.i64(value as i64));
        let step = |index: usize| module.function(&names[index]).expect("it is defined");
        let ending_in = |name, element: &Element| {
            // The kernel's last two parameters are the partial values and the number of chunks.
            let mut parameters = launcher.parameters(module).concat();
            parameters.truncate(parameters.len() - 2);
            parameters.push(Typed::new(
                context.pointer(0),
                header::pointer(element.plain().map(|it| it.scalar)),
                name,
            ));
            parameters
        };
        let succeeded = |status| builder.icmp(IntPredicate::EQ, status, context.i32(0));
        let bytes = helpers.accumulator.bytes;

        let (values, accumulate) =
            start(builder, module, &names[3], 32, &ending_in("accumulator", &helpers.accumulator));
        let (&accumulator, given) = values.split_last().expect("it has parameters");
        builder.ret(Some(with_memory(builder, module, number(STRANDS * bytes), |partials| {
            let is_valid = Grid::between(builder, &given[..BOUNDS.len()]).is_valid;
            let grid = launcher.settle(
                builder,
                Grid { is_valid, ..Grid::between(builder, &[0, STRANDS, 0, 1, 0, 1].map(number)) },
            );
            let status = launcher.launch(
                builder,
                module,
                &grid,
                [0, u64::MAX].map(number),
                &[given, &[partials, number(1)]].concat(),
            );
            let absorb = |offset| {
                _ = builder.call(step(1), &[accumulator, builder.offset(partials, offset)])
            };
            builder.when(succeeded(status), || {
                builder.repeat(number(0), number(STRANDS * bytes), number(bytes), absorb)
            });
            status
        })));

        let (values, whole) =
            start(builder, module, &name, 32, &ending_in("result", expansion.result()));
        let (&result, given) = values.split_last().expect("it has parameters");
        builder.ret(Some(with_memory(builder, module, number(bytes), |accumulator| {
            builder.call(step(0), &[accumulator]);
            let status = builder.call(step(3), &[given, &[accumulator]].concat());
            builder.when(succeeded(status), || _ = builder.call(step(2), &[result, accumulator]));
            status
        })));
        [accumulate, whole].into_iter().for_each(|declaration| self.publish("reduce", declaration));
        Ok(())
    }
}
