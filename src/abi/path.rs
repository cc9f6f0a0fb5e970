//! Finds the parts of a block by name, as in `lights[2].colour`, and walks over their numbers.

use super::Member;
use crate::{Error, Result};

/// A name, and what follows it.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[']).unwrap_or(text.len()))
}

impl<'m> Member<'m> {
    /// The member of this name, or a vector's component such as `x` or `r`.
    pub fn named(self, name: &str) -> Result<Self> {
        let members = self.members();
        let found = members.iter().find(|it| it.0 == Some(name)).map(|it| it.1);
        let axis = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&it| it == name);
        let component = axis.and_then(|axis| self.element(axis as u64 % 4));
        found.or(component.filter(|it| it.scalar().is_some())).ok_or_else(|| {
            let names: Vec<_> = members.iter().filter_map(|it| it.0).collect();
            Error::usage(format_args!(
                "no member is called {name:?}; the names are {}",
                names.join(", ")
            ))
        })
    }

    /// The part that a path such as `[2].colour` leads to.
    pub(crate) fn follow(mut self, mut path: &str) -> Result<Self> {
        while !path.is_empty() {
            if let Some((name, rest)) = path.strip_prefix('.').map(split_name) {
                (self, path) = (self.named(name)?, rest);
                continue;
            }
            let indexed = path.strip_prefix('[').and_then(|it| it.split_once(']'));
            let indexed =
                indexed.and_then(|(index, rest)| Some((index.trim().parse().ok()?, rest)));
            let (index, rest) =
                indexed.ok_or_else(|| Error::usage("expected .MEMBER or [INDEX]"))?;
            let element = self.element(index).ok_or_else(|| {
                Error::usage(match self.length() {
                    Some(length) => format!("the index {index} is past its {length} elements"),
                    None => format!("what stands before [{index}] is no array"),
                })
            })?;
            (self, path) = (element, rest);
        }
        Ok(self)
    }

    /// Its numbers and addresses, in order and a matrix by columns. There must be `count` of them. An array
    /// that runs to the end of its buffer has as many as that takes.
    pub fn numbers(self, count: usize) -> Result<Vec<Self>> {
        // Each with the index of its next element.
        let (mut pending, mut numbers) = (vec![(self, 0)], Vec::new());
        while let Some((member, index)) = pending.pop() {
            let has_ended = member.length().is_none() && numbers.len() == count;
            if member.scalar().is_some() || member.is_address() {
                if numbers.len() == count {
                    return Err(Error::usage(format_args!("it takes more numbers than {count}")));
                }
                numbers.push(member);
            } else if member.stride().is_none() {
                let members = member.members();
                if members.is_empty() {
                    return Err(Error::usage("it holds something other than numbers"));
                }
                pending.extend(members.into_iter().rev().map(|it| (it.1, 0)));
            } else if let Some(element) = member.element(index).filter(|_| !has_ended) {
                pending.extend([(member, index + 1), (element, 0)]);
            }
        }
        match numbers.len() {
            own if own == count => Ok(numbers),
            own => Err(Error::usage(format_args!("it takes {own} numbers, and was given {count}"))),
        }
    }
}
