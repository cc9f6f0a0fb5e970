//! `spirl stub`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use spirl::{Binding, MemRefType, StubOptions};

use crate::arguments::module::ModuleOptions;
use crate::arguments::spelling::binding;
use crate::arguments::values;
use crate::{Usage, input, output};

/// Write a host function that launches a compute shader through libspirl_launch
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirl stub scale.spv --name scale -o scale.o --header scale.h")]
pub struct Stub {
    #[command(flatten)]
    module: ModuleOptions,
    /// The entry point, if the module has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The function's name [default: launch_ENTRY]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The type of a buffer's memref, such as 0.1=2:f32 [default: from the shader's own type]
    #[arg(long, value_name = "SET.BINDING=RANK:TYPE", value_parser = memref)]
    memref: Vec<(Binding, MemRefType)>,
    /// The file for LLVM IR (.ll), bitcode (.bc) or an object (.o)
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Also write a C header
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
}

impl Stub {
    pub fn run(self) -> Result<()> {
        let has = |suffix| input::has_suffix(&self.output, suffix);
        let form: fn(&spirl::Stub) -> &[u8] = if has("ll") || self.output.extension().is_none() {
            |stub| stub.text.as_bytes()
        } else if has("bc") {
            |stub| &stub.bitcode
        } else if has("o") {
            |stub| &stub.object
        } else {
            bail!(Usage(format!("{} does not end in .ll, .bc or .o", self.output.display())))
        };
        let mut options = StubOptions::default();
        (options.entry, options.name) = (self.entry, self.name);
        options.memrefs.extend(self.memref);
        let stub = self.module.load()?.stub(&options);
        let stub = stub.with_context(|| input::name(&self.module.input))?;
        let header = self.header.as_deref().map(|path| (path, stub.header.as_bytes()));
        output::write_all([(&*self.output, form(&stub))].into_iter().chain(header))
    }
}

fn memref(text: &str) -> Result<(Binding, MemRefType)> {
    let (place, ty) = values::assignment(text, "0.1=2:f32")?;
    Ok((binding(place)?, ty.parse()?))
}
