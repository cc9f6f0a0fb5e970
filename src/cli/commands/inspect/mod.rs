//! `spirl inspect`: what a module offers and needs.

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
        if self.json {
            return output::print(indented_json(&module.reflect_json()));
        }
        let (major, minor) = module.version();
        output::print(text::report(&format!("{major}.{minor}"), &module.reflect()))
    }
}
