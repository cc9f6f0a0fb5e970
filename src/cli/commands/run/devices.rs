//! `spirl run --device`: a Vulkan device in place of the CPU, or as a check on it.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use spirl::roundtrip::{Mismatch, Tolerance};
use spirl::runtime::{Argument, Device, Grid, Kernel};
use spirl::{Parameter, ParameterKind};

use crate::Usage;
use crate::arguments::spelling::ArgumentPlace;
use crate::launch::inputs::Inputs;
use crate::launch::timing::timed;
use crate::launch::{LaunchOptions, LaunchRun, repeat_launch};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum DeviceKind {
    Cpu,
    Vulkan,
}

#[derive(clap::Args)]
pub struct DeviceOptions {
    /// Where a compute shader runs; cpu,vulkan runs both and reports the first elements that differ
    #[arg(long, value_name = "DEVICE[,DEVICE]", value_delimiter = ',', default_value = "cpu")]
    device: Vec<DeviceKind>,
}

impl DeviceOptions {
    pub fn check(&self, launch: &LaunchOptions) -> Result<()> {
        if !self.device.contains(&DeviceKind::Cpu) && launch.needs_cpu() {
            bail!(Usage(
                "--checked, --robust, --explain and --emit need the cpu among the devices".into()
            ));
        }
        if self.device.contains(&DeviceKind::Vulkan)
            && launch.compiler.cpu.sub_group_size.is_some()
            && self.device.len() == 1
        {
            bail!(Usage("--sub-group-size is for the cpu; a Vulkan device takes its own".into()));
        }
        Ok(())
    }

    /// Runs the launch on each device. With both, what is saved, expected and timed is the CPU's.
    #[allow(unsafe_code)]
    pub fn launch(
        &self,
        mut session: LaunchRun,
        kernel: &Kernel,
        grid: Grid,
        inputs: &mut Inputs,
        save: &[(ArgumentPlace, PathBuf)],
    ) -> Result<()> {
        let prepare = |arguments: &[Argument]| kernel.prepare(grid, arguments);
        if !self.device.contains(&DeviceKind::Vulkan) {
            return session.launch(kernel, inputs, prepare, save);
        }
        inputs.arguments(kernel)?;
        let (options, answers) = (session.options, session.answers(inputs, save)?);
        let device = Device::vulkan()?;
        // SAFETY: the user vouches for the module.
        let shader = timed(&mut session.compile_ms, || unsafe { device.load(kernel) })?;
        // SAFETY: the buffers are live and ours alone. The user vouches for the module.
        let run = |inputs: &Inputs| Ok(unsafe { shader.run(grid, &inputs.arguments(kernel)?) }?);
        if !self.device.contains(&DeviceKind::Cpu) {
            let run_ms = repeat_launch(inputs, options.run.repeat, run)?;
            return session.finish(
                inputs,
                save,
                &answers,
                &run_ms,
                serde_json::json!({"device": device.name()}),
            );
        }

        let mut kept: Vec<_> = inputs.memories().map(|bytes| bytes.to_vec()).collect();
        session.compile_ms = 0.0;
        session.launch(kernel, inputs, prepare, save)?;
        // After this swap the inputs are as they were given, and `kept` holds the CPU's results.
        for (bytes, kept) in inputs.memories().zip(&mut kept) {
            bytes.swap_with_slice(kept);
        }
        repeat_launch(inputs, 1, run)?;
        let report = differences(kernel, inputs, &kept, &options.expect.tolerance.tolerance())?;
        ensure!(report.is_empty(), "the cpu and {} disagree{report}", device.name());
        Ok(())
    }
}

/// A line for each of the first numbers that differ in each buffer.
fn differences(
    kernel: &Kernel,
    on_vulkan: &Inputs,
    on_cpu: &[Vec<u8>],
    tolerance: &Tolerance,
) -> Result<String> {
    let mut report = String::new();
    for ((slot, array), on_cpu) in on_vulkan.arrays().zip(on_cpu) {
        let is_here = |it: &Parameter| it.binding.map(ArgumentPlace::Binding) == Some(slot);
        let Some(index) = kernel.parameters().iter().position(is_here) else { continue };
        let Parameter { name, kind, .. } = &kernel.parameters()[index];
        // The shader's types say how to compare a buffer. The array's own type is used for an image, and
        // for floats, which the shader may have packed into integers.
        let ty = array.scalar().filter(|ty| ty.is_float() || *kind != ParameterKind::Buffer);
        let mismatches = tolerance.mismatches(kernel, index, ty, [on_cpu, &array.data])?;
        for Mismatch { place, values: [cpu, vulkan], .. } in mismatches {
            write!(report, "\n  {slot} ({name}) at {place}: cpu {cpu}, vulkan {vulkan}")?;
        }
    }
    Ok(report)
}
