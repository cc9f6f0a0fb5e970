//! The metadata from which an OpenCL runtime learns a kernel's arguments and attributes.

use std::iter;

use spirv::{AccessQualifier, Decoration, ExecutionMode, FunctionParameterAttribute as Kind, Op};

use super::decorations;
use crate::builtin::Sign;
use crate::llvm::{Context, Metadata, Value};
use crate::model::{DeclaredMode, EntryPoint, Id, Module, Type, TypeId};
use crate::translate::declaration::opaque::Opaque;
use crate::translate::target::opencl_space;
use crate::translate::{Output, Types};
use crate::{Error, Result};

/// The modes whose numbers are a kernel's metadata as they stand.
pub(crate) const MODE_NAMES: &[(ExecutionMode, &str)] = &[
    (ExecutionMode::LocalSizeHint, "work_group_size_hint"),
    (ExecutionMode::SubgroupSize, "intel_reqd_sub_group_size"),
    (ExecutionMode::MaxWorkgroupSizeINTEL, "max_work_group_size"),
    (ExecutionMode::MaxWorkDimINTEL, "max_global_work_dim"),
    (ExecutionMode::NoGlobalOffsetINTEL, "no_global_work_offset"),
    (ExecutionMode::NumSIMDWorkitemsINTEL, "num_simd_work_items"),
    (ExecutionMode::SchedulerTargetFmaxMhzINTEL, "scheduler_target_fmax_mhz"),
];

/// The most parameters that the name of a function pointer's type lists.
const MOST_NAMED: usize = 32;

pub fn describe<'c>(types: &Types<'_, 'c>, entry: &EntryPoint, kernel: Value<'c>) -> Result<()> {
    let (source, context) = (types.source, types.out.context);
    let function = source.function(entry.function);
    let parameters = &function.parameters;
    let attach = |name, each: &dyn Fn(Id) -> Metadata<'c>| {
        let nodes: Vec<_> = parameters.iter().map(|&id| each(id)).collect();
        context.attach(kernel, name, context.node(&nodes));
    };
    attach("kernel_arg_addr_space", &|id| context.number(argument_space(source, id)));
    attach("kernel_arg_access_qual", &|id| context.text(argument_access(source, id)));
    attach("kernel_arg_type", &|id| context.text(&argument_type(types, id)));
    attach("kernel_arg_type_qual", &|id| context.text(&argument_qualifiers(source, id)));
    attach("kernel_arg_base_type", &|id| context.text(&argument_type(types, id)));
    let names: Vec<_> =
        kernel.parameters().map(|parameter| context.text(&parameter.name())).collect();
    context.attach(kernel, "kernel_arg_name", context.node(&names));
    if parameters.iter().any(|&id| decorations::is_decorated(source, id)) {
        attach("spirv.ParameterDecorations", &|id| decorations::of(types, id));
    }
    if let Some(size) = source.group_size(entry) {
        context.attach(kernel, "reqd_work_group_size", context.numbers(&size));
    }
    for mode in source.modes_of(entry.function) {
        describe_mode(types.out, kernel, mode)?;
    }
    Ok(())
}

fn describe_mode<'c>(out: &Output<'c>, kernel: Value<'c>, mode: &DeclaredMode) -> Result<()> {
    let context = out.context;
    match (mode.kind, MODE_NAMES.iter().find(|(kind, _)| *kind == mode.kind)) {
        (_, Some((_, name))) => context.attach(kernel, name, context.numbers(&mode.values)),
        (ExecutionMode::VecTypeHint, _) => {
            let hint = [hinted_value(context, mode.values[0])?.as_metadata(), context.number(1)];
            context.attach(kernel, "vec_type_hint", context.node(&hint));
        }
        // These have become other metadata, or flags.
        (ExecutionMode::LocalSize | ExecutionMode::FPFastMathDefault, _) => {}
        (kind, _) => {
            let mut node = vec![kernel.as_metadata(), context.number(kind as u32)];
            node.extend(mode.values.iter().map(|&value| context.number(value)));
            out.module.add_metadata("spirv.ExecutionMode", context.node(&node));
        }
    }
    Ok(())
}

/// A value of the type that `VecTypeHint` names: its low half is the scalar, its high the length.
fn hinted_value<'c>(context: &'c Context, hint: u32) -> Result<Value<'c>> {
    let scalar = match hint & 0xffff {
        code @ 0..=3 => context.int(8 << code),
        code @ 4..=6 => context.float(1 << code),
        code => return Err(Error::invalid(format_args!("VecTypeHint has no type {code}"))),
    };
    Ok(if hint >> 16 > 1 { scalar.vector(hint >> 16) } else { scalar }.undef())
}

