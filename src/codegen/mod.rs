//! From a module to machine code: the compiler's options, object files, and their cache.
//!
//! A [`Compiler`] calls `lower` and writes the result in a [`CodeForm`]. `load` brings such code into
//! this process, through `cache` and `parallel`. `bundle` makes an object with a C header, and `stub` the host code
//! that launches a shader.

mod bundle;
mod cache;
mod hints;
mod load;
mod names;
mod parallel;
mod perf_map;
pub(crate) mod stub;

use crate::abi::{Binding, Checks, Facts, Interface, Parameter, Provisions, Purpose, Signature};
use crate::cpu::Cpu;
use crate::llvm::{self, Context, Machine};
pub(crate) use crate::lower::Cancelled;
use crate::lower::{self, Lowered, Settings, Step};
use crate::model::EntryPoint;
use crate::{Error, Module, Result};
pub use bundle::{Bundle, Export};
pub(crate) use load::{Compiled, Loader, Standing};

/// The name of the work-group function.
const SYMBOL: &str = "spirl_run";
const MAX_WIDTH: u32 = 128;

/// Expands kernels into work-group functions for one CPU.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compiler {
    settings: Settings,
}

/// The form in which a [`Compiler`] gives code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeForm {
    /// LLVM IR, as text.
    Ir,
    /// The CPU's assembly language.
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// LLVM IR, as bitcode.
    Bitcode,
}

/// A kernel, expanded into the function `spirl_run`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowering {
    /// The code, in the form that was asked for.
    pub code: Vec<u8>,
    /// The plan in words: the width, the regions, and the reason for each slow access.
    pub explanation: String,
    /// What a caller must know to launch it.
    pub interface: Interface,
    /// What its argument block holds.
    pub parameters: Vec<Parameter>,
}

/// One compilation.
pub(crate) struct Compilation<'a> {
    pub module: &'a Module,
    pub entry: &'a EntryPoint,
    pub signature: &'a Signature,
    pub facts: &'a Facts,
}

impl Compilation<'_> {
    /// Hands `work` the job for the entry point of that name, or the only one.
    fn for_any_launch<T>(
        module: &Module,
        entry: Option<&str>,
        group_size: Option<[u64; 3]>,
        work: impl FnOnce(&Compilation) -> Result<T>,
    ) -> Result<T> {
        crate::translate::refuse_constructors(module)?;
        let entry = module.entry_point(entry)?;
        let signature = &Signature::new(module, entry)?;
        let group_size = crate::abi::settle_group_size(group_size, signature.required_group_size)?;
        work(&Compilation {
            module,
            entry,
            signature,
            facts: &Facts { group_size, ..Facts::default() },
        })
    }
}

/// For the CPU that runs this process.
impl Default for Compiler {
    fn default() -> Self {
        Self::new(Cpu::host())
    }
}

impl CodeForm {
    fn write(self, module: &llvm::Module<'_>, machine: &Machine) -> Result<Vec<u8>> {
        let code = match self {
            Self::Ir => Ok(module.text().into_bytes()),
            Self::Bitcode => Ok(module.bitcode()),
            Self::Assembly => machine.assembly(module),
            Self::Object => machine.object(module),
        };
        code.map_err(Error::internal)
    }
}

impl Compiler {
    fn new(cpu: Cpu) -> Self {
        Self { settings: Settings::new(cpu) }
    }

    /// Compiles for a triple of x86-64 or AArch64 on Linux: for one of its CPUs, or for its baseline.
    pub fn for_target(triple: &str, cpu: Option<&str>) -> Result<Self> {
        let words: Vec<_> = triple.split('-').collect();
        let (architecture, baseline) = match words[0] {
            "x86_64" | "amd64" => ("x86_64", "x86-64"),
            "aarch64" | "arm64" => ("aarch64", "aarch64"),
            _ => return Err(Error::unsupported(format_args!("the target {triple}"))),
        };
        if !words[1..].iter().all(|word| ["unknown", "pc", "linux", "gnu", "musl"].contains(word)) {
            return Err(Error::unsupported(format_args!(
                "the target {triple}, which is not Linux,"
            )));
        }
        let compiler = Self::for_cpu(cpu.unwrap_or(baseline))?;
        let cpu = &compiler.settings.cpu;
        if !cpu.machine().map_err(Error::internal)?.triple().starts_with(architecture) {
            return Err(Error::usage(format_args!("{} is no CPU of {triple}", cpu.name)));
        }
        Ok(compiler)
    }

