//! What a work-item is given, and the function that takes it.

use std::fmt;
use std::ops::{Index, IndexMut};

use cranelift_entity::entity_impl;
use spirv::StorageClass;

use crate::abi::{ParameterKind, Signature};
use crate::llvm::{AttributePlace, Type, Value};

/// An axis of the grid. It indexes an array of three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

impl<T> Index<Axis> for [T] {
    type Output = T;

    fn index(&self, axis: Axis) -> &T {
        &self[axis as usize]
    }
}

impl<T> IndexMut<Axis> for [T] {
    fn index_mut(&mut self, axis: Axis) -> &mut T {
        &mut self[axis as usize]
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z"][*self])
    }
}

/// A private variable that stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PrivateId(u32);
entity_impl!(PrivateId);

/// The place of a value that is live across a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SlotId(u32);
entity_impl!(SlotId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    LocalId(Axis),
    GlobalId(Axis),
    GroupId(Axis),
    /// The size of this group, which may be the smaller last one.
    LocalSize(Axis),
    /// The size of a whole group.
    GroupSize(Axis),
    GroupCount(Axis),
    GlobalSize(Axis),
    GlobalOffset(Axis),
    Dimensions,
    /// The place of the work-item in its group, counted with x fastest.
    LocalIndex,
    /// The place of the work-item in its sub-group.
    Lane,
    Launch,
    /// The start of the scratch memory, where the local variables lie.
    Scratch,
    /// The start of the thread's private memory, and the address past its end.
    PrivateStart,
    PrivateEnd,
    /// A parameter of the kernel, and the size of the memory that it points at.
    Argument(usize),
    ArgumentBytes(usize),
    /// The first texel of the image that is this parameter.
    Texels(usize),
    /// A local variable, by its offset in the scratch memory.
    Local(u64),
    /// A program-scope variable, by its offset in the program's block.
    Program(u64),
    Private(PrivateId),
    /// A value from before the last barrier.
    Carried(SlotId),
    /// What a callee is given in this place.
    Parameter(u32),
    /// Likewise, where that is always the start of a small object.
    Object(u32),
}

/// The name of the parameter that holds it.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LocalId(axis) => write!(f, "local_id.{axis}"),
            Self::GlobalId(axis) => write!(f, "global_id.{axis}"),
            Self::GroupId(axis) => write!(f, "group_id.{axis}"),
            Self::LocalSize(axis) => write!(f, "local_size.{axis}"),
            Self::GroupSize(axis) => write!(f, "group_size.{axis}"),
            Self::GroupCount(axis) => write!(f, "group_count.{axis}"),
            Self::GlobalSize(axis) => write!(f, "global_size.{axis}"),
            Self::GlobalOffset(axis) => write!(f, "global_offset.{axis}"),
            Self::Dimensions => f.write_str("dimensions"),
            Self::LocalIndex => f.write_str("local_index"),
            Self::Lane => f.write_str("lane"),
            Self::Launch => f.write_str("launch"),
            Self::Scratch => f.write_str("scratch"),
            Self::PrivateStart => f.write_str("private_start"),
            Self::PrivateEnd => f.write_str("private_end"),
            Self::Argument(index) => write!(f, "argument.{index}"),
            Self::ArgumentBytes(index) => write!(f, "bytes.{index}"),
            Self::Texels(index) => write!(f, "texels.{index}"),
            Self::Local(offset) => write!(f, "local.{offset}"),
            Self::Program(offset) => write!(f, "program.{offset}"),
            Self::Private(id) => write!(f, "private.{}", id.0),
            Self::Carried(id) => write!(f, "carried.{}", id.0),
            Self::Parameter(index) => write!(f, "parameter.{index}"),
            Self::Object(index) => write!(f, "object.{index}"),
        }
    }
}

/// A scalar function of one work-item, with the meaning of each parameter.
#[derive(Clone)]
pub(crate) struct Item<'c> {
    pub function: Value<'c>,
    pub inputs: Vec<Input>,
}

impl<'c> Item<'c> {
    /// A function that stays a call, of whose parameters nothing is known yet.
    pub fn callee(function: Value<'c>) -> Self {
        Self {
            function,
            inputs: (0..).zip(function.parameters()).map(|it| Input::Parameter(it.0)).collect(),
        }
    }

    pub fn parameters(&self) -> impl Iterator<Item = (Input, Value<'c>)> {
        self.inputs.iter().copied().zip(self.function.parameters())
    }

    pub fn signature(&self) -> Vec<(Input, Type<'c>)> {
        self.parameters().map(|(input, parameter)| (input, parameter.ty())).collect()
    }

    /// The inputs that the function reads.
    pub fn used_parameters(&self) -> impl Iterator<Item = (Input, Value<'c>)> {
        self.parameters().filter(|(_, parameter)| parameter.users().next().is_some())
    }
}

/// How the argument block holds what a kernel takes as a parameter, or a shader as a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passing {
    /// An address, and then a size.
    Buffer,
    /// An offset in the scratch memory, and then a size.
    Local,
    Value,
    /// The code takes the address of the bytes in the block, and does not write them.
    InPlace,
}

impl Passing {
    /// By parameter. `entry` is the function of a kernel, or of a shader if not `is_kernel`.
    pub fn of(signature: &Signature, entry: Value<'_>, is_kernel: bool) -> Vec<Self> {
        let mut all = Vec::new();
        for (index, parameter) in (0..).zip(&signature.parameters) {
            let is_copied = || entry.attribute(AttributePlace::Parameter(index), "byval").is_some();
            all.push(match parameter.kind {
                ParameterKind::Buffer => Self::Buffer,
                ParameterKind::Local => Self::Local,
                _ if is_kernel && !is_copied() => Self::Value,
                _ => Self::InPlace,
            });
        }
        all
    }
}

/// A variable outside any function that is no constant.
#[derive(Clone, Copy)]
pub(crate) struct Global<'c> {
    pub global: Value<'c>,
    pub storage: StorageClass,
    /// Its address. A private one has none, and a local one gets it when the scratch memory is laid out.
    pub input: Option<Input>,
}
