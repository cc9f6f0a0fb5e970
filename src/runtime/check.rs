//! Checks a whole program once, since that takes much of the time of translating it.

use super::Program;
use crate::Result;

impl Program {
    /// [`Kernel::check`](super::Kernel::check) for each entry point. The runtime's cache remembers a module
    /// that has passed.
    pub fn check(&self) -> Result<()> {
        let (runtime, module) = (&self.0.runtime.0, self.module());
        let slot =
            runtime.loader.cache.as_ref().map(|it| it.slot(runtime.compiler().check_key(module)));
        if slot.as_ref().is_some_and(|slot| slot.read().is_some()) {
            return Ok(());
        }
        for entry in module.entry_points.iter().filter(|entry| !module.is_initializer(entry)) {
            self.kernel(Some(&entry.name))?.check()?;
        }
        slot.inspect(|slot| slot.write(&[]));
        Ok(())
    }
}
