//! The types of generated programs, by their names in OpenCL C.

use std::fmt;

/// A scalar or a short vector. Integers are unsigned, and an operation may view them as signed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub is_float: bool,
    /// Of one component.
    pub bits: u32,
    pub length: usize,
}

pub const INTEGER_BITS: [u32; 4] = [8, 16, 32, 64];
pub const FLOAT_BITS: [u32; 3] = [16, 32, 64];

pub fn signed_type(bits: u32) -> &'static str {
    ["char", "short", "int", "long"][bits.ilog2() as usize - 3]
}

pub fn truncate(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

pub fn signed(value: u64, bits: u32) -> i64 {
    (value as i64) << (64 - bits) >> (64 - bits)
}

impl Type {
    pub const fn integer(bits: u32) -> Self {
        Self { is_float: false, bits, length: 1 }
    }

    pub const fn float(bits: u32) -> Self {
        Self { is_float: true, bits, length: 1 }
    }

    pub fn with_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    pub fn component(self) -> Self {
        self.with_length(1)
    }

    /// The integers of the same shape.
    pub fn unsigned(self) -> Self {
        Self { is_float: false, ..self }
    }

    /// The name of the signed integers of the same shape.
    pub fn signed_name(self) -> String {
        self.unsigned().to_string()[1..].into()
    }

    pub fn is_scalar_integer(self) -> bool {
        !self.is_float && self.length == 1
    }

    pub fn component_bytes(self) -> usize {
        self.bits as usize / 8
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_float {
            true => write!(f, "{}", ["half", "float", "double"][self.bits.ilog2() as usize - 4])?,
            false => write!(f, "u{}", signed_type(self.bits))?,
        }
        if self.length > 1 { write!(f, "{}", self.length) } else { Ok(()) }
    }
}
