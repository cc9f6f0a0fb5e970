//! What the commands that run code share: threads, repeats, `printf` and the report of times.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;
use spirl::runtime::{Dispatch, Options, Runtime};
use spirl::{CodeForm, Compiler};

use crate::arguments::values::positive;
use crate::{output, text};

#[derive(clap::Args)]
pub struct RunOptions {
    /// The threads to run on [default: SPIRL_THREADS, or one for each core]
    #[arg(long, value_name = "N", value_parser = positive)]
    threads: Option<u32>,
    /// Run this many times; `run` restores its buffers before each
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = positive)]
    pub repeat: u32,
    /// Print the times, the SIMD width and the threads as JSON
    #[arg(long)]
    json: bool,
    /// Print the plan for this launch in words
    #[arg(long)]
    pub explain: bool,
}

/// A runtime whose `printf` goes to standard output.
pub struct Host {
    pub runtime: Runtime,
    print_failure: mpsc::Receiver<anyhow::Error>,
}

impl RunOptions {
    pub fn start(&self, compiler: Compiler) -> Result<Host> {
        let (failures, print_failure) = mpsc::sync_channel(1);
        let mut options = Options::for_application();
        options.compiler = compiler;
        options.threads = self.threads.map_or(options.threads, |threads| threads as usize);
        options.eager = true;
        options.printer = Some(Arc::new(move |printed| {
            // The channel keeps the first failure, and has no room for the rest.
            let _ = output::print(printed).map_err(|error| failures.try_send(error));
        }));
        Ok(Host { runtime: Runtime::new(options)?, print_failure })
    }

    /// Reports the times, with the `details` of what ran the code.
    pub fn finish(
        &self,
        host: Host,
        compile_ms: f64,
        run_ms: &[f64],
        details: serde_json::Value,
    ) -> Result<()> {
        if let Ok(error) = host.print_failure.try_recv() {
            return Err(error);
        }
        let mut report = serde_json::json!({"compile_ms": compile_ms, "run_ms": run_ms});
        for (key, value) in details.as_object().into_iter().flatten() {
            report[key] = value.clone();
        }
        if self.json { output::print(text::json(&report)) } else { Ok(()) }
    }
}

impl Host {
    pub fn details(&self, dispatch: &Dispatch) -> serde_json::Value {
        let interface = dispatch.interface();
        serde_json::json!({
            "simd_width": interface.width,
            "sub_group_size": interface.sub_group_size,
            "threads": self.runtime.threads(),
        })
    }
}

/// Prints the plan of a launch in words.
pub fn explain(dispatch: &Dispatch) -> Result<()> {
    output::print(text::lines(dispatch.lowering(CodeForm::Ir)?.explanation.lines()))
}

/// Adds the time that the work takes to `milliseconds`.
pub fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *milliseconds += start.elapsed().as_secs_f64() * 1e3;
    result
}
