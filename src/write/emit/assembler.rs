//! The words of a module, section by section.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, MemoryModel, Op, Word};

use super::universal_limits::{MOST_IDS, Tally};
use crate::model::encode_string;
use crate::write::requirements::Requirements;
use crate::write::target::Target;
use crate::{Limits, Result};

/// A longer name is only for people, who will not miss the rest.
const MOST_NAME_BYTES: usize = 1 << 15;

/// In their order.
#[derive(Clone, Copy)]
pub(super) enum Section {
    /// Capabilities, extensions, instruction sets and the memory model, which are known last.
    Head,
    EntryPoints,
    Modes,
    Strings,
    Sources,
    Names,
    Decorations,
    /// Types, constants and variables.
    Globals,
    Prototypes,
    Functions,
}

#[derive(Default)]
pub(super) struct Assembler {
    sections: [Vec<Word>; Section::Functions as usize + 1],
    last_id: Word,
    /// By opcode, type and operands.
    declared: FxHashMap<Vec<Word>, Word>,
    decorations: FxHashSet<Vec<Word>>,
    opencl_set: Option<Word>,
    tally: Tally,
}

impl Assembler {
    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn push(&mut self, section: Section, op: Op, operands: &[Word]) -> Result<()> {
        self.tally.count(op, operands)?;
        let length = operands.len() as u64 + 1;
        Limits::check("the number of words in an instruction", length, u16::MAX.into())?;
        let words = &mut self.sections[section as usize];
        words.push((length as Word) << 16 | op as Word);
        words.extend(operands);
        Ok(())
    }

    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Result<Word> {
        let key = [&[op as Word], ty.as_slice(), operands].concat();
        if let Some(&known) = self.declared.get(&key) {
            return Ok(known);
        }
        let id = self.id();
        self.push(Section::Globals, op, &[ty.as_slice(), &[id], operands].concat())?;
        self.declared.insert(key, id);
        Ok(id)
    }

    /// `words` are the target, the decoration and its operands. What is said twice is written once.
    pub fn decorate(&mut self, words: Vec<Word>) -> Result<()> {
        if !self.decorations.contains(&words) {
            self.push(Section::Decorations, Op::Decorate, &words)?;
            self.decorations.insert(words);
        }
        Ok(())
    }

    pub fn name(&mut self, id: Word, name: &str) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        let name = &name[..name.floor_char_boundary(MOST_NAME_BYTES)];
        self.push(Section::Names, Op::Name, &[vec![id], encode_string(name)].concat())
    }

    pub fn string(&mut self, text: &str) -> Result<Word> {
        let id = self.id();
        self.push(Section::Strings, Op::String, &[vec![id], encode_string(text)].concat())?;
        Ok(id)
    }

    /// The id of OpenCL.std.
    pub fn opencl_set(&mut self) -> Word {
        let id = self.opencl_set.unwrap_or_else(|| self.id());
        *self.opencl_set.insert(id)
    }

    pub fn finish(mut self, needs: &Requirements, target: Target) -> Result<Vec<Word>> {
        Limits::check("the bound of the ids", u64::from(self.last_id) + 1, MOST_IDS)?;
        // Whoever computes with halves can also point at them.
        let has_halves = needs.capabilities.contains(&Capability::Float16);
        for &capability in &needs.capabilities {
            if capability != Capability::Float16Buffer || !has_halves {
                self.push(Section::Head, Op::Capability, &[capability as Word])?;
            }
        }
        for extension in &needs.extensions {
            self.push(Section::Head, Op::Extension, &encode_string(extension))?;
        }
        if let Some(id) = self.opencl_set {
            self.push(
                Section::Head,
                Op::ExtInstImport,
                &[vec![id], encode_string("OpenCL.std")].concat(),
            )?;
        }
        let addressing = match target.pointer_bits {
            32 => AddressingModel::Physical32,
            _ => AddressingModel::Physical64,
        };
        self.push(
            Section::Head,
            Op::MemoryModel,
            &[addressing as Word, MemoryModel::OpenCL as Word],
        )?;
        let (version, generator) = (Word::from_be_bytes([0, 1, needs.version, 0]), 0);
        let mut words = vec![spirv::MAGIC_NUMBER, version, generator, self.last_id + 1, 0];
        self.sections.iter().for_each(|section| words.extend(section));
        Ok(words)
    }
}
