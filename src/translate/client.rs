//! Translation for a client, who reads the IR and links it with its own library.

use rustc_hash::FxHashSet;
use spirv::LinkageType;

use super::debug::DebugInfo;
use super::declaration::specialization::Symbolic;
use super::declaration::{constructors, entry, variable};
use super::metadata::{self, auxiliary};
use super::{Mode, Output, Target, TranslateOptions, Translator, Types};
use super::{back_end, optimize, rejected, shader};
use crate::llvm::{self, Context, Value};
use crate::model::{EntryPoint, Module};
use crate::{Error, Result};

/// What becomes of a module's debug information.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Debugging {
    Keep,
    Drop,
}

/// Translates a module, or one entry point and what it reaches.
pub fn translate<'c>(
    context: &'c Context,
    source: &Module,
    options: &TranslateOptions,
    debugging: Debugging,
    notes: &mut Vec<String>,
) -> Result<llvm::Module<'c>> {
    let entries: Vec<_> = match &options.entry {
        Some(name) => source.entry_points_called(name)?,
        None => source.entry_points.iter().collect(),
    };
    let target = Target::for_client(source).renumbered(&options.address_spaces)?;
    let out = Output::new(context, source, target, Mode::for_client(source, options));
    write(&Types::new(source, &out), &entries, options, debugging, notes)?;
    verify(&out.module, source, options)?;
    if options.optimize {
        optimize::optimize(&out.module, source, &entries)?;
    }
    Ok(out.module)
}

fn write(
    types: &Types<'_, '_>,
    entries: &[&EntryPoint],
    options: &TranslateOptions,
    debugging: Debugging,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (source, out) = (types.source, types.out);
    let (is_whole, is_for_back_end) = (options.entry.is_none(), out.mode.is_for_back_end());
    let translator = &mut Translator::new(types, entries);
    if options.keep_spec {
        let symbolic = Symbolic::new(source)?;
        symbolic.describe_folded(source, out);
        notes.extend(symbolic.notes(source));
        translator.analyses.symbolic = symbolic;
    }
    if debugging == Debugging::Keep && !is_for_back_end {
        translator.debug = DebugInfo::read(source, &out.module)?;
    }

    let functions = entry::declare_all(translator, entries)?;
    if is_whole {
        declare_rest(translator, entries)?;
    }
    if source.is_kernel() && !is_for_back_end {
        let lists = source.variables.iter().filter(|&it| is_whole && source.lists_constructors(it));
        constructors::list(translator, entries, &functions, &lists.collect::<Vec<_>>())?;
    }
    translator.define_pending()?;

    if let Some(debug) = &translator.debug {
        debug.attach_to_variables(out, &translator.symbols.variables);
    }
    if options.auxiliary_data {
        auxiliary::restore(translator)?;
    }
    if is_for_back_end {
        back_end::prepare(types, entries, &functions)?;
    }
    describe(translator, entries, &functions)?;
    if options.source_argument_types {
        auxiliary::restore_argument_types(types, entries, &functions);
    }
    Ok(())
}

/// Asks for every variable and function that is no entry point, used or not.
fn declare_rest(translator: &mut Translator<'_, '_>, entries: &[&EntryPoint]) -> Result<()> {
    let (types, source) = (translator.types, translator.types.source);
    let entries: FxHashSet<_> = entries.iter().map(|entry| entry.function).collect();
    for id in source.symbols().filter(|id| !entries.contains(id)) {
        match source.variable(id) {
            Some(global) if !source.is_kernel() => {
                translator.symbols.shader_global(types, global)?
            }
            Some(global) if !variable::has_memory(types, global) => continue,
            _ => translator.symbol(id)?,
        };
    }
    Ok(())
}

/// Adds the metadata of the entry points, which are these functions, and of the module.
fn describe<'c>(
    translator: &mut Translator<'_, 'c>,
    entries: &[&EntryPoint],
    functions: &[Value<'c>],
) -> Result<()> {
    let (types, source) = (translator.types, translator.types.source);
    for (entry, &function) in entries.iter().zip(functions) {
        let outcome = if source.is_kernel() {
            metadata::kernel::describe(types, entry, function)
        } else {
            shader::metadata::describe_stage(types, &mut translator.symbols, entry, function)
        };
        outcome.map_err(|error| source.blame(entry.offset, error))?;
    }
    // A stage's interface may have variables that its code does not use.
    translator.define_pending()?;
    if source.is_kernel() {
        metadata::module::describe(source, types.out, entries);
    } else {
        shader::metadata::describe_module(source, types.out, &translator.symbols.variables);
    }
    Ok(())
}

/// Only LLVM knows what its intrinsics take, and which attributes and metadata go together. So if the
/// module names any of those itself, a failure is the module's fault and not ours.
fn verify(module: &llvm::Module<'_>, source: &Module, options: &TranslateOptions) -> Result<()> {
    let Err(failure) = module.verify() else { return Ok(()) };
    if options.auxiliary_data && auxiliary::is_present(source) || imports_intrinsic(source) {
        return Err(Error::invalid(format_args!(
            "LLVM rejects the module's own intrinsics or auxiliary data: {failure}"
        )));
    }
    Err(rejected(failure))
}

fn imports_intrinsic(source: &Module) -> bool {
    let mut linked = source.functions.iter().filter_map(|function| source.linkage(function.id));
    linked.any(|(symbol, linkage)| linkage == LinkageType::Import && symbol.starts_with("llvm."))
}
