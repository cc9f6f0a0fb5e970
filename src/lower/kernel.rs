//! The first steps: from SPIR-V to scalar IR in which every built-in has a body.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{ExecutionMode, OpenclStd100Op, StorageClass};

use super::step::{Halt, Step, Watch};
use super::{Job, Request, choose, variables};
use crate::abi::{Checks, Offence, ParameterKind, SCRATCH_ALIGNMENT};
use crate::builtin::{Form, Operation};
use crate::cpu::CACHE_LINE;
use crate::library::Features;
use crate::library::group::{self, GroupVisibility, Host};
use crate::llvm::{self, Context, Value};
use crate::model::Module;
use crate::primitive::{Axis, Global, Input, Passing, Primitive, Primitives};
use crate::scalar::{Checker, Subject, descriptors, large_values, stage};
use crate::translate::{self, CpuOptions, Native};
use crate::{Error, Limits, Result};

/// A kernel whose built-ins are all defined.
pub(super) struct ScalarKernel<'c> {
    pub entry: Value<'c>,
    /// Each variable with the input that is its address; one without is the work-item's own.
    pub variables: Vec<(Value<'c>, Option<Input>)>,
    /// The size of the local variables, which start the scratch memory.
    pub local_bytes: u64,
    /// The built-ins that work on images.
    pub image_functions: FxHashSet<Value<'c>>,
    pub checker: Option<Checker<'c>>,
    /// A word of local memory, if its sub-groups may wait for each other.
    pub vote: Option<Input>,
    /// It calls `printf`.
    pub prints: bool,
}

/// Takes the steps up to [`Step::Library`], and hands the kernel to `work`.
pub(super) fn with_kernel<'c, T>(
    context: &'c Context,
    source: &Module,
    request: &Request,
    watch: Watch,
    work: impl FnOnce(Job<'c, '_>, &mut ScalarKernel<'c>) -> Result<T, Halt>,
) -> Result<(llvm::Module<'c>, T), Halt> {
    let &Request { entry, signature, facts, settings, machine, .. } = request;
    let required = source.declared_mode(entry.function, ExecutionMode::SubgroupSize);
    let blame_size = |error| source.blame(required.map_or(entry.offset, |it| it.offset), error);
    let required_size = required.and_then(|mode| mode.values.first().copied());
    let sub_group_size =
        settle_sub_group_size(required_size, settings.sub_group_size).map_err(blame_size)?;
    let shows_variables = settings.is_debugged && settings.width == Some(1);
    let options = CpuOptions {
        // Nothing can check the host's functions.
        host_imports: if settings.checks.is_some() { Vec::new() } else { settings.imports.clone() },
        is_traced: settings.checks.is_some(),
        sub_group_size: sub_group_size.unwrap_or(choose::usual_sub_group_size(settings)),
        varies_undefined: settings.checks.is_some_and(Checks::varies_undefined),
        keeps_lines: settings.is_debugged || request.explains,
        shows_variables,
    };
    let mut native = translate::native(context, source, entry, machine, options)?;
    if !source.is_kernel() && !settings.keeps_debug_prints {
        drop_prints(&mut native);
    }
    watch.done(Step::Translate, &native.module)?;
    descriptors::make_private(&mut native, &signature.parameters);
    large_values::fit(&native.module, &[native.entry], &native.variables, &source.limits)?;
    watch.done(Step::LargeValues, &native.module)?;
    let has_levels = facts.may_have_levels(&signature.parameters);
    stage::wrap(source, &mut native, entry, signature, has_levels)?;
    watch.done(Step::Stage, &native.module)?;
    let visibility = visibility(&native, request, required_size.is_some());
    let seen_size = sub_group_size.filter(|_| visibility.sub_groups);
    let geometry = choose::geometry(settings, facts, visibility, seen_size).map_err(blame_size)?;
    let module = &native.module;
    let job = Job {
        context,
        module,
        primitives: &Primitives::new(module),
        features: Features::of_vector_code(&settings.cpu, module),
        machine,
        cpu: &settings.cpu,
        width: settings.width,
        constraints: &settings.constraints,
        checks: settings.checks,
        is_robust: settings.is_robust,
        is_debugged: settings.is_debugged,
        shows_variables,
        pragmas: settings.pragmas,
        limits: &source.limits,
        is_shader: !source.is_kernel(),
        has_variable_pointers: source.has_variable_pointers(),
        parameters: &signature.parameters,
        passing: &Passing::of(signature, native.entry, source.is_kernel()),
        facts,
        lanes: geometry.lanes,
        geometry,
        local_sizes: Default::default(),
        watch,
    };
    let mut kernel = define_builtins(&job, source, &native, request)?;
    job.done(Step::Library)?;
    let result = work(job, &mut kernel)?;
    Ok((native.module, result))
}

