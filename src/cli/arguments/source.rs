//! Inputs that become a module only by being written as one: LLVM IR and OpenCL C.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spirl::source::{Clang, STANDARDS, Source};
use spirl::{Format, Ir, WriteOptions};

use super::values;
use crate::{bitcode, input};

#[derive(clap::Args)]
pub struct SourceOptions {
    /// Define a macro for OpenCL C
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<OsString>,
    /// Look for the files that OpenCL C includes in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The version of OpenCL C, also as -cl-std [default: CL1.2]
    #[arg(long, value_name = "VERSION", value_parser = clap::builder::PossibleValuesParser::new(STANDARDS))]
    cl_std: Option<String>,
}

/// `-cl-std` as compilers spell it, which clap would take for a row of short options.
pub fn with_two_dashes(word: OsString) -> OsString {
    let is_standard = word.to_str().is_some_and(|word| word.split('=').next() == Some("-cl-std"));
    if is_standard { [OsString::from("-"), word].into_iter().collect() } else { word }
}

impl SourceOptions {
    /// The IR that a file holds or compiles to, or `None` if it should be SPIR-V.
    pub fn read(&self, path: &Path, bytes: &[u8]) -> Result<Option<Ir>> {
        let is_ir = match Format::of(bytes) {
            Some(Format::Spirv) => return Ok(None),
            Some(_) => true,
            None => input::has_suffix(path, "ll") || input::has_suffix(path, "bc"),
        };
        if is_opencl_c(path, bytes) {
            // A pipe cannot be read again.
            return self
                .compile(if path.is_file() { Source::File(path) } else { Source::Text(bytes) })
                .map(Some);
        }
        Ok(if is_ir { Some(bitcode::parse(path, bytes)?) } else { None })
    }

    fn compile(&self, source: Source) -> Result<Ir> {
        let macros = self.macros.iter().map(|it| ("-D", it.as_os_str()));
        let folders = self.folders.iter().map(|it| ("-I", it.as_os_str()));
        let mut clang = Clang::default();
        clang.arguments = macros
            .chain(folders)
            .flat_map(|(option, value)| [option.into(), value.into()])
            .collect();
        (clang.standard, clang.keeps_lines) = (self.cl_std.as_deref(), true);
        let mut log = String::new();
        let ir = clang.compile(source, &mut log);
        // The outcome stands, whether or not anyone hears the warnings.
        let _ = io::stderr().write_all(log.as_bytes());
        Ok(ir?)
    }
}

/// By its name, or if it has none by a word that only a kernel's source has.
fn is_opencl_c(path: &Path, bytes: &[u8]) -> bool {
    if path.extension().is_some() {
        return input::has_suffix(path, "cl");
    }
    let text = String::from_utf8_lossy(bytes);
    let has = |word| text.contains(word);
    Format::of(bytes).is_none() && (has("__kernel") || has("kernel void")) && !has("OpCapability")
}

// What SPIR-V that is written to a file may use.
#[derive(clap::Args)]
pub struct Allowance {
    /// The latest version of SPIR-V to allow [default: 1.6]
    #[arg(long, value_name = "VERSION", value_parser = values::version)]
    pub spirv_max_version: Option<(u8, u8)>,
    /// The extensions to allow (+NAME, +all) and to refuse (-NAME, -all); the last word counts
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    spirv_ext: Vec<String>,
}

impl Allowance {
    pub fn options(&self) -> Result<WriteOptions> {
        let mut options = WriteOptions::default();
        options.max_version = self.spirv_max_version.unwrap_or(options.max_version);
        options.add_extension_rules(&self.spirv_ext.join(",")).context("--spirv-ext")?;
        Ok(options)
    }
}
