//! Contexts. Each has its own threads, which end with it.

use std::ffi::{CString, c_char, c_void};
use std::fmt::Display;
use std::io::{self, Write};
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use spirl::runtime::{Options, Runtime};

use crate::device::{self, DEVICE, Device};
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::lock;
use crate::memory::allocations::Allocations;
use crate::platform::PLATFORM;
use crate::queue::Schedule;

type Listener = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub struct Context {
    destructors: Destructors,
    pub runtime: Runtime,
    pub allocations: Allocations,
    schedules: Mutex<Vec<Weak<Schedule>>>,
    properties: Vec<cl_context_properties>,
    listener: (Listener, Address),
}

impl Class for Context {
    const KIND: Kind = Kind::Context;
}

impl Context {
    fn new(
        properties: &[cl_context_properties],
        listener: Listener,
        data: Address,
    ) -> Result<Self> {
        require(listener.is_some() || data.is_null(), CL_INVALID_VALUE)?;
        check_properties(properties)?;
        let mut options = Options::for_application();
        options.printer = Some(Arc::new(print));
        Ok(Self {
            destructors: Destructors::default(),
            runtime: Runtime::new(options).map_err(|_| CL_OUT_OF_RESOURCES)?,
            allocations: Allocations::default(),
            schedules: Mutex::default(),
            properties: properties.to_vec(),
            listener: (listener, data),
        })
    }

    pub fn add_schedule(&self, schedule: &Arc<Schedule>) {
        let mut all = lock(&self.schedules);
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(schedule));
    }

    /// Waits for the commands of all its queues.
    pub fn finish(&self) {
        let all: Vec<_> = lock(&self.schedules).iter().filter_map(Weak::upgrade).collect();
        all.iter().for_each(|schedule| schedule.finish());
    }

    /// Tells the application why a call fails with `code`, which alone does not say.
    pub fn explain(&self, code: cl_int, cause: impl Display) -> cl_int {
        if std::env::var_os("SPIRL_OPENCL_LOG").is_some() {
            // The code must stay the same if nobody reads the log.
            let _ = writeln!(io::stderr(), "spirl: error {code}: {cause}");
        }
        if let (Some(listener), data) = self.listener {
            let message = CString::new(cause.to_string().replace('\0', "")).unwrap_or_default();
            // SAFETY: the application gave this function for this purpose.
            unsafe { listener(message.as_ptr(), ptr::null(), 0, data.raw()) };
        }
        code
    }
}

fn check_properties(properties: &[cl_context_properties]) -> Result {
    let pairs = properties.as_chunks().0;
    pairs.iter().enumerate().try_for_each(|(index, &[name, value])| {
        require(pairs[..index].iter().all(|earlier| earlier[0] != name), CL_INVALID_PROPERTY)?;
        match name {
            CL_CONTEXT_PLATFORM => {
                require(value as usize == PLATFORM.handle().raw().addr(), CL_INVALID_PLATFORM)
            }
            CL_CONTEXT_INTEROP_USER_SYNC => require(matches!(value, 0 | 1), CL_INVALID_PROPERTY),
            _ => Err(CL_INVALID_PROPERTY),
        }
    })
}

/// Writes through C's stream, so that a kernel's text keeps its place among the application's.
fn print(text: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the stream is the C library's own, which locks it.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

pub extern "C" fn from_devices(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    listener: Listener,
    data: Address,
    code: Out<cl_int>,
) -> Handle<Context> {
    create(code, || {
        device::check_all(devices.items(count)?)?;
        Context::new(properties.properties(), listener, data)
    })
}

pub extern "C" fn from_type(
    properties: In<cl_context_properties>,
    types: cl_device_type,
    listener: Listener,
    data: Address,
    code: Out<cl_int>,
) -> Handle<Context> {
    create(code, || {
        device::check_type(types)?;
        Context::new(properties.properties(), listener, data)
    })
}

pub extern "C" fn info(
    context: Handle<Context>,
    name: cl_context_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let context = context.get()?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => uint(context.references()),
            CL_CONTEXT_NUM_DEVICES => uint(1),
            CL_CONTEXT_DEVICES => handle(&DEVICE),
            CL_CONTEXT_PROPERTIES => list(&context.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn on_destruction(
    context: Handle<Context>,
    notify: Notify,
    data: Address,
) -> cl_int {
    status(|| context.get()?.destructors.add(context, notify, data))
}
