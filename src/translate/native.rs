//! Translation for lowering: one entry point, on a CPU's layout, with built-ins that carry their meaning.

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, ExecutionModel, StorageClass};

use super::declaration::constructors::refuse_constructors;
use super::{Output, Spelling, Target, Translator, rejected};
use crate::builtin::Builtin;
use crate::llvm::{self, Context, Machine, Value};
use crate::model::{EntryPoint, Id, Mode, Module};
use crate::{Error, Limits, Result};

/// An entry point and all that it reaches. Every pointer is in address space 0.
pub(crate) struct Native<'c> {
    pub module: llvm::Module<'c>,
    /// The only function that is defined and not internal.
    pub entry: Value<'c>,
    /// Every declared function with its meaning, but for intrinsics, the host's, [`NEVER`](super::NEVER)
    /// and [`MEET`](super::MEET).
    pub builtins: Vec<Declared<'c>>,
    pub variables: Vec<Variable<'c>>,
    /// A fragment shader's private `i1`, which is set once it runs only for its neighbours' sake.
    pub helper: Option<Value<'c>>,
}

/// A function that stands for a built-in, until the library gives it a body.
pub(crate) struct Declared<'c> {
    pub function: Value<'c>,
    pub builtin: Builtin,
    /// The offset of the first instruction that calls it, which a refusal names.
    pub first_use: u32,
}

/// A variable outside any function, as a global with its initialiser and alignment.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'c> {
    pub global: Value<'c>,
    pub id: Id,
    pub storage: StorageClass,
}

/// `host_imports` are those that the embedder defines.
pub(crate) fn native<'c>(
    context: &'c Context,
    source: &Module,
    entry: &EntryPoint,
    machine: &Machine,
    host_imports: &[String],
) -> Result<Native<'c>> {
    of_entry(context, source, entry, machine, host_imports, false)
}

/// As [`native`], with each instruction's [`Origin`](super::Origin). Nothing can check the host's
/// functions, so it calls none.
pub(crate) fn traced<'c>(
    context: &'c Context,
    source: &Module,
    entry: &EntryPoint,
    machine: &Machine,
) -> Result<Native<'c>> {
    of_entry(context, source, entry, machine, &[], true)
}

fn of_entry<'c>(
    context: &'c Context,
    source: &Module,
    entry: &EntryPoint,
    machine: &Machine,
    host_imports: &[String],
    traces: bool,
) -> Result<Native<'c>> {
    refuse_float_modes(source, entry)?;
    let mut translator = translator(context, source, &[entry], machine)?;
    check_calls(&translator, entry.function)?;
    translator.traces = traces;
    translator.host_imports = host_imports;
    if entry.model == ExecutionModel::Fragment {
        translator.declare_fragment_flags(entry);
    }
    translator.shader.runs_in_lanes = entry.model != ExecutionModel::Kernel;
    translator.shader.has_stage_inputs =
        matches!(entry.model, ExecutionModel::Vertex | ExecutionModel::Fragment);
    let main = translator.declare_entries(&[entry])?[0];
    translator.define_pending()?;
    let entry = translator.after_clearing(entry, main)?;
    let Translator { out, variables, shader, .. } = translator;
    let helper = shader.flags.map(|flags| flags.helper);
    Ok(Native {
        module: verified(out.module)?,
        entry,
        builtins: out.builtins.take(),
        variables,
        helper,
    })
}

/// Several entry points in one module. The fields are those of [`Native`].
pub(crate) struct Entries<'c> {
    pub module: llvm::Module<'c>,
    pub functions: Vec<Value<'c>>,
    pub builtins: Vec<Declared<'c>>,
    pub variables: Vec<Variable<'c>>,
}

/// The same dialect on a GPU's layout, where address space 0 is the generic one.
pub(crate) fn native_for_gpu<'c>(
    context: &'c Context,
    source: &Module,
    entries: &[&EntryPoint],
    layout: &str,
) -> Result<Entries<'c>> {
    refuse_constructors(source)?;
    let out = Output::new(context, Target::gpu(layout), Spelling::Native);
    let mut translator = Translator::new(source, entries, out)?;
    for entry in entries {
        refuse_float_modes(source, entry)?;
        check_calls(&translator, entry.function)?;
    }
    let functions = translator.declare_entries(entries)?;
    translator.define_pending()?;
    let Translator { out, variables, .. } = translator;
    Ok(Entries {
        module: verified(out.module)?,
        functions,
        builtins: out.builtins.take(),
        variables,
    })
}

