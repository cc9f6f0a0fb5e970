//! A SPIR-V module in memory, for kernels and shaders alike.
//!
//! **The words stay.** Types, constants, variables and functions are decoded into tables. All other
//! instructions are read on demand: an [`Instruction`] is a view of the words, whose operands are
//! counted from after the result type and the result.
//!
//! **Everything is named by its SPIR-V id.** One dense table says what an [`Id`] is
//! ([`Module::definition`]) and which type it has ([`Module::type_of`]). A [`TypeId`] is an id that
//! is known to be a type. Types are not merged, since decorations hang on their ids;
//! [`Module::same_type`] says whether values of two are interchangeable.
//!
//! **Validate once, then trust.** A `Module` exists only after validation, so lookups index without
//! a `Result`, and a panic here is a gap in the validator. Non-semantic and debug instructions are
//! the exception: they are unchecked, and their readers use the lookups that return an `Option`.
//!
//! **A module is always specialised.** Specialisation constants hold their default or the user's
//! value, `OpSpecConstantOp` is folded unless it involves an address, and array lengths and
//! execution modes are numbers. [`Constant::specializable`] marks what another value could change.
//!
//! **Producers are not perfect.** Each departure from the specification that is allowed for is a
//! [`Quirk`].
//!
//! To translate a function, visit [`Function::reachable_blocks`]: there every value is defined before
//! it is used, except by a phi. Handlers return a bare [`Error`](crate::Error), and the one loop over
//! instructions adds the place with [`Module::blame`].

mod annotation;
mod constant;
#[cfg(feature = "llvm")]
pub(crate) mod debug;
mod disassemble;
mod entry;
mod expect;
mod flow;
mod function;
pub(crate) mod grammar;
mod id;
mod instruction;
#[cfg(feature = "llvm")]
mod names;
pub(crate) mod number;
mod operand;
mod place;
mod quirks;
mod resource;
mod spelling;
#[cfg(feature = "llvm")]
mod sub_groups;
mod types;
pub(crate) mod unlisted;
#[cfg(feature = "llvm")]
mod usage;
pub(crate) mod validate;

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, MemoryModel, SourceLanguage, StorageClass};

pub(crate) use annotation::Annotation;
pub(crate) use constant::{Constant, ConstantValue};
pub(crate) use entry::{DeclaredMode, EntryPoint};
#[cfg(feature = "llvm")]
pub(crate) use flow::Flow;
pub(crate) use function::{Block, Function};
pub(crate) use id::{Definition, Id, IdRecord, TypeId};
#[cfg(feature = "llvm")]
pub(crate) use instruction::encode_string;
pub(crate) use instruction::{Extended, Instruction, InstructionSet, decode_string};
pub(crate) use operand::Operand;
pub(crate) use quirks::Quirk;
#[cfg(feature = "llvm")]
pub(crate) use quirks::Quirks;
pub(crate) use spelling::spell;
pub(crate) use types::{Image, Type, TypeRecord};
#[cfg(feature = "llvm")]
pub(crate) use usage::ValueFlow;

use crate::Limits;

