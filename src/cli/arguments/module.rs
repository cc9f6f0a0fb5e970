//! The options that name and specialise a module.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
#[cfg(feature = "llvm")]
use spirl::WriteOptions;
use spirl::{Limits, Module, Specialization};

#[cfg(feature = "llvm")]
use super::source::SourceOptions;
use super::values;
use crate::input;

#[derive(clap::Args)]
pub struct ModuleOptions {
    /// The module as SPIR-V, LLVM IR or OpenCL C, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    pub spec: SpecOptions,
}

#[derive(clap::Args)]
pub struct SpecOptions {
    /// The value of a specialisation constant
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = assignment)]
    values: Vec<(u32, String)>,
    #[cfg(feature = "llvm")]
    #[command(flatten)]
    source: SourceOptions,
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

    /// The values, as they are written on a command line.
    #[cfg(feature = "llvm")]
    pub fn words(&self) -> Vec<String> {
        self.values.iter().map(|(id, value)| format!("--spec={id}={value}")).collect()
    }

    pub fn load(&self, path: &Path) -> Result<Module> {
        self.load_with(path, &self.specialization())
    }

    pub fn load_with(&self, path: &Path, specialization: &Specialization) -> Result<Module> {
        let bytes = input::read(path)?;
        #[cfg(feature = "llvm")]
        if let Some(module) = self.write(path, &bytes, &WriteOptions::for_running())? {
            let is_plain = *specialization == Specialization::default();
            let module = if is_plain { Ok(module) } else { module.specialize(specialization) };
            return module.with_context(|| input::name(path));
        }
        Module::parse_with(&bytes, specialization, &Limits::default())
            .with_context(|| input::name(path))
    }

    /// The module of a file that holds LLVM IR or OpenCL C.
    #[cfg(feature = "llvm")]
    pub fn write(
        &self,
        path: &Path,
        bytes: &[u8],
        options: &WriteOptions,
    ) -> Result<Option<Module>> {
        let write = || {
            Ok::<_, anyhow::Error>(
                self.source.read(path, bytes)?.map(|ir| ir.write(options)).transpose()?,
            )
        };
        write().with_context(|| input::name(path))
    }

    /// The modules as one, in which any of them may have the constants.
    #[cfg(feature = "llvm")]
    pub fn load_linked(&self, paths: &[PathBuf]) -> Result<Module> {
        let load = |path: &PathBuf| self.load_with(path, &Specialization::default());
        self.link(paths, &paths.iter().map(load).collect::<Result<Vec<_>>>()?)
    }

    #[cfg(feature = "llvm")]
    pub fn link(&self, paths: &[PathBuf], modules: &[Module]) -> Result<Module> {
        Module::link(modules)
            .and_then(|linked| linked.specialize(&self.specialization()))
            .with_context(|| linked_name(paths))
    }
}

/// What a message calls the modules together.
#[cfg(feature = "llvm")]
pub fn linked_name(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| input::name(path)).collect::<Vec<_>>().join(" + ")
}

fn assignment(text: &str) -> Result<(u32, String)> {
    let (id, value) = values::assignment(text, "3=1.5")?;
    Ok((values::count(id)?, value.trim().into()))
}
