//! Building, compiling and linking.
//!
//! A build ends at checked SPIR-V. Machine code is made when a kernel is enqueued, for that kind of launch.

use std::ffi::c_char;
use std::sync::Arc;

use opencl_sys::*;
use spirl::source::Clang;
use spirl::{Module, Support, WriteOptions, reflect, runtime};

use super::binary::{Binary, Declarations};
use super::options::{self, Debugging, Options};
use super::{Origin, Program};
use crate::context::Context;
use crate::device::{self, Device};
use crate::ffi::*;
use crate::lock;

/// What kernel objects are made from.
pub struct Executable {
    pub kernels: Vec<(runtime::Kernel, reflect::EntryPoint)>,
    pub needs_whole_groups: bool,
    pub declarations: Declarations,
}

impl Executable {
    fn new(context: &Context, binary: &Binary) -> spirl::Result<Self> {
        let create = match binary.debugging {
            Debugging::Nothing => runtime::Program::new,
            Debugging::Lines => runtime::Program::debugged,
            Debugging::Variables => runtime::Program::debugged_at_width_one,
        };
        let program = create(&context.runtime, Arc::clone(&binary.module))?;
        program.check()?;
        let load = |entry: reflect::EntryPoint| Ok((program.kernel(Some(&entry.name))?, entry));
        Ok(Self {
            kernels: binary
                .module
                .reflect()
                .entry_points
                .into_iter()
                .filter(|entry| !entry.is_initializer)
                .map(load)
                .collect::<spirl::Result<_>>()?,
            needs_whole_groups: binary.needs_whole_groups,
            declarations: binary.declarations.clone(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|(kernel, _)| kernel.name())
    }
}

/// A call that builds: its options, and the codes for bad options and for a failure.
struct Attempt<'a> {
    options: &'a [u8],
    bad_options: cl_int,
    failure: cl_int,
}

impl Program {
    /// Parses the options and makes a binary with them, and keeps the outcome either way.
    fn attempt<T>(
        &self,
        Attempt { options, bad_options, failure }: Attempt,
        parse: fn(&[u8]) -> Result<T, String>,
        make: impl FnOnce(T, &mut String) -> Result<Binary, String>,
    ) -> Result {
        let mut state = lock(&self.state);
        let has_kernels = state.executable.as_ref().is_some_and(|it| Arc::strong_count(it) > 1);
        require(state.status != CL_BUILD_IN_PROGRESS && !has_kernels, CL_INVALID_OPERATION)?;
        (state.status, state.options, state.executable) =
            (CL_BUILD_IN_PROGRESS, options.to_vec(), None);
        drop(state);

        let mut log = String::new();
        let outcome = contain(|| {
            let parsed = parse(options).map_err(|problem| note(&mut log, &problem, bad_options))?;
            let made = make(parsed, &mut log).and_then(|binary| self.load(binary));
            made.map_err(|problem| note(&mut log, &problem, failure))
        });
        let outcome = outcome.map_err(|code| self.context.explain(code, &log));
        let mut state = lock(&self.state);
        (state.status, state.log) = (CL_BUILD_ERROR, log);
        if !matches!(self.origin, Origin::Binary(_)) {
            state.binary = None;
        }
        let (binary, executable) = outcome?;
        (state.status, state.binary, state.executable) =
            (CL_BUILD_SUCCESS, Some(binary), executable);
        Ok(())
    }

    fn load(&self, binary: Binary) -> Result<(Binary, Option<Arc<Executable>>), String> {
        if binary.kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE {
            return Ok((binary, None));
        }
        let executable =
            Executable::new(&self.context, &binary).map_err(|error| error.to_string())?;
        if let Some((shader, _)) = executable.kernels.iter().find(|(kernel, _)| kernel.is_shader())
        {
            return Err(format!(
                "{:?} is a Vulkan shader, and not an OpenCL kernel",
                shader.name()
            ));
        }
        Ok((binary, Some(executable.into())))
    }

    fn translate(
        &self,
        kind: cl_program_binary_type,
        headers: &[(&[u8], &[u8])],
        options: &Options,
        log: &mut String,
    ) -> Result<Binary, String> {
        let (mut declarations, mut needs_whole_groups) =
            (Declarations::new(), options.wants_whole_groups);
        let debugging = options.debugging();
        let module = match &self.origin {
            Origin::Source(source) => {
                let mut clang = Clang::default();
                (clang.standard, clang.arguments) =
                    (Some(options.standard), options.for_clang.clone());
                (clang.headers, clang.keeps_lines) = (headers, debugging != Debugging::Nothing);
                let allowed = WriteOptions::default().allowing(Support::running().extensions);
                let built = clang.build(source, &allowed, self.context.runtime.cache(), log);
                let built = built.map_err(|error| error.to_string())?;
                for mut kernel in built.kernels {
                    if !options.wants_argument_info {
                        kernel.arguments.clear();
                    }
                    declarations.insert(kernel.name.clone(), kernel);
                }
                needs_whole_groups |= options.is_before_2();
                built.module.into()
            }
            Origin::Il { module, .. } => match lock(&self.state).specialization.clone() {
                none if none == Default::default() => Arc::clone(module),
                // Linking makes the values the defaults, which a stored binary keeps.
                values => module
                    .specialize(&values)
                    .and_then(|module| Module::link(&[module]))
                    .map_err(|error| error.to_string())?
                    .into(),
            },
            Origin::Binary(binary) => return Ok(Binary { kind, debugging, ..binary.clone() }),
            Origin::Link => return Err("a linked program cannot be built again".to_owned()),
        };
        Ok(Binary { kind, module, needs_whole_groups, declarations, debugging })
    }

