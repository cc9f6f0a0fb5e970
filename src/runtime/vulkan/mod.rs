//! Runs compute shaders on a Vulkan device. The loader is opened at run time.
//!
//! A launch copies its buffers to the device, waits for the dispatch, and copies back what changed.
//! Launches take turns on one queue, whose buffers are kept for the next, so nothing is in use on the
//! device outside a launch. Each object is [`Owned`], and keeps the device alive until it is destroyed.

/// Calls a function of the Vulkan device, and names it in the error.
macro_rules! call {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: the handles are live and of this device, what the structs point at outlives the call,
        // and what needs outside synchronisation is new or under the queue's lock.
        unsafe { $context.device.$function($($argument),*) }
            .map_err($crate::runtime::vulkan::failed(stringify!($function)))
    };
}

mod descriptor;
mod features;
mod format;
mod image;
mod memory;
mod pipeline;
mod queue;
mod transfer;

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::device::Adapters;
use crate::{Error, Result};
use features::DeviceSupport;
pub(super) use pipeline::Pipeline;
use queue::Queue;

/// An open device.
pub(super) struct Vulkan {
    queue: Mutex<Queue>,
    context: Arc<DeviceContext>,
}

struct DeviceContext {
    device: ash::Device,
    adapter: Adapter,
    support: DeviceSupport,
    /// After the device, which it must outlive.
    instance: Instance,
}

struct Instance {
    raw: ash::Instance,
    _loader: ash::Entry,
}

/// A physical device that can run compute shaders.
struct Adapter {
    raw: vk::PhysicalDevice,
    name: String,
    properties: vk::PhysicalDeviceProperties,
    memory: vk::PhysicalDeviceMemoryProperties,
    queue_family: u32,
}

impl Vulkan {
    pub fn open(adapters: Adapters) -> Result<Self> {
        let instance = Instance::new()?;
        // SAFETY: the instance is live.
        let all = unsafe { instance.raw.enumerate_physical_devices() };
        let adapter = (all.map_err(failed("enumerate_physical_devices"))?.into_iter())
            .filter_map(|raw| Adapter::new(&instance, raw))
            .filter(|adapter| adapters == Adapters::Any || adapter.rank() > 0)
            .min_by_key(|adapter| Reverse(adapter.rank()))
            .ok_or_else(|| Error::system("no device has Vulkan 1.2 and a compute queue"))?;
        let (device, support) = features::create_device(&instance.raw, &adapter)?;
        let context = Arc::new(DeviceContext { device, adapter, support, instance });
        Ok(Self { queue: Queue::new(&context)?.into(), context })
    }

    pub fn name(&self) -> &str {
        &self.context.adapter.name
    }
}

impl Instance {
    fn new() -> Result<Self> {
        // SAFETY: the library is the system's Vulkan loader, and is kept for as long as the instance.
        let loader = unsafe { ash::Entry::load() }.map_err(|error| {
            Error::system(format_args!("cannot load the Vulkan loader: {error}"))
        })?;
        let application =
            vk::ApplicationInfo::default().engine_name(c"spirl").api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the structs outlive the call.
        match unsafe { loader.create_instance(&info, None) } {
            Ok(raw) => Ok(Self { raw, _loader: loader }),
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
                Err(Error::system("no Vulkan driver is installed"))
            }
            Err(error) => Err(failed("create_instance")(error)),
        }
    }
}

impl Adapter {
    fn new(instance: &Instance, raw: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: the handle came from this instance.
        let (properties, memory, families) = unsafe {
            (
                instance.raw.get_physical_device_properties(raw),
                instance.raw.get_physical_device_memory_properties(raw),
                instance.raw.get_physical_device_queue_family_properties(raw),
            )
        };
        let queue_family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))? as u32;
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        let adapter = Self { raw, name, properties, memory, queue_family };
        (properties.api_version >= vk::API_VERSION_1_2).then_some(adapter)
    }

    /// Higher for a faster kind of device, and 0 for one that is no GPU.
    fn rank(&self) -> u32 {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => 3,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 2,
            vk::PhysicalDeviceType::VIRTUAL_GPU => 1,
            _ => 0,
        }
    }

    fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.limits
    }

    fn check_limit(&self, what: impl std::fmt::Display, wanted: u64, limit: u32) -> Result<()> {
        if wanted <= limit.into() {
            return Ok(());
        }
        let name = &self.name;
        Err(Error::limit(format_args!("{what}, {wanted},"), format_args!("{limit} on {name}")))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: its device, if it had one, is gone.
        unsafe { self.raw.destroy_instance(None) }
    }
}

impl Drop for DeviceContext {
    fn drop(&mut self) {
        // SAFETY: each object of the device held this context, so all are gone.
        unsafe { self.device.destroy_device(None) }
    }
}

fn failed(function: &'static str) -> impl Fn(vk::Result) -> Error {
    move |error| match error {
        vk::Result::ERROR_DEVICE_LOST => Error::system("the Vulkan device was lost"),
        _ => Error::system(format_args!("Vulkan's {function} failed with {error:?}")),
    }
}

/// An object of the device, which is destroyed with this.
struct Owned<T: Destroy> {
    raw: T,
    context: Arc<DeviceContext>,
}

impl DeviceContext {
    fn own<T: Destroy>(self: &Arc<Self>, raw: T) -> Owned<T> {
        Owned { raw, context: Arc::clone(self) }
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner, and the device uses it only during a launch, which borrows it.
        unsafe { self.raw.destroy(&self.context.device) }
    }
}

trait Destroy: Copy {
    /// # Safety
    /// The object is of this device, and nothing will use it again.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destructors {
    ($($ty:ident: $function:ident),* $(,)?) => {$(
        impl Destroy for vk::$ty {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller vouches for it.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destructors! {
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Fence: destroy_fence,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineLayout: destroy_pipeline_layout,
    Sampler: destroy_sampler,
    ShaderModule: destroy_shader_module,
}
