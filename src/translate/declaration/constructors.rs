//! A module's initialisers and finalisers, as LLVM's lists of constructors and destructors.

use rustc_hash::FxHashSet;
use spirv::{ExecutionMode, Op};

use crate::llvm::{Linkage, Value};
use crate::model::{CONSTRUCTOR_LISTS, ConstantValue, EntryPoint, Id, Module, Variable};
use crate::translate::{Output, Translator};
use crate::{Error, Result};

/// The priority of a constructor that states none.
const LAST: u32 = 65535;

/// In the order of [`CONSTRUCTOR_LISTS`].
const MODES: [ExecutionMode; 2] = [ExecutionMode::Initializer, ExecutionMode::Finalizer];

/// What runs once before any kernel of a loaded program, in its order. Nothing would call a destructor.
pub(crate) fn constructors(source: &Module) -> Result<Vec<EntryPoint>> {
    let [_, destructors] = CONSTRUCTOR_LISTS;
    let refusal = || Error::unsupported("running a module with program-scope destructors");
    if let Some(mode) = source.modes.iter().find(|mode| mode.kind == ExecutionMode::Finalizer) {
        return Err(source.blame(mode.offset, refusal()));
    }
    let mut rows = Vec::new();
    for list in source.variables.iter().filter(|it| source.lists_constructors(it)) {
        let blame = |error| source.blame_id(list.id, error);
        let name = source.linkage(list.id).map(|(name, _)| name).unwrap_or_default();
        for (priority, function) in read_list(source, list, &name).map_err(blame)? {
            if name == destructors {
                return Err(blame(refusal()));
            }
            let lost = || {
                blame(Error::unsupported(
                    "running a constructor whose address the producer has left out",
                ))
            };
            rows.push((priority, function.ok_or_else(lost)?));
        }
    }
    rows.sort_by_key(|&(priority, _)| priority);
    let marked = source.entry_points.iter().filter(|entry| source.is_initializer(entry));
    let mut seen: FxHashSet<_> = rows.iter().map(|&(_, function)| function).collect();
    let marked = marked.filter(|entry| seen.insert(entry.function)).cloned();
    Ok(rows.iter().map(|&(_, function)| source.function_as_entry(function)).chain(marked).collect())
}

/// For code that others load, where the kernels would find their variables unset.
pub(crate) fn refuse_constructors(source: &Module) -> Result<()> {
    let Some(first) = constructors(source)?.into_iter().next() else { return Ok(()) };
    let error =
        Error::unsupported("compiling a module with program-scope constructors ahead of time");
    Err(source.blame(first.offset, error))
}

/// Lists the kernels that have a mode for it, and the functions in `lists`, which are the module's
/// own lists as variables.
pub fn list<'c>(
    translator: &mut Translator<'_, 'c>,
    entries: &[&EntryPoint],
    kernels: &[Value<'c>],
    lists: &[&Variable],
) -> Result<()> {
    let source = translator.types.source;
    for (name, mode) in CONSTRUCTOR_LISTS.into_iter().zip(MODES) {
        let mut rows = Vec::new();
        for list in lists.iter().filter(|list| source.label(list.id) == name) {
            let listed =
                read_list(source, list, name).map_err(|error| source.blame_id(list.id, error))?;
            for (priority, function) in listed {
                if let Some(function) = function {
                    rows.push((priority, translator.symbol(function)?));
                }
            }
        }
        let listed: FxHashSet<_> = rows.iter().map(|&(_, function)| function).collect();
        for (entry, &kernel) in entries.iter().zip(kernels) {
            if source.mode(entry.function, mode).is_some() && !listed.contains(&kernel) {
                rows.push((LAST, kernel));
            }
        }
        if !rows.is_empty() {
            write_list(translator.types.out, name, &rows)?;
        }
    }
    Ok(())
}

/// Each row is a priority and a function.
fn write_list<'c>(out: &Output<'c>, name: &str, rows: &[(u32, Value<'c>)]) -> Result<()> {
    if out.module.symbol(name).is_some() {
        return Err(Error::unsupported(format_args!("importing {name}")));
    }
    let (int, pointer) = (out.context.int(32), out.context.pointer(0));
    let row_type = out.context.structure(&[int, pointer, pointer], false);
    let row = |&(priority, function): &(u32, _)| {
        row_type.const_composite(&[int.const_int(priority.into()), function, pointer.zero()])
    };
    let rows: Vec<_> = rows.iter().map(row).collect();
    let ty = row_type.array(rows.len() as u64);
    let global = out.module.add_global(name, ty, 0);
    global.set_initializer(ty.const_composite(&rows));
    global.set_linkage(Linkage::Appending);
    Ok(())
}

/// The priority and the function of each row of the list of this name.
fn read_list(source: &Module, list: &Variable, name: &str) -> Result<Vec<(u32, Option<Id>)>> {
    let malformed = || Error::invalid(format_args!("{name} is not a list of functions"));
    let rows = list.initializer.and_then(|rows| parts(source, rows)).ok_or_else(malformed)?;
    rows.iter().map(|&row| read_row(source, row).ok_or_else(malformed)).collect()
}

fn read_row(source: &Module, row: Id) -> Option<(u32, Option<Id>)> {
    let &[priority, mut pointer, ..] = parts(source, row)? else { return None };
    while let Some(cast) = source.expression(pointer)
        && matches!(cast.op, Op::Bitcast | Op::PtrCastToGeneric)
    {
        pointer = cast.id(0);
    }
    let function = match source.constant(pointer)?.value {
        ConstantValue::FunctionPointer(function) => Some(function),
        // LLVM's back end writes this where it may not use function pointers.
        ConstantValue::Null => None,
        _ => return None,
    };
    Some((source.constant_u32(priority)?, function))
}

fn parts(source: &Module, composite: Id) -> Option<&[Id]> {
    match &source.constant(composite)?.value {
        ConstantValue::Composite(parts) => Some(parts),
        ConstantValue::Null => Some(&[]),
        _ => None,
    }
}
