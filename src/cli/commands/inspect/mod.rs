//! `spirl inspect`: what a module offers and needs.

mod json;
mod text;

use anyhow::Result;

use crate::arguments::module::ModuleOptions;
use crate::output;
use crate::text::indented_json;

/// Describe a module: its entry points, specialisation constants, resources and symbols
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirl inspect life.spv --json")]
pub struct Inspect {
    #[command(flatten)]
    module: ModuleOptions,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let module = self.module.load()?;
        let ((major, minor), reflection) = (module.version(), module.reflect());
        let version = format!("{major}.{minor}");
        let report = if self.json {
            indented_json(&json::report(&version, &reflection))
        } else {
            text::report(&version, &reflection)
        };
        output::print(report)
    }
}
