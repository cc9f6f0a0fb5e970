//! Reads what C passes, and keeps the strings that it is given.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::slice;

use crate::error::{Result, SPIRL_UNSUPPORTED, spirl_error};

/// No struct will grow to this, so a larger `size` was never set.
const MAX_STRUCT_BYTES: usize = 4096;

pub fn required<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| spirl_error::usage(format_args!("{what} is NULL")))
}

/// # Safety
/// `start` is null or points at `count` elements that outlive `'a`.
pub unsafe fn array<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!start.is_null()).then_some(()), what)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(spirl_error::usage(format_args!("{what} cannot have a length of {count}")));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// # Safety
/// `start` is null or a C string that outlives `'a`.
pub unsafe fn c_str<'a>(start: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })
}

/// # Safety
/// As for [`c_str`].
pub unsafe fn text<'a>(start: *const c_char, what: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = unsafe { c_str(start) }.map(CStr::to_str).transpose();
    text.map_err(|_| spirl_error::usage(format_args!("{what} is not UTF-8")))
}

/// # Safety
/// As for [`array()`], and each element is as for [`c_str`].
pub unsafe fn texts<'a>(
    start: *const *const c_char,
    count: usize,
    what: &str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the caller's promise.
    unsafe {
        array(start, count, what)?.iter().map(|&it| required(text(it, what)?, what)).collect()
    }
}

/// Copies a struct that begins with its size, from a caller that may know fewer fields or more.
///
/// # Safety
/// `given` is null or points at as many bytes as it says. `T` is valid when all zeros, and has no
/// padding at its end, where a later field could hide.
pub unsafe fn growable<T>(given: *const T, what: &str) -> Result<T> {
    let mut known = MaybeUninit::<T>::zeroed();
    // SAFETY: the caller's promise.
    if let Some(&size) = unsafe { given.cast::<usize>().as_ref() } {
        if size == 0 || size > MAX_STRUCT_BYTES || !size.is_multiple_of(align_of::<T>()) {
            return Err(spirl_error::usage(format_args!("the size of {what} cannot be {size}")));
        }
        let shared = size.min(size_of::<T>());
        // SAFETY: both have `shared` bytes, and the rest is the caller's.
        let unknown = unsafe {
            known.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(given.cast(), shared);
            slice::from_raw_parts(given.cast::<u8>().add(shared), size - shared)
        };
        if unknown.iter().any(|&byte| byte != 0) {
            let problem = format_args!("{what} has a field from a later version of spirl");
            return Err(spirl_error::new(SPIRL_UNSUPPORTED, problem));
        }
    }
    // SAFETY: each field is the caller's or zero.
    Ok(unsafe { known.assume_init() })
}

/// A size that C leaves out by making it all zeros.
pub fn given_size(size: [u64; 3]) -> Option<[u64; 3]> {
    (size != [0; 3]).then_some(size)
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Owns the strings that a handle's structs point at.
#[derive(Default)]
pub struct Strings(Vec<CString>);

impl Strings {
    pub fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push_mut(c_string(text)).as_ptr()
    }
}
