//! Checks what stands outside functions: constants, variables, entry points and decorations.

use rustc_hash::FxHashSet;
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel, FunctionParameterAttribute, LinkageType,
    StorageClass,
};

use super::operands::{self, check_alignment, has_type};
use super::{composite, memory};
use crate::model::{
    Annotation, Constant, ConstantValue, EntryPoint, Id, Module, Type, TypeId, Variable,
};
use crate::{Error, Result};

pub(super) fn check(module: &Module) -> Result<()> {
    for constant in &module.constants {
        check_constant(module, constant).map_err(|error| module.blame_id(constant.id, error))?;
    }
    for variable in &module.variables {
        check_variable(module, variable).map_err(|error| module.blame_id(variable.id, error))?;
    }
    for annotation in &module.annotations {
        check_annotation(module, annotation)
            .map_err(|error| module.blame_id(annotation.target, error))?;
    }
    if module.entry_points.is_empty() && !module.has_capability(Capability::Linkage) {
        return Err(Error::invalid(
            "the module has no entry point and is not a library; it may be cut off",
        ));
    }
    let mut names = FxHashSet::default();
    for entry in &module.entry_points {
        let blame = |error| module.blame(entry.offset, error);
        check_entry_point(module, entry).map_err(blame)?;
        if !names.insert((entry.model, &entry.name)) {
            let problem = "an earlier entry point has the same name and execution model";
            return Err(blame(Error::invalid(problem)));
        }
    }
    match module.modes.iter().find(|mode| module.as_function(mode.function).is_none()) {
        Some(mode) => {
            Err(module.blame(mode.offset, module.unexpected(mode.function, "a function")))
        }
        None => Ok(()),
    }
}

/// Checks that `id` is a constant, or a variable outside any function.
fn global_value(module: &Module, id: Id) -> Result<()> {
    match module.constant(id) {
        Some(_) => Ok(()),
        None => {
            operands::value(module, id, |id| Err(module.unexpected(id, "a constant or a variable")))
        }
    }
}

fn check_constant(module: &Module, constant: &Constant) -> Result<()> {
    let ty = memory::sized(module, constant.ty)?;
    let require = |fits: bool, expected| {
        if fits { Ok(()) } else { Err(module.unexpected(ty.into(), expected)) }
    };
    match constant.value {
        ConstantValue::Composite(ref parts) => {
            parts.iter().try_for_each(|&part| global_value(module, part))?;
            composite::parts(module, ty, parts)
        }
        ConstantValue::Replicated(part) => {
            operands::check_value_type(module, ty)?;
            global_value(module, part)?;
            composite::replicated(module, ty, part)
        }
        ConstantValue::Sampler { .. } => require(*module.ty(ty) == Type::Sampler, "a sampler type"),
        ConstantValue::PipeStorage { .. } => {
            require(*module.ty(ty) == Type::Handle(spirv::Op::TypePipeStorage), "OpTypePipeStorage")
        }
        ConstantValue::FunctionPointer(function) => {
            module
                .as_function(function)
                .ok_or_else(|| module.unexpected(function, "a function"))?;
            require(module.storage(ty).is_some(), "a pointer type")
        }
        ConstantValue::Expression => super::expression(module, constant.id),
        _ => Ok(()),
    }
}

fn check_variable(module: &Module, variable: &Variable) -> Result<()> {
    use StorageClass::{CrossWorkgroup, Function, Generic, Private, UniformConstant, Workgroup};
    let Variable { id, storage, contents, initializer } = *variable;
    if module.storage(module.type_of(id)) != Some(storage) {
        return Err(Error::invalid("its storage class is not that of its type"));
    }
    if storage == Generic || storage == Function && !module.lists_constructors(variable) {
        return Err(Error::invalid(format_args!(
            "a variable outside a function cannot have the storage class {storage:?}"
        )));
    }
    let is_imported = matches!(module.linkage(id), Some((_, LinkageType::Import)));
    let is_allocated = matches!(storage, Private | CrossWorkgroup)
        || (module.is_kernel() && matches!(storage, UniformConstant | Workgroup));
    let needs_size = initializer.is_some() || (is_allocated && !is_imported);
    let Some(contents) = contents else {
        return if needs_size {
            Err(Error::invalid("the type of its contents is not given"))
        } else {
            Ok(())
        };
    };
    if matches!(module.ty(module.expect_type(contents.into())?), Type::Void | Type::Function { .. })
        || needs_size
    {
        memory::sized(module, contents)?;
    }
    if let Some(initializer) = initializer {
        global_value(module, initializer)?;
        has_type(module, initializer, contents)?;
    }
    module.built_in(id).map_or(Ok(()), |built_in| check_built_in(module, built_in, contents))
}

