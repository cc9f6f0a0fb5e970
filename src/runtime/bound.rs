//! One variant with the records that it reads: all that a thread needs to run some groups.

use std::ops::Range;
use std::sync::Arc;
use std::{mem, ptr};

use super::argument::ArgumentBlock;
use super::grid::Extent;
use super::source::Variant;
use super::{Environment, monitor, printf};
use crate::abi::{Fault, Launch, Offence};
use crate::llvm::StandardFloatMode;
use crate::{Error, Result};

const MAX_SCRATCH_BYTES: u64 = 1 << 30;

/// The type of a work-group function: see [`abi`](crate::abi).
type GroupEntry = unsafe extern "C" fn(*const u8, *const Launch, *mut u8, u64, u64) -> u32;

pub(super) struct BoundCode {
    pub variant: Arc<Variant>,
    pub block: ArgumentBlock,
    pub launch: Launch,
    /// A thread's scratch memory, local arguments included.
    pub scratch_bytes: usize,
}

// SAFETY: the pointers are to what the kernel keeps alive, or to the caller's memory, which only the
// unsafe `run` touches.
unsafe impl Send for BoundCode {}
// SAFETY: as above, and a shared reference changes nothing.
unsafe impl Sync for BoundCode {}

impl BoundCode {
    /// The variant is compiled for facts that the extent and the arguments have.
    pub fn new(
        variant: Arc<Variant>,
        extent: Extent,
        mut block: ArgumentBlock,
        Environment { variables, sink, .. }: Environment,
    ) -> Result<Self> {
        let group_size = variant.interface.group_size.unwrap_or(extent.group_size);
        let scratch_bytes = block.place_locals(variant.interface.scratch_bytes(group_size));
        if scratch_bytes > MAX_SCRATCH_BYTES {
            return Err(Error::limit(
                "a group's local and private memory",
                format_args!("{MAX_SCRATCH_BYTES} bytes"),
            ));
        }
        let launch = Launch {
            size: size_of::<Launch>() as u32,
            dimensions: extent.dimensions,
            global_offset: extent.offset,
            global_size: extent.size,
            group_size,
            group_count: Extent { group_size, ..extent }.group_count(),
            variables,
            print: printf::print,
            sink,
            fault: ptr::null_mut(),
            backwards: 0,
            steps: u32::MAX,
            disturbance: 0,
            report: monitor::report,
            monitor: ptr::null_mut(),
        };
        Ok(Self { variant, block, launch, scratch_bytes: scratch_bytes as usize })
    }

    pub fn groups(&self) -> u64 {
        self.launch.group_count.iter().product()
    }

    /// # Safety
    /// As for [`Dispatch::run_groups`](super::Dispatch::run_groups), whose checks must hold.
    pub unsafe fn run(&self, groups: Range<u64>, scratch: *mut u8) -> Option<Fault> {
        // SAFETY: the caller vouches for the launch, and a null monitor is ignored.
        unsafe { self.run_watched(groups, scratch, ptr::null_mut()) }
    }

    /// # Safety
    /// The same, and the monitor must be null or live.
    pub unsafe fn run_watched(
        &self,
        groups: Range<u64>,
        scratch: *mut u8,
        monitor: *mut monitor::Monitor,
    ) -> Option<Fault> {
        if groups.is_empty() {
            return None;
        }
        let mut fault = Fault { offence: Offence::Stack, ..Fault::default() };
        let launch = Launch { fault: &raw mut fault, monitor: monitor.cast(), ..self.launch };
        let _mode = StandardFloatMode::enter();
        // SAFETY: the variant is a work-group function, compiled for facts that this launch has.
        let status = unsafe {
            let function =
                mem::transmute::<*mut u8, GroupEntry>(self.variant.code.address().as_ptr());
            function(self.block.address(), &launch, scratch, groups.start, groups.end)
        };
        if status == Offence::Events.status() {
            fault.offence = Offence::Events;
        }
        (status != 0).then_some(fault)
    }
}
