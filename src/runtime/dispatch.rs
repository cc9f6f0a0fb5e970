//! A launch that is ready to run.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fmt, mem, ptr};

use super::argument::{self, Argument, ArgumentBlock};
use super::grid::{Extent, Grid};
use super::variants::{self, Variant};
use super::{Environment, Kernel, Memory, fault, lock, printf, schedule};
use crate::abi::{Facts, Fault, Interface, Launch, SCRATCH_ALIGNMENT};
use crate::llvm::StandardFloatMode;
use crate::{CodeForm, Error, Lowering, Result};

const MAX_SCRATCH_BYTES: u64 = 1 << 30;

/// The type of a work-group function: see [`abi`](crate::abi).
type GroupEntry = unsafe extern "C" fn(*const u8, *const Launch, *mut u8, u64, u64) -> u32;

/// The order in which one thread takes a launch's groups and their work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Forwards,
    Backwards,
}

/// Compiled code with its range and arguments. It can run any number of times.
pub struct Dispatch {
    kernel: Kernel,
    variant: Arc<Variant>,
    block: ArgumentBlock,
    launch: Launch,
}

// SAFETY: the pointers are to what the kernel keeps alive, or to the caller's memory, which only the
// unsafe `run` methods touch. Nothing in it changes after it is made.
unsafe impl Send for Dispatch {}
// SAFETY: as above.
unsafe impl Sync for Dispatch {}

impl Kernel {
    /// The code for a launch, which is compiled now if none that is there will do.
    fn variant(&self, extent: &Extent, arguments: &[Argument]) -> Result<Arc<Variant>> {
        let exact =
            Facts { arguments: argument::facts(self.signature(), arguments), ..extent.facts() };
        let least = if self.runtime().eager {
            exact.clone()
        } else {
            variants::class(&exact, extent.has_own_group_size)
        };
        self.state.variants.choose(exact, least, |facts| self.load(facts))
    }
}

impl Dispatch {
    pub(super) fn new(kernel: &Kernel, grid: Grid, arguments: &[Argument]) -> Result<Self> {
        argument::check(kernel, arguments)?;
        let state = &kernel.state;
        let extent = grid.resolve(state.signature.required_group_size)?;
        if kernel.is_shader() {
            extent.require_narrow_ids()?;
        }
        if state.signature.stage.is_some() {
            argument::check_ports(kernel, arguments, &extent)?;
        } else if kernel.is_shader() {
            extent.require_whole_groups()?;
        }
        let variant = kernel.variant(&extent, arguments)?;
        let extent = Extent {
            group_size: variant.interface.group_size.unwrap_or(extent.group_size),
            ..extent
        };
        let block = ArgumentBlock::new(
            &state.signature,
            arguments,
            variant.interface.scratch_bytes(extent.group_size),
        );
        if block.scratch_bytes > MAX_SCRATCH_BYTES {
            return Err(Error::limit(
                "a group's local and private memory",
                format_args!("{MAX_SCRATCH_BYTES} bytes"),
            ));
        }
        let Environment { variables, sink, .. } = kernel.program.environment();
        let launch = Launch {
            size: size_of::<Launch>() as u32,
            dimensions: extent.dimensions,
            global_offset: extent.offset,
            global_size: extent.size,
            group_size: extent.group_size,
            group_count: extent.group_count(),
            variables,
            print: printf::print,
            sink,
            fault: ptr::null_mut(),
            backwards: 0,
        };
        Ok(Self { kernel: kernel.clone(), variant, block, launch })
    }

    /// The width and the needs of the code that it runs.
    pub fn interface(&self) -> &Interface {
        &self.variant.interface
    }

    /// Compiles the code that it runs once more, to be read.
    pub fn lowering(&self, form: CodeForm) -> Result<Lowering> {
        self.kernel.runtime().compiler.compile(&self.kernel.job(&self.variant.facts), form)
    }