/// A valid SPIR-V module.
#[derive(Clone)]
pub struct Module {
    /// The whole module, header included, in the host's byte order.
    pub(crate) words: Vec<u32>,
    pub(crate) limits: Limits,
    /// Those that the grammar knows. An instruction that needs another is refused where it stands.
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) extensions: Vec<String>,
    pub(crate) addressing: AddressingModel,
    pub(crate) memory_model: MemoryModel,
    /// The language and version of the first `OpSource`.
    pub(crate) source: Option<(SourceLanguage, u32)>,
    pub(crate) entry_points: Vec<EntryPoint>,
    #[cfg(feature = "llvm")]
    pub(crate) names: std::sync::OnceLock<names::Names>,
    /// Sorted by function and kind.
    pub(crate) modes: Vec<DeclaredMode>,
    /// The value of the constant decorated `WorkgroupSize`.
    pub(crate) group_size_constant: Option<[u32; 3]>,
    /// The `SpecId`s that the user gave a value.
    pub(crate) given_spec_ids: FxHashSet<u32>,
    /// Sorted by target, member and kind.
    pub(crate) annotations: Vec<Annotation>,
    /// The offsets of the decorations that the grammar does not list, by target.
    pub(crate) unlisted: FxHashMap<Id, Vec<u32>>,
    pub(crate) ids: Vec<IdRecord>,
    /// All names and strings, end to end.
    pub(crate) text: String,
    pub(crate) member_names: FxHashMap<(TypeId, u32), Range<u32>>,
    pub(crate) types: Vec<TypeRecord>,
    /// For each type, the first that matches it logically, as `OpCopyLogical` asks. Filled on first use.
    pub(crate) logical_classes: OnceLock<FxHashMap<TypeId, TypeId>>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) functions: Vec<Function>,
    /// The offsets of the extended instructions outside functions, such as debug information.
    pub(crate) global_extended: Vec<u32>,
    /// Whether debug information numbers parameters by literals. Filled on first use.
    pub(crate) literal_arguments: OnceLock<bool>,
}

/// The symbols of LLVM's lists of constructors and of destructors.
pub(crate) const CONSTRUCTOR_LISTS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// A variable outside any function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub id: Id,
    pub storage: StorageClass,
    /// The type of its contents, which only an untyped variable may lack.
    pub contents: Option<TypeId>,
    /// A constant or another variable.
    pub initializer: Option<Id>,
}

impl Module {
    /// The number of words before the first instruction.
    pub(crate) const HEADER_WORDS: u32 = 5;

    /// The major and minor version of SPIR-V that the module declares.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        (major, minor)
    }

    /// The producer's number in Khronos' registry, and its own version.
    pub(crate) fn generator(&self) -> (u16, u16) {
        ((self.words[2] >> 16) as u16, self.words[2] as u16)
    }

    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Whether a shader may choose between pointers at run time.
    #[cfg(feature = "llvm")]
    pub(crate) fn has_variable_pointers(&self) -> bool {
        self.has_capability(Capability::VariablePointers)
            || self.has_capability(Capability::VariablePointersStorageBuffer)
    }

    /// Whether this is an OpenCL module, and so not a shader.
    pub(crate) fn is_kernel(&self) -> bool {
        self.memory_model == MemoryModel::OpenCL
    }

    pub(crate) fn pointer_bytes(&self) -> u64 {
        if self.addressing == AddressingModel::Physical32 { 4 } else { 8 }
    }

    /// The size of all variables in these storage classes.
    pub(crate) fn variable_bytes(&self, classes: &[spirv::StorageClass]) -> u64 {
        let variables = self.variables.iter().filter(|it| classes.contains(&it.storage));
        let sizes = variables.filter_map(|it| Some(self.layout(it.contents?)?.size));
        sizes.fold(0, u64::saturating_add)
    }

    /// Whether this variable is one of [`CONSTRUCTOR_LISTS`].
    pub(crate) fn lists_constructors(&self, variable: &Variable) -> bool {
        let is_list = |(symbol, _): (String, _)| CONSTRUCTOR_LISTS.contains(&symbol.as_str());
        self.allows(Quirk::ConstructorListVariables)
            && self.is_kernel()
            && variable.initializer.is_some()
            && self.linkage(variable.id).is_some_and(is_list)
    }

    /// The variable `id`, if it is one outside any function.
    pub(crate) fn variable(&self, id: Id) -> Option<&Variable> {
        match self.definition(id) {
            Definition::Variable(index) => Some(&self.variables[index as usize]),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let entry_points: Vec<_> = self.entry_points.iter().map(|entry| &entry.name).collect();
        f.debug_struct("Module")
            .field("words", &self.words.len())
            .field("entry_points", &entry_points)
            .finish_non_exhaustive()
    }
}
