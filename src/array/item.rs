//! The type of an array's items, which NumPy calls its `dtype`.

use std::fmt;

use crate::Scalar;

/// What an array has at each index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// One number. A `bool` is a byte.
    Number(Scalar),
    /// Two floats of this type.
    Complex(Scalar),
    /// This many bytes of anything else, such as text.
    Bytes(u64),
    /// This many of another item, as a field of a record may have.
    Array(u64, Box<Item>),
    /// Named fields, and padding wherever there is none.
    Record {
        /// In the order of their offsets.
        fields: Vec<Field>,
        /// The size, with the padding.
        bytes: u64,
    },
}

/// A part of an [`Item::Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// What it is called.
    pub name: String,
    /// In bytes, from the start of the record.
    pub offset: u64,
    /// Its type.
    pub item: Item,
}

impl Item {
    /// Its size.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Number(ty) => ty.bytes(),
            Self::Complex(ty) => 2 * ty.bytes(),
            Self::Array(length, item) => length.saturating_mul(item.bytes()),
            &(Self::Bytes(bytes) | Self::Record { bytes, .. }) => bytes,
        }
    }

    /// The type of its numbers, if it is a real or a complex number.
    pub fn scalar(&self) -> Option<Scalar> {
        if let &(Self::Number(ty) | Self::Complex(ty)) = self { Some(ty) } else { None }
    }

    /// The offset and the type of each of its numbers. Bytes count as `u8`, and padding as nothing.
    pub fn numbers(&self) -> Vec<(u64, Scalar)> {
        let shifted = |item: &Self, start| {
            item.numbers().into_iter().map(move |(offset, ty)| (start + offset, ty))
        };
        match self {
            _ if self.bytes() == 0 => Vec::new(),
            &Self::Number(ty) => vec![(0, ty)],
            &Self::Complex(ty) => vec![(0, ty), (ty.bytes(), ty)],
            &Self::Bytes(count) => (0..count).map(|at| (at, Scalar::Unsigned(8))).collect(),
            Self::Array(length, item) => {
                (0..*length).flat_map(|at| shifted(item, at * item.bytes())).collect()
            }
            Self::Record { fields, .. } => {
                fields.iter().flat_map(|it| shifted(&it.item, it.offset)).collect()
            }
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(ty) => ty.fmt(f),
            Self::Complex(ty) => write!(f, "complex {ty}"),
            _ => write!(f, "records of {} bytes", self.bytes()),
        }
    }
}
