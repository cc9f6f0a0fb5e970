//! The library's interface to LLVM. It holds all use of `llvm-sys`, and hides how LLVM's versions differ.
//!
//! inkwell owns contexts, modules and target machines. Types, values and metadata are our own
//! untyped handles, because inkwell's enums panic on `target("spirv.*")` types and its metadata
//! constructor flattens one-operand nodes.
//!
//! A handle is valid while its context lives, which its lifetime says, and until its value is erased
//! or a pass runs, which the caller must mind. As in LLVM's own API, asking a value what only
//! another kind of value knows is a bug in the caller.
#![allow(unsafe_code)]

/// Calls a function of LLVM's core C API.
macro_rules! ffi {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: the arguments are live handles, or pointers and lengths of slices that outlive the
        // call. See the module's documentation.
        unsafe { inkwell::llvm_sys::core::$function($($argument),*) }
    };
}

/// Declares a copyable handle to something that a context owns.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name<'c>(
            std::ptr::NonNull<inkwell::llvm_sys::$raw>,
            std::marker::PhantomData<&'c $crate::llvm::Context>,
        );

        impl $name<'_> {
            pub(super) fn maybe(raw: *mut inkwell::llvm_sys::$raw) -> Option<Self> {
                std::ptr::NonNull::new(raw).map(|raw| Self(raw, std::marker::PhantomData))
            }

            pub(super) fn new(raw: *mut inkwell::llvm_sys::$raw) -> Self {
                Self::maybe(raw).expect("LLVM returns a handle")
            }

            pub(super) fn raw(self) -> *mut inkwell::llvm_sys::$raw {
                self.0.as_ptr()
            }
        }
    };
}

mod builder;
mod constant;
mod debug;
mod device;
mod diagnostics;
mod edit;
mod effects;
mod float_mode;
mod function;
mod inspect;
mod instruction;
mod jit;
mod linear;
mod long_blocks;
mod loops;
mod machine;
mod metadata;
mod module;
mod opaque;
mod owned;
mod pragmas;
mod read;
mod replace;
mod structured;
mod symbols;
mod total;
mod types;
mod value;
mod vector;
mod zeros;

use std::ffi::{CStr, CString, c_char};

use inkwell::llvm_sys::error::{self, LLVMErrorRef};

pub use builder::Builder;
pub use debug::{DebugBuilder, VariableRecord};
pub use effects::Effect;
pub use float_mode::StandardFloatMode;
pub use function::{Attribute, AttributePlace, Block, HIDDEN_EFFECT};
pub use inkwell::module::Linkage;
pub use inkwell::support::get_llvm_version as version;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
pub use instruction::FastMath;
pub use jit::Loaded;
pub use linear::{Linear, gep_terms};
pub use loops::LoopHints;
pub use machine::Machine;
pub use metadata::Metadata;
pub use module::{Context, Layout, Module};
pub use owned::OwnedModule;
pub use pragmas::Pragmas;
pub use read::{Item, Position, SourceFile};
pub use symbols::function_symbols;
pub use types::{Type, TypeKind};
pub use value::Value;
pub use vector::{DROP_UNREACHABLE, SCALARISE};

/// What LLVM said when it refused something.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.trim_end())]
pub struct Failure(pub String);

impl From<inkwell::support::LLVMString> for Failure {
    fn from(message: inkwell::support::LLVMString) -> Self {
        Self(message.to_string_lossy().into_owned())
    }
}

/// Consumes an error of LLVM's, where null is success.
fn check(error: LLVMErrorRef) -> Result<(), Failure> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is live; its message is a C string that we copy and then free.
    unsafe {
        let message = error::LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        error::LLVMDisposeErrorMessage(message);
        Err(Failure(text))
    }
}

/// The name of a value that has none.
const UNNAMED: *const c_char = c"".as_ptr();

/// A name for the C API, which ends at its first zero byte as SPIR-V's strings do.
fn c_name(name: &str) -> CString {
    CString::new(name.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// A slice of handles as the array that the C API takes, and only reads.
fn array<Handle, Raw>(handles: &[Handle]) -> *mut *mut Raw {
    const { assert!(size_of::<Handle>() == size_of::<*mut Raw>()) };
    handles.as_ptr().cast_mut().cast()
}
