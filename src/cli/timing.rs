//! What the commands that run code share: threads, repeats, `printf` and the report of times.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;
use spirl::Compiler;
use spirl::runtime::{Dispatch, Options, Runtime};

use crate::files;

#[derive(clap::Args)]
pub struct RunOptions {
    /// The threads to run on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Run this many times; `run` restores its buffers before each
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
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
        options.printer = Some(Arc::new(move |text| {
            // The channel keeps the first failure, and has no room for the rest.
            let _ = files::print(text).map_err(|error| failures.try_send(error));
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
        host.print_failure.try_recv().map_or(Ok(()), Err)?;
        let mut report = serde_json::json!({"compile_ms": compile_ms, "run_ms": run_ms});
        for (key, value) in details.as_object().into_iter().flatten() {
            report[key] = value.clone();
        }
        if self.json { files::print(format!("{report}\n").as_bytes()) } else { Ok(()) }
    }
}

impl Host {
    pub fn details(&self, dispatch: &Dispatch) -> serde_json::Value {
        serde_json::json!({"simd_width": dispatch.interface().width, "threads": self.runtime.threads()})
    }
}

pub fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *milliseconds += start.elapsed().as_secs_f64() * 1e3;
    result
}
