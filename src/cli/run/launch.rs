//! What `run` and `render` share: a shader's resources, the runtime, and what is reported.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;
use spirl::CodeForm;
use spirl::runtime::{Argument, Dispatch, Kernel, Options, Runtime};

use super::expect::ExpectOptions;
use super::inputs::Inputs;
use super::spelling::{self, Slot, Spelling, for_clap};
use crate::compiler::CompilerOptions;
use crate::fault::FaultReport;
use crate::{files, lower};

#[derive(clap::Args)]
pub struct Resources {
    /// A shader's buffer, image or sampler
    #[arg(long, value_name = "SET.BINDING=ARGUMENT", value_parser = for_clap(spelling::bind))]
    bind: Vec<(Slot, Spelling)>,
    /// A shader's push constants, as an array or as numbers
    #[arg(long, value_name = "ARGUMENT", value_parser = for_clap(spelling::argument))]
    push: Option<Spelling>,
}

impl Resources {
    /// These arguments, which go by position, and the resources.
    pub fn given(&self, arguments: Vec<Spelling>) -> Vec<(Slot, Spelling)> {
        let push = self.push.clone().map(|push| (Slot::PushConstants, push));
        (0..).map(Slot::Index).zip(arguments).chain(self.bind.iter().cloned()).chain(push).collect()
    }
}

#[derive(clap::Args)]
pub struct LaunchOptions {
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub compiler: CompilerOptions,
    /// The threads to run on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Run this many times, restoring the buffers before each
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Stop with an error at an access outside its object, a divergent barrier or an endless loop
    #[arg(long)]
    checked: bool,
    /// How often one work-item may go round its loops in a checked run
    #[arg(long, value_name = "N", default_value_t = 100_000_000, requires = "checked")]
    steps: u32,
    #[command(flatten)]
    expect: ExpectOptions,
    /// Print the times, the SIMD width and the threads as JSON
    #[arg(long)]
    json: bool,
    /// Print the plan for this launch in words
    #[arg(long)]
    explain: bool,
    /// Write the code for this launch as LLVM IR (.ll or -), assembly (.s) or an object (.o)
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
}

/// A runtime for one launch.
pub struct Session<'a> {
    options: &'a LaunchOptions,
    pub runtime: Runtime,
    pub compile_ms: f64,
    print_failure: mpsc::Receiver<anyhow::Error>,
}

impl LaunchOptions {
    pub fn start(&self) -> Result<Session<'_>> {
        let mut compile_ms = 0.0;
        let (report_failure, print_failure) = mpsc::sync_channel(1);
        let runtime = timed(&mut compile_ms, || self.runtime(report_failure))?;
        Ok(Session { options: self, runtime, compile_ms, print_failure })
    }

    fn runtime(&self, failures: mpsc::SyncSender<anyhow::Error>) -> Result<Runtime> {
        let mut options = Options::for_application();
        options.compiler = self.compiler.cpu.compiler()?;
        if self.checked {
            options.compiler = options.compiler.with_checks(self.steps);
        }
        options.threads = self.threads.map_or(options.threads, |threads| threads as usize);
        options.eager = true;
        options.printer = Some(Arc::new(move |text| {
            // The channel keeps the first failure, and has no room for the rest.
            let _ = files::print(text).map_err(|error| failures.try_send(error));
        }));
        Ok(Runtime::new(options)?)
    }

    fn show(&self, dispatch: &Dispatch) -> Result<()> {
        if let Some(path) = &self.emit {
            files::write(path, &dispatch.lowering(lower::code_form(path)?)?.code)?;
        }
        if self.explain {
            files::print(dispatch.lowering(CodeForm::Ir)?.explanation.as_bytes())?;
        }
        Ok(())
    }
}

impl Session<'_> {
    /// Prepares a launch, runs it, and saves the results.
    pub fn launch(
        mut self,
        kernel: &Kernel,
        mut inputs: Inputs,
        prepare: impl FnOnce(&[Argument]) -> spirl::Result<Dispatch>,
        save: &[(Slot, PathBuf)],
    ) -> Result<()> {
        let arguments = inputs.arguments(kernel)?;
        save.iter().try_for_each(|(slot, path)| inputs.check_savable(*slot, path))?;
        let answers = self.options.expect.load(&inputs)?;
        let dispatch = timed(&mut self.compile_ms, || prepare(&arguments))?;
        self.options.show(&dispatch)?;

        let run_ms = repeat_launch(&dispatch, &mut inputs, self.options.repeat)?;
        let verdict = answers.check(&inputs);
        // Files first, so that a reader who closes the pipe loses none of them.
        let (printed, written): (Vec<_>, Vec<_>) =
            save.iter().partition(|(_, path)| files::is_standard(path));
        let saved =
            written.iter().chain(&printed).try_for_each(|(slot, path)| inputs.save(*slot, path));
        verdict.and(saved)?;
        self.print_failure.try_recv().map_or(Ok(()), Err)?;
        let report = serde_json::json!({
            "compile_ms": self.compile_ms,
            "run_ms": run_ms,
            "simd_width": dispatch.interface().width,
            "threads": self.runtime.threads(),
        });
        if self.options.json { files::print(format!("{report}\n").as_bytes()) } else { Ok(()) }
    }
}

/// Runs the launch `repeat` times from the same inputs, and returns the milliseconds of each.
#[allow(unsafe_code)]
fn repeat_launch(dispatch: &Dispatch, inputs: &mut Inputs, repeat: u32) -> Result<Vec<f64>> {
    let originals: Vec<Vec<u8>> =
        inputs.memories().filter(|_| repeat > 1).map(|bytes| bytes.to_vec()).collect();
    let _report = FaultReport::install();
    let run = |_| {
        inputs
            .memories()
            .zip(&originals)
            .for_each(|(bytes, original)| bytes.copy_from_slice(original));
        let mut milliseconds = 0.0;
        // SAFETY: the buffers are live, aligned and ours alone. The user vouches for the module, as for
        // any program that they run.
        timed(&mut milliseconds, || unsafe { dispatch.run() })?;
        Ok(milliseconds)
    };
    (0..repeat).map(run).collect()
}

pub fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *milliseconds += start.elapsed().as_secs_f64() * 1e3;
    result
}
