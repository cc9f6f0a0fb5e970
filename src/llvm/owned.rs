//! A module together with its context.

use super::{Context, Module};

/// A module that needs no context to outlive it.
pub struct OwnedModule {
    /// Borrows from `_context`, so it is declared first and dropped first.
    module: Module<'static>,
    _context: std::rc::Rc<Context>,
}

impl OwnedModule {
    pub fn build<E>(
        build: impl for<'c> FnOnce(&'c Context) -> Result<Module<'c>, E>,
    ) -> Result<Self, E> {
        let context = std::rc::Rc::new(Context::new());
        // SAFETY: the context is on the heap and outlives the module. The reference cannot escape,
        // since the closures here and in `read` must take any lifetime.
        let module = build(unsafe { &*std::rc::Rc::as_ptr(&context) })?;
        Ok(Self { module, _context: context })
    }

    pub fn read<T>(&self, read: impl for<'c> FnOnce(&Module<'c>) -> T) -> T {
        read(&self.module)
    }
}
