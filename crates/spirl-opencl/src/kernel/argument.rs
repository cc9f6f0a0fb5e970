//! The arguments of a kernel object.

use std::ptr;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use spirl::reflect::AccessQualifier;
use spirl::runtime::{self, Argument};
use spirl::{ImageAxes, ParameterKind};

use super::Kernel;
use crate::ffi::*;
use crate::lock;
use crate::memory::Memory;
use crate::sampler::Sampler;

#[derive(Clone)]
pub enum Setting {
    Unset,
    NullBuffer,
    /// OpenCL says that being an argument does not keep an object alive.
    Memory(Weak<Object<Memory>>),
    Pointer(Address),
    Local(u64),
    Value(Vec<u8>),
    Sampler(runtime::Sampler),
}

impl Setting {
    /// The argument for a launch, which must hold on to what this adds to `held`.
    pub fn argument(&self, held: &mut Vec<Ref<Memory>>) -> Result<Argument<'_>> {
        Ok(match self {
            Self::Unset => return Err(CL_INVALID_KERNEL_ARGS),
            Self::NullBuffer => Argument::Buffer(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0)),
            Self::Memory(memory) => {
                let memory = held.push_mut(memory.upgrade().ok_or(CL_INVALID_KERNEL_ARGS)?);
                match &memory.image {
                    Some(shape) => Argument::Image(shape.describe(memory.bytes())),
                    None => Argument::Buffer(memory.bytes()),
                }
            }
            Self::Pointer(address) => Argument::Pointer(address.0),
            Self::Local(bytes) => Argument::Local(*bytes),
            Self::Value(bytes) => Argument::Value(bytes),
            Self::Sampler(sampler) => Argument::Sampler(*sampler),
        })
    }
}

impl Kernel {
    fn setting(&self, index: usize, size: usize, value: In<u8>) -> Result<Setting> {
        let parameter = self.code().parameters().get(index).ok_or(CL_INVALID_ARG_INDEX)?;
        match parameter.kind {
            ParameterKind::Local => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require(size != 0, CL_INVALID_ARG_SIZE)?;
                Ok(Setting::Local(size as u64))
            }
            ParameterKind::Value => {
                require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
                require(size as u64 == parameter.bytes, CL_INVALID_ARG_SIZE)?;
                Ok(Setting::Value(value.slice(size).unwrap_or_default().to_vec()))
            }
            _ if size != size_of::<cl_mem>() => Err(CL_INVALID_ARG_SIZE),
            ParameterKind::Buffer => match value.cast::<Handle<Memory>>().read() {
                Some(buffer) if !buffer.is_null() => self.memory(buffer, |memory| {
                    require(memory.image.is_none(), CL_INVALID_MEM_OBJECT)
                }),
                _ => Ok(Setting::NullBuffer),
            },
            ParameterKind::Image(axes) => {
                let image = value.cast().read().ok_or(CL_INVALID_ARG_VALUE)?;
                self.memory(image, |image| {
                    check_image(image, axes, self.entry().parameters[index].access)
                })
            }
            _ => {
                let sampler: Handle<Sampler> = value.cast().read().ok_or(CL_INVALID_SAMPLER)?;
                let sampler = sampler.get()?;
                require(sampler.context.is(&self.program.context), CL_INVALID_SAMPLER)?;
                Ok(Setting::Sampler(sampler.sampler))
            }
        }
    }

    fn memory(
        &self,
        memory: Handle<Memory>,
        check: impl FnOnce(&Memory) -> Result,
    ) -> Result<Setting> {
        let memory = memory.get()?;
        require(memory.context.is(&self.program.context), CL_INVALID_MEM_OBJECT)?;
        check(memory)?;
        Ok(Setting::Memory(Arc::downgrade(&memory.share())))
    }
}

/// Checks an image against a parameter's axes and access qualifier.
fn check_image(image: &Memory, axes: ImageAxes, access: Option<AccessQualifier>) -> Result {
    let shape = image.image.ok_or(CL_INVALID_MEM_OBJECT)?;
    let forbidden = match access {
        Some(AccessQualifier::ReadOnly) => CL_MEM_WRITE_ONLY,
        Some(AccessQualifier::WriteOnly) => CL_MEM_READ_ONLY,
        _ => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    };
    let has_its_axes = (shape.dimensions(), shape.is_layered()) == (axes.dimensions, axes.layered);
    require(has_its_axes && image.flags & forbidden == 0, CL_INVALID_ARG_VALUE)
}

pub extern "C" fn set(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| {
        let (kernel, index) = (kernel.get()?, index as usize);
        let setting = kernel.setting(index, size, value)?;
        lock(&kernel.settings)[index] = setting;
        Ok(())
    })
}

pub extern "C" fn set_pointer(kernel: Handle<Kernel>, index: cl_uint, address: Address) -> cl_int {
    status(|| {
        let (kernel, index) = (kernel.get()?, index as usize);
        let parameter = kernel.code().parameters().get(index).ok_or(CL_INVALID_ARG_INDEX)?;
        require(parameter.kind == ParameterKind::Buffer, CL_INVALID_ARG_VALUE)?;
        lock(&kernel.settings)[index] = Setting::Pointer(address);
        Ok(())
    })
}

/// A kernel can reach all memory without being told, so this only checks.
pub extern "C" fn set_execution_info(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| {
        kernel.get()?;
        let has_its_size = match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
                size.is_multiple_of(size_of::<Address>())
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
            | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => size == size_of::<cl_bool>(),
            _ => false,
        };
        require(has_its_size && (size == 0 || !value.is_null()), CL_INVALID_VALUE)
    })
}
