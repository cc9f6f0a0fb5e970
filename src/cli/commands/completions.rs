//! `spirl completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::Command;
use crate::output;

/// Print a script that completes this command's options in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(spirl completions bash)")]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator would offer hidden commands too.
        let all = Command::command();
        let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut command =
            clap::Command::new("spirl").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "spirl", &mut script);
        output::print(script)
    }
}
