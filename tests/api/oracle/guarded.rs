//! Memory between pages that fault.
#![allow(unsafe_code)]

use std::{ptr, slice};

/// A multiple of every page size.
const GUARD_BYTES: usize = 1 << 16;

/// Bytes with pages that fault next to one of their ends.
pub struct Guarded {
    mapping: *mut [u8],
    pub bytes: *mut [u8],
}

impl Guarded {
    pub fn new(contents: &[u8], guards_end: bool) -> Self {
        let usable = contents.len().next_multiple_of(GUARD_BYTES);
        let (length, flags) = (usable + 2 * GUARD_BYTES, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: all of this stays within the fresh mapping.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            let inner = start.add(GUARD_BYTES);
            assert_eq!(libc::mprotect(inner, usable, libc::PROT_READ | libc::PROT_WRITE), 0);
            let first = inner.add(if guards_end { usable - contents.len() } else { 0 });
            let bytes = slice::from_raw_parts_mut(first.cast(), contents.len());
            bytes.copy_from_slice(contents);
            Self { mapping: ptr::slice_from_raw_parts_mut(start.cast(), length), bytes }
        }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing uses it any more.
        unsafe { libc::munmap(self.mapping.cast(), self.mapping.len()) };
    }
}
