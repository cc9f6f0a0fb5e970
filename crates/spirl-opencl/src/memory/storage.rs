//! The bytes behind memory objects.

use std::alloc::{self, Layout};

use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use spirl::runtime;

use crate::ffi::{Address, Result, require};

/// From this size on, pages of its own are worth their system calls.
const LARGE_BYTES: usize = 1 << 20;
/// Kernels that were written for GPUs often go a little past a buffer, which does no harm there.
const SLACK_BYTES: usize = 512;
const PAGES_ALIGNMENT: usize = 128;

/// An allocation, whose bytes start with no defined value.
pub enum Storage {
    Heap(Address, Layout),
    Pages(runtime::Memory),
}

impl Storage {
    pub fn new(bytes: usize, alignment: usize) -> Result<Self> {
        let (bytes, failure) = (bytes + SLACK_BYTES, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        if bytes >= LARGE_BYTES && alignment <= PAGES_ALIGNMENT {
            return runtime::Memory::zeroed(bytes).map(Self::Pages).or(Err(failure));
        }
        let layout = Layout::from_size_align(bytes, alignment).or(Err(failure))?;
        // SAFETY: the size is not zero.
        let address = Address(unsafe { alloc::alloc(layout) });
        require(!address.is_null(), failure)?;
        Ok(Self::Heap(address, layout))
    }

    pub fn address(&self) -> Address {
        match self {
            Self::Heap(address, _) => *address,
            Self::Pages(pages) => Address(pages.address()),
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Self::Heap(address, layout) = *self {
            // SAFETY: `new` allocated it with this layout.
            unsafe { alloc::dealloc(address.0, layout) };
        }
    }
}
