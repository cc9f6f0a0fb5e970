//! The options that name and specialise a module.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spirl::{Limits, Module, Specialization};

use super::values;
use crate::input;

#[derive(clap::Args)]
pub struct ModuleOptions {
    /// The SPIR-V module, or - for standard input
    #[arg(value_name = "IN.spv")]
    pub input: PathBuf,
    #[command(flatten)]
    pub spec: SpecOptions,
}

#[derive(clap::Args)]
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
        load_with(path, &self.specialization())
    }

    /// The modules as one, in which any of them may have the constants.
    #[cfg(feature = "llvm")]
    pub fn load_linked(&self, paths: &[PathBuf]) -> Result<Module> {
        let modules = paths.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?;
        Module::link(&modules)
            .and_then(|linked| linked.specialize(&self.specialization()))
            .with_context(|| linked_name(paths))
    }
}

/// A module whose constants have their defaults.
#[cfg(feature = "llvm")]
pub fn load(path: &Path) -> Result<Module> {
    load_with(path, &Specialization::default())
}

/// What a message calls the modules together.
#[cfg(feature = "llvm")]
pub fn linked_name(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| input::name(path)).collect::<Vec<_>>().join(" + ")
}

fn load_with(path: &Path, specialization: &Specialization) -> Result<Module> {
    Module::parse_with(&input::read(path)?, specialization, &Limits::default())
        .with_context(|| input::name(path))
}

fn assignment(text: &str) -> Result<(u32, String)> {
    let (id, value) = values::assignment(text, "3=1.5")?;
    Ok((values::count(id)?, value.trim().into()))
}
