//! Carries a launch's memory to the device and back.

use super::descriptor::Descriptor;
use super::memory::LaunchBuffer;
use super::queue::Commands;
use crate::{Binding, Error, Result};

/// What changed is written back in pieces of this size.
const PIECE_BYTES: usize = 4096;

/// The caller's memory. Each region has the slot of the same index.
#[derive(Default)]
pub(super) struct Transfer(Vec<HostRegion>);

struct HostRegion {
    bytes: *mut [u8],
    binding: Binding,
    is_writable: bool,
    is_buffer: bool,
}

impl Transfer {
    /// Gives the slot of some memory. Bindings that start at one address share one, and so still alias.
    pub fn add(&mut self, bytes: *mut [u8], descriptor: &Descriptor) -> Result<usize> {
        let Descriptor { binding, is_writable, .. } = *descriptor;
        let is_buffer = descriptor.is_buffer();
        let Some(index) = self.0.iter().position(|old| old.bytes.addr() == bytes.addr()) else {
            self.0.push(HostRegion { bytes, binding, is_writable, is_buffer });
            return Ok(self.0.len() - 1);
        };
        let old = &mut self.0[index];
        old.is_writable |= is_writable;
        old.is_buffer &= is_buffer;
        // An image is a further copy, which would not see the other's writes.
        if old.is_writable && !old.is_buffer {
            let other = old.binding;
            return Err(Error::unsupported(format_args!("sharing written texels with {other}")));
        }
        if bytes.len() > old.bytes.len() {
            old.bytes = bytes;
        }
        Ok(index)
    }

    pub fn sizes(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|region| region.bytes.len() as u64)
    }

    /// # Safety
    /// The caller's memory is live, and nothing writes it meanwhile.
    pub unsafe fn fill(&self, slots: &mut [LaunchBuffer]) {
        for (region, slot) in self.0.iter().zip(slots).filter(|it| !it.0.bytes.is_empty()) {
            // SAFETY: the caller vouches for it.
            slot.bytes(region.bytes.len()).copy_from_slice(unsafe { &*region.bytes });
        }
    }

    /// Records `work` between the copies from and to the staging buffers.
    pub fn around(&self, commands: Commands, slots: &[LaunchBuffer], work: impl FnOnce()) {
        let staged = || {
            self.0.iter().zip(slots).filter_map(|(region, slot)| {
                Some((region, slot.staging.as_ref()?.handle.raw, slot.local.handle.raw))
            })
        };
        for (region, staging, local) in staged() {
            commands.copy(staging, local, region.bytes.len() as u64);
        }
        commands.barrier();
        work();
        commands.barrier();
        for (region, staging, local) in staged().filter(|it| it.0.is_writable) {
            commands.copy(local, staging, region.bytes.len() as u64);
        }
    }

    /// Writes back only the bytes that changed. Few shaders mark their inputs as read-only, and such an
    /// input may lie in pages that cannot be written.
    ///
    /// # Safety
    /// The caller's memory is live, and nothing else uses what the shader wrote.
    pub unsafe fn drain(&self, slots: &mut [LaunchBuffer]) -> Result<()> {
        let writable = || self.0.iter().enumerate().filter(|it| it.1.is_writable);
        for (index, region) in writable() {
            // SAFETY: the caller vouches for it.
            unsafe { self.check_overlaps(region, slots[index].bytes(region.bytes.len())) }?;
        }
        for (index, region) in writable() {
            let results = slots[index].bytes(region.bytes.len());
            for (number, new) in results.chunks(PIECE_BYTES).enumerate() {
                // SAFETY: the piece is inside the region, which the caller vouches for.
                unsafe {
                    let start = region.bytes.cast::<u8>().add(number * PIECE_BYTES);
                    let old = std::slice::from_raw_parts(start, new.len());
                    let differs = |(old, new): (&u8, &u8)| old != new;
                    if old != new {
                        let first = old.iter().zip(new).position(differs).unwrap_or(0);
                        let last = old.iter().zip(new).rposition(differs).unwrap_or(0);
                        start.add(first).copy_from(new[first..].as_ptr(), last + 1 - first);
                    }
                }
            }
        }
        Ok(())
    }

    /// Fails if the shader changed bytes of which another region had a copy of its own.
    ///
    /// # Safety
    /// The region's memory is live.
    unsafe fn check_overlaps(&self, region: &HostRegion, results: &[u8]) -> Result<()> {
        let base = region.bytes.addr();
        for other in self.0.iter().filter(|other| other.bytes.addr() != base) {
            let start = other.bytes.addr().saturating_sub(base);
            let end = (other.bytes.addr() + other.bytes.len()).saturating_sub(base);
            let shared = start..end.min(results.len());
            // SAFETY: the caller vouches for it.
            if !shared.is_empty() && unsafe { &*region.bytes }[shared.clone()] != results[shared] {
                return Err(Error::unsupported(format_args!(
                    "on a Vulkan device, writing where the buffers of {} and {} overlap in part",
                    region.binding, other.binding
                )));
            }
        }
        Ok(())
    }
}
