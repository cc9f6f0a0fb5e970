//! Expands a kernel into a vectorised work-group function.
//!
//! `prepare` rewrites the scalar code of one work-item and cuts it at its barriers, `analysis` reads
//! the pieces, `plan` decides how they run, and `emit` writes the vector code as a new function.
//! Ahead of them, `bulk` moves large values into memory, `stage` makes a kernel of a vertex or
//! fragment shader, and `library` gives the built-ins bodies. `docs/lowering.md` gives the design.
//!
//! `gpu` is another way out, which shares the library and widens nothing.

mod analysis;
mod bulk;
mod cpu;
mod emit;
mod finish;
mod function;
mod gpu;
mod job;
pub(crate) mod library;
mod plan;
mod prepare;
mod primitive;
mod stage;
mod survey;
mod variables;

pub(crate) use cpu::{Cpu, Gather};
pub(crate) use function::plain_function;
pub use gpu::Gpu;
pub(crate) use library::symbols;
pub(crate) use variables::{VARIABLES_SYMBOL, variables};

use spirv::OpenclStd100Op;

use self::finish::Effort;
use self::job::{Job, Passing, Scalar, Variable};
use self::plan::{Draft, Narrow};
use self::prepare::{Checker, Source};
use self::primitive::{Primitive, Primitives};
use crate::abi::{Checks, Facts, Interface, Signature};
use crate::builtin::Operation;
use crate::llvm::{self, Context, Machine, Pragmas};
use crate::model::{EntryPoint, Module};
use crate::translate::{self, Native};
use crate::{Error, Result};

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
    let (mut narrow, mut effort) = (None, Effort::Full);
    loop {
        let attempt = with_job(context, source, request, narrow.is_some(), |job, kernel| {
            attempt(job, kernel, request, narrow, effort)
        });
        match attempt? {
            (module, Attempt::Done { interface, explanation, prints }) => {
                match module.verify_vector_code() {
                    Ok(()) => return Ok(Lowered { module, interface, explanation, prints }),
                    // LLVM's code generator would end the process.
                    Err(_) if effort == Effort::Full => effort = Effort::Plain,
                    Err(failure) => return Err(Error::internal(failure)),
                }
            }
            // The scalar code was prepared for vectors, so one lane starts afresh.
            (_, Attempt::Narrower(reason)) => narrow = Some(reason),
        }
    }
}

/// Finds what translating the kernel and giving its built-ins bodies would, and runs no optimiser.
pub(crate) fn check(source: &Module, request: &Request) -> Result<()> {
    with_job(&Context::new(), source, request, false, |_, _| Ok(())).map(drop)
}

enum Attempt {
    Done { interface: Interface, explanation: String, prints: bool },
    Narrower(Narrow),
}

/// Translates a kernel and defines its built-ins, and then hands it to `work`.
fn with_job<'c, T>(
    context: &'c Context,
    source: &Module,
    request: &Request,
    is_narrow: bool,
    work: impl FnOnce(&Job<'c, '_>, Source<'c>) -> Result<T>,
) -> Result<(llvm::Module<'c>, T)> {
    let &Request { entry, signature, facts, cpu, machine, imports, .. } = request;
    let mut native = match request.checks {
        Some(_) => translate::traced(context, source, entry, machine)?,
        None => translate::native(context, source, entry, machine, imports)?,
    };
    bulk::fit(&native.module, &[native.entry], &native.variables, &source.limits)?;
    if let Some(stage) = &signature.stage {
        stage::wrap(source, &mut native, request, stage)?;
    }
    let geometry = survey::geometry(source, &native, request, is_narrow)?;
    let mut variables = survey::locate_variables(source, &native, request)?;
    let checker = request.checks.map(|checks| Checker::new(&native, checks));
    let Native { module, entry, builtins, .. } = native;
    let job = Job {
        context,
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
    for (name, primitive) in
        [(translate::NEVER, Primitive::Never), (translate::MEET, Primitive::Meet)]
    {
        module.function(name).into_iter().for_each(|it| job.primitives.adopt(it, primitive));
    }
    for declared in &builtins {
        library::group::define(&job, declared.function, &declared.builtin, &mut variables)
            .map_err(|error| source.blame(declared.first_use, error))?;
    }
    checker.iter().for_each(|checker| checker.mark(&job, &builtins));
    let printf = Operation::OpenCl(OpenclStd100Op::printf);
    let prints = builtins.iter().any(|declared| declared.builtin.operation == printf);
    let result = work(&job, Source { entry, variables, checker, prints })?;
    Ok((module, result))
}

/// Lowers a kernel, unless it turns out to be better off with one lane and `narrow` is `None`.
fn attempt<'c>(
    job: &Job<'c, '_>,
    kernel: Source<'c>,
    request: &Request,
    narrow: Option<Narrow>,
    effort: Effort,
) -> Result<Attempt> {
    let prints = kernel.prints;
    let (item, cut) = prepare::prepare(job, kernel)?;
    let draft = Draft::new(job, cut);
    if let Some(reason) = draft.objection(request.width.is_some()) {
        return Ok(Attempt::Narrower(reason));
    }
    let plan = draft.finish(request.width.map(|width| width / job.lanes))?;
    emit::work_group_function(job, &plan, item.local_bytes, request.symbol);
    let reason = if request.width == Some(1) { Narrow::Requested } else { Narrow::GroupOfOne };
    let mut explanation = plan.explain(job, narrow.or((job.lanes == 1).then_some(reason)));
    if effort == Effort::Plain {
        explanation += "the result is not optimised, because LLVM's passes broke it\n";
    }
    let interface = plan.interface(job, item.local_bytes);
    finish::finish(job, request.symbol, narrow, effort)?;
    Ok(Attempt::Done { interface, explanation, prints })
}
