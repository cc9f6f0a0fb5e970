//! Instructions that compute a value from values alone, as plain LLVM.

mod bits;
mod compare;
mod float;
mod integer;
mod matrix;

use spirv::Op;

use crate::llvm::{Builder, FastMath, Opcode, Type, Value};

/// One instruction to compute.
pub(super) struct Computation<'a, 'c> {
    pub builder: &'a Builder<'c>,
    pub op: Op,
    /// The type of the result.
    pub ty: Type<'c>,
    pub operands: &'a [Value<'c>],
    /// The flags of every float operation that it takes.
    pub flags: FastMath,
    /// Whether an undefined result is some value, and not LLVM's poison.
    pub is_total: bool,
}

/// Writes one kind of instruction.
pub(super) type Rule = for<'c> fn(&Computation<'_, 'c>) -> Value<'c>;

pub(super) fn rule(op: Op) -> Option<Rule> {
    [integer::rule, bits::rule, float::rule, compare::rule, matrix::rule]
        .iter()
        .find_map(|rule| rule(op))
}

impl<'c> Computation<'_, 'c> {
    /// An intrinsic that takes the operands as they are.
    fn intrinsic(&self, name: &str) -> Value<'c> {
        self.builder.apply(name, self.operands)
    }

    fn binary(&self, opcode: Opcode) -> Value<'c> {
        self.builder.binary(opcode, self.operands[0], self.operands[1])
    }

    fn shift(&self, opcode: Opcode, value: Value<'c>, amount: Value<'c>) -> Value<'c> {
        match self.is_total {
            true => self.builder.total_shift(opcode, value, amount),
            false => self.builder.binary(opcode, value, amount),
        }
    }

    fn division(&self, opcode: Opcode) -> Value<'c> {
        match self.is_total {
            true => self.builder.total_division(opcode, self.operands[0], self.operands[1]),
            false => self.binary(opcode),
        }
    }

    fn flagged(&self, value: Value<'c>) -> Value<'c> {
        if self.flags != FastMath::default() {
            value.add_fast_math(self.flags);
        }
        value
    }

    /// A scalar, repeated if `shape` is a vector. A vector stays as it is.
    fn spread(&self, value: Value<'c>, shape: Type<'c>) -> Value<'c> {
        match (value.ty().lanes(), shape.lanes()) {
            (None, Some(length)) => self.builder.splat(value, length),
            _ => value,
        }
    }

    /// The components of a vector or the columns of a matrix; a scalar is its own.
    fn parts(&self, whole: Value<'c>) -> Vec<Value<'c>> {
        match whole.ty().member_count() as u32 {
            0 => vec![whole],
            count => (0..count).map(|index| self.builder.extract(whole, index)).collect(),
        }
    }
}
