//! Hides from LLVM how a vector was made, where its folds go wrong on what they find there.

use super::{Builder, Opcode, Value};

impl<'c> Builder<'c> {
    /// The same vector of integers, which no fold can look into. It must fill whole words.
    ///
    /// An arithmetic fence costs no instruction, and holds in the back end too. It takes only floats.
    pub fn opaque(&self, vector: Value<'c>) -> Value<'c> {
        let bits = vector.ty().bits().unwrap_or(0) * vector.ty().member_count() as u32;
        let floats = self.bitcast(vector, self.context.float(32).vector(bits / 32));
        self.bitcast(self.apply("llvm.arithmetic.fence", &[floats]), vector.ty())
    }

    /// A vector of pointers as integers, to be compared or subtracted.
    ///
    /// Where two such vectors have one base, LLVM 22's `instcombine` works on their offsets instead. It
    /// then replaces a scalar `getelementptr` on the way to that base by a vector, in all of its uses.
    pub fn opaque_addresses(&self, pointers: Value<'c>) -> Value<'c> {
        let integers = self.context.int(64).shaped_like(pointers.ty());
        self.opaque(self.cast(Opcode::PtrToInt, pointers, integers))
    }
}
