//! The metadata from which an OpenCL runtime learns a kernel's arguments and attributes.

use std::iter;

use spirv::{AccessQualifier, Decoration, ExecutionMode, FunctionParameterAttribute as Kind, Op};

use crate::builtin::Sign;
use crate::llvm::{Metadata, Value};
use crate::model::{EntryPoint, Id, Mode, Type, TypeId};
use crate::translate::Translator;
use crate::translate::declaration::opaque::{Opaque, image_name};
use crate::translate::target::opencl_space;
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

impl<'c> Translator<'_, 'c> {
    pub fn describe_kernel(&self, entry: &EntryPoint, kernel: Value<'c>) -> Result<()> {
        let (source, context) = (self.source, self.out.context);
        let function = source.function(entry.function);
        let parameters = &function.parameters;
        let attach = |name, each: &dyn Fn(Id) -> Metadata<'c>| {
            let nodes: Vec<_> = parameters.iter().map(|&id| each(id)).collect();
            context.attach(kernel, name, context.node(&nodes));
        };
        attach("kernel_arg_addr_space", &|id| context.number(self.argument_space(id)));
        attach("kernel_arg_access_qual", &|id| context.text(self.argument_access(id)));
        attach("kernel_arg_type", &|id| context.text(&self.argument_type(id)));
        attach("kernel_arg_type_qual", &|id| context.text(&self.argument_qualifiers(id)));
        attach("kernel_arg_base_type", &|id| context.text(&self.argument_type(id)));
        let names: Vec<_> =
            kernel.parameters().map(|parameter| context.text(&parameter.name())).collect();
        context.attach(kernel, "kernel_arg_name", context.node(&names));
        if parameters.iter().any(|&id| self.is_decorated(id)) {
            attach("spirv.ParameterDecorations", &|id| self.decorations_node(id));
        }
        if let Some(size) = source.group_size(entry) {
            context.attach(kernel, "reqd_work_group_size", context.numbers(&size));
        }
        source.modes_of(entry.function).iter().try_for_each(|mode| self.describe_mode(kernel, mode))
    }

    fn describe_mode(&self, kernel: Value<'c>, mode: &Mode) -> Result<()> {
        let context = self.out.context;
        match (mode.kind, MODE_NAMES.iter().find(|(kind, _)| *kind == mode.kind)) {
            (_, Some((_, name))) => context.attach(kernel, name, context.numbers(&mode.values)),
            (ExecutionMode::VecTypeHint, _) => {
                let hint = [self.hinted_value(mode.values[0])?.as_metadata(), context.number(1)];
                context.attach(kernel, "vec_type_hint", context.node(&hint));
            }
            // These have become other metadata, or flags.
            (ExecutionMode::LocalSize | ExecutionMode::FPFastMathDefault, _) => {}
            (kind, _) => {
                let numbers = [kind as u32].into_iter().chain(mode.values.iter().copied());
                let numbers = numbers.map(|number| context.number(number));
                let node: Vec<_> = [kernel.as_metadata()].into_iter().chain(numbers).collect();
                self.out.module.add_metadata("spirv.ExecutionMode", context.node(&node));
            }
        }
        Ok(())
    }

    /// A value of the type that `VecTypeHint` names: its low half is the scalar, its high the length.
    fn hinted_value(&self, hint: u32) -> Result<Value<'c>> {
        let scalar = match hint & 0xffff {
            code @ 0..=3 => self.out.context.int(8 << code),
            code @ 4..=6 => self.out.context.float(1 << code),
            code => return Err(Error::invalid(format_args!("VecTypeHint has no type {code}"))),
        };
        Ok(if hint >> 16 > 1 { scalar.vector(hint >> 16) } else { scalar }.undef())
    }

    /// The type that the host passes, which for a struct by value is not the pointer's.
    fn passed_type(&self, parameter: Id) -> TypeId {
        let ty = self.source.type_of(parameter);
        let by_value = self.source.has_attribute(parameter, Kind::ByVal);
        self.source.pointee(ty).filter(|_| by_value).unwrap_or(ty)
    }

    fn argument_space(&self, parameter: Id) -> u32 {
        let ty = self.source.type_of(parameter);
        let object = Opaque::of(self.source, ty).filter(|object| object.access().is_some());
        self.source.storage(ty).or(object.map(Opaque::storage)).map_or(0, opencl_space)
    }

    fn argument_access(&self, parameter: Id) -> &'static str {
        match Opaque::of(self.source, self.source.type_of(parameter)).and_then(Opaque::access) {
            Some(AccessQualifier::ReadOnly) => "read_only",
            Some(AccessQualifier::WriteOnly) => "write_only",
            Some(AccessQualifier::ReadWrite) => "read_write",
            None => "none",
        }
    }

    fn argument_qualifiers(&self, parameter: Id) -> String {
        let source = self.source;
        let qualifiers = [
            ("volatile", source.has_decoration(parameter, Decoration::Volatile)),
            ("restrict", source.has_attribute(parameter, Kind::NoAlias)),
            ("pipe", matches!(source.value_type(parameter), Type::Pipe { .. })),
        ];
        let present: Vec<_> =
            qualifiers.iter().filter(|(_, has)| *has).map(|(word, _)| *word).collect();
        present.join(" ")
    }

    /// Only the extension of a narrow integer tells that it is unsigned.
    fn argument_type(&self, parameter: Id) -> String {
        let unsigned = self.source.has_attribute(parameter, Kind::Zext);
        self.type_name(
            self.passed_type(parameter),
            if unsigned { Sign::UNSIGNED } else { Sign::SIGNED },
        )
    }

    /// A function pointer among the parts is not spelled out, as such a name could grow without bound.
    fn function_pointer_name(&self, result: TypeId, parameters: &[TypeId]) -> String {
        let name = |&ty: &TypeId| {
            let innermost = iter::successors(Some(ty), |&it| self.source.pointee(it)).last();
            match self.source.ty(innermost.unwrap_or(ty)) {
                Type::Function { .. } => "function*".into(),
                _ => self.type_name(ty, Sign::SIGNED),
            }
        };
        let names: Vec<_> = parameters.iter().map(name).collect();
        let list = if names.is_empty() { "void".into() } else { names.join(",") };
        format!("{} (*)({list})", name(&result))
    }

    fn type_name(&self, ty: TypeId, sign: Sign) -> String {
        match *self.source.ty(ty) {
            Type::Pointer { pointee: Some(pointee), .. } => match self.source.ty(pointee) {
                Type::Function { result, parameters } if parameters.len() <= MOST_NAMED => {
                    self.function_pointer_name(*result, parameters)
                }
                _ => self.type_name(pointee, Sign::SIGNED) + "*",
            },
            Type::Pointer { pointee: None, .. } => "void*".into(),
            Type::Array { .. } | Type::RuntimeArray { .. } => "array".into(),
            Type::Matrix { column, count } => format!("{}{count}", self.type_name(column, sign)),
            Type::Struct { .. } => match self.source.name(ty).unwrap_or_default() {
                name if name.starts_with("struct.") || name.starts_with("union.") => {
                    name.replacen('.', " ", 1)
                }
                name => name.into(),
            },
            Type::Function { .. } => "function".into(),
            Type::Image(image) => image_name(image).unwrap_or_else(|| "image".into()) + "_t",
            Type::Sampler => "sampler_t".into(),
            Type::Pipe { .. } => "pipe".into(),
            Type::Handle(Op::TypeQueue) => "queue_t".into(),
            Type::Handle(Op::TypeEvent) => "event_t".into(),
            Type::Handle(Op::TypeDeviceEvent) => "clk_event_t".into(),
            Type::Handle(Op::TypeReserveId) => "reserve_id_t".into(),
            _ => self.c_type(ty).map(|ty| ty.with_sign(sign).opencl_name()).unwrap_or_default(),
        }
    }
}
