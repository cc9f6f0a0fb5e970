//! Decodes bytes into a [`Module`].
//!
//! Three walks over the words: `index` splits them into instructions and finds where each id is
//! defined, `preamble` collects names, decorations and entry points, and `body` decodes types,
//! constants, variables and functions, which may then look anything up. Validation comes last.

mod arithmetic;
mod body;
mod constant;
mod fold;
mod function;
mod header;
mod index;
mod preamble;
mod specialization;
mod types;

use rspirv::grammar::OperandKind;
use spirv::{AddressingModel, MemoryModel, Op};

pub use specialization::Specialization;
#[cfg(feature = "llvm")]
pub(crate) use types::{MOST_COMPONENTS, MOST_INTEGER_BITS};

use crate::model::{Instruction, Module, Operand, Quirk, grammar, unlisted, validate};
use crate::{Error, Limits, Result};

impl Module {
    /// Reads and validates a module of SPIR-V 1.0 to 1.6, in either byte order.
    ///
    /// Specialisation constants take their default values.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_with(bytes, &Specialization::default(), &Limits::default())
    }

    /// Like [`Module::parse`], with values for specialisation constants and other limits.
    pub fn parse_with(
        bytes: &[u8],
        specialization: &Specialization,
        limits: &Limits,
    ) -> Result<Self> {
        from_words(header::words(bytes, limits)?, specialization, limits)
    }

    /// The same module with other values for its specialisation constants.
    ///
    /// Constants that `specialization` leaves out take their defaults again.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Self> {
        // A value can change the length of an array, and with it whether the module is valid.
        from_words(self.words.clone(), specialization, &self.limits)
    }
}

/// Decodes words in the host's byte order, whose header is good.
pub(crate) fn from_words(
    words: Vec<u32>,
    specialization: &Specialization,
    limits: &Limits,
) -> Result<Module> {
    let mut module = decode(words, specialization, limits)?;
    validate::module(&mut module)?;
    Ok(module)
}

/// Reads the bytes of a module that this build has validated before, in less than half the time.
#[cfg(feature = "llvm")]
pub(crate) fn validated(bytes: &[u8]) -> Result<Module> {
    let limits = &Limits::default();
    let mut module = decode(header::words(bytes, limits)?, &Specialization::default(), limits)?;
    validate::assume_valid(&mut module);
    Ok(module)
}

fn decode(words: Vec<u32>, specialization: &Specialization, limits: &Limits) -> Result<Module> {
    // Linking makes a module larger than any that was read.
    header::check_size(size_of_val(&words[..]), limits)?;
    let mut module = Module {
        ids: index::index(&words, limits)?,
        words,
        limits: limits.clone(),
        capabilities: Vec::new(),
        extensions: Vec::new(),
        addressing: AddressingModel::Logical,
        memory_model: MemoryModel::Simple,
        source: None,
        entry_points: Vec::new(),
        #[cfg(feature = "llvm")]
        names: Default::default(),
        modes: Vec::new(),
        group_size_constant: None,
        given_spec_ids: Default::default(),
        annotations: Vec::new(),
        unlisted: Default::default(),
        text: String::new(),
        member_names: Default::default(),
        types: Vec::new(),
        logical_classes: Default::default(),
        literal_arguments: Default::default(),
        constants: Vec::new(),
        variables: Vec::new(),
        functions: Vec::new(),
        global_extended: Vec::new(),
    };
    let rest = preamble::read(&mut module)?;
    body::read(&mut module, &rest, specialization)?;
    Ok(module)
}

/// Checks an instruction against the grammar: the number of its operands, and its enumerants.
fn check_form(module: &Module, instruction: Instruction) -> Result<()> {
    let mut operands = module.operands(instruction);
    operands.take_alignment();
    for operand in operands.by_ref() {
        match operand {
            // An unknown language or capability does no harm. An instruction that needs one is refused.
            Operand::Enumerant(OperandKind::SourceLanguage | OperandKind::Capability, _) => {}
            Operand::Enumerant(kind, word)
                if !grammar::is_known(kind, word)
                    && !is_unlisted(module, instruction.op, kind, word) =>
            {
                return Err(Error::unsupported(format_args!("the {kind:?} {word}")));
            }
            _ => {}
        }
    }
    operands.finish()
}

/// Whether an enumerant that the grammar lacks is one that the model knows all the same.
#[cold]
fn is_unlisted(module: &Module, op: Op, kind: OperandKind, word: u32) -> bool {
    if !module.allows(Quirk::UnlistedEnumerants) {
        return false;
    }
    match kind {
        OperandKind::Decoration => {
            matches!(op, Op::Decorate | Op::DecorateString) && unlisted::is_decoration(word)
        }
        OperandKind::CooperativeMatrixOperands => {
            grammar::is_known(kind, word & !unlisted::MATRIX_COMPONENTS)
        }
        _ => false,
    }
}

/// An enumerant that [`check_form`] has seen.
fn known<T>(enumerant: Option<T>) -> T {
    enumerant.expect("enumerants are checked with the instruction's form")
}
