//! The one device: all of this machine's cores.

mod extensions;
pub mod features;
pub mod host;
mod info;

use opencl_sys::*;

use crate::ffi::{Class, Handle, In, Kind, Object, Out, Result, require, status};
use crate::platform::{self, Platform};
pub use info::info;

pub struct Device;

impl Class for Device {
    const KIND: Kind = Kind::Device;
}

pub static DEVICE: Object<Device> = Object::fixed(Device);

/// Whether the device is of one of these types.
pub fn check_type(types: cl_device_type) -> Result {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = types == CL_DEVICE_TYPE_ALL || (types != 0 && types & !known == 0);
    require(is_valid, CL_INVALID_DEVICE_TYPE)?;
    require(types & ours != 0, CL_DEVICE_NOT_FOUND)
}

pub fn check_all(devices: &[Handle<Device>]) -> Result {
    devices.iter().try_for_each(|device| device.get().map(drop))
}

/// Checks a list in which null means every device.
pub fn check_optional(count: cl_uint, devices: In<Handle<Device>>) -> Result {
    check_all(devices.optional_items(count, CL_INVALID_VALUE)?)
}

pub extern "C" fn ids(
    platform: Handle<Platform>,
    types: cl_device_type,
    room: cl_uint,
    list: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        platform::check(platform)?;
        platform::check_listing(room, list, count)?;
        count.write(0);
        check_type(types)?;
        list.write(DEVICE.handle());
        count.write(1);
        Ok(())
    })
}

/// A root device has no count of references to change.
pub extern "C" fn retain_or_release(device: Handle<Device>) -> cl_int {
    status(|| device.get().map(drop))
}

pub extern "C" fn host_timer(device: Handle<Device>, host_time: Out<cl_ulong>) -> cl_int {
    timers(device, host_time, host_time)
}

pub extern "C" fn timers(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> cl_int {
    status(|| {
        device.get()?;
        require(!device_time.is_null() && !host_time.is_null(), CL_INVALID_VALUE)?;
        let now = host::now();
        device_time.write(now);
        host_time.write(now);
        Ok(())
    })
}