/// Checks the built-in variables that become calls when a kernel or a compute shader is lowered.
fn check_built_in(module: &Module, built_in: BuiltIn, ty: TypeId) -> Result<()> {
    use BuiltIn::*;
    let counts: &[u32] = match built_in {
        NumWorkgroups
        | WorkgroupSize
        | WorkgroupId
        | LocalInvocationId
        | GlobalInvocationId
        | GlobalSize
        | EnqueuedWorkgroupSize
        | GlobalOffset => &[3],
        LocalInvocationIndex
        | WorkDim
        | GlobalLinearId
        | SubgroupSize
        | SubgroupMaxSize
        | NumSubgroups
        | NumEnqueuedSubgroups
        | SubgroupId
        | SubgroupLocalInvocationId => &[1],
        // SPV_KHR_shader_ballot has a 64-bit integer where the core has a vector.
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            &[4, 1]
        }
        _ => return Ok(()),
    };
    if counts.contains(&module.components(ty).1)
        && matches!(module.scalar(ty), Type::Int { width: 32 | 64, .. })
    {
        return Ok(());
    }
    let (found, count) = (module.describe(ty), counts[0]);
    Err(Error::invalid(format_args!(
        "{built_in:?} has type {found}, expected {count} x i32 or i64"
    )))
}

fn check_annotation(module: &Module, annotation: &Annotation) -> Result<()> {
    let Annotation { target, member, kind, .. } = *annotation;
    if let Some(member) = member {
        let ty = module.as_type(target).map(|ty| module.ty(ty));
        if !matches!(ty, Some(Type::Struct { members }) if (member as usize) < members.len()) {
            return Err(Error::invalid(format_args!(
                "it has no member {member} to decorate with {kind:?}"
            )));
        }
    }
    match (kind, module.annotation_operands(annotation)) {
        (Decoration::Block | Decoration::BufferBlock, _)
            if let Some(ty) = module.as_type(target)
                && !matches!(module.ty(ty), Type::Struct { .. }) =>
        {
            Err(Error::invalid(format_args!("only a struct can be decorated as {kind:?}")))
        }
        (Decoration::Alignment, &[stated, ..]) => {
            check_alignment(module, module.meant_alignment(stated))
        }
        (Decoration::AlignmentId, &[id, ..]) => {
            check_alignment(module, module.expect_constant_u32(Id(id))?)
        }
        (Decoration::MaxByteOffsetId, &[id, ..]) if module.constant_u64(Id(id)).is_none() => {
            Err(module.unexpected(Id(id), "an integer constant"))
        }
        _ => Ok(()),
    }
}

fn check_entry_point(module: &Module, entry: &EntryPoint) -> Result<()> {
    if module.defining(entry.function).is_none() {
        return Err(Error::invalid(format_args!(
            "{} is not defined; the module may be cut off",
            entry.function
        )));
    }
    let function = module
        .as_function(entry.function)
        .ok_or_else(|| module.unexpected(entry.function, "a function"))?;
    let is_kernel = entry.model == ExecutionModel::Kernel;
    let is_sret = |&id: &Id| module.has_attribute(id, FunctionParameterAttribute::Sret);
    let require =
        |holds: bool, problem: &str| if holds { Ok(()) } else { Err(Error::invalid(problem)) };
    require(!entry.name.is_empty(), "an entry point needs a name")?;
    require(!function.blocks.is_empty(), "an entry point needs a body")?;
    require(*module.ty(function.result) == Type::Void, "an entry point must return void")?;
    require(
        !function.parameters.iter().any(is_sret),
        "an entry point has no result for an Sret parameter to hold",
    )?;
    require(
        is_kernel || function.parameters.is_empty(),
        "a shader's entry point cannot have parameters",
    )?;
    require(
        is_kernel == module.is_kernel(),
        "kernels, and only they, have the memory model OpenCL",
    )?;
    match entry.interface.iter().find(|&&id| module.variable(id).is_none()) {
        Some(&id) => Err(module.unexpected(id, "a variable outside any function")),
        None => Ok(()),
    }
}
