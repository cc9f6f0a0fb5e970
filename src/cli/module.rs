//! The options that name and specialise a module.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spirl::{Limits, Module, Specialization};

use crate::files;

#[derive(clap::Args)]
pub struct ModuleOptions {
    /// The SPIR-V module, or - for standard input
    #[arg(value_name = "IN.spv")]
    pub input: PathBuf,
    #[command(flatten)]
    pub spec: SpecOptions,
}

#[derive(clap::Args, Default)]
pub struct SpecOptions {
    /// The value of a specialisation constant
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = assignment)]
    values: Vec<(u32, String)>,
}

impl ModuleOptions {
    pub fn load(&self) -> Result<Module> {
        self.spec.load(&self.input)
    }
}

impl SpecOptions {
    pub fn specialization(&self) -> Specialization {
        let mut specialization = Specialization::default();
        for (id, value) in &self.values {
            specialization.set(*id, value);
        }
        specialization
    }

    /// As they are written on a command line.
    #[cfg(feature = "llvm")]
    pub fn words(&self) -> Vec<String> {
        self.values.iter().map(|(id, value)| format!("--spec={id}={value}")).collect()
    }

    pub fn load(&self, path: &Path) -> Result<Module> {
        Module::parse_with(&files::read(path)?, &self.specialization(), &Limits::default())
            .with_context(|| files::name(path))
    }
}

fn assignment(text: &str) -> Result<(u32, String), &'static str> {
    let parts = text
        .split_once('=')
        .and_then(|(id, value)| Some((id.trim().parse().ok()?, value.trim().into())));
    parts.ok_or("expected the constant's number, = and its value")
}
