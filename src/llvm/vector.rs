//! Masked memory accesses and two passes, which LLVM's versions spell differently.

use super::{Builder, Type, Value};

impl<'c> Builder<'c> {
    /// Loads the live lanes of a vector from one pointer, or from a vector of pointers.
    pub fn masked_load(&self, ty: Type<'c>, from: Value<'c>, mask: Value<'c>) -> Value<'c> {
        let gathers = from.ty().lanes().is_some();
        let name = if gathers { "llvm.masked.gather" } else { "llvm.masked.load" };
        self.masked(name, ty, &[from], &[mask, ty.zero()])
    }

    /// Stores the live lanes of a vector, lowest first, through one pointer or a vector of them.
    pub fn masked_store(&self, value: Value<'c>, to: Value<'c>, mask: Value<'c>) {
        let scatters = to.ty().lanes().is_some();
        let name = if scatters { "llvm.masked.scatter" } else { "llvm.masked.store" };
        self.masked(name, value.ty(), &[value, to], &[mask]);
    }

    /// Promises no alignment. LLVM 19 takes an alignment as an operand after the pointer. LLVM 22 takes it
    /// as an attribute, which is left out.
    fn masked(
        &self,
        name: &str,
        ty: Type<'c>,
        head: &[Value<'c>],
        tail: &[Value<'c>],
    ) -> Value<'c> {
        let alignment = [self.context.i32(1)];
        let alignment = if cfg!(feature = "llvm19") { &alignment[..] } else { &[] };
        self.intrinsic(name, &[ty, head[head.len() - 1].ty()], &[head, alignment, tail].concat())
    }
}

/// The pass that splits short vectors into components, their loads and stores too.
pub const SCALARISE: &str =
    if cfg!(feature = "llvm19") { "scalarizer" } else { "scalarizer<load-store>" };

/// The pass that removes the blocks that nothing reaches. LLVM 19 has none that does only that.
pub const DROP_UNREACHABLE: &str =
    if cfg!(feature = "llvm19") { "sccp" } else { "unreachableblockelim" };
