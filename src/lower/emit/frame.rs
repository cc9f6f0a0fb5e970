//! The stack slots of a work-group function. LLVM turns nearly all of them into registers.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Type, Value};

pub(super) const DUMMY_BYTES: u64 = 128;

pub(super) struct StackFrame<'c> {
    builder: Builder<'c>,
    spills: RefCell<FxHashMap<(Type<'c>, usize), Value<'c>>>,
    /// Valid memory for an access whose lanes are dead, as wide as any one lane's.
    pub dummy: Value<'c>,
}

impl<'c> StackFrame<'c> {
    /// Takes the empty entry block that `code` stands in, and moves `code` on to a new one.
    pub fn new(code: &Builder<'c>) -> Self {
        let builder = Builder::new(code.context);
        let start = code.new_block("");
        builder.before(code.jump(start));
        code.at_end(start);
        let dummy = builder.alloca(code.context.int(8).array(DUMMY_BYTES));
        dummy.set_alignment(128);
        Self { builder, spills: RefCell::default(), dummy }
    }

    pub fn slot(&self, ty: Type<'c>) -> Value<'c> {
        self.builder.alloca(ty)
    }

    /// A slot for the duration of one instruction. Each instruction numbers its own from 0.
    pub fn spill(&self, ty: Type<'c>, number: usize) -> Value<'c> {
        *self.spills.borrow_mut().entry((ty, number)).or_insert_with(|| self.slot(ty))
    }
}
