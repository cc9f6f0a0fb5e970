//! The metadata of the module as a whole.

use std::collections::BTreeSet;

use spirv::{Capability, Op, SourceLanguage};

use crate::model::{EntryPoint, Module};
use crate::translate::Output;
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

pub fn describe(source: &Module, out: &Output<'_>, entries: &[&EntryPoint]) {
    let (context, module) = (out.context, &out.module);
    let numbers = |name, numbers: &[u32]| module.add_metadata(name, context.numbers(numbers));
    describe_memory_model(source, out);
    if may_contract(source, entries) {
        module.add_empty_metadata("opencl.enable.FP_CONTRACT");
    }
    describe_language(source, out);
    let (language, version) = language(source);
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

pub fn describe_memory_model(source: &Module, out: &Output<'_>) {
    let numbers = [source.addressing as u32, source.memory_model as u32];
    out.module.add_metadata("spirv.MemoryModel", out.context.numbers(&numbers));
}

pub fn describe_language(source: &Module, out: &Output<'_>) {
    let (language, version) = language(source);
    out.module.add_metadata("spirv.Source", out.context.numbers(&[language as u32, version]));
}

fn language(source: &Module) -> (SourceLanguage, u32) {
    source.source.unwrap_or((SourceLanguage::Unknown, 0))
}
