//! `spirl translate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spirl::{Dialect, TranslateOptions};

use crate::files;
use crate::module::ModuleOptions;

/// Translate a module into LLVM IR
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirl translate kernel.spv --builtins opencl2.0 -o kernel.bc")]
pub struct Translate {
    #[command(flatten)]
    module: ModuleOptions,
    /// Where to write: bitcode for a name that ends in .bc, otherwise text [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to spell built-in operations
    #[arg(long, value_name = "DIALECT", default_value = "opencl1.2")]
    builtins: Builtins,
    /// Keep only this entry point and what it reaches
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Builtins {
    /// OpenCL C's functions, with the atomics and barriers of version 1.2
    #[value(name = "opencl1.2")]
    OpenCl12,
    /// OpenCL C's functions, with the atomics and barriers of version 2.0
    #[value(name = "opencl2.0")]
    OpenCl20,
    /// __spirv_* functions and target("spirv.*") types
    Spirv,
}

impl Translate {
    pub fn run(self) -> Result<()> {
        let mut options = TranslateOptions::default();
        options.entry = self.entry;
        options.dialect = match self.builtins {
            Builtins::OpenCl12 => Dialect::OpenCl12,
            Builtins::OpenCl20 => Dialect::OpenCl20,
            Builtins::Spirv => Dialect::Spirv,
        };
        let translation = self
            .module
            .load()?
            .translate(&options)
            .with_context(|| files::name(&self.module.input))?;
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        let is_bitcode = files::has_suffix(output, "bc");
        let bytes =
            if is_bitcode { translation.bitcode() } else { translation.text().into_bytes() };
        // The process ends now, which frees the IR faster than LLVM does.
        std::mem::forget(translation);
        files::write(output, &bytes)
    }
}
