//! The pointers that an application passes.
//!
//! An [`In`] or an [`Out`] only ever arrives as an argument of an API call, and OpenCL's contract makes
//! it null or valid during that call. Every count given to one here is the one that came with it.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use super::{Result, require};

/// What the application lends for reading, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self) -> Option<T> {
        // SAFETY: see the module.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    pub fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: see the module.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, count) })
    }

    /// A list that must have items.
    pub fn items(&self, count: u32) -> Result<&[T]> {
        self.slice(count as usize).filter(|items| !items.is_empty()).ok_or(CL_INVALID_VALUE)
    }

    /// A list that is null just when it is empty.
    pub fn optional_items(&self, count: u32, mismatch: cl_int) -> Result<&[T]> {
        require(self.is_null() == (count == 0), mismatch)?;
        Ok(self.slice(count as usize).unwrap_or_default())
    }

    /// The same pointer, where another argument says what it points at.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of names and values, with the zero that ends it. Null is empty.
    pub fn properties(&self) -> &[T] {
        if self.is_null() {
            return &[];
        }
        let mut end = 0;
        // SAFETY: the list goes on until a name is zero.
        while unsafe { self.0.add(end).read() } != T::default() {
            end += 2;
        }
        self.slice(end + 1).unwrap_or_default()
    }
}

impl In<c_char> {
    /// A C string, without its zero.
    pub fn text(&self) -> Option<&[u8]> {
        // SAFETY: see the module.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

/// Where the application wants a result, or null if it does not.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn write(self, value: T) {
        self.write_all(&[value]);
    }

    pub fn write_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module. Bytes are copied, since a `void *` need not be aligned.
            unsafe {
                self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values));
            }
        }
    }

    /// The same pointer, where it brings something in as well.
    pub fn incoming<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

/// An address that outlives the call: the memory of a command, or a callback's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Address(pub *mut u8);

// SAFETY: it is only a number. Whoever reads or writes through it says why that is sound.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

impl Address {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn raw(self) -> *mut c_void {
        self.0.cast()
    }
}
