//! `spirl lower`.

use std::path::PathBuf;

use anyhow::Result;
use spirl::CodeForm;

use super::compile::Exports;
use crate::arguments::compiler::{CompilerOptions, code_form};
use crate::arguments::module::ModuleOptions;
use crate::{output, text};

/// Expand a kernel into a vectorised work-group function
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  spirl lower mandelbrot.spv --local 64,4 --cpu x86-64-v3 --explain"
)]
pub struct Lower {
    #[command(flatten)]
    module: ModuleOptions,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    exports: Exports,
    /// Print the plan in words; the code is then written only with -o
    #[arg(long)]
    explain: bool,
    /// The file for LLVM IR (.ll), assembly (.s) or an object (.o) [default: IR on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Lower {
    pub fn run(self) -> Result<()> {
        let output = self.output.or_else(|| (!self.explain).then(|| "-".into()));
        let form = output.as_deref().map_or(Ok(CodeForm::Ir), code_form)?;
        let (options, module) = (&self.compiler, self.exports.calls.load(&self.module)?);
        let (code, explanation) = if self.exports.needs_bundle() {
            self.exports.bundle(&module, options, form).map(|it| (it.code, it.explanation))?
        } else {
            let compiler = self.exports.compiler(options)?;
            let lowering =
                compiler.lower(&module, options.entry.as_deref(), options.group_size(), form)?;
            (lowering.code, lowering.explanation)
        };
        if self.explain {
            output::print(text::lines(explanation.lines()))?;
        }
        output.map_or(Ok(()), |path| output::write(&path, &code))
    }
}
