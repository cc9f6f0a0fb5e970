//! `spirl translate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirl::{Dialect, Gpu, Module, TranslateOptions, Translation};

use crate::arguments::module::{SpecOptions, linked_name};
use crate::arguments::source::Allowance;
use crate::arguments::values;
use crate::{Usage, batch, heap, input, output};

/// Translate SPIR-V into LLVM IR, or LLVM IR and OpenCL C into SPIR-V
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spirl translate saxpy.spv --builtins opencl2.0 -o saxpy.bc
  spirl translate saxpy.spv elements.spv --link
  spirl translate saxpy.cl -o written.spv
  spirl translate . --out-dir ir")]
pub struct Translate {
    /// Modules as SPIR-V, LLVM IR or OpenCL C, folders of SPIR-V, or - for standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    spec: SpecOptions,
    /// Where to write: SPIR-V for a name that ends in .spv, bitcode for .bc, otherwise text [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Translate each module to a file in this folder, on all cores
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "link"])]
    out_dir: Option<PathBuf>,
    /// What to write, whatever the output is called
    #[arg(long, value_name = "FORM")]
    emit: Option<OutputForm>,
    /// Link the modules into one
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
    #[command(flatten)]
    allowed: Allowance,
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum OutputForm {
    /// LLVM IR as text
    Ll,
    /// LLVM IR as bitcode
    Bc,
    /// SPIR-V
    Spv,
}

impl OutputForm {
    fn suffix(self) -> &'static str {
        match self {
            Self::Ll => "ll",
            Self::Bc => "bc",
            Self::Spv => "spv",
        }
    }

    fn bytes(self, translation: &Translation) -> Vec<u8> {
        if self == Self::Bc { translation.bitcode() } else { translation.text().into_bytes() }
    }
}

impl Translate {
    pub fn run(self) -> Result<()> {
        self.gpu()?;
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        let by_name = [OutputForm::Bc, OutputForm::Spv]
            .into_iter()
            .find(|it| input::has_suffix(output, it.suffix()));
        let form = self.emit.or(by_name).unwrap_or(OutputForm::Ll);
        if form == OutputForm::Spv && !self.link {
            let is_for_ir =
                self.optimize || self.keep_spec || self.entry.is_some() || self.target.is_some();
            let problem =
                "-O, --entry, --keep-spec and --target are for LLVM IR; name a .ll or .bc file";
            ensure!(!is_for_ir, Usage(problem.into()));
        }
        if let Some(folder) = &self.out_dir {
            return batch::convert(&self.inputs, folder, form.suffix(), |input, progress| {
                if form == OutputForm::Spv {
                    return self.spirv(&[input.into()]);
                }
                let name = input::name(input);
                let translation = self.translate(&self.spec.load(input)?, &name)?;
                if !translation.notes().is_empty() {
                    progress.suspend(|| print_notes(&translation, &name));
                }
                Ok(form.bytes(&translation))
            });
        }
        let is_one = matches!(&self.inputs[..], [input] if !input.is_dir());
        ensure!(self.link || is_one, Usage("several modules need --out-dir or --link".into()));
        if form == OutputForm::Spv {
            return output::write(output, &self.spirv(&self.inputs)?);
        }
        heap::prefer_huge_pages();
        let name = linked_name(&self.inputs);
        let module = if self.link {
            self.spec.load_linked(&self.inputs)?
        } else {
            self.spec.load(&self.inputs[0])?
        };
        let translation = self.translate(&module, &name)?;
        print_notes(&translation, &name);
        let bytes = form.bytes(&translation);
        // The process ends now, which frees the IR faster than LLVM does.
        std::mem::forget((module, translation));
        output::write(output, &bytes)
    }

    /// The inputs as one module of SPIR-V.
    fn spirv(&self, inputs: &[PathBuf]) -> Result<Vec<u8>> {
        let (mut options, mut modules) = (self.allowed.options()?, Vec::new());
        options.leaks_ir = self.out_dir.is_none() && inputs.len() == 1;
        for path in inputs {
            let bytes = input::read(path)?;
            modules.push(match self.spec.write(path, &bytes, &options)? {
                Some(module) => module,
                None if self.link => Module::parse(&bytes).with_context(|| input::name(path))?,
                None => bail!(Usage(format!(
                    "{} is SPIR-V already; name a .ll or .bc file, or add --link",
                    input::name(path)
                ))),
            });
        }
        if !self.link && self.spec.words().is_empty() {
            return Ok(modules[0].to_bytes());
        }
        // Linking again writes the values of `--spec` as the defaults.
        Ok(Module::link(&[self.spec.link(inputs, &modules)?])?.to_bytes())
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
