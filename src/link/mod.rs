//! Links modules into one, as SPIR-V, so that every later stage sees an ordinary module.
//!
//! Ids are renumbered, and equal types, constants and strings merge. Then each symbol gets one
//! holder, and the instructions are copied into the sections that SPIR-V prescribes. The result is
//! parsed and validated like any other module.

#[cfg(feature = "llvm")]
mod append;
mod copy;
mod merge;
mod renumber;
mod symbols;

use std::borrow::Borrow;

use spirv::{Op, StorageClass};

use crate::model::{EntryPoint, Module};
use crate::{Error, Result, Specialization, parse};
#[cfg(feature = "llvm")]
pub(crate) use append::Appender;
use renumber::{IdAllocator, InputModule};

/// The parts of a module, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Capabilities,
    Extensions,
    InstructionSets,
    MemoryModel,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    /// Types, and constants that hold no address.
    Merged,
    Variables,
    /// The declarations that need a variable of another input.
    Dependents,
    DebugInformation,
    Prototypes,
    Functions,
}

#[derive(Default)]
struct Sections([Vec<u32>; Section::Functions as usize + 1]);

impl Sections {
    fn push(&mut self, section: Section, op: Op, operands: &[u32]) {
        let words = &mut self.0[section as usize];
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
}

struct Linker<'m> {
    inputs: Vec<InputModule<'m>>,
    numbers: IdAllocator,
    sections: Sections,
}

impl Module {
    /// Links modules by their imports and exports.
    ///
    /// An import that no module exports stays an import, so the result can be linked again. A symbol
    /// that is defined twice, or has two types, is an error; pointers may differ in their pointee.
    /// The values of specialisation constants become their defaults, and the limits are those of
    /// the first module.
    ///
    /// ```no_run
    /// use spirl::Module;
    /// let kernel = Module::parse(&std::fs::read("kernel.spv")?)?;
    /// let library = Module::parse(&std::fs::read("library.spv")?)?;
    /// std::fs::write("program.spv", Module::link(&[kernel, library])?.to_bytes())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn link(modules: &[impl Borrow<Self>]) -> Result<Self> {
        let modules: Vec<&Self> = modules.iter().map(Borrow::borrow).collect();
        check_agreement(&modules)?;
        let mut linker = Linker::of(&modules)?;
        // What an entry point reaches is known only once its callees are joined.
        let joined = linker.assemble()?;
        let entries = modules
            .iter()
            .flat_map(|module| module.entry_points.iter().map(|entry| module.group_size(entry)));
        if !entries.eq(joined.entry_points.iter().map(|entry| joined.group_size(entry))) {
            return Err(Error::unsupported(
                "linking shaders of several sizes, of which one has a WorkgroupSize constant,",
            ));
        }
        linker.sections.0[Section::EntryPoints as usize].clear();
        for entry in &joined.entry_points {
            let operands = entry_point_operands(&joined, entry)?;
            linker.sections.push(Section::EntryPoints, Op::EntryPoint, &operands);
        }
        linker.assemble()
    }

    /// The module as the bytes of a `.spv` file. Specialisation constants have their defaults.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

fn check_agreement(modules: &[&Module]) -> Result<()> {
    let first = modules.first().ok_or_else(|| Error::usage("there is no module to link"))?;
    let models = |module: &Module| (module.addressing, module.memory_model);
    for (other, number) in modules.iter().zip(1..) {
        if models(other) != models(first) {
            return Err(Error::usage(format_args!(
                "module 1 has the memory model {:?} {:?}, and module {number} has {:?} {:?}",
                first.addressing, first.memory_model, other.addressing, other.memory_model
            )));
        }
    }
    Ok(())
}

impl<'m> Linker<'m> {
    fn of(modules: &[&'m Module]) -> Result<Self> {
        let inputs = modules.iter().copied().map(InputModule::new).collect();
        let mut linker =
            Self { inputs, numbers: IdAllocator::default(), sections: Sections::default() };
        linker.merge();
        linker.resolve_symbols()?;
        linker.copy();
        Ok(linker)
    }

    fn assemble(&self) -> Result<Module> {
        self.assemble_below(self.numbers.bound())
    }

    fn assemble_below(&self, bound: spirv::Word) -> Result<Module> {
        let first = self.inputs[0].module;
        let headers = || self.inputs.iter().map(|input| &input.module.words);
        let version = headers().map(|words| words[1]).fold(0, u32::max);
        let has_one_generator = headers().all(|words| words[2] == first.words[2]);
        let generator = if has_one_generator { first.words[2] } else { 0 };
        let mut words = vec![spirv::MAGIC_NUMBER, version, generator, bound, 0];
        words.extend(self.sections.0.iter().flatten());
        parse::from_words(words, &Specialization::default(), &first.limits)
    }
}

/// The operands of an `OpEntryPoint` that lists each variable that it must, once.
fn entry_point_operands(module: &Module, entry: &EntryPoint) -> Result<Vec<u32>> {
    let is_listed = |storage| {
        module.version() >= (1, 4) || matches!(storage, StorageClass::Input | StorageClass::Output)
    };
    let used = module.used_variables(entry).into_iter().filter(|one| is_listed(one.storage));
    let mut interface: Vec<_> =
        used.map(|one| one.id).chain(entry.interface.iter().copied()).map(|id| id.0).collect();
    interface.sort_unstable();
    interface.dedup();
    let instruction = module.instruction_at(entry.offset);
    let head = instruction.operands.len() - instruction.string(2).1.len();
    if head + interface.len() >= u16::MAX.into() {
        return Err(Error::limit("the length of an OpEntryPoint", u16::MAX));
    }
    Ok([&instruction.operands[..head], &interface].concat())
}
