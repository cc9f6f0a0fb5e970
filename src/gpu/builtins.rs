//! Gives built-ins the library's bodies, and what those call the GPU's meaning.

use spirv::{MemorySemantics, Op, OpenclStd100Op, Scope, StorageClass};

use super::exchange::update_by_exchange;
use super::intrinsics::Device;
use super::target::{Gpu, Vendor};
use crate::builtin::{Builtin, Operation};
use crate::library::group::{self, Host};
use crate::library::{Features, LibmFunction};
use crate::llvm::{AtomicOrdering, AttributePlace, Builder, Module, Opcode, Value};
use crate::llvm::{FloatPredicate, IntPredicate};
use crate::model::{self, Quirk, Quirks};
use crate::primitive::{Global, Primitive, Primitives};
use crate::scalar::inline;
use crate::{Error, Result};

pub(super) struct GpuBuiltins<'a, 'c> {
    gpu: &'a Gpu,
    module: &'a Module<'c>,
    is_kernel: bool,
    quirks: Quirks,
    /// The local variables that operations across a work-group add.
    pub variables: Vec<Global<'c>>,
    /// The declarations that stand for the size of a buffer.
    pub size_queries: Vec<Value<'c>>,
}

impl<'a, 'c> GpuBuiltins<'a, 'c> {
    pub fn new(gpu: &'a Gpu, module: &'a Module<'c>, source: &model::Module) -> Self {
        let (is_kernel, quirks) = (source.is_kernel(), source.quirks());
        Self { gpu, module, is_kernel, quirks, variables: Vec::new(), size_queries: Vec::new() }
    }

    pub fn define(&mut self, function: Value<'c>, builtin: &Builtin) -> Result<()> {
        match builtin.operation {
            _ if builtin.image.is_some() => return Err(self.gpu.refuse("an image")),
            Operation::Core(Op::ConstantSampler) => return Err(self.gpu.refuse("a sampler")),
            Operation::OpenCl(OpenclStd100Op::printf) => return Err(self.gpu.refuse("printf")),
            Operation::Core(Op::GenericCastToPtrExplicit | Op::GenericPtrMemSemantics) => {
                return self.define_space_query(function, builtin);
            }
            _ => {}
        }
        // Each built-in has primitives of its own, since it decides who takes part in them.
        let primitives = &Primitives::new(self.module);
        let host = Host {
            context: self.module.context,
            module: self.module,
            primitives,
            features: &Features::GPU,
            passing: &[],
            lanes: self.gpu.lanes,
            has_short_sub_group: self.is_kernel,
            is_concurrent: true,
            is_checked: false,
        };
        group::define(&host, function, builtin, &mut self.variables)?;
        inline(self.module, function);
        for instruction in function.instructions().collect::<Vec<_>>() {
            match primitives.of(instruction) {
                Some(Primitive::BytesOf) => self.size_queries.push(instruction.callee()),
                Some(primitive) if instruction.callee().is_declaration() => {
                    self.define_primitive(instruction.callee(), primitive, builtin)?;
                }
                _ => self.confine(instruction, builtin)?,
            }
        }
        Ok(())
    }

    /// Starts the body of a declared function.
    fn device(&self, function: Value<'c>, is_collective: bool) -> Device<'a, 'c> {
        let builder = Builder::new(self.module.context);
        builder.at_end(self.module.context.append_block(function, ""));
        function.remove_attribute(AttributePlace::Function, "memory");
        inline(self.module, function);
        Device { gpu: self.gpu, builder, is_collective }
    }

    fn define_primitive(
        &self,
        function: Value<'c>,
        primitive: Primitive,
        of: &Builtin,
    ) -> Result<()> {
        let device = self.device(function, !group::is_non_uniform(of));
        let (result, operand) = (function.value_type().result(), |at| function.parameter(at));
        let value = match primitive {
            Primitive::Input(input) => {
                Some(device.builder.resize(device.input(input)?, result, false))
            }
            Primitive::Barrier => device.barrier(Scope::Workgroup).map(|()| None)?,
            Primitive::Lockstep => device.barrier(Scope::Subgroup).map(|()| None)?,
            Primitive::Ballot => Some(device.ballot(operand(0))),
            Primitive::Shuffle => Some(device.shuffle(operand(0), operand(1))),
            Primitive::Combine(combiner, span) => {
                Some(device.combine(operand(0), combiner, span)?)
            }
            _ => return Err(self.gpu.refuse(of.operation)),
        };
        device.builder.ret(value);
        Ok(())
    }

