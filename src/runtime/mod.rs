//! Runs kernels and compute shaders on this machine's cores.
//!
//! A [`Runtime`] owns the threads, a [`Program`] a module and its variables, and a [`Kernel`] the code
//! compiled for one entry point. All are cheap to clone, and any thread may use them. A [`Device`] runs a
//! compute shader either here or through Vulkan.
//!
//! ```
//! use spirl::Module;
//! use spirl::runtime::{Argument, Grid, Options, Program, Runtime};
//!
//! let module = Module::parse(&std::fs::read("spirv-samples/saxpy.spv")?)?;
//! let runtime = Runtime::new(Options::default())?;
//! let saxpy = Program::new(&runtime, module)?.kernel(None)?;
//!
//! let (mut x, mut y) = ([1.0_f32; 100], [2.0_f32; 100]);
//! let a = 3.0_f32.to_ne_bytes();
//! let arguments = [Argument::Value(&a), Argument::buffer(&mut x), Argument::buffer(&mut y)];
//! // SAFETY: the kernel touches one element of each buffer for each work-item.
//! unsafe { saxpy.prepare(Grid::items(&[100]), &arguments)?.run()? };
//! assert_eq!(y, [5.0; 100]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(unsafe_code)]

mod argument;
mod background;
mod bound;
mod check;
mod class;
mod contents;
mod contest;
mod device;
mod dispatch;
mod fault;
mod function;
mod grid;
mod guess;
mod image;
mod memory;
mod monitor;
mod pool;
mod printf;
mod probe;
mod program;
mod races;
mod render;
mod sampler;
mod schedule;
mod source;
mod task;
mod trial;
mod variants;
#[cfg(feature = "vulkan")]
mod vulkan;
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fmt, thread};

pub use crate::abi::{Member, Target};
pub use argument::Argument;
pub use device::{Device, Shader};
pub use dispatch::Dispatch;
pub use function::{Environment, GroupFunction};
pub use grid::Grid;
pub use image::{Image, ImageFormat};
pub use memory::Memory;
pub(crate) use monitor::{Inequality, Operands, SiteTrace};
pub(crate) use probe::{Conditions, Ending, Order, Probe};
pub use program::{Kernel, Program};
pub use render::{Attachments, Renderer};
pub use sampler::{Addressing, Border, Comparison, Filter, Lod, Sampler};
pub use task::Task;

use crate::codegen::Loader;
use crate::{Cache, Compiler, Error, Result};
use background::Background;
use pool::Pool;

const MAX_THREADS: usize = 1024;

/// Takes the text of one `printf`, on whichever thread ran it. It must not launch a kernel.
pub type Printer = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// How a [`Runtime`] works. By default it starts no thread, touches no file and prints nothing.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The CPU to compile for, whose instructions this machine must have, and the width.
    pub compiler: Compiler,
    /// How many threads run a launch. The one that calls is one of them.
    pub threads: usize,
    /// Compiles for a launch's exact sizes and integers at once, and not only after they repeat.
    /// This suits a process that makes one launch.
    pub eager: bool,
    /// Compiles a kernel again once it has run for longer than that takes, and keeps the code that proves
    /// fastest. With several threads, no launch waits for this. An eager runtime never does it.
    pub recompiles: bool,
    /// A folder that keeps compiled code between processes. Launches run what it holds as native code.
    pub cache: Option<PathBuf>,
    /// The most that the cache holds.
    pub cache_bytes: u64,
    /// Where `printf` goes.
    pub printer: Option<Printer>,
    /// The addresses of C functions that modules may import, by name: see [`Compiler::with_import`].
    /// Whoever runs a kernel vouches that each has the type that the module gives it.
    pub imports: BTreeMap<String, usize>,
}

impl Default for Options {
    fn default() -> Self {
        let compiler = Compiler::default();
        Self {
            compiler,
            threads: 1,
            eager: false,
            recompiles: true,
            cache: None,
            cache_bytes: 256 << 20,
            printer: None,
            imports: BTreeMap::new(),
        }
    }
}

impl Options {
    /// What the user of an application expects: `SPIRL_THREADS` threads, if that is a number from 1 to
    /// 1,024, or else one for each core; a cache in the folder `SPIRL_CACHE` (unless that is `off`) or
    /// else in XDG's; and recompiling, unless `SPIRL_RECOMPILE` is `off` or `0`.
    pub fn for_application() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let xdg =
            || variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = match variable("SPIRL_CACHE") {
            Some(folder) => (folder != "off").then(|| folder.into()),
            None => xdg()
                .or_else(|| Some(env::home_dir()?.join(".cache")))
                .map(|base| base.join("spirl")),
        };
        let threads = variable("SPIRL_THREADS")
            .and_then(|count| count.to_str()?.parse().ok())
            .filter(|count| (1..=MAX_THREADS).contains(count))
            .unwrap_or_else(|| {
                thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
            });
        let recompiles = variable("SPIRL_RECOMPILE").is_none_or(|it| it != "off" && it != "0");
        Self { cache, threads, recompiles, ..Self::default() }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("compiler", &self.compiler)
            .field("threads", &self.threads)
            .field("eager", &self.eager)
            .field("recompiles", &self.recompiles)
            .field("cache", &self.cache)
            .finish_non_exhaustive()
    }
}

/// Threads, and the options that programs are compiled with. The threads end with its last program.
#[derive(Clone)]
pub struct Runtime(Arc<RuntimeState>);

struct RuntimeState {
    loader: Arc<Loader>,
    eager: bool,
    recompiles: bool,
    printer: Option<Printer>,
    pool: Pool,
    background: Background,
    /// Scratch memory that no launch is using.
    spare_scratch: Mutex<Vec<Memory>>,
}

impl RuntimeState {
    fn compiler(&self) -> &Compiler {
        &self.loader.compiler
    }
}

impl Runtime {
    /// Starts the threads.
    pub fn new(options: Options) -> Result<Self> {
        let Options { compiler, threads, eager, recompiles, cache, cache_bytes, printer, imports } =
            options;
        let compiler = imports.keys().fold(compiler, |compiler, name| compiler.with_import(name));
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::usage(format_args!(
                "{threads} threads are not from 1 to {MAX_THREADS}"
            )));
        }
        let cache = cache.map(|folder| Cache { folder, max_bytes: cache_bytes });
        Ok(Self(Arc::new(RuntimeState {
            loader: Loader {
                compiler: compiler.runnable(printer.is_some())?,
                cache,
                imports,
                threads,
            }
            .into(),
            eager,
            recompiles: recompiles && !eager,
            printer,
            background: Background::new(threads - 1),
            pool: Pool::new(threads)
                .map_err(|error| Error::system(format_args!("cannot start a thread: {error}")))?,
            spare_scratch: Mutex::default(),
        })))
    }

    /// How many threads run a launch.
    pub fn threads(&self) -> usize {
        self.0.pool.threads()
    }

    /// The cache that [`Options::cache`] asked for.
    pub fn cache(&self) -> Option<&Cache> {
        self.0.loader.cache.as_ref()
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("threads", &self.threads()).finish_non_exhaustive()
    }
}

/// Locks a mutex even if it is poisoned. The data under our locks is consistent between any two
/// statements, so a panic cannot have spoilt it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
