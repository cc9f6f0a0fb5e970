//! The `mgpu` calls, which MLIR 22 emits. A launch is done when its call returns, so streams are empty.
//!
//! Callers check no handle, so one that could not be made is still a handle, which holds its failure.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};

use spirl::Binding;
use spirl::runtime::Shader;

use crate::cache::{Loaded, entry_name};
use crate::failure::{Reported, Result, attempt};
use crate::memref::View;
use crate::{launch, lock};

struct Module {
    loaded: std::result::Result<Arc<Loaded>, Reported>,
    /// No call releases a function, so its module owns it.
    functions: Mutex<HashMap<String, Arc<Function>>>,
}

struct Function(std::result::Result<Arc<Shader>, Reported>);

#[unsafe(no_mangle)]
unsafe extern "C" fn mgpuModuleLoad(spirv: *const u8, bytes: usize) -> Box<Module> {
    // SAFETY: the caller passes a module and its size.
    let loaded = attempt(|| unsafe { Loaded::from_bytes(spirv, bytes) });
    Box::new(Module { loaded, functions: Mutex::default() })
}

#[unsafe(no_mangle)]
extern "C" fn mgpuModuleUnload(_module: Option<Box<Module>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn mgpuModuleGetFunction(
    module: Option<&Module>,
    name: *const c_char,
) -> *const Function {
    // SAFETY: the caller passes a C string.
    let given = attempt(|| Ok((module.ok_or("the module is null")?, unsafe { entry_name(name) }?)));
    let Ok((module, name)) = given else { return ptr::null() };
    let mut functions = lock(&module.functions);
    Arc::as_ptr(functions.entry(name).or_insert_with_key(|name| {
        let loaded = module.loaded.clone();
        Arc::new(Function(loaded.and_then(|loaded| attempt(|| loaded.shader(Some(name))))))
    }))
}

#[unsafe(no_mangle)]
extern "C" fn mgpuStreamCreate() -> NonNull<c_void> {
    NonNull::dangling()
}

#[unsafe(no_mangle)]
extern "C" fn mgpuStreamSynchronize(_stream: *mut c_void) {}

#[unsafe(no_mangle)]
extern "C" fn mgpuStreamDestroy(_stream: *mut c_void) {}

/// The group size and the shared memory that count are the module's own.
#[unsafe(no_mangle)]
unsafe extern "C" fn mgpuLaunchKernel(
    function: Option<&Function>,
    groups_x: usize,
    groups_y: usize,
    groups_z: usize,
    _local_x: usize,
    _local_y: usize,
    _local_z: usize,
    _shared_bytes: i32,
    _stream: *mut c_void,
    parameters: *const *const c_void,
    _extra: *const *const c_void,
    count: usize,
) {
    let shader = match function {
        Some(Function(Err(failure))) => return failure.record(),
        Some(Function(Ok(shader))) => Some(shader),
        None => None,
    };
    let groups = [groups_x, groups_y, groups_z].map(|count| count as u64);
    // SAFETY: the caller passes `count` parameters, keeps their memory alive, and vouches for its shader.
    drop(attempt(|| unsafe {
        launch::run(shader.ok_or("the function is null")?, groups, &buffers(parameters, count)?)
    }));
}

/// # Safety
/// There are `count` parameters, which by turns point at an address and at a size.
unsafe fn buffers(parameters: *const *const c_void, count: usize) -> Result<Vec<(Binding, View)>> {
    if !count.is_multiple_of(2) || (parameters.is_null() && count != 0) {
        return Err(format!("the {count} parameters are not pairs of an address and a size").into());
    }
    let buffer = |index: usize| {
        let binding = Binding { set: 0, binding: index.try_into()? };
        // SAFETY: the caller vouches for them.
        let pair = unsafe {
            let [start, bytes] = parameters.add(2 * index).cast::<[*const c_void; 2]>().read();
            start.cast::<*mut u8>().as_ref().zip(bytes.cast::<usize>().as_ref())
        };
        let view = pair.map_or(Err("it is null".into()), |it| View::contiguous(*it.0, *it.1));
        Ok((binding, view.map_err(|error| format!("the buffer for {binding}: {error}"))?))
    };
    (0..count / 2).map(buffer).collect()
}