    /// Adds a hint for the loops over work-items, as `KEY` or `KEY=VALUE` in the vocabulary of
    /// `#pragma clang loop`. Hints for vectorising need a width of 1, which leaves that to LLVM.
    pub fn with_loop_hint(mut self, hint: &str) -> Result<Self> {
        hints::add(&mut self.settings.pragmas, hint)?;
        if self.settings.pragmas.vectorizes() && self.settings.width != Some(1) {
            return Err(Error::usage(format_args!(
                "the loop hint {hint:?} needs a width of 1, as the loops are vectorised already"
            )));
        }
        Ok(self)
    }

    /// Compiles for a CPU such as `x86-64-v3` or `znver4`, or `native`. The error lists the names.
    pub fn for_cpu(name: &str) -> Result<Self> {
        let cpu = if name == "native" { Some(Cpu::host()) } else { Cpu::named(name) };
        cpu.map(Self::new).ok_or_else(|| {
            let names = Cpu::names().collect::<Vec<_>>().join(", ");
            Error::usage(format_args!("no CPU is called {name:?}; the names are native, {names}"))
        })
    }

    /// Runs this many work-items as SIMD lanes, in place of the compiler's choice.
    pub fn with_width(mut self, width: u32) -> Result<Self> {
        if !width.is_power_of_two() || width > MAX_WIDTH {
            return Err(Error::usage(format_args!(
                "the width {width} is no power of two up to {MAX_WIDTH}"
            )));
        }
        self.settings.width = Some(width);
        Ok(self)
    }

    /// Gives the sub-groups of a kernel that uses any this size, whatever the CPU's vectors hold. A module that
    /// requires another is refused.
    pub fn with_sub_group_size(mut self, size: u32) -> Result<Self> {
        if !lower::Constraints::is_lane_count(size) {
            return Err(Error::usage(format_args!(
                "the sub-group size {size} is no power of two up to 64"
            )));
        }
        self.settings.sub_group_size = Some(size);
        Ok(self)
    }

    /// Gives the length of an array of descriptors that a shader declares without one.
    pub fn with_descriptor_count(mut self, binding: Binding, count: u32) -> Self {
        self.settings.provisions.lengths.insert(binding, count);
        self
    }

    /// Makes the parameters of two shaders alike where one pipeline could serve both. Every other such array
    /// has this length.
    pub(crate) fn with_shared_parameters(mut self, count: u32) -> Self {
        self.settings.provisions.pads_inputs = true;
        self.settings.provisions.other_length = Some(count);
        self
    }

    /// Gives a shader a buffer at a binding that it need not declare. Checked code may follow an address into
    /// its parameters alone.
    pub fn with_addressed_buffer(mut self, binding: Binding) -> Self {
        self.settings.provisions.addressed.insert(binding);
        self
    }

    /// Keeps the module's source lines as DWARF, and at width 1 the variables that it describes. A runtime
    /// registers such code with gdb and perf.
    pub fn with_debug_information(mut self) -> Self {
        self.settings.is_debugged = true;
        self
    }

    /// Whether the variable `SPIRL_DEBUG` asks for [that](Self::with_debug_information), as every runtime then has it.
    pub fn is_debugging_asked_for() -> bool {
        std::env::var_os("SPIRL_DEBUG").is_some_and(|it| !it.is_empty() && it != "0" && it != "off")
    }

    /// Gives each record of a ray-tracing stage room for this many rays, calls or hits, in place of 16. A
    /// launch that has more ends with an [`ErrorKind::Fault`](crate::ErrorKind::Fault).
    pub fn with_event_count(mut self, count: u32) -> Self {
        self.settings.provisions.events = Some(count);
        self
    }

    pub(crate) fn provisions(&self) -> &Provisions {
        &self.settings.provisions
    }

    /// Makes a read outside a buffer give zeros, and a write there do nothing, as Vulkan's
    /// `robustBufferAccess2` does. An atomic there does both.
    pub fn with_robust_buffers(mut self) -> Self {
        self.settings.is_robust = true;
        self
    }

    /// Makes choices in place of the planner, for tests and tuning. The text is any part of the line `plan:`
    /// that ends a [`Lowering::explanation`], such as `lanes=8 parts=2x1`. Its words may change with each version.
    /// A kernel that cannot run in that way is refused.
    pub fn with_plan(mut self, plan: &str) -> Result<Self> {
        self.settings.constraints = plan.parse()?;
        Ok(self)
    }

    /// Makes code that checks every access against the object that its pointer came from, and stops
    /// at a divergent barrier, at `OpUnreachable`, or when one work-item has gone round its loops
    /// more than `steps` times. Such code is for a [`Runtime`](crate::runtime::Runtime).
    pub fn with_checks(self, steps: u32) -> Self {
        self.with(Checks { steps, finds_races: false, purpose: Purpose::Run })
    }

