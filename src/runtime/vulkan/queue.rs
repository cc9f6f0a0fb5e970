//! The queue that launches take turns on.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::memory::LaunchBuffer;
use super::{DeviceContext, Owned};
use crate::{Error, Result};

pub(super) struct Queue {
    raw: vk::Queue,
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
    done: Owned<vk::Fence>,
    /// The buffers of earlier launches.
    pub slots: Vec<LaunchBuffer>,
    /// Why it cannot be used again.
    failure: Option<Error>,
}

/// A command buffer that is being recorded.
#[derive(Clone, Copy)]
pub(super) struct Commands<'a> {
    pub device: &'a ash::Device,
    pub raw: vk::CommandBuffer,
}

impl Queue {
    pub fn new(context: &Arc<DeviceContext>) -> Result<Self> {
        let family = context.adapter.queue_family;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = context.own(call!(context, create_command_pool(&info, None))?);
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
        let commands = call!(context, allocate_command_buffers(&info))?[0];
        let done = context.own(call!(context, create_fence(&Default::default(), None))?);
        // SAFETY: the device was made with one queue of this family.
        let raw = unsafe { context.device.get_device_queue(family, 0) };
        Ok(Self { raw, pool, commands, done, slots: Vec::new(), failure: None })
    }

    /// Makes the first slots hold these sizes.
    pub fn reserve(&mut self, sizes: impl Iterator<Item = u64>) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        for (index, bytes) in sizes.enumerate() {
            if self.slots.get(index).is_some_and(|slot| bytes <= slot.capacity) {
                continue;
            }
            // The old memory goes first, since the device may not have room for both.
            if index < self.slots.len() {
                self.slots.remove(index);
            }
            self.slots.insert(index, LaunchBuffer::new(&self.pool.context, bytes)?);
        }
        Ok(())
    }

    /// Runs what `record` writes, and waits until the host can read the results.
    pub fn submit(&mut self, record: impl FnOnce(Commands, &[LaunchBuffer])) -> Result<()> {
        let context = &self.pool.context;
        call!(context, reset_command_pool(self.pool.raw, Default::default()))?;
        call!(context, reset_fences(&[self.done.raw]))?;
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let info = vk::CommandBufferBeginInfo::default().flags(once);
        call!(context, begin_command_buffer(self.commands, &info))?;
        let commands = Commands { device: &context.device, raw: self.commands };
        commands.barrier();
        record(commands, &self.slots);
        commands.barrier();
        call!(context, end_command_buffer(self.commands))?;
        let buffers = [self.commands];
        let batch = vk::SubmitInfo::default().command_buffers(&buffers);
        let outcome = call!(context, queue_submit(self.raw, &[batch], self.done.raw))
            .and_then(|()| call!(context, wait_for_fences(&[self.done.raw], true, u64::MAX)));
        if let Err(error) = &outcome {
            // The work may still be running. If this fails too the device is lost, which also ends it.
            let idle = call!(context, device_wait_idle());
            if idle.is_err() {
                self.failure = Some(error.clone());
            }
        }
        outcome
    }
}

impl Commands<'_> {
    /// Shows what copies and shaders have written to those that follow, and to the host.
    pub fn barrier(self) {
        let (stages, writes) = (
            Stage::TRANSFER | Stage::COMPUTE_SHADER,
            Access::TRANSFER_WRITE | Access::SHADER_WRITE,
        );
        let reads =
            Access::TRANSFER_READ | Access::SHADER_READ | Access::UNIFORM_READ | Access::HOST_READ;
        let barrier =
            [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(reads | writes)];
        let (later, flags) = (stages | Stage::HOST, vk::DependencyFlags::empty());
        // SAFETY: the buffer is being recorded.
        unsafe {
            self.device.cmd_pipeline_barrier(self.raw, stages, later, flags, &barrier, &[], &[])
        }
    }

    pub fn copy(self, from: vk::Buffer, to: vk::Buffer, bytes: u64) {
        if bytes != 0 {
            let region = [vk::BufferCopy::default().size(bytes)];
            // SAFETY: the buffer is being recorded, and both slots hold the bytes.
            unsafe { self.device.cmd_copy_buffer(self.raw, from, to, &region) }
        }
    }
}
