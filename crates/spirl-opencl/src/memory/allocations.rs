//! The memory that an application holds by its address: shared virtual memory, and unified shared memory.

use std::collections::BTreeMap;
use std::sync::Mutex;

use opencl_sys::*;

use super::storage::Storage;
use crate::device::features::ALIGNMENT;
use crate::device::host;
use crate::ffi::{Address, Result, require};
use crate::lock;

/// What an allocation of unified shared memory was asked for as. All behave alike.
#[derive(Clone, Copy)]
pub struct Unified {
    pub kind: cl_unified_shared_memory_type_intel,
    pub has_device: bool,
    pub flags: cl_mem_alloc_flags_intel,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub start: Address,
    pub size: usize,
    /// Shared virtual memory has none.
    pub unified: Option<Unified>,
}

/// A context's allocations, by address.
#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<Address, (Storage, Allocation)>>);

impl Allocations {
    pub fn add(
        &self,
        size: usize,
        alignment: cl_uint,
        unified: Option<Unified>,
    ) -> Result<Address> {
        require(alignment.count_ones() <= 1, CL_INVALID_VALUE)?;
        require((1..=host::max_allocation()).contains(&size), CL_INVALID_BUFFER_SIZE)?;
        let storage = Storage::new(size, ALIGNMENT.max(alignment as usize));
        let storage = storage.or(Err(CL_OUT_OF_RESOURCES))?;
        let start = storage.address();
        lock(&self.0).insert(start, (storage, Allocation { start, size, unified }));
        Ok(start)
    }

    /// The allocation that holds an address.
    pub fn find(&self, address: Address) -> Option<Allocation> {
        let (_, &(_, before)) = lock(&self.0).range(..=address).next_back()?;
        (address < before.start.offset(before.size)).then_some(before)
    }

    pub fn free(&self, start: Address) {
        lock(&self.0).remove(&start);
    }
}