    /// The same checks, and one for data races: two work-items access the same bytes of a buffer or of local
    /// memory, one of them writes, and nothing orders them. Such a launch runs on one thread, and keeps 13 bytes
    /// for each that it writes.
    pub fn with_race_checks(self, steps: u32) -> Self {
        self.with(Checks { steps, finds_races: true, purpose: Purpose::Run })
    }

    pub(crate) fn finds_races(&self) -> bool {
        self.settings.checks.is_some_and(|checks| checks.finds_races)
    }

    pub(crate) fn with(mut self, checks: Checks) -> Self {
        self.settings.checks = Some(checks);
        self
    }

    /// Lets a module import the function `name`, which the code then calls as `spirl_import_NAME`, once
    /// for each work-item. It may take and return numbers of 32 or 64 bits, and pointers to global,
    /// constant or local memory. Checked code calls no such function.
    pub fn with_import(mut self, name: &str) -> Self {
        self.settings.imports.push(name.to_owned());
        self
    }

    /// Expands the entry point of that name, or the only one, for any launch with that group size.
    pub fn lower(
        &self,
        module: &Module,
        entry: Option<&str>,
        group_size: Option<[u64; 3]>,
        form: CodeForm,
    ) -> Result<Lowering> {
        Compilation::for_any_launch(module, entry, group_size, |job| self.compile(job, form))
    }

    /// The LLVM IR after one step of [`Self::lower`]. The steps may change with each version; the error
    /// for an unknown one lists them.
    pub fn dump(
        &self,
        module: &Module,
        entry: Option<&str>,
        group_size: Option<[u64; 3]>,
        step: &str,
    ) -> Result<String> {
        let _mode = llvm::StandardFloatMode::enter();
        let (step, machine) =
            (Step::named(step)?, self.settings.cpu.machine().map_err(Error::internal)?);
        Compilation::for_any_launch(module, entry, group_size, |job| {
            lower::dump(module, &self.request(job, &machine, SYMBOL), step)
        })
    }

    /// Runs the steps from `first` to `last` on the LLVM IR of one work-item, whose parameters are named as
    /// in a [`Self::dump`].
    pub fn dump_steps(&self, ir: &str, first: &str, last: &str) -> Result<String> {
        let _mode = llvm::StandardFloatMode::enter();
        lower::dump_item(ir, &self.settings, Step::named(first)?, Step::named(last)?)
    }

    pub(crate) fn compile(&self, job: &Compilation, form: CodeForm) -> Result<Lowering> {
        self.with_lowered(job, true, &|| false, |lowered, machine| {
            let Lowered { module, interface, explanation, .. } = lowered;
            let parameters = job.signature.parameters.clone();
            Ok(Lowering { code: form.write(&module, machine)?, explanation, interface, parameters })
        })
    }

    /// Hands `finish` the optimised IR. Code that only runs needs no explanation.
    fn with_lowered<T>(
        &self,
        job: &Compilation,
        explains: bool,
        cancelled: Cancelled<'_>,
        finish: impl FnOnce(Lowered<'_>, &Machine) -> Result<T>,
    ) -> Result<T> {
        let _mode = llvm::StandardFloatMode::enter();
        let (context, machine) =
            (Context::new(), &self.settings.cpu.machine().map_err(Error::internal)?);
        let request = lower::Request { explains, cancelled, ..self.request(job, machine, SYMBOL) };
        let lowered = lower::lower(&context, job.module, &request)?;
        finish(lowered, machine)
    }

    fn request<'a>(
        &'a self,
        job: &Compilation<'a>,
        machine: &'a Machine,
        symbol: &'a str,
    ) -> lower::Request<'a> {
        let &Compilation { entry, signature, facts, .. } = job;
        lower::Request {
            entry,
            signature,
            facts,
            settings: &self.settings,
            machine,
            symbol,
            explains: true,
            cancelled: &|| false,
        }
    }

    pub(crate) fn check(&self, job: &Compilation) -> Result<()> {
        let machine = self.settings.cpu.machine().map_err(Error::internal)?;
        let request = lower::Request { explains: false, ..self.request(job, &machine, SYMBOL) };
        lower::check(job.module, &request)
    }

    pub(crate) fn has_checks(&self) -> bool {
        self.settings.checks.is_some()
    }

    /// Checked code needs a runtime to explain its faults.
    pub(crate) fn refuse_checks(&self, what: &str) -> Result<()> {
        self.settings
            .checks
            .map_or(Ok(()), |_| Err(Error::unsupported(format_args!("checking {what}"))))
    }
}
