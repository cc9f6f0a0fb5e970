//! Finds before any launch what lowering would refuse, and gives each refusal a place.

use spirv::{Op, StorageClass};

use crate::abi::SCRATCH_ALIGNMENT;
use crate::model::{self, EntryPoint, Id, Module};
use crate::translate::stated_alignment;
use crate::{Error, ErrorKind, Limits, Result};

/// The first private variable that is past a limit, if all of them stay in memory.
fn check_private_variables(source: &Module, entry: &EntryPoint) -> Result<()> {
    let globals = source.used_variables(entry).into_iter();
    let globals = globals.filter(|it| it.storage == StorageClass::Private).map(|it| it.id);
    let mut total = 0u64;
    for id in globals.chain(function_variables(source, entry.function)) {
        let layout = source.pointee(source.type_of(id)).and_then(|ty| source.layout(ty));
        total = total.saturating_add(layout.map_or(0, |it| it.size));
        let alignment = stated_alignment(source, id).unwrap_or(1).into();
        let most = source.limits.private_bytes;
        Limits::check("the alignment of a private variable", alignment, SCRATCH_ALIGNMENT)
            .and(Limits::check("the private memory of a work-item in bytes", total, most))
            .map_err(|error| source.blame_id(id, error))?;
    }
    Ok(())
}

/// The variables of a function and of all that it calls.
fn function_variables(source: &Module, root: Id) -> Vec<Id> {
    let starts = source.reached_functions(root).into_iter().filter_map(|it| it.blocks.first());
    let instructions = starts.flat_map(|block| source.instructions(block));
    let variables =
        instructions.filter(|it| matches!(it.op, Op::Variable | Op::UntypedVariableKHR));
    variables.map(|it| it.result_id()).collect()
}

/// Whether a kernel may use what runs only if the optimiser removes it: a private variable past a limit,
/// the length of a buffer that is chosen at run time, or a constant that holds a variable's address.
pub(super) fn depends_on_optimizer(source: &Module, entry: &EntryPoint) -> bool {
    let is_constant = |it: &&model::Variable| it.storage == StorageClass::UniformConstant;
    let constants = source.used_variables(entry).into_iter().filter(is_constant);
    let reached = source.reached_variables(constants.map(|it| it.id).collect());
    source.has_variable_pointers()
        || !reached.iter().all(is_constant)
        || check_private_variables(source, entry).is_err()
}

/// Blames a private variable, or else the entry point, for a refusal that no one instruction has caused.
pub(super) fn with_place(source: &Module, entry: &EntryPoint, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Limit
            if error.place().is_none()
                && let Err(placed) = check_private_variables(source, entry) =>
        {
            placed
        }
        ErrorKind::Unsupported | ErrorKind::Limit => source.blame(entry.offset, error),
        _ => error,
    }
}
