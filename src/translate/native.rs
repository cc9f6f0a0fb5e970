//! Translation for lowering: one entry point, on a CPU's layout, with built-ins that carry their meaning.

use spirv::{ExecutionMode, ExecutionModel, StorageClass};

use super::debug::DebugInfo;
use super::declaration::constructors::refuse_constructors;
use super::declaration::{call_graph, entry, variable};
use super::instruction::cooperative;
use super::shader::{clearing, ending};
use super::{CpuOptions, Mode, Output, Target, Translator, Types, rejected};
use crate::builtin::Builtin;
use crate::llvm::{self, Context, Machine, Value};
use crate::model::{EntryPoint, Id, Module};
use crate::{Error, Limits, Result};

/// An entry point and all that it reaches. Every pointer is in address space 0.
pub(crate) struct Native<'c> {
    pub module: llvm::Module<'c>,
    /// The only function that is defined and not internal.
    pub entry: Value<'c>,
    /// Every declared function with its meaning, but for intrinsics, the host's, [`NEVER`](super::NEVER),
    /// [`SHOW`](super::SHOW) and [`RECONVERGE`](super::RECONVERGE).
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

pub(crate) fn native<'c>(
    context: &'c Context,
    source: &Module,
    entry: &EntryPoint,
    machine: &Machine,
    options: CpuOptions,
) -> Result<Native<'c>> {
    cooperative::refuse_short_sub_groups(source, entry, options.sub_group_size)?;
    let (keeps_lines, mode) = (options.keeps_lines, Mode::Cpu { model: entry.model, options });
    refuse_float_modes(source, entry)?;
    let out = output_for_cpu(context, source, machine, mode)?;
    let types = Types::new(source, &out);
    let mut translator = Translator::new(&types, &[entry]);
    // Debug information that cannot be read must not keep a kernel from running.
    translator.debug =
        keeps_lines.then(|| DebugInfo::read(source, &out.module).ok()).flatten().flatten();
    call_graph::check(source, &out.mode, entry.function)?;
    let flags = ending::declare_flags(&types, &mut translator.symbols, entry);
    let main = entry::declare_all(&mut translator, &[entry])?[0];
    translator.define_pending()?;
    drop(translator.debug);
    let variables = translator.symbols.variables;
    let start = clearing::wrap(&types, &variables, entry, main)?;
    Ok(Native {
        module: verified(out.module)?,
        entry: start,
        builtins: out.native_builtins.into_list(),
        variables,
        helper: flags.and_then(|flags| flags.helper),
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
    let out = Output::new(context, source, Target::gpu(layout), Mode::Gpu);
    let types = Types::new(source, &out);
    let mut translator = Translator::new(&types, entries);
    for entry in entries {
        refuse_float_modes(source, entry)?;
        call_graph::check(source, &out.mode, entry.function)?;
    }
    let functions = entry::declare_all(&mut translator, entries)?;
    translator.define_pending()?;
    let variables = translator.symbols.variables;
    Ok(Entries {
        module: verified(out.module)?,
        functions,
        builtins: out.native_builtins.into_list(),
        variables,
    })
}

/// A module of the variables that all of a program's kernels share, and of those that they point at.
pub(crate) fn native_variables<'c>(
    context: &'c Context,
    source: &Module,
    machine: &Machine,
) -> Result<(llvm::Module<'c>, Vec<Variable<'c>>)> {
    let mode = Mode::Cpu { model: ExecutionModel::Kernel, options: CpuOptions::default() };
    let out = output_for_cpu(context, source, machine, mode)?;
    let types = Types::new(source, &out);
    let mut translator = Translator::new(&types, &[]);
    for global in &source.variables {
        if global.storage == StorageClass::CrossWorkgroup && variable::has_memory(&types, global) {
            translator.symbol(global.id)?;
        }
    }
    translator.define_pending()?;
    let variables = translator.symbols.variables;
    Ok((verified(out.module)?, variables))
}

/// An empty module, unless the source has what no CPU can run.
fn output_for_cpu<'c>(
    context: &'c Context,
    source: &Module,
    machine: &Machine,
    mode: Mode,
) -> Result<Output<'c>> {
    let target = Target::cpu(machine);
    if 8 * source.pointer_bytes() != u64::from(target.pointer_bits) {
        return Err(Error::unsupported("running a module with 32-bit addresses"));
    }
    // An object file spells out even the zeros of an initialiser.
    let bytes =
        source.variable_bytes(&[StorageClass::CrossWorkgroup, StorageClass::UniformConstant]);
    Limits::check("the size of the program-scope variables", bytes, source.limits.global_bytes)?;
    Ok(Output::new(context, source, target, mode))
}

/// Code runs in the CPU's usual state, which rounds to nearest and keeps subnormal numbers.
fn refuse_float_modes(source: &Module, entry: &EntryPoint) -> Result<()> {
    use ExecutionMode::*;
    for mode in source.modes_of(entry.function) {
        if let DenormFlushToZero
        | RoundingModeRTZ
        | RoundingModeRTPINTEL
        | RoundingModeRTNINTEL
        | FloatingPointModeALTINTEL = mode.kind
        {
            let error = Error::unsupported(format_args!("running with the mode {:?}", mode.kind));
            return Err(source.blame(mode.offset, error));
        }
    }
    Ok(())
}

fn verified(module: llvm::Module<'_>) -> Result<llvm::Module<'_>> {
    module.verify().map_err(rejected)?;
    Ok(module)
}
