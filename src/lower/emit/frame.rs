//! The stack slots of a work-group function. LLVM turns nearly all of them into registers.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Metadata, Type, Value};
use crate::lower::analysis::InterleaveGroup;
use crate::translate::SHOWN;

/// Room for the widest record that a dead lane may store there.
pub(super) const DUMMY_BYTES: u64 = 8 * InterleaveGroup::MOST_FIELDS;

pub(super) struct StackFrame<'c> {
    builder: Builder<'c>,
    spills: RefCell<FxHashMap<(Type<'c>, usize), Value<'c>>>,
    /// By the variable, and the call site of its function.
    shown: RefCell<FxHashMap<(Metadata<'c>, Option<Metadata<'c>>), Value<'c>>>,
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
        Self { builder, spills: RefCell::default(), shown: RefCell::default(), dummy }
    }

    pub fn slot(&self, ty: Type<'c>) -> Value<'c> {
        self.builder.alloca(ty)
    }

    /// The copy of a variable that a debugger is shown.
    pub fn shown(&self, variable: Metadata<'c>, location: Metadata<'c>, bytes: u64) -> Value<'c> {
        let context = self.builder.context;
        *self.shown.borrow_mut().entry((variable, location.location_parts().2)).or_insert_with(
            || {
                let slot = self.slot(context.int(8).array(bytes));
                context.attach(slot, SHOWN, variable);
                context.attach(slot, "dbg", location);
                slot
            },
        )
    }

    /// A slot for the duration of one instruction. Each instruction numbers its own from 0.
    pub fn spill(&self, ty: Type<'c>, number: usize) -> Value<'c> {
        *self.spills.borrow_mut().entry((ty, number)).or_insert_with(|| self.slot(ty))
    }
}
