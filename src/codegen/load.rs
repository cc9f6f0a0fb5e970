//! Code for this process: compiled or found in the cache, and linked against a closed list of symbols.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Compilation, Compiler, SYMBOL, parallel, perf_map};
use crate::abi::Interface;
use crate::cache::{Cache, CacheEntry};
use crate::llvm::{self, Context, Loaded};
use crate::lower::{Cancelled, Constraints};
use crate::{Error, Module, Result, lower};

/// Makes a runtime's code. Where a method takes a plan, that is empty or one of [`Loader::alternatives`].
#[derive(Clone)]
pub(crate) struct Loader {
    pub compiler: Compiler,
    pub cache: Option<Cache>,
    /// The addresses of the embedder's functions.
    pub imports: BTreeMap<String, usize>,
    /// How many may generate one kernel's code.
    pub threads: usize,
}

/// A work-group function that is not linked yet.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Compiled {
    pub(super) objects: Vec<Vec<u8>>,
    pub interface: Interface,
    /// How long it took to compile.
    pub cost: Duration,
    pub(super) alternatives: Vec<String>,
    /// See [`lower::Lowered::live_blocks`]. Code that has any is never cached.
    pub live_blocks: Vec<u32>,
}

/// What measuring has found out about the launches with some facts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Standing {
    /// The plan of the fastest code.
    pub plan: String,
    /// That code is for the facts of the launches' class, and not for their own.
    pub general_facts_win: bool,
    pub tried: Vec<String>,
}

/// What an entry of the cache holds.
#[derive(Hash)]
enum Contents<'a> {
    Code { plan: &'a str },
    Standing,
}

impl Compiled {
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        (&self.objects, self.interface.to_words()).hash(&mut hasher);
        hasher.digest128()
    }
}

impl Loader {
    pub fn cached(&self, job: &Compilation, plan: &str) -> Option<Compiled> {
        Compiled::unpack(&self.slot(job, Contents::Code { plan })?.read()?)
    }

    /// Compiles, unless the cache has the code.
    pub fn compile(
        &self,
        job: &Compilation,
        plan: &str,
        cancelled: Cancelled<'_>,
    ) -> Result<Compiled> {
        if let Some(compiled) = self.cached(job, plan) {
            return Ok(compiled);
        }
        let (start, compiler) = (Instant::now(), self.compiler_for(plan)?);
        // gdb and perf are told of one object.
        let threads = if compiler.settings.is_debugged { 1 } else { self.threads };
        let compiled = compiler.with_lowered(job, false, cancelled, |lowered, machine| {
            Ok(Compiled {
                objects: parallel::objects(&lowered.module, machine, threads)?,
                interface: lowered.interface,
                cost: start.elapsed(),
                live_blocks: lowered.live_blocks,
                alternatives: lowered.alternatives.iter().map(Constraints::to_string).collect(),
            })
        })?;
        if let Some(slot) = self.slot(job, Contents::Code { plan }) {
            slot.write(&compiled.pack());
        }
        Ok(compiled)
    }

    pub fn link(&self, compiled: &Compiled) -> Result<Loaded> {
        let is_debugged = self.compiler.settings.is_debugged;
        let loaded = link(&compiled.objects, SYMBOL, &self.imports, is_debugged)?;
        if is_debugged {
            // Without the map, a profile lacks names, and the kernel runs as well.
            let _ = perf_map::add(&compiled.objects[0], SYMBOL, &loaded);
        }
        Ok(loaded)
    }

    /// The plans that may give faster code than this. There are none if the user has asked for a certain
    /// plan or width.
    pub fn alternatives<'a>(&self, compiled: &'a Compiled) -> &'a [String] {
        let settings = &self.compiler.settings;
        let is_free = settings.constraints == Constraints::default() && settings.width.is_none();
        if is_free { &compiled.alternatives } else { &[] }
    }

    pub fn compiler_for(&self, plan: &str) -> Result<Compiler> {
        let compiler = self.compiler.clone();
        if plan.is_empty() { Ok(compiler) } else { compiler.with_plan(plan) }
    }

    pub fn standing(&self, job: &Compilation) -> Option<Standing> {
        Standing::unpack(&self.slot(job, Contents::Standing)?.read()?)
    }

    pub fn keep_standing(&self, job: &Compilation, standing: &Standing) {
        if let Some(slot) = self.slot(job, Contents::Standing) {
            slot.write(&standing.pack());
        }
    }

    /// Its key is a digest of all that the code depends on.
    fn slot(&self, job: &Compilation, contents: Contents<'_>) -> Option<CacheEntry> {
        let cache = self.cache.as_ref()?;
        let mut hasher = self.compiler.hasher(job.module);
        (job.entry.offset, job.facts, contents).hash(&mut hasher);
        job.signature.stage.as_ref().map(|stage| &stage.picture).hash(&mut hasher);
        Some(cache.slot(hasher.digest128()))
    }
}

impl Compiler {
    /// The same compiler, kept to instructions that this machine has, for a runtime that `prints` or does not.
    pub(crate) fn runnable(mut self, prints: bool) -> Result<Self> {
        if self.settings.is_robust && self.has_checks() {
            return Err(Error::usage("a stray access cannot be both checked and ignored"));
        }
        let is_compared = self.settings.checks.is_some_and(|checks| checks.is_comparable());
        self.settings.keeps_debug_prints = prints && !is_compared;
        self.settings.is_debugged |= Self::is_debugging_asked_for() && !is_compared;
        let refusal = Error::usage(format_args!(
            "this machine cannot run code for {}",
            self.settings.cpu.name
        ));
        self.settings.cpu = self.settings.cpu.runnable().ok_or(refusal)?;
        Ok(self)
    }

    /// Loads a fresh block of the module's program-scope variables, if it has any, and gives its size too.
    pub(crate) fn load_variables(&self, module: &Module) -> Result<Option<(Loaded, u64)>> {
        if !lower::has_variables(module) {
            return Ok(None);
        }
        let (context, machine) =
            (Context::new(), self.settings.cpu.machine().map_err(Error::internal)?);
        let load = |block: llvm::Module<'_>| {
            let global = block.symbol(lower::VARIABLES_SYMBOL).expect("the module defines it");
            let bytes = block.layout().size(global.value_type());
            let object = machine.object(&block).map_err(Error::internal)?;
            Ok((link(&[object], lower::VARIABLES_SYMBOL, &BTreeMap::new(), false)?, bytes))
        };
        lower::variables(&context, module, &machine)?.map(load).transpose()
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

/// Loads objects, which can call the library's helpers, what LLVM turns copies into, and the
/// embedder's functions.
fn link(
    objects: &[Vec<u8>],
    symbol: &str,
    host: &BTreeMap<String, usize>,
    is_debugged: bool,
) -> Result<Loaded> {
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
    Loaded::new(objects, symbol, &imports, is_debugged).map_err(|failure| {
        if no_memory.to_string().starts_with(&failure.0) {
            Error::system(format_args!("cannot load code and variables: {failure}"))
        } else {
            Error::internal(failure)
        }
    })
}
