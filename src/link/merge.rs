//! Writes what equal inputs must share: capabilities, instruction sets, strings, types and constants.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::renumber::{IdAllocator, InputModule, id_positions};
use super::{Linker, Section};
use crate::model::grammar::takes_ids;
use crate::model::{Definition, Instruction, Module, TypeId};

/// An instruction without its result, and its decorations. Equal ones are interchangeable.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    ty: Option<u32>,
    operands: Vec<u32>,
    decorations: Vec<(Option<u32>, u32, Vec<u32>)>,
}

impl Linker<'_> {
    pub(super) fn merge(&mut self) {
        let Self { inputs, numbers, sections } = self;
        let (mut results, mut statements) = (FxHashMap::default(), FxHashSet::default());
        for input in inputs {
            let module = input.module;
            for instruction in module.all_instructions() {
                let Some(section) = section(input, instruction) else { continue };
                let key = key(input, instruction, numbers);
                let (op, ty, operands) = (key.op, key.ty, key.operands.clone());
                let Some(id) = instruction.result else {
                    if statements.insert(key) {
                        sections.push(section, op, &operands);
                    }
                    continue;
                };
                input.merged.insert(id);
                // A pointer that is declared forward is in use before it can be compared.
                if input.numbers[id.index()] == 0 && is_self_contained(module, instruction) {
                    // A key that is new gets the id that `input.number` hands out next.
                    let first = *results.entry(key).or_insert(numbers.bound());
                    if first != numbers.bound() {
                        input.numbers[id.index()] = first;
                        input.replaced.insert(id);
                        continue;
                    }
                }
                let head = ty.into_iter().chain([input.number(id, numbers)]);
                sections.push(section, op, &head.chain(operands).collect::<Vec<_>>());
                for next in continuations(module, instruction) {
                    sections.push(section, next.op, &input.renumber(next, numbers));
                }
            }
        }
    }
}

/// Where an instruction goes, if it is of a kind that merges.
fn section(input: &InputModule, instruction: Instruction) -> Option<Section> {
    let holds_no_address = || {
        let mut positions = id_positions(input.module, instruction).into_iter();
        positions.all(|position| input.merged.contains(&instruction.id(position)))
    };
    match (instruction.op, instruction.result.map(|id| input.module.definition(id))) {
        (Op::Capability, _) => Some(Section::Capabilities),
        (Op::Extension, _) => Some(Section::Extensions),
        (Op::ExtInstImport, _) => Some(Section::InstructionSets),
        (Op::MemoryModel, _) => Some(Section::MemoryModel),
        (Op::String, _) => Some(Section::Sources),
        (Op::TypeForwardPointer, _) | (_, Some(Definition::Type(_))) => Some(Section::Merged),
        (_, Some(Definition::Constant(_))) if holds_no_address() => Some(Section::Merged),
        _ => None,
    }
}

/// The instructions that hold the rest of a long one's operands.
pub(super) fn continuations<'m>(
    module: &'m Module,
    instruction: Instruction,
) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
    let rest = module.next_offset(instruction.offset)..module.words.len() as u32;
    module.instructions_in(rest).take_while(|next| {
        matches!(
            next.op,
            Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
        )
    })
}

/// Whether its [`Key`] says all there is to say of an instruction.
fn is_self_contained(module: &Module, instruction: Instruction) -> bool {
    continuations(module, instruction).next().is_none()
        && !module.decorations(instruction.result_id()).any(|(kind, _)| takes_ids(kind.into()))
}

fn key(input: &mut InputModule, instruction: Instruction, numbers: &mut IdAllocator) -> Key {
    let module = input.module;
    let (op, mut operands) = module
        .specialized(instruction)
        .unwrap_or_else(|| (instruction.op, input.renumber_operands(instruction, numbers)));
    // Parsing may have changed the class, for `Quirk::MixedFunctionPointerClasses`. The linked module
    // may name another producer, so it gets the changed class.
    if op == Op::TypePointer
        && let Some(storage) = module.storage(TypeId(instruction.result_id().0))
    {
        operands[0] = storage as u32;
    }
    let mut decorations = Vec::new();
    if let Some(id) = instruction.result {
        let own = module.decorations(id);
        decorations.extend(own.map(|(kind, words)| (None, kind as u32, words.to_vec())));
        let unlisted = module.unlisted_decorations(id);
        decorations.extend(unlisted.map(|(number, words)| (None, number, words.to_vec())));
        let members = module.as_type(id).map_or(0, |ty| module.members(ty).len() as u32);
        for member in 0..members {
            let of_member = module.member_decorations(TypeId(id.0), member);
            decorations
                .extend(of_member.map(|(kind, words)| (Some(member), kind as u32, words.to_vec())));
        }
    }
    Key {
        op,
        ty: instruction.result_type.map(|ty| input.number(ty, numbers)),
        operands,
        decorations,
    }
}
