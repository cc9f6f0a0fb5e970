//! Describes specialisation constants.

use std::fmt;

use spirv::{Decoration, FPEncoding};

use super::name;
use crate::model::number::{Float, sign_extend};
use crate::model::{Constant, ConstantValue, Module, Type};

/// A specialisation constant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name in the source.
    pub name: Option<String>,
    /// Its type.
    pub ty: ConstantType,
    /// The size of its type.
    pub bytes: u64,
    /// Its present value, as [`Specialization::set`](crate::Specialization::set) reads it.
    pub value: String,
    /// The same value, as [`Specialization::set_bits`](crate::Specialization::set_bits) takes it.
    pub bits: u64,
}

/// The type of a specialisation constant. It prints as `bool`, or as a letter and a width such as `i32` or `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstantType {
    /// A boolean.
    Bool,
    /// An integer. It prints with an `i` whatever its sign.
    Int {
        /// In bits.
        width: u32,
        /// No integer of a kernel is signed.
        signed: bool,
    },
    /// A floating-point number.
    Float {
        /// In bits.
        width: u32,
        /// `None` for the formats of IEEE 754. Any other prints as its name, such as `BFloat16KHR`.
        encoding: Option<FPEncoding>,
    },
}

impl fmt::Display for ConstantType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int { width, .. } => write!(f, "i{width}"),
            Self::Float { width, encoding: None } => write!(f, "f{width}"),
            Self::Float { encoding: Some(encoding), .. } => write!(f, "{encoding:?}"),
        }
    }
}

impl ConstantType {
    fn text_of(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::Int { width, signed: true } => sign_extend(bits, width).to_string(),
            Self::Int { .. } => bits.to_string(),
            Self::Float { width, encoding } => match Float::new(width, encoding) {
                Float::Double => format!("{:?}", f64::from_bits(bits)),
                format => format!("{:?}", format.decode(bits) as f32),
            },
        }
    }
}

/// `None` for a constant that a caller cannot set.
pub(super) fn describe(module: &Module, constant: &Constant) -> Option<SpecConstant> {
    if !constant.specializable {
        return None;
    }
    let id = module.decoration_value(constant.id, Decoration::SpecId)?;
    let (ty, bits) = match (&constant.value, module.ty(constant.ty)) {
        (&ConstantValue::Bool(value), _) => (ConstantType::Bool, value.into()),
        (&ConstantValue::Int(bits), &Type::Int { width, signed }) => {
            (ConstantType::Int { width, signed }, bits)
        }
        (&ConstantValue::Float(bits), &Type::Float { width, encoding }) => {
            (ConstantType::Float { width, encoding }, bits)
        }
        _ => return None,
    };
    let bytes = module.layout(constant.ty)?.size;
    Some(SpecConstant {
        id,
        name: name(module, constant.id),
        ty,
        bytes,
        value: ty.text_of(bits),
        bits,
    })
}
