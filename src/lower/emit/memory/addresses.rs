//! The addresses of a vector's lanes, as offsets from a common base where there is one.

use crate::llvm::{Opcode, Value};
use crate::lower::emit::OutputFunction;
use crate::lower::emit::mask::is_full;

/// Where each lane's data starts.
pub(in crate::lower::emit) struct Addresses<'c> {
    /// Without one, the offsets are whole addresses.
    pub base: Option<Value<'c>>,
    pub offsets: Value<'c>,
    pub displacement: i64,
}

impl<'c> Addresses<'c> {
    /// The address for one offset, or those for a vector of them.
    pub fn pointer(&self, out: &OutputFunction<'_, 'c, '_>, offset: Value<'c>) -> Value<'c> {
        let (builder, displacement) = (&out.builder, out.job.context.i64(self.displacement));
        match self.base {
            Some(base) => builder.offset(builder.offset(base, displacement), offset),
            None => builder.offset(
                builder.cast(Opcode::IntToPtr, offset, out.job.pointer().shaped_like(offset.ty())),
                displacement,
            ),
        }
    }

    /// Every lane's address, moved by some bytes.
    pub(super) fn pointers(&self, out: &OutputFunction<'_, 'c, '_>, by: i64) -> Value<'c> {
        Self { displacement: self.displacement + by, ..*self }.pointer(out, self.offsets)
    }

    /// Points the dead lanes at memory that can be read: the start of the object, which is no
    /// smaller than what a live lane reads of it.
    pub(super) fn made_safe(&self, out: &OutputFunction<'_, 'c, '_>, mask: Value<'c>) -> Self {
        let (builder, ty) = (&out.builder, self.offsets.ty());
        let harmless = match self.base {
            _ if is_full(mask) => return Self { ..*self },
            Some(_) => ty.zero(),
            None => out.broadcast(builder.cast(Opcode::PtrToInt, out.frame.dummy, ty.scalar())),
        };
        let offsets = builder.add(self.offsets, ty.const_int(self.displacement as u64));
        Self { base: self.base, offsets: builder.select(mask, offsets, harmless), displacement: 0 }
    }

    /// Points the dead lanes at memory that can be written.
    pub(super) fn diverted(&self, out: &OutputFunction<'_, 'c, '_>, mask: Value<'c>) -> Self {
        if is_full(mask) {
            return Self { ..*self };
        }
        let (builder, long) = (&out.builder, out.job.context.int(64));
        let number = |pointer| builder.cast(Opcode::PtrToInt, pointer, long);
        let start = self.base.map_or(long.zero(), number);
        let start = out.broadcast(builder.add(start, long.const_int(self.displacement as u64)));
        let whole = builder.add(start, builder.resize_signed(self.offsets, start.ty()));
        let offsets = builder.select(mask, whole, out.broadcast(number(out.frame.dummy)));
        Self { base: None, offsets, displacement: 0 }
    }

    pub fn of_lane(&self, out: &OutputFunction<'_, 'c, '_>, lane: u32) -> Value<'c> {
        self.pointer(out, out.builder.extract(self.offsets, lane))
    }
}
