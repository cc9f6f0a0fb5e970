//! Makes a case that shows a difference small, and hands it to the caller.

use std::rc::Rc;

use fastrand::Rng;

use super::case::{Case, Range};
use super::input::Input;
use super::mutate::Mutator;
use super::rig::{Compiled, Rig, Side};
use super::search::Difference;
use super::tolerance::spell;
use super::trial::{Finding, Trial};
use super::{Tolerance, contents::Field};
use crate::{Parameter, ParameterKind, Result};

const MOST_TRIALS: u32 = 256;
const MOST_COLUMNS: usize = 32;

/// A launch on which two modules differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Witness {
    /// The work-items along each axis.
    pub global: Vec<u64>,
    /// The size of a group.
    pub local: Vec<u64>,
    /// The first global id.
    pub offset: Vec<u64>,
    /// The specialisation constants that have other values than the caller's, by their ids.
    pub constants: Vec<(u32, String)>,
    /// The size of a sub-group.
    pub sub_group_size: u32,
    /// The inputs, which the modules share. Some may hold the addresses that others had in this process.
    pub inputs: Vec<Input>,
    /// Whether they do.
    pub has_addresses: bool,
    /// The parameters of each module, each with the index of its input. One that cannot run has none.
    pub parameters: [Vec<(Parameter, usize)>; 2],
    /// The index of the input whose memory differs afterwards, unless they differ in another way.
    pub differing: Option<usize>,
}

pub(super) struct Shrinker<'a> {
    pub rig: &'a mut Rig,
    pub tolerance: Tolerance,
    pub difference: Difference,
    pub budget: u64,
    pub trials: u32,
}

impl Shrinker<'_> {
    /// Takes the changed case if it still differs in the same place.
    fn attempt(&mut self, change: impl FnOnce(&mut Mutator)) -> Result<bool> {
        if self.budget == 0 || self.trials == MOST_TRIALS {
            return Ok(false);
        }
        let mut rng = Rng::with_seed(0);
        let mut mutator = Mutator::new(self.rig, &mut rng, &self.difference.case);
        change(&mut mutator);
        let case = mutator.case;
        let mut trial = Trial::new(self.rig, &case, self.tolerance);
        let finding = trial.judge(true)?;
        (self.budget, self.trials) =
            (self.budget.saturating_sub(trial.runs * self.difference.cost), self.trials + 1);
        let Finding::Differs(words, slot) = finding else { return Ok(false) };
        let is_alike = slot == self.difference.slot;
        if is_alike {
            self.difference = Difference { case, words, ..self.difference };
        }
        Ok(is_alike)
    }

    /// Fewer work-items, then shorter buffers, then zeros.
    pub fn shrink(&mut self) -> Result<()> {
        let (rules, range) = (self.rig.rules, self.difference.case.range);
        let one_group = Range { offset: range.offset, ..rules.range([1; 3], range.local) };
        for smaller in [rules.least(), Range { offset: range.offset, ..rules.least() }, one_group] {
            if smaller.items() < range.items() && self.attempt(|it| it.set_range(smaller))? {
                break;
            }
        }
        let free: Vec<_> =
            (0..self.rig.slots.len()).filter(|&at| self.rig.slots[at].given.is_none()).collect();
        for &slot in &free {
            self.shorten(slot)?;
        }
        for &slot in &free {
            self.clear(slot)?;
        }
        Ok(())
    }

    fn shorten(&mut self, at: usize) -> Result<()> {
        let slot = &self.rig.slots[at];
        let (start, stride, least) = (slot.contents.start, slot.contents.stride, slot.least_bytes);
        if slot.parameter.kind != ParameterKind::Buffer
            || slot.parameter.has_records()
            || stride == 0
        {
            return Ok(());
        }
        let length = self.difference.case.inputs[at].bytes.len();
        let lengths = (0..).map(|power| (start + (stride << (2 * power))).max(least));
        for shorter in lengths.take_while(|&it| it < length) {
            if self.attempt(|it| Rc::make_mut(&mut it.case.inputs[at]).bytes.truncate(shorter))? {
                break;
            }
        }
        Ok(())
    }

    fn clear(&mut self, at: usize) -> Result<()> {
        let zero = |column: Option<u32>| {
            move |it: &mut Mutator| {
                it.rewrite(at, |field: Field, _, _| {
                    (field.target.is_none() && column.is_none_or(|it| it == field.column))
                        .then_some(0)
                });
            }
        };
        let (slot, bytes) = (&self.rig.slots[at], &self.difference.case.inputs[at].bytes);
        // Zeros could make a draw that cannot be.
        if bytes.iter().all(|&it| it == 0)
            || matches!(
                slot.key,
                super::key::ParameterKey::Part { place: super::key::PartPlace::BuiltIn(_), .. }
            )
        {
            return Ok(());
        }
        let mut columns: Vec<_> =
            slot.contents.head.iter().chain(&slot.contents.element).map(|it| it.column).collect();
        columns.sort_unstable();
        columns.dedup();
        if !self.attempt(zero(None))? && (2..=MOST_COLUMNS).contains(&columns.len()) {
            columns
                .into_iter()
                .try_for_each(|column| self.attempt(zero(Some(column))).map(drop))?;
        }
        Ok(())
    }

    /// The difference and its launch in words, and that launch.
    pub fn finish(self, constants: Vec<(u32, String)>) -> (String, Witness) {
        let (rig, Difference { case, words, slot, .. }) = (self.rig, self.difference);
        let Range { dimensions, global, local, offset } = case.range;
        let mut inputs: Vec<_> = case.inputs.iter().map(|it| Input::clone(it)).collect();
        let parameters = [Side::First, Side::Second].map(|side| {
            rig.side(side).map_or_else(|_| Vec::new(), |it| plain_parameters(it, &mut inputs))
        });
        let spec: String =
            constants.iter().map(|(id, value)| format!(" --spec {id}={value}")).collect();
        let words = format!("{words}, with {}{spec}", launch(rig, &case));
        let [global, local, offset] = [global, local, offset].map(|it| it[..dimensions].to_vec());
        let witness = Witness {
            global,
            local,
            offset,
            constants,
            sub_group_size: rig.lanes,
            inputs,
            has_addresses: !rig.supplies.addresses.is_empty(),
            parameters,
            differing: slot,
        };
        (words, witness)
    }
}

