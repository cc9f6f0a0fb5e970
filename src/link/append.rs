//! Adds functions and entry points to a module.

use rustc_hash::FxHashMap;
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word,
};

use super::{Linker, Section};
use crate::Result;
use crate::model::{Module, encode_string};

/// Writes instructions with fresh ids. They may refer to the ids of the module that is being extended.
pub(crate) struct Appender<'m> {
    linker: Linker<'m>,
    bound: Word,
    declared: FxHashMap<(Op, Vec<Word>), Word>,
}

impl Module {
    /// This module with what `add` writes. `add` sees it with new ids, and with the present values of
    /// its specialisation constants as their defaults.
    pub(crate) fn appending<T>(
        &self,
        add: impl FnOnce(&Self, &mut Appender) -> Result<T>,
    ) -> Result<(Self, T)> {
        let linker = Linker::of(&[self])?;
        let base = linker.assemble()?;
        let mut appender =
            Appender { bound: linker.numbers.bound(), linker, declared: FxHashMap::default() };
        let outcome = add(&base, &mut appender)?;
        Ok((appender.linker.assemble_below(appender.bound)?, outcome))
    }
}

fn text(text: &str) -> Vec<Word> {
    encode_string(&text[..text.floor_char_boundary(1024)])
}

impl Appender<'_> {
    pub fn id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub fn require(&mut self, capability: Capability) {
        self.linker.sections.push(Section::Capabilities, Op::Capability, &[capability as Word]);
    }

    /// A type, a constant or a variable, each once. The id comes after `ty`, if there is one.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Word {
        let key = (op, [ty.as_slice(), operands].concat());
        if let Some(&known) = self.declared.get(&key) {
            return known;
        }
        let id = self.id();
        self.linker.sections.push(
            Section::Dependents,
            op,
            &[ty.as_slice(), &[id], operands].concat(),
        );
        self.declared.insert(key, id);
        id
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, &[storage as Word, pointee])
    }

    pub fn built_in(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        let (pointer, id) = (self.pointer(StorageClass::Input, ty), self.id());
        let sections = &mut self.linker.sections;
        sections.push(
            Section::Dependents,
            Op::Variable,
            &[pointer, id, StorageClass::Input as Word],
        );
        sections.push(
            Section::Annotations,
            Op::Decorate,
            &[id, Decoration::BuiltIn as Word, built_in as Word],
        );
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operand: Word) {
        self.linker.sections.push(
            Section::Annotations,
            Op::Decorate,
            &[id, decoration as Word, operand],
        );
    }

    pub fn name(&mut self, id: Word, name: &str) {
        self.linker.sections.push(Section::Names, Op::Name, &[vec![id], text(name)].concat());
    }

    /// Makes a function a kernel in which no float operations are contracted.
    pub fn kernel(&mut self, function: Word, name: &str, interface: &[Word]) {
        let operands =
            [&[ExecutionModel::Kernel as Word, function], &text(name)[..], interface].concat();
        let sections = &mut self.linker.sections;
        sections.push(Section::EntryPoints, Op::EntryPoint, &operands);
        sections.push(
            Section::Modes,
            Op::ExecutionMode,
            &[function, ExecutionMode::ContractionOff as Word],
        );
    }

    /// An instruction of a function, without a result.
    pub fn statement(&mut self, op: Op, operands: &[Word]) {
        self.linker.sections.push(Section::Functions, op, operands);
    }

    /// An instruction of a function, with a result of this type.
    pub fn value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.statement(op, &[&[ty, id], operands].concat());
        id
    }
}
