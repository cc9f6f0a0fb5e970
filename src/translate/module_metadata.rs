//! The metadata of the module as a whole, and decorations that LLVM has no other place for.

use std::collections::BTreeSet;

use spirv::{Capability, Decoration, Op, SourceLanguage};

use super::Translator;
use super::fast_math::may_contract;
use crate::llvm::{Metadata, Value};
use crate::model::{EntryPoint, Id, Module, decode_string};

/// The extensions of OpenCL C that a capability shows to be in use.
const EXTENSIONS: &[(Capability, &str)] = &[
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];
const CORE_FEATURES: &[(Capability, &str)] =
    &[(Capability::Float64, "cl_doubles"), (Capability::ImageBasic, "cl_images")];

/// The decorations of an instruction that become flags, alignments or other metadata.
const EXPRESSED: &[Decoration] = &[
    Decoration::Alignment,
    Decoration::AlignmentId,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::FPFastMathMode,
    Decoration::SaturatedConversion,
    Decoration::AliasScopeINTEL,
    Decoration::NoAliasINTEL,
];

/// OpenCL C 1.2, as `OpSource` numbers it.
const DEFAULT_VERSION: u32 = 102_000;

/// The names in `OpSourceExtension`s, which come before names, decorations and functions.
fn source_extensions(source: &Module) -> BTreeSet<String> {
    let preamble = source
        .all_instructions()
        .take_while(|it| !matches!(it.op, Op::Name | Op::Decorate | Op::Function));
    preamble.filter(|it| it.op == Op::SourceExtension).map(|it| it.string(0).0).collect()
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn describe_module(&self, entries: &[&EntryPoint]) {
        let (source, context, module) = (self.source, self.out.context, &self.out.module);
        let numbers = |name, numbers: &[u32]| module.add_metadata(name, context.numbers(numbers));
        numbers("spirv.MemoryModel", &[source.addressing as u32, source.memory_model as u32]);
        if may_contract(source, entries) {
            module.add_empty_metadata("opencl.enable.FP_CONTRACT");
        }
        let (language, version) = source.source.unwrap_or((SourceLanguage::Unknown, 0));
        numbers("spirv.Source", &[language as u32, version]);
        let is_opencl = matches!(language, SourceLanguage::OpenCL_C | SourceLanguage::OpenCL_CPP);
        let version = if is_opencl && version != 0 { version } else { DEFAULT_VERSION };
        numbers("opencl.spir.version", if version <= DEFAULT_VERSION { &[1, 2] } else { &[2, 0] });
        numbers("opencl.ocl.version", &[version / 100_000, version / 1000 % 100]);
        for (name, table, mut used) in [
            ("opencl.used.extensions", EXTENSIONS, source_extensions(source)),
            ("opencl.used.optional.core.features", CORE_FEATURES, BTreeSet::new()),
        ] {
            let implied = table.iter().filter(|(capability, _)| source.has_capability(*capability));
            used.extend(implied.map(|(_, name)| name.to_string()));
            let used: Vec<_> = used.iter().map(|name| context.text(name)).collect();
            module.add_metadata(name, context.node(&used));
        }
        let generator = <[u16; 2]>::from(source.generator());
        let generator = generator.map(|half| context.int(16).const_int(half.into()).as_metadata());
        module.add_metadata("spirv.Generator", context.node(&generator));
    }

    pub(super) fn keep_decorations(&self, id: Id, value: Value<'c>) {
        if !self.out.is_native() && self.source.decorations(id).next().is_some() {
            self.out.context.attach(value, "spirv.Decorations", self.decorations_node(id));
        }
    }

    /// Keeps an instruction's decorations, if it has one that the IR does not express.
    pub(super) fn describe_result(&self, id: Id, value: Value<'c>) {
        let is_lost = |(kind, _)| !EXPRESSED.contains(&kind);
        if self.source.decorations(id).any(is_lost) && value.opcode().is_some() {
            self.keep_decorations(id, value);
        }
    }

    /// A list of nodes, each a decoration's number and then its operands.
    pub(super) fn decorations_node(&self, id: Id) -> Metadata<'c> {
        self.decoration_list(self.source.decorations(id))
    }

    pub(super) fn decoration_list<'w>(
        &self,
        all: impl Iterator<Item = (Decoration, &'w [u32])>,
    ) -> Metadata<'c> {
        let context = self.out.context;
        let node = |(kind, operands): (Decoration, &[u32])| {
            let mut node = vec![context.number(kind as u32)];
            let mut numbers = operands;
            match kind {
                // An id means nothing outside its module.
                Decoration::AlignmentId
                | Decoration::MaxByteOffsetId
                | Decoration::UniformId
                | Decoration::CounterBuffer
                | Decoration::AliasScopeINTEL
                | Decoration::NoAliasINTEL => {
                    return None;
                }
                Decoration::LinkageAttributes
                | Decoration::UserSemantic
                | Decoration::UserTypeGOOGLE => {
                    let text;
                    (text, numbers) = decode_string(operands);
                    node.push(context.text(&text));
                }
                _ => {}
            }
            node.extend(numbers.iter().map(|&number| context.number(number)));
            Some(context.node(&node))
        };
        context.node(&all.filter_map(node).collect::<Vec<_>>())
    }
}
