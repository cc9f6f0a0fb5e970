//! Target machines.

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode};
use inkwell::targets::{Target, TargetMachine, TargetTriple};

use super::{Failure, Module};

/// A CPU to optimise and generate code for.
pub struct Machine(pub(super) TargetMachine);

impl Machine {
    /// The CPU that runs this process.
    #[cfg(test)]
    pub fn host() -> Result<Self, Failure> {
        let (cpu, features) = Self::host_cpu();
        Self::new(&TargetMachine::get_default_triple().as_str().to_string_lossy(), &cpu, &features)
    }

    /// Any CPU of this process's architecture.
    pub fn baseline() -> Result<Self, Failure> {
        Self::new(&TargetMachine::get_default_triple().as_str().to_string_lossy(), "generic", "")
    }

    /// The name of the CPU that runs this process, and its features as `+has,-lacks`.
    pub fn host_cpu() -> (String, String) {
        let (name, features) =
            (TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features());
        (name.to_string_lossy().into_owned(), features.to_string_lossy().into_owned())
    }

    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Self, Failure> {
        initialise_targets();
        let name = TargetTriple::create(triple);
        let (level, model) = (OptimizationLevel::Default, CodeModel::Small);
        Target::from_triple(&name)?
            .create_target_machine(&name, cpu, features, level, RelocMode::PIC, model)
            .map(Self)
            .ok_or_else(|| Failure(format!("LLVM cannot generate code for {cpu} on {triple}")))
    }

    pub fn triple(&self) -> String {
        self.0.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn layout(&self) -> String {
        self.0.get_target_data().get_data_layout().as_str().to_string_lossy().into_owned()
    }

    /// Assembly language, from a module that verifies.
    pub fn assembly(&self, module: &Module<'_>) -> Result<Vec<u8>, Failure> {
        let mut text = self.generate(module, FileType::Assembly)?;
        text.pop_if(|last| *last == 0);
        Ok(text)
    }

    /// A relocatable object file, from a module that verifies.
    pub fn object(&self, module: &Module<'_>) -> Result<Vec<u8>, Failure> {
        self.generate(module, FileType::Object)
    }

    fn generate(&self, module: &Module<'_>, form: FileType) -> Result<Vec<u8>, Failure> {
        super::long_blocks::cut(module);
        let code = module.with_stack(|| self.0.write_to_memory_buffer(&module.inner, form))?;
        module.context.diagnostics.check()?;
        Ok(code.as_slice().to_vec())
    }
}

/// Fills LLVM's registry of targets, which must not change while another thread reads it.
pub(super) fn initialise_targets() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let config = InitializationConfig::default();
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
    });
    set_options();
}

/// Sets what LLVM has only as options of the process. It links statically, so nobody else sees them.
pub(super) fn set_options() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // Without a target machine, `infer-address-spaces` must be told which space is generic.
        let mut words = vec![c"spirl".as_ptr(), c"-assume-default-is-flat-addrspace".as_ptr()];
        // For AArch64, LLVM would look for a library function to convert a wider integer, find none, and end
        // the process.
        words.push(c"-expand-fp-convert-bits=128".as_ptr());
        // LLVM's readers would verify a module that has debug information, and end if it is invalid.
        words.push(c"-disable-auto-upgrade-debug-info".as_ptr());
        words.extend(cfg!(feature = "llvm19").then_some(c"-scalarize-load-store".as_ptr()));
        // SAFETY: each word ends in a zero, and no pass runs before this.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
    });
}
