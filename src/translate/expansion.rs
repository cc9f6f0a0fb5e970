//! Keeps the IR in proportion to the module, where a few words can ask for much.
//!
//! One instruction becomes many if it takes a large value apart, and the text of the IR repeats a
//! constant or a symbol in full at each use. Each instruction has a few such parts for free, and the
//! rest count toward one limit.

use std::cell::Cell;

use spirv::{Decoration, Op};

use crate::llvm::{Builder, Value};
use crate::model::{Constant, ConstantValue, Id, Instruction, Module};
use crate::{Limits, Result};

/// The parts that each instruction has for free.
const FREE_PARTS: u64 = 64;

/// Repeating this many scalars of a constant, or bytes of a symbol, costs as much as one part.
const SCALARS_PER_PART: u64 = 16;
const BYTES_PER_PART: u64 = 128;

/// The most operations that the result of an instruction may have as one of LLVM's constants.
const MOST_FOLDED_OPERATIONS: u32 = 64;

/// Counts parts toward [`Limits::expanded_parts`].
pub struct Expansion {
    limit: u64,
    spent: Cell<u64>,
    /// What is left of the present instruction's free parts.
    free: Cell<u64>,
}

impl Expansion {
    pub fn new(limits: &Limits) -> Self {
        Self { limit: limits.expanded_parts, spent: Cell::new(0), free: Cell::new(0) }
    }

    pub fn start_instruction(&self) {
        self.free.set(FREE_PARTS);
    }

    /// Adds free parts for what the present instruction spells out itself.
    pub fn allow(&self, parts: u64) {
        self.free.update(|free| free + parts);
    }

    pub fn spend(&self, parts: u64) -> Result<()> {
        let free = self.free.replace(self.free.get().saturating_sub(parts));
        self.spent.update(|spent| spent.saturating_add(parts.saturating_sub(free)));
        Limits::check(
            "the number of parts that large values expand to",
            self.spent.get(),
            self.limit,
        )
    }

    /// Counts the components of a vector that an instruction reduces one by one.
    pub fn spend_on_reduction(&self, source: &Module, instruction: Instruction) -> Result<()> {
        use Op::*;
        match instruction.op {
            Any | All | Dot | SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                let vector = source.type_of(instruction.id(0));
                self.spend(source.components(vector).1.into())
            }
            _ => Ok(()),
        }
    }

    /// Counts the scalars of a constant that repeats one part.
    pub fn spend_on_copies(&self, source: &Module, constant: &Constant) -> Result<()> {
        self.spend(source.type_record(constant.ty).parts / SCALARS_PER_PART)
    }

    /// The value to record for an instruction that LLVM has folded into a constant.
    ///
    /// Arithmetic on an address stays a constant expression, which LLVM walks by recursion and prints as
    /// a tree. So one that has grown large is frozen: `freeze` is an instruction, and ends the folding.
    pub fn bound_folding<'c>(
        &self,
        builder: &Builder<'c>,
        constant: Value<'c>,
    ) -> Result<Value<'c>> {
        self.spend(constant.ty().lanes().map_or(0, u64::from))?;
        let is_small = operations_left(constant, MOST_FOLDED_OPERATIONS).is_some();
        Ok(if is_small { constant } else { builder.freeze(constant) })
    }
}

/// What each further use of a constant or a symbol costs, unless that is too little to count.
pub(super) fn cost_of_use(source: &Module, id: Id) -> Option<u64> {
    let cost = match source.constant(id) {
        Some(constant) => match constant.value {
            ConstantValue::Composite(_) | ConstantValue::Replicated(_) => {
                source.type_record(constant.ty).parts / SCALARS_PER_PART
            }
            _ => 0,
        },
        None => {
            let symbol = source.decoration(id, Decoration::LinkageAttributes).map(size_of_val);
            symbol.or(source.name(id).map(str::len))? as u64 / BYTES_PER_PART
        }
    };
    (cost > FREE_PARTS).then_some(cost)
}

/// What remains of `most` after the operations in a constant, if it has no more than that.
fn operations_left(constant: Value<'_>, most: u32) -> Option<u32> {
    let left = match constant.expression_opcode() {
        Some(_) => most.checked_sub(1)?,
        None if constant.ty().lanes().is_some() => most,
        None => return Some(most),
    };
    constant.operands().try_fold(left, |left, operand| operations_left(operand, left))
}
