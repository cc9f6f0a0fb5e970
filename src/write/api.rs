//! The public face of writing.

use std::fmt;

use super::arguments::{KernelArgument, kernel_arguments};
use super::target::{Target, is_kernel};
use super::{check, emit, legalize, read};
use crate::llvm::OwnedModule;
use crate::{Error, Limits, Module, Result};

/// What a module that is written may use. It gets the lowest version, and the fewest capabilities
/// and extensions, that serve.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The latest version of SPIR-V, as [`Module::version`] gives it. The default is 1.6.
    pub max_version: (u8, u8),
    /// Rules such as `+SPV_KHR_linkonce_odr` or `-all`, each as whether it allows, and a name or `all`.
    /// The last one that fits an extension counts, and without one it is not allowed.
    pub extensions: Vec<(bool, String)>,
    /// Gives every kernel the mode `ContractionOff`, whatever its IR allows.
    pub contraction_off: bool,
    /// Leaves the IR's memory unfreed, which saves a process that is about to end a twentieth of the time.
    pub leaks_ir: bool,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            max_version: (1, 6),
            extensions: Vec::new(),
            contraction_off: false,
            leaks_ir: false,
        }
    }
}

impl WriteOptions {
    /// For a module that only spirl reads. It may use anything but the type `bfloat`, which runs only as its bits.
    pub fn for_running() -> Self {
        let mut options = Self::default().allowing(["all"]);
        options.extensions.push((false, "SPV_KHR_bfloat16".into()));
        options
    }

    /// Allows these extensions too.
    pub fn allowing(mut self, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.extensions.extend(extensions.into_iter().map(|name| (true, name.into())));
        self
    }

    /// Adds the rules in a list such as `+all,-SPV_INTEL_optnone`.
    pub fn add_extension_rules(&mut self, list: &str) -> Result<()> {
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let Some((sign @ ("+" | "-"), name)) = word.split_at_checked(1) else {
                return Err(Error::usage(format_args!("{word:?} needs a + or a -")));
            };
            self.extensions.push((sign == "+", name.to_owned()));
        }
        Ok(())
    }

    /// What the last rule that fits an extension says, if one does.
    pub fn rule_for(&self, extension: &str) -> Option<bool> {
        let rule = self.extensions.iter().rfind(|(_, name)| name == "all" || name == extension);
        rule.map(|&(allows, _)| allows)
    }
}

/// LLVM IR for `spir`, `spir64`, `spirv32` or `spirv64` that has passed LLVM's verifier.
///
/// ```
/// let text = r#"
///     target triple = "spir64-unknown-unknown"
///     define spir_kernel void @clear(ptr addrspace(1) %out) {
///       store i24 0, ptr addrspace(1) %out
///       ret void
///     }"#;
/// let module = spirl::Ir::parse(text.as_bytes())?.write(&Default::default())?;
/// assert_eq!(module.version(), (1, 0));
/// let spirv: Vec<u8> = module.to_bytes();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Ir {
    module: OwnedModule,
    target: Target,
    limits: Limits,
}

impl Ir {
    /// Reads bitcode or text.
    ///
    /// LLVM's reader of bitcode reports a file that is cut off, but one that is damaged within can
    /// make it end the process.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_with(bytes, &Limits::default())
    }

    /// Like [`Ir::parse`], with other limits. The module that is written keeps them.
    pub fn parse_with(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let module = OwnedModule::build(|context| read::read(context, bytes, limits))?;
        let target = module.read(Target::of)?;
        Ok(Self { module, target, limits: limits.clone() })
    }

    /// The name of each kernel, with how the source declares its parameters.
    pub fn kernel_arguments(&self) -> Vec<(String, Vec<KernelArgument>)> {
        self.module.read(|module| {
            let kernels = module.functions().filter(|&it| is_kernel(it) && !it.is_declaration());
            kernels
                .map(|kernel| (kernel.name(), kernel_arguments(module.context, kernel)))
                .collect()
        })
    }

    /// Whether a kernel's `vec_type_hint` names an unsigned type, which SPIR-V cannot say.
    pub(crate) fn has_unsigned_hint(&self, kernel: &str) -> bool {
        self.module.read(|module| {
            let is_unsigned = || {
                let hint = module.context.attached(module.function(kernel)?, "vec_type_hint")?;
                Some(
                    hint.first()?.constant()?.ty().scalar().is_int() && hint.get(1)?.number()? == 0,
                )
            };
            is_unsigned() == Some(true)
        })
    }

    /// Writes it as a Kernel module. The same IR and options always give the same bytes.
    pub fn write(self, options: &WriteOptions) -> Result<Module> {
        if !matches!(options.max_version, (1, 0..=6)) {
            let (major, minor) = options.max_version;
            return Err(Error::usage(format_args!("there is no SPIR-V {major}.{minor}")));
        }
        let Self { module, target, limits } = self;
        let written = module.read(|module| {
            check::check(module, target, &limits)?;
            let legal = legalize::legalize(module, target, options, &limits)?;
            emit::emit(module, &legal, target, options, &limits)
        });
        if options.leaks_ir {
            std::mem::forget(module);
        }
        written
    }
}

impl fmt::Debug for Ir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ir").finish_non_exhaustive()
    }
}