fn drop_prints(native: &mut Native<'_>) {
    let printf = Operation::OpenCl(OpenclStd100Op::printf);
    for declared in native.builtins.extract_if(.., |it| it.builtin.operation == printf) {
        declared.function.users().collect::<Vec<_>>().into_iter().for_each(Value::erase);
        declared.function.erase_function();
    }
}

fn settle_sub_group_size(required: Option<u32>, asked: Option<u32>) -> Result<Option<u32>> {
    match required.zip(asked) {
        Some((required, asked)) if required != asked => Err(Error::usage(format_args!(
            "the sub-group size is {asked}, and the module requires {required}"
        ))),
        _ => Ok(required.or(asked)),
    }
}

fn visibility(
    native: &Native,
    request: &Request,
    requires_sub_group_size: bool,
) -> GroupVisibility {
    let seen = group::visibility(native.builtins.iter().map(|declared| &declared.builtin));
    let has_local_memory = native.variables.iter().any(|it| it.storage == StorageClass::Workgroup)
        || request.signature.parameters.iter().any(|it| it.kind == ParameterKind::Local);
    GroupVisibility {
        groups: seen.groups || has_local_memory || requires_sub_group_size,
        sub_groups: seen.sub_groups || requires_sub_group_size,
    }
}

fn define_builtins<'c>(
    job: &Job<'c, '_>,
    source: &Module,
    native: &Native<'c>,
    request: &Request,
) -> Result<ScalarKernel<'c>> {
    let mut globals = locate_variables(source, native, request)?;
    let checker = job.checks.map(|checks| Checker::new(native, checks));
    for (name, primitive) in [
        (translate::NEVER, Primitive::Never),
        (translate::RECONVERGE, Primitive::Reconverge),
        (translate::SHOW, Primitive::Show),
    ] {
        if let Some(function) = job.module.function(name) {
            job.primitives.adopt(function, primitive);
        }
    }
    if let Some(function) = job.module.function(stage::HAS_ROOM) {
        let builder = job.builder();
        builder.at_end(job.context.append_block(function, ""));
        job.require(&builder, Offence::Events, function.parameter(0), 0);
        builder.ret(None);
    }
    let host = Host {
        context: job.context,
        module: job.module,
        primitives: job.primitives,
        features: &job.features,
        passing: job.passing,
        lanes: job.lanes,
        has_short_sub_group: source.is_kernel() && !job.geometry.is_multiple(Axis::X, job.lanes),
        is_concurrent: false,
        is_checked: job.checks.is_some(),
    };
    for declared in &native.builtins {
        group::define(&host, declared.function, &declared.builtin, &mut globals)
            .map_err(|error| source.blame(declared.first_use, error))?;
    }
    if let Some(checker) = &checker {
        checker.mark(&subject(job), source, &native.builtins);
    }
    descriptors::fill(native, job.primitives, job.parameters);
    let is_atomic = |operation: Operation| {
        operation.row().is_some_and(|row| matches!(row.form, Form::Atomic(_)))
    };
    let may_wait = source.is_kernel()
        && job.geometry.visibility.sub_groups
        && job.checks.is_none()
        && native.builtins.iter().any(|declared| is_atomic(declared.builtin.operation));
    if may_wait {
        let global = job.module.add_global("spirl.vote", job.context.int(32), 0);
        globals.push(Global { global, storage: StorageClass::Workgroup, input: None });
    }
    let local_bytes = lay_out_local_variables(job, &mut globals, |global, error| {
        match native.variables.iter().find(|it| it.global == global) {
            Some(variable) => source.blame_id(variable.id, error),
            None => error,
        }
    })?;
    let on_images = native.builtins.iter().filter(|it| it.builtin.image.is_some());
    let printf = Operation::OpenCl(OpenclStd100Op::printf);
    Ok(ScalarKernel {
        entry: native.entry,
        variables: globals.iter().map(|it| (it.global, it.input)).collect(),
        local_bytes,
        image_functions: on_images.map(|it| it.function).collect(),
        checker,
        vote: globals.last().filter(|_| may_wait).and_then(|it| it.input),
        prints: native.builtins.iter().any(|declared| declared.builtin.operation == printf),
    })
}

