//! Gives the ids of each input their numbers in the linked module.

use rspirv::grammar::{self, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, ExecutionMode, Op};

use crate::model::grammar::{is_id, takes_ids};
use crate::model::{Extended, Id, Instruction, InstructionSet, Module, Operand, Quirk};

/// Hands out the linked module's ids.
#[derive(Default)]
pub(super) struct IdAllocator {
    last: u32,
}

impl IdAllocator {
    pub fn fresh(&mut self) -> u32 {
        self.last += 1;
        self.last
    }

    pub fn bound(&self) -> u32 {
        self.last + 1
    }
}

/// One of the modules being linked.
pub(super) struct InputModule<'m> {
    pub module: &'m Module,
    /// The new number of each id, or 0 until it has one.
    pub numbers: Vec<u32>,
    /// The ids whose definitions, names and decorations are left out, since another stands for them.
    pub replaced: FxHashSet<Id>,
    /// The ids that are written already.
    pub merged: FxHashSet<Id>,
    /// For a function that another replaces, the new result and parameter types of that one.
    pub signatures: FxHashMap<Id, Vec<u32>>,
}

impl<'m> InputModule<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            numbers: vec![0; module.id_count()],
            replaced: FxHashSet::default(),
            merged: FxHashSet::default(),
            signatures: FxHashMap::default(),
        }
    }

    /// The new number of `id`. Broken debug information may name an id that does not exist.
    pub fn number(&mut self, id: impl Into<Id>, numbers: &mut IdAllocator) -> u32 {
        match self.numbers.get_mut(id.into().index()) {
            Some(number @ 0) => {
                *number = numbers.fresh();
                *number
            }
            Some(number) => *number,
            None => numbers.fresh(),
        }
    }

    /// All of an instruction's words but the first, with new ids.
    pub fn renumber(&mut self, instruction: Instruction, numbers: &mut IdAllocator) -> Vec<u32> {
        let head = instruction.result_type.map(Id::from).into_iter().chain(instruction.result);
        let mut words: Vec<_> = head.map(|id| self.number(id, numbers)).collect();
        words.extend(self.renumber_operands(instruction, numbers));
        words
    }

    pub fn renumber_operands(&mut self, one: Instruction, numbers: &mut IdAllocator) -> Vec<u32> {
        let mut words = one.operands.to_vec();
        for position in id_positions(self.module, one) {
            words[position] = self.number(Id(words[position]), numbers);
        }
        words
    }
}

/// Where among an instruction's operands its ids are.
pub(super) fn id_positions(module: &Module, instruction: Instruction) -> Vec<usize> {
    let all_but = |literal| (0..instruction.operands.len()).filter(|&at| at != literal).collect();
    let hides_ids = module.allows(Quirk::IdsAsLiterals);
    let has_ids = |at| {
        hides_ids
            && Decoration::from_u32(instruction.word(at)).is_some_and(|kind| takes_ids(kind.into()))
    };
    match (instruction.op, module.extended(instruction)) {
        (_, Some(Extended::Other(InstructionSet::KernelDebugInfo, number))) => {
            debug_id_positions(number, instruction.operands.len())
        }
        _ if module.ends_in_literal_argument(instruction) => {
            [0].into_iter().chain(2..instruction.operands.len() - 1).collect()
        }
        (_, Some(Extended::Other(..))) => all_but(1),
        (Op::Decorate | Op::DecorateString, _) if has_ids(1) => all_but(1),
        (Op::MemberDecorate | Op::MemberDecorateString, _) if has_ids(2) => {
            [0].into_iter().chain(3..instruction.operands.len()).collect()
        }
        (Op::ExecutionMode, _)
            if hides_ids
                && ExecutionMode::from_u32(instruction.word(1))
                    .is_some_and(|it| takes_ids(it.into())) =>
        {
            all_but(1)
        }
        _ => {
            let (mut positions, mut position) = (Vec::new(), 0);
            for operand in module.operands(instruction) {
                if matches!(operand, Operand::Id(_) | Operand::Scope(_)) {
                    positions.push(position);
                }
                position += if let Operand::String(words) = operand { words.len() } else { 1 };
            }
            positions
        }
    }
}

/// `OpenCL.DebugInfo.100` mixes ids and literals, one word each.
fn debug_id_positions(number: u32, count: usize) -> Vec<usize> {
    let entry = grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE.lookup_opcode(number);
    let operands = entry.map_or(&[][..], |entry| entry.operands);
    let repeated = operands.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
    let kinds = operands.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
    let own = (2..count).zip(kinds).filter(|&(_, kind)| is_id(kind)).map(|(position, _)| position);
    [0].into_iter().chain(own).collect()
}
