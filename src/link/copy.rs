//! Copies what does not merge: names, decorations, variables and functions.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::merge::continuations;
use super::renumber::{IdAllocator, InputModule, id_positions};
use super::symbols::signature;
use super::{Linker, Section, Sections};
use crate::model::{Extended, Function, Id, Instruction, InstructionSet};

struct ModuleCopier<'l, 'm> {
    input: &'l mut InputModule<'m>,
    numbers: &'l mut IdAllocator,
    sections: &'l mut Sections,
    /// The declarations in [`Section::Dependents`].
    dependents: FxHashSet<Id>,
}

impl Linker<'_> {
    pub(super) fn copy(&mut self) {
        let Self { inputs, numbers, sections } = self;
        for input in inputs {
            let module = input.module;
            let mut copier =
                ModuleCopier { input, numbers, sections, dependents: FxHashSet::default() };
            let mut next_global = 0;
            for instruction in module.all_instructions() {
                if let Some(function) = instruction.result.and_then(|id| module.as_function(id)) {
                    copier.function(function);
                    next_global = function.words.end;
                } else if instruction.offset >= next_global {
                    copier.global(instruction);
                }
            }
        }
    }
}

impl ModuleCopier<'_, '_> {
    fn write(&mut self, section: Section, instruction: Instruction) {
        if !self.is_unreadable(instruction) {
            let words = self.input.renumber(instruction, self.numbers);
            self.sections.push(section, instruction.op, &words);
        }
    }

    /// These sets hold literals in places that vary, so their ids cannot be found and renumbered.
    fn is_unreadable(&self, instruction: Instruction) -> bool {
        matches!(
            self.input.module.extended(instruction),
            Some(Extended::Other(InstructionSet::LegacyDebugInfo, _))
        )
    }

    fn is_kept(&self, id: Id) -> bool {
        self.input.module.defining(id).is_some() && !self.input.replaced.contains(&id)
    }

    fn global(&mut self, instruction: Instruction) {
        let section = match (instruction.op, instruction.result) {
            (_, Some(id)) if self.input.merged.contains(&id) || !self.is_kept(id) => return,
            (Op::EntryPoint, _) => return self.entry_point(instruction),
            (Op::ExecutionMode | Op::ExecutionModeId, _) => Section::Modes,
            (Op::Source | Op::SourceContinued | Op::SourceExtension, _) => Section::Sources,
            (Op::ModuleProcessed, _) => Section::Processes,
            (Op::Name | Op::MemberName, _) if self.is_kept(instruction.id(0)) => Section::Names,
            (Op::DecorationGroup, _) => Section::Annotations,
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => return self.group(instruction),
            (op, _) if op.is_annotation() && self.is_kept(instruction.id(0)) => {
                Section::Annotations
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => {
                // An instruction that follows a function may refer to it, so it must stay after it.
                match self.input.module.functions.first() {
                    Some(first) if first.words.start < instruction.offset => Section::Functions,
                    _ => Section::DebugInformation,
                }
            }
            (_, Some(id)) => return self.declaration(instruction, id),
            (_, None) => return,
        };
        self.write(section, instruction);
    }

    fn entry_point(&mut self, instruction: Instruction) {
        let head = instruction.operands.len() - instruction.string(2).1.len();
        self.write_kept(Section::EntryPoints, instruction, head, 1);
    }

    fn group(&mut self, instruction: Instruction) {
        let width = if instruction.op == Op::GroupDecorate { 1 } else { 2 };
        self.write_kept(Section::Annotations, instruction, 1, width);
    }

    /// Writes an instruction whose list, after `head` operands, loses the items that are replaced.
    fn write_kept(&mut self, section: Section, whole: Instruction, head: usize, width: usize) {
        let (head, list) = whole.operands.split_at(head);
        let kept = list.chunks(width).filter(|item| self.is_kept(Id(item[0])));
        let operands: Vec<_> = head.iter().chain(kept.flatten()).copied().collect();
        self.write(section, Instruction { operands: &operands, ..whole });
    }

    fn declaration(&mut self, instruction: Instruction, id: Id) {
        let module = self.input.module;
        let is_dependent = id_positions(module, instruction).into_iter().any(|position| {
            let part = instruction.id(position);
            self.dependents.contains(&part)
                || module.variable(part).is_some() && !self.is_kept(part)
        });
        let section = if is_dependent { Section::Dependents } else { Section::Variables };
        if is_dependent {
            self.dependents.insert(id);
        }
        self.write(section, instruction);
        for next in continuations(module, instruction) {
            self.write(section, next);
        }
    }

    fn function(&mut self, function: &Function) {
        if !self.is_kept(function.id) {
            return;
        }
        let section =
            if function.blocks.is_empty() { Section::Prototypes } else { Section::Functions };
        for instruction in self.input.module.instructions_in(function.words.clone()) {
            match instruction.op {
                Op::FunctionCall if !self.is_kept(instruction.id(0)) => self.call(instruction),
                Op::CopyLogical if self.have_merged(instruction) => {
                    self.write(section, Instruction { op: Op::CopyObject, ..instruction });
                }
                _ => self.write(section, instruction),
            }
        }
    }

    /// Whether the two types of an `OpCopyLogical`, which must differ, have become one.
    fn have_merged(&self, copy: Instruction) -> bool {
        let (input, from) = (&self.input, self.input.module.type_of(copy.id(0)));
        input.numbers[from.index()] == input.numbers[copy.ty().index()]
    }

    /// Calls a function of another input, with casts where its types are not the caller's.
    fn call(&mut self, instruction: Instruction) {
        let Self { input, numbers, sections, .. } = self;
        let mut words = input.renumber(instruction, numbers);
        let own_types = signature(input.module, instruction.id(0));
        let own_types: Vec<_> = own_types.into_iter().map(|ty| input.number(ty, numbers)).collect();
        let held_types = &input.signatures[&instruction.id(0)];
        for ((argument, own), &held) in
            words[3..].iter_mut().zip(&own_types[1..]).zip(&held_types[1..])
        {
            if *own != held {
                let cast = numbers.fresh();
                sections.push(Section::Functions, Op::Bitcast, &[held, cast, *argument]);
                *argument = cast;
            }
        }
        let [ty, result] = [words[0], words[1]];
        if own_types[0] != held_types[0] {
            (words[0], words[1]) = (held_types[0], numbers.fresh());
        }
        sections.push(Section::Functions, Op::FunctionCall, &words);
        if words[1] != result {
            sections.push(Section::Functions, Op::Bitcast, &[ty, result, words[1]]);
        }
    }
}
