//! What can be asked of a kernel.

use opencl_sys::*;
use spirl::Interface;
use spirl::reflect::ExecutionMode;
use spirl::source::Declaration;

use super::Kernel;
use super::launch::code_for;
use crate::device::features::MAX_GROUP_ITEMS;
use crate::device::{self, Device, host};
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::lock;

impl Kernel {
    fn interface(&self) -> Result<Interface> {
        self.code()
            .interface()
            .map_err(|error| self.program.context.explain(code_for(&error), error))
    }

    pub(super) fn sub_group_size(&self) -> Result<usize> {
        Ok(self.interface()?.sub_group_size as usize)
    }

    /// How many sub-groups each group must have, if the module says.
    pub(super) fn required_sub_groups(&self) -> Option<usize> {
        Some(self.mode_value(ExecutionMode::SubgroupsPerWorkgroup)).filter(|&count| count != 0)
    }

    fn mode(&self, kind: ExecutionMode) -> Option<&[u32]> {
        self.entry().modes.iter().find(|mode| mode.kind == kind).map(|mode| &mode.values[..])
    }

    /// The operand of a mode that has one, or 0 without the mode.
    fn mode_value(&self, kind: ExecutionMode) -> usize {
        self.mode(kind).and_then(<[_]>::first).map_or(0, |&value| value as usize)
    }

    fn declaration(&self) -> Option<&Declaration> {
        self.executable.declarations.get(self.code().name())
    }

    fn attributes(&self) -> String {
        let numbers = [
            (ExecutionMode::LocalSize, "reqd_work_group_size"),
            (ExecutionMode::LocalSizeHint, "work_group_size_hint"),
            (ExecutionMode::SubgroupSize, "intel_reqd_sub_group_size"),
        ];
        let spell = |(mode, attribute)| {
            let values: Vec<_> = self.mode(mode)?.iter().map(u32::to_string).collect();
            Some(format!("{attribute}({})", values.join(",")))
        };
        let hint = self.mode(ExecutionMode::VecTypeHint).and_then(|values| {
            let (element, length) = (values.first()? & 0xFFFF, values.first()? >> 16);
            let element = ["char", "short", "int", "long", "half", "float", "double"]
                .get(element as usize)?;
            let is_unsigned = self.declaration().is_some_and(|it| it.has_unsigned_hint);
            let sign = if is_unsigned { "u" } else { "" };
            let length = if length > 1 { length.to_string() } else { String::new() };
            Some(format!("vec_type_hint({sign}{element}{length})"))
        });
        numbers.into_iter().filter_map(spell).chain(hint).collect::<Vec<_>>().join(" ")
    }
}

/// Null stands for the only device.
fn check_device(device: Handle<Device>) -> Result {
    if device.is_null() { Ok(()) } else { device::check_all(&[device]) }
}

pub extern "C" fn general(
    kernel: Handle<Kernel>,
    name: cl_kernel_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let kernel = kernel.get()?;
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => text(kernel.code().name()),
            CL_KERNEL_NUM_ARGS => uint(kernel.code().parameters().len() as u32),
            CL_KERNEL_REFERENCE_COUNT => uint(kernel.references()),
            CL_KERNEL_CONTEXT => handle(&kernel.program.context),
            CL_KERNEL_PROGRAM => handle(&kernel.program),
            CL_KERNEL_ATTRIBUTES => text(kernel.attributes()),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn argument(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let (kernel, index) = (kernel.get()?, index as usize);
        require(index < kernel.code().parameters().len(), CL_INVALID_ARG_INDEX)?;
        let declared = kernel.declaration().and_then(|it| it.arguments.get(index));
        describe(declared.ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?, name)
    })
}

fn describe(declared: &spirl::KernelArgument, name: cl_kernel_arg_info) -> Result<Answer> {
    let qualifier = |word| match word {
        "const" => CL_KERNEL_ARG_TYPE_CONST,
        "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
        "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
        _ => CL_KERNEL_ARG_TYPE_NONE,
    };
    Ok(match name {
        CL_KERNEL_ARG_NAME => text(&declared.name),
        CL_KERNEL_ARG_TYPE_NAME => text(&declared.ty),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            ulong(declared.qualifiers.split(' ').map(qualifier).map(u64::from).sum())
        }
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => uint(match declared.address_space {
            1 => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            2 => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            3 => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => uint(match declared.access.as_str() {
            "read_only" => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            "write_only" => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            "read_write" => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub extern "C" fn group(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let kernel = kernel.get()?;
        check_device(device)?;
        let required = kernel.code().required_group_size();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => size(MAX_GROUP_ITEMS),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => list(&required.unwrap_or_default()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(host::vector_bytes() as usize / 4),
            CL_KERNEL_LOCAL_MEM_SIZE => ulong(kernel.local_bytes(&lock(&kernel.settings))),
            CL_KERNEL_PRIVATE_MEM_SIZE => ulong(kernel.interface()?.private_bytes),
            // Registers spill to the thread's stack, which is no resource of the kernel's.
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => ulong(0),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn sub_group(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<u8>,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let kernel = kernel.get()?;
        check_device(device)?;
        let (input, axes) = (input.cast::<usize>(), input_bytes / size_of::<usize>());
        let numbers = input.slice(axes).filter(|all| size_of_val(*all) == input_bytes && axes <= 3);
        let lanes = || kernel.sub_group_size();
        Ok(match (name, numbers.unwrap_or_default()) {
            (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [_, ..]) => size(lanes()?),
            (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, group @ [_, ..]) => {
                size(group.iter().copied().fold(1, usize::saturating_mul).div_ceil(lanes()?))
            }
            (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, [count]) => {
                let sizes = match count.saturating_mul(lanes()?) {
                    items @ 1..=MAX_GROUP_ITEMS => [items, 1, 1],
                    _ => [0; 3],
                };
                list(&sizes[..(room / size_of::<usize>()).clamp(1, 3)])
            }
            (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => size(MAX_GROUP_ITEMS / lanes()?),
            (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => {
                size(kernel.required_sub_groups().unwrap_or(0))
            }
            (CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, _) => {
                size(kernel.mode_value(ExecutionMode::SubgroupSize))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