    /// Runs every group on the runtime's threads, and returns when all are done.
    ///
    /// # Safety
    /// This runs the module as native code, with no checks. The memory that the arguments name must be
    /// live and aligned for its parameter's type, the kernel must stay inside it and have no other
    /// undefined behaviour, and nothing else may use what it writes, or write what it reads, meanwhile.
    ///
    /// After [`Compiler::with_checks`](crate::Compiler::with_checks), a kernel that is about to leave
    /// its buffers gets an [`ErrorKind::Fault`](crate::ErrorKind::Fault) instead.
    pub unsafe fn run(&self) -> Result<()> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.kernel.program.initialize()? };
        let (runtime, start) = (self.kernel.runtime(), Instant::now());
        // The threads' parts lie a little apart, so that one core does not prefetch its neighbour's
        // cache lines.
        let stride = self.scratch_bytes() + SCRATCH_ALIGNMENT as usize;
        let bytes = stride * runtime.pool.threads();
        let scratch = match lock(&runtime.spare_scratch).pop() {
            Some(spare) if spare.len() >= bytes => spare,
            _ => Memory::zeroed(bytes).map_err(|error| {
                Error::system(format_args!("cannot allocate {bytes} bytes of scratch: {error}"))
            })?,
        };
        // Earlier groups still run after a fault, so that the one reported is the first.
        let (failed_at, first_fault) = (AtomicU64::new(u64::MAX), Mutex::new(None));
        schedule::spread(&runtime.pool, self.groups(), &self.variant.pace, |thread, groups| {
            let first = groups.start;
            if first > failed_at.load(Relaxed) {
                return;
            }
            // SAFETY: the caller vouches for the kernel, and each thread has its own part of the scratch.
            let fault = unsafe { self.call(groups, scratch.address().add(thread * stride)) };
            if let Some(fault) = fault {
                let mut slot = lock(&first_fault);
                if first < failed_at.fetch_min(first, Relaxed) {
                    *slot = Some(fault);
                }
            }
        });
        lock(&runtime.spare_scratch).push(scratch);
        self.kernel.state.variants.record(start.elapsed());
        self.outcome(lock(&first_fault).take())
    }

    /// How many groups there are for [`Dispatch::run_groups`]. A kernel that cannot observe
    /// its group size may be divided into other groups than were asked for.
    pub fn groups(&self) -> u64 {
        self.launch.group_count.iter().product()
    }

    /// The memory that each thread must give to [`Dispatch::run_groups`].
    pub fn scratch_bytes(&self) -> usize {
        self.block.scratch_bytes as usize
    }

    /// Runs some of the groups on this thread, for a caller that has threads of its own. `scratch` is
    /// aligned to 128 bytes, as a [`Memory`] is.
    ///
    /// # Safety
    /// As for [`Dispatch::run`], except that other threads may run other groups meanwhile.
    pub unsafe fn run_groups(&self, groups: Range<u64>, scratch: &mut [u8]) -> Result<()> {
        let needed = self.scratch_bytes();
        let is_aligned = scratch.as_ptr().addr().is_multiple_of(SCRATCH_ALIGNMENT as usize);
        if needed != 0 && (scratch.len() < needed || !is_aligned) {
            return Err(Error::usage(format_args!(
                "scratch must be {needed} bytes, aligned to {SCRATCH_ALIGNMENT}"
            )));
        }
        if groups.end > self.groups() {
            return Err(Error::usage(format_args!("the launch has only {} groups", self.groups())));
        }
        // SAFETY: the caller vouches for the module, and the rest is checked above.
        unsafe {
            self.kernel.program.initialize()?;
            self.outcome(self.call(groups, scratch.as_mut_ptr()))
        }
    }

    /// Runs the groups one by one on this thread, with the program's variables at their first values.
    /// Local memory starts as zeros, or as other bytes when the order is backwards.
    ///
    /// # Safety
    /// As for [`Dispatch::run`].
    pub(crate) unsafe fn run_in_order(self, order: Order) -> Result<()> {
        let program = self.kernel.program.clone();
        let block = self.kernel.runtime().compiler.load_variables(program.module())?;
        let variables = block.as_ref().map_or(ptr::null_mut(), |it| it.address().as_ptr());
        // SAFETY: the caller vouches for the module, and the block outlives both calls.
        unsafe {
            program.construct(variables)?;
            self.run_on(variables, order)
        }
    }

    /// The same on this block of variables, as it is.
    ///
    /// # Safety
    /// As for [`Dispatch::run`], and the block must be live.
    pub(super) unsafe fn run_on(mut self, variables: *mut u8, order: Order) -> Result<()> {
        let backwards = order == Order::Backwards;
        self.launch.variables = variables;
        self.launch.backwards = backwards.into();
        // A `Memory` ends where its pages do, so a longer one starts at another address. That moves the
        // local and private variables, and shows up a result that depends on their addresses.
        let shift = if backwards { SCRATCH_ALIGNMENT as usize } else { 0 };
        let mut scratch = Memory::zeroed(self.scratch_bytes() + shift).map_err(Error::system)?;
        for turn in 0..self.groups() {
            let group = if backwards { self.groups() - 1 - turn } else { turn };
            scratch.fill(if backwards { 0x3b } else { 0 });
            // SAFETY: the caller vouches for the kernel, and the scratch is large enough and aligned.
            self.outcome(unsafe { self.call(group..group + 1, scratch.address()) })?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Dispatch::run_groups`], whose checks must hold.
    unsafe fn call(&self, groups: Range<u64>, scratch: *mut u8) -> Option<Fault> {
        if groups.is_empty() {
            return None;
        }
        let mut fault = Fault::default();
        let launch = Launch { fault: &raw mut fault, ..self.launch };
        let _mode = StandardFloatMode::enter();
        // SAFETY: the variant is a work-group function, compiled for facts that this launch has.
        let status = unsafe {
            let function =
                mem::transmute::<*mut u8, GroupEntry>(self.variant.code.address().as_ptr());
            function(self.block.address(), &launch, scratch, groups.start, groups.end)
        };
        (status != 0).then_some(fault)
    }

    fn outcome(&self, fault: Option<Fault>) -> Result<()> {
        fault.map_or(Ok(()), |it| Err(fault::explain(&self.kernel, self.launch.dimensions, &it)))
    }
}

impl fmt::Debug for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatch")
            .field("kernel", &self.kernel)
            .field("groups", &self.groups())
            .finish_non_exhaustive()
    }
}
