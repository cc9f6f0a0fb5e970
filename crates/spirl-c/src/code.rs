//! Translating, writing and lowering, and the code that they give.

use std::ffi::{c_char, c_void};
use std::mem::{self, MaybeUninit};
use std::ptr;

use spirl::runtime::GroupFunction;
use spirl::{
    CodeForm, Compiler, Dialect, Interface, Ir, Parameter, TranslateOptions, WriteOptions,
};

use crate::error::{Result, create, spirl_error};
use crate::ffi::{self, required};
use crate::layout::{Parameters, spirl_group_function, spirl_interface, spirl_parameter};
use crate::module::{spirl_load_options, spirl_module};
use crate::runtime::spirl_kernel;
use crate::support;

/// A form of code.
pub type spirl_form = u32;
/// LLVM bitcode.
pub const SPIRL_BITCODE: spirl_form = 0;
/// LLVM IR as text.
pub const SPIRL_TEXT: spirl_form = 1;
/// A relocatable ELF object, of a lowered kernel only.
pub const SPIRL_OBJECT: spirl_form = 2;
/// Assembly language, of a lowered kernel only.
pub const SPIRL_ASSEMBLY: spirl_form = 3;

/// How translated IR spells a kernel's built-in operations.
pub type spirl_dialect = u32;
/// OpenCL C's functions, with the atomics and barriers of version 1.2.
pub const SPIRL_DIALECT_OPENCL_1_2: spirl_dialect = 0;
/// The same, with those of version 2.0.
pub const SPIRL_DIALECT_OPENCL_2_0: spirl_dialect = 1;
/// `__spirv_*` functions, and `target("spirv.*")` types.
pub const SPIRL_DIALECT_SPIRV: spirl_dialect = 2;

/// Flags for translating.
pub type spirl_translate_flags = u64;
/// Runs LLVM's optimiser, without assuming a target.
pub const SPIRL_OPTIMIZE: spirl_translate_flags = 1;
/// Leaves specialisation constants that were given no value as calls of `__spirv_SpecConstant`.
pub const SPIRL_KEEP_SPEC: spirl_translate_flags = 2;
/// Makes built-in variables external globals, in `SPIRL_DIALECT_SPIRV`.
pub const SPIRL_BUILTIN_GLOBALS: spirl_translate_flags = 4;

/// Takes `length` bytes of text, which need not end in a zero and are gone when it returns.
pub type spirl_text_callback =
    Option<unsafe extern "C" fn(data: *mut c_void, text: *const c_char, length: usize)>;

/// What to translate, and how.
#[repr(C)]
pub struct spirl_translate_options {
    /// `sizeof(spirl_translate_options)`.
    pub size: usize,
    /// `SPIRL_BITCODE` or `SPIRL_TEXT`.
    pub form: spirl_form,
    /// A shader has one spelling, and ignores this.
    pub dialect: spirl_dialect,
    /// Any of the flags.
    pub flags: spirl_translate_flags,
    /// Keeps only this entry point and what it reaches. NULL keeps everything.
    pub entry: *const c_char,
    /// Takes each warning, on the calling thread.
    pub warn: spirl_text_callback,
    /// The first argument of `warn`.
    pub warn_data: *mut c_void,
}

/// What to lower, and for which CPU.
#[repr(C)]
pub struct spirl_lower_options {
    /// `sizeof(spirl_lower_options)`.
    pub size: usize,
    /// Any of the forms.
    pub form: spirl_form,
    /// How many work-items run as SIMD lanes, or 0 for the compiler's choice.
    pub width: u32,
    /// The entry point, or NULL for the only one.
    pub entry: *const c_char,
    /// Such as "aarch64-linux-gnu", or NULL for that of `cpu`.
    pub triple: *const c_char,
    /// Such as "x86-64-v3". NULL is the triple's baseline, or else this machine.
    pub cpu: *const c_char,
    /// The group size of every launch, or zeros for any.
    pub group_size: [u64; 3],
    /// Functions that the module may import. The code calls each as `spirl_import_NAME`.
    pub imports: *const *const c_char,
    /// How many there are.
    pub import_count: usize,
}

/// A translated module, or a work-group function as bytes or loaded into this process.
#[derive(Default)]
pub struct spirl_code {
    /// With a zero after them, unless there are none.
    bytes: Vec<u8>,
    interface: Option<(Interface, spirl_interface)>,
    parameters: Parameters,
    function: Option<GroupFunction>,
}

