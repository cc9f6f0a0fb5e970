//! Minima and maxima in which -0 is less than +0. `llvm.minnum` and `llvm.maxnum` may give either.

use super::{Builder, FloatPredicate, Opcode, Value};

impl<'c> Builder<'c> {
    /// The `minimum` of two floats, but -0 if they are zeros of different signs.
    pub fn with_lower_zero(&self, minimum: Value<'c>, operands: [Value<'c>; 2]) -> Value<'c> {
        self.join_if_equal(Opcode::Or, minimum, operands)
    }

    /// The `maximum` of two floats, but +0 if they are zeros of different signs.
    pub fn with_higher_zero(&self, maximum: Value<'c>, operands: [Value<'c>; 2]) -> Value<'c> {
        self.join_if_equal(Opcode::And, maximum, operands)
    }

    /// Equal floats have the same bits, but for the sign of a zero.
    fn join_if_equal(
        &self,
        join: Opcode,
        otherwise: Value<'c>,
        [x, y]: [Value<'c>; 2],
    ) -> Value<'c> {
        let ty = x.ty();
        let bits = self.context.int(ty.bits().expect("they are floats")).shaped_like(ty);
        let joined = self.binary(join, self.bitcast(x, bits), self.bitcast(y, bits));
        self.select(self.fcmp(FloatPredicate::OEQ, x, y), self.bitcast(joined, ty), otherwise)
    }
}
