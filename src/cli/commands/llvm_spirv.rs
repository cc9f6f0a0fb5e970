//! The command line of Khronos' `llvm-spirv`, for runtimes that start that program.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, CommandFactory, Parser};
use spirl::reflect::{ConstantType, SpecConstant};
use spirl::{Dialect, Module, Specialization, TranslateOptions};

use crate::arguments::source::Allowance;
use crate::{bitcode, input, output};

/// Writes LLVM IR as SPIR-V, or with -r the reverse. This is spirl, with the options of llvm-spirv.
#[derive(Parser)]
#[command(name = "llvm-spirv", args_override_self = true, args = WITHOUT_EFFECT.iter().map(ignored))]
pub struct LlvmSpirv {
    /// The LLVM IR, or with -r the SPIR-V module
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Translate SPIR-V to LLVM bitcode
    #[arg(short)]
    reverse: bool,
    /// Where to write [default: the input, with the suffix .spv or .bc]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to spell built-in operations
    #[arg(long, value_name = "ENV", default_value = "CL1.2")]
    spirv_target_env: Environment,
    /// How SPV-IR holds built-in variables
    #[arg(long, value_name = "FORMAT", default_value = "function")]
    spirv_builtin_format: BuiltinFormat,
    #[command(flatten)]
    allowed: Allowance,
    /// Whether a written kernel may be contracted: never, or where its IR allows that
    #[arg(long, value_name = "WHEN", value_parser = ["off", "on", "fast"], default_value = "on")]
    spirv_fp_contract: String,
    /// Values for specialisation constants, such as "3:i32:7 8:f32:1.5"
    #[arg(long, value_name = "LIST", default_value = "")]
    spec_const: String,
    /// List the specialisation constants
    #[arg(long)]
    spec_const_info: bool,
    /// Has no effect: the names of a kernel's arguments are always written
    #[arg(long)]
    spirv_gen_kernel_arg_name_md: bool,
    /// Restore the attributes and metadata in NonSemantic.AuxData
    #[arg(long)]
    spirv_preserve_auxdata: bool,
    /// Restore the types and qualifiers of arguments that the module holds as strings
    #[arg(long)]
    preserve_ocl_kernel_arg_type_metadata_through_string: bool,
    /// Print the versions of spirl and of the LLVM whose bitcode it writes
    #[arg(long)]
    version: bool,
}

/// The options that tune Khronos' writer and have no counterpart here, and whether each needs a value.
const WITHOUT_EFFECT: &[(&str, bool)] = &[
    ("spirv-allow-extra-diexpressions", false),
    ("spirv-allow-unknown-intrinsics", false),
    ("spirv-debug-info-version", true),
    ("spirv-erase-cl-md", false),
    ("spirv-ext-inst", true),
    ("spirv-lower-const-expr", false),
    ("spirv-mem2reg", false),
    ("spirv-replace-fmuladd-with-ocl-mad", false),
    ("spirv-use-llvm-backend-target", false),
    ("spirv-verify-regularize-passes", false),
];

