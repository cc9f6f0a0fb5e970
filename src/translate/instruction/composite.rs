//! Building vectors, arrays and structs, and taking them apart.

use std::iter;

use spirv::Op;

use crate::llvm::{Type, Value};
use crate::model::Instruction;
use crate::translate::memory::address::convert_representation;
use crate::translate::{Body, Output};
use crate::{Error, Result};

/// A component of a shuffle that may be anything.
const UNDEFINED: u32 = u32::MAX;

pub fn is_composite(op: Op) -> bool {
    use Op::*;
    matches!(op, Undef | CopyObject | CopyLogical | VectorShuffle)
        || matches!(op, CompositeConstruct | CompositeConstructReplicateEXT)
        || matches!(
            op,
            CompositeExtract | CompositeInsert | VectorExtractDynamic | VectorInsertDynamic
        )
}

pub fn translate<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (out, op, ty) = (body.out, instruction.op, body.types.get(instruction.ty())?);
    let value_count = match op {
        Op::CompositeExtract => 1,
        Op::CompositeInsert | Op::VectorShuffle => 2,
        _ => instruction.operands.len(),
    };
    let values = body.values_of(instruction.ids(0).take(value_count))?;
    let (b, literals) = (&out.builder, &instruction.operands[value_count..]);
    Ok(match op {
        Op::Undef => out.undefined(ty),
        Op::CopyObject => {
            body.pointers.copy(instruction.id(0), instruction.result_id());
            values[0]
        }
        Op::CopyLogical => convert_representation(out, values[0], ty)?,
        Op::VectorExtractDynamic
            if let Some(place) = body.builtin_places.loaded_from(instruction.id(0)) =>
        {
            place.load_component(body, instruction)?
        }
        Op::VectorExtractDynamic => {
            b.extract_element(values[0], out.component(values[0], values[1]))
        }
        Op::VectorInsertDynamic => {
            b.insert_element(values[0], values[1], out.component(values[0], values[2]))
        }
        Op::VectorShuffle => shuffle(out, values[0], values[1], literals),
        Op::CompositeExtract => walk(out, values[0], literals)?[literals.len()],
        Op::CompositeInsert => {
            let Some((_, outer)) = literals.split_last() else { return Ok(values[0]) };
            let levels = walk(out, values[1], outer)?;
            refuse_opaque(levels[outer.len()])?;
            let mut part = values[0];
            for (whole, &index) in levels.into_iter().zip(literals).rev() {
                part = b.insert(whole, part, index);
            }
            part
        }
        _ => {
            out.expansion.spend(ty.member_count().saturating_sub(values.len() as u64))?;
            if op == Op::CompositeConstructReplicateEXT {
                b.compose(ty, iter::repeat_n(values[0], ty.member_count() as usize))
            } else {
                construct(out, ty, values)
            }
        }
    })
}

/// A composite, and each part on a path into it.
fn walk<'c>(out: &Output<'c>, whole: Value<'c>, path: &[u32]) -> Result<Vec<Value<'c>>> {
    let mut levels = vec![whole];
    for (depth, &index) in path.iter().enumerate() {
        refuse_opaque(levels[depth])?;
        levels.push(out.builder.extract(levels[depth], index));
    }
    Ok(levels)
}

fn construct<'c>(out: &Output<'c>, ty: Type<'c>, parts: Vec<Value<'c>>) -> Value<'c> {
    let b = &out.builder;

    if ty.lanes().is_none() {
        return b.compose(ty, parts);
    }
    // A vector may be made of shorter ones.
    let components = parts.into_iter().flat_map(|part| match part.ty().lanes() {
        Some(length) => (0..length).map(|at| b.extract(part, at)).collect(),
        None => vec![part],
    });
    b.compose(ty, components)
}

/// LLVM shuffles vectors of one length, so the shorter is padded.
fn shuffle<'c>(out: &Output<'c>, first: Value<'c>, second: Value<'c>, picks: &[u32]) -> Value<'c> {
    let b = &out.builder;
    let lengths = [first, second].map(|vector| vector.ty().member_count() as u32);
    let longer = lengths[0].max(lengths[1]);
    let pad = |vector: Value<'c>, length| {
        let picks = (0..length).chain(iter::repeat(UNDEFINED)).take(longer as usize);
        if length == longer {
            vector
        } else {
            b.shuffle(vector, vector, &picks.collect::<Vec<_>>())
        }
    };
    let pick = |&pick: &u32| match pick {
        UNDEFINED if out.mode.is_total() => 0,
        _ if pick == UNDEFINED || pick < lengths[0] => pick,
        _ => pick - lengths[0] + longer,
    };
    let picks: Vec<_> = picks.iter().map(pick).collect();
    b.shuffle(pad(first, lengths[0]), pad(second, lengths[1]), &picks)
}

/// `OpSampledImage`, `OpVmeImageINTEL` and `OpImage`, where a sampled image is a pair.
pub fn sampler_pair<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (parts, ty) = (body.values_of(instruction.ids(0))?, body.types.get(instruction.ty())?);
    let b = &body.out.builder;
    let [image, sampler] = parts[..] else { return Ok(b.member(parts[0], 0)) };
    let half = b.insert(ty.poison(), image, 0);
    let pair = b.insert(half, sampler, 1);
    // A call takes the two apart again, so the pair is often left unused.
    body.removable.extend([half, pair].into_iter().filter(|step| !step.is_constant()));
    Ok(pair)
}

fn refuse_opaque(composite: Value<'_>) -> Result<()> {
    if composite.ty().is_opaque() {
        return Err(Error::unsupported(
            "a path of indices that leads through a cooperative matrix",
        ));
    }
    Ok(())
}
