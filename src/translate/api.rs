//! The public face of translation.

use std::collections::BTreeMap;
use std::fmt;

use super::client::{self, Debugging};
use super::debug;
use crate::llvm::OwnedModule;
use crate::{Module, Result};

/// How the IR spells built-in operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Calls of OpenCL C's functions, such as `_Z13get_global_idj`, with the atomics and barriers
    /// of version 1.2.
    #[default]
    OpenCl12,
    /// The same, with the atomics and barriers of version 2.0, which keep their scope and order.
    OpenCl20,
    /// Calls that are named for SPIR-V's instructions, such as `__spirv_ControlBarrier`, and
    /// `target("spirv.*")` types.
    Spirv,
    /// As `Spirv`, but in the spellings that LLVM's SPIR-V back end reads, and with no debug information.
    BackEnd,
}

/// What to translate, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TranslateOptions {
    /// The spelling of a kernel's built-in operations. A shader has one spelling.
    pub dialect: Dialect,
    /// Keeps only the entry point of this name, and what it reaches.
    pub entry: Option<String>,
    /// Runs LLVM's optimiser on the result, without assuming a target.
    pub optimize: bool,
    /// Leaves the specialisation constants that were given no value as calls of `__spirv_SpecConstant`.
    /// [`Translation::notes`] names those that cannot wait, such as the length of an array.
    pub keep_spec: bool,
    /// Makes built-in variables external globals in place of calls, in [`Dialect::Spirv`].
    pub builtin_globals: bool,
    /// Restores the attributes and metadata that a module holds in `NonSemantic.AuxData`.
    pub auxiliary_data: bool,
    /// Takes `kernel_arg_type` and `kernel_arg_type_qual` from the strings in which a producer has
    /// kept the source's own, such as `uint*` and `const`.
    pub source_argument_types: bool,
    /// New numbers for address spaces, by their usual ones. Moving 0 moves the stack.
    pub address_spaces: BTreeMap<u32, u32>,
}

/// An LLVM module that has passed LLVM's verifier.
pub struct Translation {
    module: OwnedModule,
    notes: Vec<String>,
}

/// The version of the LLVM in this build. No older one can read its bitcode.
pub fn llvm_version() -> (u32, u32, u32) {
    crate::llvm::version()
}

impl Translation {
    pub(crate) fn of(module: OwnedModule) -> Self {
        Self { module, notes: Vec::new() }
    }

    /// The IR as text, as in an `.ll` file.
    pub fn text(&self) -> String {
        self.module.read(|module| module.text())
    }

    /// What the user should know of the result, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The IR as bitcode, as in a `.bc` file.
    pub fn bitcode(&self) -> Vec<u8> {
        self.module.read(|module| module.bitcode())
    }
}

impl fmt::Debug for Translation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Translation").finish_non_exhaustive()
    }
}

impl Module {
    /// Translates the module into LLVM IR. The same module and options always give the same bytes.
    ///
    /// ```no_run
    /// let module = spirl::Module::parse(&std::fs::read("kernel.spv")?)?;
    /// let mut options = spirl::TranslateOptions::default();
    /// options.dialect = spirl::Dialect::OpenCl20;
    /// std::fs::write("kernel.bc", module.translate(&options)?.bitcode())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn translate(&self, options: &TranslateOptions) -> Result<Translation> {
        let build = |debugging, mut notes| {
            let module = OwnedModule::build(|context| {
                client::translate(context, self, options, debugging, &mut notes)
            })?;
            Ok(Translation { module, notes })
        };
        match build(Debugging::Keep, Vec::new()) {
            Err(failure) if debug::is_present(self) => {
                let warning = format!("warning: the debug information is dropped: {failure}");
                build(Debugging::Drop, vec![warning])
            }
            outcome => outcome,
        }
    }
}
