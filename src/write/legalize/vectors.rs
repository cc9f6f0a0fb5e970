//! Vectors of a length that OpenCL C lacks, of pointers, or of integers of an odd width. An array stands
//! in for each, and an operation on it is one operation for each lane.

use super::retype::{Retyper, Rules, retype};
use super::{Legalizer, intrinsics};
use crate::Result;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::write::target::is_legal_leaf;

pub(super) fn scalarize(it: &Legalizer) -> Result<()> {
    let rules = Rules {
        stand_in: |_, ty| {
            ty.lanes().filter(|_| !is_legal_leaf(ty)).map(|it| ty.element().array(it.into()))
        },
        constant: |b, vector, array| {
            let lanes = (0..array.member_count() as u32).map(|at| b.extract(vector, at));
            array.const_composite(&lanes.collect::<Vec<_>>())
        },
        instruction,
    };
    retype(it, &rules)
}

fn instruction<'c>(r: &Retyper<'_, 'c>, old: Value<'c>) -> Result<Value<'c>> {
    let (b, ty, vector) = (&r.it.builder, old.ty(), old.operand(0));
    let length = vector.ty().member_count() as u32;
    let known =
        |index: Value<'c>| index.as_unsigned().map(|it| u32::try_from(it).unwrap_or(u32::MAX));
    // An index of a narrow type cannot name every lane.
    let is_lane = |index, lane: u32| {
        let index = b.resize(index, r.it.context.int(32), false);
        b.icmp(IntPredicate::EQ, index, r.it.context.i32(lane as i32))
    };
    match old.opcode() {
        Some(Opcode::ExtractElement) if let Some(lane) = known(old.operand(1)) => {
            return Ok(if lane < length { r.part(vector, lane) } else { ty.poison() });
        }
        Some(Opcode::InsertElement) if let Some(lane) = known(old.operand(2)) => {
            let whole = r.value(vector);
            return Ok(if lane < length { b.insert(whole, old.operand(1), lane) } else { whole });
        }
        _ => r.it.spend(ty.lanes().unwrap_or(length).into())?,
    }
    let lane = |at: u32| match old.opcode() {
        Some(Opcode::InsertElement) => {
            b.select(is_lane(old.operand(2), at), old.operand(1), r.part(vector, at))
        }
        _ => lane_of(r, old, at),
    };
    Ok(match old.opcode() {
        Some(Opcode::ExtractElement) => {
            let choose =
                |other, at| b.select(is_lane(old.operand(1), at), r.part(vector, at), other);
            (1..length).fold(r.part(vector, 0), choose)
        }
        Some(Opcode::ShuffleVector) => {
            let pick = |pick: Option<u32>| match pick {
                Some(pick) => r.part(old.operand(pick / length), pick % length),
                None => ty.element().poison(),
            };
            r.assemble(ty, old.picks().map(pick).collect())
        }
        _ => r.assemble(ty, (0..ty.member_count() as u32).map(lane).collect()),
    })
}

/// One lane of an operation that treats each alike. An operand that is a scalar serves them all.
fn lane_of<'c>(r: &Retyper<'_, 'c>, old: Value<'c>, lane: u32) -> Value<'c> {
    let b = &r.it.builder;
    let scalar = |it: Value<'c>| if it.ty().lanes().is_some() { r.part(it, lane) } else { it };
    let new = match old.called_function().and_then(Value::intrinsic_name) {
        Some(name) => intrinsics::call(b, name, &old.arguments().map(scalar).collect::<Vec<_>>()),
        None => b.without_flags(old, &old.operands().map(scalar).collect::<Vec<_>>()),
    };
    new.add_fast_math(old.fast_math());
    new
}
