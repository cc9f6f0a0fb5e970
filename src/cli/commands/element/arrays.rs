//! Arrays as the operands of element kernels.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use spirl::Scalar;
use spirl::element::{Element, Feed, Operand};
use spirl::runtime::Argument;

use crate::arguments::calls::{OperandText, check_numbers, holds, mismatch, takes};
use crate::array::Array;

/// An operand, in memory.
pub enum LoadedOperand {
    Array(Array),
    Bytes(Vec<u8>),
}

/// The lengths of the axes of the items, x last, and the argument or option that first gave them.
#[derive(Default)]
pub struct ItemShape(pub Option<(Vec<u64>, String)>);

impl ItemShape {
    fn agree(&mut self, lengths: &[u64], owner: String) -> Result<()> {
        let (agreed, first) = self.0.get_or_insert_with(|| (lengths.to_vec(), owner.clone()));
        ensure!(
            agreed == lengths,
            "{owner} has items of the shape {lengths:?}, and {first} has {agreed:?}"
        );
        Ok(())
    }

    pub fn lengths(&self) -> Result<&[u64]> {
        let (lengths, owner) =
            self.0.as_ref().context("no argument is an array, so --shape must give the items")?;
        ensure!(
            lengths.len() <= 3,
            "{owner} has items along {} axes, and the most is 3",
            lengths.len()
        );
        Ok(lengths)
    }
}

impl LoadedOperand {
    pub fn load(operand: &Operand, word: &OperandText, shape: &mut ItemShape) -> Result<Self> {
        let name = match word {
            OperandText::Numbers(ty, bytes) => {
                return check_numbers(operand, *ty, bytes).map(|()| Self::bytes(operand, bytes));
            }
            OperandText::Named(name) => name,
        };
        let array = Array::load(Path::new(name))?;
        let refusal = || mismatch(operand, &format!("{name}, which is {}", array.describe()));
        if array.scalar().is_none() && array.item_bytes() == operand.element.bytes {
            let misfit = array.fields().into_iter().find(|it| !takes(&operand.element, it.0, it.1));
            if let Some((offset, ty)) = misfit {
                bail!("{}, and has {ty} at byte {offset} of each", refusal());
            }
        }
        match operand.feed {
            Feed::Data => {
                let is_triple = operand.element.plain().is_some_and(|run| run.count == 3);
                if is_triple && !operand.element.is_record {
                    array.check_room_of_four().with_context(refusal)?;
                }
                let fits = |ty| {
                    ty == Scalar::Unsigned(8)
                        || operand.element.is_record
                        || holds(&operand.element, ty).is_some()
                        || operand.element.bytes <= 1
                };
                ensure!(array.scalar().is_none_or(fits), refusal());
            }
            Feed::Uniform => {
                let Some([] | [1]) = items(&array, &operand.element) else { bail!(refusal()) };
                return Ok(Self::bytes(operand, &array.data));
            }
            _ => {
                let owner =
                    format!("{name}, for parameter {} of {},", operand.parameter, operand.function);
                shape.agree(items(&array, &operand.element).with_context(refusal)?, owner)?;
            }
        }
        Ok(Self::Array(array))
    }

    /// A vector of three is passed in the room of four.
    fn bytes(operand: &Operand, bytes: &[u8]) -> Self {
        let length =
            if operand.element.is_record { bytes.len() } else { bytes.len().next_power_of_two() };
        Self::Bytes(bytes.iter().copied().chain(std::iter::repeat(0)).take(length).collect())
    }

    pub fn argument(&self) -> Argument<'_> {
        match self {
            Self::Array(array) => Argument::Buffer(array.bytes()),
            Self::Bytes(bytes) => Argument::Value(bytes),
        }
    }
}

/// The axes of an array that count its elements, or `None` if it holds no such elements.
///
/// A 480×640 picture of `uchar4` may come as 480×640 records of four bytes, or as 480×640×4 numbers.
fn items<'a>(array: &'a Array, element: &Element) -> Option<&'a [u64]> {
    let is_same_size = array.item_bytes() == element.bytes;
    let Some(ty) = array.scalar() else {
        return (is_same_size && element.is_record).then_some(&array.shape);
    };
    if is_same_size && holds(element, ty).is_some() {
        return Some(&array.shape);
    }
    let per_item = if ty == Scalar::Unsigned(8) && element.is_record {
        element.bytes
    } else {
        holds(element, ty).filter(|count| count * array.item_bytes() == element.bytes)?
    };
    let (&last, outer) = array.shape.split_last()?;
    (last == per_item).then_some(outer)
}
