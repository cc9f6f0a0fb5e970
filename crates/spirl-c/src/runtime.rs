//! Runtimes, programs and kernels.

use std::ffi::{OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::Arc;

use spirl::runtime::{Kernel, Options, Printer, Program, Runtime};

use crate::code::{self, spirl_text_callback};
use crate::error::{Result, create, guard, spirl_error};
use crate::ffi::{self, required};
use crate::layout::{Parameters, spirl_environment, spirl_parameter};
use crate::module::spirl_module;

/// Threads, and the options that programs are compiled with.
pub struct spirl_runtime(Runtime);

/// A module with one copy of its program-scope variables, which its kernels share.
pub struct spirl_program {
    program: Program,
    environment: spirl_environment,
}

/// An entry point of a program, with the code that has been compiled for it.
pub struct spirl_kernel {
    pub(crate) kernel: Kernel,
    parameters: Parameters,
}

/// A function of yours that modules may import. It takes and returns numbers of 32 or 64 bits and
/// pointers to global, constant or local memory, as the module declares it. Any thread may call it.
#[repr(C)]
pub struct spirl_import {
    /// The name that the module imports.
    pub name: *const c_char,
    /// Cast from its own type.
    pub function: Option<unsafe extern "C" fn()>,
}

/// How a runtime works. By default it starts no thread, touches no file and drops what is printed.
#[repr(C)]
pub struct spirl_runtime_options {
    /// `sizeof(spirl_runtime_options)`.
    pub size: usize,
    /// How many threads run a launch. The one that calls is one of them, and 0 means 1.
    pub threads: u32,
    /// How many work-items run as SIMD lanes, or 0 for the compiler's choice.
    pub width: u32,
    /// A CPU whose code this machine can run, such as "x86-64-v3", or NULL for its own.
    pub cpu: *const c_char,
    /// A folder that keeps compiled code between processes, or NULL.
    pub cache_folder: *const c_char,
    /// Takes the text of each `printf`, on whichever thread ran it. It must not launch a kernel.
    pub print: spirl_text_callback,
    /// The first argument of `print`.
    pub print_data: *mut c_void,
    /// All that a module can reach of this process.
    pub imports: *const spirl_import,
    /// How many there are.
    pub import_count: usize,
    /// Unless 0, every access is checked, and a work-item may go round its loops this many times.
    /// Checked code calls no imports.
    pub checked_steps: u32,
    /// Unless 0, compiles for a launch's exact sizes and integers at once, and not after they repeat.
    pub eager: u32,
}

impl spirl_runtime_options {
    unsafe fn read(&self) -> Result<Options> {
        // SAFETY: the header's rules.
        let (cpu, folder, imports) = unsafe {
            let imports = ffi::array(self.imports, self.import_count, "imports")?;
            (ffi::text(self.cpu, "cpu")?, ffi::c_str(self.cache_folder), imports)
        };
        let mut options = Options::default();
        options.compiler = code::compiler(None, cpu, self.width)?;
        if self.checked_steps != 0 {
            options.compiler = options.compiler.with_checks(self.checked_steps);
        }
        options.threads = self.threads.max(1) as usize;
        options.eager = self.eager != 0;
        options.cache = folder.map(|folder| OsStr::from_bytes(folder.to_bytes()).into());
        options.printer = self.printer();
        for import in imports {
            // SAFETY: the header's rules.
            let name =
                required(unsafe { ffi::text(import.name, "an import") }?, "an import's name")?;
            let address = required(import.function, "an import's function")? as usize;
            if options.imports.insert(name.to_owned(), address).is_some() {
                return Err(spirl_error::usage(format_args!("two imports are called {name:?}")));
            }
        }
        Ok(options)
    }

    fn printer(&self) -> Option<Printer> {
        let (print, data) = (self.print?, self.print_data.expose_provenance());
        Some(Arc::new(move |text| {
            // SAFETY: the callback and its data are the caller's, for any thread, and the text is live.
            unsafe {
                print(ptr::with_exposed_provenance_mut(data), text.as_ptr().cast(), text.len())
            }
        }))
    }
}

/// Makes a runtime, and starts its threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_runtime_create(
    options: *const spirl_runtime_options,
    out: Option<&mut MaybeUninit<Option<Box<spirl_runtime>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let options = unsafe { ffi::growable(options, "spirl_runtime_options")?.read() }?;
        Ok(spirl_runtime(Runtime::new(options)?))
    })
}

/// Frees a runtime. Its threads end once its programs, kernels and dispatches are freed too.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_runtime_free(runtime: Option<Box<spirl_runtime>>) {
    drop(runtime);
}

/// Makes a program, and gives its variables their first values.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_program_create(
    runtime: Option<&spirl_runtime>,
    module: Option<&spirl_module>,
    out: Option<&mut MaybeUninit<Option<Box<spirl_program>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        let module = Arc::clone(&required(module, "module")?.module);
        let program = Program::new(&required(runtime, "runtime")?.0, module)?;
        let own = program.environment();
        let environment =
            spirl_environment { variables: own.variables.cast(), print: own.print, sink: own.sink };
        Ok(spirl_program { program, environment })
    })
}

/// What to copy into a `spirl_launch`, for any work-group function that was made from the same module.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_program_environment(
    program: Option<&spirl_program>,
) -> Option<&spirl_environment> {
    Some(&program?.environment)
}

/// Frees a program.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_program_free(program: Option<Box<spirl_program>>) {
    drop(program);
}

/// Finds the entry point of that name, or with NULL the only one. It compiles nothing yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_kernel_create(
    program: Option<&spirl_program>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<spirl_kernel>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let name = unsafe { ffi::text(name, "name") }?;
        let kernel = required(program, "program")?.program.kernel(name)?;
        Ok(spirl_kernel { parameters: Parameters::new(kernel.parameters())?, kernel })
    })
}

/// Finds what translating the kernel would, such as an import that nothing defines, and compiles nothing.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_kernel_check(kernel: Option<&spirl_kernel>) -> Option<Box<spirl_error>> {
    guard(|| Ok(required(kernel, "kernel")?.kernel.check()?))
}

/// A parameter, or NULL past the last. A shader's are in the order of their bindings, push constants last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_kernel_parameter(
    kernel: Option<&spirl_kernel>,
    index: usize,
) -> Option<&spirl_parameter> {
    kernel?.parameters.list.get(index)
}

/// Frees a kernel.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_kernel_free(kernel: Option<Box<spirl_kernel>>) {
    drop(kernel);
}
