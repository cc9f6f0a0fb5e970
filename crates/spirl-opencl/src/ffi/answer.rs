//! The answers to `clGet…Info`, each made by the name of its C type.

use std::slice;

use opencl_sys::*;

use super::{Class, Object, Out, Result, require, status};

#[derive(Default)]
pub struct Answer(Vec<u8>);

/// The body of a query. The three arguments are the last of every such call.
pub fn query(
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
    answer: impl FnOnce() -> Result<Answer>,
) -> cl_int {
    status(|| {
        let Answer(bytes) = answer()?;
        require(value.is_null() || bytes.len() <= room, CL_INVALID_VALUE)?;
        value.write_all(&bytes);
        size.write(bytes.len());
        Ok(())
    })
}

/// Numbers, or other types with no padding.
pub fn list<T: Copy>(values: &[T]) -> Answer {
    // SAFETY: every byte of such values is initialised.
    Answer(unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.to_vec())
}

pub fn int(value: cl_int) -> Answer {
    list(&[value])
}

pub fn uint(value: cl_uint) -> Answer {
    list(&[value])
}

pub fn ulong(value: cl_ulong) -> Answer {
    list(&[value])
}

pub fn size(value: usize) -> Answer {
    list(&[value])
}

pub fn boolean(value: bool) -> Answer {
    uint(value.into())
}

pub fn handle<T: Class>(object: &Object<T>) -> Answer {
    list(&[object.handle()])
}

pub fn null() -> Answer {
    size(0)
}

pub fn text(text: impl AsRef<[u8]>) -> Answer {
    Answer([text.as_ref(), b"\0"].concat())
}

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << (CL_VERSION_MINOR_BITS + CL_VERSION_PATCH_BITS) | minor << CL_VERSION_PATCH_BITS
}

/// A list of `cl_name_version`.
pub fn versioned<'a>(names: impl IntoIterator<Item = (&'a str, cl_version)>) -> Answer {
    let row = |(text, version): (&str, _)| {
        let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
        name[..text.len()].copy_from_slice(text.as_bytes());
        cl_name_version { version, name }
    };
    list(&names.into_iter().map(row).collect::<Vec<_>>())
}
