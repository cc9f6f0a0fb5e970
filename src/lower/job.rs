//! What every step of one lowering shares.

use spirv::StorageClass;

use super::Cpu;
use super::analysis::Shape;
use super::plan::Geometry;
use super::primitive::{Input, Primitives};
use crate::abi::{ArgumentFact, Checks, Facts, Parameter, ParameterKind, Signature};
use crate::llvm::{AttributePlace, Builder, Context, Machine, Module, Pragmas, Type, Value};
use crate::{Error, Limits, Result};

/// What a kernel can see of the way that its work-items are grouped.
#[derive(Clone, Copy, Default)]
pub(super) struct Sight {
    pub groups: bool,
    pub sub_groups: bool,
}

/// A variable outside any function that is no constant.
#[derive(Clone, Copy)]
pub(super) struct Variable<'c> {
    pub global: Value<'c>,
    pub storage: StorageClass,
    /// Its address, unless it is local or private.
    pub input: Option<Input>,
}

/// LLVM keeps a copy of a function's attributes for each one that is added, so only this many of its
/// parameters get any.
pub(super) const MOST_DESCRIBED: u32 = 1024;

pub(super) struct Job<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub primitives: &'m Primitives<'c, 'm>,
    pub machine: &'m Machine,
    pub cpu: &'m Cpu,
    pub limits: &'m Limits,
    pub signature: &'m Signature,
    /// By parameter.
    pub passing: Vec<Passing>,
    /// The module is OpenCL's, and no shader.
    pub is_kernel: bool,
    pub checks: Option<Checks>,
    pub pragmas: Pragmas,
    pub facts: &'m Facts,
    pub geometry: Geometry,
    /// The lanes of one vector, which is also the size of a sub-group.
    pub lanes: u32,
}

/// How the argument block holds what a kernel takes as a parameter, or a shader as a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    /// An address, and then a size.
    Buffer,
    /// An offset in the scratch memory, and then a size.
    Local,
    Value,
    /// The code takes the address of the bytes in the block, and does not write them.
    InPlace,
}

impl Passing {
    pub fn of(signature: &Signature, entry: Value<'_>, is_kernel: bool) -> Vec<Self> {
        let is_copied =
            |index| entry.attribute(AttributePlace::Parameter(index), "byval").is_some();
        let of = |(index, parameter): (u32, &Parameter)| match parameter.kind {
            ParameterKind::Buffer => Self::Buffer,
            ParameterKind::Local => Self::Local,
            _ if is_kernel && !is_copied(index) => Self::Value,
            _ => Self::InPlace,
        };
        (0..).zip(&signature.parameters).map(of).collect()
    }
}

/// A function of one work-item, with the meaning of each parameter.
#[derive(Clone)]
pub(super) struct Scalar<'c> {
    pub function: Value<'c>,
    pub inputs: Vec<Input>,
}

impl<'c> Scalar<'c> {
    pub fn parameters(&self) -> impl Iterator<Item = (Input, Value<'c>)> {
        self.inputs.iter().copied().zip(self.function.parameters())
    }

    pub fn signature(&self) -> Vec<(Input, Type<'c>)> {
        self.parameters().map(|(input, parameter)| (input, parameter.ty())).collect()
    }
}

/// What is known of the memory that an input points at.
#[derive(Clone, Copy)]
pub(super) struct Object {
    /// It has at most 2³⁰ bytes, so the low 32 bits of an offset decide the place.
    pub small: bool,
    /// It overlaps no other object.
    pub distinct: bool,
}

