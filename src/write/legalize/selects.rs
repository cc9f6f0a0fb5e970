//! Before version 1.4, `OpSelect` takes no aggregate, and has one condition for each lane of a vector.

use super::Legalizer;
use crate::Result;
use crate::llvm::{Opcode, Value};

/// An aggregate with more members than this, or with aggregates in it, is chosen by a branch.
const MOST_MEMBERS: u64 = 8;

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    let is_wanted = |opcode, old: Value<'_>| {
        opcode == Opcode::Select && old.ty().is_composite() && old.operand(0).ty().is_int()
    };
    it.rewrite(is_wanted, |old| select(it, old.operand(0), [old.operand(1), old.operand(2)]))
}

fn select<'c>(
    it: &Legalizer<'_, 'c>,
    condition: Value<'c>,
    [yes, no]: [Value<'c>; 2],
) -> Result<Value<'c>> {
    let (b, ty) = (&it.builder, yes.ty());
    if let Some(length) = ty.lanes() {
        return Ok(b.select(b.splat(condition, length), yes, no));
    }
    if !ty.is_aggregate() {
        return Ok(b.select(condition, yes, no));
    }
    let count = ty.member_count();
    if count <= MOST_MEMBERS && !ty.members().any(|member| member.is_aggregate()) {
        let member = |at| select(it, condition, [yes, no].map(|whole| b.extract(whole, at)));
        return Ok(b.compose(ty, (0..count as u32).map(member).collect::<Result<Vec<_>>>()?));
    }
    it.call_helper("select", &[condition, yes, no], ty, |b, it| {
        Ok(b.either(it[0], || vec![it[1]], || vec![it[2]]).pop())
    })
}
