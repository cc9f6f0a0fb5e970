//! Specialisation constants that stay symbolic: each is a call, and what is made from them is computed.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op};

use crate::builtin::Effects;
use crate::llvm::{Type, Value};
use crate::model::{self, Constant, Id, Instruction, Module};
use crate::translate::Translator;
use crate::translate::call::Operand;
use crate::{Error, Limits, Result};

/// Which specialisation constants keep their freedom.
#[derive(Default)]
pub struct Symbolic {
    /// The constants that are no constants in the IR, each with the depth of its expression.
    depths: FxHashMap<Id, u64>,
    /// Those with a `SpecId` that must have a value, and why.
    folded: Vec<(u32, Id, &'static str)>,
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

impl Symbolic {
    /// Keeps every constant that the user gave no value and that nothing needs as a number. One that
    /// is folded anywhere is folded everywhere, or a later value would contradict it.
    pub fn new(source: &Module) -> Result<Self> {
        let mut reasons = FxHashMap::default();
        for instruction in source.all_instructions().take_while(|one| one.op != Op::Function) {
            let Some(reason) = needs_number(source, instruction) else { continue };
            let mut pending = specializable_operands(source, instruction);
            while let Some(id) = pending.pop() {
                if let (false, Some(defining)) = (reasons.contains_key(&id), source.defining(id)) {
                    reasons.insert(id, reason);
                    pending.extend(specializable_operands(source, defining));
                }
            }
        }
        // Several constants may have one `SpecId`.
        let spec_id = |id| source.decoration_value(id, Decoration::SpecId);
        let by_spec_id: FxHashMap<_, _> = (source.constants.iter())
            .filter_map(|one| Some((spec_id(one.id)?, (one.id, *reasons.get(&one.id)?))))
            .filter(|(spec_id, _)| !source.given_spec_ids.contains(spec_id))
            .collect();
        let mut depths = FxHashMap::default();
        for constant in source.constants.iter().filter(|one| one.specializable) {
            let Some(defining) = source.defining(constant.id) else { continue };
            let is_free =
                |id| !by_spec_id.contains_key(&id) && !source.given_spec_ids.contains(&id);
            let parts = specializable_operands(source, defining);
            let depth = match parts.iter().filter_map(|part| depths.get(part)).max() {
                Some(deepest) => deepest + 1,
                None if parts.is_empty() && spec_id(constant.id).is_some_and(is_free) => 0,
                None => continue,
            };
            Limits::check("the depth of a constant", depth, source.limits.chain_depth())?;
            depths.insert(constant.id, depth);
        }
        let mut folded: Vec<_> =
            by_spec_id.into_iter().map(|(n, (id, why))| (n, id, why)).collect();
        folded.sort_unstable();
        Ok(Self { depths, folded })
    }

    pub fn contains(&self, id: Id) -> bool {
        self.depths.contains_key(&id)
    }

    /// A sentence for each constant that had to fold.
    pub fn notes(&self, source: &Module) -> Vec<String> {
        let note = |&(spec_id, id, reason): &(u32, Id, &str)| {
            let name = source.name(id).map(|name| format!(" ({name:?})")).unwrap_or_default();
            format!(
                "specialisation constant {spec_id}{name} takes its default, since it gives {reason}"
            )
        };
        self.folded.iter().map(note).collect()
    }
}

impl<'c> Translator<'_, 'c> {
    /// The value of a symbolic constant that is no composite.
    pub fn symbolic_constant(&mut self, constant: &Constant, ty: Type<'c>) -> Result<Value<'c>> {
        let (source, id) = (self.source, constant.id);
        let value = match source.expression(id) {
            Some(expression) => self.instruction(expression)?,
            None => {
                let spec_id = source.decoration_value(id, Decoration::SpecId).unwrap_or_default();
                let default = self.number(constant, ty).unwrap_or(ty.zero());
                let operands = [
                    Operand::literal(self.out.context, spec_id),
                    self.typed_operand(default, constant.ty)?,
                ];
                Some(self.out.call_named("SpecConstant", &operands, ty, Effects::None))
            }
        };
        let value = value.ok_or_else(|| Error::unsupported("this constant"))?;
        if let Some(name) = source.name(id).filter(|_| value.opcode().is_some()) {
            value.set_name(name);
        }
        Ok(value)
    }

    pub fn describe_folded_constants(&self) {
        let context = self.out.context;
        for &(spec_id, id, reason) in &self.symbolic.folded {
            let name = context.text(self.source.name(id).unwrap_or_default());
            let node = context.node(&[context.number(spec_id), name, context.text(reason)]);
            self.out.module.add_metadata("spirv.FoldedSpecConstants", node);
        }
    }
}
