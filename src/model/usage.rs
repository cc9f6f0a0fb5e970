//! What an entry point's code says of its parameters and its range, beyond their declarations.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Op, OpenclStd100Op, StorageClass};

use super::{EntryPoint, Extended, Id, Instruction, Module, Operand, Type, TypeId};

/// Where the pointers, images and ids of one entry point go.
pub(crate) struct ValueFlow<'m> {
    module: &'m Module,
    /// The values that are a copy, a cast or an element of each value, and the variables that hold it.
    derived: FxHashMap<Id, Vec<Id>>,
    users: FxHashMap<Id, Vec<Instruction<'m>>>,
}

#[cfg(feature = "vulkan")]
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SamplingKinds {
    pub compares: bool,
    pub reads: bool,
}

impl<'m> ValueFlow<'m> {
    pub fn new(module: &'m Module, entry: &EntryPoint) -> Self {
        let mut this = Self { module, derived: FxHashMap::default(), users: FxHashMap::default() };
        module.reached_instructions(entry.function).for_each(|it| this.record(it));
        this
    }

    fn record(&mut self, instruction: Instruction<'m>) {
        use Op::*;
        let ids: Vec<_> = self.module.operands(instruction).filter_map(Operand::id).collect();
        for &id in &ids {
            self.users.entry(id).or_default().push(instruction);
        }
        let mut pass = |from: Id, to: Id| self.derived.entry(from).or_default().push(to);
        match (instruction.op, instruction.result) {
            (Store, _)
                if self.module.storage(self.module.type_of(ids[0]))
                    == Some(StorageClass::Function) =>
            {
                pass(ids[1], ids[0]);
            }
            (FunctionCall, _) => {
                let parameters = &self.module.function(ids[0]).parameters;
                for (&argument, &parameter) in ids[1..].iter().zip(parameters) {
                    pass(argument, parameter);
                }
            }
            (Phi | Select | SampledImage, Some(result)) => {
                ids.iter().for_each(|&from| pass(from, result))
            }
            (
                Load
                | CopyObject
                | Bitcast
                | PtrCastToGeneric
                | GenericCastToPtr
                | Image
                | AccessChain
                | InBoundsAccessChain
                | PtrAccessChain
                | InBoundsPtrAccessChain,
                Some(result),
            ) => pass(ids[0], result),
            _ => {}
        }
    }

    /// A value and all that comes from it, as far as `goes_on` allows.
    fn closure(&self, start: Id, goes_on: impl Fn(&Type) -> bool) -> Vec<Id> {
        let (mut closure, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        for at in 0.. {
            let Some(id) = closure.get(at) else { break };
            let derived = self.derived.get(id).into_iter().flatten().copied();
            closure.extend(
                derived.filter(|&it| goes_on(self.module.value_type(it)) && seen.insert(it)),
            );
        }
        closure
    }

    fn users_of(&self, closure: &[Id]) -> impl Iterator<Item = Instruction<'m>> {
        closure.iter().filter_map(|id| self.users.get(id)).flatten().copied()
    }

    /// The types that a pointer is used to point at.
    pub fn pointees(&self, pointer: Id) -> Vec<TypeId> {
        let module = self.module;
        let closure = self.closure(pointer, |ty| matches!(ty, Type::Pointer { .. }));
        let declared = closure.iter().filter_map(|&id| module.pointee(module.type_of(id)));
        let accessed = self.users_of(&closure).filter_map(|it| match it.op {
            Op::Load => it.result_type,
            Op::Store => Some(module.type_of(it.id(1))),
            _ => None,
        });
        let is_data = |&ty: &TypeId| !matches!(module.ty(ty), Type::Pointer { .. });
        declared.chain(accessed).filter(is_data).collect()
    }

    /// Whether an image's texels are read or written as integers.
    pub fn has_integer_texels(&self, image: Id) -> bool {
        let closure = self.closure(image, is_handle);
        let mut texels = self.users_of(&closure).filter_map(|it| match it.op {
            Op::ImageRead | Op::ImageSampleExplicitLod => it.result_type,
            Op::ImageWrite => Some(self.module.type_of(it.id(2))),
            _ => None,
        });
        texels.any(|ty| matches!(self.module.scalar(ty), Type::Int { .. }))
    }