/// The type that the host passes, which for a struct by value is not the pointer's.
fn passed_type(source: &Module, parameter: Id) -> TypeId {
    let ty = source.type_of(parameter);
    let by_value = source.has_attribute(parameter, Kind::ByVal);
    source.pointee(ty).filter(|_| by_value).unwrap_or(ty)
}

fn argument_space(source: &Module, parameter: Id) -> u32 {
    let ty = source.type_of(parameter);
    let object = Opaque::of(source, ty).filter(|object| object.access().is_some());
    source.storage(ty).or(object.map(Opaque::storage)).map_or(0, opencl_space)
}

fn argument_access(source: &Module, parameter: Id) -> &'static str {
    match Opaque::of(source, source.type_of(parameter)).and_then(Opaque::access) {
        Some(AccessQualifier::ReadOnly) => "read_only",
        Some(AccessQualifier::WriteOnly) => "write_only",
        Some(AccessQualifier::ReadWrite) => "read_write",
        None => "none",
    }
}

fn argument_qualifiers(source: &Module, parameter: Id) -> String {
    let qualifiers = [
        ("volatile", source.has_decoration(parameter, Decoration::Volatile)),
        ("restrict", source.has_attribute(parameter, Kind::NoAlias)),
        ("pipe", matches!(source.value_type(parameter), Type::Pipe { .. })),
    ];
    let present: Vec<_> =
        qualifiers.iter().filter(|(_, has)| *has).map(|(word, _)| *word).collect();
    present.join(" ")
}

/// A kernel's integer types have no sign. So only a narrow one, by how it is extended when it is
/// passed, shows that it is unsigned.
fn argument_type(types: &Types<'_, '_>, parameter: Id) -> String {
    let is_unsigned = types.source.has_attribute(parameter, Kind::Zext);
    let sign = if is_unsigned { Sign::UNSIGNED } else { Sign::SIGNED };
    type_name(types, passed_type(types.source, parameter), sign)
}

/// As `int (*)(float)`. A function pointer among the parameters is only `function*`, since spelling
/// those out could make a name of any length.
fn function_pointer_name(types: &Types<'_, '_>, result: TypeId, parameters: &[TypeId]) -> String {
    let source = types.source;
    let name = |&ty: &TypeId| {
        let innermost = iter::successors(Some(ty), |&it| source.pointee(it)).last();
        match source.ty(innermost.unwrap_or(ty)) {
            Type::Function { .. } => "function*".into(),
            _ => type_name(types, ty, Sign::SIGNED),
        }
    };
    let names: Vec<_> = parameters.iter().map(name).collect();
    let list = if names.is_empty() { "void".into() } else { names.join(",") };
    format!("{} (*)({list})", name(&result))
}

fn type_name(types: &Types<'_, '_>, ty: TypeId, sign: Sign) -> String {
    let source = types.source;
    match *source.ty(ty) {
        Type::Pointer { pointee: Some(pointee), .. } => match source.ty(pointee) {
            Type::Function { result, parameters } if parameters.len() <= MOST_NAMED => {
                function_pointer_name(types, *result, parameters)
            }
            _ => type_name(types, pointee, Sign::SIGNED) + "*",
        },
        Type::Pointer { pointee: None, .. } => "void*".into(),
        Type::Array { .. } | Type::RuntimeArray { .. } => "array".into(),
        Type::Matrix { column, count } => format!("{}{count}", type_name(types, column, sign)),
        Type::Struct { .. } => match source.name(ty).unwrap_or_default() {
            name if name.starts_with("struct.") || name.starts_with("union.") => {
                name.replacen('.', " ", 1)
            }
            name => name.into(),
        },
        Type::Function { .. } => "function".into(),
        Type::Image(image) => image.opencl_name().unwrap_or_else(|| "image".into()) + "_t",
        Type::Sampler => "sampler_t".into(),
        Type::Pipe { .. } => "pipe".into(),
        Type::Handle(Op::TypeQueue) => "queue_t".into(),
        Type::Handle(Op::TypeEvent) => "event_t".into(),
        Type::Handle(Op::TypeDeviceEvent) => "clk_event_t".into(),
        Type::Handle(Op::TypeReserveId) => "reserve_id_t".into(),
        _ => types.c_type(ty).map(|ty| ty.with_sign(sign).opencl_name()).unwrap_or_default(),
    }
}
