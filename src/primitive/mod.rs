//! What one work-item cannot compute by itself, and a CPU's vectoriser or a GPU must give it.
//!
//! The library and the scalar rewrites are written over these. Each [`Primitive`] is a declared
//! function, so that LLVM's passes can move and fold the code around it.

mod combiner;
mod input;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

pub(crate) use self::combiner::{Combiner, Span};
pub(crate) use self::input::{Axis, Global, Input, Item, Passing, PrivateId, SlotId};
use crate::abi::{Event, Offence};
use crate::llvm::{AttributePlace, Builder, HIDDEN_EFFECT, Module, Opcode, Type, Value};

/// One of the places where a region ends at a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExitId(u32);
cranelift_entity::entity_impl!(ExitId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Primitive {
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
    /// `(values…)`: ends a region at a barrier, and hands on the values that are live across it.
    Leave(ExitId),
    /// `(object, i32 offset, i32 constant)`: a place in a small object that is about to be accessed.
    Address,
    /// `(i1)`: true only if it is so for every live work-item of the gang, and then nearly always.
    All,
    /// `()`: false or 0, which no pass may know; see [`crate::translate::NEVER`].
    Never,
    /// `()`: nothing, which no pass may copy into the arms of a branch; see [`crate::translate::RECONVERGE`].
    Reconverge,
    /// `(i1)`: an `i64` with a bit for each live lane of the sub-group that gave true.
    Ballot,
    /// `(value, i32 lane)`: the value of another lane of the sub-group.
    Shuffle,
    /// `(value)`: combines the values of live lanes of the sub-group.
    Combine(Combiner, Span),
    /// `(i32 offset)`: until checks are made, says which SPIR-V instruction the code that follows is.
    Site,
    /// `(pointer, i64 bytes, i64 alignment, i64 content)`: until checks are made, stands before an access.
    Access(Offence),
    /// `(pointer)`: until checks are made, stands for the `i64` bytes from there to the end of its object.
    BytesLeft,
    /// `(i1, fields of a fault…)`: ends the launch if the condition is false for a live work-item.
    Require(Offence),
    /// `(fields of a fault…)`: stands before each barrier of checked code.
    Arrive,
    /// `(i32 site, i64 operands…)`: tells the runtime of an event.
    Report(Event),
    /// Keeps a number of a variable for a debugger; see [`crate::translate::SHOW`].
    Show,
}

impl Primitive {
    /// Its function's name, for those who read the IR.
    pub fn symbol(self) -> String {
        match self {
            Self::Input(input) => format!("spirl.{input}"),
            Self::Leave(exit) => format!("spirl.leave.{}", exit.0),
            _ => format!("spirl.{self:?}").to_lowercase(),
        }
    }

    fn attributes(self) -> &'static [(&'static str, u64)] {
        match self {
            Self::Input(_) | Self::BytesOf | Self::Unset | Self::Address => {
                &[("memory", 0), ("speculatable", 0), ("willreturn", 0)]
            }
            Self::Barrier | Self::Lockstep | Self::Leave(_) => &[("convergent", 0)],
            // Since a check may not return, LLVM moves no access above it.
            Self::Site | Self::Access(_) | Self::BytesLeft | Self::Require(_) => {
                &[("memory", HIDDEN_EFFECT)]
            }
            // Its site or its variable must stay a constant.
            Self::Report(_) | Self::Show => {
                &[("memory", HIDDEN_EFFECT), ("nomerge", 0), ("willreturn", 0)]
            }
            Self::Never => &[("memory", HIDDEN_EFFECT), ("willreturn", 0)],
            Self::Arrive
            | Self::Reconverge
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
pub(crate) struct Primitives<'c, 'm> {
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
        let function = self.module.add_function(&primitive.symbol(), ty);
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
