//! Decorations that LLVM has no other place for, as metadata.

use std::ops::Range;

use spirv::Decoration;

use crate::llvm::{Context, Metadata, Value};
use crate::model::{Id, Module, decode_string, unlisted};
use crate::translate::Types;

/// The decorations of an instruction or a function that become flags, attributes or other metadata.
const EXPRESSED: &[Decoration] = &[
    Decoration::Alignment,
    Decoration::AlignmentId,
    Decoration::LinkageAttributes,
    Decoration::FuncParamAttr,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::FPFastMathMode,
    Decoration::SaturatedConversion,
    Decoration::AliasScopeINTEL,
    Decoration::NoAliasINTEL,
];

pub fn is_decorated(source: &Module, id: Id) -> bool {
    source.decorations(id).next().is_some() || source.unlisted.contains_key(&id)
}

/// Gives `value` the decorations of `id`, for a client to read.
pub fn keep<'c>(types: &Types<'_, 'c>, id: Id, value: Value<'c>) {
    if !types.out.mode.is_native() && is_decorated(types.source, id) {
        types.out.context.attach(value, "spirv.Decorations", of(types, id));
    }
}

/// Keeps the decorations of an instruction or a function, if the IR does not express them all.
pub fn keep_unexpressed<'c>(types: &Types<'_, 'c>, id: Id, value: Value<'c>) {
    let source = types.source;
    let any_is_lost = source.decorations(id).any(|(kind, _)| !EXPRESSED.contains(&kind))
        || source.unlisted.contains_key(&id);
    if any_is_lost && (value.opcode().is_some() || source.as_function(id).is_some()) {
        keep(types, id, value);
    }
}

/// The decorations of `id` as a list of nodes, each a decoration's number and then its operands.
pub fn of<'c>(types: &Types<'_, 'c>, id: Id) -> Metadata<'c> {
    let (source, context) = (types.source, types.out.context);
    let mut nodes = nodes(context, source.decorations(id));
    for (number, operands) in source.unlisted_decorations(id) {
        let strings = if number == unlisted::HOST_ACCESS { 1..2 } else { 0..0 };
        nodes.push(node(context, number, operands, strings));
    }
    context.node(&nodes)
}

/// A node for each of these decorations.
pub fn nodes<'c, 'w>(
    context: &'c Context,
    all: impl Iterator<Item = (Decoration, &'w [u32])>,
) -> Vec<Metadata<'c>> {
    use Decoration::*;
    let mut nodes = Vec::new();
    for (kind, operands) in all {
        let strings = match kind {
            // An id means nothing outside its module.
            AlignmentId | MaxByteOffsetId | UniformId | CounterBuffer | AliasScopeINTEL
            | NoAliasINTEL => continue,
            LinkageAttributes | UserSemantic | UserTypeGOOGLE | MemoryALTERA => 0..1,
            MergeALTERA => 0..2,
            HostAccessINTEL => 1..2,
            _ => 0..0,
        };
        nodes.push(node(context, kind as u32, operands, strings));
    }
    nodes
}

/// `strings` says which of the operands are strings. The others are numbers of one word.
fn node<'c>(
    context: &'c Context,
    kind: u32,
    mut words: &[u32],
    strings: Range<usize>,
) -> Metadata<'c> {
    let mut node = vec![context.number(kind)];
    while let [number, ref rest @ ..] = *words {
        if strings.contains(&(node.len() - 1)) {
            let text;
            (text, words) = decode_string(words);
            node.push(context.text(&text));
        } else {
            words = rest;
            node.push(context.number(number));
        }
    }
    context.node(&node)
}
