//! What `run` and `render` share: a shader's resources, the runtime, and what is reported.

pub mod expect;
pub mod fault;
pub mod inputs;
pub mod named;
pub mod timing;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use spirl::Compiler;
use spirl::runtime::{Argument, Dispatch, Kernel, Program};

use crate::arguments::compiler::{CompilerOptions, code_form};
use crate::arguments::module::ModuleOptions;
use crate::arguments::spelling::{self, ArgumentPlace, Spelling};
use crate::arguments::values::{count, for_clap, positive};
use crate::output::{self, Outputs};
use expect::{Answers, ExpectOptions};
use fault::FaultReport;
use inputs::Inputs;
use named::{NamedValue, NamedValues};
use timing::{Host, RunOptions, explain, timed};

#[derive(clap::Args)]
pub struct Resources {
    /// A shader's buffer, image or sampler
    #[arg(long, value_name = "SET.BINDING=ARGUMENT", value_parser = for_clap(spelling::bind))]
    bind: Vec<(ArgumentPlace, Spelling)>,
    /// A shader's push constants, as an array or as numbers
    #[arg(long, value_name = "ARGUMENT", value_parser = for_clap(Spelling::parse), allow_negative_numbers = true)]
    push: Option<Spelling>,
}

impl Resources {
    /// An array of descriptors without a length ends with the last element that is bound.
    fn count_descriptors(&self, compiler: Compiler) -> Compiler {
        let counts = self.bind.iter().filter_map(|(place, _)| match *place {
            ArgumentPlace::Element(binding, index) => Some((index.saturating_add(1), binding)),
            _ => None,
        });
        let ascending = counts.collect::<BTreeSet<_>>().into_iter();
        ascending.fold(compiler, |compiler, (count, binding)| {
            compiler.with_descriptor_count(binding, count)
        })
    }

    /// These arguments, which go by position, and the resources.
    pub fn given(&self, arguments: Vec<Spelling>) -> Vec<(ArgumentPlace, Spelling)> {
        let push = self.push.clone().map(|push| (ArgumentPlace::PushConstants, push));
        (0..)
            .map(ArgumentPlace::Index)
            .zip(arguments)
            .chain(self.bind.iter().cloned())
            .chain(push)
            .collect()
    }
}

#[derive(clap::Args)]
pub struct LaunchOptions {
    #[command(flatten)]
    pub resources: Resources,
    /// A shader's uniform, push constant, specialisation constant or input, as in lights[2].colour=1,0,0
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = for_clap(NamedValue::parse))]
    named: Vec<NamedValue>,
    #[command(flatten)]
    pub compiler: CompilerOptions,
    #[command(flatten)]
    pub run: RunOptions,
    /// Stop with an error at an access outside its object, a data race, a divergent barrier or an endless loop
    #[arg(long)]
    checked: bool,
    /// Do not look for races in a checked run, which is then much faster and uses all threads
    #[arg(long, requires = "checked")]
    allow_races: bool,
    /// Let a read outside a buffer give zeros, and a write there do nothing
    #[arg(long, conflicts_with = "checked")]
    robust: bool,
    /// How often one work-item may go round its loops in a checked run
    #[arg(long, value_name = "N", default_value_t = 100_000_000, value_parser = count::<u32>, requires = "checked")]
    steps: u32,
    /// The rays, calls or hits that each record of a ray-tracing stage has room for [default: 16]
    #[arg(long, value_name = "N", value_parser = positive)]
    events: Option<u32>,
    #[command(flatten)]
    pub expect: ExpectOptions,
    /// Write the code for this launch as LLVM IR (.ll or -), assembly (.s) or an object (.o)
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
}

/// A runtime for one launch.
pub struct LaunchRun<'a> {
    pub options: &'a LaunchOptions,
    pub host: Host,
    pub compile_ms: f64,
}