impl spirl_code {
    fn of_kernel(interface: &Interface, parameters: &[Parameter]) -> Result<Self> {
        let interface = Some((interface.clone(), interface.into()));
        Ok(Self { interface, parameters: Parameters::new(parameters)?, ..Self::default() })
    }

    fn with_bytes(self, mut bytes: Vec<u8>) -> Self {
        bytes.push(0);
        Self { bytes, ..self }
    }
}

impl spirl_translate_options {
    unsafe fn read(&self) -> Result<TranslateOptions> {
        if self.flags & !(SPIRL_OPTIMIZE | SPIRL_KEEP_SPEC | SPIRL_BUILTIN_GLOBALS) != 0 {
            return Err(spirl_error::usage(format_args!("{:#x} has an unknown flag", self.flags)));
        }
        let mut options = TranslateOptions::default();
        options.dialect = match self.dialect {
            SPIRL_DIALECT_OPENCL_1_2 => Dialect::OpenCl12,
            SPIRL_DIALECT_OPENCL_2_0 => Dialect::OpenCl20,
            SPIRL_DIALECT_SPIRV => Dialect::Spirv,
            other => return Err(spirl_error::unknown("dialect", other)),
        };
        // SAFETY: the header's rules.
        options.entry = unsafe { ffi::text(self.entry, "entry") }?.map(str::to_owned);
        options.optimize = self.flags & SPIRL_OPTIMIZE != 0;
        options.keep_spec = self.flags & SPIRL_KEEP_SPEC != 0;
        options.builtin_globals = self.flags & SPIRL_BUILTIN_GLOBALS != 0;
        Ok(options)
    }
}

pub(crate) fn compiler(triple: Option<&str>, cpu: Option<&str>, width: u32) -> Result<Compiler> {
    let compiler = match triple {
        Some(triple) => Compiler::for_target(triple, cpu)?,
        None => Compiler::for_cpu(cpu.unwrap_or("native"))?,
    };
    Ok(if width == 0 { compiler } else { compiler.with_width(width)? })
}

/// Translates a module to LLVM IR. The same module and options always give the same bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_module_translate(
    module: Option<&spirl_module>,
    options: *const spirl_translate_options,
    out: Option<&mut MaybeUninit<Option<Box<spirl_code>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let given = unsafe { ffi::growable(options, "spirl_translate_options") }?;
        // SAFETY: as above.
        let translation =
            required(module, "module")?.module.translate(&unsafe { given.read() }?)?;
        let bytes = match given.form {
            SPIRL_BITCODE => translation.bitcode(),
            SPIRL_TEXT => translation.text().into_bytes(),
            other => return Err(spirl_error::unknown("form of a translation", other)),
        };
        if let Some(warn) = given.warn {
            for note in translation.notes() {
                // SAFETY: the callback and its data are the caller's, and the text is live.
                unsafe { warn(given.warn_data, note.as_ptr().cast(), note.len()) };
            }
        }
        Ok(spirl_code::default().with_bytes(bytes))
    })
}

/// What a module that is written may use. It gets the lowest version and the fewest extensions that serve.
#[repr(C)]
pub struct spirl_write_options {
    /// `sizeof(spirl_write_options)`.
    pub size: usize,
    /// As in a module's header: 0x10400 is 1.4. 0 allows the latest.
    pub max_version: u32,
    /// A list such as "+SPV_KHR_linkonce_odr" or "+all,-SPV_INTEL_optnone". NULL allows none.
    pub extensions: *const c_char,
    /// Only its limits count. NULL keeps the defaults.
    pub limits: *const spirl_load_options,
}

/// Writes LLVM IR for spir or spirv, as bitcode or text, as a SPIR-V module: see `spirl_code_bytes`.
/// Bitcode that is damaged within can make LLVM's reader end the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_ir_write(
    ir: *const c_void,
    size: usize,
    options: *const spirl_write_options,
    out: Option<&mut MaybeUninit<Option<Box<spirl_code>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let (ir, given) = unsafe {
            (ffi::array(ir.cast(), size, "ir")?, ffi::growable(options, "spirl_write_options")?)
        };
        // SAFETY: as above.
        let (extensions, load) = unsafe {
            (
                ffi::text(given.extensions, "extensions")?,
                ffi::growable(given.limits, "spirl_load_options")?,
            )
        };
        let mut options = WriteOptions::default();
        if given.max_version != 0 {
            options.max_version = support::version(given.max_version);
        }
        options.add_extension_rules(extensions.unwrap_or_default())?;
        let module = Ir::parse_with(ir, &load.limits())?.write(&options)?;
        Ok(spirl_code::default().with_bytes(module.to_bytes()))
    })
}

