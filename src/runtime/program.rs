//! Programs and their kernels.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::source::KernelSource;
use super::variants::Variants;
use super::{Argument, Dispatch, Grid, Runtime, lock};
use crate::abi::{Facts, Interface, Moment, Parameter, Ports, Role, Signature};
use crate::codegen::Loader;
use crate::llvm::Loaded;
use crate::model::EntryPoint;
use crate::{Compiler, Module, Result};

/// A module with one copy of its program-scope variables, which all of its kernels share.
#[derive(Clone)]
pub struct Program(pub(super) Arc<ProgramState>);

pub(super) struct ProgramState {
    pub runtime: Runtime,
    /// The runtime's, unless this program is debugged.
    loader: Arc<Loader>,
    pub module: Arc<Module>,
    /// With their size.
    pub variables: Option<(Loaded, u64)>,
    constructors: Vec<EntryPoint>,
    /// How running them has gone.
    initialized: OnceLock<Result<()>>,
    /// By the offset of the entry point and its ports, so that asking twice compiles once.
    kernels: Mutex<FxHashMap<(u32, Ports), Arc<KernelState>>>,
}

/// An entry point of a [`Program`]. It is compiled when a launch is prepared, for that kind of launch.
#[derive(Clone)]
pub struct Kernel {
    pub(super) program: Program,
    pub(super) state: Arc<KernelState>,
}

pub(super) struct KernelState {
    pub source: Arc<KernelSource>,
    pub variants: Variants,
}

impl Program {
    /// Gives the module's variables their first values. Its constructors run with the first launch.
    pub fn new(runtime: &Runtime, module: impl Into<Arc<Module>>) -> Result<Self> {
        Self::with_loader(runtime, module.into(), Arc::clone(&runtime.0.loader))
    }

    /// The same, but its kernels are compiled [with debug information](crate::Compiler::with_debug_information).
    pub fn debugged(runtime: &Runtime, module: impl Into<Arc<Module>>) -> Result<Self> {
        let compiler = runtime.0.compiler().clone().with_debug_information();
        Self::with_compiler(runtime, module.into(), compiler)
    }

    /// The same again, but work-items run one at a time, so that a debugger can show their variables. A module
    /// that requires a size of sub-groups keeps its lanes, and shows only its lines.
    pub fn debugged_at_width_one(
        runtime: &Runtime,
        module: impl Into<Arc<Module>>,
    ) -> Result<Self> {
        let module = module.into();
        if module.modes.iter().any(|mode| mode.kind == spirv::ExecutionMode::SubgroupSize) {
            return Self::debugged(runtime, module);
        }
        let compiler = runtime.0.compiler().clone().with_debug_information().with_width(1)?;
        Self::with_compiler(runtime, module, compiler)
    }

    fn with_compiler(runtime: &Runtime, module: Arc<Module>, compiler: Compiler) -> Result<Self> {
        let loader = Loader { compiler, ..Loader::clone(&runtime.0.loader) };
        Self::with_loader(runtime, module, loader.into())
    }

    fn with_loader(runtime: &Runtime, module: Arc<Module>, loader: Arc<Loader>) -> Result<Self> {
        let constructors = crate::translate::constructors(&module)?;
        let variables = runtime.0.compiler().load_variables(&module)?;
        Ok(Self(Arc::new(ProgramState {
            runtime: runtime.clone(),
            loader,
            module,
            variables,
            constructors,
            initialized: OnceLock::new(),
            kernels: Mutex::default(),
        })))
    }

    /// Runs the module's program-scope constructors, unless that has been done. The first launch does so
    /// itself, so only a caller of [`Kernel::group_function`] needs this.
    ///
    /// # Safety
    /// It runs the module as native code, as [`Dispatch::run`] does.
    pub unsafe fn initialize(&self) -> Result<()> {
        // SAFETY: the caller vouches for the module.
        self.0.initialized.get_or_init(|| unsafe { self.construct() }).clone()
    }

    pub(super) fn is_initialized(&self) -> bool {
        self.0.constructors.is_empty() || self.0.initialized.get().is_some_and(Result::is_ok)
    }

    /// # Safety
    /// As for [`Program::initialize`].
    unsafe fn construct(&self) -> Result<()> {
        for constructor in &self.0.constructors {
            let dispatch =
                self.kernel_of(constructor, Ports::Buffers)?.prepare(Grid::items(&[1]), &[])?;
            // SAFETY: the caller vouches for the module.
            unsafe { dispatch.run_in_order(None)? };
        }
        Ok(())
    }

    /// The module that it was made from.
    pub fn module(&self) -> &Arc<Module> {
        &self.0.module
    }

