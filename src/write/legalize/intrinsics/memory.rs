//! `memcpy`, `memmove` and `memset`. SPIR-V only copies, so the others are loops, or copies of a constant.

use super::{Expansion, Intrinsic};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::write::target::{CONSTANT, GENERIC, can_cast};

/// Up to so many bytes, a fill is a copy of a constant. Zeros take no room in the module.
const MOST_COPIED_ZEROS: u64 = 1 << 16;
const MOST_COPIED_BYTES: u64 = 1 << 10;
const FILLING_ALIGNMENT: u32 = 16;

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn memory(self, name: &str) -> Expansion<'c> {
        let (Some(call), &[to, from, length, _]) = (self.call, self.arguments) else {
            return Ok(None);
        };
        Ok(Some(match name {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline"
                if length.is_zero() =>
            {
                self.it.nothing()
            }
            "memcpy" if length.ty() == self.it.size_type() => call,
            "memmove" if can_cast(from.ty(), to.ty()) => self.move_bytes(to, from)?,
            // Memories that no cast joins do not overlap.
            "memcpy" | "memcpy.inline" | "memmove" => self.copy(to, from, self.alignment(1)),
            "memset" | "memset.inline" if let Some(filling) = self.filling(from, length) => {
                self.copy(to, filling, FILLING_ALIGNMENT)
            }
            "memset" | "memset.inline" | "experimental.memset.pattern" => self.fill(to, from)?,
            _ => return Ok(None),
        }))
    }

    fn alignment(self, pointer: u32) -> u32 {
        self.call.map_or(1, |call| call.argument_alignment(pointer) as u32)
    }

    fn length(self) -> Value<'c> {
        self.b.resize(self.arguments[2], self.it.size_type(), false)
    }

    fn is_volatile(self) -> bool {
        self.literal(3) != 0
    }

    fn copy(self, to: Value<'c>, from: Value<'c>, alignment: u32) -> Value<'c> {
        self.b.copy_between(
            (to, self.alignment(0)),
            (from, alignment),
            self.length(),
            self.is_volatile(),
        )
    }

    /// A constant that holds a byte so many times, if both are known and that is small.
    fn filling(self, byte: Value<'c>, length: Value<'c>) -> Option<Value<'c>> {
        let (it, byte, length) = (self.it, byte.as_unsigned()?, length.as_unsigned()?);
        if length > if byte == 0 { MOST_COPIED_ZEROS } else { MOST_COPIED_BYTES } {
            return None;
        }
        // Fills of about one length share it.
        let ty = it.context.int(8).array(length.next_power_of_two());
        let mut helpers = it.helpers.borrow_mut();
        Some(*helpers.entry((format!("spirl.filling.{byte}"), ty)).or_insert_with_key(
            |(name, _)| {
                let bytes = if byte == 0 {
                    ty.zero()
                } else {
                    it.context.bytes(&vec![byte as u8; ty.member_count() as usize])
                };
                let filling = it.module.add_constant(name, bytes, CONSTANT);
                filling.set_alignment(FILLING_ALIGNMENT);
                filling
            },
        ))
    }

    fn helper_name(self, name: &str) -> String {
        format!("{name}{}", if self.is_volatile() { ".volatile" } else { "" })
    }

    fn fill(self, to: Value<'c>, pattern: Value<'c>) -> Result<Value<'c>> {
        let (size, arguments) = (self.it.size_type(), [to, pattern, self.length()]);
        self.it.call_helper(&self.helper_name("fill"), &arguments, self.result, |b, it| {
            b.repeat(size.zero(), it[2], size.const_int(1), |at| {
                let store = b.store_aligned(it[1], b.gep(pattern.ty(), it[0], &[at]), 1);
                store.set_volatile(self.is_volatile());
            });
            Ok(None)
        })
    }

    /// Copies from the end if the target lies after the source.
    fn move_bytes(self, to: Value<'c>, from: Value<'c>) -> Result<Value<'c>> {
        let (size, byte) = (self.it.size_type(), self.it.context.int(8));
        let generic = self.it.context.pointer(GENERIC);
        self.it.call_helper(
            &self.helper_name("move"),
            &[to, from, self.length()],
            self.result,
            |b, it| {
                let common = if to.ty() == from.ty() { to.ty() } else { generic };
                let [target, source] =
                    [it[0], it[1]].map(|pointer| b.cast(Opcode::AddrSpaceCast, pointer, common));
                let (backwards, last) =
                    (b.icmp(IntPredicate::UGT, target, source), b.sub(it[2], size.const_int(1)));
                b.repeat(size.zero(), it[2], size.const_int(1), |count| {
                    let at = b.select(backwards, b.sub(last, count), count);
                    let load = b.load(byte, b.offset(it[1], at));
                    let store = b.store(load, b.offset(it[0], at));
                    [load, store].iter().for_each(|access| access.set_volatile(self.is_volatile()));
                });
                Ok(None)
            },
        )
    }
}
