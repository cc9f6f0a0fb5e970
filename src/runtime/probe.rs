//! A checked kernel that is compiled once and then launched many times on this thread, for a comparison.

use std::sync::Arc;

use super::argument::{self, ArgumentBlock};
use super::bound::BoundCode;
use super::monitor::{Inequality, Monitor, SiteTrace};
use super::source::Variant;
use super::{Argument, Grid, Kernel, Memory, fault};
use crate::abi::{ArgumentFact, Facts, Fault, SCRATCH_ALIGNMENT};
use crate::{Error, Result};

/// The order in which a launch's groups and their work-items run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Forwards,
    Backwards,
}

/// What a launch's results should not depend on.
#[derive(Clone, Copy)]
pub(crate) struct Conditions {
    pub order: Order,
    /// See [`Launch`](crate::abi::Launch) for these two.
    pub steps: u32,
    pub disturbance: u32,
    /// The byte that local memory starts with.
    pub leftovers: u8,
}

/// How a launch ended.
pub(crate) struct Ending {
    pub fault: Option<Fault>,
    pub has_race: bool,
    /// It has a race, or accesses that another compiler could make one of.
    pub has_conflict: bool,
    dimensions: u32,
}

pub(crate) struct Probe {
    pub kernel: Kernel,
    /// The terminators of the blocks that no launch is known to miss.
    pub live_blocks: Vec<u32>,
    variant: Arc<Variant>,
    monitor: Monitor,
    scratch: Memory,
    /// The program's variables, as its constructors have left them.
    first_values: Vec<u8>,
}

impl Probe {
    /// Compiles for any launch whose images and samplers are like these arguments'.
    pub fn new(kernel: Kernel, arguments: &[Argument]) -> Result<Self> {
        let (source, group_size) = (&kernel.state.source, kernel.required_group_size());
        let keep = |fact| match fact {
            ArgumentFact::Image { format, sampler, .. } => {
                ArgumentFact::Image { format, sampler, small: true, disjoint: false }
            }
            ArgumentFact::Sampler(_) => fact,
            _ => ArgumentFact::Unknown,
        };
        let arguments =
            argument::facts(kernel.signature(), arguments).into_iter().map(keep).collect();
        let facts = Facts { group_size, arguments, ..Facts::default() };
        let compiled = source.loader.compile(&source.job(&facts), "", &|| false)?;
        let variant = source.link(&facts, "", &compiled)?.into();
        // SAFETY: the code is checked, and nothing else has the program's variables.
        let first_values = unsafe {
            kernel.program.initialize()?;
            kernel.program.0.variables.as_ref().map_or_else(Vec::new, |(block, bytes)| {
                std::slice::from_raw_parts(block.address().as_ptr(), *bytes as usize).to_vec()
            })
        };
        let (monitor, scratch) = (Monitor::new(&kernel), Memory::zeroed(0).map_err(Error::system)?);
        Ok(Self {
            kernel,
            live_blocks: compiled.live_blocks,
            variant,
            monitor,
            scratch,
            first_values,
        })
    }

    /// Runs with the program's variables at their first values.
    ///
    /// # Safety
    /// The arguments' memory must be live and the caller's alone, and their images and samplers like those that
    /// it was compiled for.
    pub unsafe fn run(
        &mut self,
        grid: Grid,
        arguments: &[Argument],
        conditions: Conditions,
    ) -> Result<Ending> {
        let (kernel, backwards) = (&self.kernel, conditions.order == Order::Backwards);
        let extent = argument::check_launch(kernel, grid, arguments)?;
        let (block, environment) =
            (ArgumentBlock::new(kernel.signature(), arguments), kernel.program.environment());
        let mut code = BoundCode::new(Arc::clone(&self.variant), extent, block, environment)?;
        (code.launch.steps, code.launch.disturbance) = (conditions.steps, conditions.disturbance);
        code.launch.backwards = backwards.into();
        if !self.first_values.is_empty() {
            // SAFETY: the block has that size, and no launch is running.
            unsafe {
                environment.variables.copy_from(self.first_values.as_ptr(), self.first_values.len())
            };
        }
        // Another start moves the local and private variables, and shows up a result that depends on their addresses.
        let start = if backwards { SCRATCH_ALIGNMENT as usize } else { 0 };
        if self.scratch.len() < start + code.scratch_bytes {
            self.scratch = Memory::zeroed(SCRATCH_ALIGNMENT as usize + code.scratch_bytes)
                .map_err(Error::system)?;
        }
        // Between the local variables and the local arguments lies private memory, which the code fills itself.
        let interface = &self.variant.interface;
        let own =
            (interface.scratch_bytes(code.launch.group_size) as usize).min(code.scratch_bytes);
        let local = [0..interface.local_bytes as usize, own..code.scratch_bytes];

        self.monitor.clear_trace();
        self.monitor.races.start_launch(kernel, &code);
        let fault = (0..code.groups()).find_map(|turn| {
            local
                .iter()
                .for_each(|range| self.scratch[start..][range.clone()].fill(conditions.leftovers));
            let group = if backwards { code.groups() - 1 - turn } else { turn };
            // SAFETY: the code is checked, the caller vouches for the memory, and the scratch is large enough.
            unsafe { self.monitor.run_group(&code, group, self.scratch.address().add(start)) }
        });
        let has_race = self.monitor.races.first.is_some();
        let has_conflict = has_race || self.monitor.races.has_excuses;
        Ok(Ending { fault, has_race, has_conflict, dimensions: extent.dimensions })
    }

    /// That of the last launch.
    pub fn trace(&self) -> &[SiteTrace] {
        &self.monitor.trace
    }

    /// Those of the last launch.
    pub fn inequalities(&self) -> &[Inequality] {
        &self.monitor.inequalities
    }

    /// The fault of the last launch, or else its race, in words.
    pub fn explain(&self, ending: &Ending) -> Option<Error> {
        let fault =
            ending.fault.as_ref().map(|it| fault::explain(&self.kernel, ending.dimensions, it));
        fault.or_else(|| {
            Some(fault::explain_race(
                &self.kernel,
                ending.dimensions,
                self.monitor.races.first.as_ref()?,
            ))
        })
    }
}
