//! Kernel objects.

pub mod argument;
pub mod info;
pub mod launch;

use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use spirl::{reflect, runtime};

use crate::ffi::*;
use crate::lock;
use crate::program::{Executable, Program};
use argument::Setting;

pub struct Kernel {
    program: Ref<Program>,
    executable: Arc<Executable>,
    /// Its place in the executable.
    index: usize,
    settings: Mutex<Vec<Setting>>,
}

impl Class for Kernel {
    const KIND: Kind = Kind::Kernel;
}

impl Kernel {
    fn new(program: &Object<Program>, executable: &Arc<Executable>, index: usize) -> Self {
        let (code, _) = &executable.kernels[index];
        code.precompile();
        let settings = vec![Setting::Unset; code.parameters().len()].into();
        Self { program: program.share(), executable: Arc::clone(executable), index, settings }
    }

    fn code(&self) -> &runtime::Kernel {
        &self.executable.kernels[self.index].0
    }

    fn entry(&self) -> &reflect::EntryPoint {
        &self.executable.kernels[self.index].1
    }

    /// Its own local variables and its local arguments together.
    fn local_bytes(&self, settings: &[Setting]) -> u64 {
        let bytes =
            |setting: &Setting| if let Setting::Local(bytes) = setting { *bytes } else { 0 };
        settings.iter().map(bytes).fold(self.entry().local_bytes, u64::saturating_add)
    }
}

pub extern "C" fn named(
    program: Handle<Program>,
    name: In<c_char>,
    code: Out<cl_int>,
) -> Handle<Kernel> {
    create(code, || {
        let program = program.get()?;
        let (executable, name) = (program.executable()?, name.text().ok_or(CL_INVALID_VALUE)?);
        let index = executable.names().position(|known| known.as_bytes() == name);
        Ok(Kernel::new(program, &executable, index.ok_or(CL_INVALID_KERNEL_NAME)?))
    })
}

pub extern "C" fn all(
    program: Handle<Program>,
    room: cl_uint,
    list: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        let executable = program.executable()?;
        let total = executable.kernels.len();
        if !list.is_null() {
            require(total <= room as usize, CL_INVALID_VALUE)?;
            let make = |index| Object::new(Kernel::new(program, &executable, index)).publish();
            list.write_all(&(0..total).map(make).collect::<Vec<_>>());
        }
        count.write(total as u32);
        Ok(())
    })
}

pub extern "C" fn duplicate(kernel: Handle<Kernel>, code: Out<cl_int>) -> Handle<Kernel> {
    create(code, || {
        let kernel = kernel.get()?;
        let settings = lock(&kernel.settings).clone().into();
        Ok(Kernel { settings, ..Kernel::new(&kernel.program, &kernel.executable, kernel.index) })
    })
}