fn ignored(&(name, needs_value): &(&'static str, bool)) -> Arg {
    let option = Arg::new(name).long(name).hide(true);
    if needs_value { option } else { option.num_args(0..=1).require_equals(true) }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Environment {
    #[value(name = "CL1.2")]
    OpenCl12,
    #[value(name = "CL2.0")]
    OpenCl20,
    #[value(name = "SPV-IR")]
    Spirv,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum BuiltinFormat {
    Function,
    Global,
}

impl LlvmSpirv {
    /// The options, if the program was started as `llvm-spirv` or `llvm-spirv-VERSION`.
    pub fn if_called() -> Option<Self> {
        let mut words = std::env::args_os().peekable();
        let name = Path::new(words.peek()?).file_name()?.to_str()?;
        name.starts_with("llvm-spirv").then(|| Self::parse_from(words.map(Self::with_two_dashes)))
    }

    /// LLVM's programs take a long option after one dash too.
    fn with_two_dashes(word: OsString) -> OsString {
        let name = word.to_str().and_then(|word| word.strip_prefix('-')?.split('=').next());
        let is_long = |name| {
            name == "help" || Self::command().get_arguments().any(|it| it.get_long() == Some(name))
        };
        if name.is_some_and(is_long) {
            [OsStr::new("-"), &word].into_iter().collect()
        } else {
            word
        }
    }

    pub fn run(self) -> Result<()> {
        if self.version {
            let (own, (major, minor, patch)) = (env!("CARGO_PKG_VERSION"), spirl::llvm_version());
            let text = format!("spirl {own}\n  LLVM version {major}.{minor}.{patch}\n");
            return output::print(text);
        }
        let (name, bytes) = (input::name(&self.input), input::read(&self.input)?);
        if !self.reverse && !self.spec_const_info {
            let mut options = self.allowed.options()?;
            options.contraction_off = self.spirv_fp_contract == "off";
            options.leaks_ir = true;
            let module = bitcode::parse(&self.input, &bytes)
                .and_then(|ir| ir.write(&options))
                .context(name)?;
            return output::write(&self.output_path("spv")?, &module.to_bytes());
        }
        crate::heap::prefer_huge_pages();
        let module = Module::parse(&bytes).context(name.clone())?;
        if !self.reverse {
            return output::print(listing(&module.reflect().spec_constants)?);
        }
        let translation = self.translate(module).context(name.clone())?;
        super::translate::print_notes(&translation, &name);
        let bitcode = translation.bitcode();
        // The process ends now, which frees the IR faster than LLVM does.
        std::mem::forget(translation);
        output::write(&self.output_path("bc")?, &bitcode)
    }

    fn output_path(&self, suffix: &str) -> Result<PathBuf> {
        Ok(match &self.output {
            Some(output) => output.clone(),
            None if input::is_standard(&self.input) => self.input.clone(),
            None if input::has_suffix(&self.input, suffix) => {
                bail!("{} would be replaced; use -o", input::name(&self.input))
            }
            None => self.input.with_extension(suffix),
        })
    }

    fn translate(&self, mut module: Module) -> Result<spirl::Translation> {
        if let Some((major, minor)) =
            self.allowed.spirv_max_version.filter(|&it| module.version() > it)
        {
            let found = module.version();
            bail!("SPIR-V {}.{} is past --spirv-max-version={major}.{minor}", found.0, found.1);
        }
        let allowed = self.allowed.options()?;
        if !allowed.extensions.is_empty() {
            for name in module.reflect().extensions {
                ensure!(allowed.rule_for(&name) != Some(false), "--spirv-ext refuses {name}");
            }
        }
        if !self.spec_const.trim().is_empty() {
            let constants = module.reflect().spec_constants;
            module = module.specialize(&specialization(&self.spec_const, &constants)?)?;
        }
        let mut options = TranslateOptions::default();
        options.dialect = match self.spirv_target_env {
            Environment::OpenCl12 => Dialect::OpenCl12,
            Environment::OpenCl20 => Dialect::OpenCl20,
            Environment::Spirv => Dialect::Spirv,
        };
        options.builtin_globals = self.spirv_builtin_format == BuiltinFormat::Global;
        options.auxiliary_data = self.spirv_preserve_auxdata;
        options.source_argument_types = self.preserve_ocl_kernel_arg_type_metadata_through_string;
        Ok(module.translate(&options)?)
    }
}

/// The type of a constant as `llvm-spirv` spells it.
fn spelling(constant: &SpecConstant) -> String {
    if constant.ty == ConstantType::Bool { "i1".into() } else { constant.ty.to_string() }
}

fn listing(constants: &[SpecConstant]) -> Result<String> {
    let count = constants.len();
    let mut text = format!("Number of scalar specialization constants in the module = {count}\n");
    for constant @ SpecConstant { id, bytes, .. } in constants {
        let ty = spelling(constant);
        writeln!(text, "Spec const id = {id}, size in bytes = {bytes}, type = {ty}")?;
    }
    Ok(text)
}

/// Reads `ID:TYPE:VALUE` words. Only the size has to fit: runtimes give a float's bits as an integer.
fn specialization(list: &str, constants: &[SpecConstant]) -> Result<Specialization> {
    let mut specialization = Specialization::default();
    for word in list.split_whitespace() {
        let (id, bytes, bits) = assignment(word).with_context(|| {
            format!("--spec-const: {word:?} is not a number, a type and a value, as in 3:i32:7")
        })?;
        if let Some(other) = constants.iter().find(|it| it.id == id && it.bytes != bytes) {
            bail!("--spec-const: {word:?} does not fit a constant of type {}", spelling(other));
        }
        specialization.set_bits(id, bits);
    }
    Ok(specialization)
}

/// A constant's id, with the size and the bits of its value.
fn assignment(word: &str) -> Option<(u32, u64, u64)> {
    let [id, ty, value] = word.split(':').collect::<Vec<_>>()[..] else { return None };
    let width = ty.get(1..)?.parse::<u64>().ok()?;
    let (bits, is_finite) = match ty {
        "i1" | "i8" | "i16" | "i32" | "i64" => {
            (value.parse().ok().filter(|&bits| bits <= u64::MAX >> (64 - width))?, true)
        }
        "f16" => {
            let number = half::f16::from_f64(value.parse().ok()?);
            (number.to_bits().into(), number.is_finite())
        }
        "f32" => {
            let number: f32 = value.parse().ok()?;
            (number.to_bits().into(), number.is_finite())
        }
        "f64" => {
            let number: f64 = value.parse().ok()?;
            (number.to_bits(), number.is_finite())
        }
        _ => return None,
    };
    // `inf` and `nan` are meant, but digits that give an infinity have overflowed.
    if !is_finite && value.contains(char::is_numeric) {
        return None;
    }
    Some((id.parse().ok()?, width.div_ceil(8), bits))
}
