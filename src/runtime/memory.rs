//! Memory for buffers and scratch.

use std::ops::{Deref, DerefMut};
use std::{io, ptr, slice};

use crate::abi::SCRATCH_ALIGNMENT;

/// At least a page on every system.
const GUARD_BYTES: usize = 64 << 10;

/// Zeroed bytes, aligned for any OpenCL type, in pages of their own.
///
/// An inaccessible page comes before them and another within 128 bytes of their end, so a kernel that
/// runs off a buffer usually faults at once. Each takes a system call, so many small buffers are
/// better kept elsewhere.
#[derive(Debug)]
pub struct Memory {
    mapping: *mut u8,
    mapped: usize,
    offset: usize,
    length: usize,
}

// SAFETY: it owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// Allocates `length` bytes. Pages take memory once they are touched.
    pub fn zeroed(length: usize) -> io::Result<Self> {
        if length > isize::MAX as usize / 2 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let padded = length.next_multiple_of(SCRATCH_ALIGNMENT as usize);
        let usable = padded.next_multiple_of(GUARD_BYTES);
        let (mapped, flags) = (usable + 2 * GUARD_BYTES, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping disturbs no other.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let memory =
            Self { mapping: mapping.cast(), mapped, offset: GUARD_BYTES + usable - padded, length };
        // SAFETY: the range is inside our mapping.
        unsafe {
            let start = mapping.byte_add(GUARD_BYTES);
            if libc::mprotect(start, usable, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            // Large pages spare the TLB. Without them the memory is as good, only slower.
            libc::madvise(start, usable, libc::MADV_HUGEPAGE);
        }
        Ok(memory)
    }

    /// The address of the bytes. Unlike one from a slice, it stays valid across other borrows.
    pub fn address(&self) -> *mut u8 {
        self.mapping.wrapping_add(self.offset)
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are ours, readable and initialised.
        unsafe { slice::from_raw_parts(self.address(), self.length) }
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are ours, writable and initialised.
        unsafe { slice::from_raw_parts_mut(self.address(), self.length) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no borrow of it is left.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