/// Expands an entry point into `spirl_run`, a `spirl_group_function`. An object needs libc and libm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_module_lower(
    module: Option<&spirl_module>,
    options: *const spirl_lower_options,
    out: Option<&mut MaybeUninit<Option<Box<spirl_code>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        // SAFETY: the header's rules.
        let given = unsafe { ffi::growable(options, "spirl_lower_options") }?;
        // SAFETY: as above.
        let (entry, triple, cpu, imports) = unsafe {
            (
                ffi::text(given.entry, "entry")?,
                ffi::text(given.triple, "triple")?,
                ffi::text(given.cpu, "cpu")?,
                ffi::texts(given.imports, given.import_count, "imports")?,
            )
        };
        let form = match given.form {
            SPIRL_BITCODE => CodeForm::Bitcode,
            SPIRL_TEXT => CodeForm::Ir,
            SPIRL_OBJECT => CodeForm::Object,
            SPIRL_ASSEMBLY => CodeForm::Assembly,
            other => return Err(spirl_error::unknown("form", other)),
        };
        let compiler =
            imports.into_iter().fold(compiler(triple, cpu, given.width)?, Compiler::with_import);
        let module = &required(module, "module")?.module;
        let lowering = compiler.lower(module, entry, ffi::given_size(given.group_size), form)?;
        Ok(spirl_code::of_kernel(&lowering.interface, &lowering.parameters)?
            .with_bytes(lowering.code))
    })
}

/// Compiles a kernel for `spirl_code_function`. `group_size` is three numbers, or NULL for any launch.
/// This runs the program's constructors, if it has any and nothing has run them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_kernel_compile(
    kernel: Option<&spirl_kernel>,
    group_size: *const u64,
    out: Option<&mut MaybeUninit<Option<Box<spirl_code>>>>,
) -> Option<Box<spirl_error>> {
    create(out, || {
        let kernel = &required(kernel, "kernel")?.kernel;
        // SAFETY: a caller from C vouches for the modules that it runs.
        unsafe { kernel.program().initialize()? };
        // SAFETY: it is null or three numbers.
        let function =
            kernel.group_function(unsafe { group_size.cast::<[u64; 3]>().as_ref() }.copied())?;
        let code = spirl_code::of_kernel(function.interface(), kernel.parameters())?;
        Ok(spirl_code { function: Some(function), ..code })
    })
}

/// The code, followed by a zero. It is NULL after `spirl_kernel_compile`.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_bytes(code: Option<&spirl_code>) -> *const c_char {
    code.filter(|code| !code.bytes.is_empty())
        .map_or(ptr::null(), |code| code.bytes.as_ptr().cast())
}

/// How many bytes there are before that zero.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_size(code: Option<&spirl_code>) -> usize {
    code.map_or(0, |code| code.bytes.len().saturating_sub(1))
}

/// The function of `spirl_kernel_compile`, which lives as long as `code`. It is NULL for other code.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_function(code: Option<&spirl_code>) -> spirl_group_function {
    let address = code?.function.as_ref()?.address();
    // SAFETY: it is the address of a function of that type.
    unsafe { mem::transmute::<*const c_void, spirl_group_function>(address) }
}

/// What a work-group function needs. It is NULL for a translation.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_interface(code: Option<&spirl_code>) -> Option<&spirl_interface> {
    Some(&code?.interface.as_ref()?.1)
}

/// A parameter of a work-group function, or NULL past the last. The argument block ends with the last.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_parameter(
    code: Option<&spirl_code>,
    index: usize,
) -> Option<&spirl_parameter> {
    code?.parameters.list.get(index)
}

/// The scratch memory that a thread needs for groups of this size, before any local arguments.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_scratch_bytes(
    code: Option<&spirl_code>,
    x: u64,
    y: u64,
    z: u64,
) -> u64 {
    code.and_then(|code| code.interface.as_ref()).map_or(0, |it| it.0.scratch_bytes([x, y, z]))
}

/// Frees code, and unloads its function.
#[unsafe(no_mangle)]
pub extern "C" fn spirl_code_free(code: Option<Box<spirl_code>>) {
    drop(code);
}
