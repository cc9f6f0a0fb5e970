//! Decorations that LLVM has no other place for, as metadata.

use spirv::Decoration;

use crate::llvm::{Metadata, Value};
use crate::model::{Id, decode_string, unlisted};
use crate::translate::Translator;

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

impl<'c> Translator<'_, 'c> {
    pub fn is_decorated(&self, id: Id) -> bool {
        self.source.decorations(id).next().is_some() || self.source.unlisted.contains_key(&id)
    }

    pub fn keep_decorations(&self, id: Id, value: Value<'c>) {
        if !self.out.is_native() && self.is_decorated(id) {
            self.out.context.attach(value, "spirv.Decorations", self.decorations_node(id));
        }
    }

    /// Keeps the decorations of an instruction or a function, if the IR does not express them all.
    pub fn describe_result(&self, id: Id, value: Value<'c>) {
        let is_lost = |(kind, _)| !EXPRESSED.contains(&kind);
        if (self.source.decorations(id).any(is_lost) || self.source.unlisted.contains_key(&id))
            && (value.opcode().is_some() || self.source.as_function(id).is_some())
        {
            self.keep_decorations(id, value);
        }
    }

    /// A list of nodes, each a decoration's number and then its operands.
    pub fn decorations_node(&self, id: Id) -> Metadata<'c> {
        let unlisted = self.source.unlisted_decorations(id).map(|(number, operands)| {
            let strings = (number == unlisted::HOST_ACCESS).then_some(1);
            self.decoration_node(number, operands, strings)
        });
        let nodes = self.decoration_nodes(self.source.decorations(id)).chain(unlisted);
        self.out.context.node(&nodes.collect::<Vec<_>>())
    }

    pub fn decoration_list<'w>(
        &self,
        all: impl Iterator<Item = (Decoration, &'w [u32])>,
    ) -> Metadata<'c> {
        self.out.context.node(&self.decoration_nodes(all).collect::<Vec<_>>())
    }

    fn decoration_nodes<'w>(
        &self,
        all: impl Iterator<Item = (Decoration, &'w [u32])>,
    ) -> impl Iterator<Item = Metadata<'c>> {
        use Decoration::*;
        all.filter_map(|(kind, operands)| {
            let strings = match kind {
                // An id means nothing outside its module.
                AlignmentId | MaxByteOffsetId | UniformId | CounterBuffer | AliasScopeINTEL
                | NoAliasINTEL => return None,
                LinkageAttributes | UserSemantic | UserTypeGOOGLE | MemoryALTERA | MergeALTERA => {
                    Some(0)
                }
                HostAccessINTEL => Some(1),
                _ => None,
            };
            Some(self.decoration_node(kind as u32, operands, strings))
        })
    }

    /// `strings` is the index of the first operand that is a string.
    fn decoration_node(
        &self,
        kind: u32,
        mut words: &[u32],
        strings: Option<usize>,
    ) -> Metadata<'c> {
        let context = self.out.context;
        let count = if kind == Decoration::MergeALTERA as u32 { 2 } else { 1 };
        let mut node = vec![context.number(kind)];
        while let [number, ref rest @ ..] = *words {
            if strings.is_some_and(|first| (first..first + count).contains(&(node.len() - 1))) {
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
}
