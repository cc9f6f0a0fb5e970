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
}

impl<'c> Computation<'_, 'c> {
    /// The result, or `None` for an instruction of another kind.
    pub fn emit(&self) -> Option<Value<'c>> {
        let families = [Self::integer, Self::compare, Self::float, Self::bits, Self::matrix];
        families.iter().find_map(|family| family(self))
    }

    fn binary(&self, opcode: Opcode) -> Value<'c> {
        self.builder.binary(opcode, self.operands[0], self.operands[1])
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
