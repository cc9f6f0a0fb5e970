//! The kernel of an entry point: its parameters, its bounds, and the call of the entry's function.

use spirv::ExecutionMode;

use super::target::{GLOBAL_SPACE, Gpu, LOCAL_SPACE, MOST_GROUP_ITEMS, Vendor};
use crate::Result;
use crate::abi::{Parameter, ParameterKind, SCRATCH_ALIGNMENT, Signature};
use crate::llvm::{self, AttributePlace, Builder, Opcode, Type, Value};
use crate::model::{EntryPoint, Id, Module};

/// Where an AMD kernel's arguments lie.
const AMD_ARGUMENT_SPACE: u32 = 4;
/// The most that Vulkan's layouts ask for, which is that of a `dvec4`.
const PUSH_ALIGNMENT: u32 = 32;
const DYNAMIC_LOCAL: &str = "spirl_dynamic_local";

/// How a kernel takes something.
#[derive(Clone, Copy)]
enum ParameterMode<'c> {
    Value(Type<'c>),
    /// A struct or a block, with its alignment.
    Copy(Type<'c>, u32),
    Buffer,
    /// The size of the buffer before it.
    Size,
    Local,
}

struct KernelParameter<'p, 'c> {
    parameter: &'p Parameter,
    mode: ParameterMode<'c>,
}

pub(super) struct Kernel<'c> {
    pub function: Value<'c>,
    /// The generic address of each of a shader's resources.
    pub resources: Vec<(Id, Value<'c>)>,
    /// Does nothing, and marks the place between those addresses and the entry's code.
    pub start: Value<'c>,
}

pub(super) struct Kernels<'a, 'c> {
    pub gpu: &'a Gpu,
    pub source: &'a Module,
    pub module: &'a llvm::Module<'c>,
}

impl<'c> Kernels<'_, 'c> {
    pub fn write(
        &self,
        entry: &EntryPoint,
        signature: &Signature,
        body: Value<'c>,
    ) -> Result<Kernel<'c>> {
        let (context, parameters) = (self.module.context, self.parameters(signature, body));
        let types: Vec<_> =
            parameters.iter().map(|taken| self.parameter_type(taken.mode)).collect();
        let function =
            self.module.add_function(&entry.name, context.void().function(&types, false));
        let is_identifier =
            entry.name.chars().all(|it| it.is_ascii_alphanumeric() || "_$".contains(it))
                && entry.name.starts_with(|it: char| !it.is_ascii_digit());
        if !is_identifier
            || entry.name.starts_with("__nv_")
            || entry.name.starts_with("__ocml_")
            || function.name() != entry.name
        {
            return Err(self.gpu.refuse(format_args!("the name {:?} for a kernel", entry.name)));
        }
        function.set_convention(self.gpu.family.kernel_convention);
        self.bound(entry, function)?;
        let builder = Builder::new(context);
        builder.at_end(context.append_block(function, ""));
        let (mut arguments, mut places) = (Vec::new(), Vec::new());
        for (index, taken) in (0..).zip(&parameters) {
            let argument = self.receive(&builder, function, index, taken);
            arguments.extend(argument);
            places.extend(argument.map(|address| (taken.parameter.binding, address)));
        }
        let mut resources = Vec::new();
        if !self.source.is_kernel() {
            arguments.clear();
            let places: rustc_hash::FxHashMap<_, _> = places.into_iter().collect();
            resources.extend(signature.parameters.iter().map(|it| (it.id, places[&it.binding])));
        }
        let start = builder.freeze(context.i32(0));
        builder.call(body, &arguments);
        builder.ret(None);
        Ok(Kernel { function, resources, start })
    }

    fn parameters<'p>(
        &self,
        signature: &'p Signature,
        body: Value<'c>,
    ) -> Vec<KernelParameter<'p, 'c>> {
        let (context, is_kernel) = (self.module.context, self.source.is_kernel());
        let mut parameters: Vec<KernelParameter> = Vec::new();
        for (index, parameter) in (0..).zip(&signature.parameters) {
            // Variables that share a binding share its parameters.
            if !is_kernel
                && parameters.last().is_some_and(|it| it.parameter.binding == parameter.binding)
            {
                continue;
            }
            let mode = match parameter.kind {
                ParameterKind::Buffer => ParameterMode::Buffer,
                ParameterKind::Local => ParameterMode::Local,
                _ if !is_kernel => {
                    ParameterMode::Copy(context.int(8).array(parameter.bytes), PUSH_ALIGNMENT)
                }
                _ => match body.copied_parameter(index) {
                    Some((ty, stated)) => {
                        ParameterMode::Copy(ty, stated.max(self.module.layout().alignment(ty)))
                    }
                    None => ParameterMode::Value(body.parameter(index).ty()),
                },
            };
            parameters.push(KernelParameter { parameter, mode });
            if !is_kernel && matches!(mode, ParameterMode::Buffer) {
                parameters.push(KernelParameter { parameter, mode: ParameterMode::Size });
            }
        }
        parameters
    }

    fn parameter_type(&self, mode: ParameterMode<'c>) -> Type<'c> {
        let context = self.module.context;
        match (mode, self.gpu.vendor()) {
            (ParameterMode::Value(ty), _) => ty,
            (ParameterMode::Buffer, _) => context.pointer(GLOBAL_SPACE),
            (ParameterMode::Size, _) => context.int(64),
            (ParameterMode::Copy(..), Vendor::Nvidia) => context.pointer(0),
            (ParameterMode::Copy(..), Vendor::Amd) => context.pointer(AMD_ARGUMENT_SPACE),
            // CUDA has one block of dynamic local memory, so a parameter is an offset into it.
            (ParameterMode::Local, Vendor::Nvidia) => context.int(32),
            (ParameterMode::Local, Vendor::Amd) => context.pointer(LOCAL_SPACE),
        }
    }

    /// Describes a parameter, and gives it as the entry's code wants it.
    fn receive(
        &self,
        builder: &Builder<'c>,
        kernel: Value<'c>,
        index: u32,
        taken: &KernelParameter<'_, 'c>,
    ) -> Option<Value<'c>> {
        let (context, value) = (self.module.context, kernel.parameter(index));
        let (name, generic) = (taken.parameter.name.replacen('%', "id", 1), context.pointer(0));
        let add = |attribute| kernel.add_attribute(AttributePlace::Parameter(index), attribute);
        value.set_name(&format!(
            "{name}{}",
            if matches!(taken.mode, ParameterMode::Size) { ".bytes" } else { "" }
        ));
        let address = match (taken.mode, self.gpu.vendor()) {
            (ParameterMode::Size, _) => return None,
            (ParameterMode::Value(_), _) => return Some(value),
            (ParameterMode::Local, Vendor::Nvidia) => builder.offset(self.dynamic_local(), value),
            (ParameterMode::Copy(ty, alignment), vendor) => {
                add(context
                    .type_attribute(if vendor == Vendor::Amd { "byref" } else { "byval" }, ty));
                add(context.attribute("align", alignment.into()));
                value
            }
            (ParameterMode::Buffer | ParameterMode::Local, _) => value,
        };
        Some(builder.cast(Opcode::AddrSpaceCast, address, generic))
    }

    fn dynamic_local(&self) -> Value<'c> {
        self.module.symbol(DYNAMIC_LOCAL).filter(|it| it.is_global_variable()).unwrap_or_else(
            || {
                let ty = self.module.context.int(8).array(0);
                let global = self.module.add_global(DYNAMIC_LOCAL, ty, LOCAL_SPACE);
                global.set_alignment(SCRATCH_ALIGNMENT as u32);
                global
            },
        )
    }

    /// Tells the back end how large a work-group is, which decides the registers that it may use.
    fn bound(&self, entry: &EntryPoint, kernel: Value<'c>) -> Result<()> {
        let (context, size) = (self.module.context, self.source.group_size(entry));
        let lanes = self.source.mode(entry.function, ExecutionMode::SubgroupSize);
        if let Some(&[lanes]) = lanes.filter(|&lanes| lanes != [self.gpu.lanes]) {
            return Err(self.gpu.refuse(format_args!("a sub-group size of {lanes}")));
        }
        let items = size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        if let Some(items) = items.filter(|items| !(1..=MOST_GROUP_ITEMS).contains(items)) {
            return Err(self.gpu.refuse(format_args!("a work-group of {items} items")));
        }
        let (least, most) = items.map_or((1, MOST_GROUP_ITEMS), |items| (items, items));
        let (key, value) = match (self.gpu.vendor(), size) {
            (Vendor::Nvidia, Some([x, y, z])) => ("nvvm.reqntid", format!("{x},{y},{z}")),
            (Vendor::Nvidia, None) => return Ok(()),
            (Vendor::Amd, _) => ("amdgpu-flat-work-group-size", format!("{least},{most}")),
        };
        kernel.add_attribute(AttributePlace::Function, context.text_attribute(key, &value));
        size.inspect(|size| context.attach(kernel, "reqd_work_group_size", context.numbers(size)));
        Ok(())
    }
}
