//! Code for this process: compiled or found in the cache, and linked against a closed list of symbols.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io;

use xxhash_rust::xxh3::Xxh3Default;

use super::{CodeForm, Compilation, Compiler, Lowering, SYMBOL, cache};
use crate::abi::Interface;
use crate::cache::{Cache, CacheEntry};
use crate::llvm::{Context, Loaded};
use crate::{Error, Module, Result, lower};

impl Compiler {
    /// The same compiler, kept to instructions that this machine has.
    pub(crate) fn runnable(mut self) -> Result<Self> {
        let refusal = Error::usage(format_args!(
            "this machine cannot run code for {}",
            self.settings.cpu.name
        ));
        self.settings.cpu = self.settings.cpu.runnable().ok_or(refusal)?;
        Ok(self)
    }

    /// Loads a work-group function into this process, from the cache if it is there.
    pub(crate) fn load(
        &self,
        job: &Compilation,
        cache: Option<&Cache>,
        imports: &BTreeMap<String, usize>,
    ) -> Result<(Loaded, Interface)> {
        let slot = cache.map(|cache| cache.slot(self.key(job)));
        let (object, interface) =
            match slot.as_ref().and_then(CacheEntry::read).and_then(cache::unpack) {
                Some(found) => found,
                None => {
                    let Lowering { code, interface, .. } =
                        self.compile_with(job, CodeForm::Object, false)?;
                    if let Some(slot) = slot {
                        slot.write(&cache::pack(&code, &interface));
                    }
                    (code, interface)
                }
            };
        Ok((link(&object, SYMBOL, imports)?, interface))
    }

    /// Loads a fresh block of the module's program-scope variables, if it has any.
    pub(crate) fn load_variables(&self, module: &Module) -> Result<Option<Loaded>> {
        let (context, machine) =
            (Context::new(), self.settings.cpu.machine().map_err(Error::internal)?);
        let load = |block| {
            link(
                &machine.object(&block).map_err(Error::internal)?,
                lower::VARIABLES_SYMBOL,
                &BTreeMap::new(),
            )
        };
        lower::variables(&context, module, &machine)?.map(load).transpose()
    }

    /// A digest of all that the code depends on.
    fn key(&self, job: &Compilation) -> u128 {
        let mut hasher = self.hasher(job.module);
        (job.entry.offset, job.facts).hash(&mut hasher);
        job.signature.stage.as_ref().map(|stage| stage.is_picture).hash(&mut hasher);
        hasher.digest128()
    }

    /// A digest of all that decides whether a module's kernels can run.
    pub(crate) fn check_key(&self, module: &Module) -> u128 {
        self.hasher(module).digest128()
    }

    fn hasher(&self, module: &Module) -> Xxh3Default {
        let mut hasher = Xxh3Default::new();
        (env!("SPIRL_SOURCE_DIGEST"), crate::llvm::version(), self).hash(&mut hasher);
        (&module.words, &module.limits).hash(&mut hasher);
        for constant in module.constants.iter().filter(|constant| constant.specializable) {
            hasher.write_u32(constant.id.0);
            constant.value.hash(&mut hasher);
        }
        hasher
    }
}

/// Loads an object, which can call the library's helpers, what LLVM turns copies into, and the
/// embedder's functions.
fn link(object: &[u8], symbol: &str, host: &BTreeMap<String, usize>) -> Result<Loaded> {
    let symbols: Vec<_> = host.keys().map(|name| crate::translate::host_symbol(name)).collect();
    let mut imports = vec![
        ("memcpy", libc::memcpy as *const () as usize),
        ("memmove", libc::memmove as *const () as usize),
        ("memset", libc::memset as *const () as usize),
    ];
    imports.extend(crate::library::symbols());
    imports.extend(symbols.iter().map(String::as_str).zip(host.values().copied()));
    // ORC gives only the text of an error.
    let no_memory = io::Error::from_raw_os_error(libc::ENOMEM);
    Loaded::new(object, symbol, &imports).map_err(|failure| {
        if no_memory.to_string().starts_with(&failure.0) {
            Error::system(format_args!("cannot load code and variables: {failure}"))
        } else {
            Error::internal(failure)
        }
    })
}