    fn check_compiler(&self) -> Result {
        let Some(Err(error)) = self.source().map(|_| Clang::require()) else { return Ok(()) };
        let problem = error.problem();
        lock(&self.state).log = format!("error: {problem}\n");
        Err(self.context.explain(CL_COMPILER_NOT_AVAILABLE, problem))
    }
}

fn note(log: &mut String, problem: &str, code: cl_int) -> cl_int {
    log.push_str(&format!("error: {problem}\n"));
    code
}

fn check_call(
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: Notify,
    data: Address,
) -> Result {
    device::check_optional(count, devices)?;
    require(notify.is_some() || data.is_null(), CL_INVALID_VALUE)
}

/// Calls back once a build has ended, well or badly. It has always ended when its call returns.
fn announce(program: &Object<Program>, outcome: Result, notify: Notify, data: Address) -> Result {
    let has_begun = outcome != Err(CL_INVALID_OPERATION);
    if let Some(notify) = notify.filter(|_| has_begun) {
        // SAFETY: the application gave this function for this purpose.
        unsafe { notify(program.handle().raw(), data.raw()) };
    }
    outcome
}

pub extern "C" fn build(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    notify: Notify,
    data: Address,
) -> cl_int {
    status(|| {
        let (program, options) = (program.get()?, options.text().unwrap_or_default());
        check_call(count, devices, notify, data)?;
        require(!matches!(program.origin, Origin::Link), CL_INVALID_OPERATION)?;
        program.check_compiler()?;
        let attempt = Attempt {
            options,
            bad_options: CL_INVALID_BUILD_OPTIONS,
            failure: CL_BUILD_PROGRAM_FAILURE,
        };
        let outcome = program.attempt(attempt, Options::parse, |options, log| {
            program.translate(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &[], &options, log)
        });
        announce(program, outcome, notify, data)
    })
}

pub extern "C" fn compile(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: In<In<c_char>>,
    notify: Notify,
    data: Address,
) -> cl_int {
    status(|| {
        let (program, options) = (program.get()?, options.text().unwrap_or_default());
        check_call(count, devices, notify, data)?;
        let names = header_names.optional_items(header_count, CL_INVALID_VALUE)?;
        let mut files = Vec::new();
        for (name, header) in
            names.iter().zip(headers.optional_items(header_count, CL_INVALID_VALUE)?)
        {
            files.push((
                name.text().ok_or(CL_INVALID_VALUE)?,
                header.get()?.source().ok_or(CL_INVALID_OPERATION)?,
            ));
        }
        require(
            matches!(program.origin, Origin::Source(_) | Origin::Il { .. }),
            CL_INVALID_OPERATION,
        )?;
        program.check_compiler()?;
        let attempt = Attempt {
            options,
            bad_options: CL_INVALID_COMPILER_OPTIONS,
            failure: CL_COMPILE_PROGRAM_FAILURE,
        };
        let outcome = program.attempt(attempt, Options::parse, |options, log| {
            program.translate(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, &files, &options, log)
        });
        announce(program, outcome, notify, data)
    })
}

fn linkable(program: &Handle<Program>) -> Result<Binary> {
    let binary = lock(&program.get()?.state).binary.clone();
    binary
        .filter(|binary| binary.kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        .ok_or(CL_INVALID_OPERATION)
}

fn join(parts: Vec<Binary>, is_library: bool) -> Result<Binary, String> {
    let modules: Vec<&Module> = parts.iter().map(|part| &*part.module).collect();
    Ok(Binary {
        kind: if is_library {
            CL_PROGRAM_BINARY_TYPE_LIBRARY
        } else {
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        },
        module: Module::link(&modules).map_err(|error| error.to_string())?.into(),
        needs_whole_groups: parts.iter().any(|part| part.needs_whole_groups),
        debugging: parts.iter().map(|part| part.debugging).max().unwrap_or_default(),
        declarations: parts.into_iter().flat_map(|part| part.declarations).collect(),
    })
}

pub extern "C" fn link(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    notify: Notify,
    data: Address,
    code: Out<cl_int>,
) -> Handle<Program> {
    let mut result = Handle::default();
    code.write(status(|| {
        let (context, options) = (context.get()?, options.text().unwrap_or_default());
        check_call(count, devices, notify, data)?;
        let parts = inputs.items(input_count)?.iter().map(linkable).collect::<Result<_>>()?;
        let program = Object::new(Program::new(context, Origin::Link));
        let attempt = Attempt {
            options,
            bad_options: CL_INVALID_LINKER_OPTIONS,
            failure: CL_LINK_PROGRAM_FAILURE,
        };
        let outcome = program
            .attempt(attempt, options::wants_library, |is_library, _| join(parts, is_library));
        require(outcome != Err(CL_INVALID_LINKER_OPTIONS), CL_INVALID_LINKER_OPTIONS)?;
        // A link that has failed still gives a program, for its log.
        result = program.clone().publish();
        announce(&program, outcome, notify, data)
    }));
    result
}