impl LaunchOptions {
    pub fn start(&self) -> Result<LaunchRun<'_>> {
        let mut compile_ms = 0.0;
        let host = timed(&mut compile_ms, || {
            let compiler = self.resources.count_descriptors(self.compiler.cpu.compiler()?);
            let compiler = self.events.into_iter().fold(compiler, Compiler::with_event_count);
            let addressed =
                self.named.iter().flat_map(NamedValue::addressed).filter(|_| self.checked);
            let compiler = addressed.fold(compiler, Compiler::with_addressed_buffer);
            let compiler = if self.robust { compiler.with_robust_buffers() } else { compiler };
            self.run.start(match (self.checked, self.allow_races) {
                (true, true) => compiler.with_checks(self.steps),
                (true, false) => compiler.with_race_checks(self.steps),
                _ => compiler,
            })
        })?;
        Ok(LaunchRun { options: self, host, compile_ms })
    }

    /// Whether an option is about the CPU's code.
    pub fn needs_cpu(&self) -> bool {
        self.checked || self.robust || self.run.explain || self.emit.is_some()
    }

    fn show(&self, kernel: &Kernel, dispatch: &Dispatch) -> Result<()> {
        // Shaders are often written for the size of one GPU, and nothing in them says so.
        if kernel.is_shader() && kernel.uses_sub_groups() && !self.compiler.cpu.chooses_lanes() {
            let size = dispatch.interface().sub_group_size;
            output::complain(&anyhow!(
                "note: sub-groups have {size} invocations; --sub-group-size sets that"
            ));
        }
        if let Some(path) = &self.emit {
            output::write(path, &dispatch.lowering(code_form(path)?)?.code)?;
        }
        if self.run.explain {
            explain(dispatch)?;
        }
        Ok(())
    }
}

impl LaunchRun<'_> {
    /// The program, and the named values that its specialisation constants have not taken.
    pub fn load(&mut self, options: &ModuleOptions) -> Result<(Program, NamedValues)> {
        let mut named = NamedValues::new(&self.options.named);
        timed(&mut self.compile_ms, || {
            let module = named.specialize(options.load()?, options.spec.specialization())?;
            Ok((Program::new(&self.host.runtime, module)?, named))
        })
    }

    /// Prepares a launch, runs it, and saves the results.
    #[allow(unsafe_code)]
    pub fn launch(
        mut self,
        kernel: &Kernel,
        inputs: &mut Inputs,
        prepare: impl FnOnce(&[Argument]) -> spirl::Result<Dispatch>,
        save: &[(ArgumentPlace, PathBuf)],
    ) -> Result<()> {
        let arguments = inputs.arguments(kernel)?;
        let answers = self.answers(inputs, save)?;
        let dispatch = timed(&mut self.compile_ms, || prepare(&arguments))?;
        self.options.show(kernel, &dispatch)?;

        // SAFETY: the buffers are live, aligned and ours alone. The user vouches for the module, as for
        // any program that they run.
        let run_ms =
            repeat_launch(inputs, self.options.run.repeat, |_| Ok(unsafe { dispatch.run() }?))?;
        let details = self.host.details(&dispatch);
        self.finish(inputs, save, &answers, &run_ms, details)
    }

    /// Fails if a result could not be saved or compared, so that no run is wasted.
    pub fn answers(&self, inputs: &Inputs, save: &[(ArgumentPlace, PathBuf)]) -> Result<Answers> {
        save.iter().try_for_each(|(place, path)| inputs.check_savable(*place, path))?;
        self.options.expect.load(inputs)
    }

    /// Saves the results, and reports the times with the `details` of the device.
    pub fn finish(
        self,
        inputs: &Inputs,
        save: &[(ArgumentPlace, PathBuf)],
        answers: &Answers,
        run_ms: &[f64],
        details: serde_json::Value,
    ) -> Result<()> {
        let mut outputs = Outputs::default();
        save.iter().try_for_each(|(place, path)| inputs.save(*place, path, &mut outputs))?;
        outputs.finish()?;
        answers.check(inputs)?;
        self.options.run.finish(self.host, self.compile_ms, run_ms, details)
    }
}

/// Runs the launch `repeat` times from the same inputs, and returns the milliseconds of each.
pub fn repeat_launch(
    inputs: &mut Inputs,
    repeat: u32,
    launch: impl Fn(&Inputs) -> Result<()>,
) -> Result<Vec<f64>> {
    let originals: Vec<Vec<u8>> =
        inputs.memories().filter(|_| repeat > 1).map(|bytes| bytes.to_vec()).collect();
    let _report = FaultReport::install();
    let run = |_| {
        for (bytes, original) in inputs.memories().zip(&originals) {
            bytes.copy_from_slice(original);
        }
        let mut milliseconds = 0.0;
        timed(&mut milliseconds, || launch(inputs))?;
        Ok(milliseconds)
    };
    (0..repeat).map(run).collect()
}
