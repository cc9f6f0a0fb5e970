//! The boundary with C: pointers, handles, error codes and the answers to queries.

pub mod answer;
pub mod entry;
mod object;
mod pointer;

use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};

pub use object::{Class, Destructors, Handle, Kind, Notify, Object, Ref, release, retain};
pub use pointer::{Address, In, Out};

/// A failure is one of OpenCL's error codes.
pub type Result<T = (), E = cl_int> = std::result::Result<T, E>;

pub fn require(condition: bool, otherwise: cl_int) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Keeps a fault of the driver from unwinding into C.
pub fn contain<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// The body of a call that returns its code.
pub fn status(body: impl FnOnce() -> Result) -> cl_int {
    contain(body).err().unwrap_or(CL_SUCCESS)
}

/// The body of a call that returns a value, or else null, and stores its code.
pub fn produce<T: Default>(code: Out<cl_int>, body: impl FnOnce() -> Result<T>) -> T {
    let result = contain(body);
    code.write(result.as_ref().err().copied().unwrap_or(CL_SUCCESS));
    result.unwrap_or_default()
}

/// The body of a call that makes an object.
pub fn create<T: Class>(code: Out<cl_int>, body: impl FnOnce() -> Result<T>) -> Handle<T> {
    produce(code, || Ok(Object::new(body()?).publish()))
}
