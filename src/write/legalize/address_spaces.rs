//! Casts between address spaces that no instruction makes, such as from constant to generic memory.
//! The accesses through such a cast go to the pointer that it started from. If a private pointer
//! still has to hold the address of other memory, `flat_pointers` makes all of them generic.

use rustc_hash::FxHashSet;

use super::escape::is_access;
use super::{Legalizer, flat_pointers, replace};
use crate::llvm::{Opcode, Value};
use crate::write::address::computed_parts;
use crate::write::place::blame;
use crate::write::target::{PRIVATE, can_cast};
use crate::{Error, Result};

pub(super) fn remove_illegal_casts(it: &Legalizer) -> Result<()> {
    let mut left = bypass_all(it);
    let initializers = it.module.globals().filter_map(Value::initializer);
    let held = initializers.flat_map(computed_parts).flat_map(|part| {
        std::iter::successors(Some(part), |it| it.expression_opcode().map(|_| it.operand(0)))
    });
    let is_flat = |cast: Value<'_>| is_illegal(cast) && spaces(cast).contains(&PRIVATE);
    if left.iter().copied().chain(held).any(is_flat) {
        flat_pointers::make_generic(it)?;
        left = bypass_all(it);
    }
    let Some(&cast) = left.first() else { return Ok(()) };
    let [from, to] = spaces(cast);
    let what = format!("using a pointer to address space {from} as one to {to}");
    Err(blame(cast.users().next().unwrap_or(cast), Error::unsupported(what)))
}

fn is_illegal(value: Value<'_>) -> bool {
    value.opcode().or(value.expression_opcode()) == Some(Opcode::AddrSpaceCast)
        && !can_cast(value.operand(0).ty(), value.ty())
}

fn spaces(cast: Value<'_>) -> [u32; 2] {
    [cast.operand(0), cast].map(|it| it.ty().scalar().space().unwrap_or_default())
}

/// Gives the casts that are still used afterwards.
fn bypass_all<'c>(it: &Legalizer<'_, 'c>) -> Vec<Value<'c>> {
    let mut left = Vec::new();
    for function in it.definitions() {
        let casts = || function.instructions().filter(|&it| is_illegal(it)).collect::<Vec<_>>();
        let mut pending = casts();
        if pending.is_empty() {
            continue;
        }
        while let Some(cast) = pending.pop() {
            bypass(it, cast, &mut pending);
        }
        for cast in casts() {
            if cast.is_used() { left.push(cast) } else { cast.erase() }
        }
    }
    left
}

/// Gives each user of a cast the cast's operand, if it can take that. Where that moves the cast further
/// down, the new one joins `casts`.
fn bypass<'c>(it: &Legalizer<'_, 'c>, cast: Value<'c>, casts: &mut Vec<Value<'c>>) {
    let (b, source) = (&it.builder, cast.operand(0));
    if source.is_zero() {
        return cast.replace_uses(cast.ty().zero());
    }
    let mut seen = FxHashSet::default();
    for user in cast.users().filter(|&user| seen.insert(user)).collect::<Vec<_>>() {
        b.in_place_of(user);
        match user.opcode().expect("constants are expanded") {
            Opcode::Call if is_access(user, cast) => replace(user, call_with(it, user, cast)),
            _ if is_access(user, cast) => user.replace_operand(cast, source),
            // As a private pointer again, the number would not say which memory it is in.
            Opcode::PtrToInt if spaces(cast)[1] != PRIVATE => user.set_operand(0, source),
            Opcode::AddrSpaceCast if source.ty() == user.ty() => {
                // It may be among `casts`, and so stays until they go.
                user.replace_uses(source);
                user.set_operand(0, cast.ty().poison());
            }
            Opcode::AddrSpaceCast => {
                user.set_operand(0, source);
                casts.extend(is_illegal(user).then_some(user));
            }
            Opcode::GetElementPtr if user.ty() == cast.ty() => {
                let indices: Vec<_> = user.operands().skip(1).collect();
                let moved = b.unfolded(&[source], |it| b.gep(user.source_type(), it[0], &indices));
                let moved =
                    b.unfolded(&[moved], |it| b.cast(Opcode::AddrSpaceCast, it[0], user.ty()));
                replace(user, moved);
                casts.push(moved);
            }
            _ => {}
        }
    }
}

/// A call of `mem*` or `printf` that takes the operand of a cast in place of the cast.
fn call_with<'c>(it: &Legalizer<'_, 'c>, call: Value<'c>, cast: Value<'c>) -> Value<'c> {
    let uncast = |argument| if argument == cast { cast.operand(0) } else { argument };
    let arguments: Vec<_> = call.arguments().map(uncast).collect();
    let types: Vec<_> = arguments.iter().map(|it| it.ty()).collect();
    match call.callee().intrinsic_name() {
        Some(name @ "llvm.memset") => it.builder.intrinsic(name, &[types[0], types[2]], &arguments),
        Some(name) => it.builder.intrinsic(name, &types[..3], &arguments),
        None => {
            it.builder.call_pointer(call.ty().function(&types, false), call.callee(), &arguments)
        }
    }
}
