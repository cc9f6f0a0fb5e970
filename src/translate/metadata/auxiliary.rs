//! What `llvm-spirv` can be asked to restore: `NonSemantic.AuxData`, and the source's types of arguments.

use spirv::Op;

use crate::Result;
use crate::llvm::{AttributePlace, Metadata, Value};
use crate::model::{EntryPoint, Id, Instruction, Module};
use crate::translate::declaration::constant;
use crate::translate::{Translator, Types};

const FUNCTION_METADATA: u32 = 0;
const FUNCTION_ATTRIBUTE: u32 = 1;
const VARIABLE_METADATA: u32 = 2;

/// LLVM's own attributes of functions that take no value. Any other name is a string attribute.
const PLAIN_ATTRIBUTES: &str = "alwaysinline cold convergent hot inlinehint minsize mustprogress \
    nobuiltin nocallback noduplicate nofree noinline nomerge norecurse noreturn nosync nounwind \
    optnone optsize speculatable strictfp willreturn";

fn instructions(source: &Module) -> impl Iterator<Item = Instruction<'_>> {
    let extended = source.global_extended.iter().map(|&offset| source.instruction_at(offset));
    extended.filter(|instruction| source.name(instruction.id(0)) == Some("NonSemantic.AuxData"))
}

pub fn is_present(source: &Module) -> bool {
    instructions(source).next().is_some()
}

/// Puts back the attributes and metadata that the producer had no other place for.
pub fn restore(translator: &Translator<'_, '_>) -> Result<()> {
    let source = translator.types.source;
    for instruction in instructions(source) {
        restore_one(translator, instruction)
            .map_err(|error| source.blame(instruction.offset, error))?;
    }
    Ok(())
}

fn restore_one(translator: &Translator<'_, '_>, instruction: Instruction) -> Result<()> {
    let (source, context) = (translator.types.source, translator.types.out.context);
    let &[_, kind @ ..=VARIABLE_METADATA, target, name, ref rest @ ..] = instruction.operands
    else {
        return Ok(());
    };
    let text = |id| source.string(Id(id)).ok_or_else(|| source.unexpected(Id(id), "a string"));
    let name = text(name)?;
    let Some(target) = translator.values.peek(Id(target)) else { return Ok(()) };
    match kind {
        FUNCTION_ATTRIBUTE if target.is_function() => {
            let attribute = match rest.first() {
                Some(&value) => context.text_attribute(name, text(value)?),
                None if PLAIN_ATTRIBUTES.split(' ').any(|it| it == name) => {
                    context.attribute(name, 0)
                }
                None => context.text_attribute(name, ""),
            };
            target.add_attribute(AttributePlace::Function, attribute);
        }
        // Debug information has instructions of its own.
        FUNCTION_METADATA | VARIABLE_METADATA
            if name != "dbg" && (target.is_function() || target.is_global_variable()) =>
        {
            let operands = rest.iter().map(|&id| operand(translator, Id(id)));
            context.attach(target, name, context.node(&operands.collect::<Result<Vec<_>>>()?));
        }
        _ => {}
    }
    Ok(())
}

fn operand<'c>(translator: &Translator<'_, 'c>, id: Id) -> Result<Metadata<'c>> {
    let (types, source) = (translator.types, translator.types.source);
    if let Some(text) = source.string(id) {
        return Ok(types.out.context.text(text));
    }
    // A constant that stays symbolic is a call, which metadata cannot hold.
    if let Some(number) = source.constant(id)
        && number.value.is_plain()
        && !translator.analyses.symbolic.contains(id)
        && let Some(value) = constant::plain(types, number, types.get(number.ty)?)
    {
        return Ok(value.as_metadata());
    }
    Err(source.unexpected(id, "a string or a number"))
}

/// Puts back the metadata that a producer has kept in strings such as `kernel_arg_type.NAME.int,T*,`.
pub fn restore_argument_types<'c>(
    types: &Types<'_, 'c>,
    entries: &[&EntryPoint],
    kernels: &[Value<'c>],
) {
    let (source, context) = (types.source, types.out.context);
    let strings = source.all_instructions().filter(|it| it.op == Op::String);
    let mut strings: Vec<_> = strings.filter_map(|it| source.string(it.result?)).collect();
    strings.sort_unstable();
    let after_prefix = |prefix: &str| {
        strings.get(strings.partition_point(|&it| it < prefix))?.strip_prefix(prefix)
    };
    for (entry, &kernel) in entries.iter().zip(kernels) {
        for kind in ["kernel_arg_type", "kernel_arg_type_qual"] {
            let Some(list) = after_prefix(&format!("{kind}.{}.", entry.name)) else { continue };
            let texts: Vec<_> = items(list).iter().map(|item| context.text(item)).collect();
            if texts.len() == kernel.parameters().count() {
                context.attach(kernel, kind, context.node(&texts));
            }
        }
    }
}

/// The items of a list that has a comma after each. A comma within `<` and `>` belongs to its item.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let ends_item = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    list.split_terminator(ends_item).collect()
}