    /// Whether an image or a sampler is sampled with a depth comparison, and whether without one.
    #[cfg(feature = "vulkan")]
    pub fn sampling(&self, start: Id) -> SamplingKinds {
        use Op::*;
        let closure = self.closure(start, |ty| is_handle(ty) || *ty == Type::Sampler);
        let uses = |ops: &[Op]| self.users_of(&closure).any(|it| ops.contains(&it.op));
        SamplingKinds {
            compares: uses(&[
                ImageSampleDrefExplicitLod,
                ImageSampleDrefImplicitLod,
                ImageSampleProjDrefExplicitLod,
                ImageSampleProjDrefImplicitLod,
                ImageDrefGather,
            ]),
            reads: uses(&[
                ImageSampleExplicitLod,
                ImageSampleImplicitLod,
                ImageSampleProjExplicitLod,
                ImageSampleProjImplicitLod,
                ImageGather,
            ]),
        }
    }

    /// Whether the memory behind a pointer or an image may be written. Any use that is not known to only read
    /// counts, so a pointer that is kept in a struct or made an integer does.
    pub fn may_write(&self, start: Id) -> bool {
        use Op::*;
        let (module, closure) = (self.module, self.closure(start, is_handle));
        let own: FxHashSet<_> = closure.iter().copied().collect();
        let is_private = |id| module.storage(module.type_of(id)) == Some(StorageClass::Function);
        let only_reads = |it: Instruction| match it.op {
            // The closure has the variable, and so all that is loaded from it.
            Store => {
                is_private(it.id(0))
                    && module.defining(it.id(0)).is_some_and(|it| it.op == Variable)
            }
            CopyMemory | CopyMemorySized => !own.contains(&it.id(0)) && !is_private(it.id(1)),
            GroupAsyncCopy => !own.contains(&it.id(1)),
            FunctionCall => !module.function(it.id(0)).blocks.is_empty(),
            Bitcast => is_handle(module.ty(it.ty())),
            ExtInst => matches!(
                module.extended(it),
                Some(Extended::OpenCl(
                    OpenclStd100Op::vloadn
                        | OpenclStd100Op::vload_half
                        | OpenclStd100Op::vload_halfn
                        | OpenclStd100Op::vloada_halfn
                        | OpenclStd100Op::prefetch
                ))
            ),
            Load
            | AtomicLoad
            | CooperativeMatrixLoadKHR
            | ArrayLength
            | LifetimeStart
            | LifetimeStop => true,
            CopyObject | Phi | Select | PtrCastToGeneric | GenericCastToPtr | SampledImage
            | Image => true,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => true,
            PtrEqual | PtrNotEqual | PtrDiff => true,
            ImageWrite | ImageTexelPointer => false,
            _ => it
                .ids(0)
                .next()
                .is_some_and(|image| is_image(module.value_type(image)) && it.result.is_some()),
        };
        !self.users_of(&closure).all(only_reads)
    }

    /// How many axes of the range the code tells apart, which may be none.
    pub fn dimensions(&self) -> usize {
        use BuiltIn::*;
        let of = |id| match self.module.built_in(id) {
            Some(GlobalInvocationId | GlobalOffset | LocalInvocationId | WorkgroupId) => {
                self.axes_read(id)
            }
            Some(
                GlobalLinearId | LocalInvocationIndex | SubgroupId | SubgroupLocalInvocationId,
            ) => self.users.contains_key(&id).into(),
            _ => 0,
        };
        self.module.variables.iter().map(|variable| of(variable.id)).max().unwrap_or(0)
    }

    fn axes_read(&self, variable: Id) -> usize {
        let module = self.module;
        let is_whole = |ty: &Type| match *ty {
            Type::Pointer { pointee, .. } => pointee.is_some_and(|it| module.components(it).1 == 3),
            _ => ty.part_count() == Some(3),
        };
        let closure = self.closure(variable, is_whole);
        let last_axis = |user: Instruction| match user.op {
            Op::Load | Op::Store | Op::CopyObject | Op::FunctionCall => None,
            Op::Bitcast if is_whole(module.ty(user.ty())) => None,
            Op::CompositeExtract => user.optional(1),
            Op::VectorShuffle => user.operands[2..].iter().copied().filter(|&it| it < 3).max(),
            Op::VectorExtractDynamic
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                Some(user.ids(0).last().and_then(|id| module.constant_u32(id)).unwrap_or(2))
            }
            _ => Some(2),
        };
        self.users_of(&closure)
            .filter_map(last_axis)
            .max()
            .map_or(0, |axis| axis.min(2) as usize + 1)
    }
}

fn is_image(ty: &Type) -> bool {
    matches!(ty, Type::Image(_) | Type::SampledImage { .. })
}

fn is_handle(ty: &Type) -> bool {
    is_image(ty) || matches!(ty, Type::Pointer { .. })
}