/// A module of the variables that all of a program's kernels share, and of those that they point at.
pub(crate) fn native_variables<'c>(
    context: &'c Context,
    source: &Module,
    machine: &Machine,
) -> Result<(llvm::Module<'c>, Vec<Variable<'c>>)> {
    let mut translator = translator(context, source, &[], machine)?;
    for variable in &source.variables {
        if variable.storage == StorageClass::CrossWorkgroup
            && translator.has_memory(variable)
            && !source.lists_constructors(variable)
        {
            translator.value(variable.id)?;
        }
    }
    translator.define_pending()?;
    Ok((verified(translator.out.module)?, translator.variables))
}

fn translator<'m, 'c>(
    context: &'c Context,
    source: &'m Module,
    entries: &[&EntryPoint],
    machine: &Machine,
) -> Result<Translator<'m, 'c>> {
    let target = Target::cpu(machine);
    if 8 * source.pointer_bytes() != u64::from(target.pointer_bits) {
        return Err(Error::unsupported("running a module with 32-bit addresses"));
    }
    // An object file spells out even the zeros of an initialiser.
    let bytes =
        source.variable_bytes(&[StorageClass::CrossWorkgroup, StorageClass::UniformConstant]);
    Limits::check("the size of the program-scope variables", bytes, source.limits.global_bytes)?;
    Translator::new(source, entries, Output::new(context, target, Spelling::Native))
}

/// Code runs in the CPU's usual state, which rounds to nearest and keeps subnormal numbers.
fn refuse_float_modes(source: &Module, entry: &EntryPoint) -> Result<()> {
    use ExecutionMode::*;
    let is_other = |mode: &&Mode| {
        matches!(
            mode.kind,
            DenormFlushToZero
                | RoundingModeRTZ
                | RoundingModeRTPINTEL
                | RoundingModeRTNINTEL
                | FloatingPointModeALTINTEL
        )
    };
    source.modes_of(entry.function).iter().find(is_other).map_or(Ok(()), |mode| {
        let error = Error::unsupported(format_args!("running with the mode {:?}", mode.kind));
        Err(source.blame(mode.offset, error))
    })
}

/// Refuses recursion and calls that nest too deeply, in one walk that goes depth first.
fn check_calls(translator: &Translator, entry: Id) -> Result<()> {
    let source = translator.source;
    let definition = |id| {
        let export = source.linkage(id).and_then(|(symbol, _)| translator.exports.get(&symbol));
        export.and_then(|&export| source.as_function(export)).unwrap_or(source.function(id))
    };
    let callees = |id| definition(id).callees.iter().map(|&callee| definition(callee).id);
    // How deeply the calls in each function nest, which is `None` while it is on the stack.
    let mut depths = FxHashMap::from_iter([(entry, None)]);
    let mut stack = vec![(entry, callees(entry))];
    while let Some(&mut (caller, ref mut rest)) = stack.last_mut() {
        match rest.next().map(|callee| (callee, depths.get(&callee))) {
            Some((callee, None)) => {
                depths.insert(callee, None);
                stack.push((callee, callees(callee)));
            }
            Some((callee, Some(None))) => {
                let cycle = stack.iter().map(|it| it.0).skip_while(|&it| it != callee);
                return Err(recursion(source, &cycle.collect::<Vec<_>>()));
            }
            Some(_) => {}
            None => {
                let below = callees(caller).filter_map(|it| depths[&it]).max();
                let depth = below.map_or(0, |depth: u64| depth + 1);
                Limits::check("the depth of calls", depth, source.limits.call_depth)?;
                depths.insert(caller, Some(depth));
                stack.pop();
            }
        }
    }
    Ok(())
}

/// `cycle` lists functions that each call the next, and the last the first.
fn recursion(source: &Module, cycle: &[Id]) -> Error {
    const MOST_NAMED: usize = 16;
    let name = |&id: &Id| match (source.name(id), source.linkage(id)) {
        (None, Some((symbol, _))) => symbol,
        _ => source.label(id),
    };
    let mut names: Vec<_> = cycle.iter().take(MOST_NAMED).map(name).collect();
    names.extend((cycle.len() > MOST_NAMED).then(|| "...".into()));
    names.push(name(&cycle[0]));
    let what = format!("recursion, as in {},", names.join(" -> "));
    source.blame_id(cycle[0], Error::unsupported(what))
}

fn verified(module: llvm::Module<'_>) -> Result<llvm::Module<'_>> {
    module.verify().map_err(rejected)?;
    Ok(module)
}
