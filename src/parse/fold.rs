//! Folds `OpSpecConstantOp`, giving new ids to the parts of the composites that it makes.
//!
//! Composite constants are validated later, so whatever does not fit here is left unfolded.

use spirv::{Decoration, Op};

use super::arithmetic::evaluate;
use crate::model::{Constant, ConstantValue, Definition, Id, IdRecord, Module, Type, TypeId};
use crate::{Limits, Result};

pub(super) struct Folder<'m> {
    pub module: &'m mut Module,
    /// The parts made for the whole module. A few words can ask for many, so they are limited.
    pub parts_made: &'m mut u64,
    pub specializable: bool,
}

impl Folder<'_> {
    /// The value of the expression `id`, whose operands have the right types.
    pub fn fold(mut self, id: Id) -> Result<ConstantValue> {
        let value = self.expression(id);
        Limits::check(
            "the number of parts in folded constants",
            *self.parts_made,
            self.module.limits.value_parts,
        )?;
        Ok(value.unwrap_or(ConstantValue::Expression))
    }

    fn expression(&mut self, id: Id) -> Option<ConstantValue> {
        let instruction = self.module.expression(id)?;
        let (op, ty, words) = (instruction.op, instruction.ty(), instruction.operands.to_vec());
        let alters_conversion = [Decoration::FPRoundingMode, Decoration::SaturatedConversion];
        if alters_conversion.iter().any(|&kind| self.module.has_decoration(id, kind)) {
            return None;
        }
        match (op, &words[..]) {
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let part = path
                    .iter()
                    .try_fold(Id(whole), |whole, &index| self.part(whole, index.into()))?;
                self.copy(part)
            }
            (Op::CompositeInsert, &[part, whole, ref path @ ..]) => {
                self.insert(Id(whole), path, Id(part))
            }
            (Op::VectorShuffle, &[first, second, ref picks @ ..]) => {
                let (element, count) = self.module.components(self.module.type_of(Id(first)));
                let pick = |&pick: &u32| match pick {
                    u32::MAX => self.add(element, ConstantValue::Undef),
                    _ if pick < count => self.part(Id(first), pick.into()),
                    _ => self.part(Id(second), (pick - count).into()),
                };
                picks.iter().map(pick).collect::<Option<_>>().map(ConstantValue::Composite)
            }
            (Op::Select, &[condition, yes, no])
                if *self.module.value_type(Id(condition)) == Type::Bool =>
            {
                self.copy(Id(if self.bits(Id(condition))? != 0 { yes } else { no }))
            }
            _ => self.by_component(op, ty, &words.iter().copied().map(Id).collect::<Vec<_>>()),
        }
    }

    fn by_component(&mut self, op: Op, ty: TypeId, operands: &[Id]) -> Option<ConstantValue> {
        let Type::Vector { element, count } = *self.module.ty(ty) else {
            let scalars = operands
                .iter()
                .map(|&id| self.bits(id).map(|bits| (self.module.value_type(id), bits)));
            return evaluate(op, self.module.ty(ty), &scalars.collect::<Option<Vec<_>>>()?);
        };
        let has_as_many = |&id: &Id| {
            self.module.constant(id).is_some_and(|one| self.module.components(one.ty).1 == count)
        };
        if !operands.iter().all(has_as_many) {
            return None;
        }
        let component = |index| {
            let operands: Vec<_> =
                operands.iter().map(|&id| self.part(id, index)).collect::<Option<_>>()?;
            let value = self.by_component(op, element, &operands)?;
            self.add(element, value)
        };
        (0..count.into()).map(component).collect::<Option<_>>().map(ConstantValue::Composite)
    }

    /// Recurses no deeper than the type of `whole`.
    fn insert(&mut self, whole: Id, path: &[u32], part: Id) -> Option<ConstantValue> {
        let Some((&index, path)) = path.split_first() else { return self.copy(part) };
        let ty = self.module.ty(self.module.constant(whole)?.ty);
        let (count, part_type) = (ty.part_count()?, ty.part(index.into())?);
        self.spend(count)?;
        let mut parts: Box<[Id]> =
            (0..count).map(|index| self.part(whole, index)).collect::<Option<_>>()?;
        let slot = parts.get_mut(index as usize)?;
        *slot = match path {
            [] => part,
            _ => self.insert(*slot, path, part).and_then(|value| self.add(part_type, value))?,
        };
        Some(ConstantValue::Composite(parts))
    }

    fn part(&mut self, whole: Id, index: u64) -> Option<Id> {
        let whole = self.module.constant(whole)?;
        match whole.value {
            ConstantValue::Composite(ref parts) => parts.get(index as usize).copied(),
            ConstantValue::Replicated(part) => Some(part),
            ConstantValue::Null | ConstantValue::Undef => {
                self.add(self.module.ty(whole.ty).part(index)?, whole.value.clone())
            }
            _ => None,
        }
    }

    /// The value of another constant. An unfolded expression cannot be copied, since its operands are
    /// read from the instruction that defines its id.
    fn copy(&mut self, id: Id) -> Option<ConstantValue> {
        match self.module.constant(id)?.value {
            ConstantValue::Expression => return None,
            ConstantValue::Composite(ref parts) => self.spend(parts.len() as u64)?,
            ConstantValue::WideInt(ref pieces) => self.spend(pieces.len() as u64)?,
            _ => {}
        }
        Some(self.module.constant(id)?.value.clone())
    }

    /// The bits of a scalar constant that is at most 64 bits wide.
    fn bits(&self, id: Id) -> Option<u64> {
        let constant = self.module.constant(id)?;
        match (&constant.value, self.module.ty(constant.ty)) {
            (&ConstantValue::Bool(value), _) => Some(value.into()),
            (&ConstantValue::Int(bits) | &ConstantValue::Float(bits), _) => Some(bits),
            (
                ConstantValue::Null | ConstantValue::Undef,
                Type::Bool | Type::Int { width: ..=64, .. } | Type::Float { .. },
            ) => Some(0),
            _ => None,
        }
    }

    /// Counts new parts against the limit, and gives `None` once it is passed.
    fn spend(&mut self, parts: u64) -> Option<()> {
        *self.parts_made = self.parts_made.saturating_add(parts);
        (*self.parts_made <= self.module.limits.value_parts).then_some(())
    }

    fn add(&mut self, ty: TypeId, value: ConstantValue) -> Option<Id> {
        self.spend(1)?;
        let id = Id(self.module.ids.len().try_into().ok()?);
        let definition = Definition::Constant(self.module.constants.len() as u32);
        self.module.ids.push(IdRecord { definition, ty: ty.0, ..IdRecord::default() });
        self.module.constants.push(Constant { id, ty, value, specializable: self.specializable });
        Some(id)
    }
}
