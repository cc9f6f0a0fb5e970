//! Loading, specialising and linking.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use spirl::{Limits, Module, Specialization};

use crate::error::{create, spirl_error};
use crate::ffi::{self, required};
use crate::reflect::Description;
use crate::support::{self, spirl_support};

/// A valid SPIR-V module, with values for its specialisation constants.
pub struct spirl_module {
    pub(crate) module: Arc<Module>,
    pub(crate) description: Description,
}

impl From<Module> for spirl_module {
    fn from(module: Module) -> Self {
        Self { description: Description::new(&module.reflect()), module: module.into() }
    }
}

/// How to load a module. Each limit that is 0 keeps its default, and later stages obey them too.
#[repr(C)]
pub struct spirl_load_options {
    /// `sizeof(spirl_load_options)`.
    pub size: usize,
    /// Refuses a module that declares what is not in here. NULL refuses nothing for being declared.
    pub allowed: *const spirl_support,
    /// The most bytes in the module.
    pub max_module_bytes: u64,
    /// The largest id, plus one.
    pub max_id_bound: u64,
    /// How deeply types and constants may nest.
    pub max_nesting_depth: u64,
    /// How deeply calls may nest in code that is lowered.
    pub max_call_depth: u64,
    /// The most instructions in an entry point once its calls are inlined.
    pub max_inlined_instructions: u64,
    /// The widest integer in code that is lowered.
    pub max_lowered_integer_bits: u64,
    /// The longest vector in code that is lowered.
    pub max_lowered_components: u64,
    /// The most private memory of a work-item.
    pub max_private_bytes: u64,
    /// The most local memory of a work-group.
    pub max_local_bytes: u64,
    /// The most bytes of program-scope variables and constants.
    pub max_global_bytes: u64,
    /// The size of the largest type.
    pub max_type_bytes: u64,
    /// The most scalars and composites in one value.
    pub max_value_parts: u64,
    /// The most parts that translation makes of large values.
    pub max_expanded_parts: u64,
    /// The most decorations that decoration groups give to their targets.
    pub max_group_decorations: u64,
    /// The stack of a work-item, for recursion and variable-length arrays.
    pub max_stack_bytes: u64,
}

impl spirl_load_options {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for (limit, given) in [
            (&mut limits.module_bytes, self.max_module_bytes),
            (&mut limits.id_bound, self.max_id_bound),
            (&mut limits.nesting_depth, self.max_nesting_depth),
            (&mut limits.call_depth, self.max_call_depth),
            (&mut limits.inlined_instructions, self.max_inlined_instructions),
            (&mut limits.lowered_integer_bits, self.max_lowered_integer_bits),
            (&mut limits.lowered_components, self.max_lowered_components),
            (&mut limits.private_bytes, self.max_private_bytes),
            (&mut limits.local_bytes, self.max_local_bytes),
            (&mut limits.global_bytes, self.max_global_bytes),
            (&mut limits.type_bytes, self.max_type_bytes),
            (&mut limits.value_parts, self.max_value_parts),
            (&mut limits.expanded_parts, self.max_expanded_parts),
            (&mut limits.group_decorations, self.max_group_decorations),
            (&mut limits.stack_bytes, self.max_stack_bytes),
        ] {
            if given != 0 {
                *limit = given;
            }
        }
        limits
    }
}

/// A value for a specialisation constant.
#[repr(C)]
pub struct spirl_spec_value {
    /// Its `SpecId`.
    pub id: u32,
    /// The bits of the value, zero-extended. Any but 0 make a bool true.
    pub bits: u64,
}

/// Reads and validates a module, in either byte order and at any alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_module_load(
    bytes: *const c_void,
    size: usize,
    options: *const spirl_load_options,
    out: Option<&mut MaybeUninit<Option<Box<spirl_module>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let (bytes, options) = unsafe {
            (
                ffi::array(bytes.cast(), size, "bytes")?,
                ffi::growable(options, "spirl_load_options")?,
            )
        };
        let module = Module::parse_with(bytes, &Specialization::default(), &options.limits())?;
        if !options.allowed.is_null() {
            // SAFETY: the header's rules.
            unsafe { support::read(options.allowed) }?.check(&module)?;
        }
        Ok(module.into())
    })
}

/// Makes a module with these values. Constants that are left out take their defaults again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_module_specialize(
    module: Option<&spirl_module>,
    values: *const spirl_spec_value,
    count: usize,
    out: Option<&mut MaybeUninit<Option<Box<spirl_module>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        let mut specialization = Specialization::default();
        // SAFETY: the header's rules.
        for value in unsafe { ffi::array(values, count, "values") }? {
            specialization.set_bits(value.id, value.bits);
        }
        Ok(required(module, "module")?.module.specialize(&specialization)?.into())
    })
}

/// Links modules by their imports and exports. An import that none exports stays an import.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_module_link(
    modules: *const Option<&spirl_module>,
    count: usize,
    out: Option<&mut MaybeUninit<Option<Box<spirl_module>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let modules = unsafe { ffi::array(modules, count, "modules") }?.iter();
        let modules = modules.map(|&it| required(it, "a module").map(|it| &*it.module));
        Ok(Module::link(&modules.collect::<Result<Vec<_>, _>>()?)?.into())
    })
}

/// Frees a module.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_module_free(module: Option<Box<spirl_module>>) {
    drop(module);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_limit_can_be_set() {
        // SAFETY: its fields are words, and its pointer is not followed.
        let ones: spirl_load_options =
            unsafe { std::mem::transmute([1_u64; size_of::<spirl_load_options>() / 8]) };
        let text = format!("{:#?}", ones.limits());
        assert_eq!(text.matches(": 1,").count(), text.matches(':').count(), "{text}");
    }
}
