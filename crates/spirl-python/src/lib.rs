//! The module `spirl._native`. The package in `python/spirl` wraps it, and `_native.pyi` there has its types.
//!
//! Only a launch is native from end to end, since its cost shows. `kernel` takes the call, `arguments` finds
//! what each parameter is given, `array` holds NumPy's memory, and `value` packs numbers and dicts.

mod arguments;
mod array;
mod element;
mod error;
mod kernel;
mod module;
mod runtime;
mod value;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        element::apply, kernel::Kernel, module::Module, runtime::Program, runtime::Runtime,
    };
}
