//! `spirl compile`, and the choice of exports that it shares with `spirl lower`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirl::{Bundle, CodeForm, Compiler, Export, Module};

use crate::arguments::calls::{Calls, Purpose};
use crate::arguments::compiler::{CompilerOptions, code_form};
use crate::arguments::module::ModuleOptions;
use crate::arguments::values;
use crate::{Usage, output};

const HELP: &str = "\
The arguments of --call and --accumulate are those of `spirl map`, with types in place of files:
  f32, u8x4, struct        an array of such elements
  uniform:f32, data:f32    a parameter for one value, or for a pointer
  f32:1.5                  a value that is fixed in the code

Examples:
  spirl compile saxpy.spv -o kernels.o --header kernels.h --cpu x86-64-v3
  spirl compile elements.spv --call square f32 --call scale _ uniform:f32 --name apply -o apply.o --header apply.h";

/// Compile kernels, chains and reductions into an object file with a C header
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Compile {
    #[command(flatten)]
    module: ModuleOptions,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    exports: Exports,
    /// The file for an object (.o), assembly (.s) or LLVM IR (.ll)
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The file for the C header
    #[arg(long, value_name = "FILE.h")]
    header: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Exports {
    #[command(flatten)]
    pub calls: Calls,
    /// The name of the chain or the reduction [default: its last function's, and _all]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Export a plain function too, under a new name
    #[arg(long = "export", value_name = "OLD=NEW", value_parser = renaming)]
    functions: Vec<(String, String)>,
    /// A hint for the loops over work-items, as in `#pragma clang loop`
    #[arg(long, value_name = "KEY[=VALUE]")]
    loop_hint: Vec<String>,
    /// The triple to compile for: x86-64 or AArch64, on Linux [default: that of --cpu]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

fn renaming(text: &str) -> Result<(String, String)> {
    let (old, new) = values::assignment(text, "square=my_square")?;
    Ok((old.trim().into(), new.trim().into()))
}

impl Exports {
    /// Whether more is asked for than the work-group function of one entry point.
    pub fn needs_bundle(&self) -> bool {
        !self.calls.is_empty() || !self.functions.is_empty() || self.name.is_some()
    }

    pub fn compiler(&self, options: &CompilerOptions) -> Result<Compiler> {
        let compiler = options.cpu.for_target(self.target.as_deref())?;
        let hinted = self
            .loop_hint
            .iter()
            .try_fold(compiler, |compiler, hint| compiler.with_loop_hint(hint));
        Ok(hinted.map_err(|error| Usage(error.to_string()))?)
    }

    /// The entry point that is named; or, without calls, every one.
    pub fn bundle(
        &self,
        module: &Module,
        options: &CompilerOptions,
        form: CodeForm,
    ) -> Result<Bundle> {
        ensure!(
            self.name.is_none() || !self.calls.is_empty(),
            Usage("--name needs --call or --accumulate".into())
        );
        let entries = match &options.entry {
            Some(name) => vec![name.clone()],
            None if self.calls.is_empty() => {
                module.reflect().entry_points.into_iter().map(|entry| entry.name).collect()
            }
            None => Vec::new(),
        };
        let group_size = options.group_size();
        let mut exports: Vec<_> =
            entries.into_iter().map(|name| Export::EntryPoint { name, group_size }).collect();
        if let Some(last) = self.calls.spelled(Purpose::Compile)?.last() {
            let name = self.name.clone().unwrap_or_else(|| format!("{}_all", last.call.function));
            exports.insert(0, Export::Pipeline { name, pipeline: self.calls.for_code(module)? });
        }
        exports
            .extend(self.functions.iter().cloned().map(|(old, new)| Export::Function { old, new }));
        ensure!(
            !exports.is_empty(),
            "the module has no entry point; name a function with --call or --export"
        );
        Ok(self.compiler(options)?.bundle(module, &exports, form)?)
    }
}

impl Compile {
    pub fn run(self) -> Result<()> {
        let form = if self.output.extension().is_none() {
            CodeForm::Object
        } else {
            code_form(&self.output)?
        };
        let module = self.exports.calls.load(&self.module)?;
        let bundle = self.exports.bundle(&module, &self.compiler, form)?;
        let header = self.header.as_deref().map(|path| (path, bundle.header.as_bytes()));
        output::write_all([(&*self.output, &*bundle.code)].into_iter().chain(header))
    }
}
