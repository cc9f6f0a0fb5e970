//! A module, and all that is done with one without running it in the caller's memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use spirl::roundtrip::{self, DiffOptions};
use spirl::source::{Clang, Source};
use spirl::{CodeForm, Dialect, Format, Gpu, Ir, Specialization, TranslateOptions, WriteOptions};

use crate::error::{Result, usage};
use crate::runtime::Options;

#[pyclass(frozen, module = "spirl._native")]
pub struct Module(pub Arc<spirl::Module>);

#[derive(FromPyObject)]
struct Comparison {
    entry: Option<String>,
    seed: u64,
    effort: u32,
    ulp: u64,
    abs: f64,
    rel: f64,
    strict_interface: bool,
}

fn specialization(values: &BTreeMap<u32, String>) -> Specialization {
    let mut specialization = Specialization::default();
    values.iter().for_each(|(id, value)| _ = specialization.set(*id, value));
    specialization
}

/// The module that some work makes while other threads run Python.
fn made(py: Python, work: impl FnOnce() -> spirl::Result<spirl::Module> + Send) -> Result<Module> {
    Ok(Module(py.detach(work)?.into()))
}

fn write(ir: Ir, extensions: Option<&str>) -> spirl::Result<spirl::Module> {
    let Some(rules) = extensions else { return ir.write(&WriteOptions::for_running()) };
    let mut options = WriteOptions::default();
    options.add_extension_rules(rules)?;
    ir.write(&options)
}

#[pymethods]
impl Module {
    #[staticmethod]
    fn parse(py: Python, bytes: &[u8], is_ir: bool, extensions: Option<&str>) -> Result<Self> {
        match Format::of(bytes).map_or(is_ir, |it| it != Format::Spirv) {
            true => made(py, || write(Ir::parse(bytes)?, extensions)),
            false => made(py, || spirl::Module::parse(bytes)),
        }
    }

    #[staticmethod]
    fn compile(
        py: Python,
        text: &[u8],
        path: Option<PathBuf>,
        standard: Option<&str>,
        arguments: Vec<OsString>,
        extensions: Option<&str>,
    ) -> Result<(Self, String)> {
        let (mut clang, mut log) = (Clang::default(), String::new());
        (clang.standard, clang.arguments, clang.keeps_lines) = (standard, arguments, true);
        let source = path.as_deref().map_or(Source::Text(text), Source::File);
        match made(py, || write(clang.compile(source, &mut log)?, extensions)) {
            Err(error) if !log.is_empty() => Err(error.with_log(&log)),
            module => Ok((module?, log)),
        }
    }

    #[staticmethod]
    fn link(py: Python, modules: Vec<PyRef<Self>>) -> Result<Self> {
        let modules: Vec<_> = modules.iter().map(|it| spirl::Module::clone(&it.0)).collect();
        made(py, || spirl::Module::link(&modules))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn specialize(&self, py: Python, values: BTreeMap<u32, String>) -> Result<Self> {
        made(py, || self.0.specialize(&specialization(&values)))
    }

    fn reflect(&self) -> String {
        self.0.reflect_json().to_string()
    }

    fn translate(
        &self,
        py: Python,
        builtins: &str,
        entry: Option<String>,
        optimize: bool,
        gpu: Option<(String, Option<String>)>,
        as_bitcode: bool,
    ) -> Result<(Vec<u8>, Vec<String>)> {
        let mut options = TranslateOptions::default();
        (options.entry, options.optimize) = (entry, optimize);
        options.dialect = match builtins {
            "opencl1.2" => Dialect::OpenCl12,
            "opencl2.0" => Dialect::OpenCl20,
            "spirv" => Dialect::Spirv,
            _ => {
                return Err(usage(format_args!(
                    "`{builtins}` is not opencl1.2, opencl2.0 or spirv"
                )));
            }
        };
        let translate = || -> spirl::Result<_> {
            let translation = match gpu {
                Some((target, cpu)) => {
                    self.0.translate_for(&Gpu::new(&target, cpu.as_deref())?, &options)
                }
                None => self.0.translate(&options),
            }?;
            let bytes = if as_bitcode { translation.bitcode() } else { translation.text().into() };
            Ok((bytes, translation.notes().iter().map(ToString::to_string).collect()))
        };
        Ok(py.detach(translate)?)
    }

    fn lower(
        &self,
        py: Python,
        options: Options,
        entry: Option<&str>,
        local: Option<[u64; 3]>,
        form: &str,
    ) -> Result<(Vec<u8>, String)> {
        let form = match form {
            "ir" => CodeForm::Ir,
            "assembly" => CodeForm::Assembly,
            _ => return Err(usage(format_args!("`{form}` is not ir or assembly"))),
        };
        let compiler = options.unchecked_compiler()?;
        let lowering = py.detach(|| compiler.lower(&self.0, entry, local, form))?;
        Ok((lowering.code, lowering.explanation))
    }

    fn diff(
        &self,
        py: Python,
        other: &Self,
        how: Comparison,
        constants: BTreeMap<u32, String>,
        is_specialized: bool,
    ) -> Result<String> {
        let compare = || {
            let mut options = DiffOptions::default();
            (options.entry, options.seed) = (how.entry.as_deref(), how.seed);
            (options.effort, options.strict_interface) =
                (NonZeroU32::new(how.effort), how.strict_interface);
            (options.tolerance.ulp, options.tolerance.absolute, options.tolerance.relative) =
                (how.ulp, how.abs, how.rel);
            (options.specialization, options.is_specialized) =
                (specialization(&constants), is_specialized);
            self.0.diff(&other.0, &options).map(|diff| diff.to_json().to_string())
        };
        Ok(py.detach(compare)?)
    }

    fn to_bitcode(&self, py: Python, optimize: bool) -> Result<Vec<u8>> {
        Ok(py.detach(|| roundtrip::to_bitcode(&self.0, Dialect::Spirv, optimize))?)
    }

    fn written_again(&self, py: Python, bitcode: &[u8]) -> Result<Self> {
        made(py, || roundtrip::from_bitcode(&self.0, bitcode))
    }

    fn new_import(&self, result: &Self) -> Option<String> {
        roundtrip::new_import(&self.0, &result.0)
    }
}
