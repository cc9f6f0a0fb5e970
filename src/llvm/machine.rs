//! Target machines.

use inkwell::OptimizationLevel;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode};
use inkwell::targets::{Target, TargetMachine, TargetTriple};

use super::{Failure, Module};

/// A CPU to optimise and generate code for.
pub struct Machine(pub(super) TargetMachine);

impl Machine {
    /// The CPU that runs this process.
    pub fn host() -> Result<Self, Failure> {
        Self::new(
            &TargetMachine::get_default_triple().as_str().to_string_lossy(),
            &TargetMachine::get_host_cpu_name().to_string_lossy(),
            &TargetMachine::get_host_cpu_features().to_string_lossy(),
        )
    }

    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Self, Failure> {
        let config = InitializationConfig::default();
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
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

    /// A relocatable object file, from a module that verifies.
    pub fn object(&self, module: &Module<'_>) -> Result<Vec<u8>, Failure> {
        Ok(self.0.write_to_memory_buffer(&module.inner, FileType::Object)?.as_slice().to_vec())
    }
}
