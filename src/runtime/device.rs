//! One interface for running a compute shader on the CPU or on a Vulkan device.

use std::fmt;
#[cfg(feature = "vulkan")]
use std::sync::Arc;

#[cfg(feature = "vulkan")]
use super::vulkan::{Pipeline, Vulkan};
use super::{Argument, Grid, Kernel};
use crate::Result;

/// Where compute shaders run. It is cheap to clone, and any thread may use it.
#[derive(Clone)]
pub struct Device(Backend);

#[derive(Clone)]
enum Backend {
    Cpu,
    #[cfg(feature = "vulkan")]
    Vulkan(Arc<Vulkan>),
}

/// Which of Vulkan's devices will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adapters {
    /// A driver for the CPU too.
    Any,
    GpusOnly,
}

/// A compute shader that is loaded on a [`Device`].
pub struct Shader {
    kernel: Kernel,
    code: ShaderCode,
}

enum ShaderCode {
    /// The kernel holds it.
    Native,
    #[cfg(feature = "vulkan")]
    Vulkan(Box<Pipeline>),
}

impl Device {
    /// This machine's cores, through the [`Runtime`](super::Runtime) of each kernel that is loaded.
    pub fn cpu() -> Self {
        Self(Backend::Cpu)
    }

    /// The best Vulkan 1.2 device: a discrete GPU, else another GPU, else a driver for the CPU.
    pub fn vulkan() -> Result<Self> {
        Self::open_vulkan(Adapters::Any)
    }

    /// A GPU if Vulkan offers one that can be opened, and otherwise the CPU.
    pub fn preferred() -> Self {
        Self::open_vulkan(Adapters::GpusOnly).unwrap_or_else(|_| Self::cpu())
    }

    #[cfg(feature = "vulkan")]
    fn open_vulkan(adapters: Adapters) -> Result<Self> {
        Ok(Self(Backend::Vulkan(Vulkan::open(adapters)?.into())))
    }

    #[cfg(not(feature = "vulkan"))]
    fn open_vulkan(_: Adapters) -> Result<Self> {
        Err(crate::Error::unsupported("Vulkan in a build without the feature `vulkan`"))
    }

    /// `cpu`, or the name that a Vulkan device gives itself.
    pub fn name(&self) -> &str {
        match &self.0 {
            Backend::Cpu => "cpu",
            #[cfg(feature = "vulkan")]
            Backend::Vulkan(vulkan) => vulkan.name(),
        }
    }

    /// Checks that the device can run a compute shader, and keeps its code for any number of launches.
    ///
    /// # Safety
    /// A Vulkan driver trusts the module, so for one it must follow Vulkan's rules for SPIR-V, which
    /// [`Module::parse`](crate::Module::parse) does not check. The CPU asks nothing.
    pub unsafe fn load(&self, kernel: &Kernel) -> Result<Shader> {
        kernel.state.source.entry.require_compute()?;
        let code = match &self.0 {
            Backend::Cpu => ShaderCode::Native,
            #[cfg(feature = "vulkan")]
            Backend::Vulkan(vulkan) => {
                // SAFETY: the caller vouches for the module.
                ShaderCode::Vulkan(unsafe { Pipeline::new(vulkan, kernel) }?.into())
            }
        };
        Ok(Shader { kernel: kernel.clone(), code })
    }
}

impl Shader {
    /// What it was loaded from, which lists its parameters.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Runs it, and returns when its results are in the arguments' memory.
    ///
    /// The CPU works in that memory. A Vulkan device works on copies, of which only the bytes that changed
    /// are written back, and none after an error.
    ///
    /// # Safety
    /// As for [`Dispatch::run`](super::Dispatch::run).
    pub unsafe fn run(&self, grid: Grid, arguments: &[Argument]) -> Result<()> {
        match &self.code {
            // SAFETY: the caller vouches for the shader and the memory.
            ShaderCode::Native => unsafe { self.kernel.prepare(grid, arguments)?.run() },
            #[cfg(feature = "vulkan")]
            // SAFETY: as above.
            ShaderCode::Vulkan(pipeline) => unsafe { pipeline.run(&self.kernel, grid, arguments) },
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shader").field(&self.kernel.name()).finish()
    }
}
