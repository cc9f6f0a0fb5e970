//! Expands a kernel into a vectorised work-group function.
//!
//! `prepare` rewrites the scalar code of one work-item and cuts it at its barriers, `analysis` reads
//! the pieces, `plan` decides how they run, and `emit` writes the vector code as a new function.
//! `docs/lowering.md` gives the design.

mod analysis;
mod cpu;
mod emit;
mod function;
mod gpu;
mod job;
pub(crate) mod library;
mod plan;
mod prepare;
mod primitive;
mod stage;
mod variables;

pub(crate) use cpu::{Cpu, Gather};
pub(crate) use function::plain_function;
pub use gpu::Gpu;
pub(crate) use library::symbols;
pub(crate) use variables::{VARIABLES_SYMBOL, variables};

use spirv::{ExecutionMode, OpenclStd100Op, StorageClass};

use self::job::{Job, Passing, Scalar};
use self::plan::{Draft, Geometry, Narrow, Sight};
use self::prepare::{Checker, Source, Variable};
use self::primitive::{Input, Primitives};
use crate::abi::{Checks, Facts, Interface, Signature};
use crate::builtin::Operation;
use crate::llvm::{self, Context, Linkage, Machine, Pragmas};
use crate::model::{EntryPoint, Module};
use crate::translate::{self, Native};
use crate::{Error, Result};

/// A ballot has a bit for each lane of a sub-group.
const MOST_LANES: u32 = 64;

const CLEAN_UP: &str = "globaldce,function(lower-expect,sroa,early-cse<memssa>,simplifycfg,\
    instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)";

/// Where work-items make poor lanes, the rounds of their own loops may make good ones.
const VECTORISE_OWN_LOOPS: &str =
    "function(loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

pub(crate) struct Request<'a> {
    pub entry: &'a EntryPoint,
    pub signature: &'a Signature,
    pub facts: &'a Facts,
    /// How many work-items a gang must have.
    pub width: Option<u32>,
    pub checks: Option<Checks>,
    pub pragmas: Pragmas,
    /// The imports that the embedder defines.
    pub imports: &'a [String],
    pub cpu: &'a Cpu,
    pub machine: &'a Machine,
    /// The name of the work-group function.
    pub symbol: &'a str,
}

pub(crate) struct Lowered<'c> {
    /// Optimised and verified.
    pub module: llvm::Module<'c>,
    pub interface: Interface,
    pub explanation: String,
    /// It calls `printf`.
    pub prints: bool,
}

pub(crate) fn lower<'c>(
    context: &'c Context,
    source: &Module,
    request: &Request,
) -> Result<Lowered<'c>> {
    let mut narrow = None;
    loop {
        let &Request { entry, machine, imports, .. } = request;
        let mut native = match request.checks {
            Some(_) => translate::traced(context, source, entry, machine)?,
            None => translate::native(context, source, entry, machine, imports)?,
        };
        if let Some(stage) = &request.signature.stage {
            stage::wrap(source, &mut native, request, stage)?;
        }
        match attempt(source, native, request, narrow)? {
            Ok(lowered) => return Ok(lowered),
            // The scalar code was prepared for vectors, so one lane starts afresh.
            Err(reason) => narrow = Some(reason),
        }
    }
}

/// Lowers a kernel, unless it turns out to be better off with one lane and `narrow` is `None`.
fn attempt<'c>(
    source: &Module,
    native: Native<'c>,
    request: &Request,
    narrow: Option<Narrow>,
) -> Result<Result<Lowered<'c>, Narrow>> {
    let &Request { signature, facts, cpu, machine, .. } = request;
    let (geometry, columns) = choose_lanes(source, &native, request, narrow.is_some())?;
    let mut variables = locate_variables(source, &native, request)?;
    let checker = request.checks.map(|checks| Checker::new(&native, checks));
    let Native { module, entry, builtins, .. } = native;
    let job = Job {
        context: module.context,
        module: &module,
        primitives: &Primitives::new(&module),
        machine,
        cpu,
        limits: &source.limits,
        signature,
        passing: Passing::of(signature, entry, source.is_kernel()),
        is_kernel: source.is_kernel(),
        checks: request.checks,
        pragmas: request.pragmas,
        facts,
        lanes: geometry.lanes,
        geometry,
    };
    for (function, builtin) in &builtins {
        library::group::define(&job, *function, builtin, &mut variables)?;
    }
    checker.iter().for_each(|checker| checker.mark(&job, &builtins));
    let (item, cut) = prepare::prepare(&job, Source { entry, variables, checker })?;
    let draft = Draft::new(&job, cut);
    if let Some(reason) = draft.objection(request.width.is_some()) {
        return Ok(Err(reason));
    }
    let plan = draft.finish(columns)?;
    emit::work_group_function(&job, &plan, item.local_bytes, request.symbol);

    let reason = if request.width == Some(1) { Narrow::Requested } else { Narrow::GroupOfOne };
    let explanation = plan.explain(&job, narrow.or((job.lanes == 1).then_some(reason)));
    let interface = plan.interface(&job, item.local_bytes);
    finish(&job, request.symbol, narrow)?;
    let prints =
        builtins.iter().any(|it| it.1.operation == Operation::OpenCl(OpenclStd100Op::printf));
    Ok(Ok(Lowered { module, interface, explanation, prints }))
}

