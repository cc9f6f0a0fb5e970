//! Which specialisation constants stay symbolic. Each of those is a call, and what is made from them is
//! computed.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op};

use crate::model::{self, Id, Instruction, Module};
use crate::translate::Output;
use crate::{Limits, Result};

#[derive(Default)]
pub struct Symbolic {
    /// The constants that are no constants in the IR, each with the depth of its expression.
    depths: FxHashMap<Id, u64>,
    /// In the order of their `SpecId`s.
    folded: Vec<Folded>,
}

/// A constant that the user gave no value, and that must take its default all the same.
struct Folded {
    spec_id: u32,
    id: Id,
    /// What needs it as a number.
    reason: &'static str,
}

impl Symbolic {
    /// Keeps every constant that the user gave no value and that nothing needs as a number. One that
    /// is folded anywhere is folded everywhere, or a later value would contradict it.
    pub fn new(source: &Module) -> Result<Self> {
        let folded = folded_by_spec_id(source);
        let is_free = |id| !folded.contains_key(&id) && !source.given_spec_ids.contains(&id);
        let mut depths = FxHashMap::default();
        for constant in source.constants.iter().filter(|constant| constant.specializable) {
            let Some(defining) = source.defining(constant.id) else { continue };
            let parts = specializable_operands(source, defining);
            let depth = match parts.iter().filter_map(|part| depths.get(part)).max() {
                Some(deepest) => deepest + 1,
                None if parts.is_empty() && spec_id(source, constant.id).is_some_and(is_free) => 0,
                None => continue,
            };
            Limits::check("the depth of a constant", depth, source.limits.chain_depth())?;
            depths.insert(constant.id, depth);
        }
        let mut folded: Vec<_> = folded.into_values().collect();
        folded.sort_unstable_by_key(|folded| folded.spec_id);
        Ok(Self { depths, folded })
    }

    pub fn contains(&self, id: Id) -> bool {
        self.depths.contains_key(&id)
    }

    /// A sentence for each constant that had to fold.
    pub fn notes(&self, source: &Module) -> Vec<String> {
        let note = |&Folded { spec_id, id, reason }: &Folded| {
            let name = source.name(id).map(|name| format!(" ({name:?})")).unwrap_or_default();
            format!(
                "specialisation constant {spec_id}{name} takes its default, since it gives {reason}"
            )
        };
        self.folded.iter().map(note).collect()
    }

    /// Says the same in metadata.
    pub fn describe_folded(&self, source: &Module, out: &Output<'_>) {
        let context = out.context;
        for &Folded { spec_id, id, reason } in &self.folded {
            let name = context.text(source.name(id).unwrap_or_default());
            let node = context.node(&[context.number(spec_id), name, context.text(reason)]);
            out.module.add_metadata("spirv.FoldedSpecConstants", node);
        }
    }
}

fn spec_id(source: &Module, id: Id) -> Option<u32> {
    source.decoration_value(id, Decoration::SpecId)
}

/// Several constants may have one `SpecId`, and then all fold if one must.
fn folded_by_spec_id(source: &Module) -> FxHashMap<u32, Folded> {
    let reasons = needed_as_numbers(source);
    let mut folded = FxHashMap::default();
    for id in source.constants.iter().map(|constant| constant.id) {
        if let Some(spec_id) = spec_id(source, id)
            && let Some(&reason) = reasons.get(&id)
            && !source.given_spec_ids.contains(&spec_id)
        {
            folded.insert(spec_id, Folded { spec_id, id, reason });
        }
    }
    folded
}

/// The constants that something needs as numbers, and those that they are made of, each with why.
fn needed_as_numbers(source: &Module) -> FxHashMap<Id, &'static str> {
    let mut reasons = FxHashMap::default();
    for instruction in source.all_instructions().take_while(|it| it.op != Op::Function) {
        let Some(reason) = needs_number(source, instruction) else { continue };
        let mut pending = specializable_operands(source, instruction);
        while let Some(id) = pending.pop() {
            if !reasons.contains_key(&id)
                && let Some(defining) = source.defining(id)
            {
                reasons.insert(id, reason);
                pending.extend(specializable_operands(source, defining));
            }
        }
    }
    reasons
}

/// What an instruction needs a number for, if it cannot wait for one.
fn needs_number(source: &Module, instruction: Instruction) -> Option<&'static str> {
    let is_group_size = |id| source.built_in(id) == Some(BuiltIn::WorkgroupSize);
    Some(match instruction.op {
        Op::TypeArray => "the length of an array",
        op if op.is_type() => "the shape of a type",
        Op::ExecutionModeId => "an execution mode",
        Op::DecorateId => "a decoration",
        Op::Variable | Op::UntypedVariableKHR
            if source.variable(instruction.result_id()).is_some() =>
        {
            "the initial value of a variable"
        }
        op if op.is_constant() && instruction.result.is_some_and(is_group_size) => {
            "the size of the work-group"
        }
        _ => return None,
    })
}

fn specializable_operands(source: &Module, instruction: Instruction) -> Vec<Id> {
    let ids = source.operands(instruction).filter_map(model::Operand::id);
    ids.filter(|&id| source.constant(id).is_some_and(|one| one.specializable)).collect()
}
