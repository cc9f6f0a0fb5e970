//! Files and numbers as the operands of element kernels.

use std::path::Path;

use anyhow::Result;
use spirl::array::Extent;
use spirl::element::Operand;
use spirl::runtime::Argument;

use crate::arguments::calls::{OperandText, check_numbers};
use crate::array::Array;

/// An operand, in memory.
pub enum LoadedOperand {
    Array(Array),
    Bytes(Vec<u8>),
}

impl LoadedOperand {
    pub fn load(operand: &Operand, word: &OperandText, extent: &mut Extent) -> Result<Self> {
        let name = match word {
            OperandText::Numbers(ty, bytes) => {
                check_numbers(operand, *ty, bytes)?;
                return Ok(Self::Bytes(operand.padded(bytes)));
            }
            OperandText::Named(name) => name,
        };
        let array = Array::load(Path::new(name))?;
        Ok(match array.view().operand(operand, name, extent)? {
            Argument::Value(bytes) => Self::Bytes(operand.padded(bytes)),
            _ => Self::Array(array),
        })
    }

    pub fn argument(&self) -> Argument<'_> {
        match self {
            Self::Array(array) => Argument::Buffer(array.bytes()),
            Self::Bytes(bytes) => Argument::Value(bytes),
        }
    }
}
