//! Constant expressions, and composites that hold an address, become instructions. Each is computed
//! once in a function, at its start.

use rustc_hash::FxHashMap;

use super::Legalizer;
use crate::llvm::{Opcode, Value};
use crate::write::place::blame;
use crate::{Error, Result};

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    it.definitions().into_iter().try_for_each(|function| expand_in(it, function))
}

pub(super) fn expand_in<'c>(it: &Legalizer<'_, 'c>, function: Value<'c>) -> Result<()> {
    let mut expander = Expander { it, done: FxHashMap::default() };
    it.builder.at_start(function);
    for instruction in function.instructions() {
        for (index, operand) in (0..).zip(instruction.operands()) {
            if is_compound(operand) {
                let value = expander.value(operand).map_err(|error| blame(instruction, error))?;
                instruction.set_operand(index, value);
            }
        }
    }
    Ok(())
}

fn is_compound(value: Value<'_>) -> bool {
    value.is_constant() && !value.is_symbol() && value.operand_count() != 0
}

struct Expander<'a, 'c> {
    it: &'a Legalizer<'a, 'c>,
    done: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Expander<'_, 'c> {
    /// The instruction for a constant, or the constant itself if it needs none.
    fn value(&mut self, constant: Value<'c>) -> Result<Value<'c>> {
        if !is_compound(constant) {
            return Ok(constant);
        }
        if let Some(&known) = self.done.get(&constant) {
            return Ok(known);
        }
        let operands: Vec<_> =
            constant.operands().map(|it| self.value(it)).collect::<Result<_>>()?;
        let value = match constant.expression_opcode() {
            Some(opcode) => self.expression(constant, opcode, &operands)?,
            None => self.composite(constant, &operands)?,
        };
        self.done.insert(constant, value);
        Ok(value)
    }

    fn expression(
        &self,
        constant: Value<'c>,
        opcode: Opcode,
        operands: &[Value<'c>],
    ) -> Result<Value<'c>> {
        let b = &self.it.builder;
        if opcode == Opcode::ShuffleVector {
            return Err(Error::unsupported("a shuffle of vectors as a constant expression"));
        }
        Ok(b.unfolded(operands, |operands| match (opcode, operands) {
            (Opcode::GetElementPtr, [base, indices @ ..]) if constant.is_in_bounds() => {
                b.gep_in_bounds(constant.source_type(), *base, indices)
            }
            (Opcode::GetElementPtr, [base, indices @ ..]) => {
                b.gep(constant.source_type(), *base, indices)
            }
            (Opcode::ExtractElement, &[vector, index]) => b.extract_element(vector, index),
            (Opcode::InsertElement, &[vector, new, index]) => b.insert_element(vector, new, index),
            (_, &[left, right]) => b.binary(opcode, left, right),
            _ => b.cast(opcode, operands[0], constant.ty()),
        }))
    }

    /// The plain members stay a constant, and the others are inserted into that.
    fn composite(&self, constant: Value<'c>, members: &[Value<'c>]) -> Result<Value<'c>> {
        let is_plain = |member: Value<'c>| member.is_constant() && !member.is_symbol();
        if members.iter().all(|&member| is_plain(member)) {
            return Ok(constant);
        }
        self.it.spend(members.len() as u64)?;
        let b = &self.it.builder;
        let plain = members.iter().map(|&it| if is_plain(it) { it } else { it.ty().zero() });
        let mut whole = constant.ty().const_composite(&plain.collect::<Vec<_>>());
        for (index, &member) in (0..).zip(members).filter(|(_, member)| !is_plain(**member)) {
            whole = b.unfolded(&[whole], |whole| b.insert(whole[0], member, index));
        }
        Ok(whole)
    }
}