    fn define_space_query(&self, function: Value<'c>, builtin: &Builtin) -> Result<()> {
        let (device, pointer) = (self.device(function, false), function.parameter(0));
        let (b, [is_local, is_private]) = (&device.builder, device.classify(pointer));
        let only_if = |fits| b.select(fits, pointer, pointer.ty().zero());
        b.ret(Some(match builtin.constants.first().map(|&word| StorageClass::from_u32(word)) {
            None => b.select(
                is_local,
                device.int(MemorySemantics::WORKGROUP_MEMORY.bits()),
                device.int(MemorySemantics::CROSS_WORKGROUP_MEMORY.bits()),
            ),
            Some(Some(StorageClass::Workgroup)) => only_if(is_local),
            Some(Some(StorageClass::Function)) => only_if(is_private),
            Some(_) => only_if(b.not(b.or(is_local, is_private))),
        }));
        Ok(())
    }

    /// Gives an atomic instruction or a fence the scope of its built-in.
    fn confine(&self, instruction: Value<'c>, builtin: &Builtin) -> Result<()> {
        let is_fence = instruction.opcode() == Some(Opcode::Fence);
        let is_update =
            matches!(instruction.opcode(), Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg));
        let is_access = matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store));
        if !(is_fence
            || is_update
            || is_access && instruction.ordering() != AtomicOrdering::NotAtomic)
        {
            return Ok(());
        }
        let place = usize::from(builtin.operation == Operation::Core(Op::ControlBarrier));
        let stated = builtin.constants.get(place).and_then(|&word| Scope::from_u32(word));
        let scope = match (builtin.storage, stated.unwrap_or(Scope::CrossDevice)) {
            (Some(StorageClass::Function | StorageClass::Private), _) => {
                return Err(self.gpu.refuse("an atomic in private memory"));
            }
            (Some(StorageClass::Workgroup), _) => Scope::Workgroup,
            (Some(_), Scope::Workgroup)
                if self.is_kernel && self.quirks.allows(Quirk::NarrowAtomicScope) =>
            {
                Scope::Device
            }
            (_, scope) => scope,
        };
        let confine = |it: Value<'c>| it.set_scope(self.gpu.scope(scope)).map_err(Error::internal);
        if self.gpu.vendor() != Vendor::Nvidia || instruction.opcode() != Some(Opcode::AtomicRMW) {
            return confine(instruction);
        }
        // LLVM's NVPTX back end writes a relaxed `atom` with the device's scope for any `atomicrmw`.
        let builder = Builder::new(self.module.context);
        if instruction.ordering() != AtomicOrdering::Monotonic {
            builder.before(instruction);
            confine(builder.fence(instruction.ordering()))?;
            builder.after(instruction);
            confine(builder.fence(AtomicOrdering::AcquireRelease))?;
        }
        if scope == Scope::CrossDevice {
            return update_by_exchange(&builder, instruction);
        }
        confine(instruction)
    }

    /// Points the library's calls of the C library at the device library.
    pub fn rename_maths(&self) {
        for &routine in LibmFunction::ALL {
            let [single, double] = routine.names();
            for (symbol, bits) in [(single, 32), (double, 64)] {
                match self.module.function(symbol) {
                    Some(function) if routine == LibmFunction::Lgamma => {
                        self.define_lgamma(function, bits)
                    }
                    Some(function) => function.set_name(&self.gpu.library_symbol(double, bits)),
                    None => {}
                }
            }
        }
    }

    /// NVIDIA's library does not give the sign of Γ(x), which is negative where ⌊x⌋ is negative and odd.
    fn define_lgamma(&self, function: Value<'c>, bits: u32) {
        let (device, x) = (self.device(function, false), function.parameter(0));
        let (b, number) = (&device.builder, |value| x.ty().const_float(value));
        let half = b.fmul(b.apply("llvm.floor", &[x]), number(0.5));
        let is_odd = b.fcmp(FloatPredicate::ONE, b.apply("llvm.floor", &[half]), half);
        let integer = b.bitcast(x, b.context.int(bits));
        let is_negative = b.and(is_odd, b.icmp(IntPredicate::SLT, integer, integer.ty().zero()));
        b.store(b.select(is_negative, b.context.i32(-1), b.context.i32(1)), function.parameter(1));
        let symbol = self.gpu.library_symbol("lgamma", bits);
        b.ret(Some(b.call(b.declare(&symbol, x.ty().function(&[x.ty()], false)), &[x])));
    }
}
