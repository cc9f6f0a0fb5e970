//! A launch that is ready to run.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::argument::{self, Argument, ArgumentBlock};
use super::bound::BoundCode;
use super::class::{self, Class};
use super::grid::{Extent, Grid};
use super::monitor::Monitor;
use super::watch::Watch;
use super::{Kernel, Memory, fault, lock, schedule};
use crate::abi::{Facts, Fault, Interface, SCRATCH_ALIGNMENT};
use crate::{CodeForm, Error, Lowering, Result};

/// Compiled code with its range and arguments. It can run any number of times.
pub struct Dispatch {
    kernel: Kernel,
    extent: Extent,
    exact: Facts,
    class: Arc<Class>,
    /// With the fastest code that there was when it was prepared.
    prepared: BoundCode,
}

impl Dispatch {
    pub(super) fn new(kernel: &Kernel, grid: Grid, arguments: &[Argument]) -> Result<Self> {
        let (signature, runtime) = (kernel.signature(), kernel.runtime());
        let extent = argument::check_launch(kernel, grid, arguments)?;
        let exact = Facts { arguments: argument::facts(signature, arguments), ..extent.facts() };
        let least = if runtime.eager {
            exact.clone()
        } else {
            class::facts_of(&exact, extent.has_own_group_size)
        };
        let class = kernel.state.variants.class(&exact, least, runtime.recompiles)?;
        let block = ArgumentBlock::new(signature, arguments);
        let prepared =
            BoundCode::new(class.champion(&exact), extent, block, kernel.program.environment())?;
        Ok(Self { kernel: kernel.clone(), extent, exact, class, prepared })
    }

    /// The width and the needs of the code that it was prepared with. [`Dispatch::run`] moves on to faster
    /// code as that is found; [`Dispatch::run_groups`] does not.
    pub fn interface(&self) -> &Interface {
        &self.prepared.variant.interface
    }

    /// Compiles the code that it was prepared with once more, to be read.
    pub fn lowering(&self, form: CodeForm) -> Result<Lowering> {
        let (source, variant) = (&self.kernel.state.source, &self.prepared.variant);
        source.loader.compiler_for(&variant.plan)?.compile(&source.job(&variant.facts), form)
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
        // SAFETY: the caller vouches for the launch.
        unsafe { self.run_with(None) }
    }

    /// The same, but this thread asks `should_stop` some twenty times a second. Once that says so, no more
    /// groups start, and the error is [`ErrorKind::Stopped`](crate::ErrorKind::Stopped).
    ///
    /// # Safety
    /// As for [`Dispatch::run`].
    pub unsafe fn run_until(&self, should_stop: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        // SAFETY: the caller vouches for the launch.
        unsafe { self.run_with(Some(&Watch::new(should_stop))) }
    }

