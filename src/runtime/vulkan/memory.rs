//! Buffers on the device, and the host's way to their bytes.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};

use super::{DeviceContext, Owned};
use crate::{Error, Result};

/// Sizes are rounded up to this, so that a buffer that grows a little keeps its memory.
const GRAIN_BYTES: u64 = 64 << 10;

const MAPPED: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// Room for one buffer of a launch.
pub(super) struct LaunchBuffer {
    pub local: Buffer,
    /// The host's copy, where the device has memory of its own.
    pub staging: Option<Buffer>,
    pub capacity: u64,
    mapping: *mut u8,
}

// SAFETY: it owns the mapped memory, which any thread may use.
unsafe impl Send for LaunchBuffer {}

pub(super) struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
}

impl LaunchBuffer {
    pub fn new(context: &Arc<DeviceContext>, bytes: u64) -> Result<Self> {
        let limit = context.support.max_allocation_bytes;
        if bytes > limit {
            let limit = format_args!("{limit} on {}", context.adapter.name);
            return Err(Error::limit(format_args!("a buffer of {bytes} bytes"), limit));
        }
        let capacity = bytes.max(1).next_multiple_of(GRAIN_BYTES).min(limit);
        let buffer = |usage, kinds: &[Flags]| Buffer::new(context, capacity, usage, kinds);
        let (bound, copied) = (
            Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER,
            Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
        );
        // Results are read through the mapping, which is very slow unless it is cached.
        let cached = MAPPED | Flags::HOST_CACHED;
        let (local, staging) = if shares_memory(context, cached) {
            (buffer(bound | copied, &[cached | Flags::DEVICE_LOCAL, MAPPED])?, None)
        } else {
            let local = buffer(bound | copied, &[Flags::DEVICE_LOCAL])?;
            (local, Some(buffer(copied, &[cached, MAPPED])?))
        };
        let (memory, flags) = (&staging.as_ref().unwrap_or(&local).memory, Default::default());
        let mapping = call!(context, map_memory(memory.raw, 0, vk::WHOLE_SIZE, flags))?.cast();
        Ok(Self { local, staging, capacity, mapping })
    }

    /// The first `length` bytes, as the host sees them. The device must not be using them.
    pub fn bytes(&mut self, length: usize) -> &mut [u8] {
        assert!(length as u64 <= self.capacity);
        // SAFETY: the mapping lasts as long as the memory, and holds the capacity.
        unsafe { std::slice::from_raw_parts_mut(self.mapping, length) }
    }
}

/// Whether the device's own memory can be mapped in this way. That of a discrete GPU is across a bus.
fn shares_memory(context: &DeviceContext, mapped: Flags) -> bool {
    let (adapter, wanted) = (&context.adapter, mapped | Flags::DEVICE_LOCAL);
    adapter.properties.device_type != vk::PhysicalDeviceType::DISCRETE_GPU
        && adapter
            .memory
            .memory_types_as_slice()
            .iter()
            .any(|it| it.property_flags.contains(wanted))
}

impl Buffer {
    /// A buffer in the first of these kinds of memory that can hold it.
    fn new(
        context: &Arc<DeviceContext>,
        bytes: u64,
        usage: Usage,
        kinds: &[Flags],
    ) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        let handle = context.own(call!(context, create_buffer(&info, None))?);
        // SAFETY: the buffer is live.
        let needs = unsafe { context.device.get_buffer_memory_requirements(handle.raw) };
        let memory = allocate(context, needs, kinds)?;
        call!(context, bind_buffer_memory(handle.raw, memory.raw, 0))?;
        Ok(Self { handle, memory })
    }
}

pub(super) fn allocate(
    context: &Arc<DeviceContext>,
    needs: vk::MemoryRequirements,
    kinds: &[Flags],
) -> Result<Owned<vk::DeviceMemory>> {
    let memory = &context.adapter.memory;
    let fits = |index: u32, kind| {
        let ty = memory.memory_types[index as usize];
        needs.memory_type_bits >> index & 1 == 1
            && ty.property_flags.contains(kind)
            && needs.size <= memory.memory_heaps[ty.heap_index as usize].size
    };
    let index = (kinds.iter())
        .find_map(|&kind| (0..memory.memory_type_count).find(|&index| fits(index, kind)))
        .ok_or_else(|| {
            let name = &context.adapter.name;
            Error::system(format_args!("{name} has no memory for {} bytes", needs.size))
        })?;
    let info =
        vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    Ok(context.own(call!(context, allocate_memory(&info, None))?))
}
