//! Enqueuing a kernel.

use opencl_sys::*;
use spirl::ErrorKind;
use spirl::runtime::Grid;

use super::Kernel;
use super::argument::Setting;
use crate::device::features::{MAX_GROUP_ITEMS, MAX_LOCAL_BYTES};
use crate::event::Event;
use crate::ffi::*;
use crate::lock;
use crate::queue::{Command, Queue, enqueue};

struct Range<'a> {
    size: &'a [u64],
    offset: Option<&'a [u64]>,
    group_size: Option<&'a [u64]>,
}

impl Kernel {
    /// If it requires a number of sub-groups and no group size, a row of that many full ones.
    fn default_group(&self) -> Result<Option<[u64; 3]>> {
        match self.required_sub_groups() {
            Some(count) if self.code().required_group_size().is_none() => {
                Ok(Some([count * self.sub_group_size()?, 1, 1].map(|length| length as u64)))
            }
            _ => Ok(None),
        }
    }

    fn grid<'a>(&self, range: Range<'a>, default_group: &'a Option<[u64; 3]>) -> Result<Grid<'a>> {
        let Range { size, offset, group_size } = range;
        let group_size = group_size.or(default_group.as_ref().map(|group| &group[..size.len()]));
        let product = |lengths: &[u64]| lengths.iter().copied().try_fold(1, u64::checked_mul);
        require(product(size).is_some(), CL_INVALID_GLOBAL_WORK_SIZE)?;
        let mut grid = Grid::items(size);
        if let Some(offset) = offset {
            let fits = |(size, offset): (&u64, &u64)| size.checked_add(*offset).is_some();
            require(size.iter().zip(offset).all(fits), CL_INVALID_GLOBAL_OFFSET)?;
            grid = grid.with_offset(offset);
        }
        let required = self.code().required_group_size();
        let Some(group) = group_size.or(required.as_ref().map(|size| &size[..])) else {
            return Ok(grid);
        };
        let most = MAX_GROUP_ITEMS as u64;
        require(group.iter().all(|&length| length <= most), CL_INVALID_WORK_ITEM_SIZE)?;
        let padded = std::array::from_fn(|axis| group.get(axis).copied().unwrap_or(1));
        let divides = size.iter().zip(group).all(|(size, group)| size.is_multiple_of(*group));
        let is_valid = product(group).is_some_and(|items| (1..=most).contains(&items))
            && required.is_none_or(|required| required == padded)
            && (divides || !self.executable.needs_whole_groups);
        require(is_valid, CL_INVALID_WORK_GROUP_SIZE)?;
        if let Some(count) = self.required_sub_groups() {
            let items = padded.iter().product::<u64>() as usize;
            require(items.div_ceil(self.sub_group_size()?) == count, CL_INVALID_WORK_GROUP_SIZE)?;
        }
        Ok(group_size.map_or(grid, |group| grid.with_group_size(group)))
    }

    /// Compiles here if need be, so that a failure is this call's and a profile shows only the run.
    fn launch(&self, queue: &Queue, kind: cl_command_type, range: Range) -> Result<Command> {
        let context = self.program.context.clone();
        require(context.is(&queue.context), CL_INVALID_CONTEXT)?;
        let default_group = self.default_group()?;
        let grid = self.grid(range, &default_group)?;
        let (settings, mut held) = (lock(&self.settings), Vec::new());
        let arguments = settings.iter().map(|setting| setting.argument(&mut held));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let prepared = match self.local_bytes(&settings) {
            ..=MAX_LOCAL_BYTES => self
                .code()
                .prepare(grid, &arguments)
                .map_err(|error| (code_for(&error), error.to_string())),
            bytes => Err((
                CL_OUT_OF_RESOURCES,
                format!("{bytes} bytes of local memory are more than {MAX_LOCAL_BYTES}"),
            )),
        };
        // The application's listener may use this kernel.
        drop(arguments);
        drop(settings);
        let dispatch = prepared.map_err(|(code, cause)| context.explain(code, cause))?;
        Ok(Command::fallible(kind, move || {
            let _held = held;
            // SAFETY: the objects are held, and the rest is the application's side of OpenCL's contract.
            unsafe { dispatch.run() }.map_err(|error| context.explain(CL_OUT_OF_RESOURCES, error))
        }))
    }
}

/// The code for a failure to compile a kernel.
pub fn code_for(error: &spirl::Error) -> cl_int {
    match error.kind() {
        ErrorKind::Usage => CL_INVALID_KERNEL_ARGS,
        ErrorKind::Limit | ErrorKind::System => CL_OUT_OF_RESOURCES,
        _ => CL_INVALID_PROGRAM_EXECUTABLE,
    }
}

pub extern "C" fn range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    size: In<usize>,
    group_size: In<usize>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    const _: () = assert!(usize::BITS == u64::BITS);
    enqueue(queue, (count, after, event), |queue| {
        let (kernel, axes) = (kernel.get()?, dimensions as usize);
        require((1..=3).contains(&axes), CL_INVALID_WORK_DIMENSION)?;
        let [offset, size, group_size] = [offset, size, group_size].map(In::cast::<u64>);
        let range = Range {
            // No size is a launch of nothing.
            size: size.slice(axes).unwrap_or(&[0; 3][..axes]),
            offset: offset.slice(axes),
            group_size: group_size.slice(axes),
        };
        kernel.launch(queue, CL_COMMAND_NDRANGE_KERNEL, range)
    })
}

/// The group size that a launch would get if it named none.
pub extern "C" fn suggest(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    size: In<usize>,
    group_size: Out<u64>,
) -> cl_int {
    status(|| {
        let (queue, kernel, axes) = (queue.get()?, kernel.get()?, dimensions as usize);
        require(kernel.program.context.is(&queue.context), CL_INVALID_CONTEXT)?;
        require((1..=3).contains(&axes), CL_INVALID_WORK_DIMENSION)?;
        let [offset, size] = [offset, size].map(In::cast::<u64>);
        let size = size.slice(axes).filter(|size| !size.contains(&0));
        let size = size.ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?;
        require(!group_size.is_null(), CL_INVALID_VALUE)?;
        let is_set = |setting: &Setting| !matches!(setting, Setting::Unset);
        require(lock(&kernel.settings).iter().all(is_set), CL_INVALID_KERNEL_ARGS)?;
        let range = Range { size, offset: offset.slice(axes), group_size: None };
        let default_group = kernel.default_group()?;
        let grid = kernel.grid(range, &default_group)?;
        let chosen = kernel.code().group_size(grid).map_err(|error| code_for(&error))?;
        group_size.write_all(&chosen[..axes]);
        Ok(())
    })
}

pub extern "C" fn task(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    count: cl_uint,
    after: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, (count, after, event), |queue| {
        let range = Range { size: &[1], offset: None, group_size: Some(&[1]) };
        kernel.get()?.launch(queue, CL_COMMAND_TASK, range)
    })
}
