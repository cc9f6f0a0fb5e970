//! Target machines.

use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex, Once};

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode};
use inkwell::targets::{Target, TargetMachine, TargetTriple};

use super::{Failure, Module};

/// A CPU to optimise and generate code for.
pub struct Machine {
    /// It is there until the drop.
    inner: ManuallyDrop<TargetMachine>,
    /// The triple, the CPU and its features.
    key: [String; 3],
}

// SAFETY: a target machine belongs to no thread and to no context. Only using it at once from two is wrong.
unsafe impl Send for Machine {}

/// Machines that nobody is using. One takes a millisecond or two to build its tables, at its first use.
static SPARE: Mutex<Vec<Machine>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 8;

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the field.
        let inner = unsafe { ManuallyDrop::take(&mut self.inner) };
        // Never waiting for the lock keeps the child of a `fork` safe.
        if let Ok(mut spare) = SPARE.try_lock()
            && spare.len() < MOST_SPARE
        {
            spare
                .push(Self { inner: ManuallyDrop::new(inner), key: std::mem::take(&mut self.key) });
        }
    }
}

impl Machine {
    /// The CPU that runs this process.
    #[cfg(test)]
    pub fn host() -> Result<Self, Failure> {
        let (cpu, features) = Self::host_cpu();
        Self::new(&TargetMachine::get_default_triple().as_str().to_string_lossy(), cpu, features)
    }

    /// Any CPU of this process's architecture.
    pub fn baseline() -> Result<Self, Failure> {
        Self::new(&TargetMachine::get_default_triple().as_str().to_string_lossy(), "generic", "")
    }

    /// The name of the CPU that runs this process, and its features as `+has,-lacks`.
    pub fn host_cpu() -> &'static (String, String) {
        // In a virtual machine, asking the CPU takes a tenth of a millisecond.
        static HOST: LazyLock<(String, String)> = LazyLock::new(|| {
            let (name, features) =
                (TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features());
            (name.to_string_lossy().into_owned(), features.to_string_lossy().into_owned())
        });
        &HOST
    }

    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Self, Failure> {
        let key = [triple, cpu, features].map(str::to_owned);
        if let Ok(mut spare) = SPARE.try_lock()
            && let Some(index) = spare.iter().rposition(|it| it.key == key)
        {
            return Ok(spare.remove(index));
        }
        initialise_targets();
        let name = TargetTriple::create(triple);
        let (level, model) = (OptimizationLevel::Default, CodeModel::Small);
        Target::from_triple(&name)?
            .create_target_machine(&name, cpu, features, level, RelocMode::PIC, model)
            .map(|inner| Self { inner: ManuallyDrop::new(inner), key })
            .ok_or_else(|| Failure(format!("LLVM cannot generate code for {cpu} on {triple}")))
    }

    /// The same, for another thread.
    pub fn another(&self) -> Result<Self, Failure> {
        let [triple, cpu, features] = &self.key;
        Self::new(triple, cpu, features)
    }

    /// The caller is to dispose of it.
    pub(super) fn into_raw(mut self) -> LLVMTargetMachineRef {
        self.key = Default::default();
        ManuallyDrop::new(self).inner.as_mut_ptr()
    }

    pub(super) fn inner(&self) -> &TargetMachine {
        &self.inner
    }

    pub fn triple(&self) -> String {
        self.inner.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn layout(&self) -> String {
        self.inner.get_target_data().get_data_layout().as_str().to_string_lossy().into_owned()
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
        let code = module.with_stack(|| self.inner.write_to_memory_buffer(&module.inner, form))?;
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
        // These take a twentieth of the time to compile, and gain nothing on CPUs that run out of order.
        words.extend([c"-post-RA-scheduler=false", c"-disable-machine-sink"].map(|it| it.as_ptr()));
        words.extend(cfg!(feature = "llvm19").then_some(c"-scalarize-load-store".as_ptr()));
        // SAFETY: each word ends in a zero, and no pass runs before this.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
    });
}
