//! The metadata of the module as a whole.

use std::collections::BTreeSet;

use spirv::{Capability, Op, SourceLanguage};

use crate::model::{EntryPoint, Module};
use crate::translate::Translator;
use crate::translate::instruction::fast_math::may_contract;

/// The extensions of OpenCL C that a capability shows to be in use.
const EXTENSIONS: &[(Capability, &str)] = &[
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];
const CORE_FEATURES: &[(Capability, &str)] =
    &[(Capability::Float64, "cl_doubles"), (Capability::ImageBasic, "cl_images")];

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
    pub fn describe_module(&self, entries: &[&EntryPoint]) {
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
}