/// What the checks need to know of a job.
pub(super) fn subject<'c, 'm>(job: &Job<'c, 'm>) -> Subject<'c, 'm> {
    let &Job { context, module, primitives, limits, parameters, passing, .. } = job;
    let id_type = job.geometry.grid_type(context);
    Subject { context, module, primitives, limits, parameters, passing, id_type }
}

/// The variables that are no constants, each with the input that is its address if it has one.
fn locate_variables<'c>(
    source: &Module,
    native: &Native<'c>,
    request: &Request,
) -> Result<Vec<Global<'c>>> {
    let is_shared = |it: &translate::Variable| it.storage == StorageClass::CrossWorkgroup;
    let offsets = if native.variables.iter().any(is_shared) {
        variables::offsets(native.module.context, source, request.machine)?
    } else {
        Default::default()
    };
    let mut located = Vec::new();
    for &translate::Variable { global, id, storage } in &native.variables {
        let argument = request
            .signature
            .parameters
            .iter()
            .position(|it| it.id == id && it.array_index.is_none());
        let input = argument.map(Input::Argument).or(offsets.get(&id).copied().map(Input::Program));
        match storage {
            _ if input.is_some() => {}
            _ if global.is_read_only() && !global.is_declaration() => continue,
            StorageClass::Workgroup | StorageClass::Private | StorageClass::Function => {}
            _ => {
                let refusal = Error::unsupported(format_args!(
                    "running with an unbound {storage:?} variable"
                ));
                return Err(source.blame_id(id, refusal));
            }
        }
        located.push(Global { global, storage, input });
    }
    Ok(located)
}

/// Gives each local variable its offset in the scratch memory, and returns the size of them all.
fn lay_out_local_variables<'c>(
    job: &Job<'c, '_>,
    globals: &mut [Global<'c>],
    blame: impl Fn(Value<'c>, Error) -> Error,
) -> Result<u64> {
    let (layout, mut end) = (job.module.layout(), 0u64);
    let mut sizes = FxHashMap::default();
    for Global { global, input, .. } in
        globals.iter_mut().filter(|it| it.storage == StorageClass::Workgroup)
    {
        let alignment = u64::from(global.alignment().max(layout.alignment(global.value_type())));
        Limits::check("the alignment of a local variable", alignment, SCRATCH_ALIGNMENT)
            .map_err(|error| blame(*global, error))?;
        // A vector that starts a cache line is one access, not two.
        let bytes = layout.size(global.value_type()).max(1);
        let offset = end.next_multiple_of(alignment.max(bytes.min(CACHE_LINE).next_power_of_two()));
        end = offset.saturating_add(bytes);
        Limits::check("the local memory in bytes", end, job.limits.local_bytes.min(1 << 30))
            .map_err(|error| blame(*global, error))?;
        *input = Some(Input::Local(offset));
        sizes.insert(offset, bytes);
    }
    job.local_sizes.get_or_init(|| sizes);
    Ok(end)
}