impl<'c> Job<'c, '_> {
    pub fn builder(&self) -> Builder<'c> {
        Builder::new(self.context)
    }

    pub fn pointer(&self) -> Type<'c> {
        self.context.pointer(0)
    }

    /// The type that holds one value for each lane: a vector, or a struct of such.
    pub fn widen(&self, ty: Type<'c>) -> Type<'c> {
        if !ty.is_composite() {
            return ty.vector(self.lanes);
        }
        let members = (0..ty.member_count() as u32).map(|index| self.widen(ty.member(index)));
        self.context.structure(&members.collect::<Vec<_>>(), false)
    }

    pub fn run_passes(&self, pipeline: &str) -> Result<()> {
        if cfg!(debug_assertions) {
            self.module.verify().map_err(Error::internal)?;
        }
        self.module.run_passes(pipeline, self.machine).map_err(Error::internal)
    }

    /// The shapes of a whole kernel's inputs, across one group.
    pub fn shapes_in_group(&self, item: &Scalar<'c>) -> Vec<Shape> {
        item.inputs.iter().map(|&input| self.geometry.shape_in_group(input)).collect()
    }

    pub fn fact(&self, argument: usize) -> &ArgumentFact {
        self.facts.arguments.get(argument).unwrap_or(&ArgumentFact::Unknown)
    }

    pub fn object(&self, input: Input) -> Option<Object> {
        let own = Object { small: true, distinct: true };
        match input {
            Input::Local(_) | Input::Private(_) => Some(own),
            Input::Texels(index) => Some(match *self.fact(index) {
                ArgumentFact::Image { small, disjoint, .. } => Object { small, distinct: disjoint },
                _ => Object { small: false, distinct: false },
            }),
            Input::Program(_) => Some(Object { small: false, ..own }),
            Input::Argument(index) => match (self.passing[index], self.fact(index)) {
                (Passing::Buffer, &ArgumentFact::Buffer { small, disjoint, .. }) => {
                    Some(Object { small, distinct: disjoint })
                }
                (Passing::Buffer, _) => Some(Object { small: false, distinct: false }),
                (Passing::Local | Passing::InPlace, _) => Some(own),
                (Passing::Value, _) => None,
            },
            _ => None,
        }
    }

    /// Whether nothing writes the memory that an input points at while the kernel runs.
    pub fn is_immutable(&self, input: Input) -> bool {
        match input {
            Input::Argument(index) => self.passing[index] == Passing::InPlace,
            _ => input == Input::Launch,
        }
    }

    /// A function without a body, whose parameters say what is known of these inputs.
    pub fn declare(&self, result: Type<'c>, signature: &[(Input, Type<'c>)]) -> Scalar<'c> {
        let (inputs, types): (Vec<_>, Vec<_>) = signature.iter().copied().unzip();
        let function = self.module.add_function("spirl.item", result.function(&types, false));
        for (index, &(input, ty)) in (0..MOST_DESCRIBED).zip(signature) {
            let add =
                |attribute| function.add_attribute(AttributePlace::Parameter(index), attribute);
            if let Some(range) = self.geometry.range(input) {
                add(self.context.range_attribute(ty.bits().unwrap_or(64), range));
                add(self.context.attribute("noundef", 0));
            }
            if self.is_immutable(input) {
                add(self.context.attribute("noalias", 0));
                add(self.context.attribute("readonly", 0));
            }
        }
        Scalar { function, inputs }
    }

    /// Tells LLVM which parameters overlap no other. That lets it move accesses across any
    /// synchronisation, so it is only for code in which none is left.
    pub fn declare_distinct(&self, scalar: &Scalar<'c>) {
        // A pointer from before a barrier is a second way to reach some object.
        if scalar.signature().iter().any(|it| matches!(it.0, Input::Carried(_)) && may_point(it.1))
        {
            return;
        }
        for (index, &input) in (0..MOST_DESCRIBED).zip(&scalar.inputs) {
            if self.object(input).is_some_and(|object| object.distinct) {
                let attribute = self.context.attribute("noalias", 0);
                scalar.function.add_attribute(AttributePlace::Parameter(index), attribute);
            }
        }
    }
}

pub(super) fn may_point(ty: Type<'_>) -> bool {
    ty.scalar().is_pointer() || ty.is_aggregate()
}