    /// The entry point of that name, or the only one.
    ///
    /// A stage of a pipeline runs once for each record of its [ports](crate::Port). Unless that is a group, the
    /// range has one dimension. Each four fragments in a row are a quad: two pixels, and then the two below.
    pub fn kernel(&self, name: Option<&str>) -> Result<Kernel> {
        self.kernel_of(self.module().entry_point(name)?, Ports::Buffers)
    }

    pub(crate) fn kernel_of(&self, entry: &EntryPoint, ports: Ports) -> Result<Kernel> {
        let source = Arc::new(KernelSource {
            module: Arc::clone(self.module()),
            entry: entry.clone(),
            signature: Signature::with_ports(
                self.module(),
                entry,
                &ports,
                self.0.runtime.0.compiler().provisions(),
            )?,
            loader: Arc::clone(&self.0.loader),
        });
        let fresh = KernelState { variants: Variants::new(&source), source };
        let state = Arc::clone(
            lock(&self.0.kernels).entry((entry.offset, ports)).or_insert_with(|| fresh.into()),
        );
        Ok(Kernel { program: self.clone(), state })
    }
}

impl Kernel {
    /// The program that it is part of.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The name of its entry point.
    pub fn name(&self) -> &str {
        &self.state.source.entry.name
    }

    /// Whether it is a shader, and not an OpenCL kernel.
    pub fn is_shader(&self) -> bool {
        self.state.source.entry.model != spirv::ExecutionModel::Kernel
    }

    /// What a launch takes. For a shader, these are its ports, the resources that it uses, in the order of
    /// their bindings, and then its push constants.
    pub fn parameters(&self) -> &[Parameter] {
        &self.state.source.signature.parameters
    }

    /// Whether its results may depend on the size of a sub-group.
    pub fn uses_sub_groups(&self) -> bool {
        self.program.module().uses_sub_groups()
    }

    /// The group size that the module demands.
    pub fn required_group_size(&self) -> Option<[u64; 3]> {
        self.state.source.signature.required_group_size.map(|size| size.map(u64::from))
    }

    /// Finds what it uses and cannot run with, such as an import that nothing defines or a built-in that
    /// has no body. This compiles nothing.
    pub fn check(&self) -> Result<()> {
        for constructor in &self.program.0.constructors {
            self.program.kernel_of(constructor, Ports::Buffers)?.check_alone()?;
        }
        self.check_alone()
    }

    fn check_alone(&self) -> Result<()> {
        self.runtime().compiler().check(&self.state.source.job(&Facts::default()))
    }

    /// Its sub-group size and needs of memory. This compiles it, unless a launch has.
    ///
    /// The width and private memory may differ from launch to launch: see [`Dispatch::interface`].
    pub fn interface(&self) -> Result<Interface> {
        self.state.variants.interface()
    }

    /// Starts to compile it for the likeliest launch, on a core that no launch is using, and returns at once.
    /// It does nothing in a runtime with one thread, or without [`Options::recompiles`](super::Options).
    pub fn precompile(&self) {
        if self.runtime().recompiles {
            self.state.variants.precompile(&self.runtime().background);
        }
    }

    /// Checks a launch, with an argument for each of [`Kernel::parameters`], and compiles for it if need be.
    pub fn prepare(&self, grid: Grid, arguments: &[Argument]) -> Result<Dispatch> {
        Dispatch::new(self, grid, arguments)
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.state.source.signature
    }

    /// The dimensions of a launch, with its global size, its group size and its offset.
    pub(crate) fn range(&self, grid: Grid) -> Result<(usize, [[u64; 3]; 3])> {
        let extent = grid.resolve(self.signature().required_group_size)?;
        Ok((extent.dimensions as usize, [extent.size, extent.group_size, extent.offset]))
    }

    /// The bytes that a stage declares for each record of a parameter, if that is one of its input variables.
    pub(crate) fn declared_input_bytes(&self, index: usize) -> Option<u64> {
        let stage = self.signature().stage.as_ref()?;
        let &Role::Part(Moment::Start, part) = stage.roles.get(index)? else { return None };
        Some(stage.parts[part].bytes(self.program.module()))
    }

    pub(crate) fn source(&self) -> (&Module, &EntryPoint) {
        (self.program.module(), &self.state.source.entry)
    }

    pub(super) fn runtime(&self) -> &super::RuntimeState {
        &self.program.0.runtime.0
    }
}

/// The signature, with a line for each parameter.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nothing = if self.parameters().is_empty() { " nothing" } else { ":" };
        write!(f, "{} takes{nothing}", crate::error::printable(self.name()))?;
        for (index, parameter) in self.parameters().iter().enumerate() {
            match parameter.binding {
                Some(binding) => write!(f, "\n  {binding}: {parameter}")?,
                None if self.is_shader() && parameter.port.is_none() => {
                    write!(f, "\n  push constants: {parameter}")?
                }
                None => write!(f, "\n  {index}: {parameter}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(self.module()).finish()
    }
}
