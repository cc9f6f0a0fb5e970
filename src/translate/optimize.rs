//! LLVM's optimiser, kept to what is right for any target.

use spirv::ExecutionMode::{RoundingModeRTNINTEL, RoundingModeRTPINTEL, RoundingModeRTZ};
use spirv::{FunctionControl, Op};

use super::expansion::Expansion;
use crate::limits::InlinedSizes;
use crate::llvm::{self, AttributePlace, Builder, Opcode, Value};
use crate::model::{CONSTRUCTOR_LISTS, ConstantValue, EntryPoint, Id, Instruction, Module};
use crate::{Error, Result};

/// Zeros of more bytes than this are stored by a `memset`.
const MOST_STORED_ZEROS: u64 = 1024;

/// LLVM's time grows with the square of a value's parts. So the cost of `n` parts is `n * n` divided by
/// this, and at least `n`.
const PARTS_PER_WEIGHT: u64 = 256;

pub(super) fn optimize(
    module: &llvm::Module<'_>,
    source: &Module,
    entries: &[&EntryPoint],
) -> Result<()> {
    refuse_rounding_modes(source, entries)?;
    check_large_values(source)?;
    check_inlining(source)?;
    fill_with_zeros(module);
    // A device has no C library for LLVM to call.
    let freestanding = module.context.text_attribute("no-builtins", "");
    for function in module.functions().filter(|function| !function.is_declaration()) {
        function.add_attribute(AttributePlace::Function, freestanding);
    }
    // LLVM would evaluate a constructor and strike it from the list. Its kernel would keep the mode
    // `Initializer`, and so run once more. Under another name the list is plain data.
    let [name, _] = CONSTRUCTOR_LISTS;
    let constructors = module.global(name).inspect(|list| list.set_name("spirl.constructors"));
    module.optimize_for_any_target().map_err(Error::internal)?;
    constructors.inspect(|list| list.set_name(name));
    module.verify().map_err(Error::internal)
}

/// LLVM folds constants with rounding to nearest, whatever an entry point asks for.
fn refuse_rounding_modes(source: &Module, entries: &[&EntryPoint]) -> Result<()> {
    for mode in entries.iter().flat_map(|entry| source.modes_of(entry.function)) {
        if matches!(mode.kind, RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL) {
            let error =
                Error::unsupported(format_args!("optimising under the mode {:?}", mode.kind));
            return Err(source.blame(mode.offset, error));
        }
    }
    Ok(())
}

/// Refuses aggregates that are too large for LLVM, which takes apart each that is loaded or stored.
fn check_large_values(source: &Module) -> Result<()> {
    let expansion = Expansion::new(&source.limits);
    for instruction in source.all_instructions() {
        let value = match (instruction.op, instruction.operands) {
            (Op::Load, _) => instruction.result_id(),
            (Op::Store, &[_, value, ..]) => Id(value),
            (Op::Variable, &[_, value]) if source.variable(instruction.result_id()).is_none() => {
                Id(value)
            }
            _ => continue,
        };
        let ty = source.type_of(value);
        if source.constant(value).is_some_and(|it| matches!(it.value, ConstantValue::Null))
            && source.layout(ty).is_some_and(|it| it.size > MOST_STORED_ZEROS)
        {
            continue;
        }
        expansion.start_instruction();
        let parts = source.type_record(ty).parts;
        let cost = parts.saturating_mul((parts / PARTS_PER_WEIGHT).max(1));
        expansion.spend(cost).map_err(|error| source.blame(instruction.offset, error))?;
    }
    Ok(())
}

/// Turns each store of many zeros into a `memset`. LLVM leaves a volatile one whole.
fn fill_with_zeros(module: &llvm::Module<'_>) {
    let builder = Builder::new(module.context);
    let stores_zeros = |it: &Value<'_>| {
        it.opcode() == Some(Opcode::Store) && !it.is_volatile() && it.operand(0).is_zero()
    };
    let instructions = module.functions().flat_map(Value::instructions);
    for store in instructions.filter(stores_zeros).collect::<Vec<_>>() {
        let bytes = module.layout().size(store.operand(0).ty());
        if bytes > MOST_STORED_ZEROS {
            let bytes = module.context.i64(bytes.cast_signed());
            builder.before(store);
            builder.clear(store.operand(1), bytes, store.alignment());
            store.erase();
        }
    }
}

/// Refuses a function that would grow too large. LLVM inlines every function that is marked `Inline`,
/// with no limit of its own.
fn check_inlining(source: &Module) -> Result<()> {
    let code = |id| source.instructions_in(source.function(id).words.clone());
    let is_inlined = |id| source.function(id).control.contains(FunctionControl::INLINE);
    let inlined_callee = |instruction: Instruction| {
        (instruction.op == Op::FunctionCall).then(|| instruction.id(0)).filter(|&id| is_inlined(id))
    };
    let mut sizes = InlinedSizes::default();
    for function in &source.functions {
        let size = sizes.of(function.id, |id| code(id).map(inlined_callee));
        source
            .limits
            .check_inlined_size(size)
            .map_err(|error| source.blame_id(function.id, error))?;
    }
    Ok(())
}
