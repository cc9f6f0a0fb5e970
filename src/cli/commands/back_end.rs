//! `spirl back-end`, the child process in which a round trip translates a module and writes it again.
//!
//! LLVM's SPIR-V back end takes its options from the process, and ends the process on IR that it cannot
//! handle. So it is no part of the library.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetTriple};
use spirl::reflect::AddressingModel;
use spirl::{Dialect, roundtrip};

use crate::arguments::module::SpecOptions;
use crate::{Usage, output};

/// The status for a module that spirl cannot take, which is that of a [`Usage`].
pub const REFUSED: i32 = 2;

/// The extensions of kernels that the back end knows, less `SPV_`. It is allowed those that the original has.
const EXTENSIONS: &str = "EXT_arithmetic_fence EXT_image_raw10_raw12 EXT_optnone \
    EXT_relaxed_printf_string_address_space EXT_shader_atomic_float16_add EXT_shader_atomic_float_add \
    EXT_shader_atomic_float_min_max INTEL_2d_block_io INTEL_bfloat16_conversion INTEL_cache_controls \
    INTEL_float_controls2 INTEL_fp_max_error INTEL_function_pointers INTEL_inline_assembly \
    INTEL_kernel_attributes INTEL_long_composites INTEL_media_block_io INTEL_memory_access_aliasing \
    INTEL_optnone INTEL_split_barrier INTEL_subgroups INTEL_usm_storage_classes \
    INTEL_variable_length_array KHR_bfloat16 KHR_bit_instructions KHR_cooperative_matrix \
    KHR_expect_assume KHR_float_controls KHR_float_controls2 KHR_integer_dot_product KHR_linkonce_odr \
    KHR_no_integer_wrap_decoration KHR_shader_clock KHR_subgroup_rotate KHR_uniform_group_instructions";

/// Translate a kernel module to bitcode, and that to SPIR-V again
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  spirl back-end saxpy.spv saxpy.bc result.spv")]
pub struct BackEnd {
    /// The module
    original: PathBuf,
    /// Where its bitcode goes, before the writer starts
    bitcode: PathBuf,
    /// Where the new module goes
    result: PathBuf,
    #[command(flatten)]
    spec: SpecOptions,
    #[command(flatten)]
    way: Way,
}

// How a module comes back from LLVM IR.
#[derive(clap::Args)]
#[group(id = "way", multiple = true)]
pub struct Way {
    /// What writes the IR as SPIR-V again [default: spirl]
    #[arg(long, value_name = "WRITER")]
    writer: Option<Writer>,
    /// Run LLVM's optimiser on the IR in between
    #[arg(short = 'O', long)]
    optimize: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Writer {
    /// spirl's own
    Spirl,
    /// LLVM's SPIR-V back end
    Llvm,
}

impl Way {
    fn is_llvm(&self) -> bool {
        self.writer == Some(Writer::Llvm)
    }

    /// What a message calls the writer.
    pub fn name(&self) -> &'static str {
        if self.is_llvm() { "the back end" } else { "the writer" }
    }

    pub fn check(&self) -> Result<(), Usage> {
        // Debian builds LLVM 19 without it.
        if self.is_llvm() && cfg!(feature = "llvm19") {
            return Err(Usage("this build's LLVM has no SPIR-V back end".into()));
        }
        Ok(())
    }

    /// As they are written on a command line.
    pub fn words(&self) -> Vec<String> {
        let options = [(self.is_llvm(), "--writer=llvm"), (self.optimize, "-O")];
        options.into_iter().filter(|option| option.0).map(|option| option.1.into()).collect()
    }
}

impl BackEnd {
    pub fn run(self) -> Result<()> {
        let module = self.spec.load(&self.original)?;
        let reflection = module.reflect();
        let bits = match reflection.addressing {
            AddressingModel::Physical32 => 32,
            AddressingModel::Physical64 => 64,
            _ => bail!(Usage("this route is for Kernel modules; a shader needs --via".into())),
        };
        let dialect = if self.way.is_llvm() { Dialect::BackEnd } else { Dialect::Spirv };
        let bitcode = roundtrip::to_bitcode(&module, dialect, self.way.optimize);
        let bitcode = bitcode.map_err(|error| Usage(error.to_string()))?;
        output::write(&self.bitcode, &bitcode)?;
        if !self.way.is_llvm() {
            return output::write(
                &self.result,
                &roundtrip::from_bitcode(&module, &bitcode)?.to_bytes(),
            );
        }

        let is_known =
            |name: &&String| EXTENSIONS.split(' ').any(|it| name.strip_prefix("SPV_") == Some(it));
        let extensions: Vec<_> =
            reflection.extensions.iter().filter(is_known).map(|it| format!("+{it}")).collect();
        start(&extensions)?;
        let triple = format!("spirv{bits}v1.{}-unknown-unknown", module.version().1.max(4));
        output::write(&self.result, &emit(&self.bitcode, &triple).map_err(|error| anyhow!(error))?)
    }
}

fn start(extensions: &[String]) -> Result<()> {
    #[cfg(feature = "llvm22")]
    {
        unsafe extern "C" {
            safe fn LLVMInitializeSPIRVTargetInfo();
            safe fn LLVMInitializeSPIRVTarget();
            safe fn LLVMInitializeSPIRVTargetMC();
            safe fn LLVMInitializeSPIRVAsmPrinter();
        }
        LLVMInitializeSPIRVTargetInfo();
        LLVMInitializeSPIRVTarget();
        LLVMInitializeSPIRVTargetMC();
        LLVMInitializeSPIRVAsmPrinter();
    }
    if !extensions.is_empty() {
        let option = CString::new(format!("-spirv-ext={}", extensions.join(",")))?;
        let words = [c"spirl".as_ptr(), option.as_ptr()];
        // SAFETY: both words end in a zero, and this process has one thread.
        unsafe { LLVMParseCommandLineOptions(2, words.as_ptr(), c"".as_ptr()) };
    }
    Ok(())
}

fn emit(bitcode: &Path, triple: &str) -> Result<Vec<u8>, String> {
    let (context, triple) = (Context::create(), TargetTriple::create(triple));
    let module = inkwell::module::Module::parse_bitcode_from_path(bitcode, &context)
        .map_err(|it| it.to_string())?;
    let target = Target::from_triple(&triple).map_err(|it| it.to_string())?;
    let (level, model) = (OptimizationLevel::None, CodeModel::Default);
    let machine = target.create_target_machine(&triple, "", "", level, RelocMode::Default, model);
    let machine = machine.ok_or("LLVM has no such target")?;
    module.set_triple(&triple);
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    let object =
        machine.write_to_memory_buffer(&module, FileType::Object).map_err(|it| it.to_string())?;
    // A module is whole words, and the buffer may end in a zero byte.
    Ok(object.as_slice().as_chunks::<4>().0.as_flattened().to_vec())
}
