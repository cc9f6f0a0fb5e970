//! What the way to a pointer says of its pointee, and its type does not.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};

use super::address::Address;
use super::layout::Rules;
use super::pointer::is_access_chain;
use super::sharing::{Sharing, is_declared_shared, is_shared};
use crate::model::{Function, Id, Instruction, Module, Operand};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Provenance {
    pub rules: Rules,
    /// Whether other invocations, or the system, may change the memory between two accesses.
    pub is_volatile: bool,
}

/// What is known of the pointers that a function's access chains have made.
#[derive(Default)]
pub struct Pointers {
    /// Only for those that point into a matrix in a buffer, or at volatile memory.
    provenance: FxHashMap<Id, Provenance>,
    /// Those that lead into a packed struct.
    pub unaligned: FxHashSet<Id>,
}

impl Pointers {
    pub fn provenance(&self, pointer: Id) -> Option<Provenance> {
        self.provenance.get(&pointer).copied()
    }

    /// Whether an access of all that `pointer` points at touches shared memory.
    pub fn reaches_shared(&self, source: &Module, sharing: &Sharing, pointer: Id) -> bool {
        let is_volatile = match self.provenance(pointer) {
            Some(provenance) => provenance.is_volatile,
            None => starts_shared(source, sharing, pointer),
        };
        is_volatile || sharing.points_at_shared_member(source, source.type_of(pointer))
    }

    /// Notes what later uses of `pointer` must know of `address`.
    pub fn record(&mut self, pointer: Id, address: &Address<'_, '_>) {
        let (rules, is_volatile) = (address.stored.rules, address.is_volatile);
        if is_volatile || matches!(rules, Rules::Matrix { .. }) {
            self.provenance.insert(pointer, Provenance { rules, is_volatile });
        }
    }

    pub fn copy(&mut self, from: Id, to: Id) {
        if let Some(provenance) = self.provenance(from) {
            self.provenance.insert(to, provenance);
        }
    }

    /// Whether others may write an image while the code reads it.
    pub fn is_shared_image(&self, source: &Module, sharing: &Sharing, image: Id) -> bool {
        let Some(load) = source.defining(image).filter(|it| it.op == Op::Load) else {
            return sharing.may_hold(source.type_of(image));
        };
        let pointer = load.id(0);
        let is_copy = matches!(
            source.storage(source.type_of(pointer)),
            Some(StorageClass::Function | StorageClass::Private)
        );
        match self.provenance(pointer) {
            Some(provenance) => provenance.is_volatile,
            None if is_copy => sharing.may_hold(source.type_of(image)),
            None => starts_shared(source, sharing, pointer),
        }
    }

    /// A matrix's layout is known only along access chains. So this refuses a pointer into a matrix in
    /// a buffer that is passed, returned, selected or stored.
    pub fn refuse_lost_layouts(&self, source: &Module, function: &Function) -> Result<()> {
        if self.provenance.is_empty() {
            return Ok(());
        }
        let has_layout = |id| {
            matches!(self.provenance(id), Some(Provenance { rules: Rules::Matrix { .. }, .. }))
        };
        let any_from = |instruction: Instruction, first| {
            source.operands(instruction).skip(first).filter_map(Operand::id).any(has_layout)
        };
        for instruction in function.reachable_blocks().flat_map(|block| source.instructions(block))
        {
            let is_lost = match instruction.op {
                Op::FunctionCall | Op::Phi | Op::ReturnValue | Op::Select => {
                    any_from(instruction, 0)
                }
                Op::Store => any_from(instruction, 1),
                _ => false,
            };
            if is_lost {
                let error = Error::unsupported("a variable pointer into a matrix in a buffer");
                return Err(source.blame(instruction.offset, error));
            }
        }
        Ok(())
    }
}

/// Whether a pointer that has no recorded provenance points at shared memory.
pub fn starts_shared(source: &Module, sharing: &Sharing, pointer: Id) -> bool {
    if source.variable(pointer).is_some() {
        return is_shared(source.decorations(pointer));
    }
    if is_declared_shared(source, pointer) {
        return true;
    }
    // An access chain into shared memory would have been recorded.
    sharing.may_reach(source, source.type_of(pointer))
        && !source.defining(pointer).is_some_and(|it| is_access_chain(it.op))
}
