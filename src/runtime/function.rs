//! Work-group functions for a caller that lays out launches itself.

use std::ffi::c_void;
use std::{fmt, ptr};

use super::source::Variant;
use super::{Kernel, Program, printf};
use crate::abi::{self, Facts, Interface};
use crate::{Error, Result};

/// A kernel's work-group function, loaded into this process. `spirl.h` declares its type and the
/// layouts that it reads, which are those of [`ABI_VERSION`](crate::ABI_VERSION).
pub struct GroupFunction(Variant);

/// The part of a launch record that belongs to a [`Program`], and is valid while that lives.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The block of program-scope variables, or null.
    pub variables: *mut u8,
    /// The function that formats a `printf`.
    pub print: *const c_void,
    /// Where that sends the text.
    pub sink: *mut c_void,
}

impl Kernel {
    /// Compiles for any launch, or for any with this group size. [`Kernel::prepare`] gives faster
    /// code, as it knows the arguments.
    pub fn group_function(&self, group_size: Option<[u64; 3]>) -> Result<GroupFunction> {
        self.runtime().compiler().refuse_checks("a bare work-group function")?;
        if !self.program.is_initialized() {
            return Err(Error::usage(
                "the module has constructors, so Program::initialize must come first",
            ));
        }
        let required = self.signature().required_group_size;
        let group_size = abi::settle_group_size(group_size, required)?;
        self.state.source.load(&Facts { group_size, ..Facts::default() }).map(GroupFunction)
    }
}

impl Program {
    /// What a launch record needs of the program.
    pub fn environment(&self) -> Environment {
        let variables = self.0.variables.as_ref();
        Environment {
            variables: variables.map_or(ptr::null_mut(), |block| block.0.address().as_ptr()),
            print: printf::print as *const c_void,
            sink: ptr::from_ref(&self.0.runtime.0.printer).cast_mut().cast(),
        }
    }
}

impl GroupFunction {
    /// Where the code is, for as long as `self` lives.
    pub fn address(&self) -> *const c_void {
        self.0.code.address().as_ptr().cast()
    }

    /// What a caller must know to launch it.
    pub fn interface(&self) -> &Interface {
        &self.0.interface
    }
}

impl fmt::Debug for GroupFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GroupFunction").field(self.interface()).finish()
    }
}
