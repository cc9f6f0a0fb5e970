//! `spirl inspect`: what a module offers and needs.

mod json;
mod text;

use anyhow::Result;

use crate::files;
use crate::module::ModuleOptions;

/// Describe a module: its entry points, specialisation constants, resources and symbols
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirl inspect shader.spv --json")]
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
            format!("{:#}\n", json::report(&version, &reflection))
        } else {
            text::report(&version, &reflection)
        };
        files::print(report.as_bytes())
    }
}
