//! The versions, capabilities and extensions that spirl has, and those that a caller allows.

use std::ffi::c_char;
use std::sync::LazyLock;

use spirl::Support;

use crate::error::Result;
use crate::ffi::{self, Strings};

/// Versions, capabilities and extensions of SPIR-V.
#[repr(C)]
pub struct spirl_support {
    /// `sizeof(spirl_support)`.
    pub size: usize,
    /// As in a module's header: 0x10000 is 1.0.
    pub min_version: u32,
    /// Likewise.
    pub max_version: u32,
    /// The specification's numbers.
    pub capabilities: *const u32,
    /// How many there are.
    pub capability_count: usize,
    /// Such as "SPV_KHR_linkonce_odr".
    pub extensions: *const *const c_char,
    /// How many there are.
    pub extension_count: usize,
}

/// A [`spirl_support`] with what it points at.
struct Lists {
    view: spirl_support,
    _owned: (Vec<u32>, Vec<*const c_char>, Strings),
}

// SAFETY: the pointers are to what it owns, and nothing in it changes.
unsafe impl Send for Lists {}
// SAFETY: as above.
unsafe impl Sync for Lists {}

impl Lists {
    fn new(support: Support) -> Self {
        let mut strings = Strings::default();
        let extensions: Vec<_> = support.extensions.iter().map(|name| strings.keep(name)).collect();
        let word = |&(major, minor)| u32::from_be_bytes([0, major, minor, 0]);
        let view = spirl_support {
            size: size_of::<spirl_support>(),
            min_version: word(support.versions.start()),
            max_version: word(support.versions.end()),
            capabilities: support.capabilities.as_ptr(),
            capability_count: support.capabilities.len(),
            extensions: extensions.as_ptr(),
            extension_count: extensions.len(),
        };
        Self { view, _owned: (support.capabilities, extensions, strings) }
    }
}

/// The version in a word of a module's header.
pub(crate) fn version(word: u32) -> (u8, u8) {
    ((word >> 16) as u8, (word >> 8) as u8)
}

/// Reads a caller's lists.
pub(crate) unsafe fn read(given: *const spirl_support) -> Result<Support> {
    let mut support = Support::running();
    // SAFETY: the header's rules.
    unsafe {
        let given = ffi::growable(given, "spirl_support")?;
        let extensions = ffi::texts(given.extensions, given.extension_count, "extensions")?;
        support.versions = version(given.min_version)..=version(given.max_version);
        support.capabilities =
            ffi::array(given.capabilities, given.capability_count, "capabilities")?.to_vec();
        support.extensions = extensions.into_iter().map(str::to_owned).collect();
    }
    Ok(support)
}

/// What translates to LLVM IR. It lives as long as the process.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_support_translating() -> &'static spirl_support {
    static LISTS: LazyLock<Lists> = LazyLock::new(|| Lists::new(Support::translating()));
    &LISTS.view
}

/// What also runs on a CPU. It lives as long as the process.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_support_running() -> &'static spirl_support {
    static LISTS: LazyLock<Lists> = LazyLock::new(|| Lists::new(Support::running()));
    &LISTS.view
}
