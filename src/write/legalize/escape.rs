//! Whether a pointer is only accessed, or goes on to where its origin is no longer known.

use rustc_hash::FxHashSet;

use crate::builtin::decode::Symbol;
use crate::llvm::{Opcode, Value};

/// Whether anything uses a pointer, or one that is computed from it, in a way that is not harmless.
/// `is_harmless` gets the user and the pointer.
pub(super) fn escapes<'c>(
    origin: Value<'c>,
    is_harmless: impl Fn(Value<'c>, Value<'c>) -> bool,
) -> bool {
    let (mut pending, mut seen) = (vec![origin], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let opcode = user.opcode().or(user.expression_opcode());
            let is_derived = matches!(opcode, Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast))
                && user.ty().is_pointer();
            // LLVM keeps the constants that nothing uses any more.
            let is_dead = user.is_constant() && !user.is_symbol() && !user.is_used();
            if is_derived {
                pending.extend(seen.insert(user).then_some(user));
            } else if !is_dead && !is_harmless(user, pointer) {
                return true;
            }
        }
    }
    false
}

/// Whether `user` only reads or writes what the pointer points at, and can do so in any address space.
pub(super) fn is_access<'c>(user: Value<'c>, pointer: Value<'c>) -> bool {
    match user.opcode() {
        Some(Opcode::Load) => true,
        Some(Opcode::Store) => user.operand(0) != pointer,
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => {
            user.operands().skip(1).all(|it| it != pointer)
        }
        _ => user.called_function().is_some_and(|callee| match callee.intrinsic_name() {
            Some(name) => matches!(name, "llvm.memcpy" | "llvm.memmove" | "llvm.memset"),
            None => callee.is_declaration() && is_printf(&callee.name()),
        }),
    }
}

fn is_printf(name: &str) -> bool {
    name == "printf" || Symbol::new(name).is_spirv_name() && name.contains("__spirv_ocl_printf")
}