    /// # Safety
    /// As for [`Dispatch::run`].
    pub(super) unsafe fn run_with(&self, watch: Option<&Watch>) -> Result<()> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.kernel.program.initialize()? };
        let runtime = self.kernel.runtime();
        if runtime.compiler().finds_races() {
            // SAFETY: the caller vouches for the launch.
            return unsafe { self.run_in_order(watch) };
        }
        if !runtime.recompiles {
            // SAFETY: the caller vouches for the launch.
            return unsafe { self.spread(&self.prepared, watch) }.map(drop);
        }
        let turn = self.class.turn(&self.exact);
        let rebound = (!Arc::ptr_eq(&turn.variant, &self.prepared.variant)).then(|| {
            let (variant, block) = (Arc::clone(&turn.variant), self.prepared.block.clone());
            BoundCode::new(variant, self.extent, block, self.kernel.program.environment()).ok()
        });
        let code = match &rebound {
            None => &self.prepared,
            Some(Some(code)) => code,
            // It needs more scratch memory than is allowed. The prepared code runs, and the turn is void.
            // SAFETY: the caller vouches for the launch.
            Some(None) => return unsafe { self.spread(&self.prepared, watch) }.map(drop),
        };
        let time = {
            let _launching = runtime.background.launching();
            // SAFETY: the caller vouches for the launch, which has the facts of every variant of its turn.
            unsafe { self.spread(code, watch)? }
        };
        self.class.record(&turn, &self.exact, time, &runtime.background);
        Ok(())
    }

    /// Runs every group of some code, and gives the time for which that kept cores busy.
    ///
    /// # Safety
    /// As for [`Dispatch::run`].
    unsafe fn spread(&self, code: &BoundCode, watch: Option<&Watch>) -> Result<Duration> {
        let runtime = self.kernel.runtime();
        // The threads' parts lie a little apart, so that one core does not prefetch its neighbour's
        // cache lines.
        let stride = code.scratch_bytes + SCRATCH_ALIGNMENT as usize;
        let bytes = stride * runtime.pool.threads();
        let scratch = match lock(&runtime.spare_scratch).pop() {
            Some(spare) if spare.len() >= bytes => spare,
            _ => Memory::zeroed(bytes).map_err(|error| {
                Error::system(format_args!("cannot allocate {bytes} bytes of scratch: {error}"))
            })?,
        };
        // Earlier groups still run after a fault, so that the one reported is the first.
        let (failed_at, first_fault) = (AtomicU64::new(u64::MAX), Mutex::new(None));
        let start = Instant::now();
        let work = |thread: usize, groups: Range<u64>| {
            let first = groups.start;
            if first > failed_at.load(Relaxed) {
                return;
            }
            // SAFETY: the caller vouches for the kernel, and each thread has its own part of the scratch.
            let fault = unsafe { code.run(groups, scratch.address().add(thread * stride)) };
            if let Some(fault) = fault {
                let mut slot = lock(&first_fault);
                if first < failed_at.fetch_min(first, Relaxed) {
                    *slot = Some(fault);
                }
            }
        };
        schedule::spread(&runtime.pool, code.groups(), &code.variant.pace, |thread, groups| {
            match watch {
                Some(watch) => watch.in_pieces(thread, groups, |piece| work(thread, piece)),
                None => work(thread, groups),
            }
        });
        let time = start.elapsed() * runtime.pool.threads() as u32;
        lock(&runtime.spare_scratch).push(scratch);
        watch.map_or(Ok(()), Watch::outcome)?;
        self.outcome(lock(&first_fault).take()).map(|()| time)
    }

    /// How many groups there are for [`Dispatch::run_groups`]. A kernel that cannot observe
    /// its group size may be divided into other groups than were asked for.
    pub fn groups(&self) -> u64 {
        self.prepared.groups()
    }

    /// The memory that each thread must give to [`Dispatch::run_groups`].
    pub fn scratch_bytes(&self) -> usize {
        self.prepared.scratch_bytes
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
            self.outcome(self.prepared.run(groups, scratch.as_mut_ptr()))
        }
    }

    /// Runs the groups one by one on this thread, and looks for races if the code reports its accesses.
    ///
    /// # Safety
    /// As for [`Dispatch::run`].
    pub(super) unsafe fn run_in_order(&self, watch: Option<&Watch>) -> Result<()> {
        let scratch = Memory::zeroed(self.scratch_bytes()).map_err(Error::system)?;
        let mut monitor = Monitor::new(&self.kernel);
        monitor.races.start_launch(&self.kernel, &self.prepared);
        for group in 0..self.groups() {
            // SAFETY: the caller vouches for the kernel, and the scratch is large enough and aligned.
            let fault = unsafe { monitor.run_group(&self.prepared, group, scratch.address()) };
            if let Some(race) = &monitor.races.first {
                return Err(fault::explain_race(&self.kernel, self.extent.dimensions, race));
            }
            self.outcome(fault)?;
            watch.map_or(Ok(()), Watch::ask)?;
        }
        Ok(())
    }

    fn outcome(&self, fault: Option<Fault>) -> Result<()> {
        fault.map_or(Ok(()), |it| Err(fault::explain(&self.kernel, self.extent.dimensions, &it)))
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
