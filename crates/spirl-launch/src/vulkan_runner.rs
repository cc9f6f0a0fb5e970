//! The older calls, which MLIR 19 and `spirl stub` emit: a launch is described piece by piece, and then run.
//!
//! Every handle is null or from `initVulkan`, and each other pointer is null or as the header says.

use std::ffi::c_char;
use std::sync::Arc;

use spirl::Binding;

use crate::cache::{Loaded, entry_name};
use crate::failure::{Reported, Result, attempt};
use crate::launch;
use crate::memref::{MemRef, View};

#[derive(Default)]
struct Launch {
    buffers: Vec<(Binding, View)>,
    module: Option<Arc<Loaded>>,
    entry: Option<String>,
    groups: Option<[u32; 3]>,
    /// After a failure every call does nothing, so there is one message and no run on half a description.
    failure: Option<Reported>,
}

fn step(launch: Option<&mut Launch>, work: impl FnOnce(&mut Launch) -> Result<()>) {
    match launch {
        None => drop(attempt::<()>(|| Err("the handle is null, and not from initVulkan".into()))),
        Some(Launch { failure: Some(failure), .. }) => failure.record(),
        Some(launch) => launch.failure = attempt(|| work(launch)).err(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn initVulkan() -> Box<Launch> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn deinitVulkan(_launch: Option<Box<Launch>>) {}

fn bind<const RANK: usize>(
    launch: Option<&mut Launch>,
    binding: Binding,
    memref: Option<&MemRef<RANK>>,
    element_bytes: usize,
) {
    step(launch, |launch| {
        let view = memref.map_or(Err("it is null".into()), |memref| memref.view(element_bytes));
        let view = view.map_err(|error| format!("the memref for {binding}: {error}"))?;
        launch.buffers.retain(|old| old.0 != binding);
        launch.buffers.push((binding, view));
        Ok(())
    });
}

/// Each row has the size of an element, and the names for each rank.
macro_rules! binders {
    ($($bytes:literal: $($rank:literal $name:ident),*;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            launch: Option<&mut Launch>,
            set: u32,
            binding: u32,
            memref: Option<&MemRef<$rank>>,
        ) {
            bind(launch, Binding { set, binding }, memref, $bytes);
        }
    )*)*};
}

binders! {
    4: 1 bindMemRef1DFloat, 2 bindMemRef2DFloat, 3 bindMemRef3DFloat;
    2: 1 bindMemRef1DHalf, 2 bindMemRef2DHalf, 3 bindMemRef3DHalf;
    4: 1 bindMemRef1DInt32, 2 bindMemRef2DInt32, 3 bindMemRef3DInt32;
    2: 1 bindMemRef1DInt16, 2 bindMemRef2DInt16, 3 bindMemRef3DInt16;
    1: 1 bindMemRef1DInt8, 2 bindMemRef2DInt8, 3 bindMemRef3DInt8;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setBinaryShader(launch: Option<&mut Launch>, spirv: *const u8, bytes: u32) {
    step(launch, |launch| {
        // SAFETY: the caller passes a module and its size.
        launch.module = Some(unsafe { Loaded::from_bytes(spirv, bytes as usize) }?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setEntryPoint(launch: Option<&mut Launch>, name: *const c_char) {
    step(launch, |launch| {
        // SAFETY: the caller passes a C string.
        launch.entry = Some(unsafe { entry_name(name) }?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn setNumWorkGroups(launch: Option<&mut Launch>, x: u32, y: u32, z: u32) {
    step(launch, |launch| {
        launch.groups = Some([x, y, z]);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn runOnVulkan(launch: Option<&mut Launch>) {
    step(launch, |launch| {
        let module = launch.module.as_ref().ok_or("setBinaryShader was not called")?;
        let groups = launch.groups.ok_or("setNumWorkGroups was not called")?;
        let shader = module.shader(launch.entry.as_deref())?;
        // SAFETY: the caller keeps what it bound alive, and vouches for its shader.
        unsafe { launch::run(&shader, groups.map(u64::from), &launch.buffers) }
    });
}

#[unsafe(no_mangle)]
extern "C" fn spirlLaunchStatus(launch: Option<&Launch>) -> i32 {
    launch.is_none_or(|launch| launch.failure.is_some()).into()
}
