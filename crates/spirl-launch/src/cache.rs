//! What is kept between launches: the device, and the modules that were last used, with their code.

use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, Mutex};
use std::{env, ptr, slice};

use spirl::Module;
use spirl::runtime::{Device, Options, Program, Runtime, Shader};

use crate::failure::{Result, attempt};
use crate::lock;

const MAX_MODULES: usize = 256;

static CACHE: Mutex<Option<Cache>> = Mutex::new(None);

struct Cache {
    device: Device,
    device_name: CString,
    runtime: Runtime,
    /// The last used is last.
    modules: Vec<Arc<Loaded>>,
}

/// A module, and those of its entry points that have been asked for.
pub struct Loaded {
    /// Modules are told apart by these, since a caller may put another at the same address.
    bytes: Box<[u8]>,
    program: Program,
    device: Device,
    shaders: Mutex<Vec<Arc<Shader>>>,
}

impl Cache {
    fn new() -> Result<Self> {
        let device = match &*env::var_os("SPIRL_DEVICE").unwrap_or_default().to_string_lossy() {
            "" => Device::preferred(),
            "cpu" => Device::cpu(),
            "vulkan" => Device::vulkan()?,
            other => return Err(format!("SPIRL_DEVICE is {other:?}, and not cpu or vulkan").into()),
        };
        let is_cpu = device.name() == Device::cpu().name();
        let runtime =
            Runtime::new(if is_cpu { Options::for_application() } else { Options::default() })?;
        Ok(Self { device_name: CString::new(device.name())?, device, runtime, modules: Vec::new() })
    }

    fn with<T>(work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        match &mut *lock(&CACHE) {
            Some(cache) => work(cache),
            empty => work(empty.insert(Self::new()?)),
        }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<Arc<Loaded>> {
        let loaded = match self.modules.iter().rposition(|loaded| *loaded.bytes == *bytes) {
            Some(index) => self.modules.remove(index),
            None => Arc::new(Loaded {
                program: Program::new(&self.runtime, Module::parse(bytes)?)?,
                bytes: bytes.into(),
                device: self.device.clone(),
                shaders: Mutex::default(),
            }),
        };
        if self.modules.len() == MAX_MODULES {
            self.modules.remove(0);
        }
        self.modules.push(Arc::clone(&loaded));
        Ok(loaded)
    }
}

impl Loaded {
    /// # Safety
    /// `start` is null, or points at `length` bytes. If they are SPIR-V, they follow Vulkan's rules.
    pub unsafe fn from_bytes(start: *const u8, length: usize) -> Result<Arc<Self>> {
        if start.is_null() {
            return Err("the module is null".into());
        }
        if length > isize::MAX as usize {
            return Err(format!("a module cannot have {length} bytes").into());
        }
        // SAFETY: the caller vouches for it.
        let bytes = unsafe { slice::from_raw_parts(start, length) };
        Cache::with(|cache| cache.load(bytes))
    }

    /// The entry point of that name, or the only one.
    pub fn shader(&self, name: Option<&str>) -> Result<Arc<Shader>> {
        let mut shaders = lock(&self.shaders);
        let find =
            |name| shaders.iter().find(|shader| Some(shader.kernel().name()) == name).cloned();
        if let Some(shader) = find(name) {
            return Ok(shader);
        }
        let kernel = self.program.kernel(name)?;
        if let Some(shader) = find(Some(kernel.name())) {
            return Ok(shader);
        }
        // SAFETY: whoever loaded the module vouched for it.
        Ok(Arc::clone(shaders.push_mut(unsafe { self.device.load(&kernel) }?.into())))
    }
}

/// # Safety
/// `name` is null or a C string.
pub unsafe fn entry_name(name: *const c_char) -> Result<String> {
    if name.is_null() {
        return Err("the name of the entry point is null".into());
    }
    // SAFETY: the caller vouches for it.
    Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
}

#[unsafe(no_mangle)]
extern "C" fn spirlLaunchDevice() -> *const c_char {
    attempt(|| Cache::with(|cache| Ok(cache.device_name.as_ptr()))).unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
extern "C" fn spirlLaunchRelease() {
    lock(&CACHE).take();
}