/// A side's parameters as any other launch has them, each with the index of its input. That is a new one
/// where the records had more room here.
fn plain_parameters(side: &Compiled, inputs: &mut Vec<Input>) -> Vec<(Parameter, usize)> {
    let plain = |(index, (parameter, &slot)): (usize, (&Parameter, &usize))| {
        let own = side.kernel.declared_input_bytes(index).filter(|&it| it < parameter.bytes);
        let Some(own) = own else { return (parameter.clone(), slot) };
        let records = inputs[slot].bytes.chunks(parameter.bytes as usize);
        inputs.push(Input {
            bytes: records.flat_map(|it| &it[..own as usize]).copied().collect(),
            ..inputs[slot]
        });
        let components =
            parameter.components.map(|room| (u64::from(room) * own / parameter.bytes) as u32);
        (Parameter { bytes: own, components, ..parameter.clone() }, inputs.len() - 1)
    };
    side.kernel.parameters().iter().zip(&side.slots).enumerate().map(plain).collect()
}

/// The range and the scalar arguments, in words.
fn launch(rig: &Rig, case: &Case) -> String {
    let scalars = rig.slots.iter().zip(&case.inputs).filter_map(|(slot, input)| {
        let is_value = slot.parameter.kind == ParameterKind::Value && slot.contents.head.len() == 1;
        let field = slot.contents.fields(input.bytes.len()).next().filter(|_| is_value)?;
        Some(format!(" {}={}", slot.parameter.name, spell(field.ty, field.read(&input.bytes))))
    });
    let Range { global, local, offset, .. } = case.range;
    let [global, local, start] = [global, local, offset].map(|[x, y, z]| format!("{x},{y},{z}"));
    let offset = if offset == [0; 3] { String::new() } else { format!(" --offset {start}") };
    format!("--global {global} --local {local}{offset}{}", scalars.collect::<String>())
}
