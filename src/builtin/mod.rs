//! Built-in operations: what an instruction means where LLVM has no instruction for it.
//!
//! Each [`Operation`] has one [`Row`], in `table` or `shader`, from which every dialect spells it.
//! `mangle` adds the parameters' types to the name. Lowering gets a [`Builtin`] in place of a name.
//!
//! The way back is here too, and only here: `demangle` takes a symbol apart, `names` finds its rows,
//! and `decode` turns a call of it into instructions.

pub(crate) mod decode;
mod demangle;
mod handle;
mod mangle;
mod names;
pub(crate) mod ordering;
mod row;
mod shader;
mod table;

use std::fmt;

use spirv::{BuiltIn, Dim, FPRoundingMode, GlslStd450Op, Op, OpenclStd100Op, StorageClass};

pub(crate) use handle::Handle;
pub(crate) use mangle::{CType, Qualifiers, mangle};
pub(crate) use names::{rounding_suffix, variable_named};
pub(crate) use row::{Effects, Form, Row, Sign, Signs};
pub(crate) use table::first_enumerant;

/// What a built-in does, by the name that SPIR-V gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Core(Op),
    OpenCl(OpenclStd100Op),
    Glsl(GlslStd450Op),
    /// Reads a built-in variable: a scalar whole, a vector one component at a time.
    Variable(BuiltIn),
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(op) => write!(f, "Op{op:?}"),
            Self::OpenCl(op) => write!(f, "{op:?}"),
            Self::Glsl(op) => write!(f, "{op:?}"),
            Self::Variable(variable) => write!(f, "{variable:?}"),
        }
    }
}

/// The meaning of a function that the native dialect declares, so that no stage reads its name.
///
/// The function takes the instruction's value operands in SPIR-V's order and at their own types.
/// A vector [`Operation::Variable`] takes the component, as an `i32`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Builtin {
    pub operation: Operation,
    /// The instruction's literals, enumerants, scopes and memory semantics, in SPIR-V's order.
    pub constants: Vec<u32>,
    /// The storage class of the first operand that is a pointer.
    pub storage: Option<StorageClass>,
    /// The decorations of a conversion.
    pub rounding: Option<FPRoundingMode>,
    pub saturate: bool,
    /// The type of the image that the instruction works on.
    pub image: Option<ImageShape>,
    pub texels: TexelRules,
}

impl Builtin {
    /// An operation with no constants, pointer, decorations or image.
    pub fn plain(operation: Operation) -> Self {
        Self {
            operation,
            constants: Vec::new(),
            storage: None,
            rounding: None,
            saturate: false,
            image: None,
            texels: TexelRules::default(),
        }
    }
}

/// What an image's type says of its coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageShape {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
}

/// What the module says of an access to texels, beside the instruction's operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TexelRules {
    /// The image is `Coherent` or `Volatile`, so others may change a texel between two accesses.
    pub is_shared: bool,
    /// OpenCL's rules hold, and not Vulkan's: for a float that becomes a normalised integer, and for mip levels,
    /// which a kernel's image lacks.
    pub is_opencl: bool,
}
