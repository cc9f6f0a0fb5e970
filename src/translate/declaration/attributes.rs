//! The attributes of functions, parameters and calls.

use rustc_hash::FxHashSet;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Kind};

use super::variable::stated_alignment;
use crate::Result;
use crate::llvm::{Attribute, AttributePlace, Context, Value};
use crate::model::unlisted::ARGUMENT_ATTRIBUTE;
use crate::model::{Function, Id, Instruction, Type, validate};
use crate::translate::Types;
use crate::translate::metadata::decorations;

/// The keys and values by which every function says what it does with subnormal numbers.
pub type DenormalAttributes = Vec<(&'static str, &'static str)>;

pub fn describe_function<'c>(
    types: &Types<'_, 'c>,
    denormals: &DenormalAttributes,
    value: Value<'c>,
    function: &Function,
) -> Result<()> {
    let (out, control) = (types.out, function.control);
    out.mark(value, "nounwind");
    describe_call(types, value, function)?;
    describe_parameters(types, value, function);
    if out.mode.is_native() {
        return Ok(());
    }
    if types.source.is_kernel() {
        decorations::keep_unexpressed(types, function.id, value);
    }
    for (key, mode) in denormals {
        value.add_attribute(AttributePlace::Function, out.context.text_attribute(key, mode));
    }
    // Any function may reach a barrier. LLVM drops this from those that do not.
    out.mark(value, "convergent");
    // `Pure` and `Const` are not trusted, since real modules put them on functions that write memory.
    if control.contains(FunctionControl::OPT_NONE_EXT) {
        out.mark(value, "optnone");
    }
    if control.intersects(FunctionControl::DONT_INLINE | FunctionControl::OPT_NONE_EXT) {
        out.mark(value, "noinline");
    } else if control.contains(FunctionControl::INLINE) {
        out.mark(value, "alwaysinline");
    }
    Ok(())
}

/// Adds what a function and its calls must agree on. `value` is the one or the other.
pub fn describe_call<'c>(
    types: &Types<'_, 'c>,
    value: Value<'c>,
    function: &Function,
) -> Result<()> {
    let source = types.source;
    let result = source.ty(function.result);
    let result_has = |kind| source.has_attribute(function.id, kind);
    if let Some(extension) = extension(types.out.context, result, result_has) {
        value.add_attribute(AttributePlace::Result, extension);
    }
    for (index, &id) in (0..).zip(&function.parameters) {
        describe_argument(types, value, (index, id), result, |kind| {
            source.has_attribute(id, kind)
        })?;
    }
    Ok(())
}

/// The same for a call through a pointer, whose own decorations say how its arguments are passed.
pub fn describe_indirect_call<'c>(
    types: &Types<'_, 'c>,
    call: Value<'c>,
    instruction: Instruction,
) -> Result<()> {
    let source = types.source;
    let mut stated = FxHashSet::default();
    for (number, operands) in source.unlisted_decorations(instruction.result_id()) {
        if number == ARGUMENT_ATTRIBUTE {
            stated.insert(operands);
        }
    }
    for (index, id) in (0..).zip(instruction.ids(1)) {
        let has = |kind| stated.contains(&[index, kind as u32][..]);
        if has(Kind::ByVal) || has(Kind::Sret) {
            validate::passed_object(source, id)?;
        }
        describe_argument(types, call, (index, id), source.ty(instruction.ty()), has)?;
    }
    Ok(())
}

/// Says how a parameter or an argument is passed. `has` tells which attributes SPIR-V gives it.
fn describe_argument<'c>(
    types: &Types<'_, 'c>,
    value: Value<'c>,
    (index, id): (u32, Id),
    result: &Type,
    has: impl Fn(Kind) -> bool,
) -> Result<()> {
    let (source, context) = (types.source, types.out.context);
    let add = |attribute| value.add_attribute(AttributePlace::Parameter(index), attribute);
    if let Some(extension) = extension(context, source.value_type(id), &has) {
        add(extension);
    }
    let Some(pointee) = source.pointee(source.type_of(id)) else { return Ok(()) };
    let may_hold_result = index == 0 && *result == Type::Void;
    if has(Kind::ByVal) {
        add(context.type_attribute("byval", types.memory_type(pointee)?));
        if let Some(bytes) = stated_alignment(source, id) {
            add(context.attribute("align", bytes.into()));
        }
    } else if may_hold_result && has(Kind::Sret) && !types.out.mode.is_native() {
        add(context.type_attribute("sret", types.memory_type(pointee)?));
    }
    Ok(())
}

/// How a narrow integer is extended when it is passed, if that is stated.
fn extension<'c>(
    context: &'c Context,
    ty: &Type,
    has: impl Fn(Kind) -> bool,
) -> Option<Attribute<'c>> {
    match ty {
        Type::Int { .. } | Type::Bool if has(Kind::Zext) => Some(context.attribute("zeroext", 0)),
        Type::Int { .. } | Type::Bool if has(Kind::Sext) => Some(context.attribute("signext", 0)),
        _ => None,
    }
}

/// Adds the names of the parameters, and what the module promises of the pointers among them.
pub fn describe_parameters<'c>(types: &Types<'_, 'c>, value: Value<'c>, function: &Function) {
    let (source, context) = (types.source, types.out.context);
    for (index, &id) in (0..).zip(&function.parameters) {
        if let Some(name) = source.name(id) {
            value.parameter(index).set_name(name);
        }
        // A promise such as `noalias` holds for one work-item, and lowering makes one function of many.
        if types.out.mode.is_native() || source.storage(source.type_of(id)).is_none() {
            continue;
        }
        let place = AttributePlace::Parameter(index);
        let has = |kind| source.has_attribute(id, kind);
        let add =
            |name, number: u32| value.add_attribute(place, context.attribute(name, number.into()));
        if has(Kind::NoAlias) || source.has_decoration(id, Decoration::Restrict) {
            add("noalias", 0);
        }
        if has(Kind::NoCapture) {
            value.add_attribute(place, context.no_capture());
        }
        if has(Kind::NoReadWrite) {
            value.remove_attribute(place, "readonly");
            add("readnone", 0);
        } else if has(Kind::NoWrite) && value.attribute(place, "readnone").is_none() {
            add("readonly", 0);
        }
        if let Some(bytes) = stated_alignment(source, id) {
            add("align", bytes);
        }
        // `MaxByteOffset` does not become `dereferenceable`. It bounds the offsets that the code adds
        // to the pointer, and does not promise that any byte there exists.
    }
}
