//! The few operations of a work-item that only the vectoriser can carry out.
//!
//! Each is a declared function, so that LLVM's passes can move and fold the code around it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::abi::Offence;
use crate::llvm::{AttributePlace, Builder, Module, Opcode, Type, Value};

/// What a work-item is given. An axis is 0 for x, 1 for y and 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    LocalId(usize),
    GlobalId(usize),
    GroupId(usize),
    /// The size of this group, which may be the smaller last one.
    LocalSize(usize),
    /// The size of a whole group.
    GroupSize(usize),
    GroupCount(usize),
    GlobalSize(usize),
    GlobalOffset(usize),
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
    /// A private variable that stayed in memory.
    Private(usize),
    /// A value from before the last barrier.
    Carried(usize),
}

/// An associative and commutative operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Combiner {
    Add,
    Multiply,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    FloatAdd,
    FloatMultiply,
    FloatMin,
    FloatMax,
    And,
    Or,
    Xor,
}

impl Combiner {
    pub fn identity<'c>(self, ty: Type<'c>) -> Value<'c> {
        let sign = || 1u64 << (ty.bits().unwrap_or(1) - 1);
        match self {
            Self::Add | Self::UnsignedMax | Self::Or | Self::Xor | Self::FloatAdd => ty.zero(),
            Self::Multiply => ty.const_int(1),
            Self::SignedMin => ty.const_int(sign() - 1),
            Self::SignedMax => ty.const_int(sign()),
            Self::UnsignedMin | Self::And => ty.all_ones(),
            Self::FloatMultiply => ty.const_float(1.0),
            Self::FloatMin => ty.const_float(f64::INFINITY),
            Self::FloatMax => ty.const_float(f64::NEG_INFINITY),
        }
    }

    pub fn apply<'c>(self, builder: &Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let intrinsic = |name| builder.apply(name, &[left, right]);
        match self {
            Self::Add => builder.add(left, right),
            Self::Multiply => builder.mul(left, right),
            Self::SignedMin => intrinsic("llvm.smin"),
            Self::SignedMax => intrinsic("llvm.smax"),
            Self::UnsignedMin => intrinsic("llvm.umin"),
            Self::UnsignedMax => intrinsic("llvm.umax"),
            Self::FloatAdd => builder.fadd(left, right),
            Self::FloatMultiply => builder.fmul(left, right),
            Self::FloatMin => builder.with_lower_zero(intrinsic("llvm.minnum"), [left, right]),
            Self::FloatMax => builder.with_higher_zero(intrinsic("llvm.maxnum"), [left, right]),
            Self::And => builder.and(left, right),
            Self::Or => builder.or(left, right),
            Self::Xor => builder.xor(left, right),
        }
    }
}

/// The live lanes whose values one lane's result combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Span {
    All,
    /// The aligned run of this many lanes that holds it.
    Cluster(u32),
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Primitive {
    /// `()`: stands for a parameter until everything is inlined.
    Input(Input),
    /// `(pointer)`: stands likewise for the size of the buffer that starts there.
    BytesOf,
    /// `(i32 variable)`: stands for the byte that fills an unset variable, while that may be promoted.
    Unset,
    /// `()`: waits for the whole group.
    Barrier,
    /// `()`: waits for the sub-group, which in lockstep only keeps LLVM from reordering memory.
    Lockstep,
    /// `(values…)`: ends a region at a barrier, by the number of that exit.
    Leave(usize),
    /// `(object, i32 offset, i32 constant)`: a place in a small object that is about to be accessed.
    Address,
    /// `(i1)`: true only if it is so for every live work-item of the gang, and then nearly always.
    All,
    /// `()`: false, which no pass may know; see [`crate::translate::NEVER`].
    Never,
    /// `()`: nothing, which no pass may copy into the arms of a branch; see [`crate::translate::MEET`].
    Meet,
    /// `(i1)`: an `i64` with a bit for each live lane of the sub-group that gave true.
    Ballot,
    /// `(value, i32 lane)`: the value of another lane of the sub-group.
    Shuffle,
    /// `(value)`: combines the values of live lanes of the sub-group.
    Combine(Combiner, Span),
    /// `(i32 offset)`: until checks are made, says which SPIR-V instruction the code that follows is.
    Site,
    /// `(pointer, i64 bytes, i64 alignment)`: until checks are made, stands before a read or a write.
    Access(Offence),
    /// `(pointer)`: until checks are made, stands for the `i64` bytes from there to the end of its object.
    Room,
    /// `(i1, fields of a fault…)`: ends the launch if the condition is false for a live work-item.
    Require(Offence),
    /// `(fields of a fault…)`: stands before each barrier of checked code.
    Arrive,
}

impl Primitive {
    fn attributes(self) -> &'static [(&'static str, u64)] {
        /// `memory(inaccessiblemem: readwrite)`, in LLVM's encoding.
        const HIDDEN_EFFECT: u64 = 0b11 << 2;
        match self {
            Self::Input(_) | Self::BytesOf | Self::Unset | Self::Address => {
                &[("memory", 0), ("speculatable", 0), ("willreturn", 0)]
            }
            Self::Barrier | Self::Lockstep | Self::Leave(_) => &[("convergent", 0)],
            // Since a check may not return, LLVM moves no access above it.
            Self::Site | Self::Access(_) | Self::Room | Self::Require(_) => {
                &[("memory", HIDDEN_EFFECT)]
            }
            Self::Never => &[("memory", HIDDEN_EFFECT), ("willreturn", 0)],
            Self::Arrive
            | Self::Meet
            | Self::All
            | Self::Ballot
            | Self::Shuffle
            | Self::Combine(..) => {
                &[("convergent", 0), ("memory", HIDDEN_EFFECT), ("willreturn", 0)]
            }
        }
    }
}

/// The declarations of the primitives in one module.
pub(super) struct Primitives<'c, 'm> {
    module: &'m Module<'c>,
    functions: RefCell<FxHashMap<(Primitive, Type<'c>), Value<'c>>>,
    meanings: RefCell<FxHashMap<Value<'c>, Primitive>>,
}

impl<'c, 'm> Primitives<'c, 'm> {
    pub fn new(module: &'m Module<'c>) -> Self {
        Self { module, functions: RefCell::default(), meanings: RefCell::default() }
    }

    pub fn call(
        &self,
        builder: &Builder<'c>,
        primitive: Primitive,
        result: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = result.function(&parameters, false);
        let mut functions = self.functions.borrow_mut();
        let function =
            functions.entry((primitive, ty)).or_insert_with(|| self.declare(primitive, ty));
        builder.call(*function, arguments)
    }

    fn declare(&self, primitive: Primitive, ty: Type<'c>) -> Value<'c> {
        let function = self.module.add_function(&format!("spirl.{primitive:?}"), ty);
        self.adopt(function, primitive);
        function
    }

    /// Takes a function that is declared already for a primitive.
    pub fn adopt(&self, function: Value<'c>, primitive: Primitive) {
        for &(name, value) in primitive.attributes().iter().chain(&[("nounwind", 0)]) {
            let attribute = self.module.context.attribute(name, value);
            function.add_attribute(AttributePlace::Function, attribute);
        }
        self.meanings.borrow_mut().insert(function, primitive);
    }

    /// The primitive that a value is a call of.
    pub fn of(&self, value: Value<'c>) -> Option<Primitive> {
        let callee = (value.opcode() == Some(Opcode::Call)).then(|| value.callee())?;
        self.meanings.borrow().get(&callee).copied()
    }
}
