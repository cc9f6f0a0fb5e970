//! The way of a round trip through LLVM IR.

use rustc_hash::FxHashSet;

use crate::{Dialect, Error, Ir, Module, Result, TranslateOptions, WriteOptions};

/// The bitcode that a Kernel module is on its way out, in the dialect that its writer reads.
pub fn to_bitcode(module: &Module, dialect: Dialect, optimize: bool) -> Result<Vec<u8>> {
    if !module.is_kernel() {
        return Err(Error::usage("this route is for Kernel modules; a shader needs another tool"));
    }
    let source_argument_types = dialect == Dialect::Spirv;
    let options =
        TranslateOptions { dialect, optimize, source_argument_types, ..Default::default() };
    Ok(module.translate(&options)?.bitcode())
}

/// The module that comes back from bitcode, with no extension that the original lacks.
pub fn from_bitcode(original: &Module, bitcode: &[u8]) -> Result<Module> {
    Ir::parse(bitcode)?.write(&WriteOptions::default().allowing(original.reflect().extensions))
}

/// The first symbol that only the result imports. No trip should leave one.
pub fn new_import(original: &Module, result: &Module) -> Option<String> {
    let known: FxHashSet<_> = original.reflect().imports.into_iter().map(|it| it.name).collect();
    result.reflect().imports.into_iter().map(|it| it.name).find(|it| !known.contains(it))
}
