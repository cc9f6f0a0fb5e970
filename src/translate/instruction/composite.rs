//! Building vectors, arrays and structs, and taking them apart.

use std::iter;

use spirv::Op;

use crate::llvm::{Type, Value};
use crate::model::Instruction;
use crate::translate::Translator;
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

impl<'c> Translator<'_, 'c> {
    pub fn composite(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (op, ty) = (instruction.op, self.ty(instruction.ty())?);
        let value_count = match op {
            Op::CompositeExtract => 1,
            Op::CompositeInsert | Op::VectorShuffle => 2,
            _ => instruction.operands.len(),
        };
        let values = self.values_of(instruction.ids(0).take(value_count))?;
        let (b, literals) = (&self.out.builder, &instruction.operands[value_count..]);
        Ok(match op {
            Op::Undef => self.out.undefined(ty),
            Op::CopyObject => {
                self.body.copy_provenance(instruction.id(0), instruction.result_id());
                values[0]
            }
            Op::CopyLogical => self.reshape(values[0], ty)?,
            Op::VectorExtractDynamic
                if self.body.builtin_places.contains_key(&instruction.id(0)) =>
            {
                self.load_builtin_component(instruction)?
            }
            Op::VectorExtractDynamic => {
                b.extract_element(values[0], self.out.component(values[0], values[1]))
            }
            Op::VectorInsertDynamic => {
                b.insert_element(values[0], values[1], self.out.component(values[0], values[2]))
            }
            Op::VectorShuffle => self.shuffle(values[0], values[1], literals),
            Op::CompositeExtract => self.walk(values[0], literals)?[literals.len()],
            Op::CompositeInsert => {
                let Some((_, outer)) = literals.split_last() else { return Ok(values[0]) };
                let levels = self.walk(values[1], outer)?;
                refuse_opaque(levels[outer.len()])?;
                let levels = levels.into_iter().zip(literals).rev();
                levels.fold(values[0], |part, (whole, &index)| b.insert(whole, part, index))
            }
            _ => {
                self.expansion.spend(ty.member_count().saturating_sub(values.len() as u64))?;
                self.construct(ty, values, op == Op::CompositeConstructReplicateEXT)
            }
        })
    }

    /// A composite, and each part on a path into it.
    fn walk(&self, whole: Value<'c>, path: &[u32]) -> Result<Vec<Value<'c>>> {
        let mut levels = vec![whole];
        for (depth, &index) in path.iter().enumerate() {
            refuse_opaque(levels[depth])?;
            levels.push(self.out.builder.extract(levels[depth], index));
        }
        Ok(levels)
    }

    fn construct(&self, ty: Type<'c>, parts: Vec<Value<'c>>, replicate: bool) -> Value<'c> {
        let b = &self.out.builder;
        if replicate {
            return b.compose(ty, iter::repeat_n(parts[0], ty.member_count() as usize));
        }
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
    fn shuffle(&self, first: Value<'c>, second: Value<'c>, picks: &[u32]) -> Value<'c> {
        let b = &self.out.builder;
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
            UNDEFINED if self.out.is_total => 0,
            _ if pick == UNDEFINED || pick < lengths[0] => pick,
            _ => pick - lengths[0] + longer,
        };
        let picks: Vec<_> = picks.iter().map(pick).collect();
        b.shuffle(pad(first, lengths[0]), pad(second, lengths[1]), &picks)
    }

    /// `OpSampledImage`, `OpVmeImageINTEL` and `OpImage`, where a sampled image is a pair.
    pub fn sampler_pair(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let (parts, ty) = (self.values_of(instruction.ids(0))?, self.ty(instruction.ty())?);
        let b = &self.out.builder;
        let [image, sampler] = parts[..] else { return Ok(b.member(parts[0], 0)) };
        let half = b.insert(ty.poison(), image, 0);
        let pair = b.insert(half, sampler, 1);
        self.body.scaffolding.extend([half, pair].into_iter().filter(|step| !step.is_constant()));
        Ok(pair)
    }
}

fn refuse_opaque(composite: Value<'_>) -> Result<()> {
    if composite.ty().is_opaque() {
        return Err(Error::unsupported(
            "a path of indices that leads through a cooperative matrix",
        ));
    }
    Ok(())
}
