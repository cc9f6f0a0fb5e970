//! `spirl lower`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use spirl::CodeForm;

use super::compile::Exports;
use crate::arguments::compiler::{CompilerOptions, code_form};
use crate::arguments::module::ModuleOptions;
use crate::{Usage, input, output, text};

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
    /// Stop after a step of the lowering, and give its IR
    #[arg(long, value_name = "STEP", conflicts_with = "explain")]
    dump_after: Option<String>,
    /// Start at this step, with the LLVM IR of one work-item as the input
    #[arg(long, value_name = "STEP", requires = "dump_after")]
    start_before: Option<String>,
    /// The file for LLVM IR (.ll), assembly (.s) or an object (.o) [default: IR on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Lower {
    pub fn run(self) -> Result<()> {
        if let Some(step) = &self.dump_after {
            return output::write(
                self.output.as_deref().unwrap_or("-".as_ref()),
                self.dump(step)?.as_bytes(),
            );
        }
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

    fn dump(&self, step: &str) -> Result<String> {
        let (options, path) = (&self.compiler, &self.module.input);
        let form = self.output.as_deref().map_or(Ok(CodeForm::Ir), code_form)?;
        if self.exports.needs_bundle() || form != CodeForm::Ir {
            return Err(Usage("--dump-after gives the LLVM IR of one kernel, so it goes with no export and no .s or .o".into()).into());
        }
        let compiler = self.exports.compiler(options)?;
        if let Some(first) = &self.start_before {
            let ir = String::from_utf8(input::read(path)?).with_context(|| input::name(path))?;
            return compiler.dump_steps(&ir, first, step).with_context(|| input::name(path));
        }
        let module = self.exports.calls.load(&self.module)?;
        Ok(compiler.dump(&module, options.entry.as_deref(), options.group_size(), step)?)
    }
}
