//! `spirl run`.

mod inputs;
mod spelling;
mod texture;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;
use spirl::CodeForm;
use spirl::runtime::{Dispatch, Grid, Options, Program, Runtime};

use crate::compiler::{CompilerOptions, Size};
use crate::fault::FaultReport;
use crate::module::ModuleOptions;
use crate::{files, lower};
use inputs::Inputs;
use spelling::{Slot, Spelling, for_clap};

const HELP: &str = "\
An argument is one of:
  FILE.npy, FILE.png, zeros:f32:480x640   a buffer
  i32:5, f32:1,2,3,4                      a scalar, or a vector or struct; i8 to u64, f16, f32, f64
  local:BYTES                             local memory
  image:[FORMAT:]BUFFER                   an image; a format is rgba8, srgba8, r32f, rg16ui and so on
  sampler:nearest|linear,clamp-to-edge|clamp|repeat|mirror[,normalized]

The module runs as native code, and without --checked nothing keeps it inside its buffers.

Examples:
  spirl run saxpy.spv --global 1000 --arg f32:2 --arg x.npy --arg y.npy --save 2=out.npy
  spirl run blur.spv --groups 80,60 --bind 0.0=in.png --bind 0.1=zeros:u8:480x640x4 --save 0.1=out.png";

/// Run a kernel or a compute shader on the CPU
#[derive(clap::Args)]
#[command(after_help = HELP, group = clap::ArgGroup::new("range").args(["global", "groups"]).required(true))]
pub struct Run {
    #[command(flatten)]
    module: ModuleOptions,
    /// The work-items in all
    #[arg(long, value_name = "X[,Y[,Z]]")]
    global: Option<Size>,
    /// The groups in all, each of the size that the module or --local gives
    #[arg(long, value_name = "X[,Y[,Z]]")]
    groups: Option<Size>,
    /// The first global id
    #[arg(long, value_name = "X[,Y[,Z]]")]
    offset: Option<Size>,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// A kernel's next argument
    #[arg(long = "arg", value_name = "ARGUMENT", value_parser = for_clap(spelling::argument))]
    arguments: Vec<Spelling>,
    /// A shader's buffer, image or sampler
    #[arg(long, value_name = "SET.BINDING=ARGUMENT", value_parser = for_clap(spelling::bind))]
    bind: Vec<(Slot, Spelling)>,
    /// A shader's push constants, as an array or as numbers
    #[arg(long, value_name = "ARGUMENT", value_parser = for_clap(spelling::argument))]
    push: Option<Spelling>,
    /// Save a buffer or image after the run, as .npy or .png; - prints it
    #[arg(long, value_name = "INDEX|SET.BINDING=FILE", value_parser = for_clap(spelling::save))]
    save: Vec<(Slot, PathBuf)>,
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

impl Run {
    pub fn run(self) -> Result<()> {
        let mut compile_ms = 0.0;
        let (report_failure, print_failure) = mpsc::sync_channel(1);
        let runtime = timed(&mut compile_ms, || self.runtime(report_failure))?;
        let module = timed(&mut compile_ms, || self.module.load())?;
        let kernel = timed(&mut compile_ms, || {
            Program::new(&runtime, module)?.kernel(self.compiler.entry.as_deref())
        })?;

        let mut inputs = Inputs::load(&kernel, &self.given())?;
        let arguments = inputs.arguments(&kernel)?;
        self.save.iter().try_for_each(|(slot, path)| inputs.check_savable(*slot, path))?;
        let dispatch = timed(&mut compile_ms, || kernel.prepare(self.grid(), &arguments))?;
        self.show(&dispatch)?;

        let run_ms = launch(&dispatch, &mut inputs, self.repeat)?;
        // Files first, so that a reader who closes the pipe loses none of them.
        let (printed, written): (Vec<_>, Vec<_>) =
            self.save.iter().partition(|(_, path)| files::is_standard(path));
        written.iter().chain(&printed).try_for_each(|(slot, path)| inputs.save(*slot, path))?;
        print_failure.try_recv().map_or(Ok(()), Err)?;
        let report = serde_json::json!({
            "compile_ms": compile_ms,
            "run_ms": run_ms,
            "simd_width": dispatch.interface().width,
            "threads": runtime.threads(),
        });
        if self.json { files::print(format!("{report}\n").as_bytes()) } else { Ok(()) }
    }

    fn runtime(&self, failures: mpsc::SyncSender<anyhow::Error>) -> Result<Runtime> {
        let mut options = Options::for_application();
        options.compiler = self.compiler.compiler()?;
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

    fn given(&self) -> Vec<(Slot, Spelling)> {
        let arguments = (0..).map(Slot::Index).zip(self.arguments.iter().cloned());
        let push = self.push.clone().map(|push| (Slot::PushConstants, push));
        arguments.chain(self.bind.iter().cloned()).chain(push).collect()
    }

    fn grid(&self) -> Grid<'_> {
        let mut grid = match (&self.groups, &self.global) {
            (Some(Size(count)), _) => Grid::groups(count),
            (None, global) => Grid::items(global.as_ref().map_or(&[], |Size(size)| size)),
        };
        if let Some(Size(size)) = &self.compiler.local {
            grid = grid.with_group_size(size);
        }
        self.offset.as_ref().map_or(grid, |Size(offset)| grid.with_offset(offset))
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

/// Runs the launch `repeat` times from the same inputs, and returns the milliseconds of each.
#[allow(unsafe_code)]
fn launch(dispatch: &Dispatch, inputs: &mut Inputs, repeat: u32) -> Result<Vec<f64>> {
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

fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *milliseconds += start.elapsed().as_secs_f64() * 1e3;
    result
}
