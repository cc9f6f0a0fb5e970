//! `spirl run`.

mod devices;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::arguments::module::ModuleOptions;
use crate::arguments::range::RangeOptions;
use crate::arguments::spelling::{self, ArgumentPlace, Spelling};
use crate::arguments::values::for_clap;
use crate::launch::LaunchOptions;
use crate::launch::inputs::Inputs;
use crate::launch::timing::timed;
use devices::DeviceOptions;

const HELP: &str = "\
An argument is one of:
  FILE.npy, FILE.png, zeros:f32:480x640   a buffer
  i32:5, f32:1,2,3,4                      a scalar, or a vector or struct; i8 to u64, f16, f32, f64
  local:BYTES                             local memory
  image:[FORMAT:]BUFFER                   an image; a format is rgba8, srgba8, r32f, rg16ui and so on
  mips:[FORMAT:]BUFFER[+BUFFER...]        a shader's mip chain: all its levels, or the first alone
  sampler:nearest|linear,clamp-to-edge|clamp|repeat|mirror[,normalized]
      and for a shader min=, mip=, y=, z=, border=, compare=, bias=, min-lod= and max-lod=

The module runs as native code, and without --checked nothing keeps it inside its buffers.

Examples:
  spirl run saxpy.spv --global 4 --arg f32:2 --arg counting.npy --arg counting.npy --save 2=-
  spirl run mandelbrot.spv --global 640,480 --arg zeros:u8:480x640x4 --arg i32:200 --save 0=set.png
  spirl run scale.spv --groups 1 --bind 0.0=counting.npy --bind 0.1=zeros:f32:4 --save 0.1=out.npy";

/// Run a kernel or a shader on the CPU, or a compute shader on a Vulkan device
#[derive(clap::Args)]
#[command(after_help = HELP, group = clap::ArgGroup::new("range").required(true))]
pub struct Run {
    #[command(flatten)]
    module: ModuleOptions,
    #[command(flatten)]
    range: RangeOptions,
    /// A kernel's next argument, or the next input or output of a pipeline's stage
    #[arg(long = "arg", value_name = "ARGUMENT", value_parser = for_clap(Spelling::parse), allow_negative_numbers = true)]
    arguments: Vec<Spelling>,
    /// Save a buffer or image after the run, as .npy or .png; - prints it
    #[arg(long, value_name = "INDEX|SET.BINDING=FILE", value_parser = for_clap(spelling::place_and_file))]
    save: Vec<(ArgumentPlace, PathBuf)>,
    #[command(flatten)]
    devices: DeviceOptions,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Run {
    pub fn run(self) -> Result<()> {
        self.devices.check(&self.launch)?;
        let mut session = self.launch.start()?;
        let (program, mut named) = session.load(&self.module)?;
        let kernel = timed(&mut session.compile_ms, || {
            program.kernel(self.launch.compiler.entry.as_deref())
        })?;
        let grid = self.range.grid(self.launch.compiler.local.as_ref()).context("no range")?;
        // An input that is named takes its place among the arguments.
        let mut arguments = self.arguments.clone();
        for (index, parameter) in
            kernel.parameters().iter().enumerate().filter(|it| it.1.port.is_some())
        {
            let invocations = self.range.end(kernel.group_size(grid)?[0]);
            if let Some(source) = named.input(parameter, invocations)? {
                arguments.insert(index.min(arguments.len()), Spelling::Array(source));
            }
        }
        let mut inputs = Inputs::load(&kernel, &self.launch.resources.given(arguments), named)?;
        self.devices.launch(session, &kernel, grid, &mut inputs, &self.save)
    }
}
