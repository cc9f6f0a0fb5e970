//! Fits a function on typed pointers into its slot of the dispatch table, and checks that it does.

use std::ffi::c_void;
use std::mem::transmute;

use super::{Address, Handle, In, Out};

/// A type that crosses a call as C's `Raw` does.
///
/// # Safety
/// The two have one size and calling convention.
pub unsafe trait Passes<Raw> {}

// SAFETY: they are one type.
unsafe impl<T> Passes<T> for T {}
// SAFETY: both are a byte, and stand only behind pointers.
unsafe impl Passes<c_void> for u8 {}
// SAFETY: it is a transparent thin pointer.
unsafe impl<T> Passes<*mut c_void> for Handle<T> {}
// SAFETY: as above.
unsafe impl Passes<*mut c_void> for Address {}
// SAFETY: as above.
unsafe impl Passes<*const c_void> for Address {}
// SAFETY: as above.
unsafe impl<T: Passes<Raw>, Raw> Passes<*const Raw> for In<T> {}
// SAFETY: as above.
unsafe impl<T: Passes<Raw>, Raw> Passes<*mut Raw> for In<T> {}
// SAFETY: as above.
unsafe impl<T: Passes<Raw>, Raw> Passes<*mut Raw> for Out<T> {}

/// Defines a function for each number of parameters, from the most down to one.
macro_rules! arities {
    () => {};
    ($name:ident $Typed:ident $Raw:ident $(, $names:ident $Typeds:ident $Raws:ident)*) => {
        pub const fn $name<Z: Passes<Rz>, Rz, $Typed: Passes<$Raw>, $Raw, $($Typeds: Passes<$Raws>, $Raws),*>(
            function: extern "C" fn($Typed, $($Typeds),*) -> Z,
        ) -> Option<unsafe extern "C" fn($Raw, $($Raws),*) -> Rz> {
            // SAFETY: the result and each parameter pass as their counterparts do.
            Some(unsafe {
                transmute::<*const (), unsafe extern "C" fn($Raw, $($Raws),*) -> Rz>(function as _)
            })
        }
        arities!($($names $Typeds $Raws),*);
    };
}

arities!(
    takes14 A Ra, takes13 B Rb, takes12 C Rc, takes11 D Rd, takes10 E Re, takes9 F Rf, takes8 G Rg,
    takes7 H Rh, takes6 I Ri, takes5 J Rj, takes4 K Rk, takes3 L Rl, takes2 M Rm, takes1 N Rn
);
