//! Arrays as the operands of element kernels.

use super::View;
use crate::element::{Element, Feed, Operand};
use crate::runtime::Argument;
use crate::{Error, Result, Scalar};

/// The axes along which the items of a map or a reduction lie. All of its arrays must agree on them.
#[derive(Clone, Debug, Default)]
pub struct Extent(Option<(Vec<u64>, String)>);

impl Extent {
    /// Fails if something else has given other lengths. `owner` is what a message calls this one.
    pub fn agree(&mut self, lengths: &[u64], owner: String) -> Result<()> {
        let (agreed, first) = self.0.get_or_insert_with(|| (lengths.to_vec(), owner.clone()));
        if agreed != lengths {
            return Err(Error::usage(format_args!(
                "{owner} has items of the shape {lengths:?}, and {first} has {agreed:?}"
            )));
        }
        if lengths.len() > 3 {
            return Err(Error::usage(format_args!(
                "{owner} has items along {} axes, and the most is 3",
                lengths.len()
            )));
        }
        Ok(())
    }

    /// The lengths, x last, once something has given them.
    pub fn shape(&self) -> Option<&[u64]> {
        self.0.as_ref().map(|it| &it.0[..])
    }

    /// The same as a [`Task`](crate::runtime::Task) takes them, x first.
    pub fn along_axes(&self) -> [u64; 3] {
        let mut lengths = self.shape().unwrap_or_default().iter().rev().copied();
        std::array::from_fn(|_| lengths.next().unwrap_or(1))
    }
}

impl<'a> View<'a> {
    /// The array as an operand, if its type fits. `name` is what a message calls it.
    ///
    /// A uniform gives its bytes, which [`Operand::padded`] makes a value of.
    pub fn operand(
        &self,
        operand: &Operand,
        name: &str,
        extent: &mut Extent,
    ) -> Result<Argument<'a>> {
        let element = &operand.element;
        let refusal = |more: &str| operand.refuse(format_args!("{name}, which is {self}{more}"));
        if self.item.scalar().is_none() && self.item.bytes() == element.bytes {
            let numbers = if self.bytes.is_empty() { Vec::new() } else { self.item.numbers() };
            if let Some((offset, ty)) = numbers.into_iter().find(|it| !element.takes(it.0, it.1)) {
                return Err(refusal(&format!(", and has {ty} at byte {offset} of each")));
            }
        }
        match operand.feed {
            Feed::Data => {
                if element.plain().is_some_and(|run| run.count == 3) && !element.is_record {
                    self.check_room_of_four().map_err(|it| refusal(&format!(": {it}")))?;
                }
                let takes_any = element.is_record || element.bytes <= 1;
                let fits = |ty| ty == Scalar::Unsigned(8) || element.holds(ty).is_some();
                if !takes_any && !self.item.scalar().is_none_or(fits) {
                    return Err(refusal(""));
                }
            }
            Feed::Uniform => {
                let Some([] | [1]) = self.items(element) else { return Err(refusal("")) };
                return Ok(Argument::Value(self.data()));
            }
            _ => {
                let owner =
                    format!("{name}, for parameter {} of {},", operand.parameter, operand.function);
                extent.agree(self.items(element).ok_or_else(|| refusal(""))?, owner)?;
            }
        }
        Ok(Argument::Buffer(self.bytes))
    }

    /// The axes that count its elements, or `None` if it holds no such elements.
    ///
    /// A 480×640 picture of `uchar4` may come as 480×640 records of four bytes, or as 480×640×4 numbers.
    fn items(&self, element: &Element) -> Option<&'a [u64]> {
        let is_same_size = self.item.bytes() == element.bytes;
        let Some(ty) = self.item.scalar() else {
            return (is_same_size && element.is_record).then_some(self.shape);
        };
        if is_same_size && element.holds(ty).is_some() {
            return Some(self.shape);
        }
        let per_item = if ty == Scalar::Unsigned(8) && element.is_record {
            element.bytes
        } else {
            element.holds(ty).filter(|count| count * self.item.bytes() == element.bytes)?
        };
        let (&last, outer) = self.shape.split_last()?;
        (last == per_item).then_some(outer)
    }
}