/// The lanes of a vector, and the vectors in a gang if the request fixes that.
fn choose_lanes(
    source: &Module,
    native: &Native,
    request: &Request,
    narrow: bool,
) -> Result<(Geometry, Option<u32>)> {
    let &Request { entry, facts, cpu, width, .. } = request;
    let mut sight = library::group::sight(native.builtins.iter().map(|builtin| &builtin.1));
    let has_local_memory = native.variables.iter().any(|it| it.storage == StorageClass::Workgroup)
        || request
            .signature
            .parameters
            .iter()
            .any(|it| it.kind == crate::abi::ParameterKind::Local);
    let required =
        source.mode(entry.function, ExecutionMode::SubgroupSize).and_then(|it| it.first().copied());
    sight = Sight {
        groups: sight.groups || has_local_memory || required.is_some(),
        sub_groups: sight.sub_groups || required.is_some(),
    };

    let most = cpu.vector_bits / 32;
    let fixed = match (required, width) {
        (Some(size), _) if !size.is_power_of_two() || size > MOST_LANES => {
            return Err(Error::unsupported(format_args!("a sub-group size of {size}")));
        }
        (Some(size), Some(width)) if width < size => {
            return Err(Error::unsupported(format_args!(
                "a width of {width} for sub-groups of {size}"
            )));
        }
        (Some(size), _) => Some(size),
        _ if narrow => Some(1),
        (None, Some(width)) => Some(width.min(most)),
        (None, None) => sight.sub_groups.then_some(most),
    };
    let geometry = Geometry::new(facts, sight, fixed, most);
    let columns = width.map(|width| width / geometry.lanes);
    Ok((geometry, columns))
}

/// The variables that are no constants, each with the input that is its address if it has one.
fn locate_variables<'c>(
    source: &Module,
    native: &Native<'c>,
    request: &Request,
) -> Result<Vec<Variable<'c>>> {
    let is_shared = |it: &translate::Variable| it.storage == StorageClass::CrossWorkgroup;
    let offsets = match native.variables.iter().any(is_shared) {
        true => variables::offsets(native.module.context, source, request.machine)?,
        false => Default::default(),
    };
    let mut located = Vec::new();
    for &translate::Variable { global, id, storage } in &native.variables {
        let argument = request.signature.parameters.iter().position(|parameter| parameter.id == id);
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
        located.push(Variable { global, storage, input });
    }
    Ok(located)
}

/// Drops the scalar code, and optimises what was emitted.
fn finish(job: &Job<'_, '_>, symbol: &str, narrow: Option<Narrow>) -> Result<()> {
    for function in job.module.functions().filter(|it| !it.is_declaration() && it.name() != symbol)
    {
        function.set_linkage(Linkage::Internal);
    }
    job.module.verify().map_err(Error::internal)?;
    job.run_passes(CLEAN_UP)?;
    if narrow == Some(Narrow::Cheaper) {
        job.run_passes(VECTORISE_OWN_LOOPS)?;
    } else if job.lanes == 1 {
        job.run_passes("function(loop-simplify,lcssa)")?;
    } else if !job.cpu.has_masks && job.lanes >= 4 {
        job.module.functions().for_each(|function| emit::widen_masks(job, function));
        job.run_passes("function(adce)")?;
    }
    library::finish(job.module, job.cpu);
    Ok(())
}
