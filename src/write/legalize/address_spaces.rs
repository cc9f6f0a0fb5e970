//! Casts between address spaces that no instruction makes, such as from constant to generic memory.
//! The accesses through such a cast go to the pointer that it started from.

use super::{Legalizer, replace};
use crate::llvm::{Opcode, Value};
use crate::write::place::blame;
use crate::write::target::can_cast;
use crate::{Error, Result};

pub(super) fn remove_illegal_casts(it: &Legalizer) -> Result<()> {
    for function in it.definitions() {
        let mut casts: Vec<_> = function.instructions().filter(|&it| is_illegal(it)).collect();
        let mut bypassed = Vec::new();
        while let Some(cast) = casts.pop() {
            bypass(it, cast, &mut casts)?;
            bypassed.push(cast);
        }
        bypassed.into_iter().for_each(Value::discard);
    }
    Ok(())
}

fn is_illegal(instruction: Value<'_>) -> bool {
    instruction.opcode() == Some(Opcode::AddrSpaceCast)
        && !can_cast(instruction.operand(0).ty(), instruction.ty())
}

/// Gives each user of a cast the cast's operand. Where that moves the cast further down, the new one
/// joins `casts`.
fn bypass<'c>(it: &Legalizer<'_, 'c>, cast: Value<'c>, casts: &mut Vec<Value<'c>>) -> Result<()> {
    let (b, source) = (&it.builder, cast.operand(0));
    while let Some(user) = cast.users().next() {
        b.in_place_of(user);
        let intrinsic = user.called_function().and_then(Value::intrinsic_name);
        match user.opcode().expect("constants are expanded") {
            Opcode::Load | Opcode::PtrToInt => user.set_operand(0, source),
            Opcode::Store if user.operand(0) != cast => user.set_operand(1, source),
            Opcode::AtomicRMW | Opcode::AtomicCmpXchg
                if user.operands().skip(1).all(|it| it != cast) =>
            {
                user.set_operand(0, source);
            }
            Opcode::AddrSpaceCast if source.ty() == user.ty() => {
                // It may be among `casts`, and so stays until they go.
                user.replace_uses(source);
                user.set_operand(0, cast.ty().poison());
                casts.extend((!is_illegal(user)).then_some(user));
            }
            Opcode::AddrSpaceCast => {
                let was_illegal = is_illegal(user);
                user.set_operand(0, source);
                casts.extend((is_illegal(user) && !was_illegal).then_some(user));
            }
            Opcode::GetElementPtr if user.ty() == cast.ty() => {
                let indices: Vec<_> = user.operands().skip(1).collect();
                let moved = b.unfolded(&[source], |it| b.gep(user.source_type(), it[0], &indices));
                let moved =
                    b.unfolded(&[moved], |it| b.cast(Opcode::AddrSpaceCast, it[0], user.ty()));
                replace(user, moved);
                casts.push(moved);
            }
            Opcode::Call if matches!(intrinsic, Some("llvm.memcpy" | "llvm.memmove")) => {
                let [to, from] = [0, 1]
                    .map(|at| Some(user.operand(at)).filter(|&it| it != cast).unwrap_or(source));
                let arguments = [to, from, user.operand(2), user.operand(3)];
                let overloads = [to.ty(), from.ty(), user.operand(2).ty()];
                b.intrinsic(intrinsic.unwrap_or_default(), &overloads, &arguments);
                user.erase();
            }
            _ => {
                let [from, to] =
                    [source, cast].map(|it| it.ty().scalar().space().unwrap_or_default());
                let what = format!("using a pointer to address space {from} as one to {to}");
                return Err(blame(user, Error::unsupported(what)));
            }
        }
    }
    Ok(())
}
