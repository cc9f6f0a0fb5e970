//! IR for LLVM's NVPTX and AMDGPU back ends.
//!
//! It starts from what lowering for a CPU starts from: the native dialect, and the library's bodies
//! for the built-ins. A GPU has in hardware the few primitives that the vectoriser has to emulate,
//! so nothing is widened. `docs/gpu-targets.md` describes the result.

mod builtins;
mod combine;
mod exchange;
mod intrinsics;
mod kernel;
mod memory;
mod target;

pub use target::Gpu;

use spirv::ExecutionModel;

use self::builtins::GpuBuiltins;
use self::kernel::{Kernel, Kernels};
use self::memory::Unplaced;
use self::target::Vendor;
use crate::abi::{ParameterKind, Signature};
use crate::llvm::{self, AttributePlace, Context, OwnedModule, Value};
use crate::model::{EntryPoint, Module};
use crate::scalar::{check_inlined_size, inline, large_values};
use crate::translate::{self, Declared, Entries};
use crate::{Error, Limits, Result, TranslateOptions, Translation};

const TIDY: &str = "function(sroa,early-cse,simplifycfg)";

impl Module {
    /// Translates kernels or compute shaders into IR that `llc` compiles for a GPU.
    ///
    /// Of the options, only `entry` and `optimize` apply.
    ///
    /// ```no_run
    /// let module = spirl::Module::parse(&std::fs::read("kernel.spv")?)?;
    /// let gpu = spirl::Gpu::new("nvptx64", Some("sm_90"))?;
    /// std::fs::write("kernel.bc", module.translate_for(&gpu, &Default::default())?.bitcode())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn translate_for(&self, gpu: &Gpu, options: &TranslateOptions) -> Result<Translation> {
        let entries: Vec<_> = match (&options.entry, &self.entry_points[..]) {
            (None, [_, ..]) => self.entry_points.iter().collect(),
            (name, _) => vec![self.entry_point(name.as_deref())?],
        };
        let module = OwnedModule::build(|context| {
            let module = build(context, self, &entries, gpu)?;
            if options.optimize {
                run(&module, "default<O2>,function(infer-address-spaces,dce)")?;
            }
            module.verify().map_err(Error::internal)?;
            Ok(module)
        })?;
        Ok(Translation::of(module))
    }
}

fn build<'c>(
    context: &'c Context,
    source: &Module,
    entries: &[&EntryPoint],
    gpu: &Gpu,
) -> Result<llvm::Module<'c>> {
    let signatures = entries.iter().map(|entry| signature(gpu, source, entry));
    let signatures = signatures.collect::<Result<Vec<_>>>()?;
    let Entries { module, functions, builtins: declared, variables } =
        translate::native_for_gpu(context, source, entries, gpu.family.layout)?;
    large_values::fit(&module, &functions, &variables, &source.limits)?;
    let mut builtins = GpuBuiltins::new(gpu, &module, source);
    for Declared { function, builtin, first_use } in &declared {
        builtins.define(*function, builtin).map_err(|error| source.blame(*first_use, error))?;
    }
    builtins.rename_maths();
    let GpuBuiltins { variables: added, size_queries, .. } = builtins;
    let added = added.iter().map(|variable| variable.global).collect();
    let unplaced = Unplaced::sort(gpu, source, &module, &variables, added)?;

    let (writer, mut kernels) = (Kernels { gpu, source, module: &module }, Vec::new());
    for ((entry, signature), &body) in entries.iter().zip(&signatures).zip(&functions) {
        let kernel = writer.write(entry, signature, body);
        kernels.push(kernel.map_err(|error| source.blame(entry.offset, error))?);
    }
    defined(&module).for_each(|function| prepare(gpu, &module, function));
    functions.iter().for_each(|&body| inline(&module, body));
    if !unplaced.is_empty() {
        inline_everything(&module, &kernels, &source.limits)?;
    }
    run(&module, "always-inline")?;
    kernels.iter().try_for_each(|kernel| unplaced.place(&module, kernel))?;
    run(&module, TIDY)?;
    memory::answer_size_queries(&size_queries)?;
    // LLVM's NVPTX back end ends the process on these, for want of a runtime to call.
    if gpu.vendor() == Vendor::Nvidia
        && defined(&module).flat_map(Value::instructions).any(Value::converts_wide_integer)
    {
        return Err(gpu.refuse("a conversion between a float and an integer of over 64 bits"));
    }

    let (family, stack) = (gpu.family, gpu.family.stack_space);
    let spaces = if stack == 0 { String::new() } else { format!("-A{stack}-G1") };
    module.retarget(family.triple, &format!("{}{spaces}", family.layout));
    memory::move_allocations(gpu, &module, &source.limits)?;
    run(&module, "globaldce,function(infer-address-spaces,dce)")?;
    Ok(module)
}

fn signature(gpu: &Gpu, source: &Module, entry: &EntryPoint) -> Result<Signature> {
    if !matches!(entry.model, ExecutionModel::Kernel | ExecutionModel::GLCompute) {
        return Err(
            source.blame(entry.offset, gpu.refuse(format_args!("a {:?} shader", entry.model)))
        );
    }
    let signature = Signature::new(source, entry)?;
    for parameter in &signature.parameters {
        let what = match parameter.kind {
            _ if parameter.array_index.is_some() => "an array of descriptors",
            ParameterKind::Buffer | ParameterKind::Local | ParameterKind::Value => continue,
            ParameterKind::Sampler => "a sampler",
            _ => "an image",
        };
        return Err(source.blame_id(parameter.id, gpu.refuse(what)));
    }
    Ok(signature)
}

fn defined<'c>(module: &llvm::Module<'c>) -> impl Iterator<Item = Value<'c>> + use<'c> {
    module.functions().filter(|function| !function.is_declaration())
}

/// Readies any function for the GPU.
fn prepare<'c>(gpu: &Gpu, module: &llvm::Module<'c>, function: Value<'c>) {
    let context = module.context;
    let mut attributes = vec![
        context.attribute("nounwind", 0),
        context.text_attribute("target-cpu", gpu.processor),
        // A device has no C library for LLVM to call.
        context.text_attribute("no-builtins", ""),
    ];
    // Any function may reach a barrier, but for the library's that touch no memory.
    attributes.extend((!function.is_pure_function()).then(|| context.attribute("convergent", 0)));
    attributes.into_iter().for_each(|it| function.add_attribute(AttributePlace::Function, it));
    if function.convention() != gpu.family.kernel_convention {
        memory::copy_parameters(module, function);
    }
}

/// A variable whose address only a kernel knows cannot be reached from another function.
fn inline_everything<'c>(
    module: &llvm::Module<'c>,
    kernels: &[Kernel<'c>],
    limits: &Limits,
) -> Result<()> {
    defined(module).filter(|it| it.is_internal()).for_each(|function| inline(module, function));
    check_inlined_size(limits, &kernels.iter().map(|it| it.function).collect::<Vec<_>>())
}

fn run(module: &llvm::Module<'_>, pipeline: &str) -> Result<()> {
    module
        .verify()
        .and_then(|()| module.run_passes_for_any_target(pipeline))
        .map_err(Error::internal)
}
