//! `spirl translate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirl::{Dialect, Gpu, Module, TranslateOptions, Translation};

use crate::arguments::module::{SpecOptions, linked_name};
use crate::arguments::values;
use crate::{Usage, batch, heap, input, output};

/// Translate modules into LLVM IR
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spirl translate saxpy.spv --builtins opencl2.0 -o saxpy.bc
  spirl translate saxpy.spv elements.spv --link
  spirl translate . --out-dir ir")]
pub struct Translate {
    /// SPIR-V modules, folders of them, or - for standard input
    #[arg(value_name = "IN.spv", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    spec: SpecOptions,
    /// Where to write: bitcode for a name that ends in .bc, otherwise text [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Translate each module to a file in this folder, on all cores
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "link"])]
    out_dir: Option<PathBuf>,
    /// What to write, whatever the output is called
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Link the modules into one. An output that ends in .spv gets it as SPIR-V
    #[arg(long)]
    link: bool,
    /// How to spell built-in operations
    #[arg(long, value_name = "DIALECT", default_value = "opencl1.2")]
    builtins: Builtins,
    /// Keep only this entry point and what it reaches
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Run LLVM's optimiser on the IR
    #[arg(short = 'O', long)]
    optimize: bool,
    /// Keep the specialisation constants that have no --spec as calls, so that -O keeps every variant
    #[arg(long)]
    keep_spec: bool,
    /// Write kernels that llc compiles for a GPU
    #[arg(long, value_parser = ["nvptx64", "amdgcn"], conflicts_with_all = ["builtins", "keep_spec", "addrspace_map"])]
    target: Option<String>,
    /// The GPU, such as sm_90 or gfx1100 [default: sm_75, gfx90a]
    #[arg(long, value_name = "NAME", requires = "target")]
    cpu: Option<String>,
    /// Renumber address spaces, as in 0=5,4=0
    #[arg(long, value_name = "OLD=NEW", value_delimiter = ',', value_parser = renumbering)]
    addrspace_map: Vec<(u32, u32)>,
}

fn renumbering(text: &str) -> Result<(u32, u32)> {
    let (old, new) = values::assignment(text, "0=5")?;
    Ok((values::count(old)?, values::count(new)?))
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// Text
    Ll,
    /// Bitcode
    Bc,
}

impl Form {
    fn suffix(self) -> &'static str {
        match self {
            Self::Ll => "ll",
            Self::Bc => "bc",
        }
    }

    fn bytes(self, translation: &Translation) -> Vec<u8> {
        match self {
            Self::Ll => translation.text().into_bytes(),
            Self::Bc => translation.bitcode(),
        }
    }
}

impl Translate {
    pub fn run(self) -> Result<()> {
        self.gpu()?;
        if let Some(folder) = &self.out_dir {
            let form = self.emit.unwrap_or(Form::Ll);
            return batch::convert(&self.inputs, folder, form.suffix(), |input, progress| {
                let name = input::name(input);
                let translation = self.translate(&self.spec.load(input)?, &name)?;
                if !translation.notes().is_empty() {
                    progress.suspend(|| print_notes(&translation, &name));
                }
                Ok(form.bytes(&translation))
            });
        }
        heap::prefer_huge_pages();
        let name = linked_name(&self.inputs);
        let module = match &self.inputs[..] {
            _ if self.link => self.spec.load_linked(&self.inputs)?,
            [input] if !input.is_dir() => self.spec.load(input)?,
            _ => bail!(Usage("several modules need --out-dir or --link".into())),
        };
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        if self.emit.is_none() && input::has_suffix(output, "spv") {
            ensure!(self.link, Usage("only --link writes SPIR-V; name a .ll or .bc file".into()));
            // Linking again writes the values of `--spec` as the defaults.
            return output::write(output, &Module::link(&[module])?.to_bytes());
        }
        let translation = self.translate(&module, &name)?;
        print_notes(&translation, &name);
        let by_name = if input::has_suffix(output, "bc") { Form::Bc } else { Form::Ll };
        let bytes = self.emit.unwrap_or(by_name).bytes(&translation);
        // The process ends now, which frees the IR faster than LLVM does.
        std::mem::forget((module, translation));
        output::write(output, &bytes)
    }

    fn gpu(&self) -> Result<Option<Gpu>, Usage> {
        let gpu = self.target.as_deref().map(|target| Gpu::new(target, self.cpu.as_deref()));
        gpu.transpose().map_err(|error| Usage(error.to_string()))
    }

    fn translate(&self, module: &Module, name: &str) -> Result<Translation> {
        let mut options = TranslateOptions::default();
        options.entry = self.entry.clone();
        options.optimize = self.optimize;
        options.keep_spec = self.keep_spec;
        options.dialect = match self.builtins {
            Builtins::OpenCl12 => Dialect::OpenCl12,
            Builtins::OpenCl20 => Dialect::OpenCl20,
            Builtins::Spirv => Dialect::Spirv,
        };
        options.address_spaces = self.addrspace_map.iter().copied().collect();
        let translation = match self.gpu()? {
            Some(gpu) => module.translate_for(&gpu, &options),
            None => module.translate(&options),
        };
        translation.with_context(|| name.to_owned())
    }
}

pub fn print_notes(translation: &Translation, name: &str) {
    for note in translation.notes() {
        output::complain(&anyhow!("{name}: {note}"));
    }
}
