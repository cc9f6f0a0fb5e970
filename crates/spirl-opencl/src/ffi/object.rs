//! Objects and their handles.
//!
//! An object lives in an `Arc`, of which each reference that the application holds is one share.
//! Commands and other objects hold shares too, which the application's count leaves out.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::{Address, Result, require, status};
use crate::lock;
use crate::table::TABLE;

/// The kinds of object, each with the code for a handle that is not one.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Kind {
    Platform = CL_INVALID_PLATFORM,
    Device = CL_INVALID_DEVICE,
    Context = CL_INVALID_CONTEXT,
    Queue = CL_INVALID_COMMAND_QUEUE,
    Memory = CL_INVALID_MEM_OBJECT,
    Sampler = CL_INVALID_SAMPLER,
    Program = CL_INVALID_PROGRAM,
    Kernel = CL_INVALID_KERNEL,
    Event = CL_INVALID_EVENT,
}

pub trait Class: Send + Sync + 'static {
    const KIND: Kind;
}

/// The first two fields lie alike for every class, and the loader reads the first.
#[repr(C)]
pub struct Object<T> {
    table: &'static cl_icd_dispatch,
    kind: cl_int,
    references: AtomicU32,
    value: T,
}

pub type Ref<T> = Arc<Object<T>>;

impl<T: Class> Object<T> {
    pub fn new(value: T) -> Ref<T> {
        Arc::new(Self::fixed(value))
    }

    /// An object for a `static`, whose handle is never shared, retained or released.
    pub const fn fixed(value: T) -> Self {
        Self { table: &TABLE, kind: T::KIND as cl_int, references: AtomicU32::new(0), value }
    }

    /// A handle that brings no reference with it.
    pub fn handle(&self) -> Handle<T> {
        Handle(self)
    }

    /// Gives this share to the application.
    pub fn publish(self: Arc<Self>) -> Handle<T> {
        self.references.fetch_add(1, Relaxed);
        Handle(Arc::into_raw(self))
    }

    pub fn share(&self) -> Ref<T> {
        // SAFETY: all but the fixed objects, which are not shared, are in an `Arc` that this borrow keeps.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    /// How many references the application holds.
    pub fn references(&self) -> u32 {
        self.references.load(Relaxed)
    }

    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// What the application calls a `T`: null, or by OpenCL's contract a live object of some driver.
#[repr(transparent)]
pub struct Handle<T>(*const Object<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl<T: Class> Handle<T> {
    /// # Safety
    /// It is null, or what the application passed as an object.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn raw(self) -> *mut c_void {
        self.0.cast_mut().cast()
    }

    /// The object, if it is this driver's and of this class.
    pub fn get(&self) -> Result<&Object<T>> {
        let invalid = T::KIND as cl_int;
        require(!self.is_null() && self.0.is_aligned(), invalid)?;
        // SAFETY: any driver's object starts with its table, and each field proves that there is a next.
        unsafe {
            require(ptr::eq((*self.0).table, &TABLE) && (*self.0).kind == invalid, invalid)?;
            Ok(&*self.0)
        }
    }
}

pub extern "C" fn retain<T: Class>(handle: Handle<T>) -> cl_int {
    status(|| handle.get().map(|object| _ = object.share().publish()))
}

pub extern "C" fn release<T: Class>(handle: Handle<T>) -> cl_int {
    status(|| {
        let fewer = |count: u32| count.checked_sub(1);
        let held = handle.get()?.references.fetch_update(Relaxed, Relaxed, fewer);
        require(held.is_ok(), T::KIND as cl_int)?;
        // SAFETY: the application held a share, which `publish` gave it.
        unsafe { Arc::decrement_strong_count(handle.0) };
        Ok(())
    })
}

/// A callback that takes an object's handle and the application's data.
pub type Notify = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

/// Callbacks that run, last first, when their owner goes.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add<T: Class>(&self, owner: Handle<T>, notify: Notify, data: Address) -> Result {
        let (notify, owner) = (notify.ok_or(CL_INVALID_VALUE)?, Address(owner.raw().cast()));
        // SAFETY: the application gave this function for this purpose.
        lock(&self.0).push(Box::new(move || unsafe { notify(owner.raw(), data.raw()) }));
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        lock(&self.0).drain(..).rev().for_each(|callback| callback());
    }
}
